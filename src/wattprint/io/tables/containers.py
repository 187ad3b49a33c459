"""Getting at the text inside a gzip file, a zip, a spreadsheet or JSON, within limits."""

import csv
import gzip
import io
import re
import zipfile
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import IO, Any, NamedTuple

from wattprint.errors import WattprintError
from wattprint.io.tables import json_records

MAX_UNPACKED_BYTES = 1 << 30
# Readings pack to a fifth or a thirtieth; only padding packs to far less.
_MOST_RATIO = 200
_ANY_RATIO_BYTES = 32 << 20
_MOST_FILES = 50
_NO_READINGS = re.compile(
    r"(?i)^__MACOSX|(^|/)\.[^/]*$|thumbs\.db$"
    r"|\.(html?|xslt?|xsd|css|js|pdf|docx?|rtf|md|png|jpe?g|gif|svg|ico|ini|url)$"
)

START_BYTES = 256
PARQUET = b"PAR1"
SQLITE = b"SQLite format 3\0"
_GZIP = b"\x1f\x8b"
_ZIP = b"PK\x03\x04"
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"


class Part(NamedTuple):
    """The text of a sheet, or of a file in a zip."""

    name: str
    content: bytes
    is_sheet: bool = False


def unpacked(path: Path, start: bytes) -> list[Part]:
    """The texts in a packed file; none for a file that ``start`` shows to be no such thing."""
    most = min(max(_MOST_RATIO * path.stat().st_size, _ANY_RATIO_BYTES), MAX_UNPACKED_BYTES)
    try:
        if start.startswith(_GZIP):
            with gzip.open(path) as file:
                return _parts_of(path, "", _within(file.read(most + 1), most, path), most)
        if start.startswith(_ZIP):
            with path.open("rb") as raw:
                return _from_zip(path, raw, most)
    except (EOFError, zlib.error, zipfile.BadZipFile, gzip.BadGzipFile) as error:
        raise WattprintError(f"{path.name} is cut short or damaged; export it again.") from error
    except RuntimeError as error:
        raise WattprintError(
            f"{path.name} has a password or a rare kind of packing; unpack it and give its files."
        ) from error
    if start.startswith(SQLITE):
        raise WattprintError(f"{path.name} is a database, not a table; export the rows as CSV.")
    if start.startswith(_OLD_EXCEL) or json_records.is_json(start):
        return _parts_of(path, "", path.read_bytes(), most)
    return []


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


def _parts_of(path: Path, name: str, content: bytes, most: int) -> list[Part]:
    if content.startswith(_OLD_EXCEL):
        return _from_workbook(path, io.BytesIO(content))
    if content.startswith(_ZIP) and name.lower().endswith(".xlsx"):
        return _from_zip(path, io.BytesIO(content), most, nested=True)
    if content.startswith((SQLITE, _ZIP, _GZIP, PARQUET)) or content[257:262] == b"ustar":
        raise WattprintError(f"{path.name} holds more than plain text; unpack it and give that.")
    if json_records.is_json(content[:START_BYTES]):
        content = as_text(json_records.rows_of(path, content))
    return [Part(name, content)]


def _from_zip(path: Path, file: IO[bytes], most: int, *, nested: bool = False) -> list[Part]:
    with zipfile.ZipFile(file) as archive:
        members = [member for member in archive.infolist() if not member.is_dir()]
        is_workbook = "xl/workbook.xml" in archive.namelist()
        if not is_workbook:
            members = [member for member in members if not _NO_READINGS.search(member.filename)]
        if sum(member.file_size for member in members) > most:
            raise _too_large(path)
        if is_workbook:
            # Reading each part to its stated size also proves that it is no larger.
            for member in members:
                _check_extent(path, archive.read(member))
            file.seek(0)
            return _from_workbook(path, file)
        if nested or not members or "mimetype" in archive.namelist():
            raise WattprintError(
                f"{path.name} holds no CSV, XML, JSON or Excel file; export the readings as CSV."
            )
        if len(members) > _MOST_FILES:
            raise several_files(path, [member.filename for member in members])
        parts = []
        refusals = []
        for member in members:
            try:
                own = _parts_of(path, member.filename, archive.read(member), most // len(members))
            except json_records.NoRecordsError as error:
                refusals.append(error)  # a manifest
                continue
            is_alone = len(members) == 1
            parts += own if is_alone else [Part(member.filename, part.content) for part in own]
        if not parts:
            raise refusals[0]
        return parts


def several_files(path: Path, names: list[str]) -> WattprintError:
    return WattprintError(
        f"{path.name} holds {len(names)} files of readings, such as {names[0]!r} and "
        f"{names[1]!r}; unpack it and give those of one meter."
    )


def _check_extent(path: Path, sheet: bytes) -> None:
    """A sheet is loaded as a full grid, so one far-off cell would cost gigabytes."""
    wide = set(re.findall(rb""" r=["']([A-Z]{2,})""", sheet))
    rows = max(map(int, re.findall(rb""" r=["'][A-Z]*(\d{5,})""", sheet)), default=10_000)
    columns = max((int(name, 36) for name in wide), default=26)
    if rows * min(columns, 16_384) > 20 * len(sheet) + 30_000_000:
        raise WattprintError(
            f"{path.name} has cells far outside its table; delete them or save it as CSV."
        )


def _from_workbook(path: Path, file: IO[bytes]) -> list[Part]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        workbook = CalamineWorkbook.from_filelike(file)
        sheets = [
            workbook.get_sheet_by_name(name, load_merged_cells=False)
            for name in workbook.sheet_names
        ]
    except CalamineError as error:
        raise WattprintError(
            f"{path.name} has a password, is damaged or is no spreadsheet; open it and save it "
            "as CSV."
        ) from error
    texts = {sheet.name: as_text(sheet.to_python(skip_empty_area=True)) for sheet in sheets}
    # Every number comes as a float, but the label or id 7 must not turn into 7.0.
    return [
        Part(name, re.sub(rb"(?<=\d)\.0(?=[\t\n])", b"", text), is_sheet=True)
        for name, text in texts.items()
    ]
