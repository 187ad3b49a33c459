"""Options that mean the same in every command."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from wattprint.errors import WattprintError

Folder = Annotated[Path, Option("--out", metavar="DIR", help="Folder for the results.")]
Price = Annotated[float | None, Option(help="Cost of one kWh, in any currency.")]
Currency = Annotated[str, Option(metavar="SIGN", help="Sign to put before costs, such as $.")]
Seed = Annotated[int, Option(min=0, max=2**32, help="Seed of all random choices.")]

Zone = Annotated[
    str | None, Option("--tz", metavar="ZONE", help="The home's time zone, such as Europe/London.")
]
Unit = Annotated[
    str | None, Option(metavar="W|kW", help="Unit of power, if the file does not say.")
]
Column = Annotated[
    str | None, Option(metavar="NAME", help="The meter's column, if there are several.")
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
    float | None, Option(metavar="HZ", help="Samples a second, if the file does not say.")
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


def for_meters(*values: Any) -> dict[str, Any]:
    return dict(zip(("tz", "unit", "column", "stamp", "date_order"), values, strict=True))


def for_captures(*values: Any) -> dict[str, Any]:
    names = ("voltage_scale", "current_scale", "rate_hz", "voltage_channel", "current_channel")
    return dict(zip(names, values, strict=True))


def parse_names(pairs: list[str] | None) -> dict[str, str]:
    names = {}
    for pair in pairs or []:
        column, _, name = pair.partition("=")
        if not column or not name:
            raise WattprintError(f"--name cannot be {pair!r}; write it like Appliance1=fridge.")
        names[column] = name
    return names
