"""Giving each curve, or each customer, its class."""

import os
import warnings
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import pandas as pd

from wattprint.classification.days import Days, codes_of, members_of, split_curves
from wattprint.classification.methods.ensemble import Committee, customer_views
from wattprint.classification.methods.table import JOB, open_scorer
from wattprint.errors import WattprintError
from wattprint.io.tables.examples import find_column
from wattprint.metrics.labels import UNKNOWN
from wattprint.ml.calibration import chances_of, check_min_confidence
from wattprint.models import Card, Fitted, Model, ModelLike, load_model

INCOMPLETE, FLAT = "too many points are missing", "the day is flat"
_CUSTOMERS_AT_ONCE, _SIZE_TOLERANCE = 256, 10


def classify(
    curves: pd.DataFrame,
    model: ModelLike,
    *,
    group: str | None = None,
    min_confidence: float | None = None,
) -> pd.DataFrame:
    """Classify curves, as from :func:`wattprint.read_curves`.

    Parameters
    ----------
    group
        A column, such as the customer's id, whose every value gets one label from all its curves.
    min_confidence
        Answer ``"unknown"`` below this.

    Returns
    -------
    pandas.DataFrame
        ``label``, ``confidence``, and a ``note`` on why a label is unknown: a row a curve on the
        same index or, with ``group``, a row a group after its id and with the ``curves`` used.
    """
    model = load_model(model, job=JOB)
    check_min_confidence(min_confidence)
    about, days = split_curves(curves)
    source, card = curves.attrs.get("source", "The table"), model.card
    codes, ids = codes_of(about, group, "--group") if group else (np.arange(len(days)), None)
    incomplete, flat = days.faults()
    flat &= not card.inputs["flat_days"]
    used = ~incomplete & ~flat & (codes >= 0)
    days = _suited(days, used, card, source)
    score, classes = open_scorer(card.method, Fitted.of(model)), len(card.classes)

    count = len(days) if ids is None else len(ids)
    best, confidence, sums = (
        np.zeros(count, np.int16),
        np.zeros(count, np.float32),
        np.zeros((0 if ids is None else count, classes)),
    )

    def chances_in(rows: slice) -> tuple[np.ndarray, np.ndarray]:
        own = days[rows][used[rows]]
        chances = (
            chances_of(score(own), card.settings["sharpness"])
            if len(own)
            else np.zeros((0, classes))
        )
        return codes[rows][used[rows]], chances

    with ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as pool:
        for places, chances in pool.map(chances_in, days.runs()):
            if ids is None:
                best[places], confidence[places] = chances.argmax(axis=1), chances.max(axis=1)
            else:
                np.add.at(sums, places, chances)
    faults = {INCOMPLETE: incomplete, FLAT: flat}
    if ids is not None:
        members = members_of(np.where(used, codes, -1), count)
        sizes = np.array(list(map(len, members)))
        chances = _of_customers(model, days, members, mean_scores(sums, sizes))
        best, confidence = chances.argmax(axis=1), np.where(sizes, chances.max(axis=1), 0)
        faults = {"it has no usable curve": sizes == 0}
    skipped = {"lack too many points": incomplete, "are flat": flat, f"have no {group}": codes < 0}
    for fault, rows in skipped.items():
        if rows.any():
            warnings.warn(f"{rows.sum():,} curves {fault} and were not classified.", stacklevel=2)

    faults["too unsure"] = confidence < (min_confidence or 0)
    note = np.select(
        list(faults.values()), np.arange(1, len(faults) + 1, dtype=np.int8), np.int8(0)
    )
    answers: dict[Any, Any] = {
        "label": pd.Series([*card.classes, UNKNOWN]).array.take(np.where(note, classes, best)),
        "confidence": confidence,
        "note": pd.Series(["", *faults]).array.take(note),
    }
    if ids is None or group is None:
        return pd.DataFrame(answers, curves.index)
    name = find_column(about, group, "--group")
    return pd.DataFrame(
        {f"{name}_id" if name in (*answers, "curves") else name: ids, **answers, "curves": sizes}
    )


def mean_scores(summed_chances: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    return np.log(summed_chances / np.maximum(sizes, 1)[:, None] + 1e-4)


def _suited(days: Days, used: np.ndarray, card: Card, source: str) -> Days:
    """The days as the model takes them, or why it cannot."""
    if days.points != card.inputs["points"]:
        raise WattprintError(
            f"The curves in {source} have {days.points} points and the model's have "
            f"{card.inputs['points']}; bring them to that length, or train on curves like these."
        )
    if card.inputs["dated"] and days.dates is None:
        raise WattprintError(
            f"The model uses each curve's date, and {source} lacks some or all; add them, or train "
            "with --without date."
        )
    if card.inputs["sizes"] and used.any():
        size = np.median(
            np.abs(days.values[np.flatnonzero(used)[:: used.sum() // 2000 + 1]]).mean(axis=1)
        )
        least, most = card.inputs["sizes"]
        if not least / _SIZE_TOLERANCE <= size <= most * _SIZE_TOLERANCE:
            raise WattprintError(
                f"The curves in {source} are typically {size:.3g} and the model's were "
                f"{least:.3g} to "
                f"{most:.3g}; give them the same unit, or train with --without size."
            )
    return days if card.inputs["dated"] else days.undated()


def _of_customers(
    model: Model, days: Days, members: list[np.ndarray], by_curves: np.ndarray
) -> np.ndarray:
    """Chances from the customers' committee where there are days enough, else from the curves'."""
    settings = model.card.settings
    chances = chances_of(by_curves, settings.get("mean_sharpness", 1))
    if "customer_votes" in settings:
        committee = Committee("customer", settings["customer_votes"], model.arrays)
        whole = np.flatnonzero([len(rows) >= max(settings["fewest_days"], 1) for rows in members])
        for first in range(0, len(whole), _CUSTOMERS_AT_ONCE):
            places = whole[first : first + _CUSTOMERS_AT_ONCE]
            views = customer_views(days, [members[place] for place in places], settings["sized"])
            voted = committee(views, curves=by_curves[places]) * model.arrays["customer_lift"]
            chances[places] = chances_of(np.log(voted + 1e-6), settings["customer_sharpness"])
    return chances
