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
    if waveforms:
        _waveform_demo(out, seed, overwrite)
        return
    from wattprint.reports.folder import check_folder
    from wattprint.reports.results import RESULT_FILES
    from wattprint.timeseries.timeline import resample

    check_folder(out, RESULT_FILES, simulated=True, overwrite=overwrite)
    home = wattprint.simulate_home(days=days, seed=seed)
    meter = home["aggregate"]
    meter.attrs["source"] = "A simulated home"
    breakdown = wattprint.disaggregate(meter)
    truth = home.apply(resample, period_s=breakdown.grid.step_s)
    summary = wattprint.write_results(
        breakdown, out, price=price, currency=currency, truth=truth, overwrite=overwrite
    )
    show_summary(summary, out)


def _waveform_demo(out: Path, seed: int, overwrite: bool) -> None:
    """Learn six types from other brands, and name them in a capture where they overlap."""
    import pandas as pd

    from wattprint.reports.folder import check_folder
    from wattprint.reports.identification_page import IDENTIFICATION_FILES

    check_folder(out, IDENTIFICATION_FILES, simulated=True, overwrite=overwrite)
    kinds = ("fridge", "laptop", "dimmed_lamp", "hair_dryer", "vacuum", "kettle")
    examples = []
    for kind in kinds:
        for brand in range(seed + 1, seed + 9):
            alone, _ = wattprint.simulate_capture([kind], brand=brand, runs=1)
            events = wattprint.measure_events(alone, waveforms=False)
            examples.append(events.assign(label=kind, brand=brand))
    model = wattprint.train_identifier(pd.concat(examples), group="brand", method="kelm")
    capture, truth = wattprint.simulate_capture(kinds, brand=seed, runs=1, seed=seed)
    result = wattprint.identify_in_detail(capture, model=model)
    summary = wattprint.write_identification(result, out, simulated=True, overwrite=overwrite)
    show_identification(result, summary, out)
    named = pd.merge_asof(truth, result.appliances, on="time_s", direction="nearest", tolerance=1)
    right = (named["label_x"] == named["label_y"]).sum()
    say(f"Simulated: {right} of {len(truth)} switchings were named rightly, from other brands.")
