"""The types of load whose waveforms are simulated: a circuit each, and its brands' values."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from wattprint.simulation import circuits
from wattprint.simulation.shapes import log_uniform

Range = tuple[float, float]


@dataclass(frozen=True)
class Design:
    """A circuit, and the ranges from which each brand's values are drawn.

    ``parts`` are the circuit's arguments after the voltage. ``inrush`` is the starting current
    over the steady one, and fades in ``inrush_s``. ``fluctuation`` is the share by which the load
    changes while it runs.
    """

    circuit: Callable[..., np.ndarray]
    power_w: Range
    parts: tuple[Range, ...] = ()
    inrush: Range = (1, 1)
    inrush_s: Range = (0.05, 0.05)
    run_s: Range = (15, 25)
    duty: Range = (0.6, 0.8)
    fluctuation: Range = (0.001, 0.003)


@dataclass(frozen=True)
class Product:
    """One brand of one type: a value from each of its design's ranges."""

    circuit: Callable[..., np.ndarray]
    power_w: float
    inrush: float
    inrush_s: float
    run_s: float
    duty: float
    fluctuation: float
    parts: list[float]


_INDUCTION_PARTS = ((0.35, 0.95), (0.05, 0.4))
# A type's place in this table seeds its brands, so new types go at the end.
DESIGNS = {
    "kettle": Design(circuits.resistive, power_w=(1200, 2800)),
    "iron": Design(circuits.resistive, power_w=(1000, 2400), run_s=(4, 9), duty=(0.25, 0.5)),
    "filament_lamp": Design(
        circuits.resistive, power_w=(25, 150), inrush=(4, 10), inrush_s=(0.02, 0.05)
    ),
    "hair_dryer": Design(
        circuits.half_wave_with_motor,
        power_w=(500, 1400),
        parts=((0.05, 0.3),),
        inrush=(1, 1.2),
        inrush_s=(0.1, 0.3),
    ),
    "dimmed_lamp": Design(
        circuits.phase_cut,
        power_w=(25, 200),
        parts=((0.8, 1.8),),
        inrush=(3, 8),
        inrush_s=(0.02, 0.06),
    ),
    "fan": Design(
        circuits.induction_motor,
        power_w=(30, 120),
        parts=_INDUCTION_PARTS,
        inrush=(1.1, 1.6),
        inrush_s=(0.3, 0.8),
    ),
    "fridge": Design(
        circuits.induction_motor,
        power_w=(60, 180),
        parts=_INDUCTION_PARTS,
        inrush=(4, 8),
        inrush_s=(0.08, 0.2),
        run_s=(8, 16),
        duty=(0.3, 0.5),
    ),
    "vacuum": Design(
        circuits.universal_motor,
        power_w=(600, 1800),
        parts=((0.15, 0.4), (0.15, 0.6)),
        inrush=(2, 4),
        inrush_s=(0.1, 0.25),
        fluctuation=(0.005, 0.015),
    ),
    "mixer": Design(
        circuits.phase_cut_motor,
        power_w=(120, 700),
        parts=((0.5, 1.5), (0.15, 0.4)),
        inrush=(2, 3),
        inrush_s=(0.1, 0.2),
        run_s=(5, 15),
        fluctuation=(0.01, 0.025),
    ),
    "laptop": Design(
        circuits.rectifier,
        power_w=(25, 90),
        parts=((3, 12), (0.002, 0.012)),
        inrush=(3, 10),
        inrush_s=(0.01, 0.02),
        fluctuation=(0.01, 0.03),
    ),
    "led_lamp": Design(
        circuits.rectifier,
        power_w=(8, 35),
        parts=((0.8, 4), (0.004, 0.03)),
        inrush=(2, 6),
        inrush_s=(0.01, 0.02),
    ),
    "computer": Design(
        circuits.corrected_rectifier,
        power_w=(50, 300),
        parts=((0.05, 0.25), (0.05, 0.3)),
        inrush=(3, 10),
        inrush_s=(0.01, 0.02),
        fluctuation=(0.01, 0.03),
    ),
}


def number_of(kind: str) -> int:
    return list(DESIGNS).index(kind)


def draw_product(kind: str, brand: int) -> Product:
    """The same type and brand always give the same values."""
    design = DESIGNS[kind]
    rng = np.random.default_rng([number_of(kind), brand])
    return Product(
        circuit=design.circuit,
        power_w=log_uniform(rng, *design.power_w),
        inrush=log_uniform(rng, *design.inrush),
        inrush_s=log_uniform(rng, *design.inrush_s),
        run_s=log_uniform(rng, *design.run_s),
        duty=log_uniform(rng, *design.duty),
        fluctuation=log_uniform(rng, *design.fluctuation),
        parts=[log_uniform(rng, *limits) for limits in design.parts],
    )
