"""Solar panels, and a home battery."""

import numpy as np
from numpy.random import Generator

from wattprint.simulation.seasons.control import QUARTER_H, QUARTERS, lagged, window
from wattprint.simulation.seasons.site import Site
from wattprint.simulation.shapes import log_uniform


def solar_panels(rng: Generator, site: Site, peak_w: float) -> np.ndarray:
    """One or two roofs of any pitch and bearing, with a horizon, heat losses and an inverter."""
    sun = site.sun
    up = np.maximum(sun.up, 0)
    # Meinel's law for direct sunshine through the air mass.
    direct = 1.25 * 0.7 ** ((up + 0.03) ** -0.678) * (up > 0)
    direct *= np.clip((site.clearness - 0.25) / 0.75, 0, None)
    horizon = np.where(sun.east > 0, *rng.uniform(0, 0.3, 2) * (rng.random(2) < 0.6))
    direct *= np.clip((sun.up - horizon) / 0.08, 0.1, 1)
    scattered = up * np.minimum(site.clearness, 0.42 - 0.3 * site.clearness.clip(0, 1))
    bearing = np.radians(180 * (site.latitude >= 0) + rng.normal(0, 40))
    bearings = [bearing] if rng.random() < 0.7 else [bearing - np.pi / 2, bearing + np.pi / 2]
    pitch = np.radians(rng.uniform(5, 45))
    light = scattered
    for facing in bearings:
        sideways = float(np.sin(facing)) * sun.east + float(np.cos(facing)) * sun.north
        incidence = float(np.cos(pitch)) * sun.up + float(np.sin(pitch)) * sideways
        light = light + direct * np.maximum(incidence, 0) / len(bearings)
    power_w = peak_w * light * (0.93 - 0.004 * (site.temperature_c + 25 * light - 25))
    snowed_over = lagged(site.temperature_c.mean(axis=1), 2) < rng.uniform(-8, -1)
    power_w *= np.where(snowed_over & (rng.random(site.days) < 0.6), 0.05, 1)[:, None]
    return np.minimum(power_w, peak_w * rng.uniform(0.65, 1.1))


def with_battery(rng: Generator, net_w: np.ndarray) -> np.ndarray:
    """The grid's flow once a battery stores the surplus, or cheap night power, for later."""
    capacity_wh = log_uniform(rng, 3500, 20_000)
    most_w = rng.uniform(2000, 6000)
    wanted_w = np.clip(-net_w, -most_w, most_w)
    if rng.random() < 0.3 or net_w.min() >= 0:
        cheap = window(rng.integers(46, 52) / 2, rng.uniform(3, 6)) > 0
        dull = net_w.mean(axis=1, keepdims=True) > 0
        wanted_w = np.where(cheap & dull, most_w, wanted_w)
    taken_w = np.empty(net_w.shape, np.float32)
    stored_wh = np.zeros(len(net_w))
    # All days run side by side; the second pass starts each with what the one before had left.
    for _ in range(2):
        stored_wh = np.roll(stored_wh, 1)
        for quarter in range(QUARTERS):
            after_wh = np.clip(stored_wh + wanted_w[:, quarter] * QUARTER_H, 0, capacity_wh)
            taken_w[:, quarter] = (after_wh - stored_wh) / QUARTER_H
            stored_wh = after_wh
    # It follows the home a moment late, so a little always crosses the meter.
    slip_w = log_uniform(rng, 2, 120) * rng.normal(rng.uniform(-0.5, 1.5), 1, net_w.shape)
    return net_w + taken_w + slip_w * (taken_w != 0)
