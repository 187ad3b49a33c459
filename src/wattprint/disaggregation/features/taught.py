"""What the trees of a taught appliance see of each slot: the meter near it and far from it."""

from collections.abc import Iterator

import numpy as np
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from wattprint.disaggregation.features.fine import Slots, rolling_floor

REACH_SLOTS = 600
_NEAR = (1, 2, 3, 5, 8)
_SPANS = (4, 12, 32, 80, 200)


def taught_inputs(slots: Slots, probabilities: np.ndarray, levels_w: list[float]) -> np.ndarray:
    """(slots, features), from the meter and the model's own (appliances, slots) ``probabilities``.

    ``levels_w`` are the sizes of step by which the appliance is known. Stored trees refer to the
    features by number, so their order is fixed.
    """
    power_w = slots.mean_w
    above_w = np.nan_to_num(above_local_floor(power_w))
    step_w = np.nan_to_num(np.diff(power_w, prepend=power_w[:1]))
    wide_step_w = step_w + _shifted(step_w, 1)
    columns = [
        above_w,
        np.nan_to_num(slots.high_w - slots.low_w),
        *np.nan_to_num(probabilities),
        *_near_columns(power_w),
        *_far_columns(above_w, step_w),
    ]
    for level_w in levels_w:
        for sign in (1, -1):
            columns += _switch_columns(wide_step_w, level_w, sign)
    return np.stack(columns, axis=1, dtype=np.float32)


def above_local_floor(power_w: np.ndarray) -> np.ndarray:
    """The power above the least within an hour. The trees give an appliance's share of this."""
    return power_w - rolling_floor(power_w, 120)


def _near_columns(power_w: np.ndarray) -> Iterator[np.ndarray]:
    """How far a slot stands above what lasts longer, and how it differs from its neighbours."""
    for reach in (3, 10, 30, 200):
        lasting_w = maximum_filter1d(rolling_floor(power_w, reach), 2 * reach + 1)
        yield np.nan_to_num(power_w - lasting_w, neginf=0)
    for distance in _NEAR:
        for direction in (-1, 1):
            yield np.nan_to_num(_shifted(power_w, direction * distance) - power_w)


def _far_columns(above_w: np.ndarray, step_w: np.ndarray) -> Iterator[np.ndarray]:
    """Means of power, switching and activity over spans before and after a slot."""
    signals = [
        np.minimum(above_w, 300),
        np.minimum(above_w, 3000),
        np.minimum(np.abs(step_w), 100),
        (above_w > 40).astype(np.float32),
    ]
    for span in _SPANS:
        for signal in signals:
            mean = uniform_filter1d(signal.astype(float), span + 1, mode="constant")
            for direction in (-1, 1):
                yield _shifted(mean, direction * span // 2).round(2)


def _switch_columns(step_w: np.ndarray, level_w: float, sign: int) -> Iterator[np.ndarray]:
    """How long since, and until, a switch of the appliance's own size, and how common those are."""
    places = np.arange(len(step_w))
    alike = np.abs(sign * step_w / level_w - 1) < 0.12
    previous = np.maximum.accumulate(np.where(alike, places, -REACH_SLOTS))
    following = np.where(alike, places, len(places) + REACH_SLOTS)
    following = np.minimum.accumulate(following[::-1])[::-1]
    for switch in (previous, following):
        apart = np.minimum(np.abs(places - switch), 300)
        yield np.log1p(apart)
        yield np.where(apart < 300, step_w.take(switch, mode="clip") / level_w, 0)
    yield uniform_filter1d(alike.astype(float), 201, mode="constant").round(4)


def _shifted(values: np.ndarray, by: int) -> np.ndarray:
    """The value ``by`` slots later. Inference leaves a margin, so wrapping round does no harm."""
    return np.roll(values, -by)
