"""From a meter's channels to what the home used, took from the grid and sent to it."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from wattprint.errors import WattprintError, option
from wattprint.io.meters.balance import Sources, signs_by_load, signs_without_load
from wattprint.io.meters.power import Channel
from wattprint.io.meters.vocabulary import phase_of
from wattprint.timeseries.intervals import IntervalSeries, aligned, joined, summed

FLOW_COLUMNS = ("import_w", "export_w", "generation_w", "battery_w")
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
    battery_w: np.ndarray | None
    circuits_w: dict[str, np.ndarray]
    has_phases: bool


def combine(files: Sequence[Sequence[Channel]], source: str, notes: list[str]) -> Flows:
    """The flows that the channels of one meter's files add up to."""
    totals = _totals(files, source)
    roles = {channel.role for channels in files for channel in channels}
    if totals.generation_w is not None:
        generation_w = _with_dark_nights(totals.meter.with_power(totals.generation_w))
        totals = replace(totals, generation_w=generation_w)
    if "load" in roles and roles.isdisjoint({"net", "import"}) and _generation_is_export(totals):
        totals = replace(totals, export_w=totals.generation_w, generation_w=None)
        notes.append(
            "The consumption stops while there is generation, so the two were taken as import and "
            f"export; {option('generation')} says that the panels' whole output is meant."
        )
    had_export = totals.export_w is not None
    totals = _with_true_roles(totals, may_be_net="net" in roles)
    is_net = "net" in roles or had_export
    net_w, registers_w = _grid_flows(totals)
    sources = Sources(
        duration_s=totals.meter.duration_s if _has_balance(totals) else np.empty(0),
        net_w=net_w,
        generation_w=totals.generation_w,
        battery_w=totals.battery_w,
        grid_sign_is_stated=totals.export_w is not None or not is_net,
        battery_sign_is_stated="battery" not in roles,
    )
    if _has_balance(totals):
        power_w = _by_balance(totals, sources, registers_w, source, notes)
    else:
        is_at_grid = bool(roles & {"net", "import"})
        power_w = _without_battery(totals, net_w, registers_w, is_at_grid, source, notes)
    if totals.has_phases and "import_w" in power_w:
        notes.append("The phases were summed before import was split from export.")
    for name, circuit_w in totals.circuits_w.items():
        power_w.setdefault(name, circuit_w.astype(np.float32))
    return Flows(totals.meter, power_w)


def _has_balance(totals: _Totals) -> bool:
    return totals.load_w is not None or totals.battery_w is not None


def _grid_flows(totals: _Totals) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """Import less export, and the two themselves where the meter has counted them apart."""
    import_w = totals.meter.power_w
    export_w = totals.export_w
    if export_w is None or not np.nansum(np.abs(export_w)):
        return import_w, {}
    export_w = np.abs(export_w) if np.nanmax(export_w) <= 0 else export_w
    import_w = np.abs(import_w) if np.nanmax(import_w, initial=0) <= 0 else import_w
    # A register that stands still may have no row, but only while the other has one.
    import_w = np.where(np.isnan(import_w) & (export_w > 0), 0, import_w)
    export_w = np.where(np.isnan(import_w), np.nan, np.nan_to_num(export_w))
    registers_w = {} if totals.has_phases else {"import_w": import_w, "export_w": export_w}
    return import_w - export_w, registers_w


def _split(net_w: np.ndarray) -> dict[str, np.ndarray]:
    return {"import_w": np.maximum(net_w, 0), "export_w": np.maximum(-net_w, 0)}


def _without_battery(
    totals: _Totals,
    net_w: np.ndarray,
    registers_w: dict[str, np.ndarray],
    is_at_grid: bool,
    source: str,
    notes: list[str],
) -> dict[str, np.ndarray]:
    """The flows of a home that has at most a meter and solar panels."""
    sends_out = bool(registers_w) or bool(np.nanmin(net_w, initial=0) < 0)
    if totals.generation_w is None:
        is_solar = totals.export_w is not None and sends_out
        return {"aggregate": net_w, **((registers_w or _split(net_w)) if is_solar else {})}
    if not (sends_out or is_at_grid):
        notes.append(
            "The meter never goes below zero, so it was taken as the home's own use; "
            f"if it is net of solar power, give {option('generation')}."
        )
        return {"aggregate": net_w}
    used_w = np.maximum(net_w + totals.generation_w, 0)
    if not sends_out:  # while nothing is imported, some unknown part may be going out
        used_w[(net_w == 0) & (totals.generation_w > 0)] = np.nan
    _check_shared_time(net_w + totals.generation_w, net_w, source, notes)
    notes.append("The home's use was taken as import less export plus generation.")
    flows_w = registers_w or _split(net_w)
    return {"aggregate": used_w, **flows_w, "generation_w": totals.generation_w}


def _by_balance(
    totals: _Totals,
    sources: Sources,
    registers_w: dict[str, np.ndarray],
    source: str,
    notes: list[str],
) -> dict[str, np.ndarray]:
    """The flows of a home that has a battery, or a column of its own use beside the grid's."""
    generation_w = sources.generation_w
    if totals.load_w is not None:
        use_w = totals.load_w * (-1 if np.nansum(totals.load_w) < 0 else 1)
        signs = signs_by_load(sources, use_w, notes)
        notes.append("The home's use was taken from its own column.")
        if generation_w is None:
            generation_w = np.maximum(use_w - sources.supply_w(signs), 0)
            notes.append("The generation was taken as what the home used beyond the other sources.")
    else:
        signs, is_whole = signs_without_load(sources, source)
        use_w = sources.supply_w(signs)
        _check_shared_time(use_w, sources.net_w, source, notes)
        if is_whole:
            use_w = np.maximum(use_w, 0)
            generation_w = use_w * 0 if generation_w is None else generation_w
        notes.append("The home's use was taken as grid plus generation plus battery.")

    if signs[0] < 0:
        notes.append("The grid's column counts export as positive, as the home's balance shows.")
    if signs[1] < 0:
        notes.append("The battery's column counts charging as positive, as the balance shows.")
    power_w = {"aggregate": use_w, **(registers_w or _split(signs[0] * sources.net_w))}
    if generation_w is not None:
        power_w["generation_w"] = generation_w
    if sources.battery_w is not None:
        power_w["battery_w"] = signs[1] * sources.battery_w
    return power_w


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
        battery_w=_battery_power(by_role),
        circuits_w={name: one.power_w for (role, name), one in series.items() if role == "circuit"},
        has_phases=has_phases["meter", ""],
    )


def _battery_power(by_role: dict[str, np.ndarray]) -> np.ndarray | None:
    """Discharge less charge, from one signed series or one for each direction."""
    flows_w = [by_role["battery"]] if "battery" in by_role else []
    for role, sign in (("discharge", 1), ("charge", -1)):
        if role in by_role:
            # Charging may be written below zero, in a column of its own.
            is_negative = np.nanmax(by_role[role], initial=0) <= 0
            flows_w.append((-sign if is_negative else sign) * by_role[role])
    if not flows_w:
        return None
    return np.where(np.isnan(flows_w).all(axis=0), np.nan, np.nansum(flows_w, axis=0))


def _joined(parts: list[IntervalSeries], source: str) -> IntervalSeries:
    whole = joined(parts)
    if whole is None:
        raise WattprintError(
            f"{source} overlap with different readings; give files of one meter, with each phase "
            "named in its column."
        )
    return whole


def _generation_is_export(totals: _Totals) -> bool:
    """Utilities call their two registers consumption and generation. A home's use is never zero."""
    meter_w = totals.meter.power_w
    if totals.generation_w is None or totals.export_w is not None or (meter_w < 0).any():
        return False
    is_generating = (totals.generation_w > 0) & ~np.isnan(meter_w)
    if not is_generating.any():
        return False
    stands_still = meter_w <= 0.01 * np.nanmean(meter_w)
    return bool(stands_still[is_generating].mean() > 0.1 and stands_still.mean() < 0.9)


def _with_true_roles(totals: _Totals, *, may_be_net: bool) -> _Totals:
    """Mend the roles that names alone may have given wrongly."""
    meter_w = totals.meter.power_w
    if totals.load_w is not None and not _is_homes_use(totals.load_w, totals):
        totals = replace(totals, load_w=None)
    if totals.export_w is None:
        return totals
    sent_w = np.abs(totals.export_w)
    if (may_be_net and (meter_w[sent_w > 0] < 0).any()) or _repeats_export(meter_w, sent_w):
        return replace(totals, export_w=None)  # a meter that goes below zero has counted the export
    if totals.generation_w is None or totals.load_w is not None:
        return totals
    # A column of consumption is the home's use, not import, if export is the rest of solar.
    short_w = meter_w + sent_w - totals.generation_w
    import_w = short_w
    if totals.battery_w is not None:  # with the wrong sign, it would add to the import
        choices_w = [short_w - totals.battery_w, short_w + totals.battery_w]
        import_w = min(choices_w, key=lambda power_w: np.nansum(np.abs(power_w)))
    rows = (sent_w > 0) & ~np.isnan(import_w)
    if not rows.any() or np.median(np.abs(import_w[rows])) >= 0.1 * np.median(meter_w[rows]):
        return totals
    return replace(totals, meter=totals.meter.with_power(np.maximum(import_w, 0)), load_w=meter_w)


def _repeats_export(meter_w: np.ndarray, sent_w: np.ndarray) -> bool:
    """Whether a signed meter holds the export on one of its sides, whichever that is."""
    if not (meter_w < 0).any():
        return False
    misfit_w = min(np.nansum(np.abs(side_w - sent_w)) for side_w in _split(meter_w).values())
    return bool(misfit_w < 0.2 * np.nansum(sent_w))


def _is_homes_use(load_w: np.ndarray, totals: _Totals) -> bool:
    """A column of consumption may only repeat the import, or be a part of a home with no solar."""
    meter_w = totals.meter.power_w
    if not np.nansum(np.abs(load_w)):
        return False
    has_own_power = totals.generation_w is not None or totals.battery_w is not None
    exports = totals.export_w is not None or np.nanmin(meter_w, initial=0) < 0
    import_w = np.maximum(meter_w, 0)
    repeats_import = np.nansum(np.abs(load_w - import_w)) < 0.02 * np.nansum(import_w)
    sends_out = exports and (totals.export_w is None or np.nansum(np.abs(totals.export_w)) > 0)
    return bool((has_own_power or exports) and not (repeats_import and sends_out))


def _check_shared_time(
    used_w: np.ndarray, net_w: np.ndarray, source: str, notes: list[str]
) -> None:
    if np.isnan(used_w).all():
        raise WattprintError(
            f"The generation and the meter in {source} share no time; "
            f"check {option('generation')} and {option('tz')}."
        )
    if np.isnan(used_w[~np.isnan(net_w)]).mean() > 0.05:
        notes.append("Where generation or battery has no readings, the home's use is left out.")


def _with_dark_nights(generation: IntervalSeries) -> np.ndarray:
    """Inverters sleep at night and write nothing, which is no gap."""
    sign = -1 if np.nansum(generation.power_w) < 0 else 1
    power_w = pd.Series(sign * generation.power_w).clip(lower=0)
    time_s = generation.index.asi8 / 1e6
    measured_s = pd.Series(time_s).where(power_w.notna())
    silence_s = measured_s.bfill().fillna(time_s[-1]) - measured_s.ffill().fillna(time_s[0])
    dim = np.fmax(power_w.ffill(), power_w.bfill()) <= _DARK_SHARE * power_w.max()
    return power_w.mask(power_w.isna() & dim & (silence_s <= _LONGEST_NIGHT_S), 0).to_numpy()
