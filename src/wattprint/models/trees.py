"""Ensembles of trees as ONNX graphs that give each class's summed leaf values."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from onnx import TensorProto, helper


class Tree(NamedTuple):
    """A row a node. Rows go ``left`` at or below the threshold; a leaf's ``left`` is negative."""

    feature: np.ndarray
    threshold: np.ndarray
    left: np.ndarray
    right: np.ndarray
    values: np.ndarray


def forest_graph(forest: Any, classes: int) -> bytes:
    """A scikit-learn forest's chances for the classes from 0 up to ``classes``."""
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
    feature, threshold, left, right, values = map(np.concatenate, zip(*trees, strict=True))
    tree_of = np.repeat(np.arange(len(trees)), [len(tree.left) for tree in trees])
    node_of, is_leaf = np.concatenate([np.arange(len(tree.left)) for tree in trees]), left < 0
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
    for name, column in {
        "nodes_treeids": tree_of,
        "nodes_nodeids": node_of,
        "nodes_featureids": np.maximum(feature, 0),
        "nodes_values": rounded,
        "nodes_modes": np.where(is_leaf, b"LEAF", b"BRANCH_LEQ"),
        "nodes_truenodeids": np.maximum(left, 0),
        "nodes_falsenodeids": np.maximum(right, 0),
        "target_treeids": tree_of[leaves],
        "target_nodeids": node_of[leaves],
        "target_ids": targets,
        "target_weights": values[leaves, targets],
    }.items():
        # The helper would check every element's type, one by one.
        attribute = node.attribute.add(name=name)
        field = {"i": "ints", "f": "floats", "S": "strings"}[column.dtype.kind]
        attribute.type = getattr(attribute, field.upper())
        getattr(attribute, field).extend(column.tolist())
    inputs, outputs = (
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, [None, width])]
        for name, width in (("rows", features), ("scores", values.shape[1]))
    )
    versions = [helper.make_opsetid("", 17), helper.make_opsetid("ai.onnx.ml", 3)]
    return helper.make_model(
        helper.make_graph([node], "trees", inputs, outputs), opset_imports=versions, ir_version=8
    ).SerializeToString()
