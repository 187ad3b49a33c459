"""Finding a disaggregation model and making it ready to run."""

import os
from functools import cache
from pathlib import Path

from wattprint.disaggregation.estimators.base import Estimator
from wattprint.disaggregation.methods import load_part, method_named
from wattprint.errors import WattprintError
from wattprint.modelfile import Model, read_model

JOB = "disaggregate"
SHIPPED_NAME = "default"
SHIPPED_PATH = Path(__file__).with_name("default.wattprint")

ModelLike = Model | str | os.PathLike[str]


def load_model(model: ModelLike = SHIPPED_NAME) -> Model:
    """Read a model file. The name ``"default"`` stands for the shipped disaggregator."""
    if isinstance(model, Model):
        return model
    return _shipped() if model == SHIPPED_NAME else read_model(Path(model))


def estimator_for(model: Model) -> Estimator:
    if model.card.job != JOB:
        raise WattprintError(f"This model is for the job {model.card.job!r}; give a disaggregator.")
    build = load_part(method_named(str(model.card.method)).estimator)
    try:
        return build(model)
    except (LookupError, TypeError) as error:
        raise WattprintError(
            f"The model lacks a part that {model.card.method} needs; copy or train it again."
        ) from error


@cache
def _shipped() -> Model:
    return read_model(SHIPPED_PATH)
