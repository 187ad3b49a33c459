"""A few training events that stand for all: the centres of each type's DBSCAN clusters."""

import numpy as np
from sklearn.cluster import DBSCAN
from sklearn.metrics import pairwise_distances

from wattprint.identification.signal.encoding import FEATURES, Encoding
from wattprint.identification.signal.waveforms import Waveforms

_RADIUS = 0.25
_MOST_PROTOTYPES = 96
_MOST_CLUSTERED = 1500


def pick_prototypes(seen: Waveforms, classes: np.ndarray, encoding: Encoding) -> np.ndarray:
    """The rows nearest to the centres of each class's largest clusters.

    A real event stands for each centre, since a mean of masked and known features is neither.
    """
    picked = []
    for kind in np.unique(classes):
        rows = np.flatnonzero(classes == kind)
        rows = rows[:: len(rows) // _MOST_CLUSTERED + 1]
        current = seen[rows].current
        shape = current / (np.linalg.norm(current, axis=1, keepdims=True) + 1e-9)
        points = np.hstack([shape, encoding.features(seen[rows])[:, :FEATURES] / FEATURES**0.5])
        clusters = DBSCAN(_RADIUS, min_samples=1).fit_predict(points)
        largest = np.argsort(-np.bincount(clusters), kind="stable")
        for cluster in largest[: max(1, _MOST_PROTOTYPES // (classes.max() + 1))]:
            own = points[clusters == cluster]
            nearest = pairwise_distances(own, own.mean(axis=0, keepdims=True)).argmin()
            picked.append(rows[clusters == cluster][nearest])
    return np.array(picked)
