"""``wattprint fleet``."""

from typing import Annotated, Any

from typer import Argument, Option

import wattprint
from wattprint.cli import options
from wattprint.cli.terminal import say, show_table, warn


@options.with_meter_options
def fleet(
    location: Annotated[
        str,
        Argument(
            metavar="FOLDER", help="Meter files or a Parquet data set, by path or fsspec URL."
        ),
    ],
    out: options.Folder,
    group: options.Customer = None,
    model: options.Disaggregator = "default",
    home: options.HomeFile = None,
    price: options.Price = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="A Dask scheduler to use.")
    ] = None,
    workers: Annotated[
        int | None, Option(help="Local processes to start; by default one a core.")
    ] = None,
    overwrite: options.Overwrite = False,
    *,
    meter: dict[str, Any],
) -> None:
    """Disaggregate many meters, on all cores or a Dask cluster."""
    try:
        summary = wattprint.disaggregate_fleet(
            location,
            out,
            group=group,
            model=model,
            home=home,
            price=price,
            scheduler=scheduler,
            workers=workers,
            progress=True,
            overwrite=overwrite,
            **meter,
        )
    except KeyboardInterrupt:
        warn("Stopped. The same command goes on from here.")
        raise
    if summary["meters_with_notes"]:
        warn(
            f"Note: for {summary['meters_with_notes']:,} meters something was assumed; "
            "see the notes in summary.parquet."
        )
    say(
        f"{summary['meters']:,} meters ({summary['unchanged']:,} unchanged), "
        f"{summary['failures']:,} failed"
    )
    show_table(
        ["", "Found in", "Median kWh a day", "Of the peak"],
        (_row(name, part) for name, part in summary["parts"].items()),
    )
    say(f"Report: {out / 'report.html'}")


def _row(name: str, part: dict[str, Any]) -> list[str]:
    from wattprint.reports.page import figure, title_of

    if part["ownership"] is None:
        return [title_of(name), "not resolvable", "", ""]
    median_kwh = figure(part["daily_kwh"][2]) if part["daily_kwh"] else ""
    return [title_of(name), f"{part['ownership']:.0%}", median_kwh, f"{part['peak_share']:.1%}"]
