"""``wattprint train classifier``."""

from typing import Annotated, Any

from typer import Option

import wattprint
from wattprint.cli import options
from wattprint.cli.terminal import say, show_notes, show_table


@options.with_curve_options
def classifier(
    data: options.Curves,
    out: options.ModelOut,
    method: Annotated[
        str, Option(metavar="NAME", help="ensemble, rp-cnn, cnn-1d, svm or xgboost.")
    ] = "ensemble",
    label: options.Label = None,
    group: options.Customer = None,
    balance: Annotated[
        str | None, Option(metavar="NAME", help="none, weights, smote, vae or gan.")
    ] = None,
    names: Annotated[
        list[str] | None, Option("--name", metavar="LABEL=NAME", help="Rename a label. Repeatable.")
    ] = None,
    without: Annotated[
        list[str] | None, Option(metavar="size|date", help="What to ignore. Repeatable.")
    ] = None,
    dimension: Annotated[int | None, Option(help="Of the recurrence plots; 3 by default.")] = None,
    delay: Annotated[int | None, Option(help="Of the recurrence plots; 3 by default.")] = None,
    threshold: Annotated[
        float | None, Option(help="Makes the recurrence plots black and white.")
    ] = None,
    report: options.Report = None,
    minutes: options.Minutes = None,
    steps: options.Steps = None,
    seed: options.Seed = 0,
    overwrite: options.Overwrite = False,
    *,
    reading: dict[str, Any],
) -> None:
    """Train a classifier on labelled daily load curves."""
    from wattprint.classification.methods.training_set import JOB
    from wattprint.models import check_model_path
    from wattprint.reports.curve_results import CURVE_FILES, write_classifier_report
    from wattprint.reports.folder import check_folder

    check_model_path(out, job=JOB, overwrite=overwrite)
    if report:
        check_folder(report, CURVE_FILES, overwrite=overwrite)
    label = label or "label"
    curves = wattprint.read_curves(data, label=label, group=group, **reading)
    model = wattprint.train_classifier(
        curves,
        label=label,
        group=group,
        method=method,
        balance=balance,
        names=options.parse_names(names),
        without=without,
        minutes=minutes,
        seed=seed,
        progress=True,
        dimension=dimension,
        delay=delay,
        threshold=threshold,
        steps=steps,
    )
    model.save(out, overwrite=overwrite)
    card = model.card
    show_notes(curves.attrs["assumptions"])
    rows = model.validation.by_class.itertuples()
    show_table(
        ["Label", "Held out", "Recall", "F1"],
        ([r.Index, f"{r.examples:,}", f"{r.recall:.2f}", f"{r.f1:.2f}"] for r in rows),
    )
    say(
        f"Accuracy {card.scores['accuracy']:.3f}, "
        f"macro-F1 {card.scores['macro_f1']:.3f}. {card.scores['protocol']}"
    )
    say(
        f"Wrote {out}: {card.method} for {len(card.classes)} labels, "
        f"from curves of {card.inputs['points']} points."
    )
    if report:
        write_classifier_report(model, curves, report, overwrite=overwrite)
        say(f"Report: {report / 'report.html'}")
