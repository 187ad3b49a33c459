"""From a model's scores to a label for each row, or "unknown" and the reason."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from wattprint.errors import WattprintError, option
from wattprint.identification.methods.base import IdentificationMethod
from wattprint.identification.methods.table import METHODS, MethodLike, method_of
from wattprint.identification.methods.training_set import JOB, Observations
from wattprint.identification.signal.columns import Quantities
from wattprint.identification.signal.instrument import Instrument
from wattprint.metrics.labels import UNKNOWN
from wattprint.ml.calibration import INVERSE_TEMPERATURE, check_min_confidence, probabilities_of
from wattprint.models import Model, ModelLike, explaining_damage, load_model

SHIPPED_NAME = "plaid"


class Answers(NamedTuple):
    """``labels`` has ``label``, ``confidence``, ``likeliest`` and ``note``."""

    labels: pd.DataFrame
    probabilities: pd.DataFrame


def open_identifier(
    model: ModelLike, own_method: MethodLike | None = None
) -> tuple[Model, IdentificationMethod]:
    """A model, and the method that runs it: the user's own object, or else the one on its card."""
    model = load_model(model, job=JOB)
    if own_method is None or isinstance(own_method, str):
        return model, METHODS[model.card.method]
    if own_method.name != model.card.method:
        raise WattprintError(
            f"The model was trained by {model.card.method!r}, not {own_method.name!r}; "
            f"check {option('method')}."
        )
    return model, method_of(own_method)


def name_rows(
    model: Model, method: IdentificationMethod, rows: pd.DataFrame, min_confidence: float | None
) -> Answers:
    """Name each row of features or of measured events. A ``min_confidence`` of 0 always answers."""
    check_min_confidence(min_confidence)
    with explaining_damage():
        settings = model.card.settings
        observations = _observe(model, method, rows)
        scores = method.load(model)(observations)
        probabilities = probabilities_of(scores, settings[INVERSE_TEMPERATURE]).astype(float)
        complete = ~np.isnan(probabilities).any(axis=1)
        confidence = np.nan_to_num(probabilities).max(axis=1)
        best = np.array(model.card.classes)[np.nan_to_num(probabilities).argmax(axis=1)]

        # The first reason that holds is the one given.
        reasons = {"a feature is missing": ~complete}
        novel = np.zeros(len(rows), bool)
        if "most_distance" in settings and min_confidence != 0:
            novel |= method.novelty(model, observations) > settings["most_distance"]
            reasons["a plain heating element"] = _is_plain_resistor(observations.features, settings)
            reasons["unlike any known load"] = novel
        if min_confidence is None:
            min_confidence = settings.get("min_confidence", 0)
        reasons["too unsure"] = confidence < min_confidence
        by_class = pd.DataFrame(probabilities, rows.index, model.card.classes)

    note = np.select(list(reasons.values()), list(reasons), "")
    labels = {
        "label": np.where(note == "", best, UNKNOWN),
        "confidence": np.where(novel, 0, confidence),
        "likeliest": np.where(complete, best, ""),
        "note": note,
    }
    return Answers(pd.DataFrame(labels, rows.index), by_class)


def _observe(model: Model, method: IdentificationMethod, rows: pd.DataFrame) -> Observations:
    observations = method.observe(rows, model.card.inputs["columns"])
    if not model.card.settings.get("instrument") or "instrument" not in rows:
        return observations
    instrument = Instrument(**model.card.settings["instrument"])
    foreign = (rows["instrument"] != instrument.name).to_numpy()
    return replace(observations, features=instrument.imitate(observations.features, foreign))


def _is_plain_resistor(features: Quantities, settings: dict[str, Any]) -> np.ndarray:
    limits = settings["plain_resistor"]
    lead = Instrument(**settings["instrument"]).lead(features["s"])
    lag = np.arctan2(features["q"], features["p"]) + lead
    # A capture's own clamp may show the current early too.
    in_phase = (lag < limits["most_lag"]) & (lag > -limits["most_lag"] - lead)
    return in_phase & (features["s"] > limits["least_va"]) & (features["thd"] < limits["most_thd"])
