"""What a kWh costs at each moment on the home's clock."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd

from wattprint.disaggregation.profile.settings import DAY_MINUTES, Band, Tariff
from wattprint.errors import WattprintError, option

STANDARD_BAND = "standard"
_THURSDAY = 3  # the first day of 1970


def tariff_for(price: float | None, stated: Tariff | None) -> Tariff | None:
    """A flat ``price`` stands in for the home's prices, and leaves its other charges."""
    if price is None:
        return stated
    if not 0 <= price < math.inf:
        raise WattprintError(
            f"The price cannot be {price}; give {option('price')} the cost of a kWh, such as 0.30."
        )
    return replace(stated or Tariff(), price=price, bands=())


def bands_of(tariff: Tariff) -> list[Band]:
    """The tariff's own, and last the one for all other times."""
    if tariff.price is None:
        return list(tariff.bands)
    return [*tariff.bands, Band(STANDARD_BAND, tariff.price)]


def band_numbers(bands: list[Band], index: pd.DatetimeIndex) -> np.ndarray:
    """The place among ``bands`` of the first that is in force at each moment."""
    minutes = index.tz_localize(None).to_numpy().astype("datetime64[m]").astype(np.int64)
    numbers = np.select([_in_force(band, minutes) for band in bands], range(len(bands)), -1)
    if numbers.min() < 0:
        raise WattprintError(
            f"No band of the tariff covers {index[numbers.argmin()]:%A %d %B %H:%M}; "
            "add one, or a price under [tariff] for all other times."
        )
    return numbers


def _in_force(band: Band, minutes: np.ndarray) -> np.ndarray:
    """At each of these minutes since 1970 on the local clock."""
    day, minutes_in = np.divmod(minutes - band.start, DAY_MINUTES)
    days = np.arange(day.min(), day.max() + 1)
    months = days.astype("datetime64[D]").astype("datetime64[M]").astype(int) % 12 + 1
    opens = np.isin((days + _THURSDAY) % 7, band.days) & np.isin(months, band.months)
    length = (band.end - band.start) % DAY_MINUTES or DAY_MINUTES
    return opens[day - days[0]] & (minutes_in < length)
