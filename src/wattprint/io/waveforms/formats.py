"""Choosing the reader for a file of waveforms."""

from collections.abc import Callable, Sequence
from pathlib import Path

from wattprint.io.waveforms import binary, plaid, text
from wattprint.io.waveforms.source import Source, check_one_file

BINARY_FORMATS: dict[str, Callable[[Path], Source]] = {
    ".wav": binary.open_sound,
    ".flac": binary.open_sound,
    ".npy": binary.open_numpy,
    ".npz": binary.open_numpy,
    ".cfg": binary.open_comtrade,
    ".cff": binary.open_comtrade,
    ".dat": binary.open_comtrade,
    ".tdms": binary.open_tdms,
}


def open_source(paths: Sequence[Path]) -> Source:
    path = paths[0]
    # Some libraries report a missing file as a damaged one.
    path.open("rb").close()
    if path.suffix.lower() in BINARY_FORMATS:
        check_one_file(paths)
        return BINARY_FORMATS[path.suffix.lower()](path)
    metadata = plaid.describe_record(path)
    return plaid.open_record(path, metadata) if metadata else text.open_text(paths)
