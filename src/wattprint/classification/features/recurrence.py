"""Recurrence plots: how far each moment of a curve is from each other."""

import numpy as np

from wattprint.classification.features.shapes import unit_range
from wattprint.errors import WattprintError


def recurrence_plots(
    curves: np.ndarray, *, dimension: int = 3, delay: int = 3, threshold: float | None = None
) -> np.ndarray:
    """Euclidean distances between the delay vectors of (curves, points), each scaled to 0 to 1.

    The result is (curves, n, n) with ``n = points - (dimension - 1) * delay``. With a
    ``threshold``, a cell is 1 where the distance is within it and 0 elsewhere.
    """
    scaled = unit_range(np.atleast_2d(np.asarray(curves, np.float32)))
    size = scaled.shape[1] - (dimension - 1) * delay
    if min(dimension, delay) < 1 or size < 2:
        raise WattprintError(
            f"--dimension {dimension} and --delay {delay} do not fit in {scaled.shape[1]} points; "
            "give smaller ones, of at least 1."
        )
    if threshold is not None and not 0 < threshold < dimension**0.5:
        raise WattprintError(
            f"--threshold cannot be {threshold}; give a number between 0 and {dimension**0.5:.2f}."
        )
    squares = np.square(scaled[:, :, None] - scaled[:, None])
    distances = np.sqrt(
        sum(squares[:, at : at + size, at : at + size] for at in range(0, dimension * delay, delay))
    )
    return distances if threshold is None else (distances <= threshold).astype(np.float32)
