"""Timers, thermostats and habits: what turns a need for energy into a pattern of power."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator
from scipy.signal import lfilter

QUARTERS = 96
QUARTER_H = 0.25
HOURS = ((np.arange(QUARTERS) + 0.5) * QUARTER_H).astype(np.float32)


def serve(need_w: np.ndarray, limit_w: np.ndarray | float) -> np.ndarray:
    """Meet a need as soon as a limit allows. What cannot be met waits, as in a queue."""
    excess = np.cumsum(need_w - limit_w, dtype=float)
    waiting = excess - np.minimum(np.minimum.accumulate(excess), 0)
    served_w = need_w - np.diff(waiting, prepend=0).reshape(need_w.shape)
    return np.maximum(served_w, 0).astype(np.float32)


def in_cycles(
    rng: Generator, need_w: np.ndarray, rated_w: np.ndarray | float, cycle_wh: float
) -> np.ndarray:
    """A thermostat that lets the need build up to about ``cycle_wh``, and then runs flat out."""
    total_wh = np.cumsum(need_w, dtype=float) * QUARTER_H
    cycles = np.floor(total_wh / cycle_wh + rng.random())
    due_w = np.diff(cycles, prepend=cycles[0]).reshape(need_w.shape) * (cycle_wh / QUARTER_H)
    return serve(due_w * rng.uniform(0.75, 1.25, need_w.shape), rated_w)


def off_the_grid(rng: Generator, power_w: np.ndarray) -> np.ndarray:
    """Delay each day by part of a quarter hour, since nothing but a timer starts on the dot."""
    late_w = power_w * rng.random((len(power_w), 1), np.float32)
    return power_w - late_w + np.roll(late_w, 1)


def lagged(values: np.ndarray, steps: float) -> np.ndarray:
    """A first-order lag with this time constant, along the flattened array."""
    kept = np.exp(-1 / steps)
    flat = values.ravel()
    smooth, _ = lfilter([1 - kept], [1, -kept], flat, zi=[kept * flat[0]])
    return smooth.reshape(values.shape).astype(np.float32)


def wander(rng: Generator, count: int, steps: float) -> np.ndarray:
    """Noise of unit spread that forgets its past in about ``steps``."""
    kept = np.exp(-1 / steps)
    shocks = rng.standard_normal(count) * np.sqrt(1 - kept**2)
    return lfilter([1], [1, -kept], shocks, zi=[kept * rng.normal()])[0].astype(np.float32)


def daily_factor(rng: Generator, days: int, spread: float, memory_days: float) -> np.ndarray:
    return np.exp(spread * wander(rng, days, memory_days))[:, None]


def hourly_factor(rng: Generator, days: int, spread: float, memory_h: float) -> np.ndarray:
    factors = np.exp(spread * wander(rng, 24 * days, memory_h) - spread**2 / 2)
    return np.repeat(factors, 4).reshape(days, QUARTERS)


def settings(
    rng: Generator, days: int, usual_days: float, draw: Callable[[], object]
) -> np.ndarray:
    """Each day's value of something that people set afresh about every ``usual_days``."""
    changes = np.cumsum(rng.random(days) < 1 / usual_days)
    return np.array([draw() for _ in range(changes[-1] + 1)], np.float32)[changes]


def window(start_h: np.ndarray | float, length_h: np.ndarray | float) -> np.ndarray:
    """The share of each quarter hour that lies in a daily window, which may span midnight."""
    into_h = (HOURS + QUARTER_H / 2 - start_h) % 24
    inside_h = np.minimum(into_h, length_h) - np.maximum(into_h - QUARTER_H, 0)
    return np.clip(inside_h / QUARTER_H, 0, 1).astype(np.float32)


def sessions(
    days: int, start_h: np.ndarray, length_h: np.ndarray, power_w: np.ndarray | float
) -> np.ndarray:
    """The sum of flat runs. ``start_h`` counts from the first midnight."""
    size = days * QUARTERS
    edges = np.clip(np.r_[start_h, start_h + length_h] / QUARTER_H, 0, size)
    power_w = np.broadcast_to(power_w, start_h.shape)
    steps_w = np.r_[power_w, -power_w]
    whole = edges.astype(int)
    changes_w = np.bincount(whole, steps_w * (1 - edges + whole), size + 2)
    changes_w += np.bincount(whole + 1, steps_w * (edges - whole), size + 2)
    return np.maximum(np.cumsum(changes_w[:size]), 0).astype(np.float32).reshape(days, QUARTERS)


def starts(rng: Generator, expected: np.ndarray, hours: list[float], spread_h: float) -> np.ndarray:
    """Times at which people do something, ``expected`` times on each day, near one of ``hours``."""
    day = np.repeat(np.arange(len(expected)), rng.poisson(expected))
    return 24 * day + rng.choice(hours, len(day)) + rng.normal(0, spread_h, len(day))


def once_a_day(rng: Generator, probability: np.ndarray) -> np.ndarray:
    """The days on which something happens."""
    return np.flatnonzero(rng.random(len(probability)) < probability)
