"""``wattprint teach``."""

import re
from datetime import datetime, timedelta
from pathlib import Path
from typing import Annotated, Any

from typer import Option

import wattprint
from wattprint.cli import options
from wattprint.cli.flags import FLAGS
from wattprint.cli.terminal import say, show_notes
from wattprint.errors import WattprintError, naming_flags

_RUN = re.compile(
    r"(\d{4}-\d\d-\d\d)[ T](\d\d?:\d\d(?::\d\d)?)\s*(?:to|-|/)\s*"
    r"(?:(\d{4}-\d\d-\d\d)[ T])?(\d\d?:\d\d(?::\d\d)?)"
)
_PLUG_FLAGS = FLAGS | {"unit": "--plug-unit", "column": "--plug-column"}


@options.with_meter_options
def teach(
    files: options.MeterFiles,
    name: Annotated[str, Option(metavar="TEXT", help="What to call the appliance.")],
    out: options.ModelOut,
    ran: Annotated[
        list[str] | None,
        Option(metavar="WHEN", help="A run, such as '2024-05-01 18:05 to 19:20'. Repeatable."),
    ] = None,
    plug: Annotated[Path | None, Option(metavar="FILE", help="Its smart plug's history.")] = None,
    plug_unit: Annotated[
        str | None, Option(metavar="UNIT", help="That file's unit, if it does not say.")
    ] = None,
    plug_column: Annotated[
        str | None, Option(metavar="NAME", help="Its column or entity there.")
    ] = None,
    start_from: Annotated[
        str, Option("--from", metavar="FILE", help="A model to add it to.")
    ] = "default",
    home: options.HomeFile = None,
    seed: options.Seed = 0,
    overwrite: options.Overwrite = False,
    *,
    meter: dict[str, Any],
) -> None:
    """Learn one of your own appliances from a few of its runs."""
    from wattprint.disaggregation.inputs.appliances import kind_of
    from wattprint.disaggregation.profile.home import read_home
    from wattprint.models import check_model_path

    start = wattprint.load_model(start_from, job="disaggregate")
    taught = [*start.card.taught, name, kind_of(name)]
    check_model_path(out, job="disaggregate", taught=taught, overwrite=overwrite)
    runs = [_parse_run(text) for text in ran or []]
    zone = meter["tz"] or read_home(home).timezone
    meter["tz"] = zone
    flows = wattprint.read_flows(files, **meter)
    plug_w = None
    if plug:
        with naming_flags(_PLUG_FLAGS):
            plug_w = wattprint.read_meter(
                plug, tz=zone, unit=plug_unit, column=plug_column, date_order=meter["date_order"]
            )
    model = wattprint.teach(flows, name, runs=runs, plug=plug_w, model=start, seed=seed)
    model.save(out, overwrite=overwrite)

    show_notes(flows.attrs["assumptions"])
    learnt = [f"{one['name']} from {one['runs']} runs" for one in model.card.settings["taught"]]
    say(
        f"Wrote {out}, which has learnt {', '.join(learnt)}. "
        f"Use it with: wattprint disaggregate --model {out}"
    )


def _parse_run(text: str) -> tuple[datetime, datetime]:
    import pandas as pd

    mistake = f"--ran cannot be {text!r}; write it like '2024-05-01 18:05 to 19:20'."
    match = _RUN.fullmatch(text.strip())
    if not match:
        raise WattprintError(mistake)
    start_day, start_time, end_day, end_time = match.groups()
    try:
        start = pd.Timestamp(f"{start_day} {start_time}")
        end = pd.Timestamp(f"{end_day or start_day} {end_time}")
    except ValueError as error:
        raise WattprintError(mistake) from error
    if end < start and not end_day:  # it ran past midnight
        end += timedelta(days=1)
    return start, end
