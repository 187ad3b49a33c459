"""Typical shapes among curves that have no labels yet."""

import warnings

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.metrics import silhouette_score

from wattprint.classification.columns import groups_of, split_curves
from wattprint.classification.features.days import Days
from wattprint.classification.features.shapes import part_means, unit_range
from wattprint.errors import WattprintError, option

_MOST_CLUSTERS = 50
_MOST_TRIED = 12
_MOST_FITTED = 20_000
_MOST_COMPARED = 2500
_MOST_POINTS = 96
# The silhouette nearly always favours two clusters, so more win if they are almost as distinct.
_DISCOUNT_ON_TWO = 0.75


def cluster_curves(
    curves: pd.DataFrame, *, clusters: int | None = None, group: str | None = None, seed: int = 0
) -> pd.Series:
    """Sort curves into typical shapes by k-means.

    Parameters
    ----------
    curves : pandas.DataFrame
        A row a curve, as from :func:`read_curves`.
    clusters : int, optional
        How many shapes. By default, up to twelve are chosen by their silhouette.
    group : str, optional
        The column of customers. Each one's mean shape is clustered, and its curves share the label.
    seed : int
        The seed of all random choices.

    Returns
    -------
    pandas.Series
        ``shape_1``, ``shape_2``, ... on the curves' index, the commonest shape first. A flat or
        incomplete curve has none.

    Examples
    --------
    >>> import numpy as np
    >>> import pandas as pd
    >>> import wattprint
    >>> peaks = np.repeat([8, 19], 10)
    >>> noise = np.random.default_rng(0).uniform(0, 0.2, (20, 24))
    >>> values = np.exp(-((np.arange(24) - peaks[:, None]) ** 2) / 8) + noise
    >>> curves = pd.DataFrame(values).add_prefix("h")
    >>> wattprint.cluster_curves(curves[:16], clusters=2).value_counts().to_dict()
    {'shape_1': 10, 'shape_2': 6}
    """
    about, days = split_curves(curves)
    owners = groups_of(about, group)[0] if group else np.arange(len(days))
    used = ~np.any(days.faults(), axis=0) & (owners >= 0)
    if not used.all():
        warnings.warn(
            f"{(~used).sum():,} curves are flat or incomplete and were left out.", stacklevel=2
        )
    shapes = _shapes_of(days, used)
    places = pd.factorize(owners[used])[0]
    if group:
        shapes = unit_range(pd.DataFrame(shapes).groupby(places).mean().to_numpy())

    sample = shapes[np.random.default_rng(seed).permutation(len(shapes))[:_MOST_FITTED]]
    clusters = _cluster_count(sample[:_MOST_COMPARED], clusters, seed)
    found = _k_means(sample, clusters, seed).predict(shapes)[places]
    commonest_first = np.argsort(-np.bincount(found, minlength=clusters), kind="stable")
    numbers = np.full(len(days), -1)
    numbers[used] = np.argsort(commonest_first)[found]
    names = [f"shape_{number}" for number in range(1, clusters + 1)]
    return pd.Series(pd.Categorical.from_codes(numbers, names), curves.index, name="label")


def _shapes_of(days: Days, used: np.ndarray) -> np.ndarray:
    chunks = (days.values[rows][used[rows]] for rows in days.chunks())
    return np.vstack([unit_range(part_means(chunk, _MOST_POINTS)) for chunk in chunks])


def _cluster_count(shapes: np.ndarray, asked: int | None, seed: int) -> int:
    """The number that was asked for, if these shapes allow it, or else the most distinct."""
    most = min(len(np.unique(shapes.round(4), axis=0)) - 1, _MOST_CLUSTERS)
    if most < 2:
        raise WattprintError(
            "There are fewer than three different shapes to cluster; give more curves."
        )
    if asked is not None:
        if not 2 <= asked <= most:
            raise WattprintError(
                f"{option('clusters')} cannot be {asked} for these curves; give 2 to {most}."
            )
        return asked
    counts = range(2, min(most, _MOST_TRIED) + 1)
    merits = [silhouette_score(shapes, _k_means(shapes, count, seed).labels_) for count in counts]
    merits[0] *= _DISCOUNT_ON_TWO
    return counts[np.argmax(merits)]


def _k_means(shapes: np.ndarray, count: int, seed: int) -> KMeans:
    return KMeans(count, n_init=4, random_state=seed % 2**32).fit(shapes)
