"""Whether a home has an appliance: a logistic model of what a first pass over its meter shows."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

# A longer meter is cut into blocks of one to two times this length, and each is judged alone.
BLOCK_DAYS = 14
STATISTICS = ("bias", "score", "brevity", "slowness", "sure_power", "sure_time", "sure_days")
_SURE_PROBABILITY = 0.8
# An appliance that shows in a quarter of the blocks is there, though it may rest in other seasons.
_BLOCK_QUANTILE = 0.75
_CERTAIN = {"bias": 30.0}

Weights = Mapping[str, float]


def block_statistics(
    confidence: np.ndarray, running_w: np.ndarray, slot_s: int, period_s: float
) -> np.ndarray:
    """``STATISTICS`` of an estimate's measured slots, of shape (appliances, statistics).

    ``score`` is the share of an appliance's expected energy that the model expects to be right.
    A real one's runs are mostly certain and dwarf the doubtful ones. Where there is none, only
    look-alikes remain, and the model hedges on them. All but the shares are logarithms.
    """
    days = confidence.shape[1] * slot_s / 86_400
    expected_w = confidence * running_w
    score = (confidence * expected_w).sum(axis=1) / np.maximum(expected_w.sum(axis=1), 1)
    sure = confidence >= _SURE_PROBABILITY
    day_starts = np.arange(0, confidence.shape[1], 86_400 // slot_s)
    columns = np.broadcast_arrays(
        1.0,
        np.log(np.maximum(score, 0.01)),
        1 / np.sqrt(max(days, 0.1)),
        np.log(max(period_s / slot_s, 1)),
        np.log(0.1 + (sure * running_w).mean(axis=1)),
        np.log1p(sure.sum(axis=1) * slot_s / 60),
        np.logical_or.reduceat(sure, day_starts, axis=1).mean(axis=1),
    )
    return np.column_stack(columns)


def presence_probability(
    weights: Sequence[Weights],
    confidence: np.ndarray,
    running_w: np.ndarray,
    slot_s: int,
    period_s: float,
) -> np.ndarray:
    """The probability that the home has each appliance, from an estimate's measured slots."""
    matrix = np.array([[one.get(name, 0) for name in STATISTICS] for one in weights])
    count = max(1, confidence.shape[1] * slot_s // 86_400 // BLOCK_DAYS)
    blocks = zip(
        np.array_split(confidence, count, axis=1),
        np.array_split(running_w, count, axis=1),
        strict=True,
    )
    logits = [(matrix * block_statistics(*block, slot_s, period_s)).sum(axis=1) for block in blocks]
    logit = np.quantile(logits, _BLOCK_QUANTILE, axis=0)
    return (1 + np.tanh(logit / 2)) / 2


def always_present() -> Weights:
    """The weights for an appliance that its owner has shown to be there."""
    return dict(_CERTAIN)


def stored_weights(settings: Mapping[str, Any]) -> list[Weights]:
    """Those of a fine network's appliances, in order."""
    if "presence" in settings:
        return list(settings["presence"])
    return [weights_of_limit(limit, slowness=0.25) for limit in settings["least_sureness"]]


def weights_of_limit(least_score: float, *, slowness: float = 0) -> Weights:
    """What stands for an earlier release's limit on the score, which eased with less evidence."""
    if not least_score:
        return always_present()
    logit = {"bias": -float(np.log(least_score)), "score": 1, "brevity": 0.8, "slowness": slowness}
    return {name: 10 * weight for name, weight in logit.items()}
