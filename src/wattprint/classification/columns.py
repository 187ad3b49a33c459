"""The parts of a table of curves: its days, labels and customers."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from wattprint.classification.features.days import Days
from wattprint.errors import WattprintError, option
from wattprint.io.tables.examples import find_column
from wattprint.io.tables.names import words
from wattprint.io.tables.slots import DATE, FEWEST_POINTS, point_columns
from wattprint.metrics.overlap import row_fingerprints
from wattprint.models import Card, explaining_damage

POINT_NAMES = "point_names"


def points_in(curves: pd.DataFrame) -> list:
    """The columns that hold a curve's points, in their order."""
    if not isinstance(curves, pd.DataFrame) or curves.empty:
        raise WattprintError("Give a DataFrame with a row a curve; see read_curves.")
    points = point_columns(curves.select_dtypes("number").columns)
    if not points:
        raise WattprintError(
            f"The table has no run of {FEWEST_POINTS} or more numbered columns, such as h00, h01; "
            "see read_curves."
        )
    return points


def split_curves(curves: pd.DataFrame, card: Card | None = None) -> tuple[pd.DataFrame, Days]:
    """The describing columns and the days of a table such as ``read_curves`` gives.

    Points with the very names that a model learnt from are put in the order of its ``card``.
    """
    points = points_in(curves)
    by_name = {str(point): point for point in points}
    with explaining_damage():
        learnt = card.inputs.get(POINT_NAMES, []) if card else []
        if sorted(learnt) == sorted(map(str, points)):
            points = [by_name[name] for name in learnt]
    about = curves.drop(columns=points)
    return about, Days(curves[points].to_numpy(np.float32), _dates_of(about))


def source_of(curves: pd.DataFrame) -> str:
    """What to call the table in a message or a report."""
    return curves.attrs.get("source", "the table")


def groups_of(about: pd.DataFrame, group: str) -> tuple[np.ndarray, pd.Index]:
    """Each row's place among the ids, or -1 if it has none; and the ids in order of appearance.

    The ids are named after their column.
    """
    column = find_column(about, group, option("group"))
    codes, ids = pd.factorize(about[column])
    return codes, pd.Index(np.asarray(ids), name=column)


def labels_of(about: pd.DataFrame, label: str, names: Mapping[str, str]) -> pd.Series:
    """Each row's label as text, after any renaming; missing where it has none."""
    codes, cells = pd.factorize(about[find_column(about, label, option("label"))])
    texts = [str(cell) for cell in pd.Index(np.asarray(cells))]
    unused = [name for name in names if name not in texts]
    if unused:
        raise WattprintError(f"No curve has the label {unused[0]!r}; check {option('names')}.")
    renamed = [names.get(text, text) if text.strip() else None for text in texts]
    return pd.Series([*renamed, None], dtype="category").iloc[codes].reset_index(drop=True)


def curve_fingerprints(days: Days) -> list[str]:
    """From about eight points of each curve."""
    return row_fingerprints(dict(enumerate(days.values[:, :: days.points // 8].T)))


def _dates_of(about: pd.DataFrame) -> np.ndarray | None:
    named = [name for name in about if words(str(name)) == [DATE]]
    if not named:
        return None
    dates = pd.to_datetime(about[named[-1]], errors="coerce", format="ISO8601")
    if dates.hasnans:
        return None
    return dates.dt.tz_localize(None).to_numpy("datetime64[D]").astype(np.int32)
