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
    *,
    reading: dict[str, Any],
) -> None:
    """Give each daily load curve, or each customer, its class."""
    from wattprint.classification.days import codes_of, split_curves
    from wattprint.classification.methods.table import JOB
    from wattprint.reports.csv_file import check_csv_path, write_csv
    from wattprint.reports.curves_page import CURVE_FILES, LABELS_HEADER, write_curves_report
    from wattprint.reports.folder import check_folder

    check_csv_path(out, LABELS_HEADER, "a list of labels")
    if report:
        check_folder(report, CURVE_FILES)
    loaded = wattprint.load_model(model, job=JOB)
    curves = wattprint.read_curves(files, group=group, **reading)
    answers = wattprint.classify(curves, loaded, group=group, min_confidence=min_confidence)
    about, days = split_curves(curves)
    kept = about[[name for name in about if name.lower() not in answers]]
    write_csv((answers if group else kept.join(answers)).round({"confidence": 3}), out)
    notes = curves.attrs["assumptions"]
    if report:
        labels = (
            answers["label"].reindex(codes_of(about, group, "--group")[0])
            if group
            else answers["label"]
        )
        page = {
            "title": "Classes",
            "source": curves.attrs["source"],
            "notes": notes,
            "settings": loaded.card.settings,
        }
        write_curves_report(report, days.values, labels, page)
    show_notes(notes)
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
    *,
    reading: dict[str, Any],
) -> None:
    """Sort unlabelled load curves into typical shapes, to name and then train on."""
    from wattprint.reports.curves_page import CLUSTER_FILES, write_clusters
    from wattprint.reports.folder import check_folder

    check_folder(out, CLUSTER_FILES)
    curves = wattprint.read_curves(files, group=group, **reading)
    labels = wattprint.cluster_curves(curves, clusters=clusters, group=group, seed=seed)
    write_clusters(out, curves, labels)
    show_notes(curves.attrs["assumptions"])
    show_counts(labels.value_counts().to_dict())
    say(f"Report: {out / 'report.html'}")
