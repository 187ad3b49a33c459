"""Reading a meter's files."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from wattprint.errors import WattprintError
from wattprint.io.meters.channels import Channel, open_export, read_channels
from wattprint.io.meters.flows import combine
from wattprint.io.meters.roles import side_role
from wattprint.io.tables.options import PathLike, ReadingOptions, as_paths, name_of
from wattprint.io.tables.table import Table
from wattprint.io.tables.units import UNIT_NAMES, WATT_SECONDS_PER_KWH, UnknownUnitError
from wattprint.timeseries.ordering import in_order
from wattprint.timeseries.timeline import Timeline, resample

_MOST_GAPS_LISTED = 5


@dataclass(frozen=True, eq=False)
class Reading:
    """A meter's power, with how it was come by."""

    flows: pd.DataFrame
    layouts: list[str]
    channels: list[Channel]


def read_meter(
    path: PathLike | Sequence[PathLike], *, period_s: int | None = None, **options: Any
) -> pd.Series:
    """Read whole-house power from a meter's export, or from several files of one meter.

    Parameters
    ----------
    period_s
        Resample to this period by time-weighted mean, with NaN in gaps.
    tz
        The home's time zone, such as ``"Europe/London"``. Stamps without a zone are read in it
        and others are converted to it.
    unit
        ``"W"``, ``"kW"``, ``"Wh"`` or ``"kWh"``, where the file does not say.
    column
        The meter's column or entity, where there are several. ``"L1+L2+L3"`` sums them.
    export, generation
        The column or entity of energy sent to the grid, and of solar generation. The second may
        be a file.
    kind
        ``"intervals"``, ``"changes"`` or ``"counter"``, where the rows do not show which they are.
    stamp
        Whether a stamp marks the ``"start"`` or the ``"end"`` of its reading's interval.
    date_order
        ``"dmy"``, ``"mdy"`` or ``"ymd"``, where the dates do not show it.

    Returns
    -------
    pandas.Series
        Watts, by the sorted, zoned start of each reading: the home's use or, for a solar home
        whose generation is not given, import less export. ``attrs["assumptions"]`` lists in
        sentences what the file left open, and ``attrs["source"]`` names the file.
    """
    if period_s is not None and (period_s < 1 or period_s % 1):
        raise WattprintError(f"period_s cannot be {period_s}; give whole seconds.")
    flows = read_flows(path, **options)
    power_w = (
        flows["aggregate"] if period_s is None else resample(flows["aggregate"], int(period_s))
    )
    if period_s is not None:
        power_w.attrs = {
            name: flows.attrs[name]
            for name in ("source", "assumptions", "solar")
            if name in flows.attrs
        }
    return power_w


def read_flows(path: PathLike | Sequence[PathLike], **options: Any) -> pd.DataFrame:
    """:func:`read_meter`'s watts as ``aggregate``, beside a solar home's flows.

    Those are ``import_w``, ``export_w`` and, if it is known, ``generation_w``. Given to
    :func:`wattprint.disaggregate`, they make the bill exact.
    """
    return read_sources(as_paths(path), ReadingOptions(**options)).flows


def inspect_meter(path: PathLike | Sequence[PathLike], **options: Any) -> dict[str, Any]:
    """What :func:`read_meter` makes of the files, ready for JSON. See ``docs/formats.md``."""
    read = read_sources(as_paths(path), ReadingOptions(**options))
    flows, meter = read.flows, read.flows["aggregate"]
    timeline = Timeline.of_readings(flows.get("import_w", meter))
    import_w = (
        flows["import_w"].to_numpy() if "import_w" in flows else np.maximum(meter.to_numpy(), 0)
    )
    export_w = (
        flows["export_w"].to_numpy() if "export_w" in flows else np.maximum(-meter.to_numpy(), 0)
    )
    known = ~np.isnan(import_w) & (timeline.duration_s > 0)
    if not known.any():
        raise WattprintError(
            f"{flows.attrs['source']} has no readings with a value; check --column."
        )
    starts_s, ends_s = timeline.start_s[known], (timeline.start_s + timeline.duration_s)[known]
    gaps_s = starts_s[1:] - ends_s[:-1]
    gaps = np.flatnonzero(gaps_s > 0.01 + 1e-6 * timeline.duration_s[known][:-1])
    own = [channel for channel in read.channels if channel.role != "generation"]
    instants = [
        stamp.timestamp() for channel in own if channel.span is not None for stamp in channel.span
    ]

    def stamp(seconds: float) -> str:
        return (
            pd.Timestamp(round(seconds * 1000), unit="ms", tz="UTC")
            .tz_convert(flows.index.tz)
            .isoformat()
        )

    def kwh(power_w: np.ndarray) -> float:
        return round(float(np.nansum(power_w * timeline.duration_s)) / WATT_SECONDS_PER_KWH, 6)

    return {
        "source": flows.attrs["source"],
        "layout": ", ".join(dict.fromkeys(read.layouts)),
        "columns": [
            {"name": name, "role": role, "unit": UNIT_NAMES[unit], "kind": kind}
            for name, role, unit, kind in dict.fromkeys(
                (c.name, c.role, c.unit, c.kind) for c in read.channels
            )
        ],
        "zone": str(flows.index.tz),
        "readings": own[0].stamps
        if len(own) == 1 or (instants and len(read.layouts) == 1)
        else int(known.sum()),
        "start": stamp(min([starts_s[0], *instants])),
        "end": stamp(max([ends_s[-1], *instants])),
        "period_s": round(float(np.quantile(timeline.duration_s[known], 0.5, method="lower")), 3),
        "import_kwh": kwh(import_w),
        "export_kwh": kwh(export_w),
        "generation_kwh": kwh(flows["generation_w"].to_numpy())
        if "generation_w" in flows
        else None,
        "missing_s": round(float(gaps_s[gaps].sum()), 3),
        "gaps": len(gaps),
        "longest_gaps": [
            {"start": stamp(ends_s[at]), "end": stamp(starts_s[at + 1])}
            for at in sorted(gaps[np.argsort(-gaps_s[gaps], kind="stable")[:_MOST_GAPS_LISTED]])
        ],
        "assumptions": flows.attrs["assumptions"],
    }


def read_sources(
    sources: Sequence[Path | Table], options: ReadingOptions, *, circuits: bool = False
) -> Reading:
    """Files, or tables already opened. With ``circuits``, all other series come as columns too."""
    files, layouts, notes = list[list[Channel]](), list[str](), list[str]()
    for source in sources:
        export = open_export(source, options)
        channels, own_notes = read_channels(export, options, circuits=circuits)
        files, layouts, notes = [*files, channels], [*layouts, export.layout], notes + own_notes
        del export
        pa.default_memory_pool().release_unused()
    if len(files) > 1:
        files = _by_name(files)
    if options.generation_file:
        files.append(_read_generation(options.generation_file, options, notes))
    name = name_of([source if isinstance(source, Path) else source.path for source in sources])
    flows = combine(files, name, notes)
    held = flows.attrs
    in_order(flows, name)
    solar = {"solar": "use" if "generation_w" in flows else "net"} if "export_w" in flows else {}
    flows.attrs = {**held, **solar, "source": name, "assumptions": list(dict.fromkeys(notes))}
    return Reading(flows, layouts, [channel for channels in files for channel in channels])


def _by_name(files: list[list[Channel]]) -> list[list[Channel]]:
    """A file's only series is the meter, unless another file is and this one's name says not."""
    named = [
        [replace(c, role=side_role(c.name) or c.role) if len(own) == 1 else c for c in own]
        for own in files
    ]
    return (
        named if any(c.role in ("load", "net", "import") for own in named for c in own) else files
    )


def _read_generation(path: Path, options: ReadingOptions, notes: list[str]) -> list[Channel]:
    def read(unit: str | None) -> list[Channel]:
        own = ReadingOptions(options.tz, unit, date_order=options.date_order)
        channels, more = read_channels(open_export(path, own), own)
        notes.extend(more)
        return [c for c in channels if c.role == "generation"] or [
            c for c in channels if c.role != "export"
        ]

    try:
        channels = read(None)
    except UnknownUnitError:
        channels = read(options.unit)  # --unit is for the meter, and serves here only if needed
    return [replace(channel, role="generation") for channel in channels]
