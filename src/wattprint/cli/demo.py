"""``wattprint demo``."""

from pathlib import Path
from typing import Annotated

from typer import Option

import wattprint
from wattprint.cli import options
from wattprint.cli.identify import show_identification
from wattprint.cli.terminal import say, show_summary


def demo(
    out: options.Folder = Path("wattprint-demo"),
    days: Annotated[int, Option(min=1, max=366, help="Days to simulate.")] = 14,
    seed: options.Seed = 0,
    price: options.Price = 0.3,
    currency: options.Currency = "",
    waveforms: Annotated[
        bool, Option("--waveforms", help="Name the loads in simulated voltage and current instead.")
    ] = False,
    overwrite: options.Overwrite = False,
) -> None:
    """Disaggregate a simulated home and compare with its truth."""
    from wattprint.timeseries.timeline import resample

    if waveforms:
        return _waveform_demo(out, seed)
    home = wattprint.simulate_home(days=days, seed=seed)
    meter = home["aggregate"]
    meter.attrs["source"] = "A simulated home"
    breakdown = wattprint.disaggregate(meter)
    truth = home.apply(resample, period_s=breakdown.grid.step_s)
    summary = wattprint.write_results(
        breakdown, out, price=price, currency=currency, truth=truth, overwrite=overwrite
    )
    return show_summary(summary, out)


def _waveform_demo(out: Path, seed: int) -> None:
    """Learn six types from other brands, and name them in a capture where they overlap."""
    import pandas as pd

    from wattprint.identification.examples import event_rows
    from wattprint.identification.pipeline import examine
    from wattprint.reports.identification_page import write_identification

    kinds = ("fridge", "laptop", "dimmed_lamp", "hair_dryer", "vacuum", "kettle")
    rows = pd.concat(
        event_rows(wattprint.simulate_capture([kind], brand=brand, runs=1)[0], waveforms=False)[
            0
        ].assign(label=kind, brand=brand)
        for kind in kinds
        for brand in range(seed + 1, seed + 9)
    )
    model = wattprint.train_identifier(rows, group="brand", method="kelm")
    capture, truth = wattprint.simulate_capture(kinds, brand=seed, runs=1, seed=seed)
    result = examine(capture, model)
    show_identification(result, write_identification(result, out), out)
    named = pd.merge_asof(truth, result.appliances, on="time_s", direction="nearest", tolerance=1)
    right = (named["label_x"] == named["label_y"]).sum()
    say(f"Simulated: {right} of {len(truth)} switchings were named rightly, from other brands.")
