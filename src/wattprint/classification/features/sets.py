"""The feature set that each of the ensemble's base estimators sees."""

import numpy as np

from wattprint.classification.features.customers import (
    SIZE_FEATURES,
    customer_features,
    date_features,
    size_features,
    working_days,
)
from wattprint.classification.features.days import Days
from wattprint.classification.features.patterns import pattern_features
from wattprint.classification.features.shapes import shape_features, standard

# A matrix for each base estimator, by the name that a model stores it under.
FeatureSets = dict[str, np.ndarray]
_MOST_AVERAGED = 64


def curve_feature_sets(days: Days, sized: bool, thresholds: np.ndarray | None) -> FeatureSets:
    """A row a curve. With the patterns' ``thresholds``, there is a set for the linear model."""
    features = _curve_features(days, sized)
    sets = {"trees": features, "kernel": features}
    if thresholds is not None:
        sets["linear"] = pattern_features(standard(days.values), thresholds)
    return sets


def customer_feature_sets(days: Days, customer_rows: list[np.ndarray], sized: bool) -> FeatureSets:
    """A row a customer: a summary, and for the kernel machine its mean days too."""
    summaries = []
    mean_days = []
    for rows in customer_rows:
        own = days[rows]
        if own.dates is not None:
            own = own[np.argsort(own.dates, kind="stable")]
        summary = customer_features(own.values, own.dates)
        summaries.append(summary if sized else summary[SIZE_FEATURES:])
        mean_days.append(_mean_day_features(own, sized))
    return {"trees": np.array(summaries), "kernel": np.hstack([summaries, mean_days])}


def _curve_features(days: Days, sized: bool) -> np.ndarray:
    chunks = []
    for rows in days.chunks():
        chunk = days[rows]
        columns = [shape_features(chunk.values)]
        if sized:
            columns.append(size_features(chunk.values))
        if chunk.dates is not None:
            columns.append(date_features(chunk.dates))
        chunks.append(np.hstack(columns, dtype=np.float32))
    return np.vstack(chunks)


def _mean_day_features(own: Days, sized: bool) -> np.ndarray:
    """The mean features of the working days, then of the others; with no dates, of all days."""
    if own.dates is None:
        return _curve_features(own[_sample(np.ones(len(own), bool))], sized).mean(axis=0)
    is_working = working_days(own.dates)
    working = _sample(is_working)
    others = _sample(~is_working)
    features = _curve_features(own[np.r_[working, others]].undated(), sized)
    return np.hstack([part.mean(axis=0) for part in np.split(features, [len(working)])])


def _sample(wanted: np.ndarray) -> np.ndarray:
    """Some of the wanted days or, if there are none, of the rest."""
    rows = np.flatnonzero(wanted if wanted.any() else ~wanted)
    return rows[:: len(rows) // _MOST_AVERAGED + 1]
