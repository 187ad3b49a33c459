"""How often small fixed patterns show in a curve, after Dempster, Schmidt and Webb's MiniRocket."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

_TAPS = 9
_KERNELS = np.array(
    [[2 if tap in high else -1 for tap in range(_TAPS)] for high in combinations(range(_TAPS), 3)],
    np.float32,
)
_MOST_DILATIONS = 12
_VALUES_AT_ONCE = 1 << 18


def fit_thresholds(curves: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """(series, thresholds, kernels): about ``count`` quantiles of random curves' responses."""
    series_count = len(list(_windows(curves[:1])))
    each = max(1, round(count / series_count / len(_KERNELS)))
    thresholds = np.empty((series_count, each, len(_KERNELS)), np.float32)
    picked = curves[rng.integers(len(curves), size=min(each * len(_KERNELS), 256))]
    for series, windows in enumerate(_windows(picked)):
        own = windows[rng.integers(len(picked), size=thresholds.shape[1:])]
        responses = np.einsum("ekpt,kt->ekp", own, _KERNELS)
        chosen = rng.integers(responses.shape[2], size=(each, len(_KERNELS), 1))
        # Flat stretches all respond with zero, give or take rounding, which must not decide.
        nudges = rng.choice([-1e-3, 1e-3], chosen.shape[:2])
        thresholds[series] = np.take_along_axis(responses, chosen, 2)[..., 0] + nudges
    return thresholds


def pattern_features(curves: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
    """The share of each curve over each threshold, and each kernel's strongest responses."""
    step = max(1, _VALUES_AT_ONCE // (len(_KERNELS) * curves.shape[1]))
    series_count, each, kernels = thresholds.shape
    features = np.empty((series_count, each + 1, kernels, len(curves)), np.float32)
    for series, windows in enumerate(_windows(curves)):
        points = windows.shape[1]
        for first in range(0, len(curves), step):
            rows = slice(first, first + step)
            taps = np.ascontiguousarray(windows[rows].transpose(2, 0, 1)).reshape(_TAPS, -1)
            responses = _KERNELS @ taps
            for place, level in enumerate(thresholds[series]):
                over = (responses > level[:, None]).reshape(kernels, -1, points)
                features[series, place, :, rows] = (
                    np.bitwise_count(np.packbits(over, 2)).sum(2, np.uint16) / points
                )
            features[series, each, :, rows] = responses.reshape(kernels, -1, points).max(2)
    return np.sqrt(np.abs(features, out=features), out=features).reshape(-1, len(curves)).T


def _windows(curves: np.ndarray) -> Iterator[np.ndarray]:
    """(curves, points, taps) windows of the curves and of their steps, at each dilation."""
    widest = max((curves.shape[1] - 1) / (_TAPS - 1), 1)
    dilations = np.unique(np.geomspace(1, widest, _MOST_DILATIONS).astype(int))
    for series in (curves, np.diff(curves, prepend=curves[:, :1])):
        for dilation in dilations:
            reach = dilation * (_TAPS // 2)
            padded = np.pad(series, ((0, 0), (reach, reach)))
            yield sliding_window_view(padded, 2 * reach + 1, axis=1)[..., ::dilation]
