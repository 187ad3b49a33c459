"""The four files that hold a breakdown."""

import io
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet

from wattprint.billing.summary import summarise
from wattprint.disaggregation.result import Breakdown
from wattprint.reports.folder import as_csv, write_folder
from wattprint.reports.home_page import home_page

RESULT_FILES = ("power.parquet", "runs.csv", "report.html")


def write_results(
    breakdown: Breakdown,
    folder: str | os.PathLike[str],
    *,
    price: float | None = None,
    currency: str = "",
    truth: pd.DataFrame | None = None,
    overwrite: bool = False,
) -> dict[str, Any]:
    """Write ``power.parquet``, ``runs.csv``, ``summary.json`` and ``report.html``.

    Parameters
    ----------
    breakdown, price, truth
        As for :func:`summarise`.
    folder
        Where to write. It may hold an earlier, unedited result.
    currency
        A sign to put before costs.
    overwrite
        Replace any other files that are in the way.

    Returns
    -------
    dict
        The summary.

    Examples
    --------
    >>> import os, wattprint
    >>> breakdown = wattprint.disaggregate(wattprint.simulate_home(days=1)["aggregate"])
    >>> summary = wattprint.write_results(breakdown, "result", price=0.3)
    >>> sorted(os.listdir("result"))
    ['power.parquet', 'report.html', 'runs.csv', 'summary.json']
    """
    with ThreadPoolExecutor(1) as pool:
        parquet = pool.submit(_as_parquet, breakdown.power)
        summary = summarise(breakdown, price=price, truth=truth)
        summary["currency"] = currency or summary["currency"]
        runs = as_csv(breakdown.runs.round({"energy_kwh": 4, "peak_w": 0, "confidence": 2}))
        page = home_page(breakdown, summary, truth).encode()
        contents = (parquet.result(), runs, page)
    write_folder(
        Path(folder), dict(zip(RESULT_FILES, contents, strict=True)), summary, overwrite=overwrite
    )
    return summary


def _as_parquet(power: pd.DataFrame) -> bytes:
    columns = {name: pa.array(w.to_numpy(), from_pandas=True) for name, w in power.items()}
    buffer = io.BytesIO()
    pyarrow.parquet.write_table(
        pa.table({"timestamp": pa.array(power.index), **columns}),
        buffer,
        compression="zstd",
        use_dictionary=False,
        column_encoding={"timestamp": "DELTA_BINARY_PACKED"},
    )
    return buffer.getvalue()
