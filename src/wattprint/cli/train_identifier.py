"""``wattprint train identifier``."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import wattprint
from wattprint.cli import options
from wattprint.cli.terminal import say, show_table


@options.with_capture_options
def identifier(
    data: Annotated[
        list[Path],
        Argument(
            metavar="DATA...", help="Tables of features, lists of captures, or PLAID folders."
        ),
    ],
    out: options.ModelOut,
    method: Annotated[
        str,
        Option(
            metavar="NAME",
            help="kelm, trees, fpca-kelm, or auto for whichever of these validates best; or a "
            "network: fusion, vi-cnn or vi-alexnet.",
        ),
    ] = "auto",
    label: options.Label = None,
    group: options.Group = None,
    features: options.Features = None,
    rated_power: Annotated[
        float | None, Option(metavar="W", help="Leave out rows above this power.")
    ] = None,
    start_from: Annotated[
        Path | None, Option("--from", metavar="FILE", help="A network to add these labels to.")
    ] = None,
    minutes: options.Minutes = None,
    steps: options.Steps = None,
    learning_rate: options.LearningRate = None,
    image: Annotated[
        str | None, Option(metavar="NAME", help="grey, continuous, colour or power.")
    ] = None,
    resolution: Annotated[int | None, Option(help="Cells along each side of the image.")] = None,
    backbone: Annotated[
        str | None, Option(metavar="NAME", help="A timm model in AlexNet's place.")
    ] = None,
    weights: Annotated[
        Path | None, Option(metavar="FILE", help="ImageNet weights to start from.")
    ] = None,
    without: Annotated[
        list[str] | None,
        Option(
            metavar="PART",
            help="Drop from fusion: image, long-term, attention, metric or enhancement.",
        ),
    ] = None,
    priors: Annotated[
        Path | None, Option(metavar="FILE", help="What fusion should look at.")
    ] = None,
    marks: Annotated[
        Path | None, Option(metavar="FILE", help="Explanations that you marked.")
    ] = None,
    seed: options.Seed = 0,
    overwrite: options.Overwrite = False,
    *,
    capture: dict[str, Any],
) -> None:
    """Train an identifier on labelled features or captures."""
    from wattprint.identification.methods.table import METHODS
    from wattprint.models import check_model_path

    check_model_path(out, job="identify", overwrite=overwrite)
    label = label or "label"
    rows = wattprint.read_examples(data, label=label, group=group, **capture)
    model = wattprint.train_identifier(
        rows,
        label=label,
        group=group,
        method=method,
        columns=features,
        rated_w=rated_power,
        minutes=minutes,
        seed=seed,
        progress=True,
        start_from=start_from,
        steps=steps,
        learning_rate=learning_rate,
        image=image,
        resolution=resolution,
        backbone=backbone,
        weights=weights,
        without=without,
        priors=priors,
        marks=marks,
    )
    model.save(out, overwrite=overwrite)
    card = model.card
    _show_scores(card.scores)
    inputs = ", ".join(card.inputs["columns"])
    if METHODS[card.method].needs_waveforms:
        inputs = "waveforms"
    say(f"Wrote {out}: {card.method} for {len(card.classes)} labels, from {inputs}.")


def _show_scores(scores: dict[str, Any]) -> None:
    methods = [
        [name, f"{own['accuracy']:.3f}", f"{own['macro_f1']:.3f}"]
        for name, own in scores["methods"].items()
    ]
    show_table(["Method", "Accuracy", "Macro-F1"], methods)
    say(scores["protocol"])
    candidates = [
        [
            f"{one['strength']}",
            f"{one['accuracy']:.3f}",
            f"{one['accepted_share']:.0%}",
            "chosen" if one["chosen"] else "",
        ]
        for one in scores.get("candidates", [])
    ]
    if candidates:
        show_table(["Enhancement", "Accuracy", "Like your accepted marks", ""], candidates)
