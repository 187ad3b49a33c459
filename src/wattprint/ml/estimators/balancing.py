"""Evening out classes by adding rows to the small ones."""

import numpy as np


def smote(rows: np.ndarray, classes: np.ndarray, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """The rows, then SMOTE's. A class of one row has no neighbour, so it is repeated."""
    from imblearn.over_sampling import SMOTE

    counts = np.bincount(classes)
    for kind in np.flatnonzero((counts > 0) & (counts < counts.max())):
        if counts[kind] == 1:
            added = np.repeat(rows[classes == kind], counts.max() - 1, axis=0)
        else:
            sampler = SMOTE(
                sampling_strategy={kind: counts.max()},
                k_neighbors=min(5, counts[kind] - 1),
                random_state=seed % 2**32,
            )
            added = sampler.fit_resample(rows, classes)[0][len(rows) :]
        rows = np.vstack([rows, added])
        classes = np.r_[classes, np.full(len(added), kind)]
    return rows, classes
