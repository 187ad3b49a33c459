"""``wattprint identify``."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import wattprint
from wattprint.cli import options
from wattprint.cli.terminal import say, show_counts, show_notes, show_table

if TYPE_CHECKING:
    from wattprint.identification.pipeline import Identification

_MOST_LISTED = 30


@options.with_capture_options
def identify(
    files: Annotated[
        list[Path], Argument(metavar="FILE...", help="A capture, or a table of features.")
    ],
    out: options.Folder,
    model: Annotated[str, Option(metavar="FILE", help="A model file to use.")] = "plaid",
    min_confidence: options.MinConfidence = None,
    min_step: options.MinStep = None,
    min_hold: options.MinHold = None,
    overwrite: options.Overwrite = False,
    *,
    capture: dict[str, Any],
) -> None:
    """Name the load behind each event of a capture, or each row of features."""
    from wattprint.reports.folder import check_folder
    from wattprint.reports.identification_page import IDENTIFICATION_FILES

    check_folder(out, IDENTIFICATION_FILES, overwrite=overwrite)
    identifier = wattprint.load_model(model, job="identify")
    result = wattprint.identify_in_detail(
        wattprint.read_recordings(files, **capture),
        model=identifier,
        min_confidence=min_confidence,
        min_step_w=min_step,
        min_hold_s=min_hold,
    )
    summary = wattprint.write_identification(result, out, overwrite=overwrite)
    show_identification(result, summary, out)


def show_identification(result: "Identification", summary: dict[str, Any], out: Path) -> None:
    show_notes(summary["assumptions"])
    if not summary["rows"]:
        say("No lasting load was found.")
    elif result.signatures and summary["rows"] <= _MOST_LISTED:
        rows = (
            [
                f"{row.label} ({row.note})" if row.note else row.label,
                row.event,
                f"{row.time_s:.2f}",
                f"{row.delta_w:+.1f}",
                f"{row.confidence:.0%}",
            ]
            for row in result.appliances.itertuples()
        )
        show_table(["Label", "Event", "Time (s)", "W", "Sure"], rows, names=2)
    else:
        show_counts(summary["labels"])
    say(f"Report: {out / 'report.html'}")
