"""Models of dryers, cookers, water heaters and car chargers, in 230 V and 120/240 V homes.

As for the small appliances, each function draws one unit's ratings and returns the unit.
"""

import numpy as np
from numpy.random import Generator

from wattprint.simulation.other_loads import hob, oven
from wattprint.simulation.shapes import (
    HOUR,
    MINUTE,
    Design,
    Device,
    add_at,
    flat,
    log_uniform,
    noisy,
    on_mains,
    one_of,
    ramp,
    samples,
    settling,
    switching,
    wandering,
)


def tumble_dryer(rng: Generator) -> Device:
    return one_of(rng, {_european_dryer: 0.42, _american_dryer: 0.42, _heat_pump_dryer: 0.16})


def _european_dryer(rng: Generator) -> Device:
    """Its thermostat may cut only one of two elements, and its drum may stop to reverse."""
    element_w = rng.uniform(1600, 2700)
    motor_w = rng.uniform(110, 280)
    uncut_share = rng.choice([0, rng.uniform(0.3, 0.65)])
    on_s = log_uniform(rng, 50, 600)
    off_s = log_uniform(rng, 20, 240)
    turn_s = log_uniform(rng, 60, 600)
    reversal_s = rng.choice([0, log_uniform(rng, 5, 40)])
    cool_down = _cool_down(rng, motor_w)

    def dry() -> np.ndarray:
        holding = 1 - switching(rng, off_s, on_s, log_uniform(rng, 6, 70) * MINUTE)
        heat = np.r_[flat(1, log_uniform(rng, 8, 70) * MINUTE), np.maximum(holding, uncut_share)]
        turning = switching(rng, turn_s, reversal_s, 5 * HOUR, jitter=0.01)[: len(heat)]
        power_w = noisy(rng, motor_w * np.ones(len(heat)), 0.05) + element_w * heat
        return on_mains(rng, np.r_[power_w * turning, cool_down()])

    return dry


def _american_dryer(rng: Generator) -> Device:
    """One 240 V element, which is on for less of each cycle as the load dries."""
    element_w = rng.triangular(3400, 5100, 6000)
    motor_w = rng.uniform(170, 380)
    on_s = log_uniform(rng, 40, 300)
    off_s = log_uniform(rng, 35, 240)
    cool_down = _cool_down(rng, motor_w)

    def dry() -> np.ndarray:
        heat = [flat(1, log_uniform(rng, 3, 40) * MINUTE)]
        cycles = int(rng.uniform(8, 55) * MINUTE / (on_s + off_s)) + 1
        for wetness in np.geomspace(rng.uniform(1, 2), rng.uniform(0.4, 1), cycles):
            heat.append(flat(0, off_s * rng.lognormal(0, 0.1) / wetness**0.4))
            heat.append(flat(1, on_s * rng.lognormal(0, 0.1) * wetness))
        return on_mains(rng, np.r_[motor_w + element_w * np.concatenate(heat), cool_down()])

    return dry


def _heat_pump_dryer(rng: Generator) -> Device:
    top_w = rng.uniform(450, 1050)
    motor_w = rng.uniform(90, 170)
    turn_s = rng.uniform(150, 700)
    cool_down = _cool_down(rng, motor_w)

    def dry() -> np.ndarray:
        seconds = rng.uniform(60, 190) * MINUTE
        warming_w = settling(top_w, -rng.uniform(0.25, 0.45), rng.uniform(10, 50) * MINUTE, seconds)
        reversing = 1 - switching(rng, turn_s, 12, seconds, jitter=0.02)
        return np.r_[noisy(rng, warming_w - motor_w * reversing, 0.02), cool_down()]

    return dry


def _cool_down(rng: Generator, motor_w: float) -> Device:
    """The drum alone, and in some units a turn now and then against creases."""
    seconds = log_uniform(rng, 2, 12) * MINUTE
    guards_creases = rng.random() < 0.35
    rest_s = log_uniform(rng, 40, 400)

    def cool() -> np.ndarray:
        turning = flat(1, seconds)
        if guards_creases:
            turns = switching(rng, 12, rest_s, log_uniform(rng, 3, 50) * MINUTE, jitter=0.01)
            turning = np.r_[turning, turns]
        return noisy(rng, motor_w * turning, 0.03)

    return cool


def cooking(rng: Generator) -> Device:
    """A cooker. One run is a meal: the oven, some of the hob's rings, or both."""
    bake = one_of(rng, {oven: 0.3, _two_element_oven: 0.7})
    ring_model = rng.choice(3, p=[0.2, 0.5, 0.3])
    rings = [(hob, _regulated_ring, _induction_ring)[ring_model](rng) for _ in range(3)]
    has_electric_hob = rng.random() < 0.75

    def cook() -> np.ndarray:
        uses_oven = not has_electric_hob or rng.random() < 0.5
        runs = [bake()] if uses_oven else []
        if has_electric_hob:
            count = rng.choice(4, p=[0.5, 0.3, 0.15, 0.05] if uses_oven else [0, 0.55, 0.33, 0.12])
            runs += [rings[ring]() for ring in rng.permutation(3)[:count]]
        total_w = np.zeros(max(map(len, runs)) + samples(10 * MINUTE))
        for run_w in runs:
            add_at(total_w, run_w, int(rng.integers(len(total_w) - len(run_w))))
        return on_mains(rng, total_w)

    return cook


def _two_element_oven(rng: Generator) -> Device:
    """It may preheat with both elements, and then needs less and less as its walls warm."""
    american = rng.random() < 0.4
    element_w = rng.uniform(2200, 4200) if american else rng.uniform(1300, 2900)
    second_w = element_w * rng.choice([1, rng.uniform(0.6, 1.5)])
    preheat_w = element_w * rng.choice([1, 1, rng.uniform(1.1, 1.7)])
    fan_w = rng.choice([0, rng.uniform(25, 110)], p=[0.25, 0.75])
    cycle_s = log_uniform(rng, 70, 600) if american else log_uniform(rng, 25, 480)
    usual_duty = rng.uniform(0.2, 0.5)

    def bake() -> np.ndarray:
        pieces = [flat(preheat_w, log_uniform(rng, 4, 17) * MINUTE)]
        cycles = int(log_uniform(rng, 10, 120) * MINUTE / cycle_s) + 1
        excess = rng.uniform(0, 1.2) * np.exp(-np.arange(cycles) * cycle_s / 900)
        for duty in np.minimum(usual_duty * (1 + excess), 0.9):
            on_s = duty * cycle_s * rng.lognormal(0, 0.12)
            if rng.random() < cycle_s / 2400:  # the door was opened
                on_s += rng.uniform(30, 180)
            pieces.append(flat(0, (1 - duty) * cycle_s * rng.lognormal(0, 0.1)))
            pieces += [flat(element_w, 0.7 * on_s), flat(second_w, 0.3 * on_s)]
        cooling_w = flat(0.4 * fan_w, log_uniform(rng, 1, 25) * MINUTE)
        return np.r_[fan_w + np.concatenate(pieces), cooling_w]

    return bake


def _regulated_ring(rng: Generator) -> Device:
    """A coil or radiant ring, which its knob switches on for a share of each short cycle."""
    ring_w = rng.uniform(950, 2700)
    cycle_s = log_uniform(rng, 12, 100)

    def heat() -> np.ndarray:
        pieces = [flat(1, log_uniform(rng, 0.5, 8) * MINUTE)]
        for duty in np.sort(rng.uniform(0.1, 0.85, rng.integers(1, 4)))[::-1]:
            seconds = log_uniform(rng, 2, 25) * MINUTE
            pieces.append(1 - switching(rng, (1 - duty) * cycle_s, duty * cycle_s, seconds))
        return ring_w * np.concatenate(pieces)

    return heat


def _induction_ring(rng: Generator) -> Device:
    """Steady at each setting, but for the lowest, at which it pulses."""
    top_w = rng.uniform(1400, 3300)
    least_w = rng.uniform(300, 800)

    def heat() -> np.ndarray:
        pieces = [flat(top_w * rng.uniform(0.6, 1), log_uniform(rng, 1.5, 8) * MINUTE)]
        for _ in range(rng.integers(1, 6)):
            power_w = top_w * log_uniform(rng, 0.1, 0.8)
            seconds = log_uniform(rng, 1, 18) * MINUTE
            duty = min(power_w / least_w, 1)
            pulses = switching(rng, 9 * duty, 9 * (1 - duty), seconds, jitter=0.02)
            pieces.append(max(power_w, least_w) * pulses)
        return noisy(rng, np.concatenate(pieces), 0.02)

    return heat


def water_heater(rng: Generator) -> Device:
    """One run is most of a day, with all the heating that falls in it."""
    models: dict[Design, float] = {
        _tank: 0.45,
        _timed_tank: 0.17,
        _heat_pump_tank: 0.08,
        _shower: 0.22,
        _flow: 0.08,
    }
    return one_of(rng, models)


def _scattered(rng: Generator, runs: list[np.ndarray]) -> np.ndarray:
    """These runs in any order, over about sixteen hours."""
    pauses_s = rng.dirichlet(np.full(len(runs), 0.8)) * 16 * HOUR + 2 * MINUTE
    pieces = []
    for place, pause_s in zip(rng.permutation(len(runs)), pauses_s, strict=True):
        pieces += [runs[place], flat(0, pause_s)]
    return on_mains(rng, np.concatenate(pieces[:-1]))


def _tank(rng: Generator) -> Device:
    """A thermostat makes up its standing loss in like pulses, and each draw in a longer one."""
    markets = [(900, 1600), (1600, 3300), (3300, 5600)]
    element_w = rng.uniform(*markets[rng.choice(3, p=[0.14, 0.36, 0.5])])
    top_up_s = max(log_uniform(rng, 0.2, 0.9) * 1000 * HOUR / element_w, 3.5 * MINUTE)
    top_ups = rng.uniform(0.5, 5)
    draws = rng.uniform(1, 5)

    def heat() -> np.ndarray:
        lengths_s = list(top_up_s * rng.lognormal(0, 0.12, rng.poisson(top_ups)))
        for _ in range(1 + rng.poisson(draws - 1)):
            lengths_s.append(top_up_s + log_uniform(rng, 0.1, 5) * 1000 * HOUR / element_w)
        return _scattered(rng, [flat(element_w, seconds) for seconds in lengths_s])

    return heat


def _timed_tank(rng: Generator) -> Device:
    """It recovers a day's use at once, and tops up while its timer stays on."""
    element_w = rng.uniform(1200, 3600) if rng.random() < 0.85 else rng.uniform(3600, 4900)
    usual_kwh = log_uniform(rng, 2, 10)
    top_up_s = log_uniform(rng, 5, 20) * MINUTE
    rest_s = log_uniform(rng, 20, 150) * MINUTE

    def heat() -> np.ndarray:
        pieces = [flat(element_w, usual_kwh * rng.lognormal(0, 0.3) * 1000 * HOUR / element_w)]
        for _ in range(rng.choice([0, 0, 1, 2, 3])):
            pieces.append(flat(0, rest_s * rng.lognormal(0, 0.25)))
            pieces.append(flat(element_w, top_up_s * rng.lognormal(0, 0.2)))
        return on_mains(rng, np.r_[np.concatenate(pieces), flat(0, 6 * HOUR)])

    return heat


def _heat_pump_tank(rng: Generator) -> Device:
    """Its compressor works harder as the water warms, and an element may help it."""
    top_w = rng.uniform(350, 900)
    booster_w = rng.choice([0, 1500, 4500])

    def recover() -> np.ndarray:
        power_w = ramp(rng.uniform(0.65, 0.85) * top_w, top_w, log_uniform(rng, 1, 5) * HOUR)
        if rng.random() < 0.25:
            add_at(power_w, flat(booster_w, log_uniform(rng, 8, 40) * MINUTE), samples(600))
        return noisy(rng, power_w, 0.008)

    return lambda: _scattered(rng, [recover() for _ in range(rng.integers(1, 4))])


def _shower(rng: Generator) -> Device:
    rated_w = rng.uniform(6500, 10_800)

    def wash() -> np.ndarray:
        setting = 1 if rng.random() < 0.9 else 0.55
        seconds = log_uniform(rng, 2.5, 20) * MINUTE
        return setting * rated_w * switching(rng, log_uniform(rng, 200, 5000), 25, seconds)

    return lambda: _scattered(rng, [wash() for _ in range(rng.integers(1, 5))])


def _flow(rng: Generator) -> Device:
    """A three-phase heater without a tank, whose power follows the tap."""
    rated_w = rng.uniform(11_000, 24_000)

    def draw_water() -> np.ndarray:
        seconds = log_uniform(rng, 15, 100) if rng.random() < 0.65 else rng.uniform(180, 800)
        power_w = flat(rated_w * rng.uniform(0.35, 1), seconds)
        return power_w * wandering(rng, len(power_w), 0.08, MINUTE)

    return lambda: _scattered(rng, [draw_water() for _ in range(rng.integers(3, 14))])


def car_charger(rng: Generator) -> Device:
    """A steady current, which may taper as the battery fills, or follow spare solar power."""
    ratings_w = [1400, 1850, 2300, 2900, 3300, 3650, 3650, 5700, 6600, 7200, 7200, 7700, 9600]
    rated_w = rng.choice([*ratings_w, 11_000, 11_000]) * rng.uniform(0.96, 1.04)
    taper_s = log_uniform(rng, 3, 60) * MINUTE
    taper_steps = rng.choice([3, 6, 1000])
    follows_sun = rated_w > 3000 and rng.random() < 0.1
    ripple = log_uniform(rng, 0.001, 0.012)

    def charge() -> np.ndarray:
        hours = np.clip(log_uniform(rng, 4, 55) * 1000 / rated_w, 0.6, 14)
        power_w = flat(rated_w, hours * HOUR)
        if follows_sun:
            spare_w = 0.6 * rated_w * wandering(rng, len(power_w), 0.4, log_uniform(rng, 200, 3000))
            power_w = np.clip(230 * np.round(spare_w / 230), 1400, rated_w)
        if rng.random() < 0.2:
            pause = int(rng.integers(len(power_w)))
            power_w[pause : pause + samples(log_uniform(rng, 0.5, 30) * MINUTE)] = 0
        pieces = [ramp(0.2 * rated_w, rated_w, log_uniform(rng, 6, 70)), power_w]
        if rng.random() < 0.6:
            falling = np.geomspace(1, rng.uniform(0.1, 0.5), samples(taper_s))
            pieces.append(power_w[-1] * np.ceil(falling * taper_steps) / taper_steps)
        return on_mains(rng, noisy(rng, np.concatenate(pieces), ripple))

    return charge
