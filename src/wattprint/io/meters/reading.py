"""Reading a meter's files: each step in turn."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from wattprint.errors import WattprintError, option
from wattprint.io.meters.flows import Flows, combine
from wattprint.io.meters.home_assistant.channels import LAYOUT, read_channels
from wattprint.io.meters.home_assistant.recorder import is_database
from wattprint.io.meters.inspection import account_of
from wattprint.io.meters.layouts.meter_table import MeterTable
from wattprint.io.meters.layouts.opening import open_meter_table
from wattprint.io.meters.physics import check_balance, mend_channels
from wattprint.io.meters.power import Channel, as_channels
from wattprint.io.meters.repeats import (
    Rows,
    copy_numbers,
    one_row_a_stamp,
    revision_ranks,
    with_lost_seconds,
)
from wattprint.io.meters.selection import UNUSED, Circuits, Selection, select_series
from wattprint.io.meters.temperature import read_temperature_c, temperature_at
from wattprint.io.meters.timing import (
    Timing,
    find_timing,
    read_lengths_s,
    read_row_stamps,
    seem_ends,
)
from wattprint.io.meters.values import read_values
from wattprint.io.meters.vocabulary import side_role
from wattprint.io.tables.clock import place_in_time
from wattprint.io.tables.names import words
from wattprint.io.tables.options import PathLike, ReadingOptions, as_paths, name_of
from wattprint.io.tables.stamps import Stamps
from wattprint.io.tables.table import Table
from wattprint.io.tables.units import UnknownUnitError
from wattprint.timeseries.ordering import check_span, is_rising
from wattprint.timeseries.rows import as_rows
from wattprint.timeseries.timeline import resample


@dataclass(frozen=True, eq=False)
class Reading:
    """A meter's power, with how it was come by."""

    source: str
    combined: Flows
    layouts: list[str]
    channels: list[Channel]
    assumptions: list[str]
    left_out: dict[str, str]
    temperatures_c: list[pd.Series]

    @cached_property
    def flows(self) -> pd.DataFrame:
        table = as_rows(self.combined.intervals, self.combined.power_w)
        if self.temperatures_c:
            table["temperature_c"] = temperature_at(table.index, self.temperatures_c)
        table.attrs = {"source": self.source, "assumptions": self.assumptions}
        unused = [name for name, reason in self.left_out.items() if reason == UNUSED]
        if unused:
            table.attrs["unused_circuits"] = unused
        return table


@dataclass(frozen=True, eq=False)
class _File:
    """What one file gives: its channels, its outdoor temperature, and what is left out."""

    channels: list[Channel]
    temperatures_c: list[pd.Series] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)


def read_meter(
    path: PathLike | Sequence[PathLike],
    *,
    period_s: int | None = None,
    tz: str | None = None,
    unit: str | None = None,
    column: str | None = None,
    stamp: str | None = None,
    date_order: str | None = None,
    kind: str | None = None,
    export: str | None = None,
    generation: PathLike | None = None,
    battery: str | None = None,
) -> pd.Series:
    """Read whole-house power from a meter's file, or from several files of one meter.

    Parameters
    ----------
    path : path or list of paths
        A meter's file, or several files of one meter.
    period_s : int, optional
        Resample to this period by time-weighted mean, with NaN in gaps.
    tz : str, optional
        The home's time zone, such as ``"Europe/London"``. Stamps without a zone are read in it
        and others are converted to it.
    unit : str, optional
        ``"W"``, ``"kW"``, ``"Wh"`` or ``"kWh"``, where the file does not say.
    column : str, optional
        The meter's column or entity, where there are several. ``"L1+L2+L3"`` sums them, and
        ``"value:kitchen"`` names both a column of numbers and a series of rows.
    stamp : str, optional
        Whether a stamp marks the ``"start"`` or the ``"end"`` of its reading's interval.
    date_order : str, optional
        ``"dmy"``, ``"mdy"`` or ``"ymd"``, where the dates do not show it.
    kind : str, optional
        ``"intervals"``, ``"changes"`` or ``"counter"``, where the rows do not show which they are.
    export : str, optional
        The column or entity of energy sent to the grid.
    generation : str or path, optional
        The column, entity or file of solar generation.
    battery : str, optional
        The column or entity of a home battery's power, with either sign, or those of its two
        directions, as in ``"out+in"``.

    Returns
    -------
    pandas.Series
        Watts, by the sorted, zoned start of each reading: the home's use or, for a solar home
        whose generation is not given, import less export. Each value holds until the next stamp,
        and is repeated where the silence would otherwise look like a gap. ``attrs`` only
        describes: ``"source"`` names the file, and ``"assumptions"`` lists what it left open.

    Examples
    --------
    >>> import pandas as pd
    >>> import wattprint
    >>> stamps = pd.date_range("2025-01-06 18:00", periods=3, freq="30min")
    >>> pd.DataFrame({"start": stamps, "kWh": [0.2, 1.1, 0.4]}).to_csv("meter.csv", index=False)
    >>> wattprint.read_meter("meter.csv", tz="Europe/London")
    timestamp
    2025-01-06 18:00:00+00:00     400.0
    2025-01-06 18:30:00+00:00    2200.0
    2025-01-06 19:00:00+00:00     800.0
    Name: aggregate, dtype: float64
    """
    if period_s is not None and (period_s < 1 or period_s % 1):
        raise WattprintError(f"{option('period_s')} cannot be {period_s}; give whole seconds.")
    options = ReadingOptions(tz, unit, column, stamp, date_order, kind, export, generation, battery)
    power_w = read_sources(as_paths(path), options).flows["aggregate"]
    if period_s is None:
        return power_w
    means_w = resample(power_w, int(period_s))
    means_w.attrs = power_w.attrs
    return means_w


def read_flows(
    path: PathLike | Sequence[PathLike],
    *,
    tz: str | None = None,
    unit: str | None = None,
    column: str | None = None,
    stamp: str | None = None,
    date_order: str | None = None,
    kind: str | None = None,
    export: str | None = None,
    generation: PathLike | None = None,
    battery: str | None = None,
    circuits: Sequence[str] = (),
) -> pd.DataFrame:
    """Read a home's use beside what it took from the grid, sent to it and generated.

    Given to :func:`disaggregate`, these flows make a solar home's bill exact.

    Parameters
    ----------
    path : path or list of paths
        A meter's file, or several files of one meter.
    tz, unit, column, stamp, date_order, kind, export, generation, battery : optional
        As in :func:`read_meter`.
    circuits : list of str, optional
        Further columns or entities to read, each named as in ``column``.

    Returns
    -------
    pandas.DataFrame
        The watts of :func:`read_meter` as ``aggregate``. A solar home also has the grid's
        ``import_w`` and ``export_w`` and, if it is known, ``generation_w``. A battery gives
        ``battery_w``, positive when it discharges, and an outdoor sensor ``temperature_c``. Each
        of ``circuits`` is a column of watts by that name, and ``attrs["unused_circuits"]`` names
        any others in the file.

    Examples
    --------
    >>> import pandas as pd
    >>> import wattprint
    >>> stamps = pd.date_range("2025-06-02 08:00", periods=2, freq="h")
    >>> watts = {"time": stamps, "Grid (W)": [300, -900], "PV (W)": [200, 1500]}
    >>> pd.DataFrame(watts).to_csv("solar.csv", index=False)
    >>> wattprint.read_flows("solar.csv", tz="Europe/Berlin")
                               aggregate  import_w  export_w  generation_w
    timestamp
    2025-06-02 08:00:00+02:00      500.0     300.0       0.0         200.0
    2025-06-02 09:00:00+02:00      600.0       0.0     900.0        1500.0
    """
    options = ReadingOptions(tz, unit, column, stamp, date_order, kind, export, generation, battery)
    names = [circuits] if isinstance(circuits, str) else list(circuits)
    read = read_sources(as_paths(path), options, named_circuits=names)
    return read.flows


def inspect_meter(
    path: PathLike | Sequence[PathLike],
    *,
    tz: str | None = None,
    unit: str | None = None,
    column: str | None = None,
    stamp: str | None = None,
    date_order: str | None = None,
    kind: str | None = None,
    export: str | None = None,
    generation: PathLike | None = None,
    battery: str | None = None,
) -> dict[str, Any]:
    """Tell what :func:`read_meter` makes of some files: columns, span, totals, gaps, assumptions.

    Parameters
    ----------
    path : path or list of paths
        A meter's file, or several files of one meter.
    tz, unit, column, stamp, date_order, kind, export, generation, battery : optional
        As in :func:`read_meter`.

    Returns
    -------
    dict
        What ``wattprint inspect`` prints as JSON. See ``docs/formats.md``.

    Examples
    --------
    >>> import pandas as pd
    >>> import wattprint
    >>> stamps = pd.date_range("2025-01-06", periods=4, freq="h")
    >>> counter = pd.DataFrame({"time": stamps, "kWh": [5000.0, 5000.5, 5002.0, 5002.25]})
    >>> counter.to_csv("meter.csv", index=False)
    >>> found = wattprint.inspect_meter("meter.csv", tz="UTC")
    >>> found["columns"][0]["kind"], found["period_s"], found["import_kwh"]
    ('counter', 3600.0, 2.25)
    """
    options = ReadingOptions(tz, unit, column, stamp, date_order, kind, export, generation, battery)
    read = read_sources(as_paths(path), options)
    account = account_of(read.source, read.combined, read.layouts, read.channels, read.assumptions)
    left_out = [{"name": name, "reason": reason} for name, reason in read.left_out.items()]
    return account | {"left_out": left_out}


def read_sources(
    sources: Sequence[Path | Table],
    options: ReadingOptions,
    *,
    circuits: bool = False,
    named_circuits: Sequence[str] = (),
) -> Reading:
    """Files, or tables already opened. With ``circuits``, all other series come as columns too."""
    read = []
    layouts = []
    notes: list[str] = []
    for source in sources:
        layout, file = _read_file(source, options, Circuits(circuits, named_circuits), notes)
        layouts.append(layout)
        read.append(file)
        pa.default_memory_pool().release_unused()  # so that no two files are in memory as text
    name = name_of([source if isinstance(source, Path) else source.path for source in sources])
    files = _with_roles_by_name([file.channels for file in read], options, name)
    if options.generation_file:
        files.append(_read_generation(options.generation_file, options, notes))
    files = mend_channels(files, notes)
    flows = combine(files, name, notes)
    check_balance(flows, name, notes)
    check_span(flows.intervals.index, name)
    return Reading(
        source=name,
        combined=flows,
        layouts=layouts,
        channels=[channel for own in files for channel in own],
        assumptions=list(dict.fromkeys(notes)),
        left_out={series: reason for file in read for series, reason in file.left_out.items()},
        temperatures_c=[one for file in read for one in file.temperatures_c],
    )


def _read_file(
    source: Path | Table, options: ReadingOptions, circuits: Circuits, notes: list[str]
) -> tuple[str, _File]:
    """A file's layout, by name, and its contents."""
    if isinstance(source, Path) and is_database(source):
        return LAYOUT, _File(read_channels(source, options, circuits, notes))
    meter_table = open_meter_table(source, options)
    return meter_table.layout.name, _read_table(meter_table, options, circuits, notes)


def _read_table(
    meter_table: MeterTable, options: ReadingOptions, circuits: Circuits, notes: list[str]
) -> _File:
    """One table's way from stamps, through roles and numbers, to power over intervals."""
    layout = meter_table.layout
    source = meter_table.table.path.name
    notes += meter_table.notes
    table, timing = find_timing(meter_table.table, layout, options, notes)
    table, stamps = read_row_stamps(table, timing, notes)
    lengths_s = read_lengths_s(table, timing, stamps)
    kind = options.kind or layout.kind
    if kind is None and "changed" in words(timing.stamp_columns[0]):
        kind = "changes"
    choice = select_series(table, layout, timing, stamps, lengths_s, options, circuits, notes)

    channels = []
    for selection in choice.selections:
        columns = read_values(table, layout, timing, selection, options, notes)
        taken = selection.oldest_first(stamps)
        columns = [replace(column, numbers=column.numbers[taken.order]) for column in columns]
        own_stamps = with_lost_seconds(taken.of_stamps(stamps), columns[0].numbers, notes)
        index, zone_notes = place_in_time(
            own_stamps,
            timing.clock,
            columns[0].numbers,
            tz=options.tz,
            source=source,
            series=copy_numbers(own_stamps),
        )
        rows = Rows(index, columns, taken.of(lengths_s))
        ranks = None if is_rising(index) else taken.of(revision_ranks(table, timing.date_order))
        rows = one_row_a_stamp(rows, ranks, source, notes, on_change=kind == "changes")
        channels += as_channels(
            rows.index,
            rows.columns,
            notes,
            source=source,
            kind=kind,
            is_kind_given=bool(options.kind),
            stamp=timing.stamp,
            seem_ends=seem_ends(stamps, timing, options.tz),
            lengths_s=rows.lengths_s,
        )
        notes += [*stamps.assumptions, *zone_notes]

    file = _File(channels, left_out=dict(choice.left_out))
    if choice.temperature and not circuits.every:
        try:
            outdoor_c = _read_temperature(table, choice.temperature, stamps, timing, options, notes)
            file.temperatures_c.append(outdoor_c)
        except WattprintError as reason:  # the meter can do without it
            file.left_out[choice.temperature.series[0].name] = str(reason)
    return file


def _read_temperature(
    table: Table,
    selection: Selection,
    stamps: Stamps,
    timing: Timing,
    options: ReadingOptions,
    notes: list[str],
) -> pd.Series:
    (series,) = selection.series
    own = table if selection.rows is None else table.take_rows(selection.rows)
    rows = selection.oldest_first(stamps)
    degrees_c = read_temperature_c(own, series.name, series.column, notes)[rows.order]
    index, _ = place_in_time(
        rows.of_stamps(stamps), timing.clock, degrees_c * 0, tz=options.tz, source=table.path.name
    )
    notes.append(f"The outdoor temperature was read from {series.name!r}.")
    return pd.Series(degrees_c, index)


def _with_roles_by_name(
    files: list[list[Channel]], options: ReadingOptions, source: str
) -> list[list[Channel]]:
    """A file's only series is the meter, unless another file is and this one's name says not."""
    renamed = [
        [replace(c, role=side_role(c.name) or c.role) for c in own] if len(own) == 1 else own
        for own in files
    ]
    channels = [channel for own in renamed for channel in own]
    if any(channel.role in ("load", "net", "import") for channel in channels):
        return renamed
    # An entity's name is its owner's to choose, and says less than a column's.
    is_entity = re.fullmatch(r"[a-z_]+\.\w+", channels[0].name)
    if channels[0].role == "export" and not options.column and not is_entity:
        raise WattprintError(
            f"{source} holds only {channels[0].name!r}, which is sent to the grid; add the file of "
            f"what is taken from it, or give {option('column', channels[0].name)} if this is the "
            "home's use."
        )
    return files


def _read_generation(path: Path, options: ReadingOptions, notes: list[str]) -> list[Channel]:
    own = ReadingOptions(tz=options.tz, date_order=options.date_order)
    try:
        _, file = _read_file(path, own, Circuits(), notes)
    except UnknownUnitError:
        # The user's unit is for the meter, and serves here only if it is needed.
        _, file = _read_file(path, replace(own, unit=options.unit), Circuits(), notes)
    generation = [channel for channel in file.channels if channel.role == "generation"]
    others = [channel for channel in file.channels if channel.role in ("load", "net", "import")]
    return [replace(channel, role="generation") for channel in generation or others]
