"""What meters and loggers do to readings: count them in whole units, or skip small changes."""

import numpy as np


def counted(power_w: np.ndarray, step_w: float) -> np.ndarray:
    """The differences of an energy counter, one count of which is ``step_w`` over a reading."""
    counts = np.floor(np.nancumsum(power_w, dtype=float) / step_w)
    return np.where(np.isnan(power_w), np.nan, step_w * np.diff(counts, prepend=0))


def written_on_change(power_w: np.ndarray, band_w: float, band_share: float) -> np.ndarray:
    """Each value holds until the power leaves it by more than both bands."""
    held_w = power_w.tolist()
    last_w = held_w[0]
    for place, reading_w in enumerate(held_w):
        change_w = abs(reading_w - last_w)
        if not (change_w <= band_w or change_w <= band_share * last_w):  # a gap is a change too
            last_w = reading_w
        held_w[place] = last_w
    return np.array(held_w, np.float32)
