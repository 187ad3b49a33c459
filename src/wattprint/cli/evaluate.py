"""``wattprint evaluate``."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import wattprint
from wattprint.cli import options
from wattprint.cli.terminal import say, show_table
from wattprint.errors import WattprintError

if TYPE_CHECKING:
    from wattprint.disaggregation.training.evaluation import Evaluation
    from wattprint.metrics.labels import LabelEvaluation


@options.with_meter_options
@options.with_capture_options
def evaluate(
    data: Annotated[
        list[Path], Argument(metavar="DATA...", help="Data with the truth, as for training.")
    ],
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Folder for the scores and the page.")
    ] = None,
    models: Annotated[
        list[str] | None,
        Option(
            "--model", metavar="FILE", help="A model to score, or 'default' or 'plaid'. Repeatable."
        ),
    ] = None,
    methods: Annotated[
        list[str] | None,
        Option(
            "--leave-one-out",
            metavar="METHOD",
            help="Train on all homes or groups but one, in turn.",
        ),
    ] = None,
    appliances: options.Appliances = None,
    names: options.Names = None,
    minutes: options.Minutes = None,
    steps: options.Steps = None,
    label: options.Label = None,
    group: options.Group = None,
    folds: Annotated[int | None, Option(help="Leave the groups out in this many sets.")] = None,
    features: options.Features = None,
    min_confidence: options.MinConfidence = None,
    seed: options.Seed = 0,
    *,
    meter: dict[str, Any],
    capture: dict[str, Any],
) -> None:
    """Score disaggregators on sub-metered homes, or another model on labelled examples."""
    from wattprint.disaggregation.inputs.appliances import belongs_to, every_appliance
    from wattprint.reports.evaluation_page import EVALUATION_FILES
    from wattprint.reports.folder import check_folder
    from wattprint.reports.identification_page import LABEL_EVALUATION_FILES, write_label_evaluation

    if models and methods:
        raise WattprintError(
            "--model scores trained models and --leave-one-out trains its own; give one of them."
        )
    cards = [wattprint.load_model(model).card for model in models or []]
    if any(card.job == "classify" for card in cards):
        reading = {name: meter[name] for name in ("column", "tz", "stamp", "date_order")}
        return _evaluate_classifier(
            data, models or [], out, label or "label", group, min_confidence, reading
        )
    identifies = bool(label or group) or any(card.job == "identify" for card in cards)
    if out:
        check_folder(out, LABEL_EVALUATION_FILES if identifies else EVALUATION_FILES)

    if identifies:
        if len(models or methods or []) > 1 or (methods and not group):
            raise WattprintError(
                "Give one identifier with --model, or one method with --leave-one-out and --group."
            )
        label = label or "label"
        rows = wattprint.read_examples(data, label=label, group=group, **capture)
        if methods and group:
            scored = wattprint.leave_one_group_out(
                rows,
                group,
                label=label,
                method=methods[0],
                columns=features,
                min_confidence=min_confidence,
                folds=folds,
                minutes=minutes,
                steps=steps,
                seed=seed,
                progress=True,
            )
        else:
            scored = wattprint.evaluate_identifier(
                rows, *models or [], label=label, min_confidence=min_confidence
            )
        if out:
            write_label_evaluation(scored, out)
        _show_labels(scored)
    else:
        cards = cards or ([] if methods else [wattprint.load_model().card])
        wanted = appliances or [
            name for card in cards for name in (one.name for one in every_appliance(card))
        ]
        homes = wattprint.read_homes(
            data,
            names=options.parse_names(names),
            keep=belongs_to(wanted) if wanted else None,
            **meter,
        )
        if methods:
            compared = wattprint.leave_one_home_out(
                homes,
                methods,
                appliances=appliances,
                minutes=minutes,
                steps=steps,
                seed=seed,
                progress=True,
            )
        else:
            compared = wattprint.evaluate(homes, models or ["default"])
        _report_power(compared, out)
    if out:
        say(f"Report: {out / 'report.html'}")
    return None


def _evaluate_classifier(
    data: list[Path],
    models: list[str],
    out: Path | None,
    label: str,
    group: str | None,
    min_confidence: float | None,
    reading: dict[str, Any],
) -> None:
    from wattprint.classification.days import split_curves
    from wattprint.classification.training import labels_of
    from wattprint.reports.curves_page import CURVE_FILES, write_curves_report
    from wattprint.reports.folder import check_folder

    if len(models) > 1:
        raise WattprintError("Give one classifier at a time with --model.")
    if out:
        check_folder(out, CURVE_FILES)
    curves = wattprint.read_curves(data, label=label, group=group, **reading)
    scored = wattprint.evaluate_classifier(
        curves, models[0], label=label, group=group, min_confidence=min_confidence
    )
    _show_labels(scored)
    if out:
        about, days = split_curves(curves)
        page = {
            "title": "Classification scores",
            "source": curves.attrs["source"],
            "notes": curves.attrs["assumptions"],
        }
        write_curves_report(out, days.values, labels_of(about, label, {}), page, evaluation=scored)
        say(f"Report: {out / 'report.html'}")


def _report_power(evaluation: "Evaluation", out: Path | None) -> None:
    from wattprint.metrics.power import SCORE_NAMES
    from wattprint.reports.evaluation_page import format_score

    if out:
        wattprint.write_evaluation(evaluation, out)
    rows = (
        [*labels, *(format_score(name, value) for name, value in scores.items())]
        for labels, scores in evaluation.scores.iterrows()
    )
    show_table(["Appliance", "Model", *SCORE_NAMES.values()], rows, names=2)


def _show_labels(evaluation: "LabelEvaluation") -> None:
    counts, by_class = evaluation.confusion, evaluation.by_class
    # Answers are numbered like the rows, since whole names would not fit side by side.
    headings = [
        str(place) if place <= len(counts) else name for place, name in enumerate(counts, 1)
    ]
    rows = (
        [f"{place} {name}", *(str(count or "") for count in row), f"{by_class.loc[name, 'f1']:.2f}"]
        for place, (name, row) in enumerate(counts.iterrows(), 1)
    )
    show_table(["True label, by answer", *headings, "F1"], rows)
    say(
        "; ".join(
            f"{name.replace('_', ' ')} {value:.3f}" for name, value in evaluation.scores.items()
        )
    )
