"""Finding a table's time column and reading it, however its dates are spelled."""

import datetime as dt
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wattprint.errors import WattprintError
from wattprint.io.tables.numbers import is_numeric, read_numbers
from wattprint.io.tables.table import Table, cast, is_text, sample_cells

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_DATE = re.compile(
    r"\d{1,4}[-/.\u5e74] ?\d{1,2}[-/.\u6708] ?\d{1,4}|\d{8}T\d|"
    rf"\b({'|'.join(_MONTHS)})[a-z]*\W+\d",
    re.IGNORECASE,
)
_DATE_THEN_TIME = r"^(?P<date>.*?)(?:[\sT_]+(?P<time>\d{1,2}[:.]\d\d(?:[:.\s+\-ZzAaPp].*)?))?$"
# CST and IST are left out, since each stands for several zones.
_HOURS_AHEAD = {
    **{
        "z": 0,
        "utc": 0,
        "gmt": 0,
        "wet": 0,
        "west": 1,
        "bst": 1,
        "cet": 1,
        "cest": 2,
        "eet": 2,
        "eest": 3,
    },
    **{"est": -5, "edt": -4, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7},
}
_RANGE_END = re.compile(r"(?<=\d:\d\d)\s*[-\u2013]\s*\d\d?:\d\d$")
_TIME = re.compile(
    r"(\d{1,2})[:.](\d\d)(?:[:.](\d\d(?:[.,]\d+)?))?\s*(?:([ap])\.?m\.?)?\s*"
    rf"({'|'.join(_HOURS_AHEAD)})?(?:([-+])(\d\d?):?(\d\d)?)?",
    re.IGNORECASE,
)
_TIME_WORDS = re.compile(r"time|date|stamp|epoch|unix|^ts?$|^column_1$", re.IGNORECASE)
_DATE_WORDS = re.compile(r"date|day|ymd|datum|giorno|\u65e5\u671f", re.IGNORECASE)
_STARTS = re.compile(r"(interval|period)?[ _]?(start|begin|from)", re.IGNORECASE)
_HOUR = re.compile(r"hour([ _]?of[ _]?day|[ _]end(ing)?)?|hr|hora|heure|stunde|uur", re.IGNORECASE)
_ENDS = re.compile(
    r"(?<![a-z])(end(ing|s|e|time|date)?|to|until|tot|bis|fin|stop)(?![a-z])", re.IGNORECASE
)
_SPREADSHEET_DAY = re.compile(r"[3-6]\d{4}")
_PACKED_DATE = re.compile(rf"(19|20)\d\d(0\d|1[012])[0-3]\d|{_SPREADSHEET_DAY.pattern}")
_EPOCH = dt.date(1970, 1, 1)
_MICROSECONDS = 1_000_000
_DAY_US = 86_400 * _MICROSECONDS
_SPREADSHEET_DAY_OF_1970 = 25_569


@dataclass(frozen=True)
class Stamps:
    """Microseconds since 1970: in UTC if ``zone`` or ``offsets_s`` is known, else local."""

    microseconds: np.ndarray
    zone: str | None = None
    offsets_s: np.ndarray | None = None
    assumptions: list[str] = field(default_factory=list)

    def rows(self, rows: slice | np.ndarray) -> "Stamps":
        offsets_s = None if self.offsets_s is None else self.offsets_s[rows]
        return replace(self, microseconds=self.microseconds[rows], offsets_s=offsets_s)


def find_end_columns(table: Table, starts: list[str]) -> list[str]:
    """The columns, like those of ``starts``, that say when each row's interval ends."""
    named = {
        name: column
        for name, column in table.columns.items()
        if name not in starts and _ENDS.search(name)
    }
    if (
        len(starts) == 2
        and len(named) == 1
        and _TIME.fullmatch(str(next(iter(named.values()))[0]).strip())
    ):
        return [starts[0], *named]
    try:
        return find_time_columns(replace(table, columns=named)) if named else []
    except WattprintError:
        return []


def find_time_columns(table: Table) -> list[str]:
    """The one column of stamps, or the two of dates and of times."""
    whole, dates, times, counts = (list[str]() for _ in range(4))
    constant = set()  # such as the time of the export
    for name, column in table.columns.items():
        cells = [str(cell).strip() for cell in sample_cells(column, 20)]
        if len(cells) > 2 and len(set(cells)) == 1:
            constant.add(name)

        def mostly(test: Callable[[str], object], cells: list[str] = cells) -> bool:
            return sum(bool(test(cell)) for cell in cells) > len(cells) / 2

        if mostly(_DATE.search):
            with_time = mostly(lambda cell: re.search(r"[\sT_]\d\d?[:.]\d\d|T\d{6}", cell))
            (whole if with_time else dates).append(name)
        elif mostly(lambda cell: ":" in cell and _TIME.fullmatch(_RANGE_END.sub("", cell))):
            times.append(name)
        elif _TIME_WORDS.search(name) and is_numeric(column):
            counts.append(name)
    # A spreadsheet may write midnight into a column of dates.
    dated = dates or [
        name
        for name in whole
        if all("00:00" in str(cell) for cell in sample_cells(table.columns[name], 20))
    ]
    hours = [n for n in table.columns if _HOUR.fullmatch(n) and is_numeric(table.columns[n])]
    if dated and times:
        return [dated[0], times[0]]
    if (
        dates
        and hours
        and not (whole or counts or any("minut" in n.lower() for n in table.columns))
    ):
        return [dates[0], hours[0]]
    # Of an interval's two ends, the start says when a reading begins to hold.
    for name in [
        *sorted(
            whole,
            key=lambda name: (
                name in constant,
                "start" not in name.lower(),
                bool(_ENDS.search(name)),
            ),
        ),
        *counts,
        *dates,
        *(n for n, column in table.columns.items() if _STARTS.fullmatch(n) and is_numeric(column)),
    ]:
        return [name]
    raise WattprintError(
        f"{table.path.name} has no time column among {_some(table)}; add one with a date and a "
        "time, or with seconds since 1970."
    )


def find_date_column(table: Table) -> str | None:
    """The first column of dates, which may be 20240331 or 45382 if its name says date."""
    for name, column in table.columns.items():
        cells = [str(cell).strip() for cell in sample_cells(column, 20)]
        packed = _DATE_WORDS.search(name) and all(_PACKED_DATE.fullmatch(cell) for cell in cells)
        if cells and (packed or sum(bool(_DATE.search(cell)) for cell in cells) > len(cells) / 2):
            return name
    return None


def read_dates(
    table: Table, name: str, date_order: str | None, *, lenient: bool = False
) -> np.ndarray:
    """Days since 1970, whatever the time of day. If ``lenient``, an unreadable date is day 0."""
    coded = table.columns[name].combine_chunks().dictionary_encode()
    cells = pc.replace_substring_regex(
        coded.dictionary.cast(pa.string()), r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3"
    )
    texts = _split(pa.chunked_array([cells]))[0].to_pylist() if len(cells) else []
    texts = [
        str(_EPOCH + dt.timedelta(int(text) - _SPREADSHEET_DAY_OF_1970))
        if _SPREADSHEET_DAY.fullmatch(text or "")
        else text
        for text in texts
    ]
    if lenient:
        dates = (_date(text, date_order or "dmy") or _date(text, "mdy") or _EPOCH for text in texts)
        days = np.array([(date - _EPOCH).days for date in dates], int)
    else:
        distinct = list(dict.fromkeys(texts))
        by_text = dict(zip(distinct, _day_numbers(table, distinct, date_order)[0], strict=True))
        days = np.array([by_text[text] for text in texts], int)
    return np.r_[days, 0][coded.indices.fill_null(-1).to_numpy()]


def names_end(name: str) -> bool:
    return bool(_ENDS.search(name))


def drop_unstamped_rows(table: Table, name: str) -> Table:
    """Leave out blank rows, repeated headers and totals: the rows with no digit in their stamp."""
    column = table.columns[name]
    stamped = column.is_valid()
    if is_text(column):
        # Most stamps start with a digit, which is far quicker to test than a pattern.
        stamped = pc.and_(pc.greater_equal(column, "0"), pc.less(column, ":"))
        if not pc.all(stamped).as_py():
            stamped = pc.match_substring_regex(column, r"\d[-/.:\d]\d")
    return table if pc.all(stamped, skip_nulls=False).as_py() else table.keep_rows(stamped)


def read_stamps(table: Table, names: Sequence[str], date_order: str | None) -> Stamps:
    column = table.columns[names[0]]
    if len(names) == 2:
        coded = column.combine_chunks().dictionary_encode()
        days = _split(pa.chunked_array([coded.dictionary.cast(pa.string())]))[0].take(coded.indices)
        return _from_parts(table, days, _times_of_day(table, names[1]), date_order)
    if pa.types.is_timestamp(column.type):
        return Stamps(_microseconds(column, column.type.tz), zone=column.type.tz)
    if is_numeric(column):
        return _from_count(table, names[0])
    column = column.cast(pa.string())
    return _from_iso(column) or _from_parts(table, *_split(column), date_order)


def _times_of_day(table: Table, name: str) -> pa.ChunkedArray:
    if not (_HOUR.fullmatch(name) and is_numeric(table.columns[name])):
        return table.columns[name].cast(pa.string())
    hours = read_numbers(table, name)[0]
    if not np.isin(hours, range(25)).all() or np.isin([0, 24], hours).all():
        raise WattprintError(
            f"Column {name!r} of {table.path.name} holds neither hours 0 to 23 nor 1 to 24; "
            "write times like 18:00."
        )
    starts = hours.astype(int) - (hours.max() == 24 and not names_end(name))
    return pa.chunked_array([pa.array([f"{hour}:00" for hour in range(25)]).take(starts)])


def _some(table: Table) -> str:
    return ", ".join(repr(name[:30]) for name in list(table.columns)[:8])


def _microseconds(column: pa.ChunkedArray, zone: str | None) -> np.ndarray:
    return cast(column, pa.timestamp("us", zone)).cast(pa.int64()).to_numpy()


def _from_iso(column: pa.ChunkedArray) -> Stamps | None:
    """The quick way, for ISO 8601 throughout."""
    if not re.match(r"\d{4}-\d\d-\d\d", column[0].as_py()) or _are_ranges(column[:9].to_pylist()):
        return None
    ending = re.search(r"(Z|[-+]\d\d:?\d\d)$", column[0].as_py()[10:])
    try:
        zone, fine = "UTC" if ending else None, re.search(r"\.\d{7}", column[0].as_py())
        microseconds = _microseconds(
            cast(column, pa.timestamp("ns", zone)) if fine else column, zone
        )
        if not ending or ending[0] == "Z":
            return Stamps(microseconds, zone="UTC" if ending else None)
    except pa.ArrowInvalid:
        return None
    # Offsets change twice a year, so a sample of rows shows which zone they follow.
    rows = np.unique(np.linspace(0, len(column) - 1, 400).astype(int))
    offsets_s = np.full(len(column), np.nan, np.float32)
    for row in rows:
        offset = dt.datetime.fromisoformat(column[row].as_py()).utcoffset()
        offsets_s[row] = offset.total_seconds() if offset else 0
    return Stamps(microseconds, offsets_s=offsets_s)


def _from_count(table: Table, name: str) -> Stamps:
    counts, _ = read_numbers(table, name)
    middle = np.nanmedian(counts)
    if np.isfinite(counts).all():
        for digits in (12, 14):
            if 1990 < middle / 10 ** (digits - 4) < 2100:
                text = pa.array(counts.astype(np.int64) * 10 ** (14 - digits)).cast(pa.string())
                stamps = pc.strptime(text, "%Y%m%d%H%M%S", "us", error_is_null=True)
                if not stamps.null_count:
                    return Stamps(stamps.cast(pa.int64()).to_numpy())
        for per_second in (1, 1e3, 1e6, 1e9):
            if 5e8 < middle / per_second < 4e9 and np.abs(counts).max() / per_second < 2e11:
                microseconds = np.round(counts * (_MICROSECONDS / per_second))
                return Stamps(microseconds.astype(np.int64), zone="UTC")
        if counts.min() > 32_000 and counts.max() < min(73_000, counts.min() + len(counts) / 4):
            seconds = np.round((counts - _SPREADSHEET_DAY_OF_1970) * 86_400)
            note = f"Column {name!r} was read as a spreadsheet's day numbers."
            return Stamps(seconds.astype(np.int64) * _MICROSECONDS, assumptions=[note])
    raise WattprintError(
        f"Column {name!r} of {table.path.name} does not hold times ({middle:g} is no date); "
        "give dates with times, or seconds since 1970."
    )


def _split(column: pa.ChunkedArray) -> tuple[pa.ChunkedArray, pa.ChunkedArray]:
    if re.match(r"\d{8}T\d{6}", column[0].as_py()):
        basic = r"^(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)(\d\d)"
        column = pc.replace_substring_regex(column, basic, r"\1-\2-\3 \4:\5:\6")
    parts = pc.extract_regex(column, _DATE_THEN_TIME)
    return pc.struct_field(parts, "date"), pc.struct_field(parts, "time")


def _from_parts(
    table: Table, dates: pa.ChunkedArray, times: pa.ChunkedArray, date_order: str | None
) -> Stamps:
    """Parse each distinct date and time once: a year has only 366 and 86,400 of them."""
    dates, times = (
        part.fill_null("").combine_chunks().dictionary_encode() for part in (dates, times)
    )
    days, assumptions = _day_numbers(table, dates.dictionary.to_pylist(), date_order)
    texts = times.dictionary.to_pylist()
    texts = [_RANGE_END.sub("", text) for text in texts] if _are_ranges(texts) else texts
    clock = np.array([_time_of_day(table, text) for text in texts])
    rows = times.indices.to_numpy()
    stated = ~np.isnan(clock[:, 1])
    if stated.any() and not stated.all():
        raise WattprintError(
            f"Only some stamps in {table.path.name} have a UTC offset; "
            "give all or none of them one."
        )
    since_midnight = np.round((clock[:, 0] - np.nan_to_num(clock[:, 1])) * _MICROSECONDS)
    microseconds = days[dates.indices.to_numpy()] * _DAY_US + since_midnight.astype(np.int64)[rows]
    offsets_s = clock[:, 1].astype(np.float32)[rows] if stated.any() else None
    return Stamps(microseconds, offsets_s=offsets_s, assumptions=assumptions)


def _are_ranges(texts: list[str]) -> bool:
    """A range, 00:00-00:15, looks like a time with an offset, but a clock has only two of those."""
    return len({end[0] for text in texts[:50] if (end := _RANGE_END.search(text))}) > 3


def _unreadable(table: Table, text: str, what: str) -> WattprintError:
    return WattprintError(
        f"{text[:40]!r} at {table.place(text)} is not a {what}; "
        "write stamps like 2024-03-31 18:05:00."
    )


def _time_of_day(table: Table, text: str) -> tuple[float, float]:
    """Seconds since midnight, and the UTC offset in seconds or NaN."""
    match = _TIME.fullmatch(text.strip() or "0:00")  # spreadsheets drop the time at midnight
    if not match or int(match[1]) > 24 or int(match[2]) > 59:
        raise _unreadable(table, text, "time of day")
    hour, minute, second, half, utc, sign, offset_hours, offset_minutes = match.groups()
    hours = int(hour) % 12 + 12 * (half.lower() == "p") if half else int(hour)
    offset_s = 3600.0 * _HOURS_AHEAD[utc.lower()] if utc else np.nan
    if sign:
        offset_s = int(f"{sign}1") * (3600 * int(offset_hours) + 60 * int(offset_minutes or 0))
    return 3600 * hours + 60 * int(minute) + float((second or "0").replace(",", ".")), offset_s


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


def _day_numbers(
    table: Table, texts: list[str], date_order: str | None
) -> tuple[np.ndarray, list[str]]:
    """Days since 1970 for each date, in the one order of fields that the file allows."""
    orders = [date_order] if date_order else ["dmy"] if "." in texts[0] else ["dmy", "mdy"]
    if not date_order and re.fullmatch(r"\d\d[-/]\d\d[-/]\d\d", texts[0]):
        orders.append("ymd")
    parsed = {order: [_date(text, order) for text in texts] for order in orders}
    readings = {
        tuple(day.toordinal() for day in days if day): order
        for order, days in parsed.items()
        if all(days)
    }
    if not readings:
        closest = min(parsed.values(), key=lambda days: days.count(None))
        raise _unreadable(table, texts[closest.index(None)], "date like the others")
    assumptions = []
    if len(readings) > 1:
        # A recording runs on from one day to the next, not from one month to the next.
        readings = {
            days: order
            for days, order in readings.items()
            if sum(b - a == 1 for a, b in pairwise(sorted(days))) >= len(days) / 2
        }
        if len(readings) != 1:
            raise WattprintError(
                f"The date {texts[0]!r} at {table.place(texts[0])} can be read in more than one "
                "order; say which with --date-order dmy, mdy or ymd."
            )
        assumptions = [
            f"Dates were read as {order}, so that the days follow on."
            for order in readings.values()
        ]
    return np.array(next(iter(readings))) - _EPOCH.toordinal(), assumptions
