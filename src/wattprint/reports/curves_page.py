"""The analyst's report on classes of curves, and the files that go with it."""

import io
import re
from collections.abc import Mapping
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from wattprint.classification.days import members_of, split_curves
from wattprint.classification.features.shapes import part_means, unit_range
from wattprint.classification.methods.table import plots_of
from wattprint.metrics.labels import LabelEvaluation
from wattprint.reports.folder import as_csv, write_folder
from wattprint.reports.page import PALETTE, render

CURVE_FILES = ("report.html",)
CLUSTER_FILES = ("curves.parquet", "labels.csv", "report.html")
LABELS_HEADER = re.compile(rb"(.*,)?label,confidence,note(,curves)?\n")
_MOST_CLASSES, _MOST_SAMPLED, _MOST_POINTS, _SHOWN_CURVES = 60, 2000, 288, 6
_SHARES = np.linspace(0, 1, 101)


def write_curves_report(
    folder: Path,
    values: np.ndarray,
    labels: pd.Series,
    about: Mapping[str, Any],
    *,
    generated: int = 0,
    evaluation: LabelEvaluation | None = None,
    files: Mapping[str, bytes] | None = None,
) -> None:
    """Write ``report.html`` and ``summary.json``. The last ``generated`` curves are made up.

    ``about`` has the page's ``title`` and ``source``, and any ``notes`` and model ``settings``.
    """
    codes, names = pd.factorize(labels, sort=True)
    real = np.arange(len(codes)) < len(codes) - generated
    members = members_of(np.where(real, codes, -1), len(names))
    made = members_of(np.where(real, -1, codes), len(names))
    largest = np.sort(np.argsort([-len(rows) for rows in members], kind="stable")[:_MOST_CLASSES])
    classes = [
        {"name": str(names[place]), "colour": colour, "count": len(members[place]), **described}
        for place, colour in zip(largest, cycle(PALETTE))
        if (described := _describe(values, members[place], made[place], about.get("settings", {})))
    ]
    summary = {
        "wattprint_curves": 1,
        "source": about["source"],
        "curves": int(real.sum()),
        "labels": {str(name): len(rows) for name, rows in zip(names, members, strict=True)},
        "assumptions": list(about.get("notes", [])),
    }
    if evaluation:
        summary |= evaluation.summary()
    data = {"classes": classes, "hours": values.shape[1] in (24, 48, 96, 144, 288, 720, 1440)}
    page = render(
        "curves.html",
        title=about["title"],
        summary=summary,
        counts=evaluation and evaluation.confusion,
        data=data,
    )
    write_folder(folder, {**(files or {}), "report.html": page.encode()}, summary)


def write_clusters(folder: Path, curves: pd.DataFrame, labels: pd.Series) -> None:
    """Write the curves with their shapes as ``label``, ready to train on, and the report."""
    about, days = split_curves(curves)
    earlier = {name: "earlier_label" for name in about if str(name).lower() == "label"}
    table = io.BytesIO()
    curves.rename(columns=earlier).assign(label=labels).to_parquet(table, index=False)
    listed = as_csv(about.rename(columns=earlier).assign(label=labels))
    notes = [
        *curves.attrs["assumptions"],
        "To train on these shapes, name them: wattprint train classifier curves.parquet "
        "--name shape_1=NAME --out MODEL. Shapes that are given one name are merged.",
    ]
    page = {"title": "Typical shapes", "source": curves.attrs["source"], "notes": notes}
    write_curves_report(
        folder,
        days.values,
        labels,
        page,
        files={"curves.parquet": table.getvalue(), "labels.csv": listed},
    )


def _describe(
    values: np.ndarray, real: np.ndarray, made: np.ndarray, settings: Mapping[str, Any]
) -> dict[str, Any]:
    def sampled(rows: np.ndarray) -> np.ndarray:
        picked = values[rows[:: len(rows) // _MOST_SAMPLED + 1]]
        return picked[np.isfinite(picked).all(axis=1)]

    def listed(array: np.ndarray) -> list:
        return array.astype(float).round(3).tolist()

    curves = sampled(real)
    if not len(curves):
        return {}
    shapes = unit_range(part_means(curves, _MOST_POINTS))
    band = np.quantile(shapes, (0.1, 0.5, 0.9), axis=0)
    typical = np.square(shapes - band[1]).sum(axis=1).argmin()
    described = {
        "band": listed(band),
        "size": f"{np.median(curves.mean(axis=1)):.3g}",
        "plot": plots_of(curves[[typical]], settings)[0].astype(float).round(2).tolist(),
    }
    if len(made):
        both = (shapes, unit_range(part_means(sampled(made), _MOST_POINTS)))
        described |= {
            "generated": len(made),
            "examples": [listed(part[:: len(part) // _SHOWN_CURVES + 1]) for part in both],
            "quantiles": [listed(np.quantile(part, _SHARES)) for part in both],
        }
    return described
