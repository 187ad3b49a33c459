"""Fit, calibrate, write the card: the one way in which a model that gives labels is made."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol, runtime_checkable

from wattprint.metrics.splits import Split, Splitter
from wattprint.ml.calibration import INVERSE_TEMPERATURE
from wattprint.ml.validation import HeldOut, LabelledSet, Scorer, cross_validate, splits_of
from wattprint.models import Fitted, Model
from wattprint.models.method import Method


@dataclass(frozen=True, eq=False)
class Validated:
    """A method fitted on all rows, with its scores for rows that it had not seen.

    ``method`` is the name that the model is to run under. ``protocol`` begins the card's sentence
    on how it was scored, and ``details`` join the card's scores.
    """

    method: str
    fitted: Fitted
    held_out: HeldOut
    protocol: str = "Cross-validated on the training data"
    details: dict[str, Any] = field(default_factory=dict)


@runtime_checkable
class SelfValidating(Protocol):
    """A method that learns from its held-out scores: to choose, to weigh, or to stop early."""

    def fit_validated(self, training_set: Any, splits: Sequence[Split], /) -> Validated:
        """Fit on all rows, having scored the test rows of the splits without them."""


def fit_validated(
    method: Method[Any, Scorer] | SelfValidating, training_set: LabelledSet, splits: Sequence[Split]
) -> Validated:
    """Validate and fit any method. One with only ``fit`` and ``load`` is cross-validated."""
    if isinstance(method, SelfValidating):
        return method.fit_validated(training_set, splits)
    held_out = cross_validate(method, training_set, splits)
    return Validated(method.name, method.fit(training_set), held_out)


def train_model(
    method: Method[Any, Scorer] | SelfValidating,
    training_set: LabelledSet,
    splitter: Splitter,
    *,
    split_by: str,
    training_data: Sequence[dict[str, Any]],
    inputs: dict[str, Any],
) -> tuple[Model, HeldOut]:
    """Fit a method, calibrate it on held-out rows, and put a card on it.

    Parameters
    ----------
    split_by
        From :func:`wattprint.metrics.splits.describe_split`.
    training_data
        The card's records, from :func:`wattprint.metrics.overlap.training_record`.
    inputs
        What the job itself needs to know of the model's inputs, besides the method's own.

    Returns
    -------
    model, held_out
        The model, and the scores that it was calibrated on.
    """
    validated = fit_validated(method, training_set, splits_of(training_set, splitter))
    held_out = validated.held_out
    calibration = {INVERSE_TEMPERATURE: held_out.inverse_temperature(), "seed": training_set.seed}
    fitted = Fitted(
        settings=validated.fitted.settings | calibration,
        arrays=validated.fitted.arrays,
        graph=validated.fitted.graph,
        inputs=validated.fitted.inputs | inputs,
    )
    scores = {
        "protocol": f"{validated.protocol}, split by {split_by}.",
        **held_out.overall(),
        **validated.details,
    }
    model = Model.of(
        training_set.job,
        validated.method,
        training_set.class_names,
        fitted,
        training_data=training_data,
        scores=scores,
    )
    return model, held_out
