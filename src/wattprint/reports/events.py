"""The file that lists switching events."""

import re
from pathlib import Path

import pandas as pd

from wattprint.errors import WattprintError
from wattprint.files import check_writable, replacing
from wattprint.reports.folder import as_csv

_HEADER = re.compile(rb"((timestamp|time_s),delta_w(,delta_var)?,run\n)?")


def check_events_path(path: Path) -> None:
    """Refuse a path that cannot be written, or holds anything but an earlier list of events."""
    check_writable(path)
    if path.is_file():
        with path.open("rb") as file:
            if _HEADER.fullmatch(file.readline(100)):
                return
    if path.exists():
        raise WattprintError(
            f"{path} exists and is not a list of events; move it or give --out another name."
        )


def write_events(events: pd.DataFrame, path: Path) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(as_csv(events.round({"time_s": 3, "delta_w": 1, "delta_var": 1})))
