"""Refusing readings for which no model could give a true answer."""

import numpy as np

from wattprint.disaggregation.inputs.solar import looks_like_generation
from wattprint.errors import WattprintError, option
from wattprint.timeseries.timeline import Timeline

SHORTEST_RECORDING_S = 2 * 3600
LONGEST_PERIOD_S = 1.1 * 3600
MOST_POWER_W = 100_000
_LEAST_PEAK_W = 25
_MOST_INVALID_SHARE = 0.005


def check_extent(timeline: Timeline, power_w: np.ndarray, source: str) -> None:
    """Refuse readings that are too far apart or too few."""
    period_s = timeline.median_wait_s
    if period_s > LONGEST_PERIOD_S:
        raise WattprintError(
            f"{source} has a reading every {period_s / 3600:.3g} hours, too coarse to tell "
            "appliances apart; export one at least every hour."
        )
    measured_s = _measured_s(timeline, power_w)
    if measured_s < SHORTEST_RECORDING_S:
        raise WattprintError(
            f"{source} holds {measured_s / 60:.0f} minutes of readings; give at least "
            f"{SHORTEST_RECORDING_S // 3600} hours, and a week or more for a good answer."
        )


def find_invalid(power_w: np.ndarray, source: str, *, is_net: bool) -> np.ndarray:
    """The rare readings that no home could draw. If they are not rare, they are refused."""
    invalid = (power_w < (-MOST_POWER_W if is_net else 0)) | (power_w > MOST_POWER_W)
    share = np.count_nonzero(invalid) / len(invalid)
    if share <= _MOST_INVALID_SHARE:
        return invalid
    if (power_w[invalid] > 0).mean() > 0.5:
        raise WattprintError(
            f"{source} is above {MOST_POWER_W // 1000} kW in {share:.0%} of its readings, "
            f"too much for a home; check {option('unit')} and {option('column')}."
        )
    raise WattprintError(
        f"{source} is negative in {share:.1%} of its readings, as with a reversed clamp or "
        "a logger's marker for no reading; mend those."
    )


def check_levels(power_w: np.ndarray, source: str) -> None:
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


def check_not_generation(timeline: Timeline, power_w: np.ndarray, source: str) -> None:
    if looks_like_generation(timeline, power_w):
        raise WattprintError(
            f"{source} is zero every night and peaks by day, like solar generation or export; give "
            f"the home's own meter, with this file as {option('generation')}."
        )


def _measured_s(timeline: Timeline, power_w: np.ndarray) -> float:
    return float(timeline.duration_s.sum(where=~np.isnan(power_w), dtype=float))
