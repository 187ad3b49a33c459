"""The default classifier: trees, a kernel machine and, for small sets, a linear one on patterns.

It has one committee for single curves and, if it learnt from whole customers, one for those.
"""

from collections.abc import Callable, Mapping

import numpy as np

from wattprint.classification.days import Days
from wattprint.classification.features.customers import (
    customer_features,
    date_features,
    size_features,
    working_days,
)
from wattprint.classification.features.patterns import pattern_features
from wattprint.classification.features.shapes import shape_features, standard
from wattprint.ml.calibration import chances_of
from wattprint.ml.estimators.kernels import expand
from wattprint.models.runtime import Graph

Arrays = Mapping[str, np.ndarray]
Scorer = Callable[[np.ndarray], np.ndarray]
_MOST_DEVIATIONS, _MOST_SUMMARISED = 4, 64


def curve_views(days: Days, sized: bool, thresholds: np.ndarray | None) -> dict[str, np.ndarray]:
    """What each member sees of each curve."""

    def features(part: Days) -> np.ndarray:
        sizes = [size_features(part.values)] if sized else []
        dates = [] if part.dates is None else [date_features(part.dates)]
        return np.hstack([shape_features(part.values), *sizes, *dates], dtype=np.float32)

    views = dict.fromkeys(
        ("trees", "kernel"), np.vstack([features(days[rows]) for rows in days.runs()])
    )
    if thresholds is not None:
        views["linear"] = pattern_features(standard(days.values), thresholds)
    return views


def customer_views(days: Days, members: list[np.ndarray], sized: bool) -> dict[str, np.ndarray]:
    """What each member sees of each customer: a summary, and its mean working and other day."""
    summaries, means = [], []
    for rows in members:
        own = days[
            rows if days.dates is None else rows[np.argsort(days.dates[rows], kind="stable")]
        ]
        summaries.append(customer_features(own.values, own.dates)[0 if sized else 2 :])
        kinds = (
            [np.ones(len(own), bool)] if own.dates is None else [(w := working_days(own.dates)), ~w]
        )
        picked = [np.flatnonzero(kind if kind.any() else ~kind) for kind in kinds]
        picked = [rows[:: len(rows) // _MOST_SUMMARISED + 1] for rows in picked]
        features = curve_views(own[np.concatenate(picked)].undated(), sized, None)["trees"]
        means.append(
            np.hstack(
                [
                    part.mean(axis=0)
                    for part in np.split(features, [len(picked[0])][: len(picked) - 1])
                ]
            )
        )
    return {"trees": np.array(summaries), "kernel": np.hstack([summaries, means])}


def standardise(rows: np.ndarray, arrays: Arrays) -> np.ndarray:
    """A missing feature is taken as the training set's mean."""
    scaled = (rows - arrays["mean"]) / arrays["spread"]
    return np.clip(
        np.nan_to_num(scaled, copy=False), -_MOST_DEVIATIONS, _MOST_DEVIATIONS
    ) * arrays.get("stress", 1)


def open_member(kind: str, arrays: Arrays) -> Scorer:
    if kind == "trees":
        graph = Graph(arrays["graph"].tobytes())
        return lambda rows: np.log(graph(np.where(np.isnan(rows), arrays["mean"], rows))[0] + 0.01)
    if kind == "kernel":
        width = len(arrays["mean"]) ** 0.5
        return lambda rows: expand(
            standardise(rows, arrays), arrays["basis"], arrays["weights"], "matern", width
        )
    return lambda rows: standardise(rows, arrays) @ arrays["weights"] + arrays["offsets"]


class Committee:
    """``votes`` gives each member's sharpness and its share of the vote."""

    def __init__(self, level: str, votes: Mapping[str, list[float]], arrays: Arrays) -> None:
        self._votes = votes
        self._members = {
            kind: open_member(
                kind,
                {
                    name.removeprefix(prefix): a
                    for name, a in arrays.items()
                    if name.startswith(prefix)
                },
            )
            for kind in votes
            if (prefix := f"{level}.{kind}.") + "mean" in arrays
        }

    def __call__(self, views: Mapping[str, np.ndarray], **others: np.ndarray) -> np.ndarray:
        """The mean of the members' chances. ``others`` are scores from members kept elsewhere."""
        return vote(
            {kind: member(views[kind]) for kind, member in self._members.items()} | others,
            self._votes,
        )


def vote(scores: Mapping[str, np.ndarray], votes: Mapping[str, list[float]]) -> np.ndarray:
    return np.sum(
        [share * chances_of(scores[kind], sharpness) for kind, (sharpness, share) in votes.items()],
        axis=0,
    )
