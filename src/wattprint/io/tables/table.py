"""A CSV, Parquet or xlsx file as named columns, before anything is known of their meaning."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import IO

import charset_normalizer
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from wattprint.errors import WattprintError
from wattprint.io.tables.containers import PARQUET, START_BYTES, as_text, several_files, unpacked
from wattprint.io.tables.header import distinct, find_layout, is_value, no_readings

MAX_FILE_BYTES = 4 << 30
MAX_ROWS = 100_000_000
MAX_COLUMNS = 5000

# A table has too few words to tell rarer encodings by, and looks like noise to the library.
_ENCODINGS = ["utf_8", "utf_16", "cp1252", "gb18030"]
_SAMPLE_BYTES = 1 << 20
_SAMPLE_LINES = 300
_LONGEST_REMARKS_BYTES = 1 << 16
_PART_BYTES = 1 << 20
_PART_CELLS = 1 << 21


class RaggedRowsError(WattprintError):
    """Some row has more or fewer cells than the header."""


@dataclass(frozen=True)
class Text:
    """A text file, or the ``content`` that came out of a packed one's file or sheet ``part``."""

    path: Path
    content: bytes | None = field(default=None, repr=False)
    part: str = ""
    is_sheet: bool = False

    def open(self) -> IO[bytes]:
        return self.path.open("rb") if self.content is None else io.BytesIO(self.content)

    @cached_property
    def encoding(self) -> str:
        with self.open() as raw:
            head = raw.read(_SAMPLE_BYTES) + raw.readline(_SAMPLE_BYTES)
            head += raw.read(len(head) % 2)
        matches = charset_normalizer.from_bytes(head, cp_isolation=_ENCODINGS, threshold=1)
        if not matches:
            raise no_readings(self.path)
        # Other bytes are valid UTF-8 only by rare chance, however odd its letters may look.
        return min(matches, key=lambda match: match.encoding != "utf_8" or b"\0" in head).encoding

    def lines(self) -> Iterator[str]:
        with io.TextIOWrapper(self.open(), self.encoding, errors="replace") as file:
            yield from file

    def rows(self, separator: str) -> Iterator[list[str]]:
        """Each line's cells, for a text that is no plain table."""
        for row in csv.reader(self.lines(), delimiter=separator):
            yield [cell.strip('\ufeff\u00a0" ') for cell in row]

    @cached_property
    def head(self) -> list[str]:
        return [line.lstrip("\ufeff") for line in islice(self.lines(), _SAMPLE_LINES)]

    @property
    def size(self) -> int:
        return self.path.stat().st_size if self.content is None else len(self.content)

    @property
    def is_markup(self) -> bool:
        return "".join(self.head[:3]).lstrip().startswith("<")

    def tail(self) -> bytes:
        with self.open() as file:
            file.seek(max(file.seek(0, io.SEEK_END) - 100, 0))
            return file.read()

    def place(self, cell: str) -> str:
        """Where a cell's text first appears, for a message."""
        whole = re.compile(rf"(?<![\w.:/-]){re.escape(cell.strip())}(?![\w.:/-])")
        number = next((n for n, line in enumerate(self.lines(), 1) if whole.search(line)), None)
        return f"line {number} of {self.path.name}" if number else self.path.name

    def padded(self, heading: str | None = None) -> "Text":
        """The same table with every row as long as the longest."""
        separator = find_layout(self.path, self.head, heading).separator
        width = max(map(len, csv.reader(self.lines(), delimiter=separator)))
        _check_size(self.path, 0, width)
        rows = csv.reader(self.lines(), delimiter=separator)
        return Text(self.path, as_text(row + [""] * (width - len(row)) for row in rows if row))


@dataclass(frozen=True)
class Table:
    """Columns by their names as written. Those from a ``text`` hold text, null where blank."""

    path: Path
    columns: dict[str, pa.ChunkedArray]
    text: Text | None = None
    preamble: Sequence[Sequence[str]] = ()

    def place(self, cell: str) -> str:
        return self.text.place(cell) if self.text else self.path.name

    def keep_columns(self, names: Iterable[str]) -> "Table":
        return replace(self, columns={name: self.columns[name] for name in names})

    def take_rows(self, rows: np.ndarray) -> "Table":
        return replace(
            self, columns={name: column.take(rows) for name, column in self.columns.items()}
        )

    def keep_rows(self, mask: pa.Array) -> "Table":
        columns = {name: column.filter(mask) for name, column in self.columns.items()}
        return replace(self, columns=columns)


def open_text(path: Path) -> Text | None:
    """The text in a file, however it is packed; None for Parquet."""
    texts = open_texts(path)
    return _main_text(texts) if texts else None


def open_texts(path: Path) -> list[Text]:
    """A file's text, or those of its sheets or packed files that hold data; none for Parquet."""
    with explained(path):
        check_file_size(path, path.stat().st_size)
        with path.open("rb") as file:
            start = file.read(START_BYTES)
        if start.startswith(PARQUET):
            return []
        texts = [Text(path, one.content, one.name, one.is_sheet) for one in unpacked(path, start)]
        if len(texts) > 1:
            return list(filter(_holds_data, texts)) or [max(texts, key=lambda text: text.size)]
        return texts or [Text(path)]


def _main_text(texts: Sequence[Text]) -> Text:
    """The only text, or the sheet beside which all others are small."""
    largest, *others = sorted(texts, key=lambda text: text.size, reverse=True)
    if others and (not largest.is_sheet or others[0].size > largest.size / 3):
        raise several_parts([largest, *others])
    return largest


def several_parts(texts: Sequence[Text]) -> WattprintError:
    path = texts[0].path
    if not texts[0].is_sheet:
        return several_files(path, [text.part for text in texts])
    return WattprintError(
        f"{path.name} has readings in the sheets {texts[0].part!r} and {texts[1].part!r}; "
        "save each as a file of its own."
    )


def _holds_data(text: Text) -> bool:
    try:
        if text.is_markup:
            return b"IntervalReading" in (text.content or b"")
        layout = find_layout(text.path, text.head, None)
    except (WattprintError, csv.Error):
        # A large text that is no plain table may still be the one that matters.
        return text.size > _LONGEST_REMARKS_BYTES
    return sum(any(map(is_value, row)) for row in layout.rows[layout.first :]) > 1


def check_file_size(path: Path, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise WattprintError(f"{path.name} is over {MAX_FILE_BYTES >> 30} GB; split it by year.")


def read_table(source: Path | Text, *, heading: str | None = None) -> Table:
    """Read Parquet, xlsx, or text with any usual separator, encoding, title and blank rows.

    The header is the row with the cell ``heading`` if there is one, else the row above the numbers.
    """
    (table,) = read_parts(source, heading=heading, whole=True)
    return table


def read_parts(
    source: Path | Text, *, heading: str | None = None, whole: bool = False
) -> Iterator[Table]:
    """A table in runs of rows, so that a large one need never be in memory as text."""
    path = source.path if isinstance(source, Text) else source
    text = source if isinstance(source, Text) else open_text(path)
    rows = 0
    with explained(path):
        for table in _text_parts(text, heading, whole) if text else _parquet_parts(path, whole):
            count = max(map(len, table.columns.values()), default=0)
            rows += count
            _check_size(path, rows, 0)
            if count:
                yield table
    if not rows:
        raise no_readings(path)


@contextmanager
def explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        reason = error.strerror or "it is cut short or damaged"
        raise WattprintError(f"Cannot read {path} ({reason}); check the file.") from error
    except csv.Error as error:
        raise no_readings(path) from error
    except (pa.ArrowException, UnicodeError) as error:
        if isinstance(error, UnicodeError) or "invalid UTF8" in str(error):
            raise WattprintError(f"{path.name} mixes text encodings; save it as UTF-8.") from error
        raise WattprintError(f"{path.name} is cut short or damaged; export it again.") from error


def is_text(column: pa.ChunkedArray) -> bool:
    return pa.types.is_string(column.type) or pa.types.is_large_string(column.type)


def cast(column: pa.ChunkedArray | pa.Array, kind: pa.DataType) -> pa.ChunkedArray:
    """Convert a column's chunks on all cores; Arrow itself would take them in turn."""
    chunks = column.chunks if isinstance(column, pa.ChunkedArray) else [column]
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        converted = list(pool.map(lambda chunk: chunk.cast(kind, safe=False), chunks))
    return pa.chunked_array(converted, kind)


def sample_cells(column: pa.ChunkedArray, count: int = 200) -> list:
    """Filled cells from evenly spread rows."""
    filled = column.drop_null()
    return [filled[row].as_py() for row in range(0, len(filled), len(filled) // count + 1)]


def _check_size(path: Path, rows: int, columns: int) -> None:
    if rows > MAX_ROWS or columns > MAX_COLUMNS:
        raise WattprintError(
            f"{path.name} has over {MAX_ROWS:,} rows or {MAX_COLUMNS:,} columns; split it."
        )


def _gathered(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.Table]:
    waiting: list[pa.RecordBatch] = []
    for batch in batches:
        waiting.append(batch)
        if sum(one.nbytes for one in waiting) > 8 * _PART_CELLS:
            yield pa.Table.from_batches(waiting)
            waiting = []
    if waiting:
        yield pa.Table.from_batches(waiting)


def _parquet_parts(path: Path, whole: bool) -> Iterator[Table]:
    import pyarrow.parquet  # with every cloud's file system, which watch has no memory to spare for

    with pyarrow.parquet.ParquetFile(
        path, buffer_size=0 if whole else 1 << 16, pre_buffer=whole
    ) as file:
        _check_size(path, file.metadata.num_rows, file.metadata.num_columns)
        for table in [file.read()] if whole else _gathered(file.iter_batches(4096)):
            columns = map(_decoded, table.columns)
            yield Table(path, dict(zip(distinct(table.column_names), columns, strict=True)))


def _decoded(column: pa.ChunkedArray) -> pa.ChunkedArray:
    return column.cast(column.type.value_type) if pa.types.is_dictionary(column.type) else column


def _text_parts(text: Text, heading: str | None, whole: bool) -> Iterator[Table]:
    path = text.path
    if text.is_markup:
        raise WattprintError(f"{path.name} is XML or a web page, not a table; export it as CSV.")
    separator, rows, first, names = find_layout(path, text.head, heading)
    _check_size(path, 0, len(names))
    ragged: list[str] = []

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        cells = [cell for cell in row.text.split(separator) if cell.strip()]
        # A footer is a remark or a total; a broken row begins like the others or has many cells.
        if cells and (is_value(cells[0]) or len(cells) > 2):
            ragged.append(row.text)
        return "error" if ragged else "skip"

    arguments = (
        path if text.content is None else pa.BufferReader(text.content),
        pyarrow.csv.ReadOptions(
            skip_rows=first, column_names=names, encoding=text.encoding, block_size=_PART_BYTES
        ),
        pyarrow.csv.ParseOptions(
            delimiter=separator,
            invalid_row_handler=set_aside,
            newlines_in_values=any(line.count('"') % 2 for line in text.head[first:]),
        ),
        pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.string()),
            null_values=[""],
            strings_can_be_null=True,
        ),
    )
    preamble = [[cell.strip() for cell in row] for row in rows[:first] if row]
    spaced = any(cell != cell.strip() for row in rows[first:] for cell in row[:50])
    try:
        if whole:
            tables = iter([pyarrow.csv.read_csv(*arguments)])
        else:
            tables = _gathered(pyarrow.csv.open_csv(*arguments))
        for table in tables:
            columns = [pc.utf8_trim(c, ' \t"\u00a0') if spaced else c for c in table.columns]
            yield Table(path, dict(zip(names, columns, strict=True)), text, preamble)
    except pa.ArrowInvalid as error:
        if not ragged:
            raise
        is_last = text.tail().endswith(ragged[0][-40:].encode())
        cause = "so the file is cut short" if is_last else "as the others do"
        raise RaggedRowsError(
            f"The row at {text.place(ragged[0])} does not have "
            f"{len(names)} cells, {cause}; mend or remove that line."
        ) from error
