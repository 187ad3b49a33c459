"""One answer for each customer, from the answers for its curves."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from wattprint.classification.features.days import Days, rows_by_code
from wattprint.classification.methods.base import CurveMethod
from wattprint.classification.methods.training_set import Customers, TrainingSet
from wattprint.metrics.splits import Split
from wattprint.ml.calibration import INVERSE_TEMPERATURE, probabilities_of
from wattprint.ml.validation import HeldOut
from wattprint.models import Model

# A card's inverse temperatures: for the mean of a customer's curves, and for the method's own.
_OF_MEANS = "mean_sharpness"
_OF_METHOD = "customer_sharpness"


def mean_scores(summed_probabilities: np.ndarray, curve_counts: np.ndarray) -> np.ndarray:
    """Each customer's scores, from the mean of its curves' probabilities."""
    return np.log(summed_probabilities / np.maximum(curve_counts, 1)[:, None] + 1e-4)


def customer_probabilities(
    method: CurveMethod,
    model: Model,
    days: Days,
    customer_rows: list[np.ndarray],
    by_curves: np.ndarray,
) -> np.ndarray:
    """The method's own answer for a customer where it has one, and otherwise its curves'."""
    settings = model.card.settings
    probabilities = probabilities_of(by_curves, settings.get(_OF_MEANS, 1))
    scored, scores = method.score_customers(model, days, customer_rows, by_curves)
    if len(scored):
        probabilities[scored] = probabilities_of(scores, settings[_OF_METHOD])
    return probabilities


def have_one_class_each(training_set: TrainingSet) -> bool:
    """Whether there are customers, and a label describes the customer and not the day."""
    if training_set.groups is None:
        return False
    return bool((pd.Series(training_set.classes).groupby(training_set.groups).nunique() == 1).all())


def gather_customers(
    whole: TrainingSet,
    sample: TrainingSet,
    splits: Sequence[Split],
    model: Model,
    held_out: HeldOut,
) -> Customers:
    """The customers in the ``sample`` that was split and scored, each with all its days."""
    assert whole.groups is not None
    assert sample.groups is not None
    ids, firsts, owners = np.unique(sample.groups, return_index=True, return_inverse=True)
    classes = sample.classes[firsts]
    customer_splits = [
        (np.setdiff1d(owners[train], owners[test]), np.unique(owners[test]))
        for train, test in splits
    ]

    sums = np.zeros((len(ids), sample.class_count))
    inverse_temperature = model.card.settings[INVERSE_TEMPERATURE]
    np.add.at(sums, owners[held_out.rows], probabilities_of(held_out.scores, inverse_temperature))
    scores = mean_scores(sums, np.bincount(owners[held_out.rows], minlength=len(ids)))
    by_curves = [HeldOut(test, classes[test], scores[test]) for _, test in customer_splits]

    rows = rows_by_code(pd.Index(ids).get_indexer(whole.groups), len(ids))
    return Customers(whole.days, rows, classes, customer_splits, HeldOut.joined(by_curves))


def calibrate_customers(
    method: CurveMethod, model: Model, training_set: TrainingSet, customers: Customers
) -> tuple[Model, HeldOut, float]:
    """The model with answers for customers; their held-out scores; those scores' calibration."""
    held_out = customers.by_curves
    inverse_temperature = held_out.inverse_temperature()
    settings = model.card.settings | {_OF_MEANS: inverse_temperature}
    own = method.fit_customers(training_set, customers)
    if own is not None:
        held_out = own.held_out
        inverse_temperature = held_out.inverse_temperature()
        settings |= own.fitted.settings | {_OF_METHOD: inverse_temperature}
        model = replace(model, arrays={**model.arrays, **own.fitted.arrays})
    return model.with_card(settings=settings), held_out, inverse_temperature
