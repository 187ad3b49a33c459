"""Speed of the main job beside its baselines, in one run: ``python -m benchmarks.speed PART``."""

import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

import wattprint
from benchmarks.common import best_seconds, main, print_table, run_process
from recipes.shared_data import read_columns
from wattprint.disaggregation.inputs.meter import Meter
from wattprint.disaggregation.methods.chunks import plan_chunks, run_chunks
from wattprint.disaggregation.methods.loading import estimator_for

READ_CSV = "import pandas, sys; pandas.read_csv(sys.argv[1], parse_dates=['timestamp'])"


def inference() -> None:
    """30 s slots a second for five appliances, both on ONNX Runtime and on every core."""
    year = read_columns("ukdale_1").loc["2015", "aggregate"]
    # A network's speed does not depend on what it has learnt.
    rival = wattprint.train_disaggregator(
        wattprint.simulate_home(), method="seq2point", steps=1, validate=False
    )

    def rates(model: wattprint.Model, days: int) -> tuple[float, float]:
        readings = year.iloc[: days * 14_400]
        estimator, meter = estimator_for(model), Meter.of(readings)
        grids = plan_chunks(meter, estimator.chunk_slots)
        one_pass = best_seconds(
            lambda: list(run_chunks(estimator, meter, grids, np.full(5, np.nan)))
        )
        whole = best_seconds(partial(wattprint.disaggregate, readings, model=model))
        return len(readings) / 5 / one_pass, len(readings) / 5 / whole

    ours, theirs = rates(wattprint.load_model(), 365), rates(rival, 11)
    rows = (
        [title, f"{our:,.0f}", f"{their:,.0f}", f"{our / their:.0f}x"]
        for title, our, their in zip(
            ("one pass", "all of disaggregate()"), ours, theirs, strict=True
        )
    )
    print_table(["slots a second", "default", "seq2point", "ratio"], rows)


def whole_job() -> None:
    """A 6 s CSV to the four files, as a process and through the API, beside a bare read."""
    meter = read_columns("ukdale_1")["aggregate"]
    spans = {"a day": "2016-02-03", "a month": "2016-05", "a year (2015)": "2015"}
    with tempfile.TemporaryDirectory() as folder:
        path, out = Path(folder) / "meter.csv", Path(folder) / "result"

        def row(title: str) -> list[str]:
            meter.loc[spans[title]].to_csv(path)
            bare = min(run_process(sys.executable, "-c", READ_CSV, path) for _ in range(5))
            command = (
                sys.executable,
                "-m",
                "wattprint",
                "disaggregate",
                path,
                "--tz",
                "Europe/London",
                "--out",
                out,
            )
            seconds, megabytes = min(run_process(*command) for _ in range(5))
            warm = best_seconds(
                lambda: wattprint.write_results(
                    wattprint.disaggregate(wattprint.read_meter(path)), out
                )
            )
            page = (out / "report.html").stat().st_size / 1e6
            return [
                title,
                *(f"{s:.2f}" for s in (bare[0], seconds, seconds / bare[0], warm)),
                f"{megabytes:.0f}",
                f"{page:.1f}",
            ]

        headings = [
            "",
            "read_csv (s)",
            "command (s)",
            "ratio",
            "warm API (s)",
            "peak MB",
            "report MB",
        ]
        print_table(headings, map(row, spans))


if __name__ == "__main__":
    main(inference, whole_job)
