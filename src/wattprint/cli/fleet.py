"""``wattprint fleet``."""

from typing import Annotated, Any

from typer import Argument, Option

import wattprint
from wattprint.cli import options
from wattprint.cli.terminal import say, show_missing, show_table, warn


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
    parts = summary["parts"]
    show_table(
        ["", "Found in", "Median kWh a day", "Of the peak"],
        (_row(name, part) for name, part in parts.items() if part["found_in"]),
    )
    show_missing(
        [name for name, part in parts.items() if part["resolvable_in"] and not part["found_in"]],
        [name for name, part in parts.items() if not part["resolvable_in"]],
    )
    if summary["meters_with_estimated_solar"]:
        say(f"Solar power is estimated for {summary['meters_with_estimated_solar']:,} of them.")
    if summary["meters_with_hidden_use"]:
        say(
            f"Panels or a battery hide some use from {summary['meters_with_hidden_use']:,} of them."
        )
    say(f"Report: {out / 'report.html'}")


def _row(name: str, part: dict[str, Any]) -> list[str]:
    from wattprint.reports.page import figure, title_of

    median_kwh = figure(part["daily_kwh"][2])
    return [title_of(name), f"{part['ownership']:.0%}", median_kwh, f"{part['peak_share']:.1%}"]
