"""What the trees of a taught appliance see of each slot: the meter near it and far from it."""

import numpy as np
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from wattprint.disaggregation.features.fine import Slots, rolling_floor

REACH_SLOTS = 600
_NEAR = (1, 2, 3, 5, 8)
_SPANS = (4, 12, 32, 80, 200)


def taught_inputs(slots: Slots, chances: np.ndarray, levels_w: list[float]) -> np.ndarray:
    """(slots, features), from the meter and the model's own (appliances, slots) ``chances``.

    ``levels_w`` are the sizes of step by which the appliance is known.
    """
    power = slots.mean_w
    above = np.nan_to_num(power - rolling_floor(power, 120))
    step = np.nan_to_num(np.diff(power, prepend=power[:1]))
    wide_step = step + _shifted(step, 1)
    columns = [above, np.nan_to_num(slots.high_w - slots.low_w), *np.nan_to_num(chances)]
    for reach in (3, 10, 30, 200):  # how far it stands above what lasts longer than that
        columns.append(
            np.nan_to_num(
                power - maximum_filter1d(rolling_floor(power, reach), 2 * reach + 1), neginf=0
            )
        )
    for distance in _NEAR:
        columns += [np.nan_to_num(_shifted(power, way * distance) - power) for way in (-1, 1)]
    summed = [
        np.minimum(above, 300),
        np.minimum(above, 3000),
        np.minimum(np.abs(step), 100),
        (above > 40).astype(np.float32),
    ]
    for span in _SPANS:
        for series in summed:
            mean = uniform_filter1d(series.astype(float), span + 1, mode="constant")
            columns += [_shifted(mean, way * span // 2).round(2) for way in (-1, 1)]
    # How long since, and until, a switch of the appliance's own size, and that switch's size.
    places = np.arange(len(power))
    for level_w in levels_w:
        for sign in (1, -1):
            alike = np.abs(sign * wide_step / level_w - 1) < 0.12
            last = np.maximum.accumulate(np.where(alike, places, -REACH_SLOTS))
            following = np.minimum.accumulate(
                np.where(alike, places, len(places) + REACH_SLOTS)[::-1]
            )[::-1]
            for other in (last, following):
                apart = np.minimum(np.abs(places - other), 300)
                columns += [
                    np.log1p(apart),
                    np.where(apart < 300, wide_step.take(other, mode="clip") / level_w, 0),
                ]
            columns.append(uniform_filter1d(alike.astype(float), 201, mode="constant").round(4))
    return np.stack(columns, axis=1, dtype=np.float32)


def _shifted(values: np.ndarray, by: int) -> np.ndarray:
    """The value ``by`` slots later. Inference leaves a margin, so wrapping round does no harm."""
    return np.roll(values, -by)
