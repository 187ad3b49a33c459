"""A folder of result files, written together and never over a file that is someone else's."""

import datetime as dt
import hashlib
import json
from collections.abc import Collection, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from wattprint.files import NOT_OURS, Receipt, check_replaceable, digest_of, replacing

SUMMARY = "summary.json"


def check_folder(
    folder: Path,
    names: Collection[str],
    *,
    simulated: bool = False,
    title: str | None = None,
    overwrite: bool = False,
) -> None:
    """Refuse, before the work, a folder where these files and the summary may not be written.

    A file is the job's own while it matches the digest that the summary lists. Jobs are told
    apart by the names of their files, and by the summary's entries ``simulated`` and ``title``.
    """
    earlier = _unedited_summary(folder / SUMMARY)
    listed = earlier.get("sha256", {})
    is_same_job = (
        listed.keys() == {*names, SUMMARY}
        and earlier.get("simulated", False) == simulated
        and (title is None or earlier.get("title", title) == title)
    )

    def objection(path: Path) -> str | None:
        digest = digest_of(path)
        if digest in _receipt(folder, names).digests():
            return None
        if earlier and not is_same_job:
            return "is among another command's results"
        return None if digest == listed.get(path.name) else NOT_OURS

    # The summary is first: once it is edited it vouches for nothing, and all would seem edited.
    for name in (SUMMARY, *names):
        check_replaceable(folder / name, objection, overwrite=overwrite)


def write_folder(
    folder: Path,
    files: Mapping[str, bytes],
    summary: Mapping[str, Any],
    *,
    overwrite: bool = False,
) -> None:
    """Write ``files`` and the summary, replacing earlier ones only once all are complete."""
    check_folder(
        folder,
        files,
        simulated=summary.get("simulated", False),
        title=summary.get("title"),
        overwrite=overwrite,
    )
    digests = {name: _digest(content) for name, content in files.items()}
    digests[SUMMARY] = _digest(_as_json(summary))
    # The stack renames in reverse, so the summary, which vouches for the others, comes last.
    contents = {SUMMARY: _as_json({**summary, "sha256": digests}), **files}
    receipt = _receipt(folder, files)
    with ExitStack() as stack:
        for name, content in contents.items():
            stack.enter_context(replacing(folder / name)).write_bytes(content)
        receipt.add(digests[name] for name in files)
    receipt.remove()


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


def _receipt(folder: Path, names: Collection[str]) -> Receipt:
    """Vouches for new files until the summary does."""
    return Receipt(folder / SUMMARY, kind=",".join(sorted(names)))


def _unedited_summary(path: Path) -> dict[str, Any]:
    """The summary, with the digest of its own file among the others; nothing if it is edited."""
    try:
        if not path.is_file():
            return {}
        content = path.read_bytes()
        summary = dict(json.loads(content))
        digests = summary.pop("sha256")
        if digests[SUMMARY] != _digest(_as_json(summary)):
            return {}
    except (OSError, ValueError, LookupError, TypeError):
        return {}
    return summary | {"sha256": digests | {SUMMARY: _digest(content)}}
