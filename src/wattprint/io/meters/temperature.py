"""The outdoor temperature that some meter files carry beside their readings."""

import re

import numpy as np
import pandas as pd

from wattprint.errors import WattprintError
from wattprint.io.tables.glossary import mentions
from wattprint.io.tables.names import words
from wattprint.io.tables.numbers import read_numbers, without_sentinels
from wattprint.io.tables.table import Table, is_text, sample_cells

_SCALES = {"C": "c|degc|celsius", "F": "f|degf|fahrenheit", "K": "k|kelvin"}
_COLDEST_C = -70
_HOTTEST_C = 55
# Read as Fahrenheit, a median below this is a hard frost; read as Celsius, one above is a desert.
_HIGHEST_MEDIAN_C = 30
_LONGEST_SILENCE_S = 6 * 3600


def read_temperature_c(table: Table, name: str, column: str, notes: list[str]) -> np.ndarray:
    """A series in degrees Celsius. What cannot be that is refused with the reason alone."""
    try:
        degrees = without_sentinels(read_numbers(table, column)[0])
    except WattprintError:
        raise WattprintError("a temperature with cells that are not numbers") from None
    if np.isnan(degrees).all():
        raise WattprintError("a temperature with no readings")
    scale = _stated_scale(table, name)
    if scale is None:
        scale = _likely_scale(degrees)
        notes.append(f"{name!r} has no unit; by its size it was taken as degrees {scale}.")
    if scale == "F":
        degrees = (degrees - 32) / 1.8
    elif scale == "K":
        degrees = degrees - 273.15
    possible = (degrees >= _COLDEST_C) & (degrees <= _HOTTEST_C)
    if possible.sum() < 0.9 * np.count_nonzero(~np.isnan(degrees)):
        raise WattprintError("a temperature that the open air does not reach")
    return np.where(possible, degrees, np.nan)


def temperature_at(index: pd.DatetimeIndex, readings_c: list[pd.Series]) -> np.ndarray:
    """The temperature at each stamp, joined up between readings that are hours apart at most."""
    known = pd.concat([one.tz_convert("UTC") for one in readings_c]).dropna()
    known = known[known.index.notna()].sort_index()
    known_s = known.index.asi8 / 1e6
    wanted_s = index.asi8 / 1e6
    before = np.clip(known_s.searchsorted(wanted_s, "right") - 1, 0, None)
    after = np.clip(known_s.searchsorted(wanted_s), None, len(known_s) - 1)
    silence_s = np.maximum(known_s[after], wanted_s) - np.minimum(known_s[before], wanted_s)
    return np.where(silence_s <= _LONGEST_SILENCE_S, np.interp(wanted_s, known_s, known), np.nan)


def _stated_scale(table: Table, name: str) -> str | None:
    said = [name]
    for other, column in table.columns.items():
        if mentions(other, {"unit"}) and is_text(column):
            said += sample_cells(column[:1])
    for word in words(" ".join(said).replace("\u2103", " c").replace("\u2109", " f")):
        for scale, spellings in _SCALES.items():
            if re.fullmatch(spellings, word):
                return scale
    return None


def _likely_scale(degrees: np.ndarray) -> str:
    if np.nanmedian(degrees) > 200:
        return "K"
    if np.nanquantile(degrees, 0.95) > _HOTTEST_C:
        return "F"
    if np.nanmedian(degrees) < _HIGHEST_MEDIAN_C:
        return "C"
    raise WattprintError("a temperature whose name does not say whether it is in C or F")
