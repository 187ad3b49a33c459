"""A user's readings, checked and made fit for a model."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from wattprint.disaggregation.features.fine import SLOT_S, Slots
from wattprint.disaggregation.inputs import solar
from wattprint.disaggregation.methods.coarse import LONGEST_PERIOD_S
from wattprint.errors import WattprintError
from wattprint.timeseries.ordering import in_order
from wattprint.timeseries.timeline import COARSE_S, Grid, Timeline

SHORTEST_RECORDING_S = 2 * 3600
MOST_POWER_W = 100_000
FLOWS = ("import_w", "export_w", "generation_w")
_MOST_INVALID_SHARE = 0.005


@dataclass(frozen=True)
class Meter:
    """Whole-house watts with their timing. NaN opens a gap.

    A solar home has ``flows``. If its generation is unknown, ``power_w`` is NaN in ``daylight``.
    """

    timeline: Timeline
    power_w: np.ndarray
    zone: object = "UTC"
    source: str = "The meter"
    assumptions: list[str] = field(default_factory=list)
    flows: dict[str, np.ndarray] = field(default_factory=dict)
    daylight: np.ndarray | None = None

    @classmethod
    def of(cls, readings: pd.Series | pd.DataFrame) -> "Meter":
        """Check a series of watts, refusing what no model could give a true answer for."""
        table = readings.to_frame("aggregate") if isinstance(readings, pd.Series) else readings
        if not (
            isinstance(table, pd.DataFrame)
            and "aggregate" in table
            and isinstance(table.index, pd.DatetimeIndex)
        ):
            raise WattprintError(
                "The meter must be a Series of watts with a DatetimeIndex; see read_meter."
            )
        attrs, table = (
            readings.attrs,
            table[[name for name in ("aggregate", *FLOWS) if name in table]],
        )
        source, assumptions = attrs.get("source", "The meter"), list(attrs.get("assumptions", []))
        table = in_order(table[table.index.notna()] if table.index.hasnans else table, source)
        table.attrs = attrs
        timeline = Timeline.of_readings(table["aggregate"])
        flows = {name: column.to_numpy(float, na_value=np.nan) for name, column in table.items()}
        power_w, daylight = flows.pop("aggregate"), None
        _refuse_wrong_size(timeline, power_w, source)

        if (
            np.nanmin(power_w) < 0
            or ("export_w" in flows and "generation_w" not in flows)
            or attrs.get("solar") == "net"
        ):
            net_w = np.where(np.abs(power_w) > MOST_POWER_W, np.nan, power_w)
            split = {"import_w": np.maximum(net_w, 0), "export_w": np.maximum(-net_w, 0)} | flows
            if "generation_w" not in flows and solar.exports_power(timeline, split["export_w"]):
                flows, daylight = split, solar.daylight(timeline, split["export_w"], source)
                power_w = np.where(daylight, np.nan, power_w)
                assumptions.append(
                    "The meter shows solar export, so by day it does not show the home's "
                    "use. Those "
                    "hours are left out; --generation with the panels' output brings them in."
                )
        invalid = (power_w < 0) | (power_w > MOST_POWER_W)
        if invalid.any():
            _refuse_many_invalid(power_w, invalid, source)
            power_w = np.where(invalid, np.nan, power_w)
            assumptions.append(
                f"{invalid.sum():,} readings below zero or above {MOST_POWER_W // 1000} kW "
                "were left out."
            )
        _refuse_unusable(timeline, power_w, source, daylight)
        return cls(timeline, power_w, table.index.tz or "UTC", source, assumptions, flows, daylight)

    @property
    def output_step_s(self) -> int:
        """30 s, or the readings' own period if that is longer, rid of a logger's drift."""
        period_s = min(max(SLOT_S, self.timeline.period_s), 3600)
        unit_s = 5 if period_s < COARSE_S else 60
        nominal_s = unit_s * round(period_s / unit_s)
        return nominal_s if abs(period_s - nominal_s) < 0.03 * period_s else round(period_s)

    @cached_property
    def output_grid(self) -> Grid:
        """Hourly readings keep their own edges, which in some zones are at half past in UTC."""
        step_s, timeline = self.output_step_s, self.timeline
        lead_s = (
            900 * int(np.median(timeline.start_s[:1000] % step_s // 900))
            if step_s in (1800, 3600)
            else 0
        )
        grid = Grid.covering(timeline.start_s[0] - lead_s, timeline.end_s - lead_s, step_s)
        return Grid(grid.start_s + lead_s, step_s, grid.size)

    def seconds_within(self, periods_s: tuple[float, float]) -> float:
        """How much is measured by readings that are over the first and at most the second apart."""
        spacing_s = self.timeline.spacing_s
        if spacing_s.max() <= periods_s[0]:
            return 0.0
        own = (spacing_s > periods_s[0]) & (spacing_s <= periods_s[1]) & ~np.isnan(self.power_w)
        return float(self.timeline.duration_s.sum(where=own, dtype=float))

    def slots(self, grid: Grid, periods_s: tuple[float, float] = (-1, COARSE_S)) -> Slots:
        """The meter on a grid, with the stretches whose readings have another period as gaps."""
        slots = Slots.of_readings(self.timeline, self.power_w, grid)
        slots.mean_w[(slots.period_s <= periods_s[0]) | (slots.period_s > periods_s[1])] = np.nan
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
        f"{source} is negative in {invalid.mean():.1%} of its readings, "
        "as with a reversed clamp or "
        "a logger's marker for no reading; mend those."
    )


def _refuse_wrong_size(timeline: Timeline, power_w: np.ndarray, source: str) -> None:
    period_s = float(np.median(np.diff(timeline.start_s[:100_000])))
    if not timeline.changes and period_s > LONGEST_PERIOD_S:
        raise WattprintError(
            f"{source} has a reading every {period_s / 3600:.3g} hours, too coarse to tell "
            "appliances apart; export one at least every hour."
        )
    measured_s = timeline.duration_s.sum(where=~np.isnan(power_w), dtype=float)
    if measured_s < SHORTEST_RECORDING_S:
        raise WattprintError(
            f"{source} holds {measured_s / 60:.0f} minutes of readings; give at least "
            f"{SHORTEST_RECORDING_S // 3600} hours, and a week or more for a good answer."
        )


def _refuse_unusable(
    timeline: Timeline, power_w: np.ndarray, source: str, daylight: np.ndarray | None
) -> None:
    if (
        daylight is not None
        and timeline.duration_s.sum(where=~np.isnan(power_w), dtype=float) < SHORTEST_RECORDING_S
    ):
        raise WattprintError(
            f"{source} is net of solar power and has under two hours of darkness; give the panels' "
            "output with --generation."
        )
    lowest_w, highest_w = np.nanmin(power_w), np.nanmax(power_w)
    if lowest_w == highest_w:
        raise WattprintError(
            f"Every reading in {source} is {highest_w:g} W; check the meter, "
            "or pick another column with --column."
        )
    if highest_w < 25:
        raise WattprintError(
            f"{source} never exceeds {highest_w:.3g} W, too little for a home; if it is in "
            "kilowatts, give --unit kW, or kWh for energy."
        )
    if daylight is None and solar.looks_like_generation(timeline, power_w):
        raise WattprintError(
            f"{source} is zero every night and peaks by day, like solar generation or export; give "
            "the home's own meter, with this file as --generation."
        )
