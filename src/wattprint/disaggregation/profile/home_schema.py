"""The keys of ``home.toml``. A key's description is the remedy that a wrong value is given."""

import datetime as dt
import re
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainValidator,
    model_validator,
)

from wattprint.disaggregation.inputs.appliances import OTHER_COLUMNS
from wattprint.disaggregation.loads.signature import PATTERNS
from wattprint.disaggregation.profile.settings import DAY_MINUTES, Band
from wattprint.io.tables.clock import zone_named
from wattprint.io.tables.names import words

HOME_FORMAT = 1
_LEAST_LOAD_W = 25  # anything less is most likely in kilowatts
_DAYS = "mon tue wed thu fri sat sun".split()
_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()
_DAY_RANGES = {"weekday": "mon-fri", "weekend": "sat-sun"}


def _listed(value: Any) -> list:
    return value if isinstance(value, list) else [value]


def _lower_case(value: Any) -> str:
    return str(value).strip().lower()


def _minute_of_day(value: Any) -> int:
    text = value.strftime("%H:%M") if isinstance(value, dt.time) else str(value)
    hours, minutes = map(int, text.split(":"))
    if not (0 <= minutes < 60 and 0 <= 60 * hours + minutes <= DAY_MINUTES):
        raise ValueError
    return 60 * hours + minutes


def _places(ranges: list[str], names: list[str]) -> tuple[int, ...]:
    """Where some names, or ranges of them that may wrap around, stand among ``names``."""
    places = []
    for text in ranges:
        ends = [names.index(end[:3]) for end in re.split(r"\s*-\s*", text, maxsplit=1)]
        length = (ends[-1] - ends[0]) % len(names) + 1
        places += [(ends[0] + step) % len(names) for step in range(length)]
    if not places:
        raise ValueError
    return tuple(places)


def _days(value: Any) -> tuple[int, ...]:
    # Numbers are not taken, since they leave open whether the week starts on Sunday.
    texts = map(_lower_case, _listed(value))
    return _places([_DAY_RANGES.get(text.removesuffix("s"), text) for text in texts], _DAYS)


def _months(value: Any) -> tuple[int, ...]:
    def name(number: re.Match[str]) -> str:
        return _MONTHS[range(1, 13).index(int(number[0]))]

    texts = [re.sub(r"\b\d+\b", name, _lower_case(one)) for one in _listed(value)]
    return tuple(place + 1 for place in _places(texts, _MONTHS))


def _column_name(name: str) -> str:
    if "_".join(words(name)) in OTHER_COLUMNS or not name.isprintable():
        raise ValueError
    return name


Text = Annotated[str, Field(pattern=r"\S")]
Minute = Annotated[int, PlainValidator(_minute_of_day)]
Zone = Annotated[Text, AfterValidator(lambda name: zone_named(name).key)]
_TIME = 'a time such as "23:30"'
_PRICE = "the cost of a kWh"


class Section(BaseModel):
    """A table of the file, whose keys may be in any letter case."""

    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _lower_keys(cls, entries: Any) -> Any:
        if not isinstance(entries, dict):
            return entries
        return {key.lower(): value for key, value in entries.items()}


class LoadSection(Section):
    ignore: bool = Field(default=False, description="true or false")
    name: Annotated[Text, AfterValidator(_column_name)] | None = Field(
        default=None, description=f"a name other than {', '.join(OTHER_COLUMNS)}"
    )
    power_w: float = Field(
        ge=_LEAST_LOAD_W, description=f"the load's watts, {_LEAST_LOAD_W} or more"
    )
    minutes: float | None = Field(default=None, gt=0, description="its usual length")
    pattern: Annotated[Literal["steady", "cycling", "ramping"], BeforeValidator(_lower_case)] = (
        Field(default="steady", description=" or ".join(PATTERNS))
    )

    @model_validator(mode="after")
    def _named_or_ignored(self) -> "LoadSection":
        if self.name is None and not self.ignore:
            raise ValueError("lacks name; give it one, or ignore = true")
        return self


class BandSection(Section):
    start: Minute | None = Field(default=None, alias="from", description=_TIME)
    end: Minute | None = Field(default=None, alias="to", description=_TIME)
    name: Text | None = Field(default=None, description="text")
    price: float = Field(description=_PRICE)
    days: Annotated[tuple[int, ...], PlainValidator(_days)] = Field(
        default=Band.days, description='days such as ["mon-fri", "sun"]'
    )
    months: Annotated[tuple[int, ...], PlainValidator(_months)] = Field(
        default=Band.months, description='months such as ["nov-feb"]'
    )

    @model_validator(mode="after")
    def _both_ends_or_neither(self) -> "BandSection":
        if (self.start is None) != (self.end is None):
            raise ValueError("has only one of from and to; give both or neither")
        return self


class TariffSection(Section):
    bands: Annotated[list[BandSection], BeforeValidator(_listed)] = []
    price: float | None = Field(default=None, description=_PRICE)
    standing_charge: float = Field(default=0, description="the charge for a day")
    export_price: float = Field(default=0, description="what a kWh earns")
    currency: Text = Field(default="", description='a sign such as "$"')

    @model_validator(mode="after")
    def _has_a_price(self) -> "TariffSection":
        if self.price is None and not self.bands:
            raise ValueError(f"lacks price; give it {_PRICE}")
        return self


class HomeFile(Section):
    format: int = Field(default=HOME_FORMAT, strict=False, description="a number")
    timezone: Zone | None = Field(default=None, description="a name such as Europe/London")
    tariff: TariffSection | None = None
    lacks: Annotated[list[Text], BeforeValidator(_listed)] = Field(
        default=[], description="a list of appliances"
    )
    loads: Annotated[list[LoadSection], BeforeValidator(_listed)] = []
    find_loads: bool = Field(default=True, description="true or false")


# Each table's title in the file, and its keys.
SECTIONS: dict[str, type[Section]] = {
    "": HomeFile,
    "loads": LoadSection,
    "tariff": TariffSection,
    "tariff.bands": BandSection,
}
