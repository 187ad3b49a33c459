"""Training windows for the default network: real homes, remixed so that no two are alike."""

import math
from collections.abc import Sequence
from typing import Generic, TypeVar

import numpy as np
from numpy.random import Generator

from wattprint.disaggregation.features.fine import (
    TICK_S,
    TICKS_PER_SLOT,
    Slots,
    network_inputs,
    slot_means,
)
from wattprint.disaggregation.inputs.appliances import Appliance
from wattprint.disaggregation.training_set.homes import TrainingHome
from wattprint.disaggregation.training_set.pool import TICKS_PER_DAY, Library, Unit
from wattprint.simulation.shapes import add_at, log_uniform

WINDOW_SLOTS = 1024
WINDOW_TICKS = WINDOW_SLOTS * TICKS_PER_SLOT
_PROGRAMME_TICKS = 25 * 60 // TICK_S
# Ticks between readings, and how often each pace is drawn.
_FAST_PACES = ([1, 2, 3], [0.6, 0.3, 0.1])
_SLOW_PACES = ([5, 8, 10, 15, 20], [0.68, 0.03, 0.15, 0.03, 0.11])

Item = TypeVar("Item")


class _Draw(Generic[Item]):
    """A weighted choice, many times quicker than ``Generator.choice`` with ``p``."""

    def __init__(self, items: Sequence[Item], weights: Sequence[float]) -> None:
        self.items, self._bounds = items, np.cumsum(weights) / (sum(weights) or 1)

    def __call__(self, rng: Generator) -> Item:
        return self.items[min(self._bounds.searchsorted(rng.random()), len(self.items) - 1)]


class Mixer:
    """Draws a stretch of a home, swaps its appliances for others and reads it with another meter.

    Parameters
    ----------
    untouched
        Share of windows whose own appliances stay exactly as the meter recorded them.
    built
        Share of windows built on a bare base load, in which every label is known.
    stretch
        Largest factor by which a pasted run's length changes; its power changes by the root.
    crowding
        How many times as often as usual the other loads run. More of them make fewer false runs.
    """

    def __init__(
        self,
        homes: Sequence[TrainingHome],
        library: Library,
        appliances: Sequence[Appliance],
        *,
        untouched: float,
        built: float,
        stretch: float,
        ticks: int = WINDOW_TICKS,
        crowding: float = 1,
    ) -> None:
        self._ticks = np.arange(ticks, dtype=np.float32)
        self._library, self._appliances = library, appliances
        names = [appliance.name for appliance in appliances]
        self._untouched, self._built, self._stretch = untouched, built, stretch
        self._crowding = crowding
        days = [len(home.rest_w) / TICKS_PER_DAY for home in homes]
        self._home = _Draw(homes, [count**0.3 for count in days])
        self._distractors = [kind for kind in library.units if kind not in names]
        self._unit: dict[tuple[str, bool], _Draw[Unit]] = {}
        for kind, units in library.units.items():
            for detailed in (False, True):
                usable = [unit for unit in units if unit.detailed or not detailed]
                if usable:
                    self._unit[kind, detailed] = _Draw(usable, [unit.weight for unit in usable])
        self._unit_count = _Draw([0, 1, 2, 3], [0.04, 0.55, 0.28, 0.13])
        self._pace = {True: _Draw(*_FAST_PACES), False: _Draw(*_SLOW_PACES)}

    def batch(self, rng: Generator, windows: int) -> tuple[np.ndarray, np.ndarray]:
        """Inputs (windows, channels, slots) and true watts (windows, appliances, slots)."""
        meter_w = np.empty((windows, WINDOW_TICKS), np.float32)
        truth_w = np.zeros((windows, len(self._appliances), WINDOW_TICKS), np.float32)
        period_s = np.empty((windows, WINDOW_SLOTS), np.float32)
        level_w = np.full((windows, len(self._appliances)), np.nan)
        for window in range(windows):
            home = None if rng.random() < self._built else self._home(rng)
            detailed = (home is None or home.detailed) and rng.random() < 0.55
            total_w = self._compose(rng, home, detailed, truth_w[window], level_w[window])
            pace = max(self._pace[detailed](rng), round(home.period_s / TICK_S) if home else 1)
            meter_w[window] = _read_meter(rng, total_w, pace)
            # Some loggers write every few seconds a value that they refresh far less often.
            fast = pace == 1 or rng.random() < 0.08
            period_s[window] = TICK_S * (rng.uniform(0.8, 1.9) if fast else pace)
        slots = Slots.of_ticks(meter_w, period_s)
        truth_w = slot_means(truth_w)
        np.copyto(truth_w, np.nan, where=np.isnan(slots.mean_w)[:, None])
        # In use the levels come from a first pass without them, so they are rough and may be wrong.
        level_w *= rng.lognormal(-0.03, np.where(rng.random(level_w.shape) < 0.1, 0.3, 0.035))
        unknown = (rng.random(level_w.shape) < 0.2) | (rng.random((windows, 1)) < 0.3)
        return network_inputs(slots, np.where(unknown, np.nan, level_w)), truth_w

    def window(self, rng: Generator) -> np.ndarray:
        """True watts in each tick: the home's, and then each appliance's."""
        watts = np.zeros((1 + len(self._appliances), len(self._ticks)), np.float32)
        home = None if rng.random() < self._built else self._home(rng)
        watts[0] = self._compose(rng, home, False, watts[1:], np.empty(len(self._appliances)))
        return watts

    def _compose(
        self,
        rng: Generator,
        home: TrainingHome | None,
        detailed: bool,
        truth_w: np.ndarray,
        level_w: np.ndarray,
    ) -> np.ndarray:
        """Fill ``truth_w`` and ``level_w``, and return the power that reaches the meter."""
        untouched = home is not None and rng.random() < self._untouched
        if home is None:
            total_w = np.full(len(self._ticks), log_uniform(rng, 25, 500), np.float32)
        else:
            # The window may wrap around, so that a short home's ends are seen as often as the rest.
            start = TICKS_PER_SLOT * rng.integers(home.slots)
            ticks = start + (self._ticks * (1 if untouched else self._factor(rng))).astype(np.intp)
            ticks %= len(home.rest_w)
            # Plain subtraction leaves scraps of a run, which the network must learn are not one.
            subtract = untouched or rng.random() < 0.4
            total_w = (
                home.aggregate_w[ticks] if subtract else home.rest_w[ticks] * self._factor(rng)
            )
        # People do several things at once, so half of all runs gather at a few busy moments.
        busy = rng.integers(0, len(self._ticks), 2 * len(self._ticks) // WINDOW_TICKS)

        for row, appliance in enumerate(self._appliances):
            name, continuous, kept = appliance.name, appliance.continuous, False
            if home is not None and name not in home.appliance_w:
                truth_w[row] = np.nan
                continue
            if home is not None:
                own_w = home.appliance_w[name][ticks].astype(np.float32)
                kept = untouched or rng.random() < 0.25 or (name, detailed) not in self._unit
                truth_w[row] = own_w if kept else 0 * own_w
                if subtract and not kept:
                    total_w -= (home.gain[name] if continuous else 1) * np.fmax(own_w, 0)
                    np.maximum(total_w, home.rest_w[ticks] / 2, out=total_w)
                elif kept and not subtract:
                    total_w += home.gain[name] * np.fmax(own_w, 0)
                if kept and not continuous:
                    level_w[row] = home.level_w[name]
            if kept or (name, detailed) not in self._unit:
                continue
            if continuous:
                self._lay_over(rng, name, detailed, total_w, truth_w[row])
            elif rng.random() < 0.9:
                pasted_w = np.zeros(len(self._ticks), np.float32)
                gain = rng.normal(1.02, 0.025)
                level_w[row] = gain * self._paste(rng, name, detailed, busy, pasted_w, 1.25)
                truth_w[row] += pasted_w
                total_w += gain * pasted_w

        if not untouched:
            crowding = self._crowding * (rng.uniform(0, 1.2) if home else rng.uniform(0.3, 2.2))
            for kind in self._distractors:
                if (kind, detailed) in self._unit:
                    self._paste(rng, kind, detailed, busy, total_w, crowding)
        return total_w

    def _lay_over(
        self, rng: Generator, kind: str, detailed: bool, total_w: np.ndarray, truth_w: np.ndarray
    ) -> None:
        """Add none to three units of a kind that never stops cycling."""
        for _ in range(self._unit_count(rng)):
            unit = self._unit[kind, detailed](rng)
            stretch_w = unit.any_run(rng)
            ticks = (self._ticks * self._factor(rng) ** 1.5).astype(np.intp)
            ticks += rng.integers(max(len(stretch_w) - ticks[-1], 1))
            power_w = self._factor(rng) ** 0.5 * stretch_w.take(ticks, mode="wrap")
            truth_w += power_w
            # A current clamp sees a motor as larger or smaller, by what else is connected.
            total_w += power_w * (rng.uniform(0.45, 1.4) if rng.random() < 0.35 else 1)

    def _paste(
        self,
        rng: Generator,
        kind: str,
        detailed: bool,
        busy: np.ndarray,
        total_w: np.ndarray,
        crowding: float,
    ) -> float:
        """Add one unit's runs, each at its own length, and return their one working level."""
        unit = self._unit[kind, detailed](rng)
        scale = self._factor(rng) ** 0.5
        expected = (
            crowding * self._library.runs_a_day.get(kind, 0) * len(self._ticks) / TICKS_PER_DAY
        )
        for _ in range(rng.poisson(expected)):
            run_w = self._vary(rng, unit.any_run(rng), unit.level_w)
            gathers = rng.random() < 0.5
            middle = (
                busy[rng.integers(len(busy))] + rng.normal(0, 250)
                if gathers
                else rng.integers(len(self._ticks))
            )
            add_at(total_w, scale * run_w, int(middle) - len(run_w) // 2)
        return scale * unit.level_w

    def _vary(self, rng: Generator, run_w: np.ndarray, level_w: float) -> np.ndarray:
        """Stretch a run; in a long one, vary each phase and the motor's power by themselves."""
        phases = 1 if len(run_w) < _PROGRAMME_TICKS else 5
        spread = math.log(self._stretch) * (1 if phases == 1 else 2.5)
        lengths = np.exp(rng.uniform(-spread, spread, phases)) * len(run_w) / phases
        ends, sources = np.cumsum([0, *lengths]), np.arange(phases + 1) * len(run_w) / phases
        run_w = run_w.take(
            np.interp(np.arange(ends[-1]), ends, sources).astype(np.intp), mode="clip"
        )
        if phases > 1:
            run_w = np.where(run_w < level_w / 4, self._factor(rng) ** 2 * run_w, run_w)
        return run_w

    def _factor(self, rng: Generator) -> float:
        return log_uniform(rng, 1 / self._stretch, self._stretch)


def _read_meter(rng: Generator, total_w: np.ndarray, pace: int) -> np.ndarray:
    """What a meter that reports every ``pace`` ticks would show, with noise and dropouts."""
    noise = rng.standard_normal(WINDOW_TICKS, np.float32)
    total_w = total_w + noise * (log_uniform(rng, 0.3, 5) + total_w * rng.uniform(0, 0.008))
    if pace > 1:
        first = 0 if rng.random() < 0.8 else int(rng.integers(pace))
        starts = np.arange(first - pace * (first > 0), WINDOW_TICKS, pace).clip(0)
        lengths = np.diff(starts, append=WINDOW_TICKS)
        if rng.random() < (0.7 if pace < TICKS_PER_SLOT else 0.25):
            readings_w = total_w[starts]
        else:
            readings_w = np.add.reduceat(total_w, starts) / lengths
        total_w = np.repeat(readings_w, lengths)
    if rng.random() < 0.15:
        start = rng.integers(WINDOW_TICKS)
        total_w[start : start + int(log_uniform(rng, 5, 2000))] = np.nan
    return np.maximum(total_w, 0)
