"""Whether some watts can be a home's, and enough of them to be split by use."""

import math
from collections.abc import Mapping

import numpy as np

from wattprint.errors import WattprintError, option
from wattprint.timeseries.timeline import Timeline

SHORTEST_RECORDING_S = 2 * 3600
LONGEST_PERIOD_S = 1.1 * 3600
MOST_POWER_W = 100_000
_DAY_S = 86_400
_HOUR_S = 3600
_LEAST_PEAK_W = 25
_MOST_INVALID_SHARE = 0.005
_FEWEST_EXPORT_DAYS = 3
# Panels that give less than this on the usual day's best hour must show in other ways.
_PLAIN_GENERATION_W = 200


class ImpossibleReadingsError(WattprintError):
    """The readings are not just unfit to be split: no home can have given them."""


def check_readings(
    timeline: Timeline,
    power_w: np.ndarray,
    flows: Mapping[str, np.ndarray],
    source: str,
    *,
    is_net: bool = False,
) -> bool:
    """Refuse readings that no model could split truly, or tell whether they are a net meter's.

    ``flows`` may hold ``export_w`` and ``generation_w``. ``is_net`` says so of a meter that may
    show no export just now. The rare readings that :func:`find_invalid` finds are let through.
    """
    _check_extent(timeline, power_w, source)
    is_net = "generation_w" not in flows and (is_net or _shows_export(timeline, power_w, flows))
    invalid = find_invalid(power_w, is_net=is_net)
    if invalid.any():
        _check_rare(invalid, power_w, source)
        power_w = np.where(invalid, np.nan, power_w)
    _check_levels(power_w, source)
    # An inverter's standby, or a battery's bias, takes a solar hump just below zero.
    only_dips = not is_net or -np.nansum(np.minimum(power_w, 0)) < 0.05 * np.nansum(power_w)
    if only_dips and looks_like_generation(timeline, power_w):
        raise WattprintError(
            f"{source} is zero every night and peaks by day, like solar generation or export; give "
            f"the home's own meter, with this file as {option('generation')}, or, if a battery "
            "holds the meter at zero, a file with the battery's or the home's column too."
        )
    return is_net


def find_invalid(power_w: np.ndarray, *, is_net: bool) -> np.ndarray:
    """The readings that no home could draw."""
    return (power_w < (-MOST_POWER_W if is_net else 0)) | (power_w > MOST_POWER_W)


def note_on_invalid(invalid: np.ndarray) -> str:
    return (
        f"{invalid.sum():,} readings below zero or above {MOST_POWER_W // 1000} kW were left out."
    )


def is_net_meter(timeline: Timeline, export_w: np.ndarray) -> bool:
    """Whether power goes out for an hour or more, on several days, and not as a logger's marker."""
    exporting = np.flatnonzero(export_w > 0)
    if timeline.duration_s[exporting].sum() < _HOUR_S:
        return False
    levels_w = export_w[exporting]
    if np.ptp(levels_w) == 0 and not 10 < levels_w[0] < 990:  # such as -9999 or -1
        return False
    # A pause of a night's length or more separates one day's export from the next.
    days = 1 + np.count_nonzero(np.diff(timeline.start_s[exporting]) > 4 * _HOUR_S)
    span_days = (timeline.end_s - timeline.start_s[0]) / _DAY_S
    needed = min(_FEWEST_EXPORT_DAYS, math.ceil(span_days / 7))
    return bool(days >= needed or timeline.duration_s[exporting].sum() > needed * _DAY_S / 2)


def looks_like_generation(timeline: Timeline, power_w: np.ndarray) -> bool:
    """Nothing all night and everything in a hump by day is what panels give, not what homes use."""
    span_s = timeline.end_s - timeline.start_s[0]
    if span_s < _DAY_S or _measured_s(timeline, power_w) < 0.8 * span_s:
        return False
    grid = timeline.grid(_HOUR_S, align=24)
    hourly_w = timeline.mean(power_w, grid.part(0, min(grid.size, 24 * 60))).reshape(-1, 24)
    measured = ~np.isnan(hourly_w)
    usual_w = np.nansum(hourly_w, axis=0) / np.maximum(measured.sum(axis=0), 1)
    noon = int(busiest_time_s((np.arange(24) + 0.5) * _HOUR_S, usual_w) // _HOUR_S)
    centred_w = np.roll(usual_w, 12 - noon)
    best_w = centred_w.max()
    dark_w = np.abs(centred_w[[-1, 0, 1]]).max()
    if _is_narrow_hump(centred_w) and span_s >= _FEWEST_EXPORT_DAYS * _DAY_S:
        return True
    if dark_w >= min(0.01 * best_w, 20) or centred_w[10:15].min() <= 0.3 * best_w:
        return False
    # A meter that panels hold at zero by day has its one hump by night, but a lopsided one.
    rises_and_falls_w = np.abs(np.diff(centred_w)).sum()
    if abs(centred_w.argmax() - 12) > 2 or rises_and_falls_w > 2.3 * best_w:
        return False
    # A nearly empty home is used by day too, but the sun rises on every day.
    is_lit = hourly_w[measured[:, noon], noon] > 0
    return bool(best_w > _PLAIN_GENERATION_W or is_lit.mean() > 0.9)


def _is_narrow_hump(centred_w: np.ndarray) -> bool:
    """What is left of the sunshine, once a home and its battery have had theirs, is brief."""
    best_w = centred_w.max()
    night_w = np.abs(np.roll(centred_w, 5)[:11]).max()
    is_hump = centred_w[11:14].min() > 0.2 * best_w
    return bool(is_hump and best_w > _PLAIN_GENERATION_W / 2 and night_w < min(0.02 * best_w, 10))


def busiest_time_s(time_s: np.ndarray, weights: np.ndarray) -> float:
    """The circular mean of the times of day."""
    turns = np.exp(2j * np.pi * (time_s % _DAY_S) / _DAY_S)
    return float(np.angle(weights @ turns) / (2 * np.pi) * _DAY_S)


def _check_extent(timeline: Timeline, power_w: np.ndarray, source: str) -> None:
    measured_s = _measured_s(timeline, power_w)
    period_s = timeline.median_wait_s
    if period_s > LONGEST_PERIOD_S:
        raise WattprintError(
            f"{source} has a reading every {period_s / 3600:.3g} hours, too coarse to tell "
            "appliances apart; export one at least every hour."
        )
    if measured_s < SHORTEST_RECORDING_S:
        raise WattprintError(
            f"{source} holds {measured_s / 60:.0f} minutes of readings; give at least "
            f"{SHORTEST_RECORDING_S // 3600} hours, and a week or more for a good answer."
        )


def _shows_export(timeline: Timeline, power_w: np.ndarray, flows: Mapping[str, np.ndarray]) -> bool:
    if "export_w" in flows:
        # What a register of export has counted is no fault of a clamp, however brief it was.
        is_common = np.mean(power_w < 0) > _MOST_INVALID_SHARE
        return bool(is_common) or is_net_meter(timeline, flows["export_w"])
    if np.nanmin(power_w) >= 0:
        return False
    return is_net_meter(timeline, np.where(power_w < -MOST_POWER_W, 0, -power_w))


def _check_rare(invalid: np.ndarray, power_w: np.ndarray, source: str) -> None:
    share = invalid.mean()
    if share <= _MOST_INVALID_SHARE:
        return
    if (np.abs(power_w[invalid]) > MOST_POWER_W).mean() > 0.5:
        raise ImpossibleReadingsError(
            f"{source} is above {MOST_POWER_W // 1000} kW in {share:.0%} of its readings, "
            f"too much for a home; check {option('unit')} and {option('column')}."
        )
    raise ImpossibleReadingsError(
        f"{source} is negative in {share:.1%} of its readings, as with a logger's marker for no "
        "reading; empty those cells."
    )


def _check_levels(power_w: np.ndarray, source: str) -> None:
    """Refuse a stuck meter, or one that is plainly not in watts."""
    highest_w = np.nanmax(power_w)
    if np.nanmin(power_w) == highest_w:
        raise WattprintError(
            f"Every reading in {source} is {highest_w:g} W; check the meter, "
            f"or pick another column with {option('column')}."
        )
    if highest_w < _LEAST_PEAK_W:
        raise WattprintError(
            f"{source} never exceeds {highest_w:.3g} W, too little for a home; if it is in "
            f"kilowatts, give {option('unit', 'kW')}, or kWh for energy."
        )


def _measured_s(timeline: Timeline, power_w: np.ndarray) -> float:
    return float(timeline.duration_s.sum(where=~np.isnan(power_w), dtype=float))
