"""The paper's SVM and XGBoost, on each curve's points."""

import json

import numpy as np
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC

from wattprint.classification.features.shapes import unit_range
from wattprint.classification.training_set import Lesson
from wattprint.models import Fitted
from wattprint.models.trees import Tree, trees_graph

# An SVM's time grows with the square of its rows.
_MOST_SVM_ROWS = 6000


def train_svm(lesson: Lesson) -> Fitted:
    """One machine for each class against the rest, whose margins serve as scores."""
    lesson = lesson.only(lesson.thinned(_MOST_SVM_ROWS))
    shapes, settings = unit_range(lesson.days.values), lesson.settings
    gamma = 1 / (settings["width"] ** 2 * shapes.var(axis=0).sum() + 1e-9)
    kernel = rbf_kernel(shapes, gamma=gamma).astype(float)
    weights, offsets = (
        np.zeros((len(shapes), lesson.class_count)),
        np.full(lesson.class_count, -2.0),
    )
    for kind in np.unique(lesson.classes):
        machine = SVC(C=settings["C"], kernel="precomputed").fit(
            kernel, lesson.classes == kind, lesson.weights
        )
        weights[machine.support_, kind], offsets[kind] = (
            machine.dual_coef_[0],
            machine.intercept_[0],
        )
    used = weights.any(axis=1)
    arrays = {"basis": shapes[used], "weights": weights[used], "offsets": offsets}
    return Fitted({**settings, "kernel_width": float(2 * gamma) ** -0.5}, arrays)


def train_xgboost(lesson: Lesson) -> Fitted:
    import xgboost

    settings = {
        "objective": "multi:softprob",
        "num_class": lesson.class_count,
        "max_depth": lesson.settings["depth"],
        "eta": lesson.settings["rate"],
        "base_score": 0.5,
        "max_bin": 64,
        "colsample_bytree": 0.5,
        "seed": lesson.seed,
        "nthread": 1,  # its threads spin against any other work on the machine
    }
    rows = xgboost.DMatrix(unit_range(lesson.days.values), lesson.classes, weight=lesson.weights)
    booster = xgboost.Booster(settings, [rows])
    for number in range(100):
        booster.update(rows, number)
        if lesson.seconds < 0.01:
            break
    stored = json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]["model"]
    trees = []
    for tree, kind in zip(stored["trees"], stored["tree_info"], strict=True):
        # Its splits are "below", and a leaf keeps its value where a split keeps its threshold.
        numbers = np.array(tree["split_conditions"], np.float32)
        left, right = (np.array(tree[name]) for name in ("left_children", "right_children"))
        values = np.outer(numbers, np.eye(lesson.class_count)[kind])
        trees.append(
            Tree(
                np.array(tree["split_indices"]), np.nextafter(numbers, -np.inf), left, right, values
            )
        )
    return Fitted(lesson.settings, graph=trees_graph(trees, lesson.days.points))
