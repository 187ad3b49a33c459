"""Finding the separator and the header among the first lines of a text table."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from wattprint.errors import WattprintError
from wattprint.io.tables.names import words

MISSING_WORDS = (
    *("", "-", "--", "?", "na", "n/a", "nan", "null", "none", "unknown", "unavailable"),
    *("inf", "-inf", "infinity", "#n/a", "no ct", "#div/0!", "#value!", "#num!", "#ref!"),
)

# A comma comes late because it may also be the decimal mark.
_SEPARATORS = "\t;|, "
_VALUE = re.compile(
    # "Time (UTC+01:00)" is a name, and so is an OBIS code such as "1.8.0" or "1-0:1.8.0*255".
    r"(?!\D*(utc|gmt) ?[-+]|(.*\d-\d+:)?\d\d?\.\d\d?\.\d(?!\d))"
    r"([-+\u2212']?[.,]?\d|\([\d.,]+\)$|.*\d:\d\d|[a-z]{3,9}\.? \d{1,2},? \d{4})",
    re.IGNORECASE,
)
_PERSONAL = re.compile(r"(?i)\b(name|address|account|customer|e-?mail|phone|postcode)\b")
_UNITS_ROW_CELL = re.compile(
    r"[(\[]?(k?(w|wh|va|var)|[kmu]?[vas]|hz|utc|%|-|°[cf]|"
    r"[dmy]{2,4}[-./][dmy][-./dmyhst: ]+)?[)\]]?",
    re.IGNORECASE,
)
_SLOT = re.compile(
    r"\d\d?:\d\d(:00)?\s*([ap]m)?(\s*[-\u2013]\s*\d\d?:\d\d\s*([ap]m)?)?", re.IGNORECASE
)
_FEWEST_SLOTS = 8
_FEWEST_LINES = 60
_MOST_LINES_IN_ROW = 20
_MOST_LETTERS = 12_000


class Layout(NamedTuple):
    """The separator, the first rows, the number of the first with data, and the column names."""

    separator: str
    rows: list[list[str]]
    first: int
    names: list[str]


def find_layout(path: Path, lines: list[str], heading: str | None) -> Layout:
    """The header is the row with the cell ``heading``, or else the one above the numbers."""
    # Wide rows say as much in fewer lines, but a title may run to forty.
    enough = int(np.cumsum([len(line) for line in lines]).searchsorted(_MOST_LETTERS))
    lines = lines[: max(_FEWEST_LINES, enough)]
    return _by_heading(lines, heading) or _by_numbers(path, lines)


def no_readings(path: Path) -> WattprintError:
    return WattprintError(
        f"{path.name} holds no table of readings; give a CSV, Parquet or xlsx file with a header "
        "and two columns or more."
    )


def _by_heading(lines: list[str], heading: str | None) -> Layout | None:
    if not heading:
        return None
    for separator in _SEPARATORS.strip(" "):
        rows = _cells(lines, separator)
        for number, row in enumerate(rows):
            names = [cell.strip() for cell in row]
            if len(names) > 1 and heading.lower() in map(str.lower, names) and any(names[1:]):
                below = _next_row(rows, number)
                units = [cell.strip() for row in rows[below : below + 1] for cell in row]
                if len(units) == len(names) and sum(map(bool, units)) > 1 and _are_units(units):
                    return Layout(separator, rows, below + 1, distinct(_with_units(names, units)))
                return Layout(separator, rows, below, distinct(names))
    return None


def _next_row(rows: list[list[str]], number: int) -> int:
    return next((later for later in range(number + 1, len(rows)) if rows[later]), number + 1)


def _are_units(cells: list[str]) -> bool:
    return all(map(_UNITS_ROW_CELL.fullmatch, cells))


def _with_units(names: list[str], units: list[str]) -> list[str]:
    """Each name with its unit, unless it ends in that already or the unit only says "ratio"."""
    return [
        name if words(name)[-1:] == words(unit) or not words(unit) else f"{name} {unit}".strip()
        for name, unit in zip(names, units, strict=False)
    ]


def _by_numbers(path: Path, lines: list[str]) -> Layout:
    separator, rows = _split(path, lines)
    for number, row in enumerate(rows[:-1][:40]):
        if _names_slots(row):
            width = max(len(row), *(len(later) for later in rows[number + 1 : number + 3]))
            names = [cell.strip() for cell in row] + [""] * (width - len(row))
            return Layout(separator, rows, _next_row(rows, number), distinct(names))
    return Layout(separator, rows, *_find_header(path, rows, spaced=separator == " "))


def _names_slots(row: list[str]) -> bool:
    """A header may look like numbers: times of day, or slots counted from 0 or 1."""
    values = [cell.strip() for cell in row if is_value(cell)] if len(row) >= _FEWEST_SLOTS else []
    if len(values) < _FEWEST_SLOTS or values[0] == values[1]:
        return False
    counted = (
        all(cell.isdigit() and int(cell) == at for at, cell in enumerate(values, n)) for n in (0, 1)
    )
    return any(counted) or all(map(_SLOT.fullmatch, values))


def _cells(lines: list[str], separator: str) -> list[list[str]]:
    """A row for each line. That of a line which only carries on a quoted cell is empty."""
    if not any(line.count('"') % 2 for line in lines):
        rows = list(csv.reader(lines, delimiter=separator))
        if len(rows) == len(lines):
            return rows
    rows = []
    while len(rows) < len(lines):
        own = lines[len(rows) : len(rows) + _lines_in_row(lines, len(rows), separator)]
        joined = " ".join(line.rstrip("\r\n") for line in own)
        rows.append(next(csv.reader([joined], delimiter=separator), []))
        rows += [[] for _ in own[1:]]
    return rows


def _lines_in_row(lines: list[str], first: int, separator: str) -> int:
    line = lines[first]
    if line.count('"') % 2 == 0 or f'{separator}"' not in separator + line:
        return 1
    later = enumerate(lines[first + 1 : first + _MOST_LINES_IN_ROW], 2)
    return next((count for count, other in later if other.count('"') % 2), 1)


def _split(path: Path, lines: list[str]) -> tuple[str, list[list[str]]]:
    """The first separator that cuts most lines with digits into the same number of cells."""
    for separator in _SEPARATORS:
        rows = _cells(lines, separator)
        widths = Counter(len(row) for row in rows if any(map(is_value, row)))
        for width, count in widths.most_common(1):
            # A day's row is an hour shorter or longer now and then.
            if width > 3 * _FEWEST_SLOTS - 3:
                count = sum(n for other, n in widths.items() if abs(other - width) <= width / 10)
            # Spaces separate only plain numbers; a date and its time are one cell.
            splits_stamps = separator == " " and ":" in lines[-1]
            if width > 1 and count > widths.total() / 2 and not splits_stamps:
                return separator, rows
    raise no_readings(path)


@lru_cache(maxsize=4096)
def is_value(cell: str) -> bool:
    return bool(_VALUE.match(cell.strip(' "')))


def _find_header(path: Path, rows: list[list[str]], *, spaced: bool) -> tuple[int, list[str]]:
    """The first row of readings, and the column names from the row above it."""
    patterns = Counter(tuple(map(is_value, row)) for row in rows if any(map(is_value, row)))
    usual = patterns.most_common(1)[0][0]

    def holds_readings(row: list[str]) -> bool:
        cells = [cell for cell, filled in zip(row, usual, strict=False) if filled]
        fits = all(is_value(cell) or cell.strip().lower() in MISSING_WORDS for cell in cells)
        return len(row) == len(usual) and fits and any(map(is_value, cells))

    # A line of a title may look like a reading by chance, but several in a row do not.
    filled = [number for number, row in enumerate(rows) if any(map(str.strip, row))]
    fitting = [holds_readings(rows[number]) for number in filled]
    place = max(range(len(filled)), key=lambda at: fitting[at] * (1 + all(fitting[at : at + 5])))
    # Rows above with a word in place of a number are readings too; a header has no numbers.
    while place:
        row = rows[filled[place - 1]]
        count = sum(map(is_value, row))
        if not count or (len(row) != len(usual) and count < max(3, sum(usual) / 2)):
            break
        place -= 1
    first = filled[place]
    above = [[cell.strip(' "#') for cell in rows[number]] for number in filled[:place]]
    header = above[-1] if above and len(above[-1]) > 1 else []
    if len(header) == 2 and _PERSONAL.search(header[0]):  # a preamble's last line
        header = []
    if spaced and len(header) != len(usual):  # the words of a title
        header = []
    if len(above) > 1 and _are_units(above[-1]):
        header = _with_units(above[-2], above[-1])
    if (
        len(header) > 1
        and len(usual) > len(header)
        and len(rows[first]) == len(usual)
        and any(map(str.strip, rows[first][len(header) :]))
    ):
        raise WattprintError(
            f"The rows of {path.name} have more cells than its header has names; "
            "save it as a plain table, with semicolons between the cells if commas are decimal "
            "marks."
        )
    return first, distinct([*header, *[""] * len(usual)][: len(usual)])


def distinct(names: Sequence[str]) -> list[str]:
    """Names with blanks and repeats numbered by position."""
    firsts = {name: place for place, name in reversed(list(enumerate(names)))}
    return [
        name if name and firsts[name] == place else f"{name or 'column'}_{place + 1}"
        for place, name in enumerate(names)
    ]
