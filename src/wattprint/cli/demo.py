"""``wattprint demo``."""

from pathlib import Path
from typing import Annotated

from typer import Option

import wattprint
from wattprint.cli import options
from wattprint.cli.terminal import show_summary


def demo(
    out: options.Folder = Path("wattprint-demo"),
    days: Annotated[int, Option(min=1, max=366, help="Days to simulate.")] = 14,
    seed: options.Seed = 0,
    price: options.Price = 0.3,
    currency: options.Currency = "",
) -> None:
    """Disaggregate a simulated home and compare with its truth."""
    from wattprint.recordings.timeline import resample

    home = wattprint.simulate_home(days=days, seed=seed)
    meter = home["aggregate"]
    meter.attrs["source"] = "A simulated home"
    breakdown = wattprint.disaggregate(meter)
    truth = home.apply(resample, period_s=breakdown.grid.step_s)
    summary = wattprint.write_results(breakdown, out, price=price, currency=currency, truth=truth)
    show_summary(summary, out)
