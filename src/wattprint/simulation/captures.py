"""Simulated voltage and current, from several brands of each type of load.

Runs and pauses last seconds, not minutes, so that a short capture holds whole duty cycles.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.random import Generator

from wattprint.errors import WattprintError, check_positive, option
from wattprint.io.waveforms.capture import Capture
from wattprint.io.waveforms.source import Source
from wattprint.simulation.circuits import ANGLE
from wattprint.simulation.designs import DESIGNS, Product, draw_product, number_of

_RATE_HZ = 6400
_MAINS_HZ = 50
_NOMINAL_V = 230
# Other customers' rectifiers flatten the supply's peaks: (order, largest share, usual phase).
_SUPPLY_HARMONICS = ((3, 0.015, 0), (5, 0.025, np.pi), (7, 0.01, 0))
_LEAST_APART_S = 3
_FLUCTUATION_PERIOD_S = 0.15


@dataclass(frozen=True)
class _Load:
    """A product, when it runs, and its level about 1 at the times ``knots_s``."""

    product: Product
    runs_s: list[tuple[float, float]]
    knots_s: np.ndarray
    levels: np.ndarray

    def cycle_a(self, supply: np.ndarray) -> np.ndarray:
        """One steady cycle of current at the nominal voltage."""
        shape = self.product.circuit(supply, *self.product.parts)
        return shape * self.product.power_w / np.mean(shape * supply * 2**0.5 * _NOMINAL_V)

    def envelope(self, time_s: np.ndarray) -> np.ndarray:
        """The current as a multiple of the steady one."""
        envelope = np.zeros(len(time_s))
        for on_s, off_s in self.runs_s:
            running = slice(*time_s.searchsorted([on_s, off_s]))
            fading = np.exp((on_s - time_s[running]) / self.product.inrush_s)
            level = np.interp(time_s[running], self.knots_s, self.levels)
            envelope[running] = (1 + (self.product.inrush - 1) * fading) * level
        return envelope


def simulate_capture(
    loads: Sequence[str], *, brand: int = 0, runs: int = 2, seed: int = 0
) -> tuple[Capture, pd.DataFrame]:
    """Simulate a capture of 230 V mains on which some loads switch on and off.

    Parameters
    ----------
    loads
        Types of load, from ``kettle``, ``iron``, ``filament_lamp``, ``hair_dryer``,
        ``dimmed_lamp``, ``fan``, ``fridge``, ``vacuum``, ``mixer``, ``laptop``, ``led_lamp`` and
        ``computer``.
    brand
        Picks the loads' circuit values and habits.
    runs
        How many times each load runs.
    seed
        Picks the supply and the timing.

    Returns
    -------
    capture : Capture
        The voltage and current, at 6,400 samples a second.
    truth : pandas.DataFrame
        ``time_s``, ``event`` and ``label`` of each switching.

    Examples
    --------
    >>> import wattprint
    >>> capture, truth = wattprint.simulate_capture(["fridge", "laptop"], runs=1)
    >>> truth[["event", "label"]]
      event   label
    0    on  fridge
    1    on  laptop
    2   off  fridge
    3   off  laptop
    """
    check_positive(runs=runs)
    for kind in loads:
        if kind not in DESIGNS:
            raise WattprintError(
                f"No {kind!r} is simulated; give {option('loads')} from {', '.join(DESIGNS)}."
            )
    rng = np.random.default_rng([seed, brand, *map(number_of, loads)])
    supply = _draw_supply(rng)
    peak_v = 2**0.5 * _NOMINAL_V * rng.uniform(0.97, 1.04)
    switchings_s: list[float] = []
    scheduled = [_schedule(rng, draw_product(kind, brand), runs, switchings_s) for kind in loads]

    duration_s = max(switchings_s, default=0) + 4
    time_s = np.arange(round(duration_s * _RATE_HZ)) / _RATE_HZ
    frequency_hz = _MAINS_HZ + rng.normal(0, 0.03)
    angle = (2 * np.pi * frequency_hz * time_s + rng.uniform(0, 2 * np.pi)) % (2 * np.pi)
    current_a = rng.normal(0, 0.004, len(time_s))
    for load in scheduled:
        cycle_a = load.cycle_a(supply) * peak_v / (2**0.5 * _NOMINAL_V)
        current_a += _repeat(cycle_a, angle) * load.envelope(time_s)
    supply_ohms = rng.uniform(0.1, 0.4)
    voltage_v = peak_v * _repeat(supply, angle) - supply_ohms * current_a
    voltage_v += rng.normal(0, 0.2, len(time_s))

    waves = {"voltage": voltage_v, "current": current_a}
    capture = Capture(
        source="A simulated capture",
        rate_hz=_RATE_HZ,
        mains_hz=_MAINS_HZ,
        assumptions=["This capture is simulated."],
        stored=Source.of_columns(waves, ["V", "A"], _RATE_HZ),
        places=(0, 1),
        scales=(1, 1),
        offsets=(0, 0),
    )
    truth = []
    for kind, load in zip(loads, scheduled, strict=True):
        for on_s, off_s in load.runs_s:
            truth += [(on_s, "on", kind), (off_s, "off", kind)]
    return capture, pd.DataFrame(sorted(truth), columns=["time_s", "event", "label"])


def _draw_supply(rng: Generator) -> np.ndarray:
    """One cycle of voltage whose fundamental peaks at 1."""
    harmonics = (
        rng.uniform(0, largest_share) * np.sin(order * ANGLE + rng.normal(phase, 0.4))
        for order, largest_share, phase in _SUPPLY_HARMONICS
    )
    return np.sin(ANGLE) + sum(harmonics)


def _schedule(rng: Generator, product: Product, runs: int, switchings_s: list[float]) -> _Load:
    """Draw a product's runs clear of ``switchings_s``, and add its own to that list."""
    runs_s = []
    next_s = rng.uniform(3, 5) + 2 * len(switchings_s) / runs
    for _ in range(runs):
        on_s = _reserve(next_s, switchings_s)
        off_s = _reserve(on_s + product.run_s * rng.lognormal(0, 0.15), switchings_s)
        runs_s.append((on_s, off_s))
        next_s = off_s + product.run_s * (1 / product.duty - 1) * rng.lognormal(0, 0.15)
    knots_s = np.arange(0, next_s, _FLUCTUATION_PERIOD_S)
    levels = 1 + product.fluctuation * rng.normal(size=len(knots_s))
    return _Load(product, runs_s, knots_s, levels)


def _reserve(time_s: float, switchings_s: list[float]) -> float:
    while any(abs(time_s - other_s) < _LEAST_APART_S for other_s in switchings_s):
        time_s += 0.5
    switchings_s.append(time_s)
    return time_s


def _repeat(cycle: np.ndarray, angle: np.ndarray) -> np.ndarray:
    return np.interp(angle, np.r_[ANGLE, 2 * np.pi], np.r_[cycle, cycle[0]])
