"""``trees``: extremely randomised trees on the shape inputs and every column."""

from functools import partial

import numpy as np

from wattprint.identification.methods.base import IdentificationMethod, Scorer, on_complete_rows
from wattprint.identification.methods.training_set import TrainingSet
from wattprint.identification.signal.features import all_inputs
from wattprint.models import Fitted, Model


class Trees(IdentificationMethod):
    name = "trees"

    def fit(self, training_set: TrainingSet, /) -> Fitted:
        from sklearn.ensemble import ExtraTreesClassifier

        from wattprint.models.trees import forest_graph

        # Leaves of several rows outvote a few wrong labels, and keep a large table's model small.
        leaf = int(np.clip(len(training_set.classes) / 6000, 1, 200))
        forest = ExtraTreesClassifier(
            100, min_samples_leaf=leaf, max_features=0.3, n_jobs=-1, random_state=training_set.seed
        )
        forest.fit(all_inputs(training_set.inputs.features), training_set.classes)
        return Fitted(graph=forest_graph(forest, len(training_set.class_names)))

    def load(self, model: Model, /) -> Scorer:
        from wattprint.models.runtime import open_graph

        graph = open_graph(model.graph)

        def score(inputs: np.ndarray) -> np.ndarray:
            # Some stored graphs give the labels before the probabilities.
            return graph(inputs.astype(np.float32))[-1]

        return partial(on_complete_rows, score, all_inputs, shape=(len(model.card.classes),))
