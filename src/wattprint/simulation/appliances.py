"""Models of the five appliances that the shipped model names.

Each function draws one unit's ratings and programme, in ranges that span the 230 V and 120 V
markets, and returns the unit.
"""

import numpy as np
from numpy.random import Generator

from wattprint.simulation.shapes import (
    HOUR,
    MINUTE,
    Device,
    add_at,
    flat,
    log_uniform,
    noisy,
    ramp,
    samples,
    settling,
    switching,
)


def kettle(rng: Generator) -> Device:
    markets = [(2500, 3100), (1750, 2450), (1350, 1750)]
    rated_w = rng.uniform(*markets[rng.choice(3, p=[0.53, 0.39, 0.08])])
    usual_litres = rng.uniform(0.5, 1.2)

    def boil() -> np.ndarray:
        litres = np.clip(usual_litres * rng.lognormal(0, 0.4), 0.2, 1.8)
        # Water's heat capacity, over a rise of 85 K, at an efficiency of 88%.
        joules = litres * 4186 * 85 / 0.88
        return noisy(rng, settling(rated_w, 0.015, 30, joules / rated_w), 0.004)

    return boil


def microwave(rng: Generator) -> Device:
    rated_w = rng.triangular(1000, 1350, 1750)
    turntable_w = rng.uniform(25, 80)
    warm_up = rng.uniform(0.02, 0.09)
    cycle_s = rng.uniform(18, 32)

    def heat() -> np.ndarray:
        pieces = []
        duty = 1 if rng.random() < 0.88 else rng.uniform(0.3, 0.8)
        for _ in range(rng.choice([1, 1, 1, 1, 1, 2, 2, 3])):
            seconds = 10 * round(log_uniform(rng, 2, 36) * (1 if duty == 1 else 2))
            magnetron = settling(rated_w - turntable_w, warm_up, 150, seconds)
            if duty < 1:
                magnetron *= switching(rng, duty * cycle_s, (1 - duty) * cycle_s, seconds, jitter=0)
            pieces += [magnetron + turntable_w, flat(0, log_uniform(rng, 6, 150))]
        return noisy(rng, np.concatenate(pieces[:-1]), 0.008)

    return heat


def dishwasher(rng: Generator) -> Device:
    """Fills, pumps and drains several times, and heats the main wash and the last rinse."""
    low_voltage = rng.random() < 0.25
    pump_w = rng.uniform(130, 450) if low_voltage else log_uniform(rng, 25, 160)
    heater_w = rng.uniform(600, 1100) if low_voltage else rng.triangular(1500, 2050, 2900)
    drain_w = pump_w * rng.uniform(0.25, 0.9)
    valve_w = rng.uniform(3, 14)
    # Some pumps feed the upper and the lower arm in turn, at two powers.
    arm_drop = rng.choice([0, rng.uniform(0.1, 0.5)])
    arm_s = rng.uniform(40, 150)
    fills = _dishwasher_programme(rng, low_voltage)
    heated_dry = rng.random() < (0.75 if low_voltage else 0.15)
    dry_s = log_uniform(rng, 5, 40) * MINUTE
    dry_w = rng.choice([2, 2, 2, 5, 18])
    dry_on_s = rng.choice([150, dry_s]) if low_voltage else rng.uniform(40, 120)

    def pumping(seconds: float) -> np.ndarray:
        arms = 1 - arm_drop * switching(rng, arm_s, arm_s, seconds, jitter=0)
        return noisy(rng, pump_w * arms, 0.04)

    def wash() -> np.ndarray:
        pieces = [flat(drain_w, 40)]
        # Each run's stages stretch or shrink together.
        minute_s = MINUTE * rng.uniform(0.85, 1.15)
        for stages in fills:
            pieces.append(flat(valve_w, rng.uniform(40, 100)))
            for stage, minutes in enumerate(stages):
                seconds = minutes * minute_s * rng.uniform(0.9, 1.1)
                pieces.append(pumping(seconds) + stage % 2 * settling(heater_w, 0.02, 300, seconds))
            pieces.append(flat(drain_w, rng.uniform(30, 90)))
        drying = flat(dry_w, dry_s)
        if heated_dry:
            off_s = 70 if low_voltage else 400
            drying += 0.9 * heater_w * switching(rng, dry_on_s, off_s, dry_s, jitter=0.02)
        return np.concatenate([*pieces, drying, flat(drain_w, 30)])

    return wash


def _dishwasher_programme(rng: Generator, low_voltage: bool) -> list[list[float]]:
    """For each fill of water, minutes without and with the heater in turn."""

    def heated(probability: float, shortest: float, longest: float) -> list[float]:
        stages = [log_uniform(rng, shortest, longest), log_uniform(rng, 1, 14)]
        return stages if rng.random() < probability else []

    prewashes = [
        [rng.uniform(2, 14), *heated(0.25, 4, 12)] for _ in range(rng.integers(2 + low_voltage))
    ]
    main = [
        log_uniform(rng, 1, 10),
        rng.uniform(7, 27),
        log_uniform(rng, 2, 50),
        *heated(0.35, 1, 12),
    ]
    rinses = [[rng.uniform(3, 9), *heated(0.12, 2, 7)] for _ in range(rng.integers(1, 3))]
    last = [rng.uniform(1, 6), rng.uniform(8, 23), log_uniform(rng, 0.3, 5)]
    return [*prewashes, main, *rinses, last]


def washing_machine(rng: Generator) -> Device:
    """Tumbles in bursts, heats unless it is hot-filled, then rinses and spins."""
    agitator = rng.random() < 0.12
    heats = not agitator and rng.random() < 0.88
    heater_w = rng.uniform(1700, 2300)
    spin_w = rng.uniform(280, 650)
    drum_w = rng.uniform(350, 600) if agitator else log_uniform(rng, 70, 280)
    turn_s = rng.uniform(8, 30)
    rest_s = rng.uniform(3, 12)
    idle_w = rng.uniform(3, 12)

    def tumble(minutes: float) -> np.ndarray:
        turning = switching(rng, turn_s, 0 if agitator else rest_s, minutes * MINUTE)
        return idle_w + noisy(rng, drum_w * turning, 0.06 if agitator else 0.3)

    def spin(minutes: float, top_w: float) -> np.ndarray:
        rising = ramp(0.4 * top_w, top_w, minutes * MINUTE * 0.6)
        return noisy(rng, np.r_[flat(35, 45), rising, flat(0.85 * top_w, minutes * 24)], 0.1)

    def wash() -> np.ndarray:
        main = tumble(rng.uniform(8, 16) if agitator else log_uniform(rng, 18, 75))
        if heats and rng.random() < 0.92:
            start = samples(rng.uniform(1, 7) * MINUTE)
            heating_s = log_uniform(rng, 4, 26) * MINUTE
            add_at(main, flat(heater_w, heating_s), start)
            start += samples(heating_s)
            for _ in range(rng.integers(0, 4)):
                start += samples(rng.uniform(3, 10) * MINUTE)
                add_at(main, flat(heater_w, rng.uniform(30, 150)), start)
        pieces = [flat(idle_w + 8, 80), main]
        for _ in range(1 if agitator else rng.integers(2, 4)):
            pieces += [spin(rng.uniform(1.5, 4), 0.7 * spin_w), flat(idle_w + 8, 80)]
            pieces.append(tumble(rng.uniform(3, 9)))
        return np.concatenate([*pieces, spin(rng.uniform(4, 11), spin_w), tumble(1)])

    return wash


def fridge(rng: Generator) -> Device:
    """A compressor on a thermostat, perhaps with a defrost heater. One run lasts two days."""
    large = rng.random() < 0.35
    running_w = rng.uniform(110, 210) if large else rng.uniform(48, 130)
    on_s = log_uniform(rng, 8, 45 if large else 75) * MINUTE
    off_s = min(on_s * log_uniform(rng, 0.6, 3.5), 170 * MINUTE)
    excess = rng.uniform(0.05, 0.35)
    decay_s = log_uniform(rng, 30, 500)
    idle_w = rng.choice([0, 0, 1, rng.uniform(2, 12)])
    defrosts = large or rng.random() < 0.2
    defrost_w = running_w * rng.uniform(1.6, 3)
    defrost_every_s = rng.uniform(10, 40) * HOUR
    inrush_probability = rng.uniform(0, 0.5)
    jitter = log_uniform(rng, 0.02, 0.25)

    def cool() -> np.ndarray:
        pieces = []
        elapsed_s = 0.0
        defrost_at_s = rng.uniform(0, defrost_every_s)
        while elapsed_s < 48 * HOUR:
            running_s, resting_s = np.array([on_s, off_s]) * rng.lognormal(0, jitter, 2)
            if defrosts and elapsed_s > defrost_at_s:
                pieces += [flat(defrost_w, rng.uniform(8, 24) * MINUTE), flat(0, 5 * MINUTE)]
                running_s *= 2.2
                defrost_at_s += defrost_every_s
            elif rng.random() < 0.07:  # warm food went in
                running_s *= rng.uniform(1.3, 2.5)
            compressor = noisy(rng, settling(running_w, excess, decay_s, running_s), 0.01)
            if rng.random() < inrush_probability:
                compressor[0] *= rng.uniform(2, 9)
            pieces += [compressor, flat(0, resting_s)]
            elapsed_s += running_s + resting_s
        return np.concatenate(pieces) + idle_w

    return cool


APPLIANCES = {
    "kettle": kettle,
    "microwave": microwave,
    "dishwasher": dishwasher,
    "washing_machine": washing_machine,
    "fridge": fridge,
}
