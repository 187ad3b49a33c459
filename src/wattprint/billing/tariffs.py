"""What a kWh costs at each moment on the home's clock."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from wattprint.errors import WattprintError

STANDARD_BAND = "standard"
DAY_MINUTES = 1440


@dataclass(frozen=True)
class Band:
    """From ``start`` up to ``end``, in minutes of the day, on ``days`` (0 is Monday) of ``months``.

    A band that runs over midnight belongs to the day and month in which it starts.
    """

    name: str
    price: float
    start: int = 0
    end: int = DAY_MINUTES
    days: tuple[int, ...] = tuple(range(7))
    months: tuple[int, ...] = tuple(range(1, 13))

    def holds(self, minutes: np.ndarray) -> np.ndarray:
        """Whether it is in force at each of these minutes since 1970 on the local clock."""
        day, into = np.divmod(minutes - self.start, DAY_MINUTES)
        days = np.arange(day.min(), day.max() + 1)
        month = days.astype("datetime64[D]").astype("datetime64[M]").astype(int) % 12 + 1
        open_on = np.isin((days + 3) % 7, self.days) & np.isin(month, self.months)
        return open_on[day - days[0]] & (
            into < ((self.end - self.start) % DAY_MINUTES or DAY_MINUTES)
        )


@dataclass(frozen=True)
class Tariff:
    """The first of the ``bands`` that is in force sets the price, and otherwise ``price`` does."""

    price: float | None = None
    bands: tuple[Band, ...] = ()
    standing_charge: float = 0
    export_price: float = 0
    currency: str = ""

    @property
    def all_bands(self) -> list[Band]:
        return [*self.bands, *([] if self.price is None else [Band(STANDARD_BAND, self.price)])]

    def band_numbers(self, index: pd.DatetimeIndex) -> np.ndarray:
        """The place in ``all_bands`` of each moment's band."""
        minutes = index.tz_localize(None).to_numpy().astype("datetime64[m]").astype(np.int64)
        bands = self.all_bands
        numbers = np.select([band.holds(minutes) for band in bands], range(len(bands)), -1)
        if numbers.min() < 0:
            raise WattprintError(
                f"No band of the tariff covers {index[numbers.argmin()]:%A %d %B %H:%M}; "
                "add one, or "
                "a price under [tariff] for all other times."
            )
        return numbers
