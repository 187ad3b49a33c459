"""Dates and times of day, as people spell them."""

import datetime as dt
import re
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wattprint.errors import WattprintError, option
from wattprint.io.tables.table import Table

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
# CST and IST are left out, since each stands for several zones.
_HOURS_AHEAD = {
    **{"z": 0, "utc": 0, "gmt": 0, "wet": 0, "west": 1, "bst": 1},
    **{"cet": 1, "cest": 2, "eet": 2, "eest": 3},
    **{"est": -5, "edt": -4, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7},
}
DATE_PATTERN = re.compile(
    r"\d{1,4}[-/.\u5e74] ?\d{1,2}[-/.\u6708] ?\d{1,4}|\d{8}T\d|"
    rf"\b({'|'.join(_MONTHS)})[a-z]*\W+\d",
    re.IGNORECASE,
)
TIME_PATTERN = re.compile(
    r"(\d{1,2})[:.](\d\d)(?:[:.](\d\d(?:[.,]\d+)?))?\s*(?:([ap])\.?m\.?)?\s*"
    rf"({'|'.join(_HOURS_AHEAD)})?(?:([-+])(\d\d?):?(\d\d)?)?",
    re.IGNORECASE,
)
SPREADSHEET_DAY = re.compile(r"[3-6]\d{4}")
SPREADSHEET_DAY_OF_1970 = 25_569
_DATE_THEN_TIME = r"^(?P<date>.*?)(?:[\sT_]+(?P<time>\d{1,2}[:.]\d\d(?:[:.\s+\-ZzAaPp].*)?))?$"
_RANGE_END = re.compile(r"(?<=\d:\d\d)\s*[-\u2013]\s*\d\d?:\d\d$")
_EPOCH = dt.date(1970, 1, 1)


def read_dates(
    table: Table, name: str, date_order: str | None, *, lenient: bool = False
) -> np.ndarray:
    """Days since 1970, whatever the time of day. If ``lenient``, an unreadable date is day 0."""
    coded = table.columns[name].combine_chunks().dictionary_encode()
    texts = dates_in(coded.dictionary).to_pylist() if len(coded.dictionary) else []
    texts = [_spelt_out(text) for text in texts]
    if lenient:
        dates = (_date(text, date_order or "dmy") or _date(text, "mdy") or _EPOCH for text in texts)
        days = np.array([(date - _EPOCH).days for date in dates], int)
    else:
        distinct = list(dict.fromkeys(texts))
        by_text = dict(zip(distinct, day_numbers(table, distinct, date_order)[0], strict=True))
        days = np.array([by_text[text] for text in texts], int)
    return np.r_[days, 0][coded.indices.fill_null(-1).to_numpy()]


def dates_in(cells: pa.Array) -> pa.ChunkedArray:
    """The date in each cell as text, with 20240331 spelt out."""
    cells = pc.replace_substring_regex(
        cells.cast(pa.string()), r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3"
    )
    return split_stamps(pa.chunked_array([cells]))[0]


def may_be_date(text: str) -> bool:
    """Whether some order of its fields makes a date of a text."""
    return any(_date(text, order) for order in _possible_orders(text))


def split_stamps(column: pa.ChunkedArray) -> tuple[pa.ChunkedArray, pa.ChunkedArray]:
    """The date and the time of day in each cell, as text."""
    if re.match(r"\d{8}T\d{6}", column[0].as_py()):
        basic = r"^(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)(\d\d)"
        column = pc.replace_substring_regex(column, basic, r"\1-\2-\3 \4:\5:\6")
    parts = pc.extract_regex(column, _DATE_THEN_TIME)
    return pc.struct_field(parts, "date"), pc.struct_field(parts, "time")


def are_ranges(texts: list[str]) -> bool:
    """A range, 00:00-00:15, looks like a time with an offset, but a clock has only two of those."""
    ends = filter(None, map(_RANGE_END.search, texts[:50]))
    return len({end[0] for end in ends}) > 3


def without_range_end(text: str) -> str:
    return _RANGE_END.sub("", text)


def offset_seconds(sign: str, hours: str, minutes: str | None) -> int:
    """How far ahead of UTC a clock is, from the parts of +05:30."""
    seconds = 3600 * int(hours) + 60 * int(minutes or 0)
    return -seconds if sign == "-" else seconds


def time_of_day(text: str) -> tuple[float, float]:
    """Seconds since midnight, and the UTC offset in seconds. Either is NaN if it is not there."""
    match = TIME_PATTERN.fullmatch(text.strip() or "0:00")  # spreadsheets drop the time at midnight
    if not match or int(match[1]) > 24 or int(match[2]) > 59:
        return np.nan, np.nan
    hour, minute, second, half, zone, sign, offset_hours, offset_minutes = match.groups()
    hours = int(hour) % 12 + 12 * (half.lower() == "p") if half else int(hour)
    offset_s = 3600.0 * _HOURS_AHEAD[zone.lower()] if zone else np.nan
    if sign:
        offset_s = offset_seconds(sign, offset_hours, offset_minutes)
    return 3600 * hours + 60 * int(minute) + float((second or "0").replace(",", ".")), offset_s


def day_numbers(
    table: Table, texts: list[str], date_order: str | None
) -> tuple[np.ndarray, list[str]]:
    """Days since 1970 for each date, in the one order of fields that the file allows, and notes."""
    orders = [date_order] if date_order else _possible_orders(texts[0])
    parsed = {order: [_date(text, order) for text in texts] for order in orders}
    # Orders that give the same days are one reading.
    readings = {
        tuple(day.toordinal() for day in days if day): order
        for order, days in parsed.items()
        if all(days)
    }
    if not readings:
        closest = min(parsed.values(), key=lambda days: days.count(None))
        raise unreadable(table, texts[closest.index(None)], "date like the others")
    notes = []
    if len(readings) > 1:
        readings = {days: order for days, order in readings.items() if _run_on(days)}
        if len(readings) != 1:
            raise WattprintError(
                f"The date {texts[0]!r} at {table.place(texts[0])} can be read in more than one "
                f"order; say which with {option('date_order', 'dmy')}, mdy or ymd."
            )
        (order,) = readings.values()
        notes.append(f"Dates were read as {order}, so that the days follow on.")
    (ordinals,) = readings
    return np.array(ordinals) - _EPOCH.toordinal(), notes


def _possible_orders(text: str) -> list[str]:
    if "." in text:
        return ["dmy"]
    if re.fullmatch(r"\d\d[-/]\d\d[-/]\d\d", text):
        return ["dmy", "mdy", "ymd"]
    return ["dmy", "mdy"]


def _run_on(days: tuple[int, ...]) -> bool:
    """A recording runs on from one day to the next, not from one month to the next."""
    return sum(later - earlier == 1 for earlier, later in pairwise(sorted(days))) >= len(days) / 2


def _spelt_out(text: str) -> str:
    """A spreadsheet's day number as a date; other text as it is."""
    if SPREADSHEET_DAY.fullmatch(text or ""):
        return str(_EPOCH + dt.timedelta(int(text) - SPREADSHEET_DAY_OF_1970))
    return text


def _date(text: str, order: str) -> dt.date | None:
    fields = re.findall(r"\d+", text)
    letters = text.lower() if text.lower() != text.upper() else ""
    named = [n for n, month in enumerate(_MONTHS, 1) if month in letters] if letters else []
    if len(fields) + len(named) != 3:
        return None
    if len(fields[0]) == 4:
        order = "ymd"
    value = dict(zip(order.replace("m", "") if named else order, map(int, fields), strict=False))
    try:
        year = value["y"] + (2000 if value["y"] < 100 else 0)
        return dt.date(year, named[0] if named else value["m"], value["d"])
    except (ValueError, OverflowError):
        return None


def unreadable(table: Table, text: str, what: str) -> WattprintError:
    return WattprintError(
        f"{text[:40]!r} at {table.place(text)} is not a {what}; "
        "write stamps like 2024-03-31 18:05:00."
    )
