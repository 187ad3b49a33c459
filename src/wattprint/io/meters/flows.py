"""From a meter's channels to what the home used, took from the grid and sent to it."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from wattprint.errors import WattprintError, option
from wattprint.io.meters.power import Channel
from wattprint.io.meters.vocabulary import phase_of
from wattprint.io.tables.units import without_unit
from wattprint.timeseries.intervals import IntervalSeries, aligned, joined, summed

_DARK_SHARE = 0.05
_LONGEST_NIGHT_S = 20 * 3600


@dataclass(frozen=True, eq=False)
class Flows:
    """Watts by name over one set of intervals: ``aggregate``, a solar home's flows, circuits."""

    intervals: IntervalSeries
    power_w: dict[str, np.ndarray]


@dataclass(frozen=True, eq=False)
class _Totals:
    """Each quantity's watts over the meter's intervals, its files joined and its phases summed."""

    meter: IntervalSeries
    export_w: np.ndarray | None
    generation_w: np.ndarray | None
    load_w: np.ndarray | None
    circuits_w: dict[str, np.ndarray]
    has_phases: bool


def combine(files: Sequence[Sequence[Channel]], source: str, notes: list[str]) -> Flows:
    """The flows that the channels of one meter's files add up to."""
    totals = _totals(files, source)
    roles = {channel.role for channels in files for channel in channels}
    import_w, export_w = _import_and_export(totals, may_be_net="net" in roles)
    net_w = import_w
    power_w = {}
    if export_w is not None and np.nansum(np.abs(export_w)):
        export_w = np.abs(export_w) if np.nanmax(export_w) <= 0 else export_w
        # A register that stands still may have no row, but only while the other has one.
        import_w = np.where(np.isnan(import_w) & (export_w > 0), 0, import_w)
        export_w = np.where(np.isnan(import_w), np.nan, np.nan_to_num(export_w))
        net_w = import_w - export_w
        if not totals.has_phases:
            power_w = {"import_w": import_w, "export_w": export_w}

    sends_out = bool(power_w) or bool(np.nanmin(net_w, initial=0) < 0)
    is_at_grid = sends_out or bool(roles & {"net", "import"})
    is_solar = (export_w is not None and sends_out) or (
        totals.generation_w is not None and is_at_grid
    )
    if is_solar and not power_w:
        power_w = {"import_w": np.maximum(net_w, 0), "export_w": np.maximum(-net_w, 0)}
        if totals.has_phases:
            notes.append("The phases were summed before import was split from export.")

    aggregate_w = net_w
    if totals.generation_w is not None and is_solar:
        generation_w = _with_dark_nights(totals.meter.with_power(totals.generation_w))
        power_w["generation_w"] = generation_w
        aggregate_w = _home_use(net_w, generation_w, totals.load_w, sends_out, source, notes)
    elif totals.generation_w is not None:
        notes.append(
            "The meter never goes below zero, so it was taken as the home's own use; "
            f"if it is net of solar power, give {option('generation')}."
        )

    for name, circuit_w in totals.circuits_w.items():
        bare = without_unit(name)
        if bare.lower() != "aggregate":
            is_taken = bare in power_w or bare in totals.circuits_w
            power_w[name if is_taken else bare] = circuit_w.astype(np.float32)
    return Flows(totals.meter, {"aggregate": aggregate_w, **power_w})


def _totals(files: Sequence[Sequence[Channel]], source: str) -> _Totals:
    # For each quantity (a role, and a circuit's name) and each part of it, the series by file.
    parts: dict[tuple[str, str], dict[tuple[str, int], list[IntervalSeries]]] = defaultdict(dict)
    for channels in files:
        has_grid = any(channel.role in ("net", "import") for channel in channels)
        seen: Counter[tuple[tuple[str, str], str]] = Counter()
        for channel in channels:
            is_meter = channel.role in ("net", "import") or (
                channel.role == "load" and not has_grid
            )
            role = "meter" if is_meter else channel.role
            quantity = (role, channel.name if role == "circuit" else "")
            # One meter's files may name its column differently, but a phase is its own series.
            phase = phase_of(channel.name)
            seen[quantity, phase] += 1
            parts[quantity].setdefault((phase, seen[quantity, phase]), []).append(channel.power)

    has_phases = {quantity: len({phase for phase, _ in own}) > 1 for quantity, own in parts.items()}
    sums = [
        summed([_joined(one, source) for one in own.values()], all_needed=has_phases[quantity])
        for quantity, own in parts.items()
    ]
    series = dict(zip(parts, aligned(sums), strict=True))
    by_role = {role: one.power_w for (role, _), one in series.items()}
    return _Totals(
        meter=series["meter", ""],
        export_w=by_role.get("export"),
        generation_w=by_role.get("generation"),
        load_w=by_role.get("load"),
        circuits_w={name: one.power_w for (role, name), one in series.items() if role == "circuit"},
        has_phases=has_phases["meter", ""],
    )


def _joined(parts: list[IntervalSeries], source: str) -> IntervalSeries:
    whole = joined(parts)
    if whole is None:
        raise WattprintError(
            f"{source} overlap with different readings; give files of one meter, with each phase "
            "named in its column."
        )
    return whole


def _import_and_export(
    totals: _Totals, *, may_be_net: bool
) -> tuple[np.ndarray, np.ndarray | None]:
    """The meter's watts, and the export that is still to be taken off them."""
    meter_w = totals.meter.power_w
    if totals.export_w is None:
        return meter_w, None
    sent_w = np.abs(totals.export_w)
    if may_be_net and (meter_w[sent_w > 0] < 0).any():
        return meter_w, None  # a meter that goes below zero has counted the export itself
    if totals.generation_w is not None and totals.load_w is None:
        # A column of consumption is the home's use, not import, if export is the rest of solar.
        made_w = np.abs(totals.generation_w)
        import_w = meter_w + sent_w - made_w
        rows = (sent_w > 0) & ~np.isnan(import_w)
        if rows.any() and np.median(np.abs(import_w[rows])) < 0.1 * np.median(meter_w[rows]):
            return np.maximum(meter_w + sent_w - np.nan_to_num(made_w), 0), totals.export_w
    return meter_w, totals.export_w


def _home_use(
    net_w: np.ndarray,
    generation_w: np.ndarray,
    load_w: np.ndarray | None,
    sends_out: bool,
    source: str,
    notes: list[str],
) -> np.ndarray:
    used_w = np.maximum(net_w + generation_w, 0)
    if not sends_out:  # while nothing is imported, some unknown part may be going out
        used_w[(net_w == 0) & (generation_w > 0)] = np.nan
    if np.isnan(used_w).all():
        raise WattprintError(
            f"The generation and the meter in {source} share no time; "
            f"check {option('generation')} and {option('tz')}."
        )
    if load_w is not None:
        return load_w
    if np.isnan(generation_w[~np.isnan(net_w)]).mean() > 0.05:
        notes.append("Where the generation has no readings, the home's use is left out.")
    notes.append("The home's use was taken as import less export plus generation.")
    return used_w


def _with_dark_nights(generation: IntervalSeries) -> np.ndarray:
    """Inverters sleep at night and write nothing, which is no gap."""
    sign = -1 if np.nansum(generation.power_w) < 0 else 1
    power_w = pd.Series(sign * generation.power_w).clip(lower=0)
    time_s = generation.index.asi8 / 1e6
    measured_s = pd.Series(time_s).where(power_w.notna())
    silence_s = measured_s.bfill().fillna(time_s[-1]) - measured_s.ffill().fillna(time_s[0])
    dim = np.fmax(power_w.ffill(), power_w.bfill()) <= _DARK_SHARE * power_w.max()
    return power_w.mask(power_w.isna() & dim & (silence_s <= _LONGEST_NIGHT_S), 0).to_numpy()
