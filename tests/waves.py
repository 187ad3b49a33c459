"""Mains waveforms with known answers."""

import numpy as np

# Each load is its harmonics: order to (RMS amperes, lag in radians).
HEATER = {1: (4.0, 0.0)}
MOTOR = {1: (1.0, 0.7), 3: (0.08, 0.3)}
CHARGER = {1: (0.2, -0.2), 3: (0.18, 3.0), 5: (0.15, -0.3), 7: (0.1, 2.7)}


def mains(seconds, loads, *, rate_hz=10_000, mains_hz=50, volts=230, drift_hz=0.0, seed=0):
    """Voltage and current. ``loads`` are (harmonics, on at, off at), in seconds."""
    rng = np.random.default_rng(seed)
    time_s = np.arange(round(seconds * rate_hz)) / rate_hz
    cycles = mains_hz * time_s + drift_hz * time_s**2 / (2 * seconds)
    angle = 2 * np.pi * cycles + rng.uniform(0, 6)
    current = rng.normal(0, 0.002, len(time_s))
    for harmonics, on_s, off_s in loads:
        current += ((on_s <= time_s) & (time_s < off_s)) * wave(harmonics, angle)
    return volts * 2**0.5 * np.sin(angle) + rng.normal(0, 0.3, len(time_s)), current


def wave(harmonics, angle):
    return sum(
        2**0.5 * amperes * np.sin(order * angle - lag)
        for order, (amperes, lag) in harmonics.items()
    )


def save(path, voltage, current, rate_hz=10_000):
    np.savez(path, voltage=voltage, current=current, rate_hz=rate_hz)
    return path
