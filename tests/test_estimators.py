import numpy as np
import pytest
from sklearn.datasets import make_circles
from sklearn.decomposition import PCA
from sklearn.feature_selection import f_classif
from sklearn.kernel_ridge import KernelRidge
from sklearn.preprocessing import scale
from sklearn.utils.estimator_checks import check_estimator

from wattprint import FisherPCA, GeneticKernelELM, KernelELM
from wattprint.ml.estimators.genetic import evolve, hold_out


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
