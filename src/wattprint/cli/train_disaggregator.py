"""``wattprint train disaggregator``."""

from typing import Annotated, Any

from typer import Option

import wattprint
from wattprint.cli import options
from wattprint.cli.terminal import say, show_table, warn

_HEADINGS = {"f1": "F1", "mae_w": "MAE (W)", "all_zero_mae_w": "All-zero MAE (W)"}


@options.with_meter_options
def disaggregator(
    data: options.Homes,
    out: options.ModelOut,
    method: Annotated[
        str | None,
        Option(metavar="NAME", help="unet (the default), sernet, seq2point, fhmm and others."),
    ] = None,
    start_from: Annotated[
        str | None,
        Option(
            "--from", metavar="FILE", help="A model to fine-tune; 'default' is the shipped one."
        ),
    ] = None,
    appliances: options.Appliances = None,
    names: options.Names = None,
    minutes: options.Minutes = None,
    steps: options.Steps = None,
    learning_rate: options.LearningRate = None,
    seed: options.Seed = 0,
    validate: Annotated[bool, Option(help="Hold data out, to stop early and to score.")] = True,
    overwrite: options.Overwrite = False,
    *,
    meter: dict[str, Any],
) -> None:
    """Train a disaggregator on homes with sub-meters."""
    from wattprint.disaggregation.inputs.appliances import belongs_to
    from wattprint.models import check_model_path

    check_model_path(out, job="disaggregate", overwrite=overwrite)
    start = wattprint.load_model(start_from) if start_from else None
    inherited = start.card.classes if start else []
    keep = belongs_to([*appliances, *inherited]) if appliances else None
    homes = wattprint.read_homes(data, names=options.parse_names(names), keep=keep, **meter)
    checkpoint = out.with_name(f"{out.name}.checkpoint")
    try:
        model = wattprint.train_disaggregator(
            homes,
            method=method,
            appliances=appliances,
            start_from=start,
            minutes=minutes,
            steps=steps,
            learning_rate=learning_rate,
            seed=seed,
            validate=validate,
            checkpoint=checkpoint,
            overwrite=overwrite,
            progress=True,
        )
    except KeyboardInterrupt:
        if checkpoint.exists():
            warn("Interrupted. Run the same command again to go on from here.")
        raise
    model.save(out, overwrite=overwrite)
    checkpoint.unlink(missing_ok=True)

    if model.card.scores:
        _show_scores(model.card.scores)
    say(f"Wrote {out}: {model.card.method} for {', '.join(model.card.classes)}.")


def _show_scores(scores: dict[str, Any]) -> None:
    from wattprint.reports.evaluation_page import format_score

    rows = (
        [name, *(format_score(key, own[key]) for key in _HEADINGS)]
        for name, own in scores["appliances"].items()
    )
    show_table(["", *_HEADINGS.values()], rows)
    say(scores["protocol"])
