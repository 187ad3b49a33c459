"""``wattprint disaggregate``."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

import wattprint
from wattprint.cli import options
from wattprint.cli.terminal import show_summary


@options.with_meter_options
def disaggregate(
    files: options.MeterFiles,
    out: options.Folder,
    model: options.Disaggregator = "default",
    method: Annotated[str | None, Option(metavar="hart", help="Use no model, only steps.")] = None,
    home: options.HomeFile = None,
    temperature: Annotated[
        Path | None, Option(metavar="FILE", help="Outdoor temperature, by the hour or the day.")
    ] = None,
    measured: Annotated[
        list[str] | None,
        Option(metavar="[NAME=]COLUMN|FILE", help="A circuit or plug to make a part. Repeatable."),
    ] = None,
    price: options.Price = None,
    currency: options.Currency = "",
    overwrite: options.Overwrite = False,
    *,
    meter: dict[str, Any],
) -> None:
    """Split a meter's power into appliances."""
    from wattprint.billing.tariffs import tariff_for
    from wattprint.disaggregation.inputs.circuits import as_circuits
    from wattprint.reports.folder import check_folder
    from wattprint.reports.results import RESULT_FILES

    stated = wattprint.read_home(home)
    tariff_for(price, stated.tariff)
    check_folder(out, RESULT_FILES, overwrite=overwrite)
    loaded = model if method else wattprint.load_model(model)
    columns = [one.column for one in (*stated.measured, *as_circuits(measured)) if one.column]
    zone = meter["tz"] or stated.timezone
    flows = wattprint.read_flows(files, **meter | {"tz": zone}, circuits=columns)
    breakdown = wattprint.disaggregate(
        flows, model=loaded, method=method, home=stated, temperature=temperature, measured=measured
    )
    del flows  # a long recording's readings outweigh everything that is still to be made
    summary = wattprint.write_results(
        breakdown, out, price=price, currency=currency, overwrite=overwrite
    )
    show_summary(summary, out)
