"""A place and its weather, and when its people are at home."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from wattprint.simulation.seasons.control import (
    HOURS,
    QUARTERS,
    hourly_factor,
    lagged,
    wander,
)
from wattprint.simulation.shapes import log_uniform
from wattprint.timeseries.sun import Direction, summer_of, sun_direction, year_angle

_SUMMER_TIME_DAYS = (84, 300)


@dataclass(frozen=True, eq=False)
class Site:
    """Arrays are (days, 96), or (days,) for what holds all day.

    ``day`` counts from 1970. ``summer_time_h`` is how far the clock is ahead of the zone's own
    time, and ``longitude`` is counted from the zone's meridian. ``clearness`` is the share of a
    clear sky's sunshine that arrives. ``at_home`` is 0 on holidays.
    """

    day: np.ndarray
    summer_time_h: np.ndarray
    latitude: float
    longitude: float
    sun: Direction
    clearness: np.ndarray
    temperature_c: np.ndarray
    at_home: np.ndarray

    @property
    def days(self) -> int:
        return len(self.day)

    @property
    def weekend(self) -> np.ndarray:
        return (self.day + 3) % 7 >= 5

    @property
    def summer(self) -> np.ndarray:
        """From -1 in the coldest weeks to 1 in the warmest."""
        return summer_of(self.day, self.latitude)

    @property
    def sunshine(self) -> np.ndarray:
        """On level ground, as a share of 1 kW a square metre."""
        return np.maximum(self.sun.up, 0) * self.clearness


def simulate_site(
    rng: Generator,
    days: int,
    *,
    first_day: int,
    latitude: float,
    longitude: float,
    summer_time: bool,
) -> Site:
    """Weather that suits the latitude, from maritime to continental and from dull to desert."""
    day = first_day + np.arange(days)
    day_of_year = (np.degrees(year_angle(day)) / 360 * 365 + 182 * (latitude < 0)) % 365
    in_summer = (day_of_year >= _SUMMER_TIME_DAYS[0]) & (day_of_year < _SUMMER_TIME_DAYS[1])
    summer_time_h = (summer_time & in_summer).astype(np.float32)
    utc_hours = HOURS - summer_time_h[:, None]
    sun = sun_direction(day[:, None], utc_hours, latitude=latitude, longitude=longitude)
    clearness = _clearness(rng, day, latitude)
    temperature_c = _temperature(rng, day, latitude, np.maximum(sun.up, 0) * clearness)
    at_home = np.ones(days, np.float32)
    for _ in range(rng.poisson(days / 90)):
        start = rng.integers(days)
        at_home[start : start + round(log_uniform(rng, 1, 24))] = 0
    return Site(day, summer_time_h, latitude, longitude, sun, clearness, temperature_c, at_home)


def _clearness(rng: Generator, day: np.ndarray, latitude: float) -> np.ndarray:
    days = len(day)
    sunny = rng.normal(2.2 - abs(latitude) / 22, 0.45)
    sunny += rng.uniform(-0.15, 0.7) * summer_of(day, latitude) + wander(rng, days, 1.2)
    fronts = 0.6 * np.repeat(wander(rng, 24 * days, 5), 4).reshape(days, QUARTERS)
    open_sky = 1 / (1 + np.exp(-2.2 * (sunny[:, None] + fronts)))
    # Broken cloud flickers most.
    flicker = open_sky * (1 - open_sky) * wander(rng, days * QUARTERS, 1.5).reshape(days, QUARTERS)
    dullest = rng.uniform(0.06, 0.16) * hourly_factor(rng, days, 0.4, 4)
    return np.clip(dullest + (1 - dullest) * (open_sky + 0.7 * flicker), 0.02, 1.1)


def _temperature(
    rng: Generator, day: np.ndarray, latitude: float, sunshine: np.ndarray
) -> np.ndarray:
    days = len(day)
    from_tropics = max(abs(latitude) - 18, 0)
    swing_c = min(abs(latitude), 45) * rng.uniform(0.12, 0.36)
    mean_c = 26.5 - 0.5 * from_tropics + rng.normal(0, 2.6)
    # Weather fronts are stronger in winter, and far from the tropics and the sea.
    summer = summer_of(day + rng.normal(0, 12), latitude)
    fronts_c = (1 + 0.22 * swing_c) * (1 - 0.3 * summer) * wander(rng, days, 3.5)
    daily_c = mean_c + swing_c * summer + fronts_c + 0.8 * wander(rng, days, 25)
    warmed = lagged(sunshine, 14)
    by_day_c = rng.uniform(9, 24) * (warmed - lagged(warmed, 200))
    return lagged(np.repeat(daily_c[:, None], QUARTERS, axis=1), 40) + by_day_c
