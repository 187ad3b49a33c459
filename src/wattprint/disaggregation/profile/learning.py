"""Learning a home: which appliances it has, their working levels, and its always-on load."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from wattprint.disaggregation.features.fine import SLOT_S, working_level
from wattprint.disaggregation.inputs.appliances import STANDARD, kind_of
from wattprint.disaggregation.inputs.meter import Meter
from wattprint.disaggregation.loads.signature import Load
from wattprint.disaggregation.methods.base import Estimate, Estimator
from wattprint.disaggregation.methods.chunks import fit_under, plan_chunks, run_chunks
from wattprint.disaggregation.profile.home import Home
from wattprint.errors import WattprintError
from wattprint.io.tables.units import words
from wattprint.timeseries.timeline import COARSE_S

# A longer recording is sampled in stretches of about three days, spread evenly over it.
_MOST_SLOTS, _STRETCH_SLOTS = 30 * 8192, 8192
_SURE_CHANCE = 0.6
_DOUBT = 0.7


@dataclass(frozen=True)
class HomeProfile:
    """All that the answer at one moment takes from the rest of the recording."""

    always_on_w: float
    absent: tuple[str, ...] = ()
    level_w: dict[str, float] = field(default_factory=dict)
    loads: tuple[Load, ...] = ()
    step_s: int = SLOT_S


def corrected(profile: HomeProfile, home: Home, known: Sequence[str]) -> HomeProfile:
    """The profile with what the householder says of the home. ``known`` are the model's names."""
    by_kind = {kind_of(name): name for name in known}
    if unknown := [
        name
        for name in home.lacks
        if name not in known and kind_of(name) not in {*by_kind, *STANDARD}
    ]:
        raise WattprintError(
            f"The home lacks {unknown[0]!r}, which the model does not know; "
            f"list only {', '.join(known)}."
        )
    lacks = [name if name in known else by_kind.get(kind_of(name), name) for name in home.lacks]
    stated = [
        replace(load, name=load.name and by_kind.get("_".join(words(load.name)), load.name))
        for load in home.loads
    ]
    others = [load for load in profile.loads if not any(load.is_like(one) for one in stated)]
    return replace(
        profile, absent=tuple(dict.fromkeys([*profile.absent, *lacks])), loads=(*stated, *others)
    )


def learn_home(estimator: Estimator, meter: Meter) -> HomeProfile:
    """Run the estimator once without knowing the home, and sum up what it is sure of."""
    stretch_slots = min(_STRETCH_SLOTS, estimator.chunk_slots)
    grids, most = plan_chunks(meter, stretch_slots, estimator.slot_s), _MOST_SLOTS // stretch_slots
    if len(grids) > most and meter.seconds_within(estimator.periods_s) < 0.5 * meter.seconds_within(
        (-1, np.inf)
    ):
        grids = [g for g in grids if not np.isnan(meter.slots(g, estimator.periods_s).mean_w).all()]
    spread = np.linspace(0, len(grids) - 1, min(len(grids), most)).round().astype(int)
    grids = [grids[place] for place in spread]
    if estimator.least_sureness is None:
        meter_w = np.concatenate([meter.slots(grid, estimator.periods_s).mean_w for grid in grids])
        return HomeProfile(always_on_level(meter_w, estimator.slot_s))

    unknown_w = np.full(len(estimator.appliances), np.nan)
    chunks = list(run_chunks(estimator, meter, grids, unknown_w))
    meter_w = np.concatenate([chunk.meter_w for chunk in chunks])
    estimate = Estimate(*np.concatenate([chunk.estimate for chunk in chunks], axis=-1))
    power_w, chance = estimate.power_w, estimate.confidence
    days = np.count_nonzero(~np.isnan(meter_w)) * estimator.slot_s / 86_400
    # A short recording is weak evidence of absence, and on a slow meter the model is less sure
    # of everything, so both are given the benefit of the doubt.
    slowness = meter.output_step_s / SLOT_S if meter.output_step_s <= COARSE_S else 1
    strictness = (1 - _DOUBT / np.sqrt(max(days, 0.1))) / slowness**0.25
    doubtful = _sureness(estimate) < strictness * estimator.least_sureness
    absent, level_w = [], {}
    for row, appliance in enumerate(estimator.appliances):
        if doubtful[row]:
            absent.append(appliance.name)
            power_w[row] = 0
        elif not appliance.continuous and estimator.slot_s == SLOT_S:
            sure_w = power_w[row][chance[row] >= _SURE_CHANCE]
            if not np.isnan(level := working_level(sure_w, appliance.on_w)):
                level_w[appliance.name] = round(level, 1)
    rest_w = meter_w - fit_under(power_w, meter_w).sum(axis=0)
    return HomeProfile(always_on_level(rest_w, estimator.slot_s), tuple(absent), level_w)


def _sureness(estimate: Estimate) -> np.ndarray:
    """For each appliance, the share of its expected energy that the model expects to be right.

    A real appliance's runs are mostly certain and dwarf the doubtful ones. Where there is none,
    only look-alikes remain, and the model hedges on them.
    """
    expected_w = np.nansum(estimate.confidence * estimate.running_w, axis=1)
    return np.nansum(estimate.confidence**2 * estimate.running_w, axis=1) / np.maximum(
        expected_w, 1
    )


def always_on_level(rest_w: np.ndarray, slot_s: int) -> float:
    """The power that a typical day stays above nine tenths of the time."""
    measured_w = rest_w[~np.isnan(rest_w)]
    if not len(measured_w):
        return 0.0
    days = np.array_split(measured_w, max(1, round(len(measured_w) * slot_s / 86_400)))
    return round(float(np.median([np.quantile(day, 0.1) for day in days])), 1)
