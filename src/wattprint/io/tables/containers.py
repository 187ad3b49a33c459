"""Getting at the text inside a gzip file, a zip or a spreadsheet, within limits."""

import csv
import gzip
import io
import re
import zipfile
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from wattprint.errors import WattprintError

MAX_UNPACKED_BYTES = 1 << 30
# Readings pack to a fifth or a thirtieth; only padding packs to far less.
_MOST_RATIO = 200
_ANY_RATIO_BYTES = 32 << 20
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"


def unpacked(path: Path, start: bytes) -> bytes | None:
    """A packed file's text, or None for a file that ``start`` shows to be no such thing."""
    most = min(max(_MOST_RATIO * path.stat().st_size, _ANY_RATIO_BYTES), MAX_UNPACKED_BYTES)
    try:
        if start.startswith(b"\x1f\x8b"):
            with gzip.open(path) as file:
                return _within(file.read(most + 1), most, path)
        if start.startswith(b"PK\x03\x04"):
            with zipfile.ZipFile(path) as archive:
                return _from_zip(path, archive, most)
    except (EOFError, zlib.error, zipfile.BadZipFile, gzip.BadGzipFile, RuntimeError) as error:
        raise WattprintError(f"{path.name} is cut short or damaged; export it again.") from error
    if start == _OLD_EXCEL:
        raise WattprintError(f"{path.name} is an old or locked Excel file; save it as xlsx or CSV.")
    return None


def as_text(rows: Iterable[Iterable[Any]]) -> bytes:
    text = io.StringIO()
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(rows)
    return text.getvalue().encode()


def _within(content: bytes, most: int, path: Path) -> bytes:
    if len(content) > most:
        raise _too_large(path)
    return content


def _too_large(path: Path) -> WattprintError:
    return WattprintError(
        f"{path.name} unpacks to over {MAX_UNPACKED_BYTES >> 30} GB or {_MOST_RATIO} times its "
        "size; unpack it yourself, or save it as CSV."
    )


def _from_zip(path: Path, archive: zipfile.ZipFile, most: int) -> bytes:
    members = [
        m for m in archive.infolist() if not m.is_dir() and not m.filename.startswith("__MACOSX")
    ]
    if sum(member.file_size for member in members) > most:
        raise _too_large(path)
    if "xl/workbook.xml" in archive.namelist():
        # Reading each part to its stated size also proves that it is no larger.
        for member in members:
            _check_extent(path, archive.read(member))
        return _from_workbook(path)
    if len(members) != 1:
        raise WattprintError(
            f"{path.name} holds {len(members)} files; unpack it and give the readings."
        )
    return archive.read(members[0])


def _check_extent(path: Path, sheet: bytes) -> None:
    """A sheet is loaded as a full grid, so one far-off cell would cost gigabytes."""
    wide = set(re.findall(rb""" r=["']([A-Z]{2,})""", sheet))
    rows = max(map(int, re.findall(rb""" r=["'][A-Z]*(\d{5,})""", sheet)), default=10_000)
    columns = max((int(name, 36) for name in wide), default=26)
    if rows * min(columns, 16_384) > 20 * len(sheet) + 30_000_000:
        raise WattprintError(
            f"{path.name} has cells far outside its table; delete them or save it as CSV."
        )


def _from_workbook(path: Path) -> bytes:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with path.open("rb") as file:
            workbook = CalamineWorkbook.from_filelike(file)
            sheets = [
                workbook.get_sheet_by_name(name, load_merged_cells=False)
                for name in workbook.sheet_names
            ]
    except CalamineError as error:
        raise WattprintError(f"{path.name} is a damaged spreadsheet; save it again.") from error
    *others, largest = sorted(sheets, key=lambda sheet: sheet.height * sheet.width)
    if others and others[-1].height * others[-1].width > largest.height * largest.width / 3:
        raise WattprintError(
            f"{path.name} has readings in the sheets {largest.name!r} and {others[-1].name!r}; "
            "save each as a file of its own."
        )
    rows = largest.to_python(skip_empty_area=True)
    # Every number comes as a float, but the label or id 7 must not turn into 7.0.
    return re.sub(rb"(?<=\d)\.0(?=[\t\n])", b"", as_text(rows))
