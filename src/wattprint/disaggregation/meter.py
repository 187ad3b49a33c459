"""A user's readings, checked and made fit for a model."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from wattprint.disaggregation.features import SLOT_S, Slots
from wattprint.errors import WattprintError
from wattprint.recordings.meter import in_order
from wattprint.recordings.timeline import Grid, Timeline

LONGEST_PERIOD_S = 120
SHORTEST_RECORDING_S = 2 * 3600
MOST_POWER_W = 100_000
# Loggers drift and jitter, so a two-minute one may show a few seconds more.
_PERIOD_SLACK = 1.1
_MOST_INVALID_SHARE = 0.005


@dataclass(frozen=True)
class Meter:
    """Whole-house watts with their timing. NaN opens a gap."""

    timeline: Timeline
    power_w: np.ndarray
    zone: object
    source: str
    assumptions: list[str]

    @classmethod
    def of(cls, readings: pd.Series) -> "Meter":
        """Check a series of watts, refusing what no model could give a true answer for."""
        if not isinstance(readings, pd.Series) or not isinstance(readings.index, pd.DatetimeIndex):
            raise WattprintError(
                "The meter must be a Series of watts with a DatetimeIndex; see read_meter."
            )
        source = readings.attrs.get("source", "The meter")
        assumptions = list(readings.attrs.get("assumptions", []))
        table = readings.to_frame("power_w")
        table = in_order(table[table.index.notna()] if table.index.hasnans else table, source)
        timeline = Timeline.of(table.index)
        power_w = table["power_w"].to_numpy(float, na_value=np.nan)

        invalid = (power_w < 0) | (power_w > MOST_POWER_W)
        if invalid.any():
            _refuse_many_invalid(power_w, invalid, source)
            power_w = np.where(invalid, np.nan, power_w)
            assumptions.append(
                f"{invalid.sum():,} readings below zero or above {MOST_POWER_W // 1000} kW "
                "were left out."
            )
        _refuse_unusable(timeline, power_w, source)
        if (timeline.spacing_s > _PERIOD_SLACK * LONGEST_PERIOD_S).any():
            assumptions.append("Where readings are over 2 minutes apart, no appliance is named.")
        return cls(timeline, power_w, table.index.tz or "UTC", source, assumptions)

    @property
    def output_step_s(self) -> int:
        """30 s, or the readings' own period if that is longer, rid of a logger's drift."""
        period_s = max(SLOT_S, self.timeline.period_s)
        nominal_s = 5 * round(period_s / 5)
        return nominal_s if abs(period_s - nominal_s) < 0.03 * period_s else round(period_s)

    def slots(self, grid: Grid) -> Slots:
        """The meter on a 30 s grid, with stretches that are too coarse for a model as gaps."""
        slots = Slots.of_readings(self.timeline, self.power_w, grid)
        slots.mean_w[slots.period_s > _PERIOD_SLACK * LONGEST_PERIOD_S] = np.nan
        return slots


def _refuse_many_invalid(power_w: np.ndarray, invalid: np.ndarray, source: str) -> None:
    if invalid.mean() <= _MOST_INVALID_SHARE:
        return
    if (power_w[invalid] > 0).mean() > 0.5:
        raise WattprintError(
            f"{source} is above {MOST_POWER_W // 1000} kW in {invalid.mean():.0%} of its readings, "
            "too much for a home; check --unit and --column."
        )
    raise WattprintError(
        f"{source} is negative in {invalid.mean():.1%} of its readings, as with solar export or a "
        "reversed clamp; give the home's own consumption."
    )


def _refuse_unusable(timeline: Timeline, power_w: np.ndarray, source: str) -> None:
    period_s = max(timeline.period_s, float(np.median(np.diff(timeline.start_s[:100_000]))))
    if period_s > _PERIOD_SLACK * LONGEST_PERIOD_S:
        raise WattprintError(
            f"{source} has a reading every {period_s / 60:.3g} minutes, too coarse to tell "
            f"appliances apart; export one at least every {LONGEST_PERIOD_S // 60} minutes."
        )
    measured_s = timeline.duration_s.sum(where=~np.isnan(power_w), dtype=float)
    if measured_s < SHORTEST_RECORDING_S:
        raise WattprintError(
            f"{source} holds {measured_s / 60:.0f} minutes of readings; give at least "
            f"{SHORTEST_RECORDING_S // 3600} hours, and a week or more for a good answer."
        )
    lowest_w, highest_w = np.nanmin(power_w), np.nanmax(power_w)
    if lowest_w == highest_w:
        raise WattprintError(
            f"Every reading in {source} is {highest_w:g} W; check the meter, or pick another "
            "column with --column."
        )
    if highest_w < 25:
        raise WattprintError(
            f"{source} never exceeds {highest_w:.3g} W, too little for a home; if it is in "
            "kilowatts, give --unit kW."
        )
