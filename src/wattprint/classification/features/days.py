"""Curves as arrays."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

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

    def chunks(self) -> Iterator[slice]:
        """Runs of rows that are few enough to work on in the cache."""
        step = max(1, _VALUES_AT_ONCE // self.points)
        return (slice(first, first + step) for first in range(0, len(self), step))

    def faults(self) -> tuple[np.ndarray, np.ndarray]:
        """Which curves lack points, and which are flat."""
        least = self.values.min(axis=1)
        most = self.values.max(axis=1)
        complete = (least > -_LARGEST) & (most < _LARGEST)
        return ~complete, least == most

    def sizes(self) -> np.ndarray:
        """Each curve's mean magnitude."""
        return np.abs(self.values).mean(axis=1)

    def undated(self) -> "Days":
        return replace(self, dates=None)


def rows_by_code(codes: np.ndarray, count: int) -> list[np.ndarray]:
    """The rows that have each code from 0 up to ``count``."""
    order = np.argsort(codes, kind="stable")
    return np.split(order, codes[order].searchsorted(np.arange(count + 1)))[1:-1]
