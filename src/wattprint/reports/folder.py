"""A folder of result files, written together and never over a file that is someone else's."""

import datetime as dt
import hashlib
import json
import os
from collections.abc import Collection, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from wattprint.errors import WattprintError
from wattprint.files import check_writable, replacing

SUMMARY = "summary.json"


def check_folder(folder: Path, names: Collection[str]) -> None:
    """Refuse a folder that cannot be written, or where a name is taken by a foreign file.

    A file is Wattprint's own only while it matches the digest that the summary lists, so one
    that the user has edited is kept too.
    """
    check_writable(folder / SUMMARY)
    own = _own_digests(folder / SUMMARY)
    if own and own.keys() != {*names, SUMMARY}:
        raise WattprintError(
            f"{folder} holds another command's results; choose another folder with --out."
        )
    for name in (*names, SUMMARY):
        path = folder / name
        if os.path.lexists(path) and not (
            own and (name == SUMMARY or _matches(path, own.get(name)))
        ):
            raise WattprintError(
                f"{path} was not written by Wattprint, or has been changed since; move it or "
                "choose another folder with --out."
            )


def write_folder(folder: Path, files: Mapping[str, bytes], summary: Mapping[str, Any]) -> None:
    """Write ``files`` and the summary, replacing earlier ones only once all are complete."""
    check_folder(folder, files)
    digests = {name: _digest(content) for name, content in files.items()}
    digests[SUMMARY] = _digest(_as_json(summary))
    contents = {SUMMARY: _as_json({**summary, "sha256": digests}), **files}
    with ExitStack() as stack:
        for name, content in contents.items():
            stack.enter_context(replacing(folder / name)).write_bytes(content)


def as_csv(table: pd.DataFrame, *, header: bool = True) -> bytes:
    """CSV with ISO 8601 stamps, in which a spreadsheet will not take any text for a formula."""
    columns = [_for_csv(column) for _, column in table.items()]
    names = _for_csv(pd.Series(table.columns, dtype=str)).tolist()
    return (
        pd.concat(columns, axis=1)
        .to_csv(index=False, header=header and names, lineterminator="\n")
        .encode()
    )


def _for_csv(column: pd.Series) -> pd.Series:
    if isinstance(column.dtype, pd.CategoricalDtype):
        cells = _for_csv(column.cat.categories.to_series()).to_numpy(object)
        return pd.Series(np.r_[cells, None][column.cat.codes], column.index, object)
    if pd.api.types.is_datetime64_dtype(column):  # without a zone, these are dates
        return column.dt.strftime("%Y-%m-%d")
    if pd.api.types.is_datetime64_any_dtype(column):
        return _iso_stamps(column)
    if pd.api.types.is_string_dtype(column.dtype):
        # A label such as -1 is only a number to a spreadsheet, and must come back verbatim.
        formula = column.str.match(r"[=+\-@\t\r]") & ~column.str.fullmatch(r"[-+]?[\d.]*")
        return column.mask(formula, "'" + column)
    return column


def _iso_stamps(column: pd.Series) -> pd.Series:
    """As ``isoformat`` gives them, but without an object for each row."""
    local = column.dt.tz_localize(None)
    codes, offsets = pd.factorize(local - column.dt.tz_convert(None))
    endings = np.array([dt.time(tzinfo=dt.timezone(one)).isoformat()[8:] for one in offsets], str)
    text = np.datetime_as_string(local.to_numpy(), "us" if local.dt.microsecond.any() else "s")
    return pd.Series(np.strings.add(text, endings[codes]), column.index)


def _as_json(summary: Mapping[str, Any]) -> bytes:
    return json.dumps(summary, indent=2, allow_nan=False).encode() + b"\n"


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _matches(path: Path, digest: str | None) -> bool:
    return digest is not None and path.is_file() and _digest(path.read_bytes()) == digest


def _own_digests(path: Path) -> dict[str, str]:
    try:
        summary = dict(json.loads(path.read_bytes()))
        digests = summary.pop("sha256")
        return digests if digests[SUMMARY] == _digest(_as_json(summary)) else {}
    except (OSError, ValueError, LookupError, TypeError):
        return {}
