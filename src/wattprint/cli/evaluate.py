"""``wattprint evaluate``."""

from pathlib import Path
from typing import Annotated

from typer import Option

import wattprint
from wattprint.cli import options
from wattprint.cli.terminal import say, show_table
from wattprint.errors import WattprintError


def evaluate(
    data: options.Homes,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Folder for the scores and the page.")
    ] = None,
    models: Annotated[
        list[str] | None,
        Option(
            "--model",
            metavar="FILE",
            help="A model to score; 'default' is the shipped one. Repeatable.",
        ),
    ] = None,
    methods: Annotated[
        list[str] | None,
        Option(
            "--leave-one-out",
            metavar="METHOD",
            help="Train a method on all homes but one, in turn. Repeatable.",
        ),
    ] = None,
    appliances: options.Appliances = None,
    names: options.Names = None,
    minutes: options.Minutes = None,
    steps: options.Steps = None,
    seed: options.Seed = 0,
    tz: options.Zone = None,
    unit: options.Unit = None,
    column: options.Column = None,
    stamp: options.Stamp = "start",
    date_order: options.DateOrder = None,
) -> None:
    """Score disaggregators on homes with sub-meters."""
    from wattprint.disaggregation.appliances import belongs_to
    from wattprint.evaluation.power import SCORE_NAMES
    from wattprint.reports.evaluation_page import EVALUATION_FILES, format_score
    from wattprint.reports.folder import check_folder

    if models and methods:
        raise WattprintError(
            "--model scores trained models and --leave-one-out trains its own; give one of them."
        )
    if out:
        check_folder(out, EVALUATION_FILES)
    models = [] if methods else models or ["default"]
    wanted = appliances or [
        name for model in models for name in wattprint.load_model(model).card.classes
    ]
    homes = wattprint.read_homes(
        data,
        names=options.parse_names(names),
        keep=belongs_to(wanted) if wanted else None,
        tz=tz,
        unit=unit,
        column=column,
        stamp=stamp,
        date_order=date_order,
    )
    if methods:
        evaluation = wattprint.leave_one_home_out(
            homes,
            methods,
            appliances=appliances,
            minutes=minutes,
            steps=steps,
            seed=seed,
            progress=True,
        )
    else:
        evaluation = wattprint.evaluate(homes, models)
    if out:
        wattprint.write_evaluation(evaluation, out)
    rows = (
        [*labels, *(format_score(name, value) for name, value in scores.items())]
        for labels, scores in evaluation.scores.iterrows()
    )
    show_table(["Appliance", "Model", *SCORE_NAMES.values()], rows, names=2)
    if out:
        say(f"Report: {out / 'report.html'}")
