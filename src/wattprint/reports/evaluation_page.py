"""An evaluation's files: the scores, and a page with truth over estimate."""

import json
import math
import os
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np

from wattprint.disaggregation.training.evaluation import Evaluation
from wattprint.disaggregation.training.scoring import Comparison
from wattprint.metrics.power import SCORE_NAMES
from wattprint.reports.folder import as_csv, write_folder
from wattprint.reports.page import PALETTE, pack_series, render

EVALUATION_FILES = ("scores.csv", "report.html")
_MOST_TRACE_VALUES = 3_000_000
_SHOWN_DAYS = 14


def write_evaluation(evaluation: Evaluation, folder: str | os.PathLike[str]) -> None:
    """Write ``scores.csv`` (by home), ``summary.json`` (pooled) and ``report.html``."""
    scores, by_home = evaluation.scores.reset_index(), evaluation.scores_by_home.reset_index()
    models = list(evaluation.comparisons[0].estimates)
    budget = _MOST_TRACE_VALUES // len(evaluation.comparisons)
    page = render(
        "evaluation.html",
        score_names=SCORE_NAMES,
        scores=scores.to_dict("records"),
        by_home=by_home.to_dict("records") if len(evaluation.comparisons) > 1 else [],
        format_score=format_score,
        warnings=evaluation.warnings,
        homes=[one.home for one in evaluation.comparisons],
        data={
            "colours": [*zip(models, cycle(PALETTE))],
            "traces": [trace for one in evaluation.comparisons for trace in _traces(one, budget)],
        },
    )
    summary = {
        "wattprint_evaluation": 1,
        "homes": [one.home for one in evaluation.comparisons],
        "warnings": evaluation.warnings,
        "scores": json.loads(scores.to_json(orient="records", double_precision=4)),
    }
    contents = (as_csv(by_home.round(4)), page.encode())
    write_folder(Path(folder), dict(zip(EVALUATION_FILES, contents, strict=True)), summary)


def format_score(name: str, value: float | None) -> str:
    return "-" if value is None or math.isnan(value) else f"{value:.{1 if name == 'mae_w' else 3}f}"


def _traces(comparison: Comparison, most_values: int) -> list[dict[str, Any]]:
    """For each appliance, the fortnight in which its sub-meter recorded the most energy."""
    traces = []
    for name, truth_w in comparison.truth.items():
        length = min(_SHOWN_DAYS * 86_400 // comparison.step_s, len(truth_w))
        energy = np.cumsum(np.r_[0, truth_w.fillna(-0.001).to_numpy(float)])
        first = int(np.argmax(energy[length:] - energy[:-length]))
        known = first + np.flatnonzero(truth_w.iloc[first : first + length].notna())
        rows = slice(known[0], known[-1] + 1) if len(known) else slice(first, first + length)
        models = [label for label, estimate in comparison.estimates.items() if name in estimate]
        series_w = [truth_w, *(comparison.estimates[label][name] for label in models)]
        packed = pack_series(
            truth_w.index[rows],
            comparison.step_s,
            [power_w.to_numpy()[rows] for power_w in series_w],
            max(most_values // len(comparison.truth.columns), 1000),
        )
        traces.append({"title": f"{comparison.home}: {name}", "models": models, "series": packed})
    return traces
