"""``wattprint explain``."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import wattprint
from wattprint.cli import options
from wattprint.cli.terminal import say


@options.with_capture_options
def explain(
    files: Annotated[
        list[Path],
        Argument(metavar="FILE...", help="A capture, a list of captures or a PLAID folder."),
    ],
    out: options.Folder,
    model: Annotated[str, Option(metavar="FILE", help="An identifier that is a network.")],
    samples: Annotated[int, Option(help="How many events to explain.")] = 24,
    seed: options.Seed = 0,
    overwrite: options.Overwrite = False,
    *,
    capture: dict[str, Any],
) -> None:
    """Show what a network looked at to name each event, for you to judge."""
    from wattprint.reports.explanation_page import EXPLANATION_FILES
    from wattprint.reports.folder import check_folder

    check_folder(out, EXPLANATION_FILES, overwrite=overwrite)
    recordings = wattprint.read_recordings(files, **capture)
    found = wattprint.explain(recordings, model, samples=samples, seed=seed)
    wattprint.write_explanations(found, out, overwrite=overwrite)
    say(f"Explained {len(found.events):,} events. Report: {out / 'report.html'}")
