"""An account of what is read from a meter's files."""

from typing import Any

import numpy as np
import pandas as pd

from wattprint.errors import WattprintError, option
from wattprint.io.meters.flows import Flows
from wattprint.io.meters.physics import is_apparent
from wattprint.io.meters.power import Channel
from wattprint.io.tables.units import UNIT_NAMES, WATT_SECONDS_PER_KWH
from wattprint.timeseries.grid import epoch_seconds
from wattprint.timeseries.ordering import in_order
from wattprint.timeseries.plausibility import (
    ImpossibleReadingsError,
    check_readings,
    find_invalid,
    note_on_invalid,
)
from wattprint.timeseries.rows import as_rows
from wattprint.timeseries.timeline import Timeline

_MOST_GAPS_LISTED = 5


def account_of(
    source: str, flows: Flows, layouts: list[str], channels: list[Channel], assumptions: list[str]
) -> dict[str, Any]:
    """The columns, span, totals and gaps of a meter, and why it cannot be split, ready for JSON."""
    intervals = flows.intervals
    power_w = flows.power_w
    import_w = power_w.get("import_w", np.maximum(power_w["aggregate"], 0))
    export_w = power_w.get("export_w", np.maximum(-power_w["aggregate"], 0))
    known = ~np.isnan(import_w) & (intervals.duration_s > 0)
    if not known.any():
        raise WattprintError(f"{source} has no readings with a value; check {option('column')}.")
    refusal, invalid = _verdict(flows, source)
    if invalid.any():
        assumptions = [*assumptions, note_on_invalid(invalid)]
        # What a register of export has counted stays on the bill.
        lost = invalid & ((power_w["aggregate"] > 0) | ("export_w" not in power_w))
        known &= ~lost
        import_w = np.where(lost, np.nan, import_w)
        export_w = np.where(lost, np.nan, export_w)
    duration_s = intervals.duration_s[known]
    starts_s = epoch_seconds(intervals.index)[known]
    ends_s = starts_s + duration_s
    silences_s = starts_s[1:] - ends_s[:-1]
    gaps = np.flatnonzero(silences_s > 0.01 + 1e-6 * duration_s[:-1])
    longest = gaps[np.argsort(-silences_s[gaps], kind="stable")[:_MOST_GAPS_LISTED]]

    own = [channel for channel in channels if channel.role != "generation"]
    instants_s = [
        at.timestamp() for channel in own if channel.span is not None for at in channel.span
    ]
    has_own_count = len(own) == 1 or (instants_s and len(layouts) == 1)
    columns = dict.fromkeys((c.name, c.role, c.unit, c.kind) for c in channels)

    def stamp(seconds: float) -> str:
        instant = pd.Timestamp(round(seconds * 1000), unit="ms", tz="UTC")
        return instant.tz_convert(intervals.index.tz).isoformat()

    def kwh(flow_w: np.ndarray) -> float:
        return round(float(np.nansum(flow_w * intervals.duration_s)) / WATT_SECONDS_PER_KWH, 6)

    return {
        "source": source,
        "layout": ", ".join(dict.fromkeys(layouts)),
        "columns": [
            {"name": name, "role": role, "unit": _unit_name(name, unit), "kind": kind}
            for name, role, unit, kind in columns
        ],
        "zone": str(intervals.index.tz),
        "readings": own[0].readings if has_own_count else int(known.sum()),
        "start": stamp(min([starts_s[0], *instants_s])),
        "end": stamp(max([ends_s[-1], *instants_s])),
        "period_s": round(float(np.quantile(duration_s, 0.5, method="lower")), 3),
        "import_kwh": kwh(import_w),
        "export_kwh": kwh(export_w),
        "generation_kwh": kwh(power_w["generation_w"]) if "generation_w" in power_w else None,
        "missing_s": round(float(silences_s[gaps].sum()), 3),
        "gaps": len(gaps),
        "longest_gaps": [
            {"start": stamp(ends_s[at]), "end": stamp(starts_s[at + 1])} for at in sorted(longest)
        ],
        "assumptions": assumptions,
        "refusal": refusal,
    }


def _verdict(flows: Flows, source: str) -> tuple[str | None, np.ndarray]:
    """Why ``disaggregate`` would refuse these flows, or else which intervals it would leave out."""
    rows = as_rows(flows.intervals, flows.power_w)
    columns = {name: rows[name].to_numpy() for name in rows}
    aggregate_w = flows.power_w["aggregate"]
    try:
        in_order(rows, source)
        timeline = Timeline.of_readings(rows["aggregate"])
        is_net = check_readings(timeline, columns["aggregate"], columns, source)
    except ImpossibleReadingsError:
        raise
    except WattprintError as error:
        return str(error), np.zeros(len(aggregate_w), bool)
    return None, find_invalid(aggregate_w, is_net=is_net)


def _unit_name(column: str, unit: str) -> str:
    return UNIT_NAMES[unit].replace("W", "VA") if is_apparent(column) else UNIT_NAMES[unit]
