"""What a householder says of the home."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

from wattprint.disaggregation.inputs.appliances import kind_of
from wattprint.disaggregation.inputs.circuits import Circuit, as_circuits
from wattprint.disaggregation.inputs.place import Place
from wattprint.disaggregation.loads.signature import Load
from wattprint.disaggregation.profile.calendar import DAY_MINUTES as DAY_MINUTES
from wattprint.disaggregation.profile.calendar import (
    days_named,
    listed,
    minute_of_day,
    months_named,
)
from wattprint.errors import WattprintError
from wattprint.io.tables.clock import zone_named

PRICE = "the cost of a kWh"
TIME = 'a time such as "23:30"'
DAYS = 'days such as ["mon-fri", "sun"]'
MONTHS = 'months such as ["nov-feb"]'
ZONE = "a name such as Europe/London"


@dataclass(frozen=True)
class Band:
    """Hours of a :class:`Tariff` that have a price of their own.

    Attributes
    ----------
    name, price
        What the bill calls it, and the cost of a kWh.
    start, end
        Times such as ``"23:30"``, or minutes of the day, as which they are kept. A band that runs
        over midnight belongs to the day and month in which it starts.
    days, months
        Names and ranges as in ``home.toml``, or numbers from 0 for Monday and 1 for January, as
        which they are kept.

    Examples
    --------
    >>> import wattprint
    >>> wattprint.Band("peak", 0.41, "16:00", "19:00", days="mon-wed", months="dec-jan")
    Band(name='peak', price=0.41, start=960, end=1140, days=(0, 1, 2), months=(12, 1))
    """

    name: str
    price: float
    start: int = 0
    end: int = DAY_MINUTES
    days: tuple[int, ...] = tuple(range(7))
    months: tuple[int, ...] = tuple(range(1, 13))

    def __post_init__(self) -> None:
        _settle(self, "name", _text, "text")
        _settle(self, "price", _number, PRICE)
        _settle(self, "start", lambda time: _minute(time) % DAY_MINUTES, TIME)
        _settle(self, "end", lambda time: _minute(time) or DAY_MINUTES, TIME)
        _settle(self, "days", _days, DAYS)
        _settle(self, "months", months_named, MONTHS)


@dataclass(frozen=True)
class Tariff:
    """What a home pays and earns.

    Attributes
    ----------
    price, bands
        The first :class:`Band` that is in force sets the cost of a kWh, and otherwise ``price``.
    standing_charge
        The charge for a day.
    export_price
        What a kWh sent to the grid earns.
    currency
        A sign to put before costs.

    Examples
    --------
    >>> import wattprint
    >>> night = wattprint.Band("night", 0.09, "23:30", "05:30")
    >>> home = wattprint.Home(tariff=wattprint.Tariff(0.28, bands=[night], currency="£"))
    >>> home.tariff.bands[0].start
    1410
    """

    price: float | None = None
    bands: tuple[Band, ...] = ()
    standing_charge: float = 0
    export_price: float = 0
    currency: str = ""

    def __post_init__(self) -> None:
        if self.price is not None:
            _settle(self, "price", _number, PRICE)
        _settle(self, "bands", lambda bands: _all_of(Band, bands), "a list of wattprint.Band")
        _settle(self, "standing_charge", _number, "the charge for a day")
        _settle(self, "export_price", _number, "what a kWh earns")
        _settle(self, "currency", _text, 'a sign such as "$"')


@dataclass(frozen=True)
class Home:
    """The contents of a ``home.toml``, as :func:`wattprint.read_home` gives them.

    Attributes
    ----------
    timezone
        The home's clock, or None.
    tariff
        A :class:`Tariff`, or None.
    lacks, has
        Parts that are never reported, and those that are never ruled out. Either may also list
        ``"solar"`` and ``"battery"``.
    loads
        Loads that the householder has named or rejected.
    find_loads
        Whether to look for further loads.
    location
        Its latitude and longitude, in degrees north and east, or None.
    measured
        Columns and files of its circuits and plugs, as for :func:`wattprint.disaggregate`.

    Examples
    --------
    >>> import wattprint
    >>> wattprint.Home(lacks=["microwave"], has=["solar"], location=(51.5, -0.1)).lacks
    ('microwave',)
    """

    timezone: str | None = None
    tariff: Tariff | None = None
    lacks: tuple[str, ...] = ()
    loads: tuple[Load, ...] = ()
    find_loads: bool = True
    has: tuple[str, ...] = ()
    location: Place | None = None
    measured: tuple[Circuit, ...] = ()

    def __post_init__(self) -> None:
        if self.timezone is not None:
            _settle(self, "timezone", lambda zone: zone_named(str(zone)).key, ZONE)
        if self.tariff is not None:
            _settle(self, "tariff", _priced, "a wattprint.Tariff with a price or bands")
        if self.location is not None:
            _settle(self, "location", _place, "a latitude and a longitude, such as (51.5, -0.1)")
        _settle(self, "lacks", lambda names: _all_of(str, names), 'a list such as ["kettle"]')
        _settle(self, "has", lambda names: _all_of(str, names), 'a list such as ["solar"]')
        _settle(self, "loads", lambda loads: _all_of(Load, loads), "those of a profile or a file")
        _settle(self, "find_loads", lambda flag: _all_of(bool, [flag])[0], "True or False")
        object.__setattr__(self, "measured", as_circuits(self.measured))
        for name in self.has:
            if kind_of(name) in map(kind_of, self.lacks):
                raise WattprintError(f"The home both has and lacks {name!r}; list it under one.")


def _settle(owner: object, key: str, convert: Callable[[Any], object], remedy: str) -> None:
    """Keep a field in its usual form, or refuse it."""
    given = vars(owner)[key]
    try:
        object.__setattr__(owner, key, convert(given))
    except (TypeError, ValueError) as error:
        raise WattprintError(
            f"{key} of a {type(owner).__name__} cannot be {given!r:.80}; give {remedy}."
        ) from error


def _text(value: Any) -> str:
    if not isinstance(value, str):
        raise TypeError
    return value


def _number(value: Any) -> Any:
    if isinstance(value, bool) or not isinstance(value, Real) or not math.isfinite(value):
        raise TypeError
    return value


def _minute(time: Any) -> int:
    if isinstance(time, Integral) and 0 <= int(time) <= DAY_MINUTES:
        return int(time)
    return minute_of_day(time)


def _days(days: Any) -> tuple[int, ...]:
    numbers = listed(days)
    if numbers and all(day in range(7) for day in numbers):
        return tuple(map(int, numbers))
    return days_named(days)


def _all_of(kind: type, items: Any) -> tuple:
    if isinstance(items, str | dict):
        raise TypeError
    items = tuple(items)
    if not all(isinstance(item, kind) for item in items):
        raise TypeError
    return items


def _priced(tariff: Any) -> Tariff:
    if not isinstance(tariff, Tariff) or (tariff.price is None and not tariff.bands):
        raise TypeError
    return tariff


def _place(location: Any) -> Place:
    place = Place(*location)
    if abs(_number(place.latitude)) > 90 or abs(_number(place.longitude)) > 180:
        raise ValueError
    return place
