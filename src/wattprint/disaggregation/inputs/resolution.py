"""Finding the step in which a meter counts, and the period that this step can support."""

from typing import NamedTuple

import numpy as np

from wattprint.timeseries.integrals import integral_until
from wattprint.timeseries.timeline import Timeline

# A whole Wh in 30 s, which is the coarsest rounding that the networks are trained for.
COARSEST_STEP_W = 120
_USUAL_PERIODS_S = (5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600)
_HOUR_S = 3600
_LEAST_TICK_WH = 0.02
_LEAST_FLICKER_W = 25
_FEWEST_TICKS = 20
_BLOCKS = 8
_BLOCK_ROWS = 2000


class Resolution(NamedTuple):
    """A counter's least step, and the shortest usual period at which that is fine enough."""

    tick_wh: float
    period_s: int

    @property
    def step_w(self) -> float:
        return self.tick_wh * _HOUR_S / self.period_s

    @property
    def is_fine_enough(self) -> bool:
        return self.step_w <= 1.05 * COARSEST_STEP_W

    @property
    def note(self) -> str:
        counts = f"The meter counts in steps of {self.tick_wh / 1000:.2g} kWh"
        if not self.is_fine_enough:
            return f"{counts}, which hide small loads even in an hour's reading."
        period = f"{self.period_s} s" if self.period_s < 120 else f"{self.period_s // 60} minutes"
        return f"{counts}, too large for its period, so its readings were summed over {period}."

    @classmethod
    def of_tick(cls, tick_wh: float) -> "Resolution":
        usual = [cls(tick_wh, period_s) for period_s in _USUAL_PERIODS_S]
        return next((one for one in usual if one.is_fine_enough), usual[-1])


def find_coarse_resolution(timeline: Timeline, power_w: np.ndarray) -> Resolution | None:
    """None unless the readings come from a counter whose ticks are too large for their period."""
    rows = _sample(len(power_w))
    rows = rows[(timeline.duration_s[rows] > 0) & np.isfinite(power_w[rows])]
    duration_s = timeline.duration_s[rows].astype(float)
    energy_wh = power_w[rows] * duration_s / _HOUR_S
    tick_wh = _common_step_wh(energy_wh)
    if tick_wh is None:
        return None
    ticks = np.rint(energy_wh / tick_wh)
    resolution = Resolution.of_tick(tick_wh)
    if _is_written_on_ticks(ticks, duration_s):
        return resolution
    step_w = tick_wh * _HOUR_S / np.median(duration_s)
    return resolution if step_w > 1.05 * COARSEST_STEP_W and _flickers(ticks) else None


def is_rounded(power_w: np.ndarray, step_s: int) -> bool:
    """Whether evenly spaced readings flicker between a counter's ticks enough to matter."""
    power_w = power_w[_sample(len(power_w))]
    energy_wh = power_w[np.isfinite(power_w)] * step_s / _HOUR_S
    tick_wh = _common_step_wh(energy_wh)
    if tick_wh is None or tick_wh * _HOUR_S / step_s < _LEAST_FLICKER_W:
        return False
    return _flickers(np.rint(energy_wh / tick_wh))


def coarsen(
    timeline: Timeline, columns_w: list[np.ndarray], resolution: Resolution
) -> tuple[Timeline, list[np.ndarray]]:
    """The same energy in readings of the resolution's period. The first column has the gaps."""
    if np.median(np.abs(timeline.duration_s - resolution.period_s)) < 1:
        return timeline, columns_w  # hourly already, perhaps from half past
    edges_s = _new_edges_s(timeline, columns_w[0], resolution)
    duration_s = np.diff(edges_s)
    covered_s = np.diff(integral_until(timeline, ~np.isnan(columns_w[0]), edges_s))
    kept = np.flatnonzero(covered_s >= min(covered_s.max(), resolution.period_s / 2))
    # What was counted in a sliver beside a gap goes to the nearest whole reading.
    owner = kept[
        np.rint(np.interp(np.arange(len(duration_s)), kept, np.arange(len(kept)))).astype(int)
    ]
    means_w = []
    for power_w in columns_w:
        energy_j = np.diff(integral_until(timeline, power_w, edges_s)).round(3)
        mean_w = np.full(len(duration_s), np.nan)
        mean_w[kept] = np.bincount(owner, energy_j)[kept] / duration_s[kept]
        means_w.append(mean_w)
    spacing_s = np.maximum(duration_s, resolution.period_s).astype(np.float32)
    return Timeline(edges_s[:-1], duration_s, spacing_s), means_w


def _sample(rows: int) -> np.ndarray:
    """Some runs of neighbouring rows, so that a long recording costs no more than a short one."""
    if rows <= _BLOCKS * _BLOCK_ROWS:
        return np.arange(rows)
    starts = np.linspace(0, rows - _BLOCK_ROWS, _BLOCKS).astype(int)
    return (starts[:, None] + np.arange(_BLOCK_ROWS)).ravel()


def _common_step_wh(energy_wh: np.ndarray) -> float | None:
    """The amount of which nearly every reading is a whole multiple, if there is one."""
    sizes_wh = np.abs(np.r_[energy_wh, np.diff(energy_wh)])
    sizes_wh = sizes_wh[sizes_wh > _LEAST_TICK_WH]
    if len(sizes_wh) < _FEWEST_TICKS:
        return None
    least_wh = np.quantile(sizes_wh, 0.02, method="lower")
    tick_wh = float(np.median(sizes_wh[np.abs(sizes_wh / least_wh - 1) < 0.2]))
    ticks = energy_wh[energy_wh != 0] / tick_wh
    is_whole = (np.abs(ticks - np.rint(ticks)) < 0.1) & (np.rint(ticks) != 0)
    return tick_wh if is_whole.mean() >= 0.95 else None


def _is_written_on_ticks(ticks: np.ndarray, duration_s: np.ndarray) -> bool:
    """Rows of one energy and of many lengths: no load draws less the longer a reading lasts."""
    single_s = duration_s[np.abs(ticks) == 1]
    if len(single_s) < max(_FEWEST_TICKS, 0.3 * len(ticks)):
        return False
    short_s, long_s = np.quantile(single_s, [0.1, 0.9])
    return bool(long_s > 1.3 * short_s)


def _flickers(ticks: np.ndarray) -> bool:
    """A counter's remainder carries over, so most changes are undone by the very next reading.

    A load of a round size stays on.
    """
    changes = np.diff(ticks)
    small = np.abs(changes) <= 3  # one for each phase
    undone = np.count_nonzero((changes[:-1] * changes[1:] < 0) & small[:-1] & small[1:])
    return bool(undone >= max(_FEWEST_TICKS, 0.3 * np.count_nonzero(changes)))


def _new_edges_s(timeline: Timeline, power_w: np.ndarray, resolution: Resolution) -> np.ndarray:
    """Regular ones, except that a reading which was coarser already stays as it is."""
    edges_s = timeline.grid(resolution.period_s).edges_s().astype(float)
    ticks = np.abs(power_w) * timeline.duration_s / _HOUR_S / resolution.tick_wh
    coarser = (timeline.duration_s > 1.5 * resolution.period_s) & (ticks > 1.5)
    if not coarser.any():
        return edges_s
    start_s = timeline.start_s[coarser].round(3)
    end_s = (timeline.start_s[coarser] + timeline.duration_s[coarser]).round(3)
    row = start_s.searchsorted(edges_s, "right") - 1
    inside = (row >= 0) & (edges_s < end_s[row])
    return np.unique(np.r_[edges_s[~inside], start_s, end_s])
