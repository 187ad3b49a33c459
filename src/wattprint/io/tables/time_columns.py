"""Which of a table's columns hold its times."""

import re
from collections import defaultdict
from collections.abc import Callable

import pyarrow as pa
import pyarrow.compute as pc

from wattprint.errors import WattprintError
from wattprint.io.tables.dates import DATE_PATTERN, SPREADSHEET_DAY, TIME_PATTERN, without_range_end
from wattprint.io.tables.glossary import mentions
from wattprint.io.tables.numbers import is_numeric
from wattprint.io.tables.table import Table, is_text, sample_cells

_TIME_WORDS = re.compile(r"time|date|stamp|epoch|unix|^ts?$|^column_1$", re.IGNORECASE)
_DATE_WORDS = re.compile(r"dat[aeo]|day|ymd|datum|fecha|giorno|\u65e5\u671f", re.IGNORECASE)
_EDGES = re.compile(r"(?i)(interval|period)?[ _]?(start|begin|from)|(interval|period)[ _]?end")
_HOUR = re.compile(r"hour([ _]?of[ _]?day|[ _]end(ing)?)?|hr|hora|heure|stunde|uur", re.IGNORECASE)
_ENDS = re.compile(
    r"(?<![^\W\d_])(end(ing|s|e|time|date|zeit)?|to|until|stop|tot|eind(e|tijd|datum)?|bis|"
    r"fin(e|al)?|fim|hasta|at\u00e9|till?|slutt?(tid)?)(?![^\W\d_])",
    re.IGNORECASE,
)
_TIME_AFTER_DATE = re.compile(r"[\sT_]\d\d?[:.]\d\d|T\d{6}")
_COMPACT_DATE = re.compile(r"(19|20)\d\d(0\d|1[012])[0-3]\d")
_PACKED_DATE = re.compile(rf"{_COMPACT_DATE.pattern}|{SPREADSHEET_DAY.pattern}")


def find_time_columns(table: Table) -> list[str]:
    """The one column of stamps, or the two of dates and of times."""
    samples = {name: _sample(column) for name, column in table.columns.items()}
    holding: dict[str | None, list[str]] = defaultdict(list)
    for name, cells in samples.items():
        holding[_content_of(name, table.columns[name], cells)].append(name)
    stamps = holding["stamps"]
    dates = holding["dates"]
    counts = holding["counts"]

    # A spreadsheet may write midnight into a column of dates.
    dated = dates or [name for name in stamps if all("00:00" in cell for cell in samples[name])]
    if dated and holding["times"]:
        return [dated[0], holding["times"][0]]
    hours = [name for name in table.columns if holds_hours(table, name)]
    has_minutes = any("minut" in name.lower() for name in table.columns)
    if dates and hours and not (stamps or counts or has_minutes):
        return [dates[0], hours[0]]

    def doubt(name: str) -> tuple[bool, bool, bool]:
        # A constant is the time of the download. Of an interval's two ends, the start says when
        # a reading begins to hold.
        return _is_constant(table.columns[name]), "start" not in name.lower(), names_end(name)

    edges = [n for n in table.columns if _EDGES.fullmatch(n) and is_numeric(table.columns[n])]
    candidates = [*sorted(stamps, key=doubt), *counts, *dates, *sorted(edges, key=names_end)]
    if not candidates:
        some = ", ".join(repr(name[:30]) for name in list(table.columns)[:8])
        raise WattprintError(
            f"{table.path.name} has no time column among {some}; add one with a date and a "
            "time, or with seconds since 1970."
        )
    return candidates[:1]


def find_end_columns(table: Table, starts: list[str]) -> list[str]:
    """The columns, like those of ``starts``, that say when each row's interval ends."""
    ends = [name for name in table.columns if name not in starts and names_end(name)]
    if not ends:
        return []
    first_cell = str(table.columns[ends[0]][0]).strip()
    if len(starts) == 2 and len(ends) == 1 and TIME_PATTERN.fullmatch(first_cell):
        return [starts[0], ends[0]]
    try:
        found = find_time_columns(table.keep_columns(ends))
    except WattprintError:
        return []
    # One end for all rows is that of the whole download.
    return [] if all(_is_constant(table.columns[name]) for name in found) else found


def find_date_column(table: Table) -> str | None:
    """The first column of dates, which may be 20240331 or 45382 if its name says date."""
    for name, column in table.columns.items():
        cells = _sample(column)
        packed = _DATE_WORDS.search(name) and all(map(_PACKED_DATE.fullmatch, cells))
        if cells and (packed or _mostly(DATE_PATTERN.search, cells)):
            return name
    return None


def names_end(name: str) -> bool:
    return bool(_ENDS.search(name))


def holds_hours(table: Table, name: str) -> bool:
    """Whether a column numbers the hours of the day."""
    return bool(_HOUR.fullmatch(name)) and is_numeric(table.columns[name])


def drop_unstamped_rows(table: Table, name: str) -> Table:
    """Leave out blank rows, repeated headers and totals: the rows with no digit in their stamp."""
    column = table.columns[name]
    stamped = column.is_valid()
    if is_text(column):
        # Most stamps start with a digit, which is far quicker to test than a pattern.
        # Those that start with a year all have the same one, which is quicker still.
        stamped = pc.starts_with(column, "2")
        if not pc.all(stamped).as_py():
            stamped = pc.and_(pc.greater_equal(column, "0"), pc.less(column, ":"))
        if not pc.all(stamped).as_py():
            stamped = pc.match_substring_regex(column, r"\d[-/.:\d]\d")
    return table if pc.all(stamped, skip_nulls=False).as_py() else table.keep_rows(stamped)


def drop_daily_totals(table: Table, name: str) -> Table:
    """Leave out the rows that have a word such as Total for their time of day."""
    column = table.columns[name]
    if not is_text(column):
        return table
    worded = pc.filter(column, pc.greater_equal(column, "A")).unique().to_pylist()
    totals = [cell for cell in worded if mentions(cell, {"total"})]
    if not totals:
        return table
    return table.keep_rows(pc.invert(pc.is_in(column, pa.array(totals, column.type))))


def _sample(column: pa.ChunkedArray) -> list[str]:
    return [str(cell).strip() for cell in sample_cells(column, 20)]


def _is_constant(column: pa.ChunkedArray) -> bool:
    cells = _sample(column)
    return len(cells) > 2 and len(set(cells)) == 1 and column[0] == column[-1]


def _mostly(test: Callable[[str], object], cells: list[str]) -> bool:
    return sum(bool(test(cell)) for cell in cells) > len(cells) / 2


def _content_of(name: str, column: pa.ChunkedArray, cells: list[str]) -> str | None:
    """Whether a column holds whole stamps, dates, times of day, or counts such as epoch seconds."""
    if _mostly(DATE_PATTERN.search, cells):
        return "stamps" if _mostly(_TIME_AFTER_DATE.search, cells) else "dates"
    if _mostly(lambda cell: ":" in cell and TIME_PATTERN.fullmatch(without_range_end(cell)), cells):
        return "times"
    if _DATE_WORDS.search(name) and _mostly(_COMPACT_DATE.fullmatch, cells):
        return "dates"
    if _TIME_WORDS.search(name) and is_numeric(column):
        return "counts"
    return None
