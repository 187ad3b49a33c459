"""A result that is one CSV file. A receipt beside it tells whether it has been edited."""

from pathlib import Path

import pandas as pd

from wattprint.files import NOT_OURS, Receipt, check_replaceable, digest_of, replacing
from wattprint.reports.folder import as_csv

_ROWS_AT_ONCE = 1 << 16


def check_csv(path: Path, *, kind: str, overwrite: bool = False) -> None:
    """Refuse, before the work, a path where a table of this ``kind`` may not be written."""

    def objection(path: Path) -> str | None:
        return None if digest_of(path) in Receipt(path, kind).digests() else NOT_OURS

    check_replaceable(path, objection, overwrite=overwrite)


def write_csv(table: pd.DataFrame, path: Path, *, kind: str, overwrite: bool = False) -> None:
    """Write the table whole or not at all. ``kind`` is a word for it, such as "events"."""
    check_csv(path, kind=kind, overwrite=overwrite)
    receipt = Receipt(path, kind)
    with replacing(path) as scratch:
        with scratch.open("wb") as file:
            for first in range(0, max(len(table), 1), _ROWS_AT_ONCE):
                file.write(as_csv(table.iloc[first : first + _ROWS_AT_ONCE], header=not first))
        digest = digest_of(scratch)
        receipt.add([digest])
    receipt.write([digest])
