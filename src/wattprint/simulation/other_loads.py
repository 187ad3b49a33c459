"""Models of loads that the shipped model must learn to leave alone, and a plain oven and hob."""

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


def _steady(rng: Generator, power_w: float, minutes: tuple[float, float], noise: float) -> Device:
    return lambda: noisy(rng, flat(power_w, log_uniform(rng, *minutes) * MINUTE), noise)


def _thermostatic(
    rng: Generator,
    element_w: float,
    *,
    base_w: float,
    warm_up_minutes: tuple[float, float],
    on_s: float,
    off_s: float,
    minutes: tuple[float, float],
) -> Device:
    def run() -> np.ndarray:
        warm_up = flat(1, log_uniform(rng, *warm_up_minutes) * MINUTE)
        holding = 1 - switching(rng, off_s, on_s, log_uniform(rng, *minutes) * MINUTE)
        return noisy(rng, base_w + element_w * np.r_[warm_up, holding], 0.006)

    return run


def oven(rng: Generator) -> Device:
    on_s = log_uniform(rng, 20, 220)
    return _thermostatic(
        rng,
        rng.uniform(1400, 3800),
        base_w=rng.uniform(0, 90),
        warm_up_minutes=(5, 17),
        on_s=on_s,
        off_s=on_s * rng.uniform(1, 3.5),
        minutes=(10, 100),
    )


def hob(rng: Generator) -> Device:
    on_s = log_uniform(rng, 6, 50)
    return _thermostatic(
        rng,
        rng.uniform(900, 2400),
        base_w=0,
        warm_up_minutes=(0.5, 8),
        on_s=on_s,
        off_s=on_s * log_uniform(rng, 0.5, 4),
        minutes=(5, 45),
    )


def iron(rng: Generator) -> Device:
    return _thermostatic(
        rng,
        rng.uniform(1000, 2600),
        base_w=0,
        warm_up_minutes=(0.6, 1.6),
        on_s=rng.uniform(10, 30),
        off_s=rng.uniform(25, 100),
        minutes=(6, 60),
    )


def table_cooker(rng: Generator) -> Device:
    """An air fryer, sandwich grill or rice cooker."""
    on_s = log_uniform(rng, 15, 90)
    return _thermostatic(
        rng,
        rng.uniform(600, 1700),
        base_w=rng.choice([0, 30]),
        warm_up_minutes=(2, 7),
        on_s=on_s,
        off_s=on_s * log_uniform(rng, 0.5, 3),
        minutes=(2, 20),
    )


def small_motor(rng: Generator) -> Device:
    """A gas furnace's blower or a dehumidifier."""
    running_w = log_uniform(rng, 260, 750)
    on_s = log_uniform(rng, 4, 40) * MINUTE
    off_s = on_s * log_uniform(rng, 0.5, 4)
    excess = rng.uniform(-0.15, 0.15)

    def cycle() -> np.ndarray:
        pieces = []
        for _ in range(rng.integers(1, 12)):
            pieces.append(settling(running_w, excess, 150, on_s * rng.lognormal(0, 0.25)))
            pieces.append(flat(0, off_s * rng.lognormal(0, 0.25)))
        return noisy(rng, np.concatenate(pieces[:-1]), 0.015)

    return cycle


def pool_pump(rng: Generator) -> Device:
    """It primes, and then filters for the hours of its timer, perhaps at several speeds."""
    top_w = log_uniform(rng, 500, 2200)
    speeds = [1] if rng.random() < 0.65 else rng.uniform(0.15, 1, rng.integers(1, 4))
    seconds = rng.uniform(3, 10) * HOUR / len(speeds)

    def circulate() -> np.ndarray:
        filtering = [settling(top_w * speed, 0.03, 600, seconds) for speed in speeds]
        return noisy(rng, np.concatenate([flat(top_w, 3 * MINUTE), *filtering]), 0.012)

    return circulate


def well_pump(rng: Generator) -> Device:
    """It refills a pressure tank in like pulses, each with an inrush."""
    running_w = rng.uniform(550, 1900)
    fill_s = log_uniform(rng, 35, 180)

    def refill() -> np.ndarray:
        pieces = []
        for _ in range(rng.integers(1, 8)):
            power_w = ramp(running_w, running_w * 0.93, fill_s * rng.lognormal(0, 0.15))
            power_w[0] *= rng.uniform(1, 2)
            pieces += [power_w, flat(0, log_uniform(rng, 2, 90) * MINUTE)]
        return noisy(rng, np.concatenate(pieces[:-1]), 0.01)

    return refill


def drifting_load(rng: Generator) -> Device:
    """An inverter drive, or sunshine as a current clamp sees it."""
    top_w = log_uniform(rng, 150, 2000)

    def drift() -> np.ndarray:
        length = samples(log_uniform(rng, 40, 400) * MINUTE)
        knots = np.r_[0, rng.uniform(0.2, 1, int(log_uniform(rng, 2, 200))), 0]
        clouds = np.interp(np.linspace(0, len(knots) - 1, length), range(len(knots)), knots)
        return top_w * clouds * np.sin(np.linspace(0, 3.14, length)) ** rng.random()

    return drift


def toaster(rng: Generator) -> Device:
    return _steady(rng, rng.uniform(650, 1050), (1.5, 4), 0.004)


def vacuum_cleaner(rng: Generator) -> Device:
    burst = _steady(rng, rng.uniform(600, 1900), (0.7, 8), log_uniform(rng, 0.01, 0.08))
    return lambda: np.concatenate(
        [np.r_[burst(), flat(0, log_uniform(rng, 10, 200))] for _ in range(rng.integers(2, 8))]
    )


def hair_dryer(rng: Generator) -> Device:
    top_w = rng.uniform(1400, 2100)

    def blow() -> np.ndarray:
        settings = rng.choice([1, 1, 0.55, 0.55, 0], rng.integers(2, 7))
        return np.concatenate([flat(top_w * share, rng.uniform(15, 130)) for share in settings])

    return blow


def lights(rng: Generator) -> Device:
    """Lamps and circuits switched by hand over an hour or an evening."""
    lamps_w = [log_uniform(rng, 8, 260) for _ in range(6)]

    def switch() -> np.ndarray:
        total_w = flat(0, log_uniform(rng, 40, 360) * MINUTE)
        for _ in range(rng.integers(1, 9)):
            lamp = flat(lamps_w[rng.integers(6)], log_uniform(rng, 0.5, 200) * MINUTE)
            add_at(total_w, lamp, int(rng.integers(len(total_w))))
        return total_w

    return switch


def electronics(rng: Generator) -> Device:
    """A television or computer, whose draw follows what it shows."""
    usual_w = log_uniform(rng, 30, 260)
    swing = log_uniform(rng, 0.01, 0.25)

    def use() -> np.ndarray:
        scenes = rng.lognormal(0, swing, int(log_uniform(rng, 12, 250)))
        return noisy(rng, usual_w * np.repeat(scenes, rng.geometric(0.08, len(scenes))), swing / 3)

    return use


OTHER_LOADS = {
    "iron": iron,
    "table_cooker": table_cooker,
    "small_motor": small_motor,
    "pool_pump": pool_pump,
    "well_pump": well_pump,
    "drifting_load": drifting_load,
    "toaster": toaster,
    "vacuum_cleaner": vacuum_cleaner,
    "hair_dryer": hair_dryer,
    "lights": lights,
    "electronics": electronics,
}
