"""The activation pool: recorded and simulated runs, kept by the unit that made them."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from wattprint.disaggregation.features.fine import SAMPLE_S, working_level
from wattprint.disaggregation.inputs.appliances import Appliance, true_spans

SAMPLES_PER_DAY = 86_400 // SAMPLE_S
# Not a possible column name, so that it cannot be taken for a user's appliance.
UNMETERED = "aggregate"
_MOST_RUNS_A_UNIT = 400
_MOST_STRETCHES_A_UNIT = 30
_STRETCH_SAMPLES = (SAMPLES_PER_DAY // 4, 2 * SAMPLES_PER_DAY)


@dataclass(frozen=True)
class Unit:
    """One physical or simulated appliance: its runs in 6 s samples, and how often to draw it.

    The "runs" of a continuous one, such as a fridge, are long stretches of its cycling.
    """

    runs: Sequence[np.ndarray]
    detailed: bool
    weight: float
    level_w: float

    def any_run(self, rng: np.random.Generator) -> np.ndarray:
        return self.runs[int(rng.integers(len(self.runs)))]


@dataclass
class ActivationPool:
    """Units by kind, and how often each kind runs. A kind that the model lacks is a distractor.

    ``ownership`` is the share of homes that have a kind, for those that many homes lack.
    ``unmetered_kinds`` are those to which a run that no sub-meter saw may belong.
    """

    units: dict[str, list[Unit]] = field(default_factory=lambda: defaultdict(list))
    runs_a_day: dict[str, float] = field(default_factory=dict)
    ownership: dict[str, float] = field(default_factory=dict)
    unmetered_kinds: Collection[str] = ()

    def add(
        self,
        kind: str,
        runs: Sequence[np.ndarray],
        *,
        detailed: bool,
        continuous: bool = False,
        weight: float | None = None,
    ) -> None:
        """Add one unit. ``detailed`` runs were read often enough to show the inside of a slot."""
        most = _MOST_STRETCHES_A_UNIT if continuous else _MOST_RUNS_A_UNIT
        kept = [run.astype(np.float32) for run in runs[:: len(runs) // most + 1]]
        if not kept:
            return
        # A unit seen once says less than one seen a hundred times, but not a hundredth.
        seen = sum(map(len, kept)) / SAMPLES_PER_DAY if continuous else len(kept)
        weight = weight or min(seen, 100) ** 0.25
        level_w = working_level(np.concatenate(kept[:40]), 20)
        self.units[kind].append(Unit(kept, detailed, weight, level_w))

    def add_recording(self, appliance: Appliance, power_w: np.ndarray, *, detailed: bool) -> int:
        """Add one unit from its own recording in 6 s samples, and count its runs."""
        if appliance.continuous:
            runs = _cut_stretches(appliance, power_w)
        else:
            runs = cut_runs(appliance, power_w)
        self.add(appliance.name, runs, detailed=detailed, continuous=appliance.continuous)
        return len(runs)


def cut_runs(appliance: Appliance, power_w: np.ndarray) -> list[np.ndarray]:
    """Each whole run with a little margin, less the unit's stand-by draw."""
    # Bursts a few minutes apart stay together, since their rhythm helps to tell them apart.
    pause_s = max(appliance.shortest_pause_s, 600 if appliance.shortest_run_s > 600 else 180)
    runs = []
    for start, stop in replace(appliance, shortest_pause_s=pause_s).find_runs(power_w, SAMPLE_S):
        if stop - start >= SAMPLES_PER_DAY // 2:
            continue
        run_w = power_w[max(start - 3, 0) : stop + 3].astype(np.float32)
        if not np.isnan(run_w).any():
            standby_w = min(run_w.min(), appliance.on_w / 2)
            runs.append(run_w - standby_w)
    return runs


def _cut_stretches(appliance: Appliance, power_w: np.ndarray) -> list[np.ndarray]:
    shortest, longest = _STRETCH_SAMPLES
    stretches = (
        power_w[start : min(start + longest, stop)]
        for first, stop in true_spans(~np.isnan(power_w))
        for start in range(first, stop - shortest, longest)
    )
    return [part for part in stretches if (part >= appliance.on_w / 2).mean() > 0.05]
