"""Typical shapes among curves that have no labels yet."""

import warnings

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.metrics import silhouette_score

from wattprint.classification.days import codes_of, split_curves
from wattprint.classification.features.shapes import part_means, unit_range
from wattprint.errors import WattprintError

MOST_CLUSTERS = 50
_TRIED = range(2, 13)
_MOST_FITTED, _MOST_COMPARED, _MOST_POINTS = 20_000, 2500, 96
# The silhouette nearly always favours two clusters, so more win if they are almost as distinct.
_DISCOUNT_ON_TWO = 0.75


def cluster_curves(
    curves: pd.DataFrame, *, clusters: int | None = None, group: str | None = None, seed: int = 0
) -> pd.Series:
    """Label each curve ``shape_1``, ``shape_2``, ... by k-means, the commonest shape first.

    Without ``clusters``, up to twelve are chosen by their silhouette. With ``group``, each
    customer's mean shape is clustered, and its curves share the label. A flat or incomplete
    curve gets none.
    """
    about, days = split_curves(curves)
    codes = codes_of(about, group, "--group")[0] if group else np.arange(len(days))
    used = ~np.any(days.faults(), axis=0) & (codes >= 0)
    if not used.all():
        warnings.warn(
            f"{(~used).sum():,} curves are flat or incomplete and were left out.", stacklevel=2
        )
    shapes = np.vstack(
        [
            unit_range(part_means(days.values[rows][used[rows]], _MOST_POINTS))
            for rows in days.runs()
        ]
    )
    places = pd.factorize(codes[used])[0]
    if group:
        shapes = unit_range(pd.DataFrame(shapes).groupby(places).mean().to_numpy())

    sample = shapes[np.random.default_rng(seed).permutation(len(shapes))[:_MOST_FITTED]]
    most = min(len(np.unique(sample[:_MOST_COMPARED].round(4), axis=0)) - 1, MOST_CLUSTERS)
    if most < 2:
        raise WattprintError(
            "There are fewer than three different shapes to cluster; give more curves."
        )
    if clusters is not None and not 2 <= clusters <= most:
        raise WattprintError(f"--clusters cannot be {clusters} for these curves; give 2 to {most}.")

    def fitted(count: int, rows: np.ndarray) -> KMeans:
        return KMeans(count, n_init=4, random_state=seed % 2**32).fit(rows)

    if clusters is None:
        few = sample[:_MOST_COMPARED]
        merits = {
            count: silhouette_score(few, fitted(count, few).labels_)
            for count in _TRIED
            if count <= most
        }
        merits[2] *= _DISCOUNT_ON_TWO
        clusters = max(merits, key=merits.__getitem__)
    found = fitted(clusters, sample).predict(shapes)[places]
    ranks = np.argsort(np.argsort(-np.bincount(found, minlength=clusters), kind="stable"))
    numbers = np.full(len(days), -1)
    numbers[used] = ranks[found]
    names = [f"shape_{number}" for number in range(1, clusters + 1)]
    return pd.Series(pd.Categorical.from_codes(numbers, names), curves.index, name="label")
