"""``wattprint evaluate``."""

from dataclasses import dataclass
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


@dataclass(frozen=True)
class _Request:
    """The options that mean the same for all three jobs."""

    data: list[Path]
    models: list[str]
    methods: list[str]
    minutes: float | None
    steps: int | None
    seed: int
    out: Path | None
    overwrite: bool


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
    overwrite: options.Overwrite = False,
    *,
    meter: dict[str, Any],
    capture: dict[str, Any],
) -> None:
    """Score disaggregators on sub-metered homes, or another model on labelled examples."""
    if models and methods:
        raise WattprintError(
            "--model scores trained models and --leave-one-out trains its own; give one of them."
        )
    request = _Request(data, models or [], methods or [], minutes, steps, seed, out, overwrite)
    jobs = {wattprint.load_model(model).card.job for model in request.models}
    if "classify" in jobs:
        _evaluate_classifier(request, label or "label", group, min_confidence, meter)
    elif "identify" in jobs or label or group:
        _evaluate_identifier(
            request, label or "label", group, min_confidence, folds, features, capture
        )
    else:
        _evaluate_disaggregators(request, appliances, options.parse_names(names), meter)
    if out:
        say(f"Report: {out / 'report.html'}")


def _evaluate_disaggregators(
    request: _Request, appliances: list[str] | None, names: dict[str, str], meter: dict[str, Any]
) -> None:
    from wattprint.disaggregation.inputs.appliances import belongs_to
    from wattprint.reports.evaluation_page import EVALUATION_FILES

    _check_out(request, EVALUATION_FILES)
    models = [] if request.methods else request.models or ["default"]
    cards = [wattprint.load_model(model).card for model in models]
    wanted = appliances or [name for card in cards for name in (*card.classes, *card.taught)]
    keep = belongs_to(wanted) if wanted else None
    homes = wattprint.read_homes(request.data, names=names, keep=keep, **meter)
    if request.methods:
        evaluation = wattprint.leave_one_home_out(
            homes,
            request.methods,
            appliances=appliances,
            minutes=request.minutes,
            steps=request.steps,
            seed=request.seed,
            progress=True,
        )
    else:
        evaluation = wattprint.evaluate(homes, models)
    if request.out:
        wattprint.write_evaluation(evaluation, request.out, overwrite=request.overwrite)
    _show_power(evaluation)


def _evaluate_identifier(
    request: _Request,
    label: str,
    group: str | None,
    min_confidence: float | None,
    folds: int | None,
    features: list[str] | None,
    capture: dict[str, Any],
) -> None:
    from wattprint.reports.identification_page import LABEL_EVALUATION_FILES, write_label_evaluation

    if len(request.models or request.methods) > 1 or (request.methods and not group):
        raise WattprintError(
            "Give one identifier with --model, or one method with --leave-one-out and --group."
        )
    _check_out(request, LABEL_EVALUATION_FILES)
    rows = wattprint.read_examples(request.data, label=label, group=group, **capture)
    if request.methods and group:
        evaluation = wattprint.leave_one_group_out(
            rows,
            group,
            label=label,
            method=request.methods[0],
            columns=features,
            min_confidence=min_confidence,
            folds=folds,
            minutes=request.minutes,
            steps=request.steps,
            seed=request.seed,
            progress=True,
        )
    else:
        model = request.models[0] if request.models else "plaid"
        evaluation = wattprint.evaluate_identifier(
            rows, model, label=label, min_confidence=min_confidence
        )
    if request.out:
        write_label_evaluation(evaluation, request.out, overwrite=request.overwrite)
    _show_labels(evaluation)


def _evaluate_classifier(
    request: _Request,
    label: str,
    group: str | None,
    min_confidence: float | None,
    meter: dict[str, Any],
) -> None:
    from wattprint.reports.curve_results import CURVE_FILES, write_classifier_evaluation

    if len(request.models) > 1:
        raise WattprintError("Give one classifier at a time with --model.")
    _check_out(request, CURVE_FILES)
    reading = {name: meter[name] for name in ("column", "tz", "stamp", "date_order")}
    curves = wattprint.read_curves(request.data, label=label, group=group, **reading)
    evaluation = wattprint.evaluate_classifier(
        curves, request.models[0], label=label, group=group, min_confidence=min_confidence
    )
    if request.out:
        write_classifier_evaluation(
            evaluation, curves, request.out, label=label, overwrite=request.overwrite
        )
    _show_labels(evaluation)


def _check_out(request: _Request, file_names: tuple[str, ...]) -> None:
    from wattprint.reports.folder import check_folder

    if request.out:
        check_folder(request.out, file_names, overwrite=request.overwrite)


def _show_power(evaluation: "Evaluation") -> None:
    from wattprint.metrics.power import SCORE_NAMES
    from wattprint.reports.evaluation_page import format_score

    rows = (
        [*labels, *(format_score(name, value) for name, value in scores.items())]
        for labels, scores in evaluation.scores.iterrows()
    )
    show_table(["Appliance", "Model", *SCORE_NAMES.values()], rows, names=2)


def _show_labels(evaluation: "LabelEvaluation") -> None:
    counts = evaluation.confusion
    by_class = evaluation.by_class
    # Answers are numbered like the rows, since whole names would not fit side by side.
    headings = [
        str(place) if place <= len(counts) else name for place, name in enumerate(counts, 1)
    ]
    rows = (
        [f"{place} {name}", *(str(count or "") for count in row), f"{by_class.loc[name, 'f1']:.2f}"]
        for place, (name, row) in enumerate(counts.iterrows(), 1)
    )
    show_table(["True label, by answer", *headings, "F1"], rows)
    scores = [f"{name.replace('_', ' ')} {value:.3f}" for name, value in evaluation.scores.items()]
    say("; ".join(scores))
