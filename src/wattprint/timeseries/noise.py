"""Telling readings that hold no pattern at all."""

import numpy as np

_FEWEST_SAMPLES = 300
_MOST_SAMPLES = 20_000
_LAGS = (1, 2, 3, 4, 6, 8, 12, 24, 48, 96)


def is_white_noise(power_w: np.ndarray) -> bool:
    """Whether no sample says anything of the next few, or of the same hour a day later.

    Every home's do, if only through its fridge. The limit is four standard errors.
    """
    samples_w = power_w[~np.isnan(power_w)][:_MOST_SAMPLES].astype(float)
    if len(samples_w) < _FEWEST_SAMPLES:
        return False
    above = (samples_w > np.median(samples_w)).astype(float)
    above -= above.mean()
    strongest = max(abs(above[lag:] @ above[:-lag]) for lag in _LAGS)
    return bool(strongest < 4 / np.sqrt(len(above)) * (above @ above))
