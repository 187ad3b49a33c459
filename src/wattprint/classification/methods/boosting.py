"""``xgboost``: the paper's boosted trees, on each curve's points."""

import json
from dataclasses import dataclass
from typing import Any

import numpy as np

from wattprint.classification.features.shapes import unit_range
from wattprint.classification.methods.base import CurveMethod, CurveScorer, GraphScorer
from wattprint.classification.methods.training_set import TrainingSet
from wattprint.errors import option
from wattprint.extras import needing_extra
from wattprint.models import Fitted, Model
from wattprint.models.runtime import Graph

_ROUNDS = 100


@dataclass(frozen=True)
class XGBoost(CurveMethod):
    """Trees of at most this ``depth``, added at this learning ``rate``."""

    name = "xgboost"

    depth: int = 6
    rate: float = 0.3

    def candidates(self) -> list["XGBoost"]:
        return [XGBoost(depth, rate) for depth in (6, 3) for rate in (0.3, 0.1)]

    def fit(self, training_set: TrainingSet, /) -> Fitted:
        with needing_extra(option("method", self.name)):
            import xgboost

        balanced = training_set.balanced()
        parameters = {
            "objective": "multi:softprob",
            "num_class": balanced.class_count,
            "max_depth": self.depth,
            "eta": self.rate,
            "base_score": 0.5,
            "max_bin": 64,
            "colsample_bytree": 0.5,
            "seed": balanced.seed,
            "nthread": 1,  # its threads spin against any other work on the machine
        }
        shapes = unit_range(balanced.days.values)
        rows = xgboost.DMatrix(shapes, balanced.classes, weight=balanced.weights)
        booster = xgboost.Booster(parameters, [rows])
        for number in range(_ROUNDS):
            booster.update(rows, number)
            if balanced.out_of_time:
                break
        graph = _graph_of(booster, balanced.class_count, balanced.days.points)
        return Fitted({"depth": self.depth, "rate": self.rate}, graph=graph)

    def load(self, model: Model, /) -> CurveScorer:
        return GraphScorer(Graph(model.graph), unit_range)


def _graph_of(booster: Any, class_count: int, points: int) -> bytes:
    from wattprint.models.trees import Tree, trees_graph

    stored = json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]["model"]
    trees = []
    for tree, kind in zip(stored["trees"], stored["tree_info"], strict=True):
        # Its splits are "below", and a leaf keeps its value where a split keeps its threshold.
        numbers = np.array(tree["split_conditions"], np.float32)
        converted = Tree(
            feature=np.array(tree["split_indices"]),
            threshold=np.nextafter(numbers, -np.inf),
            left=np.array(tree["left_children"]),
            right=np.array(tree["right_children"]),
            values=np.outer(numbers, np.eye(class_count)[kind]),
        )
        trees.append(converted)
    return trees_graph(trees, points)
