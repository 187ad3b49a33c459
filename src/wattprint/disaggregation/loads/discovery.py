"""Finding a home's recurring loads: pulses of one size and pattern that no appliance explains."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count

import numpy as np
from scipy.ndimage import gaussian_filter1d

from wattprint.disaggregation.loads.signature import LARGEST_PLUG_W, PATTERNS, Load, owners_of
from wattprint.timeseries.pulses import Pulses

MOST_LOADS = 8
_WIDTHS = {"steady": 0.05, "cycling": 0.06, "ramping": 0.2}
_FEWEST_RUNS, _RUNS_APART_S = 3, 900
# A load must matter to the bill, and stand out from the pulses of about its size.
_LEAST_ENERGY_SHARE, _LEAST_CONTRAST = 0.02, 2
_MOST_EXPLAINED = 0.45


def discover_loads(
    pulses: Pulses,
    meter_w: np.ndarray,
    explained: np.ndarray,
    step_s: int,
    stated: Sequence[Load],
    least_w: float,
) -> tuple[Load, ...]:
    """The ``stated`` loads, and then any others as ``load_1``, ``load_2``, ..., largest first.

    ``explained`` is the share of each pulse that a model gave to its own appliances.
    """
    energy = pulses.energy
    least_energy = _LEAST_ENERGY_SHARE * np.nansum(meter_w, dtype=float)
    patterns = np.select([pulses.gradual, pulses.cycling], [2, 1], 0)
    free = pulses.clean & (pulses.size_w >= least_w) & (owners_of(pulses, stated, step_s) < 0)

    found: list[Load] = []
    for _ in range(4 * MOST_LOADS):
        weights = np.where(
            free, np.minimum(energy, pulses.size_w * 3600 / step_s) * (1 - explained), 0
        )
        peaks = [
            _densest(pulses.size_w, weights * (patterns == place), _WIDTHS[name])
            for place, name in enumerate(PATTERNS)
        ]
        place = int(np.argmax([mass for _, mass in peaks]))
        if not peaks[place][1] or len(found) == MOST_LOADS:
            break
        apart, width = np.abs(np.log(pulses.size_w / peaks[place][0])), _WIDTHS[PATTERNS[place]]
        # A large load's edges are often shared with a pump or a fan that it sets off.
        width = max(width, 0.1) if peaks[place][0] > LARGEST_PLUG_W else width
        alike = free & (patterns == place)
        core, ring = (
            alike & (apart < 1.5 * width),
            alike & (apart >= 1.5 * width) & (apart < 3 * width),
        )
        free &= ~(core | ring)
        own = core & (explained < 0.5)
        if _separate_runs(pulses.only(own), step_s) < _FEWEST_RUNS - (place == 1):
            continue
        minutes = np.median((pulses.ebb - pulses.start + 0.5)[own]) * step_s / 60
        load = Load(
            None,
            float(round(np.median(pulses.size_w[own]))),
            round(float(minutes), 1),
            PATTERNS[place],
        )
        owned = owners_of(pulses, [*stated, *found, load], step_s) == len(stated) + len(found)
        if (
            energy[owned] @ (1 - explained[owned]) >= least_energy
            and energy[core] @ explained[core] < _MOST_EXPLAINED * energy[core].sum()
            and weights[core].sum() > _LEAST_CONTRAST * weights[ring].sum()
            and not any(load.is_like(other) for other in (*stated, *found))
        ):
            found.append(load)
            free &= ~(owned & (patterns == place))

    owners = owners_of(pulses, [*stated, *found], step_s) - len(stated)
    totals = np.bincount(owners[owners >= 0], energy[owners >= 0], len(found))
    names = free_names(stated)
    return (
        *stated,
        *(replace(found[place], name=next(names)) for place in np.argsort(-totals, kind="stable")),
    )


def free_names(taken: Sequence[Load]) -> Iterator[str]:
    names = {load.name for load in taken}
    return (name for number in count(1) if (name := f"load_{number}") not in names)


def _densest(size_w: np.ndarray, weights: np.ndarray, width: float) -> tuple[float, float]:
    """The size around which most weight lies, and that weight."""
    if not weights.any():
        return 1.0, 0.0
    density = gaussian_filter1d(
        np.bincount((100 * np.log(size_w)).astype(int), weights, 1300), 100 * width / 1.5
    )
    return float(np.exp((density.argmax() + 0.5) / 100)), float(density.max() * width**0.5)


def _separate_runs(pulses: Pulses, step_s: int) -> int:
    return int(
        np.count_nonzero((pulses.start[1:] - pulses.stop[:-1]) * step_s >= _RUNS_APART_S)
    ) + bool(len(pulses.start))
