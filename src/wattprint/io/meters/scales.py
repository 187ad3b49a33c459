"""Readings that leap out of a home's range: wrapped integers, markers, and a change of unit."""

import numpy as np

from wattprint.errors import WattprintError

KILO = 1000
# A home's mean power lies between these, and a thousand times or a thousandth of it does not.
HOME_W = (20, 20_000)
_MARKERS = (-32_768, 32_767, 65_535, 99_999)
# No home draws or sends this much, so wrapped readings stand well clear of true ones.
_LARGEST = 25_000
_SHORTEST_STRETCH_S = 3600
_LONGEST_IDLING_S = 20 * 3600
_FEWEST_ROWS = 6
_MOST_STRETCHES = 2


def unwrapped(numbers: np.ndarray, name: str, notes: list[str]) -> np.ndarray:
    """Watts or watt-hours, with the negative ones that were stored without a sign given it back."""
    if max(np.fmax.reduce(numbers), -np.fmin.reduce(numbers)) <= _LARGEST:
        return numbers
    whole = np.round(numbers, 1)
    is_large = np.abs(whole) > _LARGEST
    if np.isin(whole[is_large], _MARKERS).all():
        notes.append(f"{name} has {whole[is_large][0]:.0f} for no reading, which opens a gap.")
        return np.where(is_large, np.nan, numbers)
    large = whole[is_large]
    for bits in (16, 32):
        top = 2.0**bits
        # Export starts from nothing, so some of it lies just under the top.
        if not top - (3500 if (~is_large).any() else 500) < large.max() < top:
            continue
        if large.min() > top - _LARGEST:
            notes.append(
                f"{name} wraps round at {top:,.0f}, so the readings just under that were taken as "
                "negative."
            )
            return np.where(is_large, numbers - top, numbers)
        if np.mean(large > top - 8000) > 0.5 and np.nanquantile(numbers, 0.2) < _LARGEST / 5:
            raise WattprintError(
                f"{name} wraps round at {top:,.0f} and was averaged after that, which cannot be "
                "undone; export its raw readings, or its energy counters."
            )
    return numbers


def rows_in_kilo(
    numbers: np.ndarray, duration_s: np.ndarray, *, may_idle: bool = False
) -> np.ndarray | None:
    """Which rows of a series are in kilowatts while the others are in watts; None if none are.

    One that ``may_idle``, as panels and batteries do, must match its other part more closely.
    """
    size = np.abs(numbers)
    is_large = size >= HOME_W[1] / KILO
    is_small = (size > 0) & ~is_large
    if min(np.count_nonzero(is_small), np.count_nonzero(is_large)) < _FEWEST_ROWS:
        return None
    # The stretches between large readings. A net meter makes brief ones as it passes zero.
    stretch = np.cumsum(is_large)
    is_long = np.bincount(stretch, duration_s * is_small) >= _SHORTEST_STRETCH_S
    is_long &= np.bincount(stretch, is_small) >= _FEWEST_ROWS
    # A plug that idles between uses makes many.
    if not 0 < is_long.sum() <= _MOST_STRETCHES:
        return None
    in_kilo = is_long[stretch] & is_small
    in_units = (size > 0) & ~in_kilo
    in_kilo &= KILO * size < 3 * size[in_units].max() + 5000  # a few watts at a stretch's edge
    if in_kilo.sum() < _FEWEST_ROWS or duration_s[in_units].sum() < _SHORTEST_STRETCH_S:
        return None

    low, middle, high = KILO * np.quantile(size[in_kilo], [0.1, 0.5, 0.98])
    other_low, other_middle, other_high = np.quantile(size[in_units], [0.1, 0.5, 0.98])
    # Standby is flat, while a home goes on as it did before.
    tolerance = 8 if high > 1.5 * low else 1.5
    is_alike = all(
        1 / tolerance < r < tolerance for r in (middle / other_middle, high / other_high)
    )
    if may_idle:
        is_alike &= 1 / 2 < high / other_high < 2 and high > 1.5 * middle
        is_alike &= np.ptp(np.cumsum(duration_s)[in_kilo]) > _LONGEST_IDLING_S
    # A plug's one use is brief beside its standby.
    lasts = duration_s[in_units].sum() > min(0.1 * duration_s[in_kilo].sum(), _LONGEST_IDLING_S)
    if high < 4 * low:  # as even as a standby that wanders, so only a whole day of use will do
        lasts = duration_s[in_units].sum() > _LONGEST_IDLING_S
    return in_kilo if is_alike and lasts and other_middle > HOME_W[0] and other_low > 5 else None


def on_one_scale(time_s: np.ndarray, total_kwh: np.ndarray) -> np.ndarray | None:
    """A counter that goes between kWh and Wh midway, in kWh throughout; None if it does not."""
    rows = np.flatnonzero(total_kwh > 0)
    ratios = total_kwh[rows[1:]] / total_kwh[rows[:-1]]
    leaps = np.flatnonzero((ratios > 0.9 * KILO) | (ratios < 5 / KILO))
    if not len(leaps) or len(leaps) > 1000:
        return None
    steps = np.diff(total_kwh[rows])
    rates = steps / np.diff(time_s[rows])
    scale = np.ones(len(total_kwh))
    for leap in leaps:
        before = rates[:leap][rates[:leap] > 0][-20:]
        after = rates[leap + 1 :][rates[leap + 1 :] > 0][:20]
        if not (len(before) and len(after)):
            continue
        # A reset is a leap too, but after it the counter climbs as it did.
        factor = KILO if ratios[leap] > 1 else 1 / KILO
        if 1 / 20 < np.median(after) / np.median(before) / factor < 20:
            scale[rows[leap + 1] :] /= factor
    if (scale == 1).all():
        return None
    total_kwh = total_kwh * scale
    mean_w = np.maximum(np.diff(total_kwh[rows]), 0).sum() * 3.6e6 / np.ptp(time_s)
    if mean_w < HOME_W[0]:
        return total_kwh * KILO
    return total_kwh / KILO if mean_w > HOME_W[1] else total_kwh
