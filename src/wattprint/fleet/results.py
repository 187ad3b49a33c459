"""A fleet's files: each meter's totals, the failures, the summary and the page."""

import io
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet

from wattprint.fleet.summary import FleetSums
from wattprint.fleet.totals import MeterTotals
from wattprint.reports.fleet_page import fleet_page
from wattprint.reports.folder import as_csv, write_folder

FLEET_FILES = ("summary.parquet", "failures.csv", "report.html")
_SUMMARY_FORMAT = 1
_ROWS_AT_ONCE = 20_000
_SCHEMA = pa.schema(
    {
        "meter": pa.string(),
        "appliance": pa.string(),
        "status": pa.string(),
        "energy_kwh": pa.float64(),
        "share": pa.float64(),
        "cost": pa.float64(),
        "runs": pa.int64(),
        "confidence": pa.float64(),
        "guess": pa.string(),
        "days": pa.float64(),
        "period_s": pa.float64(),
        "notes": pa.string(),
        "range_kwh": pa.list_(pa.float64()),
        "solar_estimated": pa.bool_(),
        "hidden_by": pa.string(),
    }
)


def write_fleet(
    results: Iterable[tuple[str, MeterTotals]],
    failures: Sequence[tuple[str, str]],
    folder: Path,
    *,
    overwrite: bool,
) -> dict[str, Any]:
    """Write the fleet's files in one pass over the meters, and give its ``summary.json``."""
    sums = FleetSums()
    parquet = io.BytesIO()
    with pyarrow.parquet.ParquetWriter(parquet, _SCHEMA, compression="zstd") as writer:
        rows = []
        for meter, totals in results:
            sums.add(totals)
            rows += [{"meter": meter, **row} for row in totals.rows]
            if len(rows) >= _ROWS_AT_ONCE:
                writer.write_table(pa.Table.from_pylist(rows, _SCHEMA))
                rows = []
        writer.write_table(pa.Table.from_pylist(rows, _SCHEMA))
    summary = {"wattprint_fleet": _SUMMARY_FORMAT, "failures": len(failures), **sums.summary()}
    files = {
        "summary.parquet": parquet.getvalue(),
        "failures.csv": as_csv(pd.DataFrame(failures, columns=["meter", "error"], dtype=str)),
        "report.html": fleet_page(summary, failures).encode(),
    }
    write_folder(folder, files, summary, overwrite=overwrite)
    return summary
