"""A fleet's files: each meter's totals, the failures, and a page on ownership, use and peak."""

import io
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet

from wattprint.fleet.totals import UNNAMED, MeterTotals, pooled_name
from wattprint.reports.folder import as_csv, write_folder
from wattprint.reports.page import PALETTE, REST, render, title_of

FLEET_FILES = ("summary.parquet", "failures.csv", "report.html")
_SCHEMA = pa.schema(
    {
        **dict.fromkeys(("meter", "appliance", "status"), pa.string()),
        **dict.fromkeys(("energy_kwh", "share", "cost"), pa.float64()),
        "runs": pa.int64(),
        "confidence": pa.float64(),
        "guess": pa.string(),
        **dict.fromkeys(("days", "period_s"), pa.float64()),
        "notes": pa.string(),
    }
)
_PERCENTILES = (10, 25, 50, 75, 90)
_ROWS_AT_ONCE, _FAILURES_SHOWN = 20_000, 20


class _Tally:
    """Sums over meters, and for each part the daily energy of those that have it."""

    def __init__(self) -> None:
        self.meters, self.noted, self.days = 0, 0, 0.0
        self.resolving, self.energy_kwh = Counter[str](), defaultdict[str, float](float)
        self.daily_kwh = defaultdict[str, array](lambda: array("f"))
        self.day_w = defaultdict[str, np.ndarray](lambda: np.zeros(24))
        self.hours_measured = np.zeros(24)

    def add(self, totals: MeterTotals) -> None:
        days, own_kwh = totals.rows[0]["days"], defaultdict[str, float](float)
        self.meters += 1
        self.noted += bool(totals.rows[0]["notes"])
        self.days += days
        for row in totals.rows:
            self.resolving[pooled_name(row["appliance"])] += row["status"] != "not_resolvable"
            if row["status"] == "found":
                own_kwh[pooled_name(row["appliance"])] += row["energy_kwh"]
        for name, kwh in own_kwh.items():
            self.energy_kwh[name] += kwh
            self.daily_kwh[name].append(kwh / days)
        for name, power_w in totals.day_w.items():
            self.day_w[name] += np.nan_to_num(power_w)
        self.hours_measured += ~np.isnan(totals.day_w["unexplained"])

    def summary(self) -> dict[str, Any]:
        last = (UNNAMED, *REST)
        names = sorted(
            self.resolving, key=lambda n: (n in last and 1 + last.index(n), -self.energy_kwh[n])
        )
        day_w = {name: self.day_w[name] / np.maximum(self.hours_measured, 1) for name in names}
        total_w, total_kwh = sum(day_w.values(), np.zeros(24)), sum(self.energy_kwh.values())
        peak, parts = int(total_w.argmax()), {}
        for name in names:
            daily_kwh, among = (
                self.daily_kwh[name],
                self.meters if name == UNNAMED else self.resolving[name],
            )
            parts[name] = {
                "resolvable_in": among,
                "found_in": len(daily_kwh),
                "ownership": round(len(daily_kwh) / among, 4) if among else None,
                "energy_share": round(self.energy_kwh[name] / (total_kwh or 1), 4),
                "peak_share": round(float(day_w[name][peak] / (total_w[peak] or 1)), 4),
                "daily_kwh": np.percentile(np.array(daily_kwh, float), _PERCENTILES)
                .round(4)
                .tolist()
                if daily_kwh
                else None,
                "day_w": day_w[name].round(1).tolist(),
            }
        return {
            "meters": self.meters,
            "meters_with_notes": self.noted,
            "meter_days": round(self.days, 1),
            "energy_kwh": round(total_kwh, 1),
            "peak_hour": peak,
            "peak_w": round(float(total_w[peak]), 1),
            "parts": parts,
        }


def write_fleet(
    results: Iterable[tuple[str, MeterTotals]], failures: Sequence[tuple[str, str]], folder: Path
) -> dict[str, Any]:
    """Write the fleet's files in one pass over the meters, and give its ``summary.json``."""
    tally, buffer, rows = _Tally(), io.BytesIO(), []
    with pyarrow.parquet.ParquetWriter(buffer, _SCHEMA, compression="zstd") as writer:
        for meter, totals in results:
            tally.add(totals)
            rows += [{"meter": meter, **row} for row in totals.rows]
            if len(rows) >= _ROWS_AT_ONCE:
                writer.write_table(pa.Table.from_pylist(rows, _SCHEMA))
                rows = []
        writer.write_table(pa.Table.from_pylist(rows, _SCHEMA))
    summary = {"wattprint_fleet": 1, "failures": len(failures), **tally.summary()}
    parts = [
        {"name": name, "title": title_of(name), "colour": colour, **part} | REST.get(name, {})
        for (name, part), colour in zip(summary["parts"].items(), cycle(PALETTE))
    ]
    page = render(
        "fleet.html", summary=summary, parts=parts, failures=failures[:_FAILURES_SHOWN], data=parts
    )
    listed = as_csv(pd.DataFrame(failures, columns=["meter", "error"], dtype=str))
    write_folder(
        folder,
        dict(zip(FLEET_FILES, (buffer.getvalue(), listed, page.encode()), strict=True)),
        summary,
    )
    return summary
