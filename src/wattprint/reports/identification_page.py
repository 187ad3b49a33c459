"""The files that hold an identification, and those of an identifier's evaluation."""

import json
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from wattprint.identification.pipeline import Identification
from wattprint.identification.signal.cycles import HIGHEST_HARMONIC
from wattprint.identification.signal.signatures import Signatures, wave_of
from wattprint.io.tables.options import PathLike
from wattprint.metrics.labels import LabelEvaluation
from wattprint.reports.folder import as_csv, write_folder
from wattprint.reports.page import render

IDENTIFICATION_FILES = ("appliances.csv", "report.html")
LABEL_EVALUATION_FILES = ("confusion.csv", "report.html")
_DIGITS = {"time_s": 3, "delta_w": 1, "delta_var": 1, "confidence": 3}
_MOST_SHOWN = 500
_MOST_TRACE_POINTS = 20_000


def write_identification(
    result: Identification, folder: PathLike, *, simulated: bool = False, overwrite: bool = False
) -> dict[str, Any]:
    """Write ``appliances.csv``, ``summary.json`` and ``report.html``.

    Parameters
    ----------
    result
        From :func:`wattprint.identify_in_detail`.
    folder
        Where to write. It is made if need be.
    simulated
        Mark the result as a simulation's, so that it and a real one never replace each other.
    overwrite
        Replace files that are not an earlier identification's, or that have been edited.

    Returns
    -------
    dict
        The summary.

    Examples
    --------
    >>> import wattprint
    >>> capture, _ = wattprint.simulate_capture(["kettle"], runs=1)
    >>> result = wattprint.identify_in_detail(capture)
    >>> wattprint.write_identification(result, "result")["labels"]
    {'unknown': 2}
    """
    appliances = result.appliances
    signatures = result.signatures
    summary = {
        "wattprint_identification": 1,
        "source": result.source,
        "simulated": simulated,
        "rows": len(appliances),
        "labels": dict(Counter(appliances["label"]).most_common()),
        "assumptions": result.assumptions,
        "model": {"method": result.card.method, "scores": result.card.scores},
    }
    if signatures:
        capture = signatures.capture
        summary |= {
            "duration_s": capture.duration_s,
            "rate_hz": capture.rate_hz,
            "mains_hz": capture.mains_hz,
        }
    data: dict[str, Any] = {"rows": _shown_rows(result)}
    if signatures:
        data |= _waves(signatures)
    files = {
        "appliances.csv": as_csv(appliances.round(_DIGITS)),
        "report.html": render("identification.html", summary=summary, data=data).encode(),
    }
    write_folder(Path(folder), files, summary, overwrite=overwrite)
    return summary


def write_label_evaluation(
    evaluation: LabelEvaluation, folder: PathLike, *, overwrite: bool = False
) -> None:
    """Write an identifier's scores as ``confusion.csv``, ``summary.json`` and ``report.html``.

    Parameters
    ----------
    evaluation
        From :func:`wattprint.evaluate_identifier` or :func:`wattprint.leave_one_group_out`.
    folder
        Where to write. It is made if need be.
    overwrite
        Replace files that are not an earlier evaluation's, or that have been edited.

    Examples
    --------
    >>> from pathlib import Path
    >>> import wattprint
    >>> capture, _ = wattprint.simulate_capture(["kettle"], runs=1)
    >>> rows = wattprint.measure_events(capture).assign(label="heater")
    >>> wattprint.write_label_evaluation(wattprint.evaluate_identifier(rows), "scores")
    >>> print(Path("scores/confusion.csv").read_text())
    true,heater,unknown
    heater,0,2
    <BLANKLINE>
    """
    counts = evaluation.confusion
    summary = {"wattprint_evaluation": 1, **evaluation.summary()}
    page = render("confusion.html", summary=summary, counts=counts, data={}, charts=False)
    files = {
        "confusion.csv": as_csv(counts.reset_index(allow_duplicates=True)),
        "report.html": page.encode(),
    }
    write_folder(Path(folder), files, summary, overwrite=overwrite)


def _shown_rows(result: Identification) -> list[dict[str, Any]]:
    """The first rows, each with its three likeliest names."""
    shown = result.appliances.head(_MOST_SHOWN)
    rows = json.loads(shown.to_json(orient="records", double_precision=3))
    for place, row in enumerate(rows):
        likeliest = result.probabilities.iloc[place].dropna().nlargest(3)
        row["names"] = list(likeliest.round(3).items())
    return rows


def _waves(signatures: Signatures) -> dict[str, Any]:
    trace = signatures.trace
    starts = np.arange(0, len(trace.begins), len(trace.begins) // _MOST_TRACE_POINTS + 1)
    power_w = np.add.reduceat(trace.power_w, starts) / np.diff(starts, append=len(trace.begins))
    voltage = signatures.voltage[:_MOST_SHOWN]
    current = signatures.current[:_MOST_SHOWN]
    return {
        "timeS": (trace.begins[starts] / signatures.capture.rate_hz).round(3).tolist(),
        "powerW": power_w.round(1).tolist(),
        "voltage": wave_of(voltage)[:, ::2].round(1).tolist(),
        "current": wave_of(current)[:, ::2].round(4).tolist(),
        "harmonics": (np.abs(current[:, 1 : HIGHEST_HARMONIC + 1]) / np.sqrt(2)).round(4).tolist(),
    }
