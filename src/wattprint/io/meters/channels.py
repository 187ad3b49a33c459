"""The one general reader: a table's series as mean power, each with its role."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from wattprint.errors import WattprintError
from wattprint.io.meters import day_slots, green_button, nem12
from wattprint.io.meters.export import Export
from wattprint.io.meters.intervals import Column, as_tracks, stated_lengths
from wattprint.io.meters.roles import Roles, find_roles, listed, may_be_electricity, named
from wattprint.io.meters.stacks import split_series
from wattprint.io.meters.tracks import Track
from wattprint.io.meters.vendors import declare
from wattprint.io.tables.clock import place_in_time
from wattprint.io.tables.columns import numeric_columns
from wattprint.io.tables.numbers import read_numbers
from wattprint.io.tables.options import ReadingOptions
from wattprint.io.tables.stamps import (
    Stamps,
    drop_unstamped_rows,
    find_time_columns,
    names_end,
    read_stamps,
)
from wattprint.io.tables.table import (
    RaggedRowsError,
    Table,
    explained,
    is_text,
    open_text,
    read_table,
    sample_cells,
)
from wattprint.io.tables.units import UNITS, names_energy, stated_unit, unit_of, words

_NO_USE = ("geen verbruik", "no consumption", "pas de consommation")
# What loggers write when they have no reading.
_NO_READING = (np.inf, -np.inf, -9999, -99_999, -(2**31), 2**31 - 1, 2**32 - 1)


@dataclass(frozen=True, eq=False)
class Channel:
    """``role`` is load, net, import, export, generation or circuit.

    ``stamps`` counts its distinct readings. ``span`` is their first and last stamp, if they are
    instants and not intervals.
    """

    name: str
    role: str
    unit: str
    kind: str
    track: Track
    stamps: int
    span: pd.DatetimeIndex | None


def open_export(source: Path | Table, options: ReadingOptions) -> Export:
    if isinstance(source, Path):
        text = open_text(source)
        with explained(source):
            for reader in (green_button.read_feed, nem12.read, green_button.read_blocks):
                if export := text and reader(text):
                    return export
            try:
                source = read_table(text or source)
            except RaggedRowsError:
                # Only in a table of days may a row be longer or shorter, as the clocks change.
                days = (
                    day_slots.read_days(read_table(text.padded()), options)
                    if text and max(map(len, text.head)) > 80
                    else None
                )
                if days is None:
                    raise
                return days
    return (
        day_slots.read_days(source, options)
        or day_slots.read_codes(source, options)
        or declare(source, options)
    )


def is_vendors_own(path: Path) -> bool:
    """Whether a file is one of the meter exports that are no plain table."""
    with explained(path):
        text = open_text(path)
        return bool(
            text
            and any(
                test(text)
                for test in (green_button.is_feed, nem12.first_channel, green_button.block_header)
            )
        )


def read_channels(
    export: Export, options: ReadingOptions, *, circuits: bool = False
) -> tuple[list[Channel], list[str]]:
    """The series that make up the meter, with all others as ``circuits`` if asked, and notes."""
    times = find_time_columns(export.table)
    table, source = drop_unstamped_rows(export.table, times[0]), export.table.path.name
    if not len(table.columns[times[0]]):
        raise WattprintError(f"{source} has no row with a time in it; check the file.")
    date_order = options.date_order or export.date_order
    stamps, notes = read_stamps(table, times, date_order), [*export.notes]
    lengths_s, timing = stated_lengths(table, times, stamps, date_order)
    numeric = numeric_columns(table, [*times, *timing])
    if export.kind == "changes":  # most entities' states may be words
        numeric = [name for name in table.columns if words(name) == ["state"]]
    ends = names_end(" ".join(times)) and not timing
    stamp = options.stamp or export.stamp or ("end" if ends else "start")
    if stamp == "end" and not options.stamp:
        notes.append(
            "Each stamp was taken as the end of its interval; --stamp start says otherwise."
        )
    if table.text and _is_cut_off(table):
        notes.append("The export stopped at its limit of lines, so later readings are missing.")

    zones = [str(c[0]) for n, c in table.columns.items() if "".join(words(n)) in ("timezone", "tz")]
    channels, heading = [], " ".join([*times, *zones])
    for rows, wanted in _series_of(table, stamps, times, timing, numeric, options, circuits, notes):
        part = (
            table
            if rows is None
            else replace(
                table, columns={n: c.take(rows) for n, c in table.columns.items() if n not in times}
            )
        )
        columns = [_read_column(part, export, options, wanted[0], notes)]
        columns += [
            _read_column(part, export, options, one, notes, columns[0].unit) for one in wanted[1:]
        ]
        own = stamps if rows is None else stamps.rows(rows)
        # Autumn's repeated hour is told apart by order, so a newest-first file is turned round.
        order = slice(None, None, -1 if own.microseconds[0] > own.microseconds[-1] else 1)
        columns = [replace(column, values=column.values[order]) for column in columns]
        index, zone_notes = place_in_time(
            own.rows(order), options.tz, source, heading, export.clock, columns[0].values
        )
        own_s = (
            None if lengths_s is None else (lengths_s if rows is None else lengths_s[rows])[order]
        )
        kind = options.kind or export.kind or ("changes" if "changed" in words(times[0]) else None)
        made = as_tracks(index, columns, own_s, kind, stamp, source, notes)
        channels += [
            Channel(c.name, c.role, c.unit, *one) for c, one in zip(columns, made, strict=True)
        ]
        notes += [*stamps.assumptions, *zone_notes]
    return channels, list(dict.fromkeys(notes))


_Wanted = tuple[str, str, str]
"""A series' name, its role, and the column that holds it."""


def _series_of(
    table: Table,
    stamps: Stamps,
    times: list[str],
    timing: list[str],
    numeric: list[str],
    options: ReadingOptions,
    circuits: bool,
    notes: list[str],
) -> Iterator[tuple[np.ndarray | None, list[_Wanted]]]:
    """The wanted series, gathered by the rows that they share; None stands for all rows."""
    source = table.path.name
    labels = [
        n
        for n in table.columns
        if n not in (*times, *timing) and (len(numeric) > 1 or n not in numeric)
    ]
    series, keys = split_series(table, stamps.microseconds, labels, numeric)
    numeric = [name for name in numeric if name not in keys and not _names_owner(name, numeric)]
    if not series:
        alone = [
            str(cell)
            for name in labels
            if "entity" in words(name)
            for cell in table.columns[name][:1]
        ]
        if options.column in alone:
            options = replace(options, column=None)
        roles = find_roles(source, numeric, options)
        wanted = [
            (alone[0] if alone else name, role, name)
            for name, role in _assigned(roles, numeric, circuits)
        ]
        if len(roles.meter) > 1 or (
            sum(map(may_be_electricity, numeric)) > 1
            and not options.column
            and words(roles.meter[0]) != ["aggregate"]
        ):
            notes.append(f"The meter was taken as {' + '.join(map(repr, roles.meter))}.")
        yield None, wanted
        return

    by_column = options.column is not None and words(options.column) in map(words, numeric)
    column = find_roles(
        source, numeric, ReadingOptions(column=options.column if by_column else None)
    ).meter[0]
    options = replace(options, column=None) if by_column else options
    mixed = WattprintError(
        f"{source} mixes {len(series)} series in column {keys[0]!r}; pick the meter with --column "
        f"from {listed(list(series))}, joining its phases or registers like --column 'a+b'."
    )
    if "entity" in words(keys[0]):  # anyone may call an entity anything, so none is picked unasked
        if not options.column:
            raise mixed
        given = ((options.export, "--export"), (options.generation_column, "--generation"))
        roles = Roles(
            named(source, list(series), options.column),
            "import" if options.export else "net",
            *(named(source, list(series), name, option) if name else [] for name, option in given),
        )
    elif (
        not options.column
        and not any(len(name) > 1 for name in series)
        and "phase" not in words(keys[0])
    ):
        raise mixed  # a and b may be phases, or two homes
    else:
        try:
            roles = find_roles(source, list(series), options)
        except WattprintError as error:
            raise (
                error if options.column or options.export or options.generation else mixed
            ) from None
    for name, role in _assigned(roles, list(series), circuits):
        yield series[name], [(name, role, column)]


def _assigned(roles: Roles, names: list[str], circuits: bool) -> list[tuple[str, str]]:
    parts = {roles.measures: roles.meter, "export": roles.export, "generation": roles.generation}
    assigned = {name: role for role, own in [*parts.items(), ("load", roles.load)] for name in own}
    others = [
        name
        for name in names
        if circuits
        and name not in assigned
        and may_be_electricity(name)
        and names_energy(name) <= names_energy(roles.meter[0])
    ]
    return [*assigned.items(), *((name, "circuit") for name in others)]


def _names_owner(name: str, numeric: list[str]) -> bool:
    return (
        len(numeric) > 1
        and not stated_unit(name)
        and bool({"id", "number", "ean", "serial", "account", "mpan", "mprn"} & set(words(name)))
    )


def _read_column(
    table: Table,
    export: Export,
    options: ReadingOptions,
    wanted: _Wanted,
    notes: list[str],
    like: str | None = None,
) -> Column:
    """``like`` is the meter's unit, which a column beside it shares unless it has its own."""
    name, role, heading = wanted
    values, in_cells = read_numbers(table, heading)
    if np.fmax.reduce(values) >= 2**31 - 1 or np.fmin.reduce(values) <= -9999:
        values = np.where(np.isin(values, _NO_READING), np.nan, values)
    texts = [column for key, column in table.columns.items() if key != heading and is_text(column)]
    if export.layout == "Fluvius":  # the status says why a volume is empty
        for status in (column for key, column in table.columns.items() if "status" in key.lower()):
            unused = pc.is_in(pc.utf8_lower(status), pa.array(_NO_USE)).to_numpy()
            values = np.where(np.isnan(values) & unused, 0, values)
    beside = [str(cell) for column in texts for cell in sample_cells(column[:20], 3)]
    beside += [
        cell
        for row in table.preamble
        if words(row[0])[-1:] in (["uom"], ["unit"], ["units"])
        for cell in row[1:2]
    ]
    own = stated_unit(heading) or next(
        (cell for cell in map(str.lower, map(str.strip, beside)) if cell in UNITS), None
    )
    asked = options.unit if role != "circuit" and like is None else None
    stated = in_cells or asked or own or like or options.unit or export.unit
    if not stated and ["aggregate"] in map(words, table.columns):
        stated = "w"
    unit = stated or unit_of(table, heading, values, notes)
    return Column(name, role, unit, values)


def _is_cut_off(table: Table) -> bool:
    assert table.text
    with table.text.open() as file:
        file.seek(max(file.seek(0, 2) - 100, 0))
        return b"Limit exceeded" in file.read()
