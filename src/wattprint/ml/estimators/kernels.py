"""Kernels and their weighted sums, in NumPy alone so that running a model starts quickly."""

from collections.abc import Iterator

import numpy as np

KERNELS = ("rbf", "matern")
_CELLS_A_CHUNK = 1 << 21
_CELLS_IN_CACHE = 1 << 15


def squared_distances(rows: np.ndarray, basis: np.ndarray) -> np.ndarray:
    centre = basis.mean(axis=0)  # far from the origin, the difference of squares loses its digits
    rows = rows - centre
    basis = basis - centre
    squared = rows @ (-2 * basis.T)
    squared += np.square(rows).sum(axis=1)[:, None]
    squared += np.square(basis).sum(axis=1)
    return np.maximum(squared, 0, out=squared)


def kernel_of(squared: np.ndarray, kernel: str, width: float) -> np.ndarray:
    """``exp(-d^2 / (2 width^2))``, or the rougher Matern 3/2 ``(1 + d/width) exp(-d/width)``."""
    # Exponents are capped because arithmetic on numbers near underflow is very slow.
    if kernel == "rbf":
        return np.exp(np.maximum(squared * (-0.5 / width**2), -60))
    exponent = np.sqrt(squared)
    exponent *= -1 / width
    np.maximum(exponent, -60, out=exponent)
    values = np.exp(exponent)
    values *= np.subtract(1, exponent, out=exponent)
    return values


def chunks(rows: int, columns: int, cells: int = _CELLS_A_CHUNK) -> Iterator[slice]:
    """Runs of rows that make a matrix of this many columns no larger than ``cells``."""
    size = max(cells // columns, 1)
    return (slice(start, start + size) for start in range(0, rows, size))


def expand(
    rows: np.ndarray, basis: np.ndarray, weights: np.ndarray, kernel: str, width: float
) -> np.ndarray:
    """``k(rows, basis) @ weights``, in memory that does not grow with both at once."""
    outputs = np.empty((len(rows), weights.shape[1]))
    for part in chunks(len(rows), len(basis)):
        # The product is quickest in large pieces, and the rest in pieces that fit the cache.
        squared = squared_distances(rows[part], basis)
        own = outputs[part]
        for few in chunks(len(squared), len(basis), _CELLS_IN_CACHE):
            own[few] = kernel_of(squared[few], kernel, width) @ weights
    return outputs


def nearest_distance(rows: np.ndarray, basis: np.ndarray) -> np.ndarray:
    distances = np.empty(len(rows))
    for part in chunks(len(rows), len(basis)):
        distances[part] = np.sqrt(squared_distances(rows[part], basis).min(axis=1))
    return distances
