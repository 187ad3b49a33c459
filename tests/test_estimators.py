from dataclasses import dataclass

import numpy as np
import pytest
from sklearn.datasets import make_circles
from sklearn.decomposition import PCA
from sklearn.feature_selection import f_classif
from sklearn.kernel_ridge import KernelRidge
from sklearn.model_selection import KFold
from sklearn.preprocessing import scale
from sklearn.utils.estimator_checks import check_estimator

from wattprint import FisherPCA, GeneticKernelELM, KernelELM
from wattprint.metrics.splits import BlockedKFold, FirstFold, WidestFold
from wattprint.ml.calibration import probabilities_of
from wattprint.ml.estimators.genetic import evolve, hold_out
from wattprint.ml.training import train_model
from wattprint.models import Fitted


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize(
    "estimator",
    [
        FisherPCA(),
        KernelELM(),
        KernelELM(kernel="matern"),
        GeneticKernelELM(population=8, generations=3),
    ],
    ids=repr,
)
def test_scikit_learns_contract(estimator):
    check_estimator(estimator)


@pytest.fixture
def blobs():
    rng = np.random.default_rng(0)
    classes = rng.integers(3, size=300)
    return rng.normal(size=(300, 6)) + np.outer(classes, [0, 3, 0.1, 2, 0, 1]), classes


def test_fisher_pca_is_anova_then_pca(blobs):
    features, classes = blobs
    reducer = FisherPCA().fit(features, classes)
    np.testing.assert_allclose(reducer.scores_ * (300 - 3) / 2, f_classif(features, classes)[0])
    assert np.flatnonzero(reducer.support_).tolist() == [1, 3, 5]
    components = PCA(0.85).fit_transform(scale(features[:, [1, 3, 5]]))
    np.testing.assert_allclose(reducer.transform(features), 100 * np.abs(components), atol=1e-6)


def test_the_kernel_elm_is_kernel_ridge_on_one_hot_targets(blobs):
    features, classes = blobs
    ridge = KernelRidge(alpha=1 / 20, kernel="rbf", gamma=1 / 8).fit(features, np.eye(3)[classes])
    exact = KernelELM(C=20, width=2).fit(features, classes)
    whole_basis = KernelELM(C=20, width=2, max_exact=0, n_basis=300).fit(features, classes)
    for machine in (exact, whole_basis):
        np.testing.assert_allclose(
            machine.decision_function(features + 0.1), ridge.predict(features + 0.1), atol=1e-3
        )


def test_evolution_finds_a_known_peak():
    best = evolve(
        lambda c, width: -((c - 3) ** 2) - (width + 1) ** 2, 20, 20, np.random.RandomState(0)
    )
    assert best.tolist() == pytest.approx([3, -1], abs=0.05)


def test_the_search_adapts_to_the_scale_of_the_features():
    features, classes = make_circles(1000, noise=0.05, factor=0.6, random_state=0)
    features *= 1000
    assert KernelELM().fit(features[:500], classes[:500]).score(features[500:], classes[500:]) < 0.8
    assert (
        GeneticKernelELM().fit(features[:500], classes[:500]).score(features[500:], classes[500:])
        > 0.99
    )


def test_fitness_is_measured_on_whole_groups():
    groups = np.arange(80) % 8
    held = hold_out(np.zeros(80, int), groups, np.random.RandomState(0))
    assert len(set(groups[held])) == 2
    assert not set(groups[held]) & set(groups[~held])


def held_out_rows(splitter, classes, groups=None):
    return [test.tolist() for _, test in splitter.split(classes, classes, groups)]


def test_the_splitters_worked_by_hand():
    classes = np.array([0, 0, 1, 1, 2, 0, 0, 1])
    groups = np.array(list("aaaaabcc"))
    assert held_out_rows(BlockedKFold(2), classes) == [[0, 1, 2, 3, 4], [5, 6, 7]]
    assert held_out_rows(BlockedKFold(5), classes, groups) == [[0, 1, 2, 3, 4], [6, 7], [5]]
    assert held_out_rows(BlockedKFold(2, most_rows=5), classes, groups) == [[0, 2, 4], [6]]
    # Class 2 is only in the first fold, so it stays to be learnt.
    assert held_out_rows(FirstFold(), classes, groups) == [[0, 1, 2, 3]]
    assert held_out_rows(WidestFold(), classes, groups) == [[6, 7]]
    assert not WidestFold().keeps_groups(classes, classes)


@dataclass(frozen=True)
class Points:
    inputs: np.ndarray
    classes: np.ndarray
    job = "classify"
    class_names = ("a", "b")
    groups = None
    seed = 0

    def only(self, rows):
        return Points(self.inputs[rows], self.classes[rows])


class NearestNeighbour:
    """An outsider's method, which is perfect on whatever it has seen."""

    name = "nearest"

    def fit(self, points):
        return Fitted(arrays={"inputs": points.inputs, "classes": points.classes})

    def load(self, model):
        inputs, classes = model.arrays["inputs"], model.arrays["classes"]
        return lambda rows: np.eye(2)[classes[np.abs(rows[:, None] - inputs).argmin(axis=1)]]


def test_any_method_is_calibrated_on_rows_that_it_has_not_seen():
    rng = np.random.default_rng(0)
    classes = rng.integers(2, size=1000)
    points = Points(classes + rng.normal(0, 0.5, 1000), classes)
    model, held_out = train_model(
        NearestNeighbour(), points, KFold(4), split_by="KFold", training_data=[], inputs={}
    )
    accuracy = model.card.scores["accuracy"]
    assert 0.7 < accuracy < 0.85
    confidence = probabilities_of(held_out.scores, model.card.settings["sharpness"]).max(axis=1)
    np.testing.assert_allclose(confidence, accuracy, atol=0.01)
    assert len(model.arrays["inputs"]) == 1000
