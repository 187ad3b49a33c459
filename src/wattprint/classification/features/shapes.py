"""Numbers that describe the shape of each curve, whatever its size and its number of points."""

from collections.abc import Iterator

import numpy as np
from scipy.fft import irfft, rfft

_MOST_POINTS = 48
_MOST_BANDS = 24
_MOST_PARTS = 8
_QUANTILES = np.array([0, 0.01, 0.03, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.97, 0.99, 1])
_HEIGHTS = (0.01, 0.1, 0.3, 0.5, 0.8)
_AROUND = np.array([-12, -8, -6, -4, -3, -2, -1, 1, 2, 3, 4, 6, 8, 12])


def unit_range(values: np.ndarray) -> np.ndarray:
    """Each curve from 0 at its lowest to 1 at its highest; a flat one is 0 throughout."""
    least = values.min(axis=1, keepdims=True)
    span = values.max(axis=1, keepdims=True) - least
    return (values - least) / np.where(span > 0, span, 1)


def standard(values: np.ndarray) -> np.ndarray:
    """Each curve's z-scores."""
    scaled = unit_range(values)
    spread = scaled.std(axis=1, keepdims=True) + 1e-6
    return (scaled - scaled.mean(axis=1, keepdims=True)) / spread


def part_means(values: np.ndarray, parts: int) -> np.ndarray:
    """Means of up to ``parts`` consecutive stretches of each row."""
    starts = np.unique(np.arange(parts) * values.shape[1] // parts)
    lengths = np.diff(starts, append=values.shape[1]).astype(np.float32)
    return np.add.reduceat(values, starts, axis=1) / lengths


def shape_features(values: np.ndarray) -> np.ndarray:
    """(curves, features). Some say when things happen, and the others what happens at any time."""
    scaled = unit_range(values)
    scores = standard(values)
    parts = (*_timing(scaled, scores), *_levels(scaled, scores), *_rhythm(scores), *_runs(scaled))
    return np.column_stack(parts).astype(np.float32)


def _timing(scaled: np.ndarray, scores: np.ndarray) -> Iterator[np.ndarray]:
    yield part_means(scores, _MOST_POINTS)
    for parts in (2, 4, _MOST_PARTS):
        yield part_means(np.abs(np.diff(scores)), parts)
        yield part_means(scaled, parts)
    energy = np.cumsum(scaled + 1e-6, axis=1)
    for share in (0.1, 0.25, 0.5, 0.75, 0.9):
        yield (energy < share * energy[:, -1:]).mean(axis=1)
    yield scaled.argmax(axis=1) / scaled.shape[1]
    yield scaled.argmin(axis=1) / scaled.shape[1]


def _levels(scaled: np.ndarray, scores: np.ndarray) -> Iterator[np.ndarray]:
    steps = np.diff(scores)
    for series in (scaled, scores, steps, np.diff(steps)):
        yield _quantiles(np.sort(series))
    sizes = np.sort(np.abs(np.diff(scaled)))
    gaps = np.diff(np.sort(scaled))
    yield np.log(_quantiles(sizes) + 1e-4)
    # A meter's resolution, and whether a load rests at the very same level, show in the ties.
    for tolerance in (1e-5, 0.003, 0.02, 0.1):
        yield (sizes < tolerance).mean(axis=1)
        yield (gaps < tolerance).mean(axis=1)
        yield (scaled < tolerance).mean(axis=1)
        yield (scaled > 1 - tolerance).mean(axis=1)
    yield np.log(np.where(gaps > 1e-5, gaps, 1).min(axis=1))
    yield np.sort(gaps)[:, -3:]
    for series in (scores, steps):
        squares = series * series
        moments = [power.mean(axis=1) for power in (squares, squares * series, squares * squares)]
        yield np.arcsinh(np.column_stack(moments))


def _rhythm(scores: np.ndarray) -> Iterator[np.ndarray]:
    points = scores.shape[1]
    power = np.abs(rfft(scores, 2 * points)) ** 2 / points
    yield np.log(_in_bands(power[:, 1:]) + 1e-3)
    yield _in_bands(irfft(power)[:, 1 : points // 2 + 1])
    for lag in (1, 2, 4, 8):
        if 4 * lag <= points:
            first = scores[:, : -2 * lag]
            middle = scores[:, lag:-lag]
            last = scores[:, 2 * lag :]
            # Two steps, each down, level or up, make nine patterns.
            patterns = 3 * _direction(middle - first) + _direction(last - middle)
            for pattern in range(-4, 5):
                yield (patterns == pattern).mean(axis=1)
            yield np.arcsinh((first * middle * last).mean(axis=1))
            yield np.arcsinh((middle * (last * last - first * middle)).mean(axis=1))


def _direction(steps: np.ndarray) -> np.ndarray:
    return np.where(np.abs(steps) > 0.02, np.sign(steps), 0)


def _runs(scaled: np.ndarray) -> Iterator[np.ndarray]:
    points = np.arange(scaled.shape[1], dtype=np.int32)
    for height in _HEIGHTS:
        above = scaled > height
        starts = (above[:, 1:] & ~above[:, :-1]).sum(axis=1) + above[:, 0]
        yield np.log1p(
            np.column_stack([starts, above.sum(axis=1), above.sum(axis=1) / np.maximum(starts, 1)])
        )
        for side in (above, ~above):
            so_far = points - np.maximum.accumulate(np.where(side, -1, points), axis=1)
            usual = so_far.sum(axis=1) / np.maximum(side.sum(axis=1), 1)
            yield np.log1p(np.column_stack([so_far.max(axis=1), usual]))
    # What surrounds the peak and the sharpest rise and fall is one run's shape, whenever it ran.
    steps = np.diff(scaled)
    for anchor in (scaled.argmax(axis=1), steps.argmax(axis=1) + 1, steps.argmin(axis=1)):
        yield np.take_along_axis(scaled, np.clip(anchor[:, None] + _AROUND, 0, points[-1]), axis=1)


def _quantiles(ordered: np.ndarray) -> np.ndarray:
    return ordered[:, np.unique(np.rint(_QUANTILES * (ordered.shape[1] - 1)).astype(int))]


def _in_bands(values: np.ndarray) -> np.ndarray:
    """Means in bands that widen along each row."""
    starts = np.unique(np.rint(np.geomspace(1, values.shape[1], _MOST_BANDS + 8)).astype(int)) - 1
    return np.add.reduceat(values, starts, axis=1) / np.diff(starts, append=values.shape[1])
