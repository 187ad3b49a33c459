"""A file's channels as they are stored, before anything is known of their meaning."""

import struct
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from wattprint.errors import WattprintError
from wattprint.io.tables.names import words

MAX_IN_MEMORY_BYTES = 1 << 30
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
# The libraries have no common error, and each raises what its parser happens to hit.
_PARSER_ERRORS = (
    ValueError,
    LookupError,
    RuntimeError,
    EOFError,
    TypeError,
    ArithmeticError,
    struct.error,
    zipfile.BadZipFile,
)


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


def unit_in(name: str) -> str:
    """The last unit of voltage or current that a channel's name states, or an empty string."""
    return next((_UNITS[word] for word in words(name)[::-1] if word in _UNITS), "")


def check_fits_in_memory(path: Path, size_bytes: int) -> None:
    if size_bytes > MAX_IN_MEMORY_BYTES:
        raise WattprintError(
            f"{path.name} holds over 1 GB in a form that must be read whole; save it as WAV, "
            "FLAC or .npy."
        )


def check_one_file(paths: Sequence[Path]) -> None:
    if len(paths) > 1:
        raise WattprintError(f"{paths[0].name} is a whole capture; give one such file at a time.")


@contextmanager
def explaining_parser_errors(file_name: str) -> Iterator[None]:
    """Turn a parser's failure into a sentence about the file."""
    try:
        yield
    except WattprintError:
        raise
    except OSError as error:
        raise WattprintError(
            f"Cannot read {error.filename or file_name} ({error.strerror}); check the file."
        ) from error
    except _PARSER_ERRORS as error:
        raise WattprintError(
            f"{file_name} is cut short, damaged or not a capture; export it again."
        ) from error
