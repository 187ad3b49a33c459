"""The files that hold an identification, and those of an identifier's evaluation."""

import json
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from wattprint.identification.pipeline import Identification
from wattprint.identification.signal.cycles import HIGHEST_HARMONIC
from wattprint.identification.signal.signatures import Signatures, wave_of
from wattprint.metrics.labels import LabelEvaluation
from wattprint.reports.folder import as_csv, write_folder
from wattprint.reports.page import render

IDENTIFICATION_FILES = ("appliances.csv", "report.html")
LABEL_EVALUATION_FILES = ("confusion.csv", "report.html")
_MOST_SHOWN, _MOST_TRACE_POINTS = 500, 20_000


def write_identification(result: Identification, folder: Path) -> dict[str, Any]:
    """Write ``appliances.csv``, ``summary.json`` and ``report.html``, and return the summary."""
    appliances, signatures = result.appliances, result.signatures
    summary = {
        "wattprint_identification": 1,
        "source": result.source,
        "rows": len(appliances),
        "labels": dict(Counter(appliances["label"]).most_common()),
        "assumptions": signatures.assumptions if signatures else [],
        "model": {"method": result.card.method, "scores": result.card.scores},
    }
    if signatures:
        capture = signatures.capture
        summary |= {
            "duration_s": capture.duration_s,
            "rate_hz": capture.rate_hz,
            "mains_hz": capture.mains_hz,
        }
    rows = json.loads(appliances.head(_MOST_SHOWN).to_json(orient="records", double_precision=3))
    for row, (_, chances) in zip(rows, result.chances.head(_MOST_SHOWN).iterrows(), strict=True):
        row["names"] = list(chances.dropna().nlargest(3).round(3).items())
    data = {"rows": rows, **(_waves(signatures) if signatures else {})}
    contents = (
        as_csv(appliances.round({"time_s": 3, "delta_w": 1, "delta_var": 1, "confidence": 3})),
        render("identification.html", summary=summary, data=data).encode(),
    )
    write_folder(folder, dict(zip(IDENTIFICATION_FILES, contents, strict=True)), summary)
    return summary


def write_label_evaluation(evaluation: LabelEvaluation, folder: Path) -> None:
    """Write ``confusion.csv``, ``summary.json`` and ``report.html``."""
    counts, summary = evaluation.confusion, {"wattprint_evaluation": 1, **evaluation.summary()}
    page = render("confusion.html", summary=summary, counts=counts, data={}, charts=False)
    contents = (as_csv(counts.reset_index(allow_duplicates=True)), page.encode())
    write_folder(folder, dict(zip(LABEL_EVALUATION_FILES, contents, strict=True)), summary)


def _waves(signatures: Signatures) -> dict[str, Any]:
    trace = signatures.trace
    starts = np.arange(0, len(trace.begins), len(trace.begins) // _MOST_TRACE_POINTS + 1)
    power_w = np.add.reduceat(trace.power_w, starts) / np.diff(starts, append=len(trace.begins))
    voltage, current = signatures.voltage[:_MOST_SHOWN], signatures.current[:_MOST_SHOWN]
    return {
        "timeS": (trace.begins[starts] / signatures.capture.rate_hz).round(3).tolist(),
        "powerW": power_w.round(1).tolist(),
        "voltage": wave_of(voltage)[:, ::2].round(1).tolist(),
        "current": wave_of(current)[:, ::2].round(4).tolist(),
        "harmonics": (np.abs(current[:, 1 : HIGHEST_HARMONIC + 1]) / np.sqrt(2)).round(4).tolist(),
    }
