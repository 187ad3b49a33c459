"""The one route from ensembles of trees to ONNX. A graph's one output sums the leaves' values."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from onnx import AttributeProto, TensorProto, helper


class Tree(NamedTuple):
    """A row a node. Rows go ``left`` at or below the threshold; a leaf's ``left`` is negative."""

    feature: np.ndarray
    threshold: np.ndarray
    left: np.ndarray
    right: np.ndarray
    values: np.ndarray


def forest_graph(forest: Any, classes: int) -> bytes:
    """A scikit-learn forest's probabilities for the classes from 0 up to ``classes``."""
    spread = np.eye(classes)[forest.classes_] / len(forest.estimators_)
    return _graph_of(forest, lambda values: values[:, 0] @ spread)


def regression_graph(forest: Any) -> bytes:
    """A scikit-learn forest's mean of each output."""
    return _graph_of(forest, lambda values: values[:, :, 0] / len(forest.estimators_))


def _graph_of(forest: Any, leaves: Callable[[np.ndarray], np.ndarray]) -> bytes:
    trees = [
        Tree(
            tree.feature,
            tree.threshold,
            tree.children_left,
            tree.children_right,
            leaves(tree.value),
        )
        for tree in (estimator.tree_ for estimator in forest.estimators_)
    ]
    return trees_graph(trees, forest.n_features_in_)


def trees_graph(trees: Sequence[Tree], features: int) -> bytes:
    """A graph from (rows, ``features``) to the sum over the trees of each row's leaf."""
    feature, threshold, left, right, values = map(np.concatenate, zip(*trees, strict=True))
    tree_of = np.repeat(np.arange(len(trees)), [len(tree.left) for tree in trees])
    node_of = np.concatenate([np.arange(len(tree.left)) for tree in trees])
    is_leaf = left < 0
    leaves, targets = np.nonzero(values * is_leaf[:, None])
    # Rounding a threshold up to single precision would send a value just above it the wrong way.
    rounded = threshold.astype(np.float32)
    rounded = np.where(rounded > threshold, np.nextafter(rounded, -np.inf), rounded)
    node = helper.make_node(
        "TreeEnsembleRegressor",
        ["rows"],
        ["scores"],
        domain="ai.onnx.ml",
        n_targets=values.shape[1],
    )
    node.attribute.extend(
        [
            _integers("nodes_treeids", tree_of),
            _integers("nodes_nodeids", node_of),
            _integers("nodes_featureids", np.maximum(feature, 0)),
            _floats("nodes_values", rounded),
            _strings("nodes_modes", np.where(is_leaf, b"LEAF", b"BRANCH_LEQ")),
            _integers("nodes_truenodeids", np.maximum(left, 0)),
            _integers("nodes_falsenodeids", np.maximum(right, 0)),
            _integers("target_treeids", tree_of[leaves]),
            _integers("target_nodeids", node_of[leaves]),
            _integers("target_ids", targets),
            _floats("target_weights", values[leaves, targets]),
        ]
    )
    rows = helper.make_tensor_value_info("rows", TensorProto.FLOAT, [None, features])
    scores = helper.make_tensor_value_info("scores", TensorProto.FLOAT, [None, values.shape[1]])
    graph = helper.make_graph([node], "trees", [rows], [scores])
    versions = [helper.make_opsetid("", 17), helper.make_opsetid("ai.onnx.ml", 3)]
    return helper.make_model(graph, opset_imports=versions, ir_version=8).SerializeToString()


# helper.make_attribute would check every element's type, one by one.
def _integers(name: str, column: np.ndarray) -> AttributeProto:
    return AttributeProto(name=name, type=AttributeProto.INTS, ints=column.tolist())


def _floats(name: str, column: np.ndarray) -> AttributeProto:
    return AttributeProto(name=name, type=AttributeProto.FLOATS, floats=column.tolist())


def _strings(name: str, column: np.ndarray) -> AttributeProto:
    return AttributeProto(name=name, type=AttributeProto.STRINGS, strings=column.tolist())
