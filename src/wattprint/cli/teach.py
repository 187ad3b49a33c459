"""``wattprint teach``."""

import re
from pathlib import Path
from typing import Annotated, Any

from typer import Option

import wattprint
from wattprint.cli import options
from wattprint.cli.terminal import say, show_notes
from wattprint.errors import WattprintError

_RUN = re.compile(
    r"(\d{4}-\d\d-\d\d)[ T](\d\d?:\d\d(?::\d\d)?)\s*(?:to|-|/)\s*"
    r"(?:(\d{4}-\d\d-\d\d)[ T])?(\d\d?:\d\d(?::\d\d)?)"
)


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
    *,
    meter: dict[str, Any],
) -> None:
    """Learn one of your own appliances from a few of its runs."""
    from wattprint.disaggregation.inputs.appliances import kind_of
    from wattprint.disaggregation.profile.home import read_home
    from wattprint.models import check_model_path

    check_model_path(out)
    if (
        out.is_file()
        and out.stat().st_size
        and (lost := _lessons(out) - _lessons(start_from) - {name, kind_of(name)})
    ):
        raise WattprintError(
            f"{out} has learnt {', '.join(sorted(lost))}; add --from {out} to keep that, "
            "or give --out another name."
        )
    runs, zone = [_parse_run(text) for text in ran or []], meter["tz"] or read_home(home).timezone
    flows = wattprint.read_flows(files, **meter | {"tz": zone})
    own = {"tz": zone, "unit": plug_unit, "column": plug_column, "date_order": meter["date_order"]}
    try:
        plug_w = wattprint.read_meter(plug, **own) if plug else None
    except WattprintError as error:
        raise WattprintError(re.sub("--(unit|column)", r"--plug-\1", str(error))) from error
    model = wattprint.teach(flows, name, runs=runs, plug=plug_w, model=start_from, seed=seed)
    model.save(out)
    show_notes(flows.attrs["assumptions"])
    taught = ", ".join(
        f"{one['name']} from {one['runs']} runs" for one in model.card.settings["taught"]
    )
    say(
        f"Wrote {out}, which has learnt {taught}. Use it with: wattprint disaggregate --model {out}"
    )


def _lessons(model: Path | str) -> set[str]:
    return {one["name"] for one in wattprint.load_model(model).card.settings.get("taught", [])}


def _parse_run(text: str) -> tuple[Any, Any]:
    import pandas as pd

    mistake = WattprintError(
        f"--ran cannot be {text!r}; write it like '2024-05-01 18:05 to 19:20'."
    )
    if not (match := _RUN.fullmatch(text.strip())):
        raise mistake
    day, start, last_day, end = match.groups()
    try:
        first, last = pd.Timestamp(f"{day} {start}"), pd.Timestamp(f"{last_day or day} {end}")
    except ValueError as error:
        raise mistake from error
    return first, last + pd.Timedelta(days=int(last < first and not last_day))
