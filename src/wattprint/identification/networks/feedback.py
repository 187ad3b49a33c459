"""A person's verdicts on the fusion network's explanations, and the table that holds them."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from wattprint.errors import WattprintError, option
from wattprint.identification.networks.priors import GRID, Prior
from wattprint.identification.signal.encoding import FEATURES
from wattprint.identification.signal.long_term import NAMES
from wattprint.io.tables.examples import as_rows, find_column
from wattprint.io.tables.table import read_table

CELL_NAMES = tuple(f"cell_{row}_{column}" for row in range(GRID) for column in range(GRID))
_ACCEPTING = ("yes", "y", "true", "1", "1.0")
_REJECTING = ("no", "n", "false", "0", "0.0")
# Two correlations differ by at most this, so an explanation of the same label always wins.
_SAME_LABEL_BONUS = 4


@dataclass(frozen=True, eq=False)
class Feedback:
    """Explanations that someone judged. Each has its features' importances, then its cells'."""

    labels: np.ndarray
    importances: np.ndarray
    sensible: np.ndarray

    def shift(self, prior: Prior) -> Prior:
        """Move a prior towards what accepted explanations stress, and away from rejected ones."""
        lean = self._mean_of(self.sensible) - self._mean_of(~self.sensible)
        moved = np.clip(np.r_[prior.features, prior.image.ravel()] + lean, -1, 1)
        return Prior(moved[:FEATURES], moved[FEATURES:].reshape(GRID, GRID))

    def accepted_share(self, labels: np.ndarray, importances: np.ndarray) -> float:
        """The share of explanations whose nearest judged one, of that label if any, is accepted."""
        likeness = _correlations(importances[:, :FEATURES], self.importances[:, :FEATURES])
        likeness += _correlations(importances[:, FEATURES:], self.importances[:, FEATURES:])
        # A label whose verdicts all agree cannot tell one explanation from another.
        mixed = pd.Series(self.sensible).groupby(self.labels).transform("nunique").to_numpy() > 1
        same_label = (labels[:, None] == self.labels) & mixed
        nearest = np.argmax(likeness + _SAME_LABEL_BONUS * same_label, axis=1)
        return float(self.sensible[nearest].mean())

    def _mean_of(self, rows: np.ndarray) -> np.ndarray | float:
        return self.importances[rows].mean(axis=0) if rows.any() else 0


def read_feedback(path: Path) -> Feedback:
    """The rows of a table of explanations that have yes or no under ``sensible``."""
    rows = as_rows(read_table(path, heading="sensible"), text=["label", "sensible"])
    try:
        labels = rows[find_column(rows, "label", option("marks"))].to_numpy(str)
        verdicts = rows[find_column(rows, "sensible", option("marks"))]
        columns = [find_column(rows, name, option("marks")) for name in (*NAMES, *CELL_NAMES)]
        importances = rows[columns].to_numpy(float)
    except ValueError as error:
        raise WattprintError(
            f"{path.name} is not a table of explanations; mark the one that explain writes."
        ) from error
    verdicts = verdicts.fillna("").astype(str).str.strip().str.lower()
    odd = verdicts[~verdicts.isin(["", *_ACCEPTING, *_REJECTING])]
    if len(odd):
        raise WattprintError(f"{path.name} has {odd.iloc[0]!r} under 'sensible'; write yes or no.")
    judged = (verdicts != "").to_numpy()
    if not judged.any():
        raise WattprintError(f"{path.name} has no marks; write yes or no under 'sensible'.")
    sensible = verdicts[judged].isin(_ACCEPTING).to_numpy()
    return Feedback(labels[judged], np.nan_to_num(importances[judged]), sensible)


def cell_means(heat: np.ndarray) -> np.ndarray:
    """Heat maps as rows of the means of their cells, in the order of ``CELL_NAMES``."""
    edges = np.arange(GRID) * heat.shape[1] // GRID
    sizes = np.diff(edges, append=heat.shape[1])
    sums = np.add.reduceat(np.add.reduceat(heat, edges, axis=1), edges, axis=2)
    return (sums / np.outer(sizes, sizes)).reshape(len(heat), -1)


def _correlations(rows: np.ndarray, others: np.ndarray) -> np.ndarray:
    return _standardised(rows) @ _standardised(others).T


def _standardised(rows: np.ndarray) -> np.ndarray:
    centred = rows - rows.mean(axis=1, keepdims=True)
    return centred / (np.linalg.norm(centred, axis=1, keepdims=True) + 1e-9)
