"""The page of explanations, and the table in which a person marks them."""

import base64
from pathlib import Path

import numpy as np
import pandas as pd

from wattprint.identification.explanations import Explanations
from wattprint.identification.signal.long_term import NAMES, UNITS
from wattprint.reports.folder import as_csv, write_folder
from wattprint.reports.page import render

EXPLANATION_FILES = ("explanations.csv", "report.html")
_MOST_PIXELS = 128


def write_explanations(found: Explanations, folder: Path) -> None:
    """Write ``explanations.csv``, ``summary.json`` and ``report.html``."""
    table = found.to_frame().round(3)
    cards = [
        {
            **event,
            "features": _ranked(found.importances.iloc[place], found.features.iloc[place]),
            "masked": [name for name in NAMES if np.isnan(found.features[name].iloc[place])],
        }
        for place, event in enumerate(found.events.to_dict("records"))
    ]
    loops, heat = (_as_bytes(maps) for maps in (found.images.max(axis=3) > 0, found.heat))
    # The page saves the same table with the marks put in, so it holds each line ready in halves.
    at = table.columns.get_loc("sensible")
    halves = [
        [as_csv(part.iloc[[row]]).decode().split("\n", 1)[1][:-1] for row in range(len(table))]
        for part in (table.iloc[:, :at], table.iloc[:, at + 1 :])
    ]
    data = {"loops": loops, "heat": heat, "header": ",".join(table.columns), "halves": halves}
    summary = {
        "wattprint_explanation": 1,
        "source": found.source,
        "events": len(cards),
        "method": found.card.method,
    }
    page = render("explanation.html", summary=summary, cards=cards, data=data, charts=False)
    write_folder(
        folder, dict(zip(EXPLANATION_FILES, (as_csv(table), page.encode()), strict=True)), summary
    )


def _ranked(importances: pd.Series, features: pd.Series) -> list[tuple[str, str, float]]:
    units = dict(zip(NAMES, UNITS, strict=True))
    ranked = importances[features.notna()].sort_values(ascending=False, kind="stable")
    return [
        (name, f"{float(f'{features[name]:.3g}'):,g} {units[name]}", share)
        for name, share in ranked.items()
    ]


def _as_bytes(maps: np.ndarray) -> list[str]:
    step = -(-maps.shape[1] // _MOST_PIXELS)
    for axis in (1, 2):
        maps = np.maximum.reduceat(maps, np.arange(0, maps.shape[axis], step), axis)
    return [base64.b64encode((255.0 * one).astype(np.uint8).tobytes()).decode() for one in maps]
