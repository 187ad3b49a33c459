"""Telling a meter file's layout."""

from functools import partial
from pathlib import Path

from wattprint.io.meters.layouts import (
    day_rows,
    energy_dashboard,
    green_button,
    green_button_blocks,
    nem12,
    sheets,
    vendors,
)
from wattprint.io.meters.layouts.meter_table import MeterTable
from wattprint.io.tables.options import ReadingOptions
from wattprint.io.tables.table import (
    RaggedRowsError,
    Table,
    Text,
    explained,
    open_texts,
    read_table,
)

_SHORTEST_DAY_LETTERS = 80


def open_meter_table(source: Path | Table, options: ReadingOptions) -> MeterTable:
    """A file, or a table that is already open, with a row for each reading."""
    if isinstance(source, Table):
        return _from_table(source, options)
    texts = open_texts(source)
    if not texts:
        return _from_table(read_table(source), options)
    with explained(source):
        if len(texts) == 1:
            return _from_any_text(texts[0], options)
        return sheets.choose(texts, partial(_from_any_text, options=options), options)


def has_own_format(path: Path) -> bool:
    """Whether a file is one of the meter files that are no plain table."""
    with explained(path):
        texts = open_texts(path)
        return (len(texts) > 1 and sheets.any_is_dated(texts)) or any(
            text.is_markup
            or nem12.first_channel(text)
            or green_button_blocks.is_in_blocks(text)
            or energy_dashboard.is_download(text)
            for text in texts
        )


def _from_any_text(text: Text, options: ReadingOptions) -> MeterTable:
    return (
        green_button.read_feed(text)
        or nem12.read(text)
        or green_button_blocks.read(text)
        or energy_dashboard.read(text, options)
        or _from_text(text, options)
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
