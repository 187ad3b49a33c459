"""The keys of ``home.toml``. A key's description is the remedy that a wrong value is given."""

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
from wattprint.disaggregation.profile.calendar import (
    days_named,
    listed,
    lower_case,
    minute_of_day,
    months_named,
)
from wattprint.disaggregation.profile.settings import DAYS, MONTHS, PRICE, TIME, ZONE, Band
from wattprint.io.tables.clock import zone_named
from wattprint.io.tables.names import words

HOME_FORMAT = 1
_LEAST_LOAD_W = 25  # anything less is most likely in kilowatts


def _column_name(name: str) -> str:
    if "_".join(words(name)) in OTHER_COLUMNS or not name.isprintable():
        raise ValueError
    return name


Text = Annotated[str, Field(pattern=r"\S")]
Minute = Annotated[int, PlainValidator(minute_of_day)]
Zone = Annotated[Text, AfterValidator(lambda name: zone_named(name).key)]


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
    pattern: Annotated[Literal["steady", "cycling", "ramping"], BeforeValidator(lower_case)] = (
        Field(default="steady", description=" or ".join(PATTERNS))
    )

    @model_validator(mode="after")
    def _named_or_ignored(self) -> "LoadSection":
        if self.name is None and not self.ignore:
            raise ValueError("lacks name; give it one, or ignore = true")
        return self


class BandSection(Section):
    start: Minute | None = Field(default=None, alias="from", description=TIME)
    end: Minute | None = Field(default=None, alias="to", description=TIME)
    name: Text | None = Field(default=None, description="text")
    price: float = Field(description=PRICE)
    days: Annotated[tuple[int, ...], PlainValidator(days_named)] = Field(
        default=Band.days, description=DAYS
    )
    months: Annotated[tuple[int, ...], PlainValidator(months_named)] = Field(
        default=Band.months, description=MONTHS
    )

    @model_validator(mode="after")
    def _both_ends_or_neither(self) -> "BandSection":
        if (self.start is None) != (self.end is None):
            raise ValueError("has only one of from and to; give both or neither")
        return self


class TariffSection(Section):
    bands: Annotated[list[BandSection], BeforeValidator(listed)] = []
    price: float | None = Field(default=None, description=PRICE)
    standing_charge: float = Field(default=0, description="the charge for a day")
    export_price: float = Field(default=0, description="what a kWh earns")
    currency: Text = Field(default="", description='a sign such as "$"')

    @model_validator(mode="after")
    def _has_a_price(self) -> "TariffSection":
        if self.price is None and not self.bands:
            raise ValueError(f"lacks price; give it {PRICE}")
        return self


class HomeFile(Section):
    format: int = Field(default=HOME_FORMAT, strict=False, description="a number")
    timezone: Zone | None = Field(default=None, description=ZONE)
    tariff: TariffSection | None = None
    lacks: Annotated[list[Text], BeforeValidator(listed)] = Field(
        default=[], description="a list of appliances"
    )
    loads: Annotated[list[LoadSection], BeforeValidator(listed)] = []
    find_loads: bool = Field(default=True, description="true or false")
    has: Annotated[list[Text], BeforeValidator(listed)] = Field(
        default=[], description="a list of appliances"
    )
    latitude: float | None = Field(
        default=None, ge=-90, le=90, description="degrees north, from -90 to 90"
    )
    longitude: float | None = Field(
        default=None, ge=-180, le=180, description="degrees east, from -180 to 180"
    )
    measured: dict[str, Text] | Annotated[list[Text], BeforeValidator(listed)] = Field(
        default=[],
        description='each name its column or file, as in dryer = "plug.csv" under [measured]',
    )

    @model_validator(mode="after")
    def _whole_location(self) -> "HomeFile":
        if (self.latitude is None) != (self.longitude is None):
            raise ValueError("has only one of latitude and longitude; give both or neither")
        return self


# Each table's title in the file, and its keys.
SECTIONS: dict[str, type[Section]] = {
    "": HomeFile,
    "loads": LoadSection,
    "tariff": TariffSection,
    "tariff.bands": BandSection,
}
