"""Recorded and simulated runs, kept by the unit that made them, to paste into training windows."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from wattprint.disaggregation.features.fine import TICK_S, working_level
from wattprint.disaggregation.inputs.appliances import Appliance, true_spans

TICKS_PER_DAY = 86_400 // TICK_S
_MOST_RUNS_A_UNIT = 400
_MOST_STRETCHES_A_UNIT = 30
_STRETCH_TICKS = (TICKS_PER_DAY // 4, 2 * TICKS_PER_DAY)


@dataclass(frozen=True)
class Unit:
    """One physical or simulated appliance: its runs in 6 s ticks, and how often to draw it.

    The "runs" of a continuous one, such as a fridge, are long stretches of its cycling.
    """

    runs: Sequence[np.ndarray]
    detailed: bool
    weight: float
    level_w: float

    def any_run(self, rng: np.random.Generator) -> np.ndarray:
        return self.runs[int(rng.integers(len(self.runs)))]


@dataclass
class Library:
    """Units by kind, and how often each kind runs. A kind that the model lacks is a distractor."""

    units: dict[str, list[Unit]] = field(default_factory=lambda: defaultdict(list))
    runs_a_day: dict[str, float] = field(default_factory=dict)

    def add(
        self,
        kind: str,
        runs: Sequence[np.ndarray],
        *,
        detailed: bool,
        continuous: bool = False,
        weight: float | None = None,
    ) -> None:
        most = _MOST_STRETCHES_A_UNIT if continuous else _MOST_RUNS_A_UNIT
        kept = [run.astype(np.float32) for run in runs[:: len(runs) // most + 1]]
        if kept:
            # A unit seen once says less than one seen a hundred times, but not a hundredth.
            seen = sum(map(len, kept)) / TICKS_PER_DAY if continuous else len(kept)
            level_w = working_level(np.concatenate(kept[:40]), 20)
            unit = Unit(kept, detailed, weight or min(seen, 100) ** 0.25, level_w)
            self.units[kind].append(unit)

    def add_recording(self, appliance: Appliance, power_w: np.ndarray, *, detailed: bool) -> int:
        """Add one unit from its own recording in 6 s ticks, and count its runs."""
        runs = (
            _cut_stretches(appliance, power_w)
            if appliance.continuous
            else cut_runs(appliance, power_w)
        )
        self.add(appliance.name, runs, detailed=detailed, continuous=appliance.continuous)
        return len(runs)


def cut_runs(appliance: Appliance, power_w: np.ndarray) -> list[np.ndarray]:
    """Each whole run with a little margin, less the unit's stand-by draw."""
    # Bursts a few minutes apart stay together, since their rhythm helps to tell them apart.
    pause_s = max(appliance.shortest_pause_s, 600 if appliance.shortest_run_s > 600 else 180)
    runs = (
        power_w[max(start - 3, 0) : stop + 3].astype(np.float32)
        for start, stop in replace(appliance, shortest_pause_s=pause_s).find_runs(power_w, TICK_S)
        if stop - start < TICKS_PER_DAY // 2
    )
    return [run - min(run.min(), appliance.on_w / 2) for run in runs if not np.isnan(run).any()]


def _cut_stretches(appliance: Appliance, power_w: np.ndarray) -> list[np.ndarray]:
    shortest, longest = _STRETCH_TICKS
    stretches = (
        power_w[start : min(start + longest, stop)]
        for first, stop in true_spans(~np.isnan(power_w))
        for start in range(first, stop - shortest, longest)
    )
    return [part for part in stretches if (part >= appliance.on_w / 2).mean() > 0.05]
