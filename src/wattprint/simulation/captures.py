"""Simulated voltage and current, from several brands of each type of load.

Runs and pauses last seconds, not minutes, so that a short capture holds whole duty cycles.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from wattprint.errors import WattprintError
from wattprint.io.waveforms.capture import Capture
from wattprint.io.waveforms.source import Source
from wattprint.simulation import circuits
from wattprint.simulation.shapes import log_uniform

_RATE_HZ, _MAINS_HZ, _VOLTS = 6400, 50, 230
Range = tuple[float, float]


@dataclass(frozen=True)
class Design:
    """A circuit, and the ranges from which each brand's values are drawn.

    ``inrush`` is the starting current over the steady one, and fades in ``inrush_s``. ``wavering``
    is the share by which the load changes while it runs.
    """

    circuit: Callable[..., np.ndarray]
    parts: tuple[Range, ...]
    power_w: Range
    inrush: Range = (1, 1)
    inrush_s: Range = (0.05, 0.05)
    run_s: Range = (15, 25)
    duty: Range = (0.6, 0.8)
    wavering: Range = (0.001, 0.003)


def _dimmed(voltage: np.ndarray, firing: float) -> np.ndarray:
    return circuits.phase_cut(circuits.resistive(voltage), firing)


def _hair_dryer(voltage: np.ndarray, motor_share: float) -> np.ndarray:
    return circuits.half_wave(voltage) + motor_share * circuits.universal_motor(voltage, 0.2, 0.2)


def _mixer(voltage: np.ndarray, firing: float, lag: float) -> np.ndarray:
    return circuits.phase_cut(circuits.universal_motor(voltage, lag, 0.3), firing)


_WINDING, _SERIES = ((0.35, 0.95), (0.05, 0.4)), ((0.15, 0.4), (0.15, 0.6))
DESIGNS = {
    "kettle": Design(circuits.resistive, (), (1200, 2800)),
    "iron": Design(circuits.resistive, (), (1000, 2400), run_s=(4, 9), duty=(0.25, 0.5)),
    "filament_lamp": Design(circuits.resistive, (), (25, 150), (4, 10), (0.02, 0.05)),
    "hair_dryer": Design(_hair_dryer, ((0.05, 0.3),), (500, 1400), (1, 1.2), (0.1, 0.3)),
    "dimmed_lamp": Design(_dimmed, ((0.8, 1.8),), (25, 200), (3, 8), (0.02, 0.06)),
    "fan": Design(circuits.induction_motor, _WINDING, (30, 120), (1.1, 1.6), (0.3, 0.8)),
    "fridge": Design(
        circuits.induction_motor, _WINDING, (60, 180), (4, 8), (0.08, 0.2), (8, 16), (0.3, 0.5)
    ),
    "vacuum": Design(
        circuits.universal_motor, _SERIES, (600, 1800), (2, 4), (0.1, 0.25), wavering=(0.005, 0.015)
    ),
    "mixer": Design(
        _mixer,
        ((0.5, 1.5), (0.15, 0.4)),
        (120, 700),
        (2, 3),
        (0.1, 0.2),
        (5, 15),
        wavering=(0.01, 0.025),
    ),
    "laptop": Design(
        circuits.rectifier,
        ((3, 12), (0.002, 0.012)),
        (25, 90),
        (3, 10),
        (0.01, 0.02),
        wavering=(0.01, 0.03),
    ),
    "led_lamp": Design(
        circuits.rectifier, ((0.8, 4), (0.004, 0.03)), (8, 35), (2, 6), (0.01, 0.02)
    ),
    "computer": Design(
        circuits.corrected_rectifier,
        ((0.05, 0.25), (0.05, 0.3)),
        (50, 300),
        (3, 10),
        (0.01, 0.02),
        wavering=(0.01, 0.03),
    ),
}


@dataclass(frozen=True)
class Unit:
    """One brand of one type. The same two always give the same values."""

    kind: str
    brand: int

    def draw(self, *ranges: Range) -> list[float]:
        rng = np.random.default_rng([list(DESIGNS).index(self.kind), self.brand])
        return [log_uniform(rng, *limits) for limits in ranges]

    def __post_init__(self) -> None:
        if self.kind not in DESIGNS:
            raise WattprintError(f"No {self.kind!r} is simulated; use one of {', '.join(DESIGNS)}.")


def simulate_capture(
    loads: Sequence[str], *, brand: int = 0, runs: int = 2, seed: int = 0
) -> tuple[Capture, pd.DataFrame]:
    """A 230 V capture in which each of ``loads`` runs ``runs`` times, and its true switchings.

    ``brand`` picks the loads' circuit values and habits, and ``seed`` the supply and the timing.
    The truth has ``time_s``, ``event`` and ``label``.
    """
    rng = np.random.default_rng(
        [seed, brand, *(list(DESIGNS).index(Unit(k, 0).kind) for k in loads)]
    )
    # Other customers' rectifiers flatten the supply's peaks.
    supply = np.sin(circuits.ANGLE) + sum(
        rng.uniform(0, most) * np.sin(order * circuits.ANGLE + rng.normal(turn, 0.4))
        for order, most, turn in ((3, 0.015, 0), (5, 0.025, np.pi), (7, 0.01, 0))
    )
    peak_v = 2**0.5 * _VOLTS * rng.uniform(0.97, 1.04)
    taken_s: list[float] = []
    drawn = [_run_load(Unit(kind, brand), supply, runs, taken_s, rng) for kind in loads]

    time_s = np.arange(round((max(taken_s, default=0) + 4) * _RATE_HZ)) / _RATE_HZ
    angle = 2 * np.pi * (_MAINS_HZ + rng.normal(0, 0.03)) * time_s + rng.uniform(0, 2 * np.pi)
    angle %= 2 * np.pi

    def repeat(cycle: np.ndarray) -> np.ndarray:
        return np.interp(angle, np.r_[circuits.ANGLE, 2 * np.pi], np.r_[cycle, cycle[0]])

    current = rng.normal(0, 0.004, len(time_s))
    for cycle, strength, _ in drawn:
        current += repeat(cycle * peak_v / (2**0.5 * _VOLTS)) * strength(time_s)
    voltage = peak_v * repeat(supply) - rng.uniform(0.1, 0.4) * current
    columns = {"voltage": voltage + rng.normal(0, 0.2, len(time_s)), "current": current}
    stored = Source.of_columns(columns, ["V", "A"], _RATE_HZ)
    note = "This capture is simulated."
    capture = Capture(
        "A simulated capture", _RATE_HZ, _MAINS_HZ, [note], stored, (0, 1), (1, 1), (0, 0)
    )
    truth = [
        (at_s, event, kind)
        for kind, (_, _, spans) in zip(loads, drawn, strict=True)
        for span in spans
        for at_s, event in zip(span, ("on", "off"), strict=True)
    ]
    return capture, pd.DataFrame(sorted(truth), columns=["time_s", "event", "label"])


def _run_load(
    unit: Unit, supply: np.ndarray, runs: int, taken_s: list[float], rng: np.random.Generator
) -> tuple[np.ndarray, Callable[[np.ndarray], np.ndarray], list[Range]]:
    """A unit's steady cycle in amperes, its strength against time, and when it runs."""
    design = DESIGNS[unit.kind]
    power_w, inrush, inrush_s, run_s, duty, wavering, *parts = unit.draw(
        design.power_w,
        design.inrush,
        design.inrush_s,
        design.run_s,
        design.duty,
        design.wavering,
        *design.parts,
    )
    cycle = design.circuit(supply, *parts)
    cycle = cycle * power_w / np.mean(cycle * supply * 2**0.5 * _VOLTS)

    def free_time(at_s: float) -> float:
        while any(abs(at_s - other_s) < 3 for other_s in taken_s):
            at_s += 0.5
        taken_s.append(at_s)
        return at_s

    spans, at_s = [], rng.uniform(3, 5) + 2 * len(taken_s) / runs
    for _ in range(runs):
        on_s = free_time(at_s)
        spans.append((on_s, free_time(on_s + run_s * rng.lognormal(0, 0.15))))
        at_s = spans[-1][1] + run_s * (1 / duty - 1) * rng.lognormal(0, 0.15)
    knots_s = np.arange(0, at_s, 0.15)
    knots = 1 + wavering * rng.normal(size=len(knots_s))

    def strength(time_s: np.ndarray) -> np.ndarray:
        values = np.zeros(len(time_s))
        for span in spans:
            own = slice(*time_s.searchsorted(span))
            starting = 1 + (inrush - 1) * np.exp((span[0] - time_s[own]) / inrush_s)
            values[own] = starting * np.interp(time_s[own], knots_s, knots)
        return values

    return cycle, strength, spans
