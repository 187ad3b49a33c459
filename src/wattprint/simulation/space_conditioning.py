"""Models of what heats or cools rooms. One run is a spell of use, from an hour to over a day."""

import numpy as np
from numpy.random import Generator

from wattprint.simulation.shapes import (
    HOUR,
    MINUTE,
    STEP_S,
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


def space_conditioning(rng: Generator) -> Device:
    models: dict[Design, float] = {
        _room_heaters: 0.2,
        _storage_heaters: 0.09,
        _central_unit: 0.32,
        _room_air_conditioner: 0.1,
        _inverter_heat_pump: 0.25,
        _electric_furnace: 0.04,
    }
    return one_of(rng, models)


def _spell_s(rng: Generator) -> float:
    return log_uniform(rng, 3, 30) * HOUR


def _thermostat(rng: Generator, cycle: Device, seconds: float) -> np.ndarray:
    """Cycles, with rests between them that follow a slowly changing demand."""
    duty = rng.uniform(0.12, 0.8)
    pieces = []
    length = 0
    while length < samples(seconds):
        running_w = cycle()
        duty = float(np.clip(duty * rng.lognormal(0, 0.15), 0.08, 0.9))
        rest_s = np.clip(len(running_w) * STEP_S * (1 / duty - 1), 3 * MINUTE, 3 * HOUR)
        pieces += [running_w, flat(0, rest_s)]
        length += len(running_w) + samples(rest_s)
    return np.concatenate(pieces[:-1])


def _room_heaters(rng: Generator) -> Device:
    """Portable, panel or baseboard heaters, each on a thermostat of its own."""
    elements_w = rng.uniform(500, 2500, rng.choice([1, 1, 1, 2, 3, 5]))
    cycle_s = log_uniform(rng, 100, 2400) if rng.random() < 0.88 else rng.uniform(15, 60)

    def heat() -> np.ndarray:
        seconds = _spell_s(rng) / (2 if len(elements_w) == 1 else 1)
        total_w = flat(0, seconds)
        for element_w in elements_w:
            on_s = cycle_s * rng.uniform(0.15, 0.75)
            off_s = cycle_s * rng.uniform(0.8, 1.2) - 0.8 * on_s
            holding = 1 - switching(rng, off_s, on_s, seconds)
            heating = np.r_[flat(1, log_uniform(rng, 5, 120) * MINUTE), holding]
            add_at(total_w, element_w * heating, int(rng.integers(len(total_w) // 6)))
        return on_mains(rng, total_w)

    return heat


def _storage_heaters(rng: Generator) -> Device:
    """They start together when the cheap hours do, and drop out one by one as they fill."""
    elements_w = rng.choice([850, 1700, 2550, 3400], rng.integers(1, 6), p=[0.2, 0.35, 0.3, 0.15])
    cheap_s = rng.uniform(5, 8) * HOUR

    def charge() -> np.ndarray:
        total_w = flat(0, cheap_s)
        for element_w in elements_w:
            on_s = log_uniform(rng, 4, 30) * MINUTE
            holding = 1 - switching(rng, on_s * rng.uniform(1, 5), on_s, cheap_s)
            add_at(total_w, element_w * np.r_[flat(1, rng.uniform(0.2, 1) * cheap_s), holding], 0)
        return on_mains(rng, np.r_[total_w, flat(0, 5 * HOUR)])

    return charge


def _central_unit(rng: Generator) -> Device:
    """A fixed-speed compressor, with a blower or pump that runs on, and perhaps backup heat."""
    compressor_w = log_uniform(rng, 1100, 5000)
    blower_w = compressor_w * rng.uniform(0.04, 0.28)
    run_on_s = rng.choice([6, rng.uniform(30, 150)], p=[0.3, 0.7])
    usual_s = log_uniform(rng, 5, 45) * MINUTE
    excess = rng.uniform(-0.3, 0.08)
    decay_s = log_uniform(rng, 40, 600)
    first_stage = rng.choice([1, rng.uniform(0.6, 0.8)], p=[0.75, 0.25])
    backup_w = rng.choice([0, rng.uniform(3000, 10_000)], p=[0.75, 0.25])

    def cycle() -> np.ndarray:
        seconds = usual_s * rng.lognormal(0, 0.25)
        if rng.random() < 0.08:  # after a setback, or at the peak of the day
            seconds *= rng.uniform(2, 10)
        power_w = settling(compressor_w, excess, decay_s, seconds)
        power_w[: samples(10 * MINUTE)] *= first_stage
        power_w[0] *= rng.choice([1, rng.uniform(1, 2.5)])
        if rng.random() < 0.2:
            backing_w = flat(backup_w, log_uniform(rng, 2, 15) * MINUTE)
            add_at(power_w, backing_w, int(rng.integers(len(power_w))))
        return blower_w + np.r_[flat(0, 12), power_w, flat(0, run_on_s)]

    def condition() -> np.ndarray:
        power_w = _thermostat(rng, cycle, _spell_s(rng))
        return noisy(rng, power_w * wandering(rng, len(power_w), 0.05, 2 * HOUR), 0.008)

    return condition


def _room_air_conditioner(rng: Generator) -> Device:
    compressor_w = log_uniform(rng, 420, 2200)
    fan_w = rng.choice([0, rng.uniform(40, 160)])
    usual_s = log_uniform(rng, 3, 40) * MINUTE
    excess = rng.uniform(-0.3, -0.03)

    def cycle() -> np.ndarray:
        seconds = usual_s * rng.lognormal(0, 0.3) * rng.choice([1, 6], p=[0.9, 0.1])
        return settling(compressor_w, excess, 120, seconds)

    def cool() -> np.ndarray:
        power_w = fan_w + _thermostat(rng, cycle, 0.6 * _spell_s(rng))
        return noisy(rng, power_w * wandering(rng, len(power_w), 0.04, HOUR), 0.012)

    return cool


def _inverter_heat_pump(rng: Generator) -> Device:
    """It follows the demand down to its least speed, cycles below that, and stops to defrost."""
    top_w = log_uniform(rng, 900, 4500)
    least_w = top_w * rng.uniform(0.18, 0.4)
    pump_w = rng.uniform(15, 120)
    speed_step_w = top_w * rng.choice([0.002, rng.uniform(0.03, 0.12)])
    hunting = log_uniform(rng, 0.04, 0.3)
    hunting_s = log_uniform(rng, 3, 40) * MINUTE
    usual_s = log_uniform(rng, 15, 240) * MINUTE

    def condition() -> np.ndarray:
        demand_w = rng.uniform(least_w, 0.8 * top_w)
        frosty = rng.random() < 0.3

        def cycle() -> np.ndarray:
            seconds = rng.uniform(35, 100) * MINUTE if frosty else usual_s * rng.lognormal(0, 0.5)
            wanted_w = settling(demand_w, rng.uniform(-0.3, 1), rng.uniform(200, 1500), seconds)
            wanted_w *= wandering(rng, len(wanted_w), hunting, hunting_s)
            power_w = np.clip(speed_step_w * np.round(wanted_w / speed_step_w), least_w, top_w)
            return np.r_[ramp(0.3 * least_w, power_w[0], log_uniform(rng, 30, 400)), power_w]

        seconds = _spell_s(rng)
        if not frosty:
            return noisy(rng, pump_w + _thermostat(rng, cycle, seconds), 0.012)
        pieces = []
        for _ in range(int(seconds / HOUR)):
            defrost_w = ramp(least_w, rng.uniform(least_w, top_w), rng.uniform(2, 7) * MINUTE)
            pieces += [cycle(), flat(0, 50), defrost_w, flat(0, 70)]
        return noisy(rng, pump_w + np.concatenate(pieces), 0.012)

    return condition


def _electric_furnace(rng: Generator) -> Device:
    """A blower, and banks of elements that a sequencer brings in one after another."""
    bank_w = rng.uniform(3500, 5200)
    banks = rng.integers(2, 5)
    blower_w = rng.uniform(250, 700)
    usual_s = log_uniform(rng, 4, 20) * MINUTE

    def cycle() -> np.ndarray:
        seconds = usual_s * rng.lognormal(0, 0.25)
        power_w = flat(blower_w, seconds + 2 * MINUTE)
        for bank in range(banks):
            add_at(power_w, flat(bank_w, seconds), 3 * bank)
        return power_w

    return lambda: on_mains(rng, _thermostat(rng, cycle, _spell_s(rng)))
