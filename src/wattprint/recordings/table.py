"""A CSV or Parquet file as named columns, before anything is known of their meaning."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import charset_normalizer
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet

from wattprint.errors import WattprintError

MAX_FILE_BYTES = 4 << 30
MAX_ROWS = 100_000_000
MAX_COLUMNS = 2000
MISSING_WORDS = (
    *("", "-", "--", "?", "na", "n/a", "nan", "null", "none", "unknown", "unavailable"),
    *("inf", "-inf", "infinity", "#n/a", "#div/0!", "#value!", "#num!", "#ref!"),
)

# A comma comes late because it may also be the decimal mark.
_SEPARATORS = "\t;|, "
# A table has too few words to tell rarer encodings by, and looks like noise to the library.
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_SAMPLE_BYTES, _SAMPLE_LINES = 1 << 20, 300
_VALUE = re.compile(r"[-+\u2212']?[.,]?\d|.*\d:\d\d|[a-z]{3,9}\.? \d{1,2},? \d{4}", re.IGNORECASE)
_UNITS_ROW_CELL = re.compile(r"[(\[]?(k?(w|wh|va|var)|v|a|hz|s|utc|-)?[)\]]?", re.IGNORECASE)


@dataclass(frozen=True)
class Table:
    """Columns by their names as written. Those of a text file hold text, null where blank."""

    path: Path
    columns: dict[str, pa.ChunkedArray]
    encoding: str | None = None
    preamble: Sequence[Sequence[str]] = ()

    def place(self, cell: str) -> str:
        """Where a cell's text first appears, for a message."""
        if self.encoding:
            whole = re.compile(rf"(?<![\w.:/-]){re.escape(cell.strip())}(?![\w.:/-])")
            with self.path.open(encoding=self.encoding, errors="replace") as file:
                for number, line in enumerate(file, 1):
                    if whole.search(line):
                        return f"line {number} of {self.path.name}"
        return self.path.name

    def keep_rows(self, mask: pa.Array) -> "Table":
        columns = {name: column.filter(mask) for name, column in self.columns.items()}
        return replace(self, columns=columns)


def read_table(path: Path, *, heading: str | None = None) -> Table:
    """Read Parquet, or text with any usual separator, encoding, title and blank rows.

    The header is the row with the cell ``heading`` if there is one, else the row above the numbers.
    """
    try:
        size = path.stat().st_size
        if size > MAX_FILE_BYTES:
            raise WattprintError(
                f"{path.name} is over {MAX_FILE_BYTES >> 30} GB; split it by year."
            )
        with path.open("rb") as file:
            is_parquet = file.read(4) == b"PAR1"
        table = _read_parquet(path) if is_parquet else _read_text(path, heading)
    except OSError as error:
        reason = error.strerror or "it is damaged"
        raise WattprintError(f"Cannot read {path} ({reason}); check the file.") from error
    except (pa.ArrowException, UnicodeError, csv.Error) as error:
        raise WattprintError(f"{path.name} is cut short or damaged; export it again.") from error
    if not any(len(column) for column in table.columns.values()):
        raise _no_readings(path)
    return table


def is_text(column: pa.ChunkedArray) -> bool:
    return pa.types.is_string(column.type) or pa.types.is_large_string(column.type)


def cast(column: pa.ChunkedArray | pa.Array, kind: pa.DataType) -> pa.ChunkedArray:
    """Convert a column's chunks on all cores; Arrow itself would take them in turn."""
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        chunks = pool.map(
            lambda chunk: chunk.cast(kind, safe=False), getattr(column, "chunks", [column])
        )
        return pa.chunked_array(list(chunks), kind)


def sample_cells(column: pa.ChunkedArray, count: int = 200) -> list:
    """Filled cells from evenly spread rows."""
    filled = column.drop_null()
    return [filled[row].as_py() for row in range(0, len(filled), len(filled) // count + 1)]


def _no_readings(path: Path) -> WattprintError:
    return WattprintError(
        f"{path.name} holds no table of readings; give a CSV or Parquet file with a header and "
        "two columns or more."
    )


def _check_size(path: Path, rows: int, columns: int) -> None:
    if rows > MAX_ROWS or columns > MAX_COLUMNS:
        raise WattprintError(
            f"{path.name} has over {MAX_ROWS:,} rows or {MAX_COLUMNS:,} columns; split it."
        )


def _read_parquet(path: Path) -> Table:
    with pyarrow.parquet.ParquetFile(path) as file:
        _check_size(path, file.metadata.num_rows, file.metadata.num_columns)
        table = file.read()
    columns = [
        column.cast(column.type.value_type) if pa.types.is_dictionary(column.type) else column
        for column in table.columns
    ]
    return Table(path, dict(zip(_distinct(table.column_names), columns, strict=True)))


def _read_text(path: Path, heading: str | None) -> Table:
    with path.open("rb") as raw:
        head = raw.read(_SAMPLE_BYTES) + raw.readline(_SAMPLE_BYTES)
        head += raw.read(len(head) % 2)
    match = charset_normalizer.from_bytes(head, cp_isolation=_ENCODINGS, threshold=1).best()
    if match is None:
        raise _no_readings(path)
    encoding = match.encoding
    with path.open(encoding=encoding) as file:
        lines = [line.lstrip("\ufeff") for line in islice(file, _SAMPLE_LINES)]
    if lines and lines[0].lstrip().startswith("<"):
        raise WattprintError(f"{path.name} is XML or a web page, not a table; export it as CSV.")
    separator, rows, first, names = _by_heading(lines, heading) or _by_numbers(path, lines)
    _check_size(path, 0, len(names))

    ragged: list[str] = []

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        cells = [cell for cell in row.text.split(separator) if cell.strip()]
        # A footer is a remark or a total; a broken row begins like the others or has many cells.
        if cells and (_is_value(cells[0]) or len(cells) > 2):
            ragged.append(row.text)
        return "error" if ragged else "skip"

    try:
        table = pyarrow.csv.read_csv(
            path,
            pyarrow.csv.ReadOptions(
                skip_rows=first,
                column_names=names,
                encoding=encoding,
            ),
            pyarrow.csv.ParseOptions(delimiter=separator, invalid_row_handler=set_aside),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
            ),
        )
    except pa.ArrowInvalid as error:
        if not ragged:
            raise
        raise WattprintError(
            f"The row at {Table(path, {}, encoding).place(ragged[0])} does not have "
            f"{len(names)} cells, so the file is cut short or damaged; mend or remove that line."
        ) from error
    _check_size(path, table.num_rows, len(names))
    preamble = [[cell.strip() for cell in row] for row in rows[:first] if row]
    columns = table.columns
    if any(cell != cell.strip() for row in rows[first:] for cell in row):
        columns = [pc.utf8_trim(column, ' \t"') for column in columns]
    return Table(path, dict(zip(names, columns, strict=True)), encoding, preamble)


_Layout = tuple[str, list[list[str]], int, list[str]]
"""The separator, the first rows, the number of the first with data, and the column names."""


def _by_heading(lines: list[str], heading: str | None) -> _Layout | None:
    for separator in _SEPARATORS.strip(" ") if heading else "":
        rows = _cells(lines, separator)
        for number, row in enumerate(rows):
            names = [cell.strip() for cell in row]
            if len(names) > 1 and str(heading).lower() in map(str.lower, names) and any(names[1:]):
                return separator, rows, number + 1, _distinct(names)
    return None


def _by_numbers(path: Path, lines: list[str]) -> _Layout:
    separator, rows = _split(path, lines)
    return separator, rows, *_find_header(path, rows)


def _cells(lines: list[str], separator: str) -> list[list[str]]:
    return [next(csv.reader([line], delimiter=separator), []) for line in lines]


def _split(path: Path, lines: list[str]) -> tuple[str, list[list[str]]]:
    """The first separator that cuts most lines with digits into the same number of cells."""
    for separator in _SEPARATORS:
        rows = _cells(lines, separator)
        widths = Counter(len(row) for row in rows if any(map(_is_value, row)))
        for width, count in widths.most_common(1):
            # Spaces separate only plain numbers; a date and its time are one cell.
            if (
                width > 1
                and count > widths.total() / 2
                and not (separator == " " and ":" in lines[-1])
            ):
                return separator, rows
    raise _no_readings(path)


def _is_value(cell: str) -> bool:
    return bool(_VALUE.match(cell.strip(' "')))


def _find_header(path: Path, rows: list[list[str]]) -> tuple[int, list[str]]:
    """The first row of readings, and the column names from the row above it."""
    patterns = Counter(tuple(map(_is_value, row)) for row in rows if any(map(_is_value, row)))
    usual = patterns.most_common(1)[0][0]

    def holds_readings(row: list[str]) -> bool:
        cells = [cell for cell, is_value in zip(row, usual, strict=False) if is_value]
        fits = all(_is_value(cell) or cell.strip().lower() in MISSING_WORDS for cell in cells)
        return len(row) == len(usual) and fits and any(map(_is_value, cells))

    # A line of a title may look like a reading by chance, but several in a row do not.
    filled = [number for number, row in enumerate(rows) if any(map(str.strip, row))]
    fitting = [holds_readings(rows[number]) for number in filled]
    place = max(range(len(filled)), key=lambda at: fitting[at] * (1 + all(fitting[at : at + 5])))
    # Rows above with a word in place of a number are readings too; a header has no numbers.
    while place and len(row := rows[filled[place - 1]]) == len(usual) and any(map(_is_value, row)):
        place -= 1
    first = filled[place]
    above = [[cell.strip(' "#') for cell in rows[number]] for number in filled[:place]]
    header = above[-1] if above and len(above[-1]) > 1 else []
    if len(above) > 1 and all(map(_UNITS_ROW_CELL.fullmatch, above[-1])):
        header = [
            f"{name} {unit}".strip() for name, unit in zip(above[-2], above[-1], strict=False)
        ]
    if (
        len(header) > 1
        and len(usual) > len(header)
        and any(map(str.strip, rows[first][len(header) :]))
    ):
        raise WattprintError(
            f"The rows of {path.name} have more cells than its header has names; "
            "save it as a plain "
            "table, with semicolons between the cells if commas are decimal marks."
        )
    return first, _distinct([*header, *[""] * len(usual)][: len(usual)])


def _distinct(names: Sequence[str]) -> list[str]:
    """Names with blanks and repeats numbered by position."""
    return [
        name if name and name not in names[:place] else f"{name or 'column'}_{place + 1}"
        for place, name in enumerate(names)
    ]
