"""An evaluation's files: the scores, and a page with truth over estimate."""

import json
import math
import os
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from wattprint.disaggregation.training.evaluation import Evaluation
from wattprint.disaggregation.training.scoring import Comparison
from wattprint.metrics.power import SCORE_NAMES
from wattprint.reports.folder import as_csv, write_folder
from wattprint.reports.page import PALETTE, pack_series, render

EVALUATION_FILES = ("scores.csv", "report.html")
_MOST_TRACE_VALUES = 3_000_000
_SHOWN_DAYS = 14


def write_evaluation(
    evaluation: Evaluation, folder: str | os.PathLike[str], *, overwrite: bool = False
) -> None:
    """Write ``scores.csv`` (by home), ``summary.json`` (pooled) and ``report.html``.

    Parameters
    ----------
    evaluation : Evaluation
        From :func:`evaluate` or :func:`leave_one_home_out`.
    folder : str or path
        Where to write them. An earlier evaluation's unedited files are replaced.
    overwrite : bool
        Replace any other files of these names too.

    Examples
    --------
    >>> import pandas as pd
    >>> import wattprint
    >>> evaluation = wattprint.evaluate(wattprint.simulate_home(days=1, seed=0))
    >>> wattprint.write_evaluation(evaluation, "scores")
    >>> pd.read_csv("scores/scores.csv").columns[:4].tolist()
    ['home', 'appliance', 'model', 'mae_w']
    """
    scores = evaluation.scores.reset_index()
    by_home = evaluation.scores_by_home.reset_index()
    homes = [comparison.home for comparison in evaluation.comparisons]
    models = list(evaluation.comparisons[0].estimates)
    traces = []
    for comparison in evaluation.comparisons:
        traces += _traces(comparison, _MOST_TRACE_VALUES // len(homes))
    page = render(
        "evaluation.html",
        score_names=SCORE_NAMES,
        scores=scores.to_dict("records"),
        by_home=by_home.to_dict("records") if len(homes) > 1 else [],
        format_score=format_score,
        warnings=evaluation.warnings,
        homes=homes,
        data={"colours": [*zip(models, cycle(PALETTE))], "traces": traces},
    )
    summary = {
        "wattprint_evaluation": 1,
        "homes": homes,
        "warnings": evaluation.warnings,
        "scores": json.loads(scores.to_json(orient="records", double_precision=4)),
    }
    files = {"scores.csv": as_csv(by_home.round(4)), "report.html": page.encode()}
    write_folder(Path(folder), files, summary, overwrite=overwrite)


def format_score(name: str, value: float | None) -> str:
    if value is None or math.isnan(value):
        return "-"
    return f"{value:.1f}" if name.endswith("mae_w") else f"{value:.3f}"


def _traces(comparison: Comparison, most_values: int) -> list[dict[str, Any]]:
    """For each appliance, the fortnight in which its sub-meter recorded the most energy."""
    traces = []
    for name, truth_w in comparison.truth.items():
        rows = _busiest_rows(truth_w, _SHOWN_DAYS * 86_400 // comparison.step_s)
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


def _busiest_rows(truth_w: pd.Series, length: int) -> slice:
    length = min(length, len(truth_w))
    # A gap counts slightly against a stretch, so that an idle appliance's recorded days win.
    energy = np.cumsum(np.r_[0, truth_w.fillna(-0.001).to_numpy(float)])
    first = int(np.argmax(energy[length:] - energy[:-length]))
    known = first + np.flatnonzero(truth_w.iloc[first : first + length].notna())
    return slice(known[0], known[-1] + 1) if len(known) else slice(first, first + length)
