"""Time as numbers, and regular grids of it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd


def utc_index(microseconds: np.ndarray) -> pd.DatetimeIndex:
    return pd.DatetimeIndex(microseconds, dtype="datetime64[us, UTC]", name="timestamp", copy=False)


def epoch_seconds(index: pd.DatetimeIndex) -> np.ndarray:
    """Seconds since 1970 as floats, whatever the index's resolution."""
    return index.asi8 / (pd.Timedelta(seconds=1) / pd.Timedelta(1, index.unit))


@dataclass(frozen=True)
class Grid:
    """``size`` cells of ``step_s`` seconds, the first starting ``start_s`` after 1970."""

    start_s: int
    step_s: int
    size: int

    @classmethod
    def covering(cls, first_s: float, last_s: float, step_s: int, *, align: int = 1) -> "Grid":
        """The smallest grid over a span whose ends are multiples of ``align`` cells since 1970."""
        block_s = step_s * align
        first = int(first_s // block_s)
        last = int(-(-last_s // block_s))
        return cls(first * block_s, step_s, (last - first) * align)

    def part(self, start: int, stop: int) -> "Grid":
        """Cells ``start`` to ``stop``, which may reach past either end."""
        return Grid(self.start_s + start * self.step_s, self.step_s, stop - start)

    def split(self, parts: int) -> "Grid":
        """The same span with each cell cut into ``parts``."""
        return Grid(self.start_s, self.step_s // parts, self.size * parts)

    def edges_s(self) -> np.ndarray:
        return self.start_s + self.step_s * np.arange(self.size + 1, dtype=np.int64)

    def index(self, zone: object) -> pd.DatetimeIndex:
        """Each cell's start on the clock of ``zone``."""
        return utc_index(self.edges_s()[:-1] * 1_000_000).tz_convert(zone)
