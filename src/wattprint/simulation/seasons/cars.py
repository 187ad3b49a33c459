"""Charging a car at home: on arrival, on a timer, in cheap slots, or on surplus sun."""

import numpy as np
from numpy.random import Generator

from wattprint.simulation.seasons.control import (
    QUARTERS,
    hourly_factor,
    once_a_day,
    serve,
    sessions,
    settings,
    window,
)
from wattprint.simulation.seasons.site import Site
from wattprint.simulation.shapes import log_uniform

_RATINGS_W = (1400, 1800, 2300, 2300, 2900, 3300, 3600, 3600, 4600, 5800, 6600, 7200, 7200, 7200)
_HABIT_SHARES = (0.27, 0.24, 0.17, 0.24, 0.08)
_LARGE_RATINGS_W = (7700, 9600, 11_000, 11_000, 11_000)


def plugged_in(rng: Generator, site: Site) -> np.ndarray:
    """It charges as soon as it is plugged in, or from a timer's start or up to its end."""
    rated_w = _rating(rng)
    day, length_h = _charges(rng, site, rated_w)
    habit = rng.choice(["evening", "by day", "any time", "timer", "ready by"], p=_HABIT_SHARES)
    if habit == "timer":
        hour = settings(rng, site.days, 300, lambda: rng.integers(42, 54) / 2)[day]
        if rng.random() < 0.4:  # a random delay spares the grid
            hour = hour + rng.uniform(0, 1 / 6, len(day))
        length_h = np.minimum(length_h, rng.choice([4, 5, 6, 7, 9, 12]))
    elif habit == "ready by":
        hour = rng.integers(58, 64) / 2 - length_h * rng.uniform(1, 1.15, len(day))
    else:
        usual = {"evening": rng.uniform(16, 22), "by day": rng.uniform(10, 15), "any time": 16}
        spread_h = 5 if habit == "any time" else rng.uniform(0.7, 2.8)
        hour = rng.normal(usual[habit], spread_h, len(day))
    odd = rng.random(len(day)) < rng.uniform(0, 0.3)
    start_h = 24 * day + np.where(odd, rng.uniform(8, 23, len(day)), hour)
    power_w = rated_w * rng.normal(1, 0.01, len(day))
    if rng.random() < 0.2:  # a second car, or another setting
        power_w[rng.random(len(day)) < rng.uniform(0.1, 0.5)] = _rating(rng)
    if habit == "by day" and rng.random() < 0.6:  # its current is set by hand, to suit the sun
        power_w = np.clip(power_w, 1800, 3600) * rng.uniform(rng.uniform(0.5, 0.9), 1, len(day))
    charge_w = sessions(site.days, start_h, length_h, power_w)
    taper_h = rng.choice([0, rng.uniform(0.1, 1)]) * (rng.random(len(day)) < 0.7)
    charge_w += sessions(site.days, start_h + length_h, taper_h, 0.4 * power_w)
    return np.minimum(charge_w, power_w.max(initial=0))


def in_cheap_slots(rng: Generator, site: Site) -> np.ndarray:
    """The supplier picks hours of the night, so one charge may come in several pieces."""
    rated_w = _rating(rng)
    day, length_h = _charges(rng, site, rated_w)
    length_h = np.minimum(length_h, 5)
    need_w = sessions(site.days, 24.0 * day + 19, length_h, rated_w)
    cheap = hourly_factor(rng, site.days, 1, 1.5) > rng.uniform(0.2, 0.5)
    return serve(need_w, rated_w * np.roll(cheap, rng.choice([0, 2])) * window(22, 9.5))


def on_surplus(rng: Generator, site: Site, surplus_w: np.ndarray) -> np.ndarray:
    """It follows the panels' surplus above its least current; on dull days it takes the grid's."""
    rated_w = rng.choice([3600, 7200, 11_000])
    least_w = 4100 if rated_w > 10_000 and rng.random() < 0.5 else 1400
    offered_w = np.minimum(surplus_w * rng.uniform(0.8, 1), rated_w) * (surplus_w > least_w)
    there = rng.random((site.days, 1)) < rng.uniform(0.3, 0.8) * site.at_home[:, None]
    offered_w *= there * window(rng.uniform(6, 14, (site.days, 1)), 12)
    wanted_w = 4 * log_uniform(rng, 6000, 25_000) * rng.lognormal(0, 0.5, (site.days, 1))
    sunny_w = np.diff(np.minimum(offered_w.cumsum(axis=1), wanted_w), axis=1, prepend=0)
    dull = surplus_w.mean(axis=1) < 0.15 * least_w
    day = once_a_day(rng, 0.25 * dull * site.at_home)
    start_h = 24 * day + rng.choice([11, 18, 23]) + rng.normal(0, 1, len(day))
    grid_w = sessions(site.days, start_h, wanted_w[day, 0] / 4 / rated_w, rated_w)
    return np.maximum(sunny_w, grid_w).reshape(site.days, QUARTERS)


def _rating(rng: Generator) -> float:
    return rng.choice(_RATINGS_W + _LARGE_RATINGS_W) * rng.uniform(0.92, 1.05)


def _charges(rng: Generator, site: Site, rated_w: float) -> tuple[np.ndarray, np.ndarray]:
    """The days on which it charges, and for how many hours."""
    daily_wh = log_uniform(rng, 1400, min(16_000, 5 * rated_w))
    battery_wh = rng.choice([9000, 13_000, 22_000, 40_000, 60_000, 75_000])
    often = np.clip(max(log_uniform(rng, 0.12, 1), 1.4 * daily_wh / battery_wh), 0, 0.95)
    at_weekends = np.where(site.weekend, rng.uniform(0.4, 1.4), 1)
    day = once_a_day(rng, often * site.at_home * at_weekends)
    energy_wh = daily_wh / often * rng.lognormal(-0.1, rng.uniform(0.2, 0.7), len(day))
    energy_wh *= 1 - 0.12 * site.summer[day]
    return day, np.minimum(np.minimum(energy_wh, battery_wh) / rated_w, 15)
