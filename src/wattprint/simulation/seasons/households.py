"""What a meter carries besides the large loads, and what must not be taken for one."""

import numpy as np
from numpy.random import Generator

from wattprint.simulation.seasons.buildings import heat_need
from wattprint.simulation.seasons.control import (
    HOURS,
    QUARTERS,
    daily_factor,
    hourly_factor,
    in_cycles,
    lagged,
    once_a_day,
    sessions,
    settings,
    starts,
    wander,
    window,
)
from wattprint.simulation.seasons.site import Site
from wattprint.simulation.shapes import log_uniform


def household(rng: Generator, site: Site) -> np.ndarray:
    """Stand-by, refrigeration, lights, screens, cooking and washing."""
    size = log_uniform(rng, 0.35, 2.6)
    base_w = size * log_uniform(rng, 30, 260)
    base_w *= settings(rng, site.days, 90, lambda: rng.lognormal(0, 0.15))[:, None]
    base_w = base_w * hourly_factor(rng, site.days, rng.uniform(0.02, 0.2), log_uniform(rng, 2, 40))
    base_w *= 1 - rng.uniform(0, 0.4) * (1 - site.at_home[:, None])
    cold_w = rng.uniform(20, 70) * size**0.5 * (1 + rng.uniform(0, 0.35) * site.summer[:, None])
    cold_w = np.broadcast_to(cold_w, base_w.shape)
    fridge_w = in_cycles(rng, cold_w, 1.2 * cold_w.max() + rng.uniform(20, 90), rng.uniform(10, 70))
    total_w = base_w + fridge_w + _activity(rng, site, size) + chores(rng, site, size)
    if rng.random() < 0.4:  # the pump or fan of a gas or oil boiler
        firing = np.minimum(heat_need(rng, site) / 12, 1) * window(rng.uniform(4, 7), 17)
        total_w += log_uniform(rng, 20, 200) * firing
    if rng.random() < 0.5:  # fans, on warm days and nights
        warm = np.clip((lagged(site.temperature_c, 60) - rng.uniform(19, 25)) / 7, 0, 1)
        total_w += log_uniform(rng, 25, 250) * warm * hourly_factor(rng, site.days, 0.35, 4)
    return total_w


def chores(rng: Generator, site: Site, size: float) -> np.ndarray:
    """Meals, washes, drying, ironing and kettles."""
    home = site.at_home * (1 - rng.uniform(0, 0.2) * site.summer)
    weekends = np.where(site.weekend, rng.uniform(1, 2.5), 1)
    dinner = rng.uniform(17, 21)
    wash_hours = [rng.uniform(8, 12), rng.uniform(12, 17), rng.uniform(17, 22)]
    dishes_hours = [dinner + 2, 23, 9, 14] if rng.random() < 0.75 else [rng.uniform(23, 27)]
    dryer_w = rng.choice([0, 0, 700, 2300, 2300, 4200])
    # For each: runs a day, hours, their spread, mean watts and hours of a run.
    habits: list[tuple[np.ndarray, list[float], float, float, float]] = [
        (rng.uniform(0, 1.5) * home, [dinner, dinner, 12.5], 0.8, rng.uniform(700, 2300), 0.6),
        (rng.uniform(0, 0.6) * home * weekends, wash_hours, 1.8, rng.uniform(500, 2000), 0.35),
        (rng.uniform(0, 0.45) * home * weekends, wash_hours, 2.2, dryer_w, 1.8 - dryer_w / 4000),
        (
            rng.uniform(0, 0.9) * home,
            dishes_hours,
            rng.uniform(0.2, 1.5),
            rng.uniform(500, 1300),
            1.1,
        ),
        (rng.uniform(1, 7) * home, [7, 8, 10, 13, 16, 19, 21], 1, rng.uniform(900, 2600), 0.05),
        (rng.uniform(0, 0.4) * home * weekends, [11, 16], 3, rng.uniform(400, 1400), 0.8),
    ]
    start_h = [starts(rng, runs * size**0.5, hours, spread) for runs, hours, spread, _, _ in habits]
    counts = [len(one) for one in start_h]
    power_w = np.repeat([habit[3] for habit in habits], counts) * rng.lognormal(0, 0.2, sum(counts))
    length_h = np.repeat([habit[4] for habit in habits], counts) * rng.lognormal(
        0, 0.4, sum(counts)
    )
    return sessions(site.days, np.concatenate(start_h), length_h, power_w)


def pool_pump(rng: Generator, site: Site) -> np.ndarray:
    """On a timer, the same to the minute each day, for longer in summer or in summer only."""
    rated_w = log_uniform(rng, 250, 2000)
    usual_h = rng.integers(12, 26) / 2 if rng.random() < 0.75 else rng.integers(48) / 2
    start_h = settings(rng, site.days, 200, lambda: usual_h + rng.choice([0, 0, -1, 1, 2.5]))
    start_h = start_h + site.summer_time_h * (rng.random() < 0.5)
    length_h = rng.integers(3, 9) + rng.integers(0, 4) * (site.summer > rng.uniform(-0.5, 0.5))
    running = site.summer > rng.choice([-2, -2, -0.2, 0.3])
    return rated_w * window(start_h[:, None], length_h[:, None]) * running[:, None]


def odd_spells(rng: Generator, site: Site) -> np.ndarray:
    """A dehumidifier, a server, builders or guests: something for some days or weeks."""
    count = rng.integers(1, 5)
    start_h = rng.uniform(-200, 24 * site.days, count)
    power_w = sessions(site.days, start_h, rng.lognormal(5, 1.2, count), log_uniform(rng, 40, 500))
    if rng.random() < 0.5:
        power_w *= window(rng.uniform(0, 24), rng.uniform(5, 16))
    return power_w * hourly_factor(rng, site.days, rng.uniform(0, 0.3), 3)


def business(rng: Generator, site: Site) -> np.ndarray:
    """A shop, office or workshop: a plateau in its opening hours, and shut on some days."""
    open_w = log_uniform(rng, 800, 25_000)
    weekday = (site.day + 3) % 7
    is_open = (weekday < rng.choice([5, 5, 6, 7])) * (rng.random(site.days) > 0.02)
    jitter_h = rng.uniform(0.03, 0.4) * rng.standard_normal((2, site.days, 1))
    hours = window(rng.uniform(6, 11) + jitter_h[0], rng.uniform(7, 13) + jitter_h[1])
    busy = lagged(hours * is_open[:, None], log_uniform(rng, 0.3, 4))
    busy *= daily_factor(rng, site.days, rng.uniform(0.02, 0.15), 3)
    busy *= 1 + rng.uniform(0, 0.05) * np.abs(site.temperature_c - rng.uniform(10, 20))
    wobble = hourly_factor(rng, site.days, rng.uniform(0.02, 0.15), 2)
    return open_w * (log_uniform(rng, 0.08, 0.8) + busy) * wobble


def noise(rng: Generator, site: Site) -> np.ndarray:
    """Readings with no habit in them at all."""
    held = rng.choice([1, 2, 4])
    count = site.days * QUARTERS // held
    mean_w = log_uniform(rng, 100, 3000)
    shapes = (
        lambda: rng.uniform(rng.choice([0, rng.random()]), 2, count),
        lambda: np.abs(rng.normal(1, rng.uniform(0.03, 0.8), count)),
        lambda: rng.gamma(log_uniform(rng, 0.7, 5), 0.5, count),
        lambda: np.exp(rng.uniform(0.2, 1) * wander(rng, count, log_uniform(rng, 0.1, 3))),
    )
    values = shapes[rng.integers(len(shapes))]()
    return mean_w * np.repeat(values, held).reshape(site.days, QUARTERS)


def _activity(rng: Generator, site: Site, size: float) -> np.ndarray:
    """Lights and screens, while people are up and at home."""
    days = site.days
    wake_h = rng.uniform(5, 9) + rng.uniform(0, 2) * site.weekend + rng.normal(0, 0.4, days)
    bed_h = rng.uniform(21.5, 25.5) + rng.normal(0, 0.7, days)
    up = window(wake_h[:, None], (bed_h - wake_h)[:, None])
    out = once_a_day(rng, np.where(site.weekend, 0.35, rng.uniform(0.1, 1)))
    leave_h = 24 * out + wake_h[out] + rng.uniform(1, 3, len(out))
    up *= 1 - sessions(days, leave_h, rng.normal(rng.uniform(4, 10), 1.5, len(out)).clip(1), 0.9)
    evening = 1 + rng.uniform(0, 1.5) * np.exp(-(((HOURS - 20) / 3) ** 2))
    dark = np.clip(1 - 8 * site.sunshine, 0, 1)
    power_w = log_uniform(rng, 30, 260) * evening + log_uniform(rng, 15, 260) * dark
    power_w *= hourly_factor(rng, days, rng.uniform(0.2, 0.6), log_uniform(rng, 1, 4))
    power_w *= daily_factor(rng, days, 0.15, 20) * rng.lognormal(0, 0.15, power_w.shape)
    return size * np.maximum(up, 0) * site.at_home[:, None] * power_w
