"""Options that mean the same in every command."""

from pathlib import Path
from typing import Annotated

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
Stamp = Annotated[str, Option(metavar="start|end", help="Which end of its interval a stamp marks.")]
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
Minutes = Annotated[float | None, Option(help="Most minutes that a network trains for.")]
Steps = Annotated[int | None, Option(help="Most steps that a network trains for.")]


def parse_names(pairs: list[str] | None) -> dict[str, str]:
    names = {}
    for pair in pairs or []:
        column, _, name = pair.partition("=")
        if not column or not name:
            raise WattprintError(f"--name cannot be {pair!r}; write it like Appliance1=fridge.")
        names[column] = name
    return names
