"""Training the default classifier's committees."""

from collections.abc import Callable, Iterator, Mapping

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import RidgeCV

from wattprint.classification.days import Days, members_of
from wattprint.classification.features.patterns import fit_thresholds
from wattprint.classification.features.shapes import standard
from wattprint.classification.methods.ensemble import (
    curve_views,
    customer_views,
    open_member,
    standardise,
    vote,
)
from wattprint.classification.training_set import Lesson, lift_of
from wattprint.ml.calibration import fit_sharpness
from wattprint.ml.estimators.kernel_elm import KernelELM
from wattprint.models import Fitted
from wattprint.models.trees import forest_graph

Views = Mapping[str, np.ndarray]
_MOST_PATTERNED, _PATTERNS_A_POINT, _MOST_PATTERNS = 2500, 30, 12_000
_MOST_VALIDATED = 12_000
# A member's share of the vote is its held-out accuracy to this power (Large, Lines and Bagnall).
_VOTE_POWER = 4


def train_committee(lesson: Lesson, folds: np.ndarray) -> tuple[Fitted, np.ndarray]:
    """The committee for single curves, and each curve's scores from one that had not seen it."""
    sized, rng, thresholds = lesson.settings["sized"], np.random.default_rng(lesson.seed), None
    if len(lesson.days) <= _MOST_PATTERNED:
        count = min(_PATTERNS_A_POINT * lesson.days.points, _MOST_PATTERNS)
        thresholds = fit_thresholds(standard(lesson.days.values), count, rng)
    real = curve_views(lesson.days, sized, thresholds)

    def training(rows: np.ndarray, share: float) -> tuple[Views, np.ndarray]:
        grown = lesson.only(rows).within(share).balanced()
        views = {kind: view[rows] for kind, view in real.items()}
        if grown.generated:
            made = curve_views(grown.days[len(rows) :], sized, thresholds)
            views = {kind: np.vstack([view, made[kind]]) for kind, view in views.items()}
        return views, grown.classes

    sample = lesson.thinned(_MOST_VALIDATED)
    scores = _cross_validate(
        real, folds, lambda fold: training(sample[folds[sample] != fold], 0.3), lesson
    )
    votes, lift = _votes_of(scores, lesson.classes), lift_of(lesson.counts, lesson.balance)
    arrays = dict(_final("curve", *training(np.arange(len(folds)), 1), lesson))
    graph = arrays.pop("curve.trees.graph").tobytes()
    arrays |= {"lift": lift} | ({} if thresholds is None else {"thresholds": thresholds})
    return Fitted({"sized": sized, "curve_votes": votes}, arrays, graph), np.log(
        vote(scores, votes) * lift + 1e-6
    )


def train_customers(
    lesson: Lesson,
    days: Days,
    groups: np.ndarray,
    classes: np.ndarray,
    folds: np.ndarray,
    by_curves: np.ndarray,
) -> tuple[Fitted, np.ndarray]:
    """The same for whole customers, with the mean of their curves' answers as one more member.

    ``groups`` has each day's customer, and the arguments after it a row a customer.
    """
    members = members_of(groups, len(classes))
    views = customer_views(days, members, lesson.settings["sized"])

    def training(fold: int) -> tuple[Views, np.ndarray]:
        return {kind: view[folds != fold] for kind, view in views.items()}, classes[folds != fold]

    scores = _cross_validate(views, folds, training, lesson) | {"curves": by_curves}
    votes = _votes_of(scores, classes)
    # Customers cannot be made up, so every kind of balance weighs them.
    counts = np.bincount(classes, minlength=lesson.class_count)
    lift = lift_of(counts, "none" if lesson.balance == "none" else "weights")
    arrays = {**dict(_final("customer", views, classes, lesson)), "customer_lift": lift}
    settings = {"customer_votes": votes, "fewest_days": int(np.median(list(map(len, members))) / 2)}
    return Fitted(settings, arrays), np.log(vote(scores, votes) * lift + 1e-6)


def _cross_validate(
    views: Views,
    folds: np.ndarray,
    training: Callable[[int], tuple[Views, np.ndarray]],
    lesson: Lesson,
) -> dict[str, np.ndarray]:
    scores = {kind: np.zeros((len(folds), lesson.class_count)) for kind in views}
    for fold in np.unique(folds):
        seen, classes = training(fold)
        for kind, arrays in _fit_members(seen, classes, lesson, trial=True).items():
            member, view = open_member(kind, arrays), views[kind]
            scores[kind][folds == fold] = member(view[folds == fold])
    return scores


def _votes_of(scores: Views, classes: np.ndarray) -> dict[str, list[float]]:
    merits = {
        kind: (one.argmax(axis=1) == classes).mean() ** _VOTE_POWER + 1e-6
        for kind, one in scores.items()
    }
    return {
        kind: [fit_sharpness(scores[kind], classes), merit / sum(merits.values())]
        for kind, merit in merits.items()
    }


def _final(
    level: str, views: Views, classes: np.ndarray, lesson: Lesson
) -> Iterator[tuple[str, np.ndarray]]:
    for kind, arrays in _fit_members(views, classes, lesson, trial=False).items():
        for name, array in arrays.items():
            yield f"{level}.{kind}.{name}", array


def _fit_members(
    views: Views, classes: np.ndarray, lesson: Lesson, *, trial: bool
) -> dict[str, dict[str, np.ndarray]]:
    members, seed, targets = (
        {kind: _scaling(rows) for kind, rows in views.items()},
        lesson.seed % 2**32,
        np.eye(lesson.class_count),
    )
    rows, mean = views["trees"], members["trees"]["mean"]
    forest = ExtraTreesClassifier(
        (200 if len(rows) > 3000 else 300) // (5 if trial else 1),
        min_samples_leaf=len(rows) // 10_000 + 1,
        max_features=0.12 if len(rows) > 3000 else 0.3,
        n_jobs=-1,
        random_state=seed,
    ).fit(np.where(np.isnan(rows), mean, rows), classes)
    members["trees"] = {
        "mean": mean,
        "graph": np.frombuffer(forest_graph(forest, lesson.class_count), np.uint8),
    }

    rows, arrays = views["kernel"], members["kernel"]
    if rows.shape == views["trees"].shape:
        # Most features say nothing of any one task, and would blur the distances.
        stress = forest.feature_importances_ + 0.01 / rows.shape[1]
        arrays["stress"] = np.sqrt(stress / stress.mean(), dtype=np.float32)
    machine = KernelELM(30, rows.shape[1] ** 0.5, "matern", 2000, 1000, seed).fit(
        standardise(rows, arrays), classes
    )
    arrays |= {
        "basis": machine.basis_.astype(np.float32),
        "weights": machine.weights_ @ targets[machine.classes_],
    }

    if "linear" in views:
        rows, arrays = views["linear"], members["linear"]
        ridge = RidgeCV(rows.shape[1] * np.logspace(-3, 0.5, 8)).fit(
            standardise(rows, arrays).astype(float), targets[classes]
        )
        arrays |= {"weights": ridge.coef_.T.astype(np.float32), "offsets": ridge.intercept_}
    return members


def _scaling(rows: np.ndarray) -> dict[str, np.ndarray]:
    known = np.ma.masked_invalid(rows) if np.isnan(rows.sum()) else rows
    mean, spread = np.ma.filled(known.mean(axis=0), 0), np.ma.filled(known.std(axis=0), 1) + 1e-3
    return {"mean": mean.astype(np.float32), "spread": spread.astype(np.float32)}
