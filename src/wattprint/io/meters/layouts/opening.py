"""Telling a meter file's layout."""

from pathlib import Path

from wattprint.io.meters.layouts import day_rows, green_button, nem12, vendors
from wattprint.io.meters.layouts.meter_table import MeterTable
from wattprint.io.tables.options import ReadingOptions
from wattprint.io.tables.table import RaggedRowsError, Table, Text, explained, open_text, read_table

_SHORTEST_DAY_LETTERS = 80


def open_meter_table(source: Path | Table, options: ReadingOptions) -> MeterTable:
    """A file, or a table that is already open, with a row for each reading."""
    if isinstance(source, Table):
        return _from_table(source, options)
    text = open_text(source)
    if text is None:
        return _from_table(read_table(source), options)
    with explained(source):
        return (
            green_button.read_feed(text)
            or nem12.read(text)
            or green_button.read_blocks(text)
            or _from_text(text, options)
        )


def has_own_format(path: Path) -> bool:
    """Whether a file is one of the meter files that are no plain table."""
    with explained(path):
        text = open_text(path)
        if text is None:
            return False
        return bool(
            green_button.is_feed(text)
            or nem12.first_channel(text)
            or green_button.block_header(text)
        )


def _from_text(text: Text, options: ReadingOptions) -> MeterTable:
    try:
        table = read_table(text)
    except RaggedRowsError:
        # Only in a table of days may a row be longer or shorter, as the clocks change.
        if max(map(len, text.head)) <= _SHORTEST_DAY_LETTERS:
            raise
        days = day_rows.read_days(read_table(text.padded()), options)
        if days is None:
            raise
        return days
    return _from_table(table, options)


def _from_table(table: Table, options: ReadingOptions) -> MeterTable:
    return (
        day_rows.read_days(table, options)
        or day_rows.read_codes(table)
        or vendors.declare(table, options)
    )
