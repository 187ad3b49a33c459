"""A user's readings, checked and made fit for a model."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from wattprint.disaggregation.inputs.resolution import Resolution, coarsen, find_coarse_resolution
from wattprint.errors import WattprintError
from wattprint.timeseries.grid import epoch_seconds
from wattprint.timeseries.ordering import in_order
from wattprint.timeseries.plausibility import (
    MOST_POWER_W,
    check_readings,
    find_invalid,
    note_on_invalid,
)
from wattprint.timeseries.timeline import COARSE_S, Grid, Timeline

SLOT_S = 30  # the finest period of an answer
_TEMPERATURE_REACH_S = 13 * 3600  # enough for daily means
FLOWS = ("import_w", "export_w", "generation_w", "battery_w")
# Behind a metered battery the grid's own flows, which the bill needs, are not the net meter's.
GRID_FLOWS = {"import_w": "grid_import_w", "export_w": "grid_export_w"}


@dataclass(frozen=True)
class Meter:
    """Whole-house watts with their timing. NaN opens a gap.

    A solar home has ``flows``. If its generation is unknown it ``is_net``, and ``power_w`` is
    import less export. ``temperature_c`` is outdoors, by time.
    """

    timeline: Timeline
    power_w: np.ndarray
    zone: object = "UTC"
    source: str = "The meter"
    assumptions: list[str] = field(default_factory=list)
    flows: dict[str, np.ndarray] = field(default_factory=dict)
    is_net: bool = False
    temperature_c: pd.Series | None = None

    @classmethod
    def of(cls, readings: pd.Series | pd.DataFrame, *, is_net: bool = False) -> "Meter":
        """Check a series of watts. With ``is_net``, any export at all bears that out."""
        source = getattr(readings, "attrs", {}).get("source", "The meter")
        table = _as_table(readings, source)
        flows = {name: column.to_numpy(float, na_value=np.nan) for name, column in table.items()}
        if "battery_w" in flows and "generation_w" not in flows:
            flows = {GRID_FLOWS.get(name, name): flow_w for name, flow_w in flows.items()}
        meter = cls(
            timeline=Timeline.of_readings(table["aggregate"]),
            power_w=flows.pop("aggregate"),
            zone=table.index.tz or "UTC",
            source=source,
            assumptions=list(readings.attrs.get("assumptions", [])),
            flows=flows,
        )
        resolution = find_coarse_resolution(meter.timeline, flows.get("import_w", meter.power_w))
        judged_w = meter._without_large_ticks(resolution)
        is_net = is_net and ("export_w" in flows or bool((judged_w < 0).any()))
        if check_readings(meter.timeline, judged_w, flows, source, is_net=is_net):
            meter = meter.as_net()
        invalid = find_invalid(judged_w, is_net=meter.is_net)
        if invalid.any():
            meter = replace(meter, power_w=np.where(invalid, np.nan, meter.power_w))
            meter = meter.noting(note_on_invalid(invalid))
        return meter._at_resolution(resolution)

    def as_net(self) -> "Meter":
        """With its import and export told apart by their sign, unless they were recorded so."""
        net_w = np.where(np.abs(self.power_w) > MOST_POWER_W, np.nan, self.power_w)
        flows = {"import_w": np.maximum(net_w, 0), "export_w": np.maximum(-net_w, 0)} | self.flows
        return replace(self, flows=flows, is_net=True)

    def noting(self, *notes: str) -> "Meter":
        return replace(self, assumptions=[*self.assumptions, *notes])

    def temperature_on(self, grid: Grid) -> np.ndarray:
        """At the middle of each cell; NaN where no reading is near."""
        if self.temperature_c is None:
            return np.full(grid.size, np.nan)
        known_s = epoch_seconds(self.temperature_c.index)
        middle_s = grid.edges_s()[:-1] + grid.step_s / 2
        nearest = np.rint(np.interp(middle_s, known_s, np.arange(len(known_s)))).astype(int)
        near = np.abs(known_s[nearest] - middle_s) <= _TEMPERATURE_REACH_S
        return np.where(near, np.interp(middle_s, known_s, self.temperature_c), np.nan)

    def _without_large_ticks(self, resolution: Resolution | None) -> np.ndarray:
        """One large tick in a short reading is no impossible power."""
        if resolution is None:
            return self.power_w
        tick_w = resolution.tick_wh * 3600 / np.maximum(self.timeline.duration_s, 0.1)
        is_possible = self.power_w - tick_w <= MOST_POWER_W
        return np.where(is_possible, np.minimum(self.power_w, MOST_POWER_W), self.power_w)

    def _at_resolution(self, resolution: Resolution | None) -> "Meter":
        if resolution is None:
            return self
        timeline, (power_w, *flows_w) = coarsen(
            self.timeline, [self.power_w, *self.flows.values()], resolution
        )
        flows = dict(zip(self.flows, flows_w, strict=True))
        return replace(self, timeline=timeline, power_w=power_w, flows=flows).noting(
            resolution.note
        )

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
