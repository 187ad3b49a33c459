"""Heating and cooling: a building's need, and the machines and habits that meet it."""

import numpy as np
from numpy.random import Generator

from wattprint.simulation.seasons.control import (
    QUARTER_H,
    QUARTERS,
    daily_factor,
    hourly_factor,
    in_cycles,
    lagged,
    off_the_grid,
    once_a_day,
    serve,
    sessions,
    settings,
    wander,
    window,
)
from wattprint.simulation.seasons.site import Site
from wattprint.simulation.shapes import log_uniform


def heat_pump(rng: Generator, site: Site) -> np.ndarray:
    """With an inverter or on and off, from the air or the ground, with defrosts and a backup."""
    from_air = rng.random() < 0.8
    lift = 1 + from_air * rng.uniform(0.02, 0.06) * np.maximum(10 - site.temperature_c, -6)
    need_w = log_uniform(rng, 14, 130) * heat_need(rng, site) * lift
    rated_w = max(np.quantile(need_w[:, ::8], 0.98) * rng.uniform(1.1, 2.6), 700)
    need_w = _scheduled(rng, site, np.minimum(need_w, 0.95 * rated_w), rated_w)
    if rng.random() < 0.55:
        power_w = _modulated(rng, need_w, rated_w)
    else:
        cycle_wh = rated_w * log_uniform(rng, 0.06, 1.2)
        power_w = in_cycles(rng, need_w, rated_w, cycle_wh) * lift**0.15
    if from_air:
        icing = np.abs(site.temperature_c - 1) < 5
        power_w *= 1 + icing * rng.uniform(0, 0.25) * rng.standard_normal(power_w.shape).clip(-3, 3)
    if rng.random() < 0.3:
        strained = (power_w > 0.6 * rated_w) & (site.temperature_c < rng.uniform(-6, 6))
        calls = np.clip(hourly_factor(rng, site.days, 1, 2) - rng.uniform(0.8, 3), 0, 1)
        power_w += strained * calls * rng.uniform(2000, 9000)
    return off_the_grid(rng, power_w) + log_uniform(rng, 4, 45)


def direct_heaters(rng: Generator, site: Site) -> np.ndarray:
    """Panels, baseboards or floors in one to three zones, each with its thermostat and timer."""
    zones = rng.integers(1, 4)
    need_w = log_uniform(rng, 25, 300) / zones * heat_need(rng, site)
    total_w = np.zeros_like(need_w)
    for _ in range(zones):
        rated_w = max(np.quantile(need_w[:, ::8], 0.98) * rng.uniform(1.2, 3), 600)
        own_w = np.minimum(need_w * daily_factor(rng, site.days, 0.2, 10), 0.95 * rated_w)
        own_w = _scheduled(rng, site, own_w, rated_w)
        total_w += in_cycles(rng, own_w, rated_w, rated_w * log_uniform(rng, 0.02, 0.7))
    return off_the_grid(rng, total_w)


def storage_heaters(rng: Generator, site: Site) -> np.ndarray:
    """Bricks that charge when the night rate starts, each until it is full."""
    need = heat_need(rng, site).mean(axis=1)
    need /= max(np.quantile(need, 0.95), 5)
    start_h = night_rate_start(rng, site)
    length_h = rng.choice([5, 7, 7, 8, 8, 10])
    # Some controllers charge as late as they can.
    late = rng.random() < 0.2
    total_w = np.zeros((site.days, QUARTERS), np.float32)
    midnight_h = 24 * np.arange(site.days)
    for _ in range(rng.integers(1, 6)):
        in_use = lagged(need, 6) > rng.uniform(0.05, 0.6)
        share = (0.25 + 0.6 * need) * rng.uniform(0.6, 1.3) * rng.lognormal(0, 0.1, site.days)
        charge_h = length_h * np.minimum(share, 1) * in_use
        rated_w = rng.choice([850, 1700, 2550, 3400]) * rng.uniform(0.9, 1.05)
        begin_h = midnight_h + start_h + late * (length_h - charge_h)
        total_w += sessions(site.days, begin_h, charge_h, rated_w)
        if not late:
            top_up_h = (length_h - charge_h) * in_use
            total_w += sessions(site.days, begin_h + charge_h, top_up_h, rated_w * rng.random() / 4)
    if rng.random() < 0.2:
        boost_w = total_w.max(axis=1) * rng.uniform(0.4, 1)
        total_w += sessions(site.days, midnight_h + rng.integers(12, 16), 2 * need, boost_w)
    return total_w


def room_heaters(rng: Generator, site: Site) -> np.ndarray:
    """A plug-in heater or a split unit, which people switch on when they feel cold."""
    cold = (rng.normal(11, 3) - lagged(site.temperature_c, 48).mean(axis=1)) / rng.uniform(4, 12)
    return _by_hand(rng, site, cold, [6.5, 9, 17, 18.5, 21.5], log_uniform(rng, 600, 2600))


def central_cooling(rng: Generator, site: Site) -> np.ndarray:
    """An air conditioner on a thermostat, whose draw rises with the outdoor temperature."""
    strain = 1 + 0.018 * (site.temperature_c - 28)
    need_w = log_uniform(rng, 35, 330) * _cooling_need(rng, site) * strain
    rated_w = float(np.clip(np.quantile(need_w[:, ::8], 0.99) * rng.uniform(0.9, 1.9), 800, 7000))
    need_w = _scheduled(rng, site, np.minimum(need_w, 0.95 * rated_w), rated_w)
    if rng.random() < 0.35:
        return off_the_grid(rng, _modulated(rng, need_w, rated_w))
    cycle_wh = rated_w * log_uniform(rng, 0.05, 0.6)
    return off_the_grid(rng, in_cycles(rng, need_w, rated_w, cycle_wh) * strain)


def room_cooling(rng: Generator, site: Site) -> np.ndarray:
    """One to three split or window units, for the night, the afternoon or the evening."""
    felt_c = lagged(site.temperature_c, 48).mean(axis=1)
    comfort_c = min(rng.normal(22.5, 2), np.quantile(felt_c, 0.9))
    return sum(
        _by_hand(
            rng,
            site,
            (felt_c - comfort_c - rng.uniform(0, 3)) / rng.uniform(2, 7),
            [11, 14, 14.5, 18, 21.5, 22.5, 23.5],
            log_uniform(rng, 450, 2300),
        )
        for _ in range(rng.choice([1, 1, 2, 2, 3]))
    ) + np.zeros((site.days, QUARTERS), np.float32)


def heat_need(rng: Generator, site: Site) -> np.ndarray:
    """Degrees by which the building, with its mass and the sun, lies under its balance point."""
    felt_c = _felt_temperature(rng, site)
    balance_c = rng.normal(14.5, 2) + settings(rng, site.days, 70, lambda: rng.normal(0, 0.9))
    balance_c -= (1 - site.at_home) * rng.choice([0, 3, 6, 15])
    need_c = np.maximum(balance_c[:, None] - felt_c, 0)
    if rng.random() < 0.6:  # it is switched off for the summer
        week_c = lagged(site.temperature_c.mean(axis=1), rng.uniform(1, 8))
        need_c *= (week_c < rng.normal(14, 2))[:, None]
    return need_c * _whims(rng, site)


def night_rate_start(rng: Generator, site: Site) -> np.ndarray:
    """Each day's hour at which a utility's timer closes. Many ignore summer time."""
    start_h = rng.choice([21, 22, 22, 23, 23, 24, 24, 25, 25, 26]) + rng.choice(
        [0, 0.5, rng.random()]
    )
    return start_h + site.summer_time_h * (rng.random() < 0.5)


def _cooling_need(rng: Generator, site: Site) -> np.ndarray:
    felt_c = _felt_temperature(rng, site)
    balance_c = min(rng.normal(21.5, 2.3), np.quantile(felt_c[:, ::8], 0.9))
    balance_c += settings(rng, site.days, 50, lambda: rng.normal(0, 0.9))
    balance_c += (1 - site.at_home) * rng.choice([0, 3, 20])
    need_c = np.maximum(felt_c - balance_c[:, None], 0)
    if rng.random() < 0.6:  # on mild days the windows are opened
        need_c *= need_c.mean(axis=1, keepdims=True) * _whims(rng, site)[:, :1] > rng.uniform(
            0, 2.5
        )
    return need_c * _whims(rng, site)


def _felt_temperature(rng: Generator, site: Site) -> np.ndarray:
    outside_c = site.temperature_c + rng.uniform(0, 12) * (site.sunshine - 0.12)
    light = rng.uniform(0.15, 0.9)
    quick_c = lagged(outside_c, log_uniform(rng, 2, 20))
    return light * quick_c + (1 - light) * lagged(outside_c, log_uniform(rng, 30, 250))


def _whims(rng: Generator, site: Site) -> np.ndarray:
    """Wind, open doors, guests and a hand on the thermostat."""
    by_day = daily_factor(rng, site.days, rng.uniform(0.05, 0.3), log_uniform(rng, 1, 10))
    return by_day * hourly_factor(rng, site.days, rng.uniform(0.03, 0.4), log_uniform(rng, 1, 6))


def _scheduled(rng: Generator, site: Site, need_w: np.ndarray, rated_w: float) -> np.ndarray:
    """The need under a weekly programme: less while set back, and catching up afterwards."""
    if rng.random() < 0.25:
        return need_w
    usual = _programme(rng)
    on = settings(
        rng,
        site.days,
        log_uniform(rng, 30, 600),
        lambda: usual if rng.random() < 0.4 else _programme(rng),
    )
    if rng.random() < 0.4:
        on[site.weekend] = window(rng.uniform(6, 9), rng.uniform(13, 16))
    held = rng.choice([0, 0, rng.random()])
    limit_w = np.maximum(rated_w * on * rng.uniform(0.6, 1), held * need_w)
    # A building that has been let go loses less, so not all is made up for.
    need_w = need_w * np.maximum(on, rng.uniform(0.15, 0.9))
    room = 0.9 * limit_w.sum(axis=1, keepdims=True) / (need_w.sum(axis=1, keepdims=True) + 1)
    return serve(need_w * np.minimum(room, 1), limit_w)


def _programme(rng: Generator) -> np.ndarray:
    def half_hours(low: float, high: float) -> float:
        return round(2 * rng.uniform(low, high)) / 2

    kind = rng.choice(["day", "day", "twice", "twice", "night", "cheap hours", "any"])
    if kind == "day":
        return window(half_hours(3.5, 9), half_hours(13, 19))
    if kind == "twice":
        morning = window(half_hours(4, 7.5), half_hours(1.5, 4))
        return morning + window(half_hours(13, 18), half_hours(4, 8)).clip(0, 1 - morning)
    if kind == "night":
        return window(half_hours(17, 25), half_hours(6, 14))
    if kind == "cheap hours":
        dear = window(half_hours(6, 12), half_hours(1, 4)) + window(half_hours(15, 18), 3)
        return 1 - dear.clip(0, 1)
    return window(half_hours(0, 24), half_hours(6, 22))


def _modulated(rng: Generator, need_w: np.ndarray, rated_w: float) -> np.ndarray:
    """An inverter follows the need down to its least power, and cycles below that."""
    least_w = rated_w * rng.uniform(0.15, 0.4)
    low = need_w < least_w
    cycled_w = in_cycles(rng, need_w * low, least_w, least_w * log_uniform(rng, 0.15, 3))
    return np.minimum(need_w * ~low + cycled_w, rated_w)


def _by_hand(
    rng: Generator, site: Site, discomfort: np.ndarray, hours: list[float], rated_w: float
) -> np.ndarray:
    """Sessions at one or two habitual hours, likelier, longer and harder as discomfort nears 1."""
    discomfort = discomfort + 0.2 * wander(rng, site.days, 5) * (discomfort > -0.1)
    total_w = np.zeros((site.days, QUARTERS), np.float32)
    for hour in rng.choice(hours, rng.integers(1, 4), replace=False):
        likely = np.clip(2 * discomfort, 0, 1) * rng.uniform(0.35, 1.1) * site.at_home
        day = once_a_day(rng, likely)
        need = np.clip(discomfort[day], 0, 1.3)
        start_h = 24 * day + hour + rng.normal(0, rng.uniform(0.3, 2), len(day))
        usual_h = rng.uniform(5, 10) if hour > 21 else log_uniform(rng, 1.2, 7)
        length_h = usual_h * (0.55 + 0.5 * need) * rng.lognormal(0, rng.uniform(0.1, 0.5), len(day))
        duty = np.minimum(rng.uniform(0.2, 1) + 0.4 * need * rng.random(len(day)), 1)
        total_w += sessions(site.days, start_h, length_h, rated_w * duty)
        # It runs flat out until the room is right.
        pull_h = np.minimum(length_h, rng.uniform(QUARTER_H, 2) * (0.5 + need))
        total_w += sessions(site.days, start_h, pull_h, rated_w * (1 - duty))
    total_w *= hourly_factor(rng, site.days, rng.uniform(0, 0.25), 2)
    return np.minimum(total_w, rated_w * rng.uniform(1, 1.1))
