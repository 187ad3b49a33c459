"""``wattprint inspect``."""

import json
from typing import Annotated, Any

from typer import Option

import wattprint
from wattprint.cli import options
from wattprint.cli.terminal import say, show_table

_MOST_LEFT_OUT = 12


@options.with_meter_options
def inspect(
    files: options.MeterFiles,
    as_json: Annotated[bool, Option("--json", help="Print it for a program to read.")] = False,
    *,
    meter: dict[str, Any],
) -> None:
    """Show what is read from a meter's files, and all that was assumed."""
    found = wattprint.inspect_meter(files, **meter)
    if as_json:
        print(json.dumps(found, indent=2))
        return
    say(f"{found['source']}: {found['layout']}")
    show_table(
        ["Column", "Read as", "Unit", "Kind"],
        (list(column.values()) for column in found["columns"]),
        names=4,
    )
    for series in found["left_out"][:_MOST_LEFT_OUT]:
        say(f"Left out: {series['name']}, {series['reason']}")
    if len(found["left_out"]) > _MOST_LEFT_OUT:
        say(f"Left out: {len(found['left_out']) - _MOST_LEFT_OUT} more, which --json lists")
    say(f"{found['readings']:,} readings, usually {found['period_s']:g} s apart")
    say(f"From {found['start']} to {found['end']} ({found['zone']})")
    energy_unit = "kVAh" if "VA" in found["columns"][0]["unit"] else "kWh"
    for flow in ("import", "export", "generation"):
        if found[f"{flow}_kwh"] or flow == "import":
            say(f"{flow.capitalize()}: {found[f'{flow}_kwh']:,.3f} {energy_unit}")
    say(f"Gaps: {found['gaps']:,}, of {found['missing_s'] / 3600:,.2f} hours in all")
    for gap in found["longest_gaps"]:
        say(f"  {gap['start']} to {gap['end']}")
    for assumption in found["assumptions"]:
        say(f"Assumed: {assumption}")
    if found["refusal"]:
        say(f"Cannot be split by use: {found['refusal']}")
