"""``wattprint classify`` and ``wattprint cluster``."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

import wattprint
from wattprint.cli import options
from wattprint.cli.terminal import say, show_counts, show_notes


@options.with_curve_options
def classify(
    files: options.Curves,
    model: Annotated[Path, Option(metavar="FILE", help="A classifier that you trained.")],
    out: Annotated[Path, Option(metavar="FILE", help="The CSV file to write.")],
    group: options.Customer = None,
    min_confidence: options.MinConfidence = None,
    report: options.Report = None,
    overwrite: options.Overwrite = False,
    *,
    reading: dict[str, Any],
) -> None:
    """Give each daily load curve, or each customer, its class."""
    from wattprint.classification.methods.training_set import JOB
    from wattprint.reports.csv_file import check_csv
    from wattprint.reports.curve_results import (
        CURVE_FILES,
        LABELS_KIND,
        write_labels,
        write_labels_report,
    )
    from wattprint.reports.folder import check_folder

    check_csv(out, kind=LABELS_KIND, overwrite=overwrite)
    if report:
        check_folder(report, CURVE_FILES, overwrite=overwrite)
    loaded = wattprint.load_model(model, job=JOB)
    curves = wattprint.read_curves(files, group=group, **reading)
    answers = wattprint.classify(curves, loaded, group=group, min_confidence=min_confidence)
    write_labels(answers, curves, out, group=group, overwrite=overwrite)
    if report:
        write_labels_report(answers, curves, report, group=group, model=loaded, overwrite=overwrite)
    show_notes(curves.attrs["assumptions"])
    show_counts(answers["label"].value_counts().to_dict())
    say(f"Wrote {out}: {len(answers):,} labels.")


@options.with_curve_options
def cluster(
    files: options.Curves,
    out: options.Folder,
    clusters: Annotated[
        int | None, Option(help="How many shapes; by default it is chosen.")
    ] = None,
    group: options.Customer = None,
    seed: options.Seed = 0,
    overwrite: options.Overwrite = False,
    *,
    reading: dict[str, Any],
) -> None:
    """Sort unlabelled load curves into typical shapes, to name and then train on."""
    from wattprint.reports.curve_results import CLUSTER_FILES, write_clusters
    from wattprint.reports.folder import check_folder

    check_folder(out, CLUSTER_FILES, overwrite=overwrite)
    curves = wattprint.read_curves(files, group=group, **reading)
    labels = wattprint.cluster_curves(curves, clusters=clusters, group=group, seed=seed)
    write_clusters(labels, curves, out, overwrite=overwrite)
    show_notes(curves.attrs["assumptions"])
    show_counts(labels.value_counts().to_dict())
    say(f"Report: {out / 'report.html'}")
