"""Pieces of a power trace, in watts, one sample every ``STEP_S`` seconds."""

from collections.abc import Callable, Mapping

import numpy as np
from numpy.random import Generator

STEP_S = 6
MINUTE = 60
HOUR = 3600

Device = Callable[[], np.ndarray]
"""One unit of an appliance, its ratings fixed. Each call gives another run."""
Design = Callable[[Generator], Device]
"""A model that draws one unit."""


def samples(seconds: float) -> int:
    return max(1, round(seconds / STEP_S))


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(low * (high / low) ** rng.random())


def flat(power_w: float, seconds: float) -> np.ndarray:
    return np.full(samples(seconds), float(power_w))


def ramp(first_w: float, last_w: float, seconds: float) -> np.ndarray:
    return np.linspace(first_w, last_w, samples(seconds))


def settling(power_w: float, excess: float, decay_s: float, seconds: float) -> np.ndarray:
    """A load that starts high by the share ``excess`` and settles, as a compressor does."""
    return power_w * (1 + excess * np.exp(-np.arange(samples(seconds)) * STEP_S / decay_s))


def switching(
    rng: Generator, on_s: float, off_s: float, seconds: float, *, jitter: float = 0.15
) -> np.ndarray:
    """Ones and zeros from a thermostat or timer, starting on."""
    cycles = int(2 * seconds / (on_s + off_s)) + 2
    flips_s = np.cumsum(np.tile([on_s, off_s], cycles) * rng.lognormal(0, jitter, 2 * cycles))
    return 1.0 - np.searchsorted(flips_s, np.arange(samples(seconds)) * STEP_S) % 2


def noisy(rng: Generator, power_w: np.ndarray, share: float) -> np.ndarray:
    return power_w * np.maximum(0, rng.normal(1, share, len(power_w)))


def wandering(rng: Generator, length: int, share: float, knot_s: float) -> np.ndarray:
    """Factors about one, which stray by about ``share`` and change course every ``knot_s``."""
    places = np.arange(length) * STEP_S / knot_s
    knots = rng.lognormal(0, share, int(places[-1]) + 2)
    return np.interp(places, np.arange(len(knots)), knots)


def on_mains(rng: Generator, power_w: np.ndarray) -> np.ndarray:
    """A load whose power follows the supply's voltage."""
    drift = wandering(rng, len(power_w), log_uniform(rng, 0.003, 0.02), log_uniform(rng, 60, 1800))
    return noisy(rng, power_w * drift, 0.003)


def one_of(rng: Generator, shares: Mapping[Design, float]) -> Device:
    """A unit of one of several designs, each drawn with its share of the market."""
    designs = list(shares)
    return designs[rng.choice(len(designs), p=list(shares.values()))](rng)


def add_at(total_w: np.ndarray, run_w: np.ndarray, start: int) -> None:
    """Add a run to a trace in place, dropping whatever falls outside it."""
    first = max(start, 0)
    last = min(start + len(run_w), len(total_w))
    if first < last:
        total_w[first:last] += run_w[first - start : last - start]
