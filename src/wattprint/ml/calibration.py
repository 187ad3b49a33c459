"""Temperature scaling: turning a classifier's scores into probabilities of being right."""

import numpy as np

from wattprint.errors import WattprintError, option

# The key under which a card's settings store the inverse temperature.
INVERSE_TEMPERATURE = "sharpness"


def fit_inverse_temperature(scores: np.ndarray, classes: np.ndarray) -> float:
    """The factor on held-out scores at which their softmax best predicts the true classes."""
    from scipy.optimize import minimize_scalar
    from scipy.special import log_softmax

    # Label smoothing, since no mistake on a few rows is no ground for certainty.
    smoothing = 1 / (len(classes) + 2)

    def loss(log_factor: float) -> float:
        logs = log_softmax(np.exp(log_factor) * scores, axis=1)
        of_truth = logs[np.arange(len(logs)), classes]
        return -((1 - smoothing) * of_truth.mean() + smoothing * logs.mean())

    return float(np.exp(minimize_scalar(loss, bounds=(-3, 5)).x))


def probabilities_of(scores: np.ndarray, inverse_temperature: float) -> np.ndarray:
    """The softmax of each row of scaled scores."""
    odds = np.exp(inverse_temperature * (scores - scores.max(axis=1, keepdims=True)))
    return odds / odds.sum(axis=1, keepdims=True)


def check_min_confidence(min_confidence: float | None) -> None:
    if min_confidence is not None and not 0 <= min_confidence <= 1:
        raise WattprintError(
            f"{option('min_confidence')} cannot be {min_confidence}; give a share from 0 to 1."
        )
