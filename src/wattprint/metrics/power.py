"""Scores of an estimate of power against the truth."""

import math
from dataclasses import astuple, dataclass

import numpy as np

SCORE_NAMES = {
    "mae_w": "MAE (W)",
    "sae": "SAE",
    "accuracy": "Accuracy",
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
    "mcc": "MCC",
    "nde": "NDE",
    "daily_error": "Daily error",
    "run_f1": "Run F1",
}


@dataclass(frozen=True)
class Tally:
    """The sums that every score is made from. Adding two tallies pools their samples."""

    samples: float = 0
    true_w: float = 0
    estimated_w: float = 0
    absolute_error_w: float = 0
    squared_error: float = 0
    squared_truth: float = 0
    daily_error_w: float = 0
    hits: float = 0
    false_alarms: float = 0
    misses: float = 0
    true_runs: float = 0
    estimated_runs: float = 0
    matched_runs: float = 0

    @classmethod
    def of(
        cls,
        truth_w: np.ndarray,
        estimate_w: np.ndarray,
        *,
        on_w: float,
        day: np.ndarray,
        true_runs: np.ndarray,
        estimated_runs: np.ndarray,
    ) -> "Tally":
        """Tally the samples where neither is NaN.

        ``day`` numbers each sample's day from zero. Runs are sorted (start, stop) rows.
        """
        known = ~(np.isnan(truth_w) | np.isnan(estimate_w))
        truth_w = truth_w[known].astype(float)
        estimate_w = estimate_w[known].astype(float)
        error_w = estimate_w - truth_w
        is_on = truth_w >= on_w
        seems_on = estimate_w >= on_w
        return cls(
            samples=len(truth_w),
            true_w=truth_w.sum(),
            estimated_w=estimate_w.sum(),
            absolute_error_w=np.abs(error_w).sum(),
            squared_error=np.square(error_w).sum(),
            squared_truth=np.square(truth_w).sum(),
            daily_error_w=np.abs(np.bincount(day[known], error_w)).sum(),
            hits=int(np.count_nonzero(is_on & seems_on)),
            false_alarms=int(np.count_nonzero(~is_on & seems_on)),
            misses=int(np.count_nonzero(is_on & ~seems_on)),
            true_runs=len(true_runs),
            estimated_runs=len(estimated_runs),
            matched_runs=count_matched_runs(true_runs, estimated_runs),
        )

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(*(a + b for a, b in zip(astuple(self), astuple(other), strict=True)))

    def scores(self) -> dict[str, float]:
        """Each score in ``SCORE_NAMES``; NaN where the truth leaves it undefined."""
        hits = float(self.hits)
        alarms = float(self.false_alarms)
        misses = float(self.misses)
        rests = self.samples - hits - alarms - misses
        margins = (hits + alarms) * (hits + misses) * (rests + alarms) * (rests + misses)
        # The all-zero baseline has no precision or correlation; both count as zero, as is usual.
        floor = 0.0 if hits + misses else math.nan
        return {
            "mae_w": _ratio(self.absolute_error_w, self.samples),
            "sae": _ratio(abs(self.estimated_w - self.true_w), self.true_w),
            "accuracy": _ratio(hits + rests, self.samples),
            "precision": _ratio(hits, hits + alarms, floor),
            "recall": _ratio(hits, hits + misses),
            "f1": _ratio(2 * hits, 2 * hits + alarms + misses),
            "mcc": _ratio(hits * rests - alarms * misses, math.sqrt(margins), floor),
            "nde": _ratio(self.squared_error, self.squared_truth),
            "daily_error": _ratio(self.daily_error_w, self.true_w),
            "run_f1": _ratio(2 * self.matched_runs, self.true_runs + self.estimated_runs),
        }


def count_matched_runs(true_runs: np.ndarray, estimated_runs: np.ndarray) -> int:
    """Pairs that share more than half of their joint span, so no run can match twice."""
    if not len(true_runs) or not len(estimated_runs):
        return 0
    # Such a partner must hold the true run's midpoint.
    partner = np.searchsorted(estimated_runs[:, 0], true_runs.mean(axis=1), side="right") - 1
    pairs = np.stack([true_runs, estimated_runs[np.maximum(partner, 0)]])
    shared = pairs[..., 1].min(axis=0) - pairs[..., 0].max(axis=0)
    joint = pairs[..., 1].max(axis=0) - pairs[..., 0].min(axis=0)
    return int(np.count_nonzero(2 * shared > joint))


def _ratio(part: float, whole: float, otherwise: float = math.nan) -> float:
    return float(part / whole) if whole else otherwise
