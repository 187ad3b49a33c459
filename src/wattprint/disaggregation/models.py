"""Making a disaggregation model ready to run."""

from wattprint.disaggregation.estimators.base import Estimator
from wattprint.disaggregation.methods import load_part, method_named
from wattprint.errors import WattprintError
from wattprint.modelfile import Model

JOB = "disaggregate"
SHIPPED_NAME = "default"


def estimator_for(model: Model) -> Estimator:
    build = load_part(method_named(str(model.card.method)).estimator)
    try:
        return build(model)
    except (LookupError, TypeError) as error:
        raise WattprintError(
            f"The model lacks a part that {model.card.method} needs; copy or train it again."
        ) from error
