"""Outdoor temperature from a weather service's file or a sensor's history."""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from wattprint.errors import WattprintError
from wattprint.io.tables.clock import Clock
from wattprint.io.tables.names import words
from wattprint.io.tables.numbers import numeric_columns
from wattprint.io.tables.stamps import read_stamps
from wattprint.io.tables.table import Table, is_text, read_table
from wattprint.io.tables.time_columns import drop_unstamped_rows, find_time_columns

_TEMPERATURE = re.compile(
    r"temp(?!o|l)|\b(tmp|tavg|tmean|tmax|tmin|t2m|tt tu|tmk|celsius|fahrenheit|kelvin)\b|dry ?bulb"
)
_NOT_THE_AIR = re.compile(
    r"dew|wet|apparent|feel|chill|index|soil|water|sea\b|flow|source|attributes|flag|quality|"
    r"departure|target|setpoint|cpu|device|battery|monthly|normals"
)
_OTHER_QUANTITY = re.compile(
    r"power|energy|kwh|consum|meter\b(?<!thermometer)|humid|pressure|wind|rain"
)
_OUTDOORS = re.compile(r"\b(out|ext|aussen|außen|buiten|garden|weather|balcon|patio|yard)")
_INDOORS = re.compile(
    r"\b(in|indoors?|inside|interior|innen\w*|binnen\w*|\w*room|living|lounge|kitchen|hall\w*|office)\b"
)
_LOWEST = re.compile(r"\bt?min(imum)?\b|\blow\b")
_HIGHEST = re.compile(r"\bt?max(imum)?\b|\bhigh\b")
_UNITS = {
    "F": re.compile(r"\b(f|degf|fahrenheit|tempf|tmpf)\b"),
    "K": re.compile(r"\b(k|kelvin)\b"),
    "C": re.compile(r"\b(c|degc|celsius|tempc|tmpc)\b"),
}
# NOAA's Integrated Surface Database: tenths of a degree and a quality code, on the clock of UTC.
_SURFACE_CODE = r"^[-+]\d{4},\w$"
_DATE_PARTS = ("year", "month", "day", "hour", "minute")


class Weather(NamedTuple):
    """Temperatures as written, whose index has a zone and whose ``unit`` is C, F or K if stated."""

    readings: pd.Series
    unit: str | None


def read_weather(path: Path) -> Weather:
    """The one series in a file that is the outdoor air's temperature."""
    table = _one_entity(read_table(path, heading="time"))
    table, index, time_columns = _read_times(table)
    names = _temperature_columns(table, time_columns)
    degrees = np.mean([_read_degrees(table.columns[name]) for name in names], axis=0)
    unit = _unit_in(table, names[0])
    cells = table.columns[names[0]].cast(pa.string())
    if pc.any(pc.match_substring_regex(cells, _SURFACE_CODE)).as_py():
        index = index if index.tz else index.tz_localize("UTC")
        return Weather(pd.Series(np.trunc(degrees) / 10, index, name=names[0]), "C")
    if unit is None and names[0] in ("TAVG", "TMAX", "TMIN") and _are_tenths(degrees):
        return Weather(pd.Series(degrees / 10, index, name=names[0]), "C")
    return Weather(pd.Series(degrees, index, name=names[0]), unit)


def unit_named(name: str) -> str | None:
    spelled = _spelled(name.replace("℉", " F").replace("℃", " C").replace("º", " "))
    return next((unit for unit, pattern in _UNITS.items() if pattern.search(spelled)), None)


def names_indoors(name: str) -> bool:
    # "in" is also the start of a unit: "temperature in F".
    spelled = re.sub(r"\bin (?=[cfk]\b|deg|cel|fah|kel)", "", _spelled(name))
    return bool(_INDOORS.search(spelled)) and not _OUTDOORS.search(spelled)


def _spelled(name: str) -> str:
    return " ".join(words(name))


def _candidates(names: list[str]) -> list[str]:
    """Those that may be the air's temperature: the outdoor ones, if any says that it is."""
    air = [name for name in names if not _NOT_THE_AIR.search(_spelled(name))]
    air = [name for name in air if _TEMPERATURE.search(_spelled(name)) or "°" in name]
    outdoors = [name for name in air if _OUTDOORS.search(_spelled(name))]
    return outdoors or [name for name in air if not names_indoors(name)] or air


def _one_entity(table: Table) -> Table:
    """Of Home Assistant's history, one entity's rows, with its states under its own name."""
    if not {"entity_id", "state"} <= set(table.columns):
        return table
    entities = table.columns["entity_id"].drop_null().unique().to_pylist()
    others = [name for name in entities if not _OTHER_QUANTITY.search(_spelled(name))]
    likely = _candidates(entities) or others
    if len(likely) != 1:
        raise _unclear(table, likely or entities)
    table = table.keep_rows(pc.equal(table.columns["entity_id"], likely[0]))
    columns = {
        f"{likely[0]} temperature" if name == "state" else name: column
        for name, column in table.columns.items()
    }
    return Table(table.path, columns, table.text, table.preamble)


def _read_times(table: Table) -> tuple[Table, pd.DatetimeIndex, list[str]]:
    """The rows that have a time, those times, and the columns that they came from."""
    parts = {name.lower(): name for name in table.columns if name.lower() in _DATE_PARTS}
    if set(_DATE_PARTS[:3]) <= set(parts):
        fields = {part: _read_degrees(table.columns[name]) for part, name in parts.items()}
        index = pd.DatetimeIndex(pd.to_datetime(pd.DataFrame(fields), errors="coerce"))
        return table, index, list(parts.values())
    names = find_time_columns(table)
    table = drop_unstamped_rows(table, names[0])
    if not len(table.columns[names[0]]):
        raise WattprintError(f"{table.path.name} has no row with a time in it; check the file.")
    clock = _stated_clock(table, names)
    stamps = clock.applied_to(read_stamps(table, names, None))
    index = pd.DatetimeIndex(stamps.microseconds.view("datetime64[us]"))
    zone = clock.zone if stamps.are_local else "UTC"
    return table, index.tz_localize(zone, ambiguous="NaT", nonexistent="NaT"), names


def _stated_clock(table: Table, time_columns: list[str]) -> Clock:
    # Open-Meteo gives one offset for the whole file, in a small table above the readings.
    for keys, values in zip(table.preamble, table.preamble[1:], strict=False):
        offset = dict(zip(keys, values, strict=False)).get("utc_offset_seconds", "")
        if re.fullmatch(r"-?\d+", offset):
            return Clock(offset_s=int(offset))
    return Clock.stated_in(" ".join(time_columns), None)


def _temperature_columns(table: Table, time_columns: list[str]) -> list[str]:
    """One column, or a day's lowest and highest, whose mean stands for the day's."""
    filled = {
        name: np.count_nonzero(~np.isnan(_read_degrees(table.columns[name])))
        for name in _candidates([name for name in table.columns if name not in time_columns])
    }
    # A station may fill its daily mean in rarely, or its daily figures once among the hours.
    names = [name for name, count in filled.items() if count > 0.5 * max(filled.values())]
    lowest = [name for name in names if _LOWEST.search(_spelled(name))]
    highest = [name for name in names if _HIGHEST.search(_spelled(name))]
    plain = [name for name in names if name not in lowest + highest]
    if plain:
        return plain[:1]
    if lowest and highest:
        return [lowest[0], highest[0]]
    numeric = numeric_columns(table, time_columns)
    # A lone column that is not called a temperature must not be called anything else either.
    if len(numeric) == 1 and re.fullmatch(
        r"(value|state|mean|column \d|t|[cfk]|\d|out\w*| )*", _spelled(numeric[0])
    ):
        return numeric
    raise _unclear(table, numeric or list(table.columns))


def _unclear(table: Table, names: list[str]) -> WattprintError:
    some = ", ".join(repr(name[:60]) for name in names[:8])
    return WattprintError(
        f"{table.path.name} does not show which of {some} is the outdoor temperature; "
        "keep only that one, or call it outdoor_temperature."
    )


def _read_degrees(column: pa.ChunkedArray) -> np.ndarray:
    """The number that each cell starts with: stations add letters, and sensors a unit."""
    cells = pc.replace_substring(column.cast(pa.string()), "\u2212", "-")
    found = pc.extract_regex(cells, r"^\s*(?P<number>[-+]?\d*[.,]?\d+(?:e[-+]?\d+)?)")
    numbers = pc.replace_substring(pc.struct_field(found, "number"), ",", ".")
    return numbers.cast(pa.float64()).to_numpy(zero_copy_only=False)


def _unit_in(table: Table, name: str) -> str | None:
    """In a column's name, after its numbers, or in a column of units."""
    texts = [name]
    for other, column in table.columns.items():
        if is_text(column) and (other == name or "unit" in words(other)):
            texts += [re.sub(r"\d", " ", cell) for cell in column.drop_null()[:1].to_pylist()]
    return next(filter(None, map(unit_named, texts)), None)


def _are_tenths(degrees: np.ndarray) -> bool:
    """NOAA's raw daily files count tenths of a degree, which swing more than any whole degrees."""
    known = degrees[np.abs(degrees) < 999]
    if len(known) < 2 or (known % 1).any():
        return False
    return bool(known.max() > 125 or known.min() < -60 or np.abs(np.diff(known)).mean() > 11)
