"""The analyst's page on classes of curves."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from wattprint.classification.features.days import rows_by_code
from wattprint.classification.features.recurrence import model_plots
from wattprint.classification.features.shapes import part_means, unit_range
from wattprint.metrics.labels import LabelEvaluation
from wattprint.reports.folder import write_folder
from wattprint.reports.page import PALETTE, render

_MOST_CLASSES = 60
_MOST_SAMPLED = 2000
_MOST_POINTS = 288
_SHOWN_CURVES = 6
_SHARES = np.linspace(0, 1, 101)
_POINTS_IN_A_DAY = (24, 48, 96, 144, 288, 720, 1440)


@dataclass(frozen=True, eq=False)
class CurvesPage:
    """(curves, points) ``values`` by their ``labels``. The last ``generated`` are made up.

    A model's ``settings`` make the recurrence plots those that it sees. ``unnamed`` classes are
    clusters, and the page says how to name them.
    """

    title: str
    source: str
    notes: Sequence[str]
    values: np.ndarray
    labels: pd.Series
    settings: Mapping[str, Any] = field(default_factory=dict)
    generated: int = 0
    evaluation: LabelEvaluation | None = None
    unnamed: bool = False

    def write(
        self, folder: Path, *, files: Mapping[str, bytes] | None = None, overwrite: bool
    ) -> dict[str, Any]:
        """Write ``report.html``, any other ``files``, and ``summary.json``, which is returned."""
        codes, names = pd.factorize(self.labels, sort=True)
        is_real = np.arange(len(codes)) < len(codes) - self.generated
        real = rows_by_code(np.where(is_real, codes, -1), len(names))
        generated = rows_by_code(np.where(is_real, -1, codes), len(names))
        summary = {
            "wattprint_curves": 1,
            "title": self.title,
            "source": self.source,
            "curves": int(is_real.sum()),
            "labels": {str(name): len(rows) for name, rows in zip(names, real, strict=True)},
            "assumptions": list(self.notes),
        }
        if self.evaluation:
            summary |= self.evaluation.summary()
        data = {
            "classes": self._largest_classes(names, real, generated),
            "hours": self.values.shape[1] in _POINTS_IN_A_DAY,
        }
        counts = self.evaluation.confusion if self.evaluation else None
        page = render(
            "curves.html",
            title=self.title,
            summary=summary,
            counts=counts,
            data=data,
            unnamed=self.unnamed,
        )
        contents = {**(files or {}), "report.html": page.encode()}
        write_folder(folder, contents, summary, overwrite=overwrite)
        return summary

    def _largest_classes(
        self, names: pd.Index, real: list[np.ndarray], generated: list[np.ndarray]
    ) -> list[dict[str, Any]]:
        largest = np.argsort([-len(rows) for rows in real], kind="stable")[:_MOST_CLASSES]
        classes = []
        for place, colour in zip(np.sort(largest), cycle(PALETTE)):
            curves = self._sample(real[place])
            if not len(curves):
                continue
            described = {"name": str(names[place]), "colour": colour, "count": len(real[place])}
            described |= _typical(curves, self.settings)
            if len(generated[place]):
                described["generated"] = len(generated[place])
                described |= _compared(curves, self._sample(generated[place]))
            classes.append(described)
        return classes

    def _sample(self, rows: np.ndarray) -> np.ndarray:
        picked = self.values[rows[:: len(rows) // _MOST_SAMPLED + 1]]
        return picked[np.isfinite(picked).all(axis=1)]


def _typical(curves: np.ndarray, settings: Mapping[str, Any]) -> dict[str, Any]:
    shapes = _shapes(curves)
    band = np.quantile(shapes, (0.1, 0.5, 0.9), axis=0)
    nearest_median = np.square(shapes - band[1]).sum(axis=1).argmin()
    return {
        "band": _listed(band),
        "size": f"{np.median(curves.mean(axis=1)):.3g}",
        "plot": _listed(model_plots(curves[[nearest_median]], settings)[0], digits=2),
    }


def _compared(real: np.ndarray, generated: np.ndarray) -> dict[str, Any]:
    both = (_shapes(real), _shapes(generated))
    return {
        "examples": [_listed(shapes[:: len(shapes) // _SHOWN_CURVES + 1]) for shapes in both],
        "quantiles": [_listed(np.quantile(shapes, _SHARES)) for shapes in both],
    }


def _shapes(curves: np.ndarray) -> np.ndarray:
    return unit_range(part_means(curves, _MOST_POINTS))


def _listed(array: np.ndarray, digits: int = 3) -> list:
    return array.astype(float).round(digits).tolist()
