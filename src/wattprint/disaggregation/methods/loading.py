"""Making a disaggregation model ready to run."""

from wattprint.disaggregation.inputs.meter import Meter
from wattprint.disaggregation.methods.base import Estimator
from wattprint.disaggregation.methods.coarse import CoarseEstimator
from wattprint.disaggregation.methods.seasonal import SeasonalEstimator
from wattprint.disaggregation.methods.table import METHODS
from wattprint.disaggregation.methods.taught import TaughtEstimator
from wattprint.models import Model, load_model
from wattprint.timeseries.plausibility import SHORTEST_RECORDING_S

JOB = "disaggregate"
SHIPPED_NAME = "default"
_ENOUGH_DETAIL_S = 2 * 86_400


def estimators_for(model: Model, meter: Meter) -> list[Estimator]:
    """Those for the periods that the meter has, first the one to learn the home with."""
    fine = estimator_for(model)
    coarse = CoarseEstimator(model, meter.output_step_s)
    coarse_s = meter.seconds_within(coarse.periods_s)
    if not coarse_s:
        return [fine]
    fine_s = meter.seconds_within(fine.periods_s)
    if not fine_s:
        return [coarse]
    # A few short waits between coarse readings, or long ones between fine readings, are jitter.
    if min(fine_s, coarse_s) < min(0.02 * (fine_s + coarse_s), SHORTEST_RECORDING_S):
        return [fine if fine_s > coarse_s else coarse]
    return [fine, coarse] if fine_s >= min(coarse_s, _ENOUGH_DETAIL_S) else [coarse, fine]


def seasonal_estimator_for(model: Model) -> SeasonalEstimator:
    """A model without such a network still needs solar power estimated, and borrows it for that."""
    if "seasonal" in model.card.settings:
        return SeasonalEstimator(model)
    return SeasonalEstimator(load_model(SHIPPED_NAME), names_parts=False)


def estimator_for(model: Model) -> Estimator:
    own = own_estimator(model)
    return TaughtEstimator(model, own) if "taught" in model.card.settings else own


def own_estimator(model: Model) -> Estimator:
    """Without what it has been taught since."""
    return METHODS[model.card.method].load(model)
