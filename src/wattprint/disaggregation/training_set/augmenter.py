"""Training windows from real homes, remixed so that no two are alike."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np
from numpy.random import Generator

from wattprint.disaggregation.features.fine import SAMPLE_S, SAMPLES_PER_SLOT
from wattprint.disaggregation.inputs.appliances import Appliance
from wattprint.disaggregation.training_set.homes import TrainingHome
from wattprint.disaggregation.training_set.pool import (
    SAMPLES_PER_DAY,
    UNMETERED,
    ActivationPool,
    Unit,
)
from wattprint.simulation.shapes import add_at, log_uniform

WINDOW_SLOTS = 1024
WINDOW_SAMPLES = WINDOW_SLOTS * SAMPLES_PER_SLOT
_PROGRAMME_SAMPLES = 25 * 60 // SAMPLE_S

Item = TypeVar("Item")


class WeightedChoice(Generic[Item]):
    """Many times quicker than ``Generator.choice`` with ``p``."""

    def __init__(self, items: Sequence[Item], weights: Sequence[float]) -> None:
        self._items = items
        self._bounds = np.cumsum(weights) / (sum(weights) or 1)

    def draw(self, rng: Generator) -> Item:
        return self._items[min(self._bounds.searchsorted(rng.random()), len(self._items) - 1)]


_UNITS_IN_A_HOME = WeightedChoice([0, 1, 2, 3], [0.09, 0.53, 0.26, 0.12])
# In a recorded home, which has large loads of its own, pasted ones are this much rarer.
_RECORDED_OWNERSHIP = 0.55


@dataclass(frozen=True)
class Augmentation:
    """How far windows depart from the recordings. By default they do not.

    Attributes
    ----------
    untouched_share
        Of the windows from homes, the share that stay exactly as the meter recorded them.
    synthetic_share
        The share of windows built on a bare base load, in which every label is known.
    stretch
        Largest factor by which a pasted run's length changes; its power changes by the root.
    crowding
        How many times as often as usual the other loads run. More of them make fewer false runs.
    noise_share
        The share of the synthetic windows that hold noise and no appliance.
    use
        How often the named appliances run, as a share of the pool's rates.
    """

    untouched_share: float = 1
    synthetic_share: float = 0
    stretch: float = 1
    crowding: float = 1
    noise_share: float = 0
    use: float = 1


@dataclass(frozen=True)
class Mixture:
    """One window in 6 s samples, before any meter has read it.

    ``truth_w`` has a row an appliance, NaN where unknown, and ``level_w`` is each one's working
    level. A ``detailed`` mixture holds only runs that show the inside of a slot.
    """

    total_w: np.ndarray
    truth_w: np.ndarray
    level_w: np.ndarray
    detailed: bool


@dataclass(frozen=True)
class _Background:
    """The samples of a home under a mixture. Without ``has_appliances``, they are its rest."""

    home: TrainingHome
    places: np.ndarray
    has_appliances: bool
    untouched: bool


class Augmenter:
    """Draws a stretch of a home, and swaps its appliances for others from the pool."""

    def __init__(
        self,
        homes: Sequence[TrainingHome],
        pool: ActivationPool,
        appliances: Sequence[Appliance],
        augmentation: Augmentation,
        *,
        window_samples: int = WINDOW_SAMPLES,
    ) -> None:
        self._pool = pool
        self._appliances = appliances
        self._augmentation = augmentation
        self._length = window_samples
        self._places = np.arange(window_samples, dtype=np.float32)
        days = [len(home.rest_w) / SAMPLES_PER_DAY for home in homes]
        self._homes = WeightedChoice(homes, [count**0.3 for count in days])
        names = [appliance.name for appliance in appliances]
        self._distractors = [kind for kind in pool.units if kind not in names]
        self._units: dict[tuple[str, bool], WeightedChoice[Unit]] = {}
        for kind, units in pool.units.items():
            for detailed in (False, True):
                usable = [unit for unit in units if unit.detailed or not detailed]
                if usable:
                    weights = [unit.weight for unit in usable]
                    self._units[kind, detailed] = WeightedChoice(usable, weights)

    def draw_home(self, rng: Generator) -> TrainingHome | None:
        """The home of the next window, or None for a synthetic one."""
        if rng.random() < self._augmentation.synthetic_share:
            return None
        return self._homes.draw(rng)

    def mix(self, rng: Generator, home: TrainingHome | None, *, detailed: bool) -> Mixture:
        """A window of ``home``, or of a bare base load, with runs from the pool laid in."""
        background, total_w = self._draw_background(rng, home)
        truth_w = np.zeros((len(self._appliances), self._length), np.float32)
        mixture = Mixture(total_w, truth_w, np.full(len(truth_w), np.nan), detailed)
        if home is None and rng.random() < self._augmentation.noise_share:
            total_w[:] = self._draw_noise(rng)
            return mixture
        # People do several things at once, so half of all runs gather at a few busy moments.
        busy = rng.integers(0, self._length, 2 * self._length // WINDOW_SAMPLES)

        for row, appliance in enumerate(self._appliances):
            if home and appliance.name not in home.appliance_w:
                truth_w[row] = np.nan
                continue
            replaced = (appliance.name, detailed) in self._units
            if background:
                kept = background.untouched or rng.random() < 0.25 or not replaced
                if kept:
                    self._keep_own(background, mixture, row)
                    continue
                self._remove_own(background, mixture, row)
            if replaced and appliance.continuous:
                self._add_continuous(rng, mixture, row)
            elif replaced and self._is_owned(rng, appliance.name, home, usual_share=0.9):
                self._add_runs(rng, mixture, row, busy)

        if not (background and background.untouched):
            crowding = rng.uniform(0, 1.2) if home else rng.uniform(0.3, 2.2)
            crowding *= self._augmentation.crowding
            for kind in self._distractors:
                if (kind, detailed) in self._units and self._is_owned(rng, kind, home):
                    self._add_distractor(rng, mixture, kind, busy, crowding)
        return mixture

    def _is_owned(
        self, rng: Generator, kind: str, home: TrainingHome | None, usual_share: float = 1
    ) -> bool:
        if kind not in self._pool.ownership:
            return rng.random() < usual_share
        return rng.random() < self._pool.ownership[kind] * (_RECORDED_OWNERSHIP if home else 1)

    def _draw_noise(self, rng: Generator) -> np.ndarray:
        """Independent values, each held for 6 s to half an hour."""
        held = rng.choice([1, 2, 5, 5, 10, 20, 50, 150, 300])
        count = self._length // held + 1
        spread = log_uniform(rng, 0.02, 1)
        values = rng.normal(1, spread, count) if rng.random() < 0.6 else 2 * rng.random(count)
        return log_uniform(rng, 80, 2500) * np.repeat(np.abs(values), held)[: self._length]

    def _add_distractor(
        self, rng: Generator, mixture: Mixture, kind: str, busy: np.ndarray, crowding: float
    ) -> None:
        power_w = np.zeros(self._length, np.float32)
        if kind in self._pool.ownership:
            crowding = 1
        self._paste(rng, kind, mixture.detailed, busy, power_w, crowding)
        mixture.total_w[:] += power_w
        if kind == UNMETERED:
            for row, appliance in enumerate(self._appliances):
                if appliance.name in self._pool.unmetered_kinds:
                    mixture.truth_w[row, power_w >= appliance.on_w] = np.nan

    def _draw_background(
        self, rng: Generator, home: TrainingHome | None
    ) -> tuple[_Background | None, np.ndarray]:
        if home is None:
            # A few homes have servers or pumps that never stop, and those are not heating.
            base_w = log_uniform(rng, 25, 500 if rng.random() < 0.8 else 2500)
            return None, np.full(self._length, base_w, np.float32)
        untouched = rng.random() < self._augmentation.untouched_share
        start = SAMPLES_PER_SLOT * rng.integers(home.slots)
        speed = 1 if untouched else self._draw_factor(rng)
        places = start + (self._places * speed).astype(np.intp)
        # The window may wrap around, so that a short home's ends are seen as often as the rest.
        places %= len(home.rest_w)
        # Plain subtraction leaves scraps of a run, which the network must learn are not one.
        has_appliances = untouched or rng.random() < 0.4
        if has_appliances:
            total_w = home.aggregate_w[places]
        else:
            total_w = home.rest_w[places] * self._draw_factor(rng)
        return _Background(home, places, has_appliances, untouched), total_w

    def _keep_own(self, background: _Background, mixture: Mixture, row: int) -> None:
        home = background.home
        appliance = self._appliances[row]
        own_w = home.appliance_w[appliance.name][background.places].astype(np.float32)
        mixture.truth_w[row] = own_w
        if not background.has_appliances:
            mixture.total_w[:] += home.gain[appliance.name] * np.fmax(own_w, 0)
        if not appliance.continuous:
            mixture.level_w[row] = home.level_w[appliance.name]

    def _remove_own(self, background: _Background, mixture: Mixture, row: int) -> None:
        home = background.home
        appliance = self._appliances[row]
        own_w = home.appliance_w[appliance.name][background.places].astype(np.float32)
        mixture.truth_w[row] = 0 * own_w  # what the sub-meter missed stays unknown
        if background.has_appliances:
            gain = home.gain[appliance.name] if appliance.continuous else 1
            mixture.total_w[:] -= gain * np.fmax(own_w, 0)
            np.maximum(mixture.total_w, home.rest_w[background.places] / 2, out=mixture.total_w)

    def _add_continuous(self, rng: Generator, mixture: Mixture, row: int) -> None:
        """Add none to three units of a kind that never stops cycling."""
        units = self._units[self._appliances[row].name, mixture.detailed]
        for _ in range(_UNITS_IN_A_HOME.draw(rng)):
            stretch_w = units.draw(rng).any_run(rng)
            places = (self._places * self._draw_factor(rng) ** 1.5).astype(np.intp)
            places += rng.integers(max(len(stretch_w) - places[-1], 1))
            power_w = self._draw_factor(rng) ** 0.5 * stretch_w.take(places, mode="wrap")
            # A current clamp sees a motor as larger or smaller, by what else is connected.
            gain = rng.uniform(0.45, 1.4) if rng.random() < 0.35 else 1
            mixture.truth_w[row] += power_w
            mixture.total_w[:] += gain * power_w

    def _add_runs(self, rng: Generator, mixture: Mixture, row: int, busy: np.ndarray) -> None:
        """Add one unit of a kind that someone starts."""
        kind = self._appliances[row].name
        power_w = np.zeros(self._length, np.float32)
        gain = rng.normal(1.02, 0.025)
        crowding = self._augmentation.use * (1 if kind in self._pool.ownership else 1.25)
        level_w = self._paste(rng, kind, mixture.detailed, busy, power_w, crowding)
        mixture.level_w[row] = gain * level_w
        mixture.truth_w[row] += power_w
        mixture.total_w[:] += gain * power_w

    def _paste(
        self,
        rng: Generator,
        kind: str,
        detailed: bool,
        busy: np.ndarray,
        onto_w: np.ndarray,
        crowding: float,
    ) -> float:
        """Add one unit's runs, each at its own length, and return their one working level."""
        unit = self._units[kind, detailed].draw(rng)
        scale = self._draw_factor(rng) ** 0.5
        runs_a_day = crowding * self._pool.runs_a_day.get(kind, 0)
        for _ in range(rng.poisson(runs_a_day * self._length / SAMPLES_PER_DAY)):
            run_w = self._vary(rng, unit.any_run(rng), unit.level_w)
            if rng.random() < 0.5 and len(run_w) < WINDOW_SAMPLES // 2:
                start = int(busy[rng.integers(len(busy))] + rng.normal(0, 250)) - len(run_w) // 2
            else:
                start = int(rng.integers(1 - len(run_w), self._length))
            # A home has one car or tank, which cannot start while it is running.
            running = onto_w[max(start, 0) : max(start + len(run_w), 0)].any()
            if not (running and kind in self._pool.ownership):
                add_at(onto_w, scale * run_w, start)
        return scale * unit.level_w

    def _vary(self, rng: Generator, run_w: np.ndarray, level_w: float) -> np.ndarray:
        """Stretch a run; in a long one, vary each phase and the motor's power by themselves."""
        is_programme = len(run_w) >= _PROGRAMME_SAMPLES
        phases = 5 if is_programme else 1
        spread = math.log(self._augmentation.stretch) * (2.5 if is_programme else 1)
        lengths = np.exp(rng.uniform(-spread, spread, phases)) * len(run_w) / phases
        new_edges = np.cumsum([0, *lengths])
        old_edges = np.arange(phases + 1) * len(run_w) / phases
        places = np.interp(np.arange(new_edges[-1]), new_edges, old_edges).astype(np.intp)
        run_w = run_w.take(places, mode="clip")
        if is_programme:
            run_w = np.where(run_w < level_w / 4, self._draw_factor(rng) ** 2 * run_w, run_w)
        return run_w

    def _draw_factor(self, rng: Generator) -> float:
        stretch = self._augmentation.stretch
        return log_uniform(rng, 1 / stretch, stretch)
