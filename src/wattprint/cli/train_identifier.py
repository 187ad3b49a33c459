"""``wattprint train identifier``."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import wattprint
from wattprint.cli import options
from wattprint.cli.terminal import say, show_table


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
            metavar="NAME", help="kelm, trees, fpca-kelm, or auto for whichever validates best."
        ),
    ] = "auto",
    label: options.Label = None,
    group: options.Group = None,
    features: options.Features = None,
    rated_power: Annotated[
        float | None, Option(metavar="W", help="Leave out rows above this power.")
    ] = None,
    minutes: Annotated[
        float | None, Option(help="With auto, try fewer methods to keep to this time.")
    ] = None,
    seed: options.Seed = 0,
    voltage_scale: options.VoltageScale = None,
    current_scale: options.CurrentScale = None,
    rate: options.Rate = None,
    voltage_channel: options.VoltageChannel = None,
    current_channel: options.CurrentChannel = None,
) -> None:
    """Train an identifier on labelled features or captures."""
    from wattprint.modelfile import check_model_path

    check_model_path(out)
    label = label or "label"
    reading = options.for_captures(
        voltage_scale, current_scale, rate, voltage_channel, current_channel
    )
    rows = wattprint.read_examples(data, label=label, group=group, **reading)
    model = wattprint.train_identifier(
        rows,
        label=label,
        group=group,
        method=method,
        columns=features,
        rated_w=rated_power,
        minutes=minutes,
        seed=seed,
    )
    model.save(out)
    card = model.card
    scores = (
        [name, *(f"{value:.3f}" for value in both.values())]
        for name, both in card.scores["methods"].items()
    )
    show_table(["Method", "Accuracy", "Macro-F1"], scores)
    say(card.scores["protocol"])
    say(
        f"Wrote {out}: {card.method} for {len(card.classes)} labels, "
        f"from {', '.join(card.inputs['columns'])}."
    )
