"""The page of explanations, and the table in which a person marks them."""

import base64
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from wattprint.identification.explanations import Explanations
from wattprint.identification.signal.long_term import NAMES, UNITS
from wattprint.io.tables.options import PathLike
from wattprint.reports.folder import as_csv, write_folder
from wattprint.reports.page import render

EXPLANATION_FILES = ("explanations.csv", "report.html")
_MOST_PIXELS = 128


def write_explanations(
    explanations: Explanations, folder: PathLike, *, overwrite: bool = False
) -> None:
    """Write ``explanations.csv``, ``summary.json`` and ``report.html``, in which to mark them.

    Parameters
    ----------
    explanations
        From :func:`wattprint.explain`.
    folder
        Where to write. It is made if need be.
    overwrite
        Replace files that are not earlier explanations, or that have been edited.

    Examples
    --------
    >>> import pandas as pd
    >>> import wattprint
    >>> captures = {kind: wattprint.simulate_capture([kind])[0] for kind in ("fan", "laptop")}
    >>> rows = pd.concat(wattprint.measure_events(c).assign(label=k) for k, c in captures.items())
    >>> model = wattprint.train_identifier(rows, method="vi-cnn", steps=2)
    >>> wattprint.write_explanations(wattprint.explain(rows, model, samples=3), "why")
    >>> len(pd.read_csv("why/explanations.csv"))
    3
    """
    table = explanations.to_frame().round(3)
    cards = [_card(explanations, place) for place in range(len(table))]
    # The page saves the same table with the marks put in, so it holds each line ready in halves.
    at = table.columns.get_loc("sensible")
    data = {
        "loops": _as_bytes(explanations.images.max(axis=3) > 0),
        "heat": _as_bytes(explanations.heat),
        "header": ",".join(table.columns),
        "halves": [_lines(table.iloc[:, :at]), _lines(table.iloc[:, at + 1 :])],
    }
    summary = {
        "wattprint_explanation": 1,
        "source": explanations.source,
        "events": len(cards),
        "method": explanations.card.method,
    }
    page = render("explanation.html", summary=summary, cards=cards, data=data, charts=False)
    files = {"explanations.csv": as_csv(table), "report.html": page.encode()}
    write_folder(Path(folder), files, summary, overwrite=overwrite)


def _card(explanations: Explanations, place: int) -> dict[str, Any]:
    """An event, with its known features by rank and the names of the others."""
    features = explanations.features.iloc[place]
    importances = explanations.importances.iloc[place]
    ranked = importances[features.notna()].sort_values(ascending=False, kind="stable")
    return {
        **explanations.events.iloc[place].to_dict(),
        "features": [
            (name, _with_unit(name, features[name]), share) for name, share in ranked.items()
        ],
        "masked": list(features.index[features.isna()]),
    }


def _with_unit(name: str, value: float) -> str:
    rounded = float(f"{value:.3g}")
    return f"{rounded:,g} {UNITS[NAMES.index(name)]}"


def _lines(table: pd.DataFrame) -> list[str]:
    rows = (table.iloc[[place]] for place in range(len(table)))
    return [as_csv(row, header=False).decode().removesuffix("\n") for row in rows]


def _as_bytes(maps: np.ndarray) -> list[str]:
    step = -(-maps.shape[1] // _MOST_PIXELS)
    for axis in (1, 2):
        maps = np.maximum.reduceat(maps, np.arange(0, maps.shape[axis], step), axis)
    return [base64.b64encode((255.0 * one).astype(np.uint8).tobytes()).decode() for one in maps]
