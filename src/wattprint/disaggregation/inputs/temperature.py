"""Outdoor temperature, checked and brought to degrees Celsius on the meter's clock."""

import os
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd

from wattprint.disaggregation.inputs.meter import Meter
from wattprint.disaggregation.inputs.place import Place
from wattprint.errors import WattprintError, option
from wattprint.io.tables.clock import was_read_without_zone
from wattprint.io.weather import Weather, names_indoors, read_weather, unit_named
from wattprint.timeseries.grid import epoch_seconds, utc_index
from wattprint.timeseries.sun import summer_of

TemperatureLike: TypeAlias = pd.Series | str | os.PathLike[str] | None
COLUMN = "temperature_c"
_DAY_S = 86_400
_HOUR_S = 3600
_MEANS_S = 900
_ON_EARTH_C = (-70, 58)
_ROOM_C = (13, 31)
_UNIT_NAMES = {"C": "Celsius", "F": "Fahrenheit", "K": "kelvin"}
_WARMEST_SOLAR_HOUR = 15
_TROPIC = 23.4


def with_temperature(
    meter: Meter,
    readings: pd.Series | pd.DataFrame,
    given: TemperatureLike,
    zone: object,
    place: Place | None,
) -> Meter:
    """The meter with the temperature that was given, or else with that of its own table.

    ``zone`` is the home's clock, on which stamps that state none are read.
    """
    if given is not None:
        return _with_weather(meter, *_as_weather(given), zone, place)
    if not isinstance(readings, pd.DataFrame) or COLUMN not in readings:
        return meter
    column = readings[COLUMN]
    weather = Weather(column if column.index.tz else column.tz_localize("UTC"), "C")
    try:
        return _with_weather(meter, weather, f"The temperature in {meter.source}", zone, place)
    except WattprintError as error:
        # Nobody asked for this column, so it must not stand in the way of an answer.
        cause = str(error).rpartition(";")[0]
        return meter.noting(f"{cause}, so it was not used.")


def _as_weather(given: TemperatureLike) -> tuple[Weather, str]:
    if isinstance(given, str | os.PathLike):
        return read_weather(Path(given)), f"The temperature in {Path(given).name}"
    if not (isinstance(given, pd.Series) and isinstance(given.index, pd.DatetimeIndex)):
        raise WattprintError(
            f"{option('temperature')} cannot be this {type(given).__name__}; "
            "give a Series with a DatetimeIndex, or the path of a weather file."
        )
    return Weather(given, unit_named(str(given.name))), "The temperature"


def _with_weather(
    meter: Meter, weather: Weather, subject: str, zone: object, place: Place | None
) -> Meter:
    notes: list[str] = []
    written = _without_markers(weather.readings, subject)
    is_daily = _is_daily(written, subject)
    degrees = _in_time(written, zone, is_daily)
    unit = _unit_of(degrees, weather.unit, place)
    if unit != (weather.unit or "C"):
        notes.append(f"{subject} was taken as {_UNIT_NAMES[unit]}, as its values show.")
    elif not (weather.unit or place) and degrees.median() > _ROOM_C[1]:
        notes.append(f"{subject} was taken as Celsius; if it is not, put °F in its heading.")
    celsius = _as_celsius(degrees, unit)
    celsius = celsius[celsius.between(*_ON_EARTH_C)]
    if len(celsius) < 0.5 * len(degrees) or celsius.min() == celsius.max():
        raise WattprintError(
            f"{subject} runs from {degrees.min():g} to {degrees.max():g}, unlike any weather; "
            "give degrees Celsius, Fahrenheit or kelvin."
        )
    markers = weather.readings[weather.readings.index.notna()].count() - len(written)
    impossible = markers + len(degrees) - len(celsius)
    if impossible:
        notes.append(f"{subject} has {impossible:,} impossible values, which were left out.")
    if names_indoors(str(written.name)) or _looks_indoors(celsius, place):
        raise WattprintError(
            f"{subject} looks like a room's, at {celsius.quantile(0.02):.0f} to "
            f"{celsius.quantile(0.98):.0f} °C; give an outdoor sensor's or a weather station's."
        )
    if written.index.tz is None and place is not None and not is_daily:
        celsius = _on_true_clock(celsius, place, subject, notes)
    elif written.index.tz and not is_daily and was_read_without_zone(meter.assumptions):
        # The meter's stamps are the home's clock under the name of UTC.
        celsius = _on_true_clock(celsius, Place(0, 0), subject, notes, least_h=3)

    meter = replace(meter, temperature_c=_thinned(celsius))
    hours = meter.timeline.grid(_HOUR_S)
    share = np.mean(~np.isnan(meter.temperature_on(hours)))
    if not share:
        first, last = hours.index(zone)[[0, -1]]
        raise WattprintError(
            f"{subject} runs from {celsius.index[0]:%Y-%m-%d} to {celsius.index[-1]:%Y-%m-%d} and "
            f"has no reading in the meter's time; give it for {first:%Y-%m-%d} to {last:%Y-%m-%d}."
        )
    if share < 0.95:
        notes.append(f"{subject} covers {share:.0%} of the time, and the rest is split without it.")
    return meter.noting(*notes)


def _without_markers(readings: pd.Series, subject: str) -> pd.Series:
    """Stations write -99, 999.9, -9999 and the like where they have no reading."""
    degrees = pd.to_numeric(readings, errors="coerce").astype(float)
    degrees = degrees[degrees.between(-98, 340) & degrees.index.notna()].sort_index()
    if len(degrees) < 2:
        raise WattprintError(f"{subject} has fewer than two readings; give its whole history.")
    return degrees


def _is_daily(degrees: pd.Series, subject: str) -> bool:
    waits_s = np.diff(epoch_seconds(degrees.index))
    wait_s = np.median(waits_s[waits_s > 0]) if waits_s.any() else 0
    if wait_s > 2 * _DAY_S:
        raise WattprintError(
            f"{subject} has a reading every {wait_s / _DAY_S:.0f} days; give one a day or more."
        )
    return bool(wait_s > 0.9 * _DAY_S)


def _in_time(degrees: pd.Series, zone: object, is_daily: bool) -> pd.Series:
    """On the meter's clock. A day's mean belongs to its middle."""
    index = degrees.index
    if is_daily and (index.tz is not None or (index == index.normalize()).all()):
        index = index + pd.Timedelta(hours=12)
    if index.tz is None:
        index = index.tz_localize(zone, ambiguous="NaT", nonexistent="NaT")
    return degrees.set_axis(index.tz_convert(zone))[index.notna()]


def _unit_of(degrees: pd.Series, stated: str | None, place: Place | None) -> str:
    """The stated unit, unless the values are impossible in it."""
    low, middle, high = degrees.quantile([0.05, 0.5, 0.95])
    if low > 200:
        return "K"
    if high > 50 or middle > 42:
        return "F"
    if stated == "F" or high < 25 or _stays_like_a_room(degrees):
        return "F" if stated == "F" else "C"
    # What is left may be a hot spell in Celsius, or a cold one in Fahrenheit.
    if place is None:
        is_cold = not stated and degrees.resample("D").mean().diff().abs().mean() > 4.5
    else:
        above, far_above = (degrees - _usual_c(degrees.index, place)).quantile([0.5, 0.95])
        is_cold = above > 20 or far_above > 25
    return "F" if is_cold else "C"


def _usual_c(index: pd.DatetimeIndex, place: Place) -> np.ndarray:
    """A climate from latitude and season alone, good to about ten degrees."""
    latitude = abs(place.latitude)
    summer = summer_of(epoch_seconds(index) / _DAY_S, place.latitude)
    return 27 - 0.55 * max(latitude - 20, 0) + 0.2 * latitude * summer


def _as_celsius(degrees: pd.Series, unit: str) -> pd.Series:
    if unit == "F":
        return (degrees - 32) / 1.8
    return degrees - 273.15 if unit == "K" else degrees


def _stays_like_a_room(celsius: pd.Series) -> bool:
    low, high = celsius.quantile([0.02, 0.98])
    return bool(_ROOM_C[0] < low and high < _ROOM_C[1] and high - low < 12)


def _looks_indoors(celsius: pd.Series, place: Place | None) -> bool:
    """Mild in winter, or hardly cooler by night. In the tropics the open air is like that too."""
    if not _stays_like_a_room(celsius) or (place and abs(place.latitude) < _TROPIC):
        return False
    if place is not None and _usual_c(celsius.index, place).min() < 4:
        return True
    days = celsius.resample("D").agg(["min", "max", "count"])
    days = days[days["count"] >= 6]
    return len(days) >= 7 and (days["max"] - days["min"]).median() < 3


def _on_true_clock(
    celsius: pd.Series, place: Place, subject: str, notes: list[str], *, least_h: float = 5
) -> pd.Series:
    """Stamps that state no zone are the home's, unless the days then peak at the wrong hour."""
    late_h = _hours_late(celsius, place)
    if abs(late_h) < 3:
        return celsius
    as_utc = celsius.tz_localize(None).tz_localize("UTC")
    if abs(_hours_late(as_utc, place)) < 2:
        notes.append(f"{subject} was taken to be stamped in UTC, as its daily peak shows.")
        return as_utc
    if abs(late_h) < least_h:  # a sensor on a sunny wall may be this far out
        return celsius
    notes.append(
        f"{subject} peaks {abs(late_h):.0f} hours too {'late' if late_h > 0 else 'early'} in the "
        "day, as if stamped in another zone, and was moved by as much."
    )
    return celsius.shift(-round(late_h), "h")


def _hours_late(celsius: pd.Series, place: Place) -> float:
    """How long after mid-afternoon the daily cycle peaks; zero if there is no clear cycle."""
    hourly = celsius.tz_convert("UTC").resample("h").mean()
    swing = (hourly - hourly.rolling(24, center=True, min_periods=4).mean()).dropna()
    solar_h = epoch_seconds(swing.index) / _HOUR_S + place.longitude / 15
    turns = np.exp(2j * np.pi * (solar_h - _WARMEST_SOLAR_HOUR) / 24)
    if len(swing) < 72 or abs(turns.mean()) > 0.3:
        return 0
    cycle = np.mean(swing.to_numpy() * turns)
    return float(np.angle(cycle) * 24 / (2 * np.pi)) if abs(cycle) > 0.4 * swing.std() else 0


def _thinned(celsius: pd.Series) -> pd.Series:
    """A mean for each quarter hour that has readings, at their mean time."""
    time_s = epoch_seconds(celsius.index)
    table = pd.DataFrame({"time_s": time_s, "celsius": celsius.to_numpy()})
    means = table.groupby(time_s // _MEANS_S).mean()
    index = utc_index(means["time_s"].to_numpy().round().astype(np.int64) * 1_000_000)
    return pd.Series(means["celsius"].to_numpy(), index)
