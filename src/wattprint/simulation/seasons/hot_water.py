"""Electric hot water: tanks on thermostats, timers or the sun, heat pumps, and instant heaters."""

import numpy as np
from numpy.random import Generator

from wattprint.simulation.seasons.buildings import night_rate_start
from wattprint.simulation.seasons.control import (
    QUARTERS,
    daily_factor,
    hourly_factor,
    in_cycles,
    lagged,
    off_the_grid,
    sessions,
    settings,
    starts,
    window,
)
from wattprint.simulation.seasons.site import Site
from wattprint.simulation.shapes import log_uniform


def thermostat_tank(rng: Generator, site: Site) -> np.ndarray:
    rated_w = rng.choice([rng.uniform(800, 1600), rng.uniform(1800, 3300), rng.uniform(3000, 5500)])
    need_w = _draws(rng, site, min(_daily_wh(rng), 10 * rated_w)) + log_uniform(rng, 15, 110)
    return off_the_grid(rng, in_cycles(rng, need_w, rated_w, log_uniform(rng, 150, 1400)))


def timer_tank(rng: Generator, site: Site) -> np.ndarray:
    """On a utility's night rate, or on the household's own clock once or twice a day."""
    rated_w = rng.choice([1200, 1800, 2000, 2400, 3000, 3000, 3600, 4800]) * rng.uniform(0.92, 1.08)
    if rng.random() < 0.65:
        start_h = night_rate_start(rng, site)
        if rng.random() < 0.25:  # the utility switches by ripple control, as its network needs
            start_h = start_h + rng.uniform(0, rng.uniform(0.5, 3), site.days)
        on = window(start_h[:, None], rng.uniform(4, 9))
    else:
        on = _household_timer(rng, site, rng.uniform(1, 4))
    if rng.random() < 0.25:
        on = np.maximum(on, window(rng.integers(20, 32) / 2, rng.uniform(1, 4)))
    return _timed(rng, site, rated_w * on, _daily_wh(rng))


def heat_pump_tank(rng: Generator, site: Site) -> np.ndarray:
    """A tank with a small pump of its own, or one that a heating pump fills once or twice a day."""
    own_pump = rng.random() < 0.25
    rated_w = rng.uniform(350, 750) if own_pump else log_uniform(rng, 900, 3200)
    daily_wh = _daily_wh(rng) / rng.uniform(2.3, 3.6)
    if rng.random() < 0.35:
        need_w = _draws(rng, site, daily_wh) + rng.uniform(8, 40)
        cycle_wh = rated_w * (rng.uniform(1.5, 4) if own_pump else rng.uniform(0.3, 1.1))
        power_w = off_the_grid(rng, in_cycles(rng, need_w, rated_w, cycle_wh))
    else:
        on = _household_timer(rng, site, 8 if own_pump else rng.uniform(1, 3))
        power_w = _timed(rng, site, rated_w * on, daily_wh)
    # The pump works harder as the tank warms, and in cold air.
    power_w *= 0.8 + 0.4 * lagged(power_w / rated_w, 2)
    power_w *= 1 + rng.uniform(0.005, 0.025) * np.clip(12 - site.temperature_c, -15, 20)
    if rng.random() < 0.5:  # a weekly boost against legionella
        boost_h = 24 * np.arange(rng.integers(7), site.days, rng.choice([7, 7, 14])) + rng.integers(
            24
        )
        length_h = rng.uniform(0.4, 1.5) * rng.lognormal(0, 0.2, len(boost_h))
        power_w += sessions(site.days, boost_h, length_h, rng.uniform(1500, 3000))
    return power_w


def diverted_tank(rng: Generator, site: Site, surplus_w: np.ndarray) -> np.ndarray:
    """A diverter puts what the panels have to spare into the tank until it is hot."""
    offered_w = np.minimum(surplus_w, rng.uniform(2000, 3000))
    wanted_w = 4 * _daily_wh(rng) * daily_factor(rng, site.days, 0.3, 1)
    return np.diff(np.minimum(offered_w.cumsum(axis=1), wanted_w), axis=1, prepend=0)


def instant_heater(rng: Generator, site: Site) -> np.ndarray:
    """An electric shower, or a flow heater for the whole home."""
    rated_w = rng.uniform(7000, 10_500) if rng.random() < 0.7 else rng.uniform(11_000, 21_000)
    expected = rng.uniform(0.7, 3) * site.at_home
    start_h = starts(rng, expected, _bath_hours(rng), rng.uniform(0.4, 1.5))
    length_h = rng.uniform(5, 11) / 60 * rng.lognormal(0, 0.4, len(start_h))
    return sessions(site.days, start_h, length_h, rated_w)


def _daily_wh(rng: Generator) -> float:
    return log_uniform(rng, 2200, 13_000)


def _bath_hours(rng: Generator) -> list[float]:
    morning = rng.uniform(6, 9)
    evening = rng.uniform(18, 22.5)
    return [morning, *rng.choice([morning, evening, evening, rng.uniform(9, 18)], 3)]


def _draws(rng: Generator, site: Site, daily_wh: float) -> np.ndarray:
    """The heat that leaves by the taps: a few large draws and many small, more in winter."""
    inlet = 1 - rng.uniform(0.1, 0.4) * site.summer
    use = site.at_home * inlet * daily_factor(rng, site.days, 0.15, 15)[:, 0]
    baths = rng.uniform(1.2, 4)
    large_h = starts(rng, baths * use, _bath_hours(rng), rng.uniform(0.5, 1.6))
    large_h += 1.5 * site.weekend[(large_h // 24).astype(int).clip(0, site.days - 1)]
    small_h = starts(rng, 6 * use, [8, 10, 13, 16, 19, 21], 1.3)
    sizes_wh = np.r_[np.full(len(large_h), 0.7 / baths), np.full(len(small_h), 0.05)] * daily_wh
    sizes_wh *= rng.lognormal(-0.1, 0.45, len(sizes_wh))
    return sessions(site.days, np.r_[large_h, small_h], np.full(len(sizes_wh), 0.2), sizes_wh / 0.2)


def _household_timer(rng: Generator, site: Site, length_h: float) -> np.ndarray:
    def timer() -> np.ndarray:
        on = window(
            rng.choice([rng.integers(0, 14), rng.integers(0, 14), rng.integers(48)]) / 2, length_h
        )
        if rng.random() < 0.4:
            on = np.maximum(on, window(rng.integers(22, 42) / 2, length_h))
        return np.roll(on, QUARTERS // 2) if rng.random() < 0.25 else on

    return settings(rng, site.days, log_uniform(rng, 80, 900), timer)


def _timed(rng: Generator, site: Site, limit_w: np.ndarray, daily_wh: float) -> np.ndarray:
    """The tank makes up the day's draws when its timer closes, and then tops itself up."""
    need_w = _draws(rng, site, daily_wh) + daily_wh * rng.uniform(0.004, 0.012)
    need_w *= hourly_factor(rng, site.days, 0.1, 24)
    room = 0.9 * limit_w.sum(axis=1, keepdims=True) / need_w.sum(axis=1, keepdims=True)
    need_w *= np.minimum(room, 1)
    if rng.random() < 0.4:
        limit_w = limit_w * site.at_home[:, None]
        need_w *= site.at_home[:, None]
    return in_cycles(rng, need_w, limit_w, daily_wh * log_uniform(rng, 0.03, 0.25))
