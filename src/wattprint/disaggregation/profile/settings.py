"""What a householder says of the home."""

from dataclasses import dataclass

from wattprint.disaggregation.inputs.place import Place
from wattprint.disaggregation.loads.signature import Load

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


@dataclass(frozen=True)
class Tariff:
    """The first of the ``bands`` that is in force sets the price, and otherwise ``price`` does."""

    price: float | None = None
    bands: tuple[Band, ...] = ()
    standing_charge: float = 0
    export_price: float = 0
    currency: str = ""


@dataclass(frozen=True)
class Home:
    """The contents of a ``home.toml``, as :func:`wattprint.read_home` gives them.

    Attributes
    ----------
    timezone
        The home's clock, or None.
    tariff
        Its prices, or None.
    lacks, has
        Parts that are never reported, and those that are never ruled out.
    location
        Its latitude and longitude, or None.
    loads
        Loads that the householder has named or rejected.
    find_loads
        Whether to look for further loads.

    Examples
    --------
    >>> import wattprint
    >>> wattprint.Home(lacks=("microwave",)).lacks
    ('microwave',)
    """

    timezone: str | None = None
    tariff: Tariff | None = None
    lacks: tuple[str, ...] = ()
    loads: tuple[Load, ...] = ()
    find_loads: bool = True
    has: tuple[str, ...] = ()
    location: Place | None = None
