"""What a person tells the fusion network: priors, and marks on its explanations."""

import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.ndimage import zoom

from wattprint.errors import WattprintError
from wattprint.identification.signal.long_term import NAMES
from wattprint.io.tables.examples import as_rows, find_column
from wattprint.io.tables.table import read_table

GRID = 8
CELL_NAMES = tuple(f"cell_{row}_{column}" for row in range(GRID) for column in range(GRID))
_PRIOR_FORMAT = 1
_ANSWERS = {
    **dict.fromkeys(("yes", "y", "true", "1", "1.0"), True),
    **dict.fromkeys(("no", "n", "false", "0", "0.0"), False),
}


@dataclass(frozen=True, eq=False)
class Prior:
    """How much each long-term feature and each region of the image should count, from -1 to 1."""

    features: np.ndarray = field(default_factory=lambda: np.zeros(len(NAMES)))
    image: np.ndarray = field(default_factory=lambda: np.zeros((GRID, GRID)))

    def image_at(self, resolution: int) -> np.ndarray:
        return zoom(self.image, resolution / GRID, order=0, mode="nearest", grid_mode=True)


@dataclass(frozen=True, eq=False)
class Marks:
    """Explanations that someone judged. Each has its features' importances, then its cells'."""

    labels: np.ndarray
    importances: np.ndarray
    sensible: np.ndarray

    def shift(self, prior: Prior) -> Prior:
        """Move a prior towards what accepted explanations stress, and away from rejected ones."""
        lean = sum(
            sign * self.importances[rows].mean(axis=0)
            for sign, rows in ((1, self.sensible), (-1, ~self.sensible))
            if rows.any()
        )
        moved = np.clip(np.r_[prior.features, prior.image.ravel()] + lean, -1, 1)
        return Prior(moved[: len(NAMES)], moved[len(NAMES) :].reshape(GRID, GRID))

    def accepted_share(self, labels: np.ndarray, importances: np.ndarray) -> float:
        """The share of explanations whose nearest marked one, of that label if any, is accepted."""

        def unit(rows: np.ndarray) -> np.ndarray:
            centred = rows - rows.mean(axis=1, keepdims=True)
            return centred / (np.linalg.norm(centred, axis=1, keepdims=True) + 1e-9)

        parts = (slice(len(NAMES)), slice(len(NAMES), None))
        likeness = sum(unit(importances[:, p]) @ unit(self.importances[:, p]).T for p in parts)
        # A label whose marks all agree cannot tell one explanation from another.
        mixed = pd.Series(self.sensible).groupby(self.labels).transform("nunique").to_numpy() > 1
        own = (labels[:, None] == self.labels) & mixed
        return float(self.sensible[np.argmax(likeness + 4 * own, axis=1)].mean())


def read_priors(path: Path) -> Prior:
    try:
        stated = tomllib.loads(path.read_text("utf-8-sig"))
    except OSError as error:
        raise WattprintError(f"Cannot read {path} ({error.strerror}); check --priors.") from error
    except ValueError as error:
        raise WattprintError(f"{path.name} is not TOML ({error}); correct it.") from error

    def refuse(problem: str) -> WattprintError:
        return WattprintError(f"{path.name} {problem}; see the priors file in docs/identify.md.")

    def within_one(value: Any, shape: tuple[int, ...], name: str) -> np.ndarray:
        numbers = value if isinstance(value, list) else [value]
        if (
            not all(isinstance(n, int | float) and abs(n) <= 1 for n in numbers)
            or np.shape(value) != shape
        ):
            raise refuse(
                f"gives {value!r} for {name}, not {'two numbers' if shape else 'a number'} "
                "from -1 to 1"
            )
        return np.array(value, float)

    if stated.pop("format", _PRIOR_FORMAT) != _PRIOR_FORMAT:
        raise WattprintError(f"{path.name} has a newer format than this Wattprint reads; upgrade.")
    features, regions = stated.pop("long_term", {}), stated.pop("image", [])
    if stated or not isinstance(features, dict) or not isinstance(regions, list):
        raise refuse("may hold only a [long_term] table and [[image]] regions")
    prior, centres = Prior(), (np.arange(GRID) + 0.5) * 2 / GRID - 1
    for name, weight in features.items():
        if name.lower() not in NAMES:
            raise refuse(f"names {name!r}, which is none of the 25 long-term features")
        prior.features[NAMES.index(name.lower())] = within_one(weight, (), name)
    for region in regions:
        if not isinstance(region, dict) or region.keys() - {"voltage", "current"} != {"weight"}:
            raise refuse("needs a weight, and at most a voltage and a current, in each region")
        spans = [
            sorted(within_one(region.get(axis, [-1, 1]), (2,), axis))
            for axis in ("current", "voltage")
        ]
        rows, columns = (
            (centres + 1 / GRID > low) & (centres - 1 / GRID < high) for low, high in spans
        )
        prior.image[np.ix_(rows[::-1], columns)] = within_one(region["weight"], (), "weight")
    return prior


def read_marks(path: Path) -> Marks:
    rows = as_rows(read_table(path, heading="sensible"), text=["label", "sensible"])
    try:
        label, sensible, *columns = (
            find_column(rows, name, "--marks")
            for name in ("label", "sensible", *NAMES, *CELL_NAMES)
        )
        importances = rows[columns].to_numpy(float)
    except (WattprintError, ValueError) as error:
        raise WattprintError(
            f"{path.name} is not a table of explanations; mark the one that explain writes."
        ) from error
    answers = rows[sensible].fillna("").astype(str).str.strip().str.lower()
    marked = (answers != "").to_numpy()
    if odd := [answer for answer in answers[marked] if answer not in _ANSWERS]:
        raise WattprintError(f"{path.name} has {odd[0]!r} under 'sensible'; write yes or no.")
    if not marked.any():
        raise WattprintError(f"{path.name} has no marks; write yes or no under 'sensible'.")
    return Marks(
        rows[label].to_numpy(str)[marked],
        np.nan_to_num(importances[marked]),
        answers[marked].map(_ANSWERS).to_numpy(bool),
    )
