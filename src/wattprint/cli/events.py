"""``wattprint events``."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import wattprint
from wattprint.cli import options
from wattprint.cli.terminal import say, show_notes


@options.with_meter_options
@options.with_capture_options
def events(
    files: Annotated[
        list[Path], Argument(metavar="FILE...", help="A capture, or files of one meter's power.")
    ],
    out: Annotated[Path, Option(metavar="FILE", help="The CSV file to write.")],
    min_step: options.MinStep = None,
    min_hold: options.MinHold = None,
    overwrite: options.Overwrite = False,
    *,
    meter: dict[str, Any],
    capture: dict[str, Any],
) -> None:
    """List the moments at which loads switch."""
    from wattprint.reports.csv_file import check_csv

    check_csv(out, kind="events", overwrite=overwrite)
    recording = wattprint.read_power_or_capture(files, **meter, **capture)
    found = wattprint.detect_events(recording, min_step_w=min_step, min_hold_s=min_hold)
    wattprint.write_events(found, out, overwrite=overwrite)
    show_notes(found.attrs["assumptions"])
    say(f"Wrote {out}: {len(found):,} events, paired into {found['run'].nunique():,} runs.")
