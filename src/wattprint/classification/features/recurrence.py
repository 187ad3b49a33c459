"""Recurrence plots: how far each moment of a curve is from each other."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from wattprint.classification.features.shapes import part_means, unit_range
from wattprint.errors import WattprintError, option

_MOST_PLOTTED = 96


def recurrence_plots(
    curves: ArrayLike, *, dimension: int = 3, delay: int = 3, threshold: float | None = None
) -> np.ndarray:
    """Euclidean distances between the delay vectors of curves, each scaled from 0 to 1.

    Parameters
    ----------
    curves : array-like
        (curves, points), or one curve.
    dimension, delay : int
        The length of a delay vector, and the points between its elements.
    threshold : float, optional
        Makes a cell 1 where the distance is within it, and 0 elsewhere.

    Returns
    -------
    numpy.ndarray
        (curves, n, n), with ``n = points - (dimension - 1) * delay``.

    Examples
    --------
    >>> import wattprint
    >>> wattprint.recurrence_plots([10, 12, 14], dimension=1)[0].tolist()
    [[0.0, 0.5, 1.0], [0.5, 0.0, 0.5], [1.0, 0.5, 0.0]]
    """
    scaled = unit_range(np.atleast_2d(np.asarray(curves, np.float32)))
    size = scaled.shape[1] - (dimension - 1) * delay
    if min(dimension, delay) < 1 or size < 2:
        raise WattprintError(
            f"{option('dimension', dimension)} and {option('delay', delay)} do not fit in "
            f"{scaled.shape[1]} points; give smaller ones, of at least 1."
        )
    if threshold is not None and not 0 < threshold < dimension**0.5:
        raise WattprintError(
            f"{option('threshold')} cannot be {threshold}; "
            f"give a number between 0 and {dimension**0.5:.2f}."
        )
    squares = np.square(scaled[:, :, None] - scaled[:, None])
    distances = np.sqrt(
        sum(squares[:, at : at + size, at : at + size] for at in range(0, dimension * delay, delay))
    )
    return distances if threshold is None else (distances <= threshold).astype(np.float32)


def model_plots(values: np.ndarray, settings: Mapping[str, Any]) -> np.ndarray:
    """The plots that a model with these settings sees.

    A plot grows with the square of a curve's length, so a long one is averaged first.
    """
    given = {
        name: settings[name] for name in ("dimension", "delay", "threshold") if name in settings
    }
    return recurrence_plots(part_means(values, _MOST_PLOTTED), **given)
