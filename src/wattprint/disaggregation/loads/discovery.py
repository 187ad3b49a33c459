"""Finding a home's recurring loads: pulses of one size and pattern that no appliance explains."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d

from wattprint.disaggregation.loads.signature import (
    LARGEST_PLUG_W,
    PATTERNS,
    Load,
    minutes_of,
    owners_of,
)
from wattprint.timeseries.pulses import Pulses

MOST_LOADS = 8
_WIDTHS = {"steady": 0.05, "cycling": 0.06, "ramping": 0.2}
_FEWEST_RUNS = {"steady": 3, "cycling": 2, "ramping": 3}
_RUNS_APART_S = 900
# A load must matter to the bill, and stand out from the pulses of about its size.
_LEAST_ENERGY_SHARE = 0.02
_LEAST_CONTRAST = 2
_MOST_EXPLAINED = 0.45
_MOST_REPEATED = 0.25
_LONGEST_DOUBTFUL_S = 300


class _Peak(NamedTuple):
    pattern: str
    size_w: float
    weight: float


def discover_loads(
    pulses: Pulses,
    meter_w: np.ndarray,
    explained: np.ndarray,
    step_s: int,
    stated: Sequence[Load],
    least_w: float,
    *,
    large: np.ndarray | None = None,
    phase: np.ndarray | None = None,
) -> tuple[Load, ...]:
    """The ``stated`` loads, and then any others as ``load_1``, ``load_2``, ..., largest first.

    ``explained`` is the share of each pulse that a model gave to its own appliances, and
    ``large`` the share that it gave to large parts, which no load may repeat. Pulses that were
    found at several phases of the clock are judged together, and ``phase`` numbers those from 0.
    """
    large = np.zeros(len(explained)) if large is None else large
    phase = np.zeros(len(explained), int) if phase is None else phase
    phases = 1 + phase.max(initial=0)
    # A long pulse whose edges do not agree is as often a chance pairing as a run.
    most_energy = pulses.size_w * _LONGEST_DOUBTFUL_S / step_s
    energy = np.where(pulses.clean, pulses.energy, np.minimum(pulses.energy, most_energy))
    least_energy = phases * _LEAST_ENERGY_SHARE * np.nansum(meter_w, dtype=float)
    patterns = np.select([pulses.gradual, pulses.cycling], ["ramping", "cycling"], "steady")
    of_pattern = {pattern: patterns == pattern for pattern in PATTERNS}
    free = pulses.clean & (pulses.size_w >= least_w) & (owners_of(pulses, stated, step_s) < 0)
    # An hour of each pulse at most, so that one long pulse cannot pass for a habit.
    unexplained = np.minimum(energy, pulses.size_w * 3600 / step_s) * (1 - explained)

    found: list[Load] = []
    for _ in range(4 * MOST_LOADS):
        weights = np.where(free, unexplained, 0)
        peaks = [_densest(pulses.size_w, weights * of_pattern[one], one) for one in PATTERNS]
        peak = max(peaks, key=lambda one: one.weight)
        if not peak.weight or len(found) == MOST_LOADS:
            break
        width = _WIDTHS[peak.pattern]
        if peak.size_w > LARGEST_PLUG_W:
            # A large load's edges are often shared with a pump or a fan that it sets off.
            width = max(width, 0.1)
        apart = np.abs(np.log(pulses.size_w / peak.size_w))
        alike = free & of_pattern[peak.pattern]
        core = alike & (apart < 1.5 * width)
        ring = alike & ~core & (apart < 3 * width)
        free &= ~(core | ring)
        left = core & (explained < 0.5)
        runs = [_separate_runs(pulses.only(left & (phase == one)), step_s) for one in range(phases)]
        if np.mean(runs) < _FEWEST_RUNS[peak.pattern]:
            continue
        own = pulses.only(left)
        minutes = round(float(np.median(minutes_of(own, step_s))), 1)
        load = Load(None, float(round(np.median(own.size_w))), minutes, peak.pattern)
        owned = owners_of(pulses, [*stated, *found, load], step_s) == len(stated) + len(found)
        if (
            energy[owned] @ (1 - explained[owned]) >= least_energy
            and energy[core] @ explained[core] < _MOST_EXPLAINED * energy[core].sum()
            and energy[core] @ large[core] < _MOST_REPEATED * energy[core].sum()
            and weights[core].sum() > _LEAST_CONTRAST * weights[ring].sum()
            and not any(load.is_like(other) for other in (*stated, *found))
        ):
            found.append(load)
            free &= ~(owned & of_pattern[peak.pattern])

    owners = owners_of(pulses, [*stated, *found], step_s) - len(stated)
    totals = np.bincount(owners[owners >= 0], (energy * (1 - explained))[owners >= 0], len(found))
    names = free_names(stated)
    return (
        *stated,
        *(replace(found[place], name=next(names)) for place in np.argsort(-totals, kind="stable")),
    )


def free_names(taken: Sequence[Load]) -> Iterator[str]:
    names = {load.name for load in taken}
    numbered = (f"load_{number}" for number in count(1))
    return (name for name in numbered if name not in names)


def _densest(size_w: np.ndarray, weights: np.ndarray, pattern: str) -> _Peak:
    """The size around which most weight lies, in bins of 1%."""
    if not weights.any():
        return _Peak(pattern, 1.0, 0.0)
    width = _WIDTHS[pattern]
    histogram = np.bincount((100 * np.log(size_w)).astype(int), weights, 1300)
    density = gaussian_filter1d(histogram, 100 * width / 1.5)
    peak_w = float(np.exp((density.argmax() + 0.5) / 100))
    return _Peak(pattern, peak_w, float(density.max() * width**0.5))


def _separate_runs(pulses: Pulses, step_s: int) -> int:
    pauses_s = (pulses.start[1:] - pulses.stop[:-1]) * step_s
    return int(np.count_nonzero(pauses_s >= _RUNS_APART_S)) + bool(len(pulses.start))
