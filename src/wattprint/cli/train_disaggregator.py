"""``wattprint train disaggregator``."""

from typing import Annotated, Any

from typer import Option

import wattprint
from wattprint.cli import options
from wattprint.cli.terminal import say, show_table, warn
from wattprint.disaggregation.methods.table import METHODS


@options.with_meter_options
def disaggregator(
    data: options.Homes,
    out: options.ModelOut,
    method: Annotated[
        str | None, Option(metavar="NAME", help=f"One of {', '.join(METHODS)}.")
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
    *,
    meter: dict[str, Any],
) -> None:
    """Train a disaggregator on homes with sub-meters."""
    from wattprint.disaggregation.inputs.appliances import belongs_to
    from wattprint.models import check_model_path
    from wattprint.reports.evaluation_page import format_score

    check_model_path(out)
    start = wattprint.load_model(start_from) if start_from else None
    homes = wattprint.read_homes(
        data,
        names=options.parse_names(names),
        keep=belongs_to([*appliances, *(start.card.classes if start else [])])
        if appliances
        else None,
        **meter,
    )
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
            progress=True,
        )
    except KeyboardInterrupt:
        if checkpoint.exists():
            warn("Interrupted. Run the same command again to go on from here.")
        raise
    model.save(out)
    checkpoint.unlink(missing_ok=True)

    if model.card.scores:
        rows = (
            [name, *(format_score(kind, scores[key]) for kind, key in _SHOWN)]
            for name, scores in model.card.scores["appliances"].items()
        )
        show_table(["", "F1", "MAE (W)", "All-zero MAE (W)"], rows)
        say(model.card.scores["protocol"])
    say(f"Wrote {out}: {model.card.method} for {', '.join(model.card.classes)}.")


_SHOWN = (("f1", "f1"), ("mae_w", "mae_w"), ("mae_w", "all_zero_mae_w"))
