"""A file's channels as they are stored, before anything is known of their meaning."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from wattprint.io.tables.units import words

_UNITS = {
    "v": "V",
    "volt": "V",
    "volts": "V",
    "kv": "kV",
    "mv": "mV",
    "a": "A",
    "amp": "A",
    "amps": "A",
    "ma": "mA",
}


def unit_in(name: str) -> str:
    return next((_UNITS[word] for word in words(name)[::-1] if word in _UNITS), "")


@dataclass(frozen=True)
class Source:
    """``read(start, stop)`` gives samples by channels.

    ``units`` are as the file states them, "counts" for an uncalibrated converter's output, or
    empty. ``full_scale`` is the converter's largest count, where that is known.
    """

    names: Sequence[str]
    units: Sequence[str]
    length: int
    read: Callable[[int, int], np.ndarray]
    rate_hz: float | None = None
    full_scale: float | None = None
    instrument: str = ""

    @classmethod
    def of_columns(
        cls,
        columns: dict[str, np.ndarray],
        units: Sequence[str],
        rate_hz: float | None,
        instrument: str = "",
    ) -> "Source":
        def read(start: int, stop: int) -> np.ndarray:
            return np.column_stack([column[start:stop] for column in columns.values()])

        length = min(map(len, columns.values()), default=0)
        return cls(list(columns), units, length, read, rate_hz, instrument=instrument)
