"""``wattprint disaggregate``."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import wattprint
from wattprint.cli import options
from wattprint.cli.terminal import show_summary


def disaggregate(
    files: Annotated[
        list[Path], Argument(metavar="FILE...", help="CSV or Parquet files of one meter.")
    ],
    out: options.Folder,
    model: Annotated[str, Option(metavar="FILE", help="A model file to use.")] = "default",
    price: options.Price = None,
    currency: options.Currency = "",
    tz: options.Zone = None,
    unit: options.Unit = None,
    column: options.Column = None,
    stamp: options.Stamp = None,
    date_order: options.DateOrder = None,
) -> None:
    """Split a meter's power into appliances."""
    from wattprint.disaggregation.summary import check_price
    from wattprint.reports.folder import check_folder
    from wattprint.reports.results import RESULT_FILES

    check_price(price)
    check_folder(out, RESULT_FILES)
    loaded = wattprint.load_model(model)
    meter = wattprint.read_meter(files, **options.for_meters(tz, unit, column, stamp, date_order))
    breakdown = wattprint.disaggregate(meter, model=loaded)
    del meter  # a long recording's readings outweigh everything that is still to be made
    show_summary(wattprint.write_results(breakdown, out, price=price, currency=currency), out)
