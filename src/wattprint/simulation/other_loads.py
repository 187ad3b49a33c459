"""Models of loads that the shipped model must learn to leave alone."""

import numpy as np
from numpy.random import Generator

from wattprint.simulation.shapes import (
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


def room_heater(rng: Generator) -> Device:
    on_s = log_uniform(rng, 60, 900)
    return _thermostatic(
        rng,
        rng.uniform(600, 3000),
        base_w=rng.choice([0, 0, 25]),
        warm_up_minutes=(4, 60),
        on_s=on_s,
        off_s=on_s * log_uniform(rng, 0.5, 4),
        minutes=(30, 400),
    )


def tumble_dryer(rng: Generator) -> Device:
    element_w = rng.uniform(1600, 2700) if rng.random() < 0.75 else rng.uniform(4000, 5500)
    motor_w = rng.uniform(120, 280)
    heating = _thermostatic(
        rng,
        element_w,
        base_w=motor_w,
        warm_up_minutes=(8, 60),
        on_s=log_uniform(rng, 60, 500),
        off_s=log_uniform(rng, 20, 200),
        minutes=(8, 60),
    )
    return lambda: np.r_[heating(), noisy(rng, flat(motor_w, rng.uniform(4, 12) * MINUTE), 0.03)]


def heat_pump_dryer(rng: Generator) -> Device:
    top_w = rng.uniform(500, 1000)

    def dry() -> np.ndarray:
        seconds = rng.uniform(60, 160) * MINUTE
        reversing = 1 - switching(rng, rng.uniform(200, 600), 10, seconds)
        return noisy(rng, ramp(0.65 * top_w, top_w, seconds) - 130 * reversing, 0.02)

    return dry


def water_heater(rng: Generator) -> Device:
    element_w = rng.uniform(1400, 3300) if rng.random() < 0.75 else rng.uniform(3500, 4800)

    def heat() -> np.ndarray:
        pieces = [flat(element_w, log_uniform(rng, 7, 130) * MINUTE)]
        for _ in range(rng.choice([0, 0, 1, 2, 3])):
            pieces.append(flat(0, log_uniform(rng, 10, 120) * MINUTE))
            pieces.append(flat(element_w, log_uniform(rng, 5, 25) * MINUTE))
        return noisy(rng, np.concatenate(pieces), 0.005)

    return heat


def compressor(rng: Generator) -> Device:
    """An air conditioner, heat pump, furnace blower or well pump."""
    running_w = log_uniform(rng, 320, 3800)
    on_s = log_uniform(rng, 4, 40) * MINUTE
    off_s = on_s * log_uniform(rng, 0.5, 4)
    excess = rng.uniform(-0.3, 0.15)

    def cycle() -> np.ndarray:
        pieces = []
        for _ in range(rng.integers(1, 12)):
            pieces.append(settling(running_w, excess, 150, on_s * rng.lognormal(0, 0.25)))
            pieces.append(flat(0, off_s * rng.lognormal(0, 0.25)))
        return noisy(rng, np.concatenate(pieces[:-1]), 0.015)

    return cycle


def drifting_load(rng: Generator) -> Device:
    """An inverter drive, or sunshine as a current clamp sees it."""
    top_w = log_uniform(rng, 150, 2000)

    def drift() -> np.ndarray:
        length = samples(log_uniform(rng, 40, 400) * MINUTE)
        knots = np.r_[0, rng.uniform(0.2, 1, int(log_uniform(rng, 2, 200))), 0]
        clouds = np.interp(np.linspace(0, len(knots) - 1, length), range(len(knots)), knots)
        return top_w * clouds * np.sin(np.linspace(0, 3.14, length)) ** rng.random()

    return drift


def car_charger(rng: Generator) -> Device:
    rated_w = rng.choice([1400, 2300, 3600, 7200]) * rng.uniform(0.95, 1.05)
    charging = _steady(rng, rated_w, (45, 360), 0.004)
    return lambda: np.r_[charging(), ramp(rated_w, 0.2 * rated_w, rng.uniform(0, 25) * MINUTE)]


def shower(rng: Generator) -> Device:
    return _steady(rng, rng.uniform(6500, 10500), (3, 15), 0.005)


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
    "oven": oven,
    "hob": hob,
    "iron": iron,
    "room_heater": room_heater,
    "tumble_dryer": tumble_dryer,
    "heat_pump_dryer": heat_pump_dryer,
    "water_heater": water_heater,
    "compressor": compressor,
    "drifting_load": drifting_load,
    "car_charger": car_charger,
    "shower": shower,
    "toaster": toaster,
    "vacuum_cleaner": vacuum_cleaner,
    "hair_dryer": hair_dryer,
    "lights": lights,
    "electronics": electronics,
}
