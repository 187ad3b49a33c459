"""A table of curves as arrays."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from wattprint.errors import WattprintError
from wattprint.io.curves.points import DATE, FEWEST_POINTS, point_columns
from wattprint.io.tables.examples import find_column
from wattprint.io.tables.units import words

_VALUES_AT_ONCE = 1 << 18
_LARGEST = 1e15


@dataclass(frozen=True, eq=False)
class Days:
    """(curves, points) ``values``, and each one's date in days since 1970 if all have one."""

    values: np.ndarray
    dates: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: np.ndarray | slice) -> "Days":
        return Days(self.values[rows], None if self.dates is None else self.dates[rows])

    @property
    def points(self) -> int:
        return self.values.shape[1]

    def runs(self) -> Iterator[slice]:
        """Runs of rows that are few enough to work on in the cache."""
        step = max(1, _VALUES_AT_ONCE // self.points)
        return (slice(first, first + step) for first in range(0, len(self), step))

    def faults(self) -> tuple[np.ndarray, np.ndarray]:
        """Which curves lack points, and which are flat."""
        least, most = self.values.min(axis=1), self.values.max(axis=1)
        return ~((least > -_LARGEST) & (most < _LARGEST)), least == most

    def undated(self) -> "Days":
        return replace(self, dates=None)


def split_curves(curves: pd.DataFrame) -> tuple[pd.DataFrame, Days]:
    """The describing columns and the days of a table such as ``read_curves`` gives."""
    if not isinstance(curves, pd.DataFrame) or curves.empty:
        raise WattprintError("Give a DataFrame with a row a curve; see read_curves.")
    points = point_columns(curves.select_dtypes("number").columns)
    if not points:
        raise WattprintError(
            f"The table has no run of {FEWEST_POINTS} or more numbered columns, such as h00, h01; "
            "see read_curves."
        )
    about, dates = curves.drop(columns=points), None
    for name in about:
        if words(name) == [DATE]:
            parsed = pd.to_datetime(about[name], errors="coerce", format="ISO8601").dt.tz_localize(
                None
            )
            dates = None if parsed.hasnans else parsed.to_numpy("datetime64[D]").astype(np.int32)
    about.attrs = curves.attrs
    return about, Days(curves[points].to_numpy(np.float32), dates)


def codes_of(about: pd.DataFrame, name: str, option: str) -> tuple[np.ndarray, pd.Index]:
    """Each row's place among a column's distinct cells in order of appearance, or -1 if empty."""
    codes, cells = pd.factorize(about[find_column(about, name, option)])
    return codes, pd.Index(np.asarray(cells))


def members_of(codes: np.ndarray, count: int) -> list[np.ndarray]:
    """The rows that have each code from 0 up to ``count``."""
    order = np.argsort(codes, kind="stable")
    return np.split(order, codes[order].searchsorted(np.arange(count + 1)))[1:-1]
