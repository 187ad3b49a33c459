"""A fleet's rate and memory beside a warm loop: ``python -m benchmarks.fleet PART``."""

import os
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
import psutil
import pyarrow as pa

import wattprint
from benchmarks.common import main, print_table
from recipes.shared_data import read_columns
from wattprint.timeseries.timeline import resample


def _months(period_s: int) -> list[pd.Series]:
    """Real 30-day stretches of three homes."""
    homes = (read_columns(name)["aggregate"] for name in ("ukdale_1", "refit_2", "refit_20"))
    length = 30 * 86_400 // period_s
    means = [resample(home.loc["2014":"2015"].dropna(), period_s).round() for home in homes]
    months = (home.iloc[at : at + length] for home in means for at in range(0, len(home), length))
    return [month.dropna() for month in months if month.count() > 0.9 * length]


def _fill(folder: Path, originals: list[Path], count: int) -> Path:
    folder.mkdir()
    for number in range(count):
        os.link(originals[number % len(originals)], folder / f"{number}.csv")
    return folder


def _run(location: Path, out: Path, workers: int) -> tuple[float, float, float]:
    """Seconds for the whole command, and the peak MB of the client and of its largest worker."""
    command = ["-m", "wattprint", "fleet", location, "--out", out, "--workers", str(workers)]
    started, peaks = time.perf_counter(), [0.0, 0.0]
    with Path(os.devnull).open("w") as quiet:
        process = psutil.Popen([sys.executable, *command], stdout=quiet, stderr=quiet)
        while process.poll() is None:
            try:
                own, *others = (p.memory_info().rss / 2**20 for p in (process, *process.children()))
                peaks = [max(peaks[0], own), max([peaks[1], *others])]
            except psutil.Error:
                pass
            time.sleep(0.2)
    assert process.returncode == 0
    return time.perf_counter() - started, peaks[0], peaks[1]


def _warm_loop_s(paths: list[Path]) -> float:
    """A meter's seconds on one core."""
    pa.set_cpu_count(1)
    for _ in range(2):
        started = time.perf_counter()
        for path in paths:
            wattprint.summarise(wattprint.disaggregate(wattprint.read_flows(path)))
    return (time.perf_counter() - started) / len(paths)


def scaling(period_s: str = "30", count: str = "1000") -> None:
    """A folder of CSV files on one worker and on two, and the same as one Parquet data set."""
    months, many = _months(int(period_s)), int(count)
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        originals = [scratch / f"{number}.csv" for number in range(len(months))]
        for month, path in zip(months, originals, strict=True):
            month.to_csv(path)
        few, folder = (_fill(scratch / str(n), originals, n) for n in (many // 10, many))
        (scratch / "set").mkdir()
        for first in range(0, many, batch := many // 40):
            rows = pd.concat(
                {str(n): months[n % len(months)] for n in range(first, first + batch)},
                names=["meter_id"],
            )
            rows.reset_index().to_parquet(scratch / "set" / f"{first}.parquet")
        loop_s = _warm_loop_s(originals)
        print(f"{len(months)} different months; a warm loop takes {1000 * loop_s:.1f} ms a meter\n")

        def row(title: str, location: Path, meters: int, workers: int, out: str) -> list[str]:
            seconds, client_mb, worker_mb = _run(location, scratch / out, workers)
            cost = seconds * workers / meters / loop_s
            return [
                title,
                f"{meters:,}",
                str(workers),
                f"{seconds:.1f}",
                f"{cost:.2f}",
                f"{client_mb:.0f}",
                f"{worker_mb:.0f}",
            ]

        runs = [
            ("Files", folder, many, 1, "a"),
            ("Files", folder, many, 2, "b"),
            ("Files", few, many // 10, 2, "c"),
            ("Files, all unchanged", folder, many, 2, "b"),
            ("Data set", scratch / "set", many, 2, "d"),
        ]
        print_table(
            [
                "Input",
                "Meters",
                "Workers",
                "Seconds",
                "Cost against the loop",
                "Client MB",
                "Worker MB",
            ],
            (row(*one) for one in runs),
        )


if __name__ == "__main__":
    main(scaling)
