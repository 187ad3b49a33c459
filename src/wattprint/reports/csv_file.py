"""A result that is one CSV file."""

import re
from pathlib import Path

import pandas as pd

from wattprint.errors import WattprintError
from wattprint.files import check_writable, replacing
from wattprint.reports.folder import as_csv

EVENTS_HEADER = re.compile(rb"(timestamp|time_s),delta_w(,delta_var)?,run\n")
_ROWS_AT_ONCE = 1 << 16


def check_csv_path(path: Path, header: re.Pattern[bytes], kind: str) -> None:
    """Refuse a path that cannot be written, or holds anything but an earlier such result."""
    check_writable(path)
    if path.is_file():
        with path.open("rb") as file:
            if not (first := file.readline(10_000)) or header.fullmatch(first):
                return
    if path.exists():
        raise WattprintError(
            f"{path} exists and is not {kind}; move it or give --out another name."
        )


def write_csv(table: pd.DataFrame, path: Path) -> None:
    with replacing(path) as scratch, scratch.open("wb") as file:
        for first in range(0, max(len(table), 1), _ROWS_AT_ONCE):
            file.write(as_csv(table.iloc[first : first + _ROWS_AT_ONCE], header=not first))
