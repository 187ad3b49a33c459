"""Reading a meter's files: each step in turn."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from wattprint.errors import WattprintError, option
from wattprint.io.meters.flows import Flows, combine
from wattprint.io.meters.inspection import account_of
from wattprint.io.meters.layouts.meter_table import MeterTable
from wattprint.io.meters.layouts.opening import open_meter_table
from wattprint.io.meters.power import Channel, as_channels
from wattprint.io.meters.selection import select_series
from wattprint.io.meters.timing import find_timing, read_lengths_s, read_row_stamps, seem_ends
from wattprint.io.meters.values import read_values
from wattprint.io.meters.vocabulary import side_role
from wattprint.io.tables.clock import place_in_time
from wattprint.io.tables.names import words
from wattprint.io.tables.options import PathLike, ReadingOptions, as_paths, name_of
from wattprint.io.tables.table import Table
from wattprint.io.tables.units import UnknownUnitError
from wattprint.timeseries.ordering import check_span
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

    @cached_property
    def flows(self) -> pd.DataFrame:
        table = as_rows(self.combined.intervals, self.combined.power_w)
        table.attrs = {"source": self.source, "assumptions": self.assumptions}
        return table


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
        The meter's column or entity, where there are several. ``"L1+L2+L3"`` sums them.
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
    options = ReadingOptions(tz, unit, column, stamp, date_order, kind, export, generation)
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
) -> pd.DataFrame:
    """Read a home's use beside what it took from the grid, sent to it and generated.

    Given to :func:`disaggregate`, these flows make a solar home's bill exact.

    Parameters
    ----------
    path : path or list of paths
        A meter's file, or several files of one meter.
    tz, unit, column, stamp, date_order, kind, export, generation : optional
        As in :func:`read_meter`.

    Returns
    -------
    pandas.DataFrame
        The watts of :func:`read_meter` as ``aggregate``. A solar home also has ``import_w``,
        ``export_w`` and, if it is known, ``generation_w``.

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
    options = ReadingOptions(tz, unit, column, stamp, date_order, kind, export, generation)
    return read_sources(as_paths(path), options).flows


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
) -> dict[str, Any]:
    """Tell what :func:`read_meter` makes of some files: columns, span, totals, gaps, assumptions.

    Parameters
    ----------
    path : path or list of paths
        A meter's file, or several files of one meter.
    tz, unit, column, stamp, date_order, kind, export, generation : optional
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
    options = ReadingOptions(tz, unit, column, stamp, date_order, kind, export, generation)
    read = read_sources(as_paths(path), options)
    return account_of(read.source, read.combined, read.layouts, read.channels, read.assumptions)


def read_sources(
    sources: Sequence[Path | Table], options: ReadingOptions, *, circuits: bool = False
) -> Reading:
    """Files, or tables already opened. With ``circuits``, all other series come as columns too."""
    files = []
    layouts = []
    notes: list[str] = []
    for source in sources:
        meter_table = open_meter_table(source, options)
        layouts.append(meter_table.layout.name)
        files.append(_read_channels(meter_table, options, notes, circuits=circuits))
        del meter_table  # so that no two files are in memory as text
        pa.default_memory_pool().release_unused()
    if len(files) > 1:
        files = _with_roles_by_name(files)
    if options.generation_file:
        files.append(_read_generation(options.generation_file, options, notes))
    name = name_of([source if isinstance(source, Path) else source.path for source in sources])
    flows = combine(files, name, notes)
    check_span(flows.intervals.index, name)
    channels = [channel for own in files for channel in own]
    return Reading(name, flows, layouts, channels, list(dict.fromkeys(notes)))


def _read_channels(
    meter_table: MeterTable, options: ReadingOptions, notes: list[str], *, circuits: bool = False
) -> list[Channel]:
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

    channels = []
    for selection in select_series(
        table, layout, timing, stamps, options, notes, circuits=circuits
    ):
        columns = read_values(table, layout, timing, selection, options, notes)
        rows = slice(None) if selection.rows is None else selection.rows
        own_stamps = stamps.rows(rows)
        order = own_stamps.oldest_first()
        columns = [replace(column, numbers=column.numbers[order]) for column in columns]
        index, zone_notes = place_in_time(
            own_stamps.rows(order), timing.clock, columns[0].numbers, tz=options.tz, source=source
        )
        channels += as_channels(
            index,
            columns,
            notes,
            source=source,
            kind=kind,
            is_kind_given=bool(options.kind),
            stamp=timing.stamp,
            seem_ends=seem_ends(stamps, timing, options.tz),
            lengths_s=None if lengths_s is None else lengths_s[rows][order],
        )
        notes += [*stamps.assumptions, *zone_notes]
    return channels


def _with_roles_by_name(files: list[list[Channel]]) -> list[list[Channel]]:
    """A file's only series is the meter, unless another file is and this one's name says not."""
    renamed = [
        [replace(c, role=side_role(c.name) or c.role) for c in own] if len(own) == 1 else own
        for own in files
    ]
    has_meter = any(c.role in ("load", "net", "import") for own in renamed for c in own)
    return renamed if has_meter else files


def _read_generation(path: Path, options: ReadingOptions, notes: list[str]) -> list[Channel]:
    own = ReadingOptions(tz=options.tz, date_order=options.date_order)
    meter_table = open_meter_table(path, own)
    try:
        channels = _read_channels(meter_table, own, notes)
    except UnknownUnitError:
        # The user's unit is for the meter, and serves here only if it is needed.
        channels = _read_channels(meter_table, replace(own, unit=options.unit), notes)
    generation = [channel for channel in channels if channel.role == "generation"]
    others = [channel for channel in channels if channel.role != "export"]
    return [replace(channel, role="generation") for channel in generation or others]
