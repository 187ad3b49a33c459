"""The four files that hold a breakdown."""

import io
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet

from wattprint.billing.summary import summarise
from wattprint.disaggregation.pipeline import Breakdown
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
) -> dict[str, Any]:
    """Write ``power.parquet``, ``runs.csv``, ``summary.json`` and ``report.html``.

    ``price`` and ``truth`` are as in :func:`wattprint.summarise`, whose result is returned.
    ``currency`` is a sign to put before costs.
    """
    with ThreadPoolExecutor(1) as pool:
        parquet = pool.submit(_as_parquet, breakdown.power)
        summary = summarise(breakdown, price=price, truth=truth)
        summary["currency"] = currency or summary["currency"]
        runs = as_csv(breakdown.runs.round({"energy_kwh": 4, "peak_w": 0, "confidence": 2}))
        page = home_page(breakdown, summary, truth).encode()
        contents = (parquet.result(), runs, page)
    write_folder(Path(folder), dict(zip(RESULT_FILES, contents, strict=True)), summary)
    return summary


def _as_parquet(power: pd.DataFrame) -> bytes:
    columns = {
        name: pa.array(w, mask=np.isnan(w)) for name in power for w in [power[name].to_numpy()]
    }
    buffer = io.BytesIO()
    pyarrow.parquet.write_table(
        pa.table({"timestamp": pa.array(power.index), **columns}),
        buffer,
        compression="zstd",
        use_dictionary=False,
        column_encoding={"timestamp": "DELTA_BINARY_PACKED"},
    )
    return buffer.getvalue()
