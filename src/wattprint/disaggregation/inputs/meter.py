"""A user's readings, checked and made fit for a model."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from wattprint.disaggregation.inputs import checks
from wattprint.disaggregation.inputs.checks import MOST_POWER_W
from wattprint.disaggregation.inputs.solar import Daylight, learn_daylight
from wattprint.errors import WattprintError, option
from wattprint.timeseries.ordering import in_order
from wattprint.timeseries.timeline import COARSE_S, Grid, Timeline

SLOT_S = 30  # the finest period of an answer
FLOWS = ("import_w", "export_w", "generation_w")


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
    daylight: Daylight | None = None

    @classmethod
    def of(cls, readings: pd.Series | pd.DataFrame, daylight: Daylight | None = None) -> "Meter":
        """Check a series of watts. ``daylight`` is a profile's, if the home is known already."""
        source = getattr(readings, "attrs", {}).get("source", "The meter")
        table = _as_table(readings, source)
        flows = {name: column.to_numpy(float, na_value=np.nan) for name, column in table.items()}
        meter = cls(
            timeline=Timeline.of_readings(table["aggregate"]),
            power_w=flows.pop("aggregate"),
            zone=table.index.tz or "UTC",
            source=source,
            assumptions=list(readings.attrs.get("assumptions", [])),
            flows=flows,
        )
        checks.check_extent(meter.timeline, meter.power_w, source)
        meter = meter._without_daylight(daylight)._without_invalid()
        if meter.daylight:
            checks.check_darkness(meter.timeline, meter.power_w, source)
        checks.check_levels(meter.power_w, source)
        if not meter.daylight:
            checks.check_not_generation(meter.timeline, meter.power_w, source)
        return meter

    def _without_daylight(self, daylight: Daylight | None) -> "Meter":
        if "generation_w" in self.flows:
            return self
        if not (daylight or "export_w" in self.flows or np.nanmin(self.power_w) < 0):
            return self
        net_w = np.where(np.abs(self.power_w) > MOST_POWER_W, np.nan, self.power_w)
        flows = {"import_w": np.maximum(net_w, 0), "export_w": np.maximum(-net_w, 0)} | self.flows
        daylight = daylight or learn_daylight(self.timeline, flows["export_w"], self.source)
        if not daylight:
            return self
        hidden = daylight.covers(self.timeline) | (flows["export_w"] > 0)
        note = (
            "The meter shows solar export, so by day it does not show the home's use. Those hours "
            f"are left out; {option('generation')} with the panels' output brings them in."
        )
        return replace(self._with_gaps(hidden, note), flows=flows, daylight=daylight)

    def _without_invalid(self) -> "Meter":
        invalid = checks.find_invalid(self.power_w, self.source)
        if not invalid.any():
            return self
        limits = f"below zero or above {MOST_POWER_W // 1000} kW"
        return self._with_gaps(invalid, f"{invalid.sum():,} readings {limits} were left out.")

    def _with_gaps(self, gaps: np.ndarray, note: str) -> "Meter":
        power_w = np.where(gaps, np.nan, self.power_w)
        return replace(self, power_w=power_w, assumptions=[*self.assumptions, note])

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
        step_s = self.output_step_s
        start_s = self.timeline.start_s
        lead_s = 0
        if step_s in (1800, 3600):
            lead_s = 900 * int(np.median(start_s[:1000] % step_s // 900))
        grid = Grid.covering(start_s[0] - lead_s, self.timeline.end_s - lead_s, step_s)
        return Grid(grid.start_s + lead_s, step_s, grid.size)

    def seconds_within(self, periods_s: tuple[float, float]) -> float:
        """How much is measured by readings that are over the first and at most the second apart."""
        spacing_s = self.timeline.spacing_s
        if spacing_s.max() <= periods_s[0]:
            return 0.0
        own = (spacing_s > periods_s[0]) & (spacing_s <= periods_s[1]) & ~np.isnan(self.power_w)
        return float(self.timeline.duration_s.sum(where=own, dtype=float))


def _as_table(readings: pd.Series | pd.DataFrame, source: str) -> pd.DataFrame:
    """The columns that matter, in time order."""
    table = readings.to_frame("aggregate") if isinstance(readings, pd.Series) else readings
    if not (
        isinstance(table, pd.DataFrame)
        and "aggregate" in table
        and isinstance(table.index, pd.DatetimeIndex)
    ):
        raise WattprintError(
            "The meter must be a Series of watts with a DatetimeIndex; see read_meter."
        )
    table = table[[name for name in ("aggregate", *FLOWS) if name in table]]
    if table.index.hasnans:
        table = table[table.index.notna()]
    return in_order(table, source)
