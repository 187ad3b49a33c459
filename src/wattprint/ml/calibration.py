"""Turning a classifier's scores into chances of being right."""

import numpy as np

from wattprint.errors import WattprintError


def fit_sharpness(scores: np.ndarray, classes: np.ndarray) -> float:
    """The factor on held-out scores at which their softmax best predicts the true classes."""
    from scipy.optimize import minimize_scalar
    from scipy.special import log_softmax

    # A spotless trial on a few rows is no ground for certainty.
    doubt = 1 / (len(classes) + 2)

    def loss(log_factor: float) -> float:
        logs = log_softmax(np.exp(log_factor) * scores, axis=1)
        return -((1 - doubt) * logs[np.arange(len(logs)), classes].mean() + doubt * logs.mean())

    return float(np.exp(minimize_scalar(loss, bounds=(-3, 5)).x))


def check_min_confidence(min_confidence: float | None) -> None:
    if min_confidence is not None and not 0 <= min_confidence <= 1:
        raise WattprintError(
            f"--min-confidence cannot be {min_confidence}; give a share from 0 to 1."
        )


def chances_of(scores: np.ndarray, sharpness: float) -> np.ndarray:
    odds = np.exp(sharpness * (scores - scores.max(axis=1, keepdims=True)))
    return odds / odds.sum(axis=1, keepdims=True)
