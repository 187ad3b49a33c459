"""The files and reports that come of classifying and clustering curves."""

import io
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from wattprint.classification.columns import groups_of, labels_of, source_of, split_curves
from wattprint.classification.methods.training_set import JOB
from wattprint.errors import WattprintError
from wattprint.metrics.labels import LabelEvaluation
from wattprint.models import ModelLike, load_model
from wattprint.reports.csv_file import write_csv
from wattprint.reports.curves_page import CurvesPage
from wattprint.reports.folder import as_csv

if TYPE_CHECKING:  # it imports scikit-learn
    from wattprint.classification.training import TrainedClassifier

# What the overwrite rule knows each output by.
CURVE_FILES = ("report.html",)
CLUSTER_FILES = ("curves.parquet", "labels.csv", "report.html")
LABELS_KIND = "labels"


def write_labels(
    answers: pd.DataFrame,
    curves: pd.DataFrame,
    path: str | os.PathLike[str],
    *,
    group: str | None = None,
    overwrite: bool = False,
) -> None:
    """Write the CSV file of ``wattprint classify``: each answer after what describes it.

    Parameters
    ----------
    answers : pandas.DataFrame
        From :func:`classify`.
    curves : pandas.DataFrame
        The curves that it was given.
    path : path
        The file to write.
    group : str, optional
        The ``group`` that it was given.
    overwrite : bool
        Replace files that are not Wattprint's own, unedited, from the same job.

    Examples
    --------
    >>> import numpy as np
    >>> import pandas as pd
    >>> import wattprint
    >>> peaks = np.repeat([8, 19], 10)
    >>> noise = np.random.default_rng(0).uniform(0, 0.2, (20, 24))
    >>> values = np.exp(-((np.arange(24) - peaks[:, None]) ** 2) / 8) + noise
    >>> curves = pd.DataFrame(values).add_prefix("h")
    >>> curves["label"] = np.where(peaks == 8, "bakery", "home")
    >>> answers = wattprint.classify(curves, wattprint.train_classifier(curves, method="svm"))
    >>> wattprint.write_labels(answers, curves, "labels.csv")
    >>> pd.read_csv("labels.csv").columns.tolist()
    ['label', 'confidence', 'note']
    """
    table = answers
    if not group:
        _check_same_rows(answers, curves)
        about, _ = split_curves(curves)
        kept = about[[name for name in about if str(name).lower() not in answers]]
        table = pd.concat([kept, answers], axis=1)
    write_csv(table.round({"confidence": 3}), Path(path), kind=LABELS_KIND, overwrite=overwrite)


def write_labels_report(
    answers: pd.DataFrame,
    curves: pd.DataFrame,
    folder: str | os.PathLike[str],
    *,
    group: str | None = None,
    model: ModelLike | None = None,
    overwrite: bool = False,
) -> dict[str, Any]:
    """Write ``report.html``, with each class's typical curve, and ``summary.json``.

    Parameters
    ----------
    answers : pandas.DataFrame
        From :func:`classify`.
    curves : pandas.DataFrame
        The curves that it was given.
    folder : path
        Where to write. It is made if need be.
    group : str, optional
        The ``group`` that it was given.
    model : Model or path, optional
        The classifier, to draw recurrence plots with its settings.
    overwrite : bool
        Replace files that are not Wattprint's own, unedited, from the same job.

    Returns
    -------
    dict
        What ``summary.json`` holds.

    Examples
    --------
    >>> import numpy as np
    >>> import pandas as pd
    >>> import wattprint
    >>> peaks = np.repeat([8, 19], 10)
    >>> noise = np.random.default_rng(0).uniform(0, 0.2, (20, 24))
    >>> values = np.exp(-((np.arange(24) - peaks[:, None]) ** 2) / 8) + noise
    >>> curves = pd.DataFrame(values).add_prefix("h")
    >>> curves["label"] = np.where(peaks == 8, "bakery", "home")
    >>> answers = wattprint.classify(curves, wattprint.train_classifier(curves, method="svm"))
    >>> wattprint.write_labels_report(answers, curves, "classes")["labels"]
    {'bakery': 10, 'home': 10}
    """
    card = None if model is None else load_model(model, job=JOB).card
    about, days = split_curves(curves, card)
    labels = answers["label"]
    if group:
        owners, ids = groups_of(about, group)
        by_customer = labels.set_axis(answers.iloc[:, 0]).reindex(ids)
        labels = by_customer.reset_index(drop=True).reindex(owners)
    else:
        _check_same_rows(answers, curves)
    settings = card.settings if card else {}
    page = CurvesPage("Classes", source_of(curves), _notes(curves), days.values, labels, settings)
    return page.write(Path(folder), overwrite=overwrite)


def write_clusters(
    labels: pd.Series,
    curves: pd.DataFrame,
    folder: str | os.PathLike[str],
    *,
    overwrite: bool = False,
) -> dict[str, Any]:
    """Write ``curves.parquet`` to train on, ``labels.csv``, ``report.html`` and ``summary.json``.

    Parameters
    ----------
    labels : pandas.Series
        From :func:`cluster_curves`. They take the place of any column ``label``, which is kept as
        ``earlier_label``.
    curves : pandas.DataFrame
        The curves that it was given.
    folder : path
        Where to write. It is made if need be.
    overwrite : bool
        Replace files that are not Wattprint's own, unedited, from the same job.

    Returns
    -------
    dict
        What ``summary.json`` holds.

    Examples
    --------
    >>> import numpy as np
    >>> import pandas as pd
    >>> import wattprint
    >>> peaks = np.repeat([8, 19], 10)
    >>> noise = np.random.default_rng(0).uniform(0, 0.2, (20, 24))
    >>> values = np.exp(-((np.arange(24) - peaks[:, None]) ** 2) / 8) + noise
    >>> curves = pd.DataFrame(values).add_prefix("h")
    >>> shapes = wattprint.cluster_curves(curves, clusters=2)
    >>> wattprint.write_clusters(shapes, curves, "shapes")["labels"]
    {'shape_1': 10, 'shape_2': 10}
    """
    _check_same_rows(labels, curves)
    about, days = split_curves(curves)
    earlier = {name: "earlier_label" for name in about if str(name).lower() == "label"}
    table = io.BytesIO()
    curves.rename(columns=earlier).assign(label=labels).to_parquet(table, index=False)
    files = {
        "curves.parquet": table.getvalue(),
        "labels.csv": as_csv(about.rename(columns=earlier).assign(label=labels)),
    }
    page = CurvesPage(
        "Typical shapes", source_of(curves), _notes(curves), days.values, labels, unnamed=True
    )
    return page.write(Path(folder), files=files, overwrite=overwrite)


def write_classifier_report(
    model: "TrainedClassifier",
    curves: pd.DataFrame,
    folder: str | os.PathLike[str],
    *,
    overwrite: bool = False,
) -> dict[str, Any]:
    """Write ``report.html`` and ``summary.json`` on what a classifier learnt, and how well.

    Parameters
    ----------
    model : TrainedClassifier
        Straight from :func:`train_classifier`, since a model file keeps no curves.
    curves : pandas.DataFrame
        The curves that it was given.
    folder : path
        Where to write. It is made if need be.
    overwrite : bool
        Replace files that are not Wattprint's own, unedited, from the same job.

    Returns
    -------
    dict
        What ``summary.json`` holds.

    Examples
    --------
    >>> import numpy as np
    >>> import pandas as pd
    >>> import wattprint
    >>> peaks = np.repeat([8, 19], 10)
    >>> noise = np.random.default_rng(0).uniform(0, 0.2, (20, 24))
    >>> values = np.exp(-((np.arange(24) - peaks[:, None]) ** 2) / 8) + noise
    >>> curves = pd.DataFrame(values).add_prefix("h")
    >>> curves["label"] = np.where(peaks == 8, "bakery", "home")
    >>> model = wattprint.train_classifier(curves, method="svm")
    >>> wattprint.write_classifier_report(model, curves, "learnt")["accuracy"]
    1.0
    """
    from wattprint.classification.training import TrainedClassifier

    if not isinstance(model, TrainedClassifier):
        raise WattprintError(
            "A saved model keeps no training curves to report on; give what train_classifier "
            "returned, or use write_classifier_evaluation."
        )
    learnt = model.training_set.balanced()
    page = CurvesPage(
        "Classes learnt",
        source_of(curves),
        [*_notes(curves), model.card.scores["protocol"]],
        learnt.days.values,
        pd.Series(model.card.classes).iloc[learnt.classes],
        settings=model.card.settings,
        generated=learnt.generated,
        evaluation=model.validation,
    )
    return page.write(Path(folder), overwrite=overwrite)


def write_classifier_evaluation(
    evaluation: LabelEvaluation,
    curves: pd.DataFrame,
    folder: str | os.PathLike[str],
    *,
    label: str = "label",
    overwrite: bool = False,
) -> dict[str, Any]:
    """Write ``report.html`` and ``summary.json`` with a classifier's scores and the true classes.

    Parameters
    ----------
    evaluation : LabelEvaluation
        From :func:`evaluate_classifier`.
    curves : pandas.DataFrame
        The curves that it was given.
    folder : path
        Where to write. It is made if need be.
    label : str
        The column of true labels.
    overwrite : bool
        Replace files that are not Wattprint's own, unedited, from the same job.

    Returns
    -------
    dict
        What ``summary.json`` holds.

    Examples
    --------
    >>> import numpy as np
    >>> import pandas as pd
    >>> import wattprint
    >>> peaks = np.repeat([8, 19], 10)
    >>> noise = np.random.default_rng(0).uniform(0, 0.2, (20, 24))
    >>> values = np.exp(-((np.arange(24) - peaks[:, None]) ** 2) / 8) + noise
    >>> curves = pd.DataFrame(values).add_prefix("h")
    >>> curves["label"] = np.where(peaks == 8, "bakery", "home")
    >>> model = wattprint.train_classifier(curves[::2], method="svm")
    >>> scores = wattprint.evaluate_classifier(curves[1::2], model)
    >>> wattprint.write_classifier_evaluation(scores, curves[1::2], "scores")["accuracy"]
    1.0
    """
    about, days = split_curves(curves)
    page = CurvesPage(
        "Classification scores",
        source_of(curves),
        _notes(curves),
        days.values,
        labels_of(about, label, {}),
        evaluation=evaluation,
    )
    return page.write(Path(folder), overwrite=overwrite)


def _notes(curves: pd.DataFrame) -> list[str]:
    return list(curves.attrs.get("assumptions", ()))


def _check_same_rows(answers: pd.DataFrame | pd.Series, curves: pd.DataFrame) -> None:
    if not answers.index.equals(curves.index):
        raise WattprintError(
            "The labels and the curves have different rows; give the curves that were labelled, "
            "in that order, and any group that they were labelled by."
        )
