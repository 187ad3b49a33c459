"""Options that mean the same in every command."""

from collections.abc import Callable
from functools import wraps
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from wattprint.errors import WattprintError

Folder = Annotated[Path, Option("--out", metavar="DIR", help="Folder for the results.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace files that are in the way.")]
Price = Annotated[float | None, Option(help="Cost of one kWh, in any currency.")]
Currency = Annotated[str, Option(metavar="SIGN", help="Sign to put before costs, such as $.")]
Seed = Annotated[int, Option(min=0, max=2**32, help="Seed of all random choices.")]

Zone = Annotated[
    str | None, Option("--tz", metavar="ZONE", help="The home's time zone, such as Europe/London.")
]
Unit = Annotated[
    str | None, Option(metavar="W|kW|Wh|kWh", help="The unit, if the file does not say.")
]
Column = Annotated[
    str | None, Option(metavar="NAME", help="The meter's column or entity, if there are several.")
]
Stamp = Annotated[
    str | None, Option(metavar="start|end", help="Which end of its interval a stamp marks.")
]
DateOrder = Annotated[
    str | None,
    Option(metavar="dmy|mdy|ymd", help="Order of a date's fields, if the file does not show it."),
]

Homes = Annotated[
    list[Path],
    Argument(
        metavar="DATA...",
        help="Tables with sub-meters, UK-DALE, REDD or ECO folders, or NILMTK stores.",
    ),
]
Names = Annotated[
    list[str] | None,
    Option("--name", metavar="[HOME:]COLUMN=NAME", help="Rename a column or channel. Repeatable."),
]
Appliances = Annotated[
    list[str] | None,
    Option("--appliance", metavar="NAME", help="Use only this appliance. Repeatable."),
]
Minutes = Annotated[float | None, Option(help="Most minutes to train for.")]
LearningRate = Annotated[float | None, Option(help="The optimiser's peak rate.")]
Steps = Annotated[int | None, Option(help="Most steps that a network trains for.")]
ModelOut = Annotated[Path, Option("--out", metavar="FILE", help="The model file to write.")]

VoltageScale = Annotated[float | None, Option(help="Volts for each stored count or probe volt.")]
CurrentScale = Annotated[float | None, Option(help="Amperes for each stored count or probe volt.")]
Rate = Annotated[
    float | None, Option("--rate", metavar="HZ", help="Samples a second, if the file does not say.")
]
VoltageChannel = Annotated[str | None, Option(metavar="NAME", help="The voltage's channel.")]
CurrentChannel = Annotated[str | None, Option(metavar="NAME", help="The current's channel.")]
MinStep = Annotated[
    float | None, Option(metavar="W", help="Least change of power that is an event.")
]
MinHold = Annotated[
    float | None, Option(metavar="SECONDS", help="How long its new state must last.")
]
MinConfidence = Annotated[
    float | None, Option(help="Answer 'unknown' below this; 0 always answers.")
]
Label = Annotated[str | None, Option(metavar="NAME", help="The column of labels, if not 'label'.")]
Group = Annotated[
    str | None, Option(metavar="NAME", help="A column, such as the house, to split by.")
]
Features = Annotated[
    list[str] | None,
    Option("--feature", metavar="NAME", help="A column to learn from. Repeatable."),
]

Curves = Annotated[
    list[Path], Argument(metavar="FILE...", help="Tables of curves or of readings, or UCR files.")
]
Customer = Annotated[
    str | None, Option("--group", metavar="NAME", help="The column that tells the customers apart.")
]
Report = Annotated[Path | None, Option(metavar="DIR", help="Folder for a report.")]


MeterFiles = Annotated[
    list[Path],
    Argument(metavar="FILE...", help="Exports of one meter: CSV, Parquet, xlsx, NEM12 or XML."),
]
HomeFile = Annotated[
    Path | None,
    Option("--home", metavar="FILE", help="A home.toml, with the tariff and your corrections."),
]
Disaggregator = Annotated[str, Option("--model", metavar="FILE", help="A model file to use.")]
Kind = Annotated[
    str | None,
    Option(metavar="NAME", help="intervals, changes or counter, if the rows do not show which."),
]
CurveKind = Annotated[
    str | None,
    Option(
        metavar="NAME", help="intervals or counter, if a table of readings does not show which."
    ),
]
Export = Annotated[
    str | None, Option(metavar="NAME", help="The column of what is sent to the grid.")
]
Generation = Annotated[
    str | None, Option(metavar="NAME|FILE", help="The column or file of solar generation.")
]
Battery = Annotated[
    str | None, Option(metavar="NAME", help="The column of a home battery's power, or OUT+IN.")
]


def _gathering(name: str, **gathered: Any) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a command these options, and hand them to it as one dictionary called ``name``."""

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @wraps(command)
        def gather(**given: Any) -> None:
            return command(**{name: {key: given.pop(key) for key in gathered}}, **given)

        own = [one for one in signature(command).parameters.values() if one.name != name]
        added = [
            Parameter(key, Parameter.KEYWORD_ONLY, default=None, annotation=kind)
            for key, kind in gathered.items()
        ]
        gather.__signature__ = Signature([*own, *added])  # type: ignore[attr-defined]
        gather.__annotations__ = {one.name: one.annotation for one in (*own, *added)}
        return gather

    return decorate


_FOR_TABLES = {"tz": Zone, "column": Column, "stamp": Stamp, "date_order": DateOrder}
with_curve_options = _gathering("reading", **_FOR_TABLES, kind=CurveKind)
with_meter_options = _gathering(
    "meter",
    **_FOR_TABLES,
    unit=Unit,
    kind=Kind,
    export=Export,
    generation=Generation,
    battery=Battery,
)
with_capture_options = _gathering(
    "capture",
    voltage_scale=VoltageScale,
    current_scale=CurrentScale,
    rate_hz=Rate,
    voltage_channel=VoltageChannel,
    current_channel=CurrentChannel,
)


def parse_names(pairs: list[str] | None) -> dict[str, str]:
    names = {}
    for pair in pairs or []:
        column, _, name = pair.partition("=")
        if not column or not name:
            raise WattprintError(f"--name cannot be {pair!r}; write it like Appliance1=fridge.")
        names[column] = name
    return names
