"""Training a classifier of curves, with its confidence calibrated on curves it had not seen."""

import time
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import check_cv

from wattprint.classification.columns import (
    POINT_NAMES,
    curve_fingerprints,
    groups_of,
    labels_of,
    points_in,
    split_curves,
)
from wattprint.classification.customers import (
    calibrate_customers,
    gather_customers,
    have_one_class_each,
)
from wattprint.classification.features.days import Days
from wattprint.classification.methods.base import CurveMethod
from wattprint.classification.methods.table import DEFAULT, METHODS
from wattprint.classification.methods.training_set import BALANCES, TrainingSet
from wattprint.errors import WattprintError, check_positive, option, seconds_allowed
from wattprint.metrics.labels import LabelEvaluation, classes_of
from wattprint.metrics.overlap import training_record
from wattprint.metrics.splits import Split, Splitter, describe_split, usable_groups
from wattprint.ml.calibration import INVERSE_TEMPERATURE, probabilities_of
from wattprint.ml.training import train_model
from wattprint.ml.validation import HeldOut, splits_of
from wattprint.models import Model

_FEWEST_SAMPLED = 500
_MOST_SAMPLED = 40_000
_CURVES_A_SECOND = 500


@dataclass(frozen=True, eq=False, repr=False)
class TrainedClassifier(Model):
    """A :class:`Model` fresh from training, which still knows how that went.

    Saving it keeps only the model.

    Attributes
    ----------
    validation : LabelEvaluation
        Its answers for the training curves, or customers, that were held out.
    training_set
        The curves that it learnt from, for :func:`write_classifier_report` to draw.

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
    >>> wattprint.train_classifier(curves, method="svm").validation
    <LabelEvaluation of 4 answers: accuracy 1.000, macro-F1 1.000>
    """

    validation: LabelEvaluation = field(kw_only=True)
    training_set: TrainingSet = field(kw_only=True)


def train_classifier(
    curves: pd.DataFrame,
    *,
    label: str = "label",
    group: str | None = None,
    method: str = DEFAULT,
    balance: str | None = None,
    names: Mapping[str, str] | None = None,
    without: str | Sequence[str] | None = None,
    splitter: Splitter | None = None,
    dimension: int | None = None,
    delay: int | None = None,
    threshold: float | None = None,
    steps: int | None = None,
    minutes: float | None = None,
    seed: int = 0,
    progress: bool = False,
) -> TrainedClassifier:
    """Train on the labelled ones of some curves.

    Parameters
    ----------
    curves : pandas.DataFrame
        A row a curve, as from :func:`read_curves`.
    label, group : str
        The columns of labels and of customers. Validation keeps each customer whole, and the
        default method also learns from each one's days together.
    method : str
        ``"ensemble"``, ``"rp-cnn"``, ``"cnn-1d"``, ``"svm"`` or ``"xgboost"``.
    balance : str, optional
        ``"none"``, ``"weights"``, ``"smote"``, ``"vae"`` or ``"gan"``; by default the VAE for a
        network and weights for the rest.
    names : mapping, optional
        New names for labels, such as ``{"shape_1": "shop"}``.
    without : str or sequence of str, optional
        ``"size"`` or ``"date"``, for the default method to ignore.
    splitter : scikit-learn splitter, optional
        Which curves to hold out for scores and calibration. By default, folds of whole customers
        or of consecutive curves.
    dimension, delay, threshold : optional
        For ``"rp-cnn"``, those of :func:`recurrence_plots`.
    steps : int, optional
        A network's training steps.
    minutes : float, optional
        About the most time to take.
    seed : int
        The seed of all random choices.
    progress : bool
        Whether to show a bar while a network trains.

    Returns
    -------
    TrainedClassifier
        A :class:`Model`, with its held-out answers as ``validation``.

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
    >>> model.card.classes
    ['bakery', 'home']
    >>> model.save("types.wattprint")
    """
    options = {"dimension": dimension, "delay": delay, "threshold": threshold, "steps": steps}
    chosen = _configured_method(method, options)
    balance = _checked_balance(balance or chosen.default_balance)
    ignored = _ignored_inputs(without, chosen)
    seconds = seconds_allowed(minutes)

    about, days = split_curves(curves)
    labels = labels_of(about, label, names or {})
    owners = groups_of(about, group)[0] if group else None
    used, flat_days = _usable_rows(days, labels, owners)
    days = days if used.all() else days[used]
    class_names, classes = classes_of(labels[used].to_numpy(str), "curve")
    groups = usable_groups(classes, None if owners is None else pd.factorize(owners[used])[0])
    whole = TrainingSet(
        days.undated() if "date" in ignored else days,
        classes,
        class_names,
        groups,
        balance=balance,
        sized="size" not in ignored,
        seed=seed,
        deadline=time.monotonic() + seconds,
        progress=progress,
    )
    most = int(np.clip(_CURVES_A_SECOND * seconds, _FEWEST_SAMPLED, _MOST_SAMPLED))
    sample = whole.only(whole.sample(most))

    # The customers' stage needs the very same splits, which a shuffling splitter would not repeat.
    splits = splits_of(sample, splitter or chosen.splitter(sample))
    if splitter is not None:
        _check_groups_whole(splits, sample.groups)
    split_by = describe_split(None if groups is None else group, splitter)
    source = curves.attrs.get("source", "table")
    model, held_out = train_model(
        chosen,
        sample,
        check_cv(splits),
        split_by=split_by,
        training_data=[training_record(source, len(days), curve_fingerprints(days))],
        inputs=_card_inputs(sample, flat_days) | {POINT_NAMES: list(map(str, points_in(curves)))},
    )
    inverse_temperature = model.card.settings[INVERSE_TEMPERATURE]

    if have_one_class_each(whole):
        customers = gather_customers(whole, sample, splits, model, held_out)
        model, held_out, inverse_temperature = calibrate_customers(chosen, model, sample, customers)
        protocol = (
            f"Scored on {len(held_out.rows):,} values of {group!r} that it had not seen, "
            f"split by {split_by}."
        )
        scores = model.card.scores | {"protocol": protocol} | held_out.overall()
        model = model.with_card(scores=scores)
    validation = _evaluation(held_out, inverse_temperature, class_names)
    return TrainedClassifier(
        model.card, model.arrays, model.graph, validation=validation, training_set=sample
    )


def _configured_method(name: str, options: Mapping[str, Any]) -> CurveMethod:
    method = METHODS[name]
    given = {key: value for key, value in options.items() if value is not None}
    for key in given:
        if key not in method.options:
            takers = [option("method", one) for one in METHODS if key in METHODS[one].options]
            raise WattprintError(f"{option(key)} is for {' or '.join(takers)}; drop one of them.")
    check_positive(**given)
    return method.with_options(given)


def _checked_balance(balance: str) -> str:
    if balance not in BALANCES:
        raise WattprintError(
            f"{option('balance')} cannot be {balance!r}; use one of {', '.join(BALANCES)}."
        )
    return balance


def _ignored_inputs(without: str | Sequence[str] | None, method: CurveMethod) -> set[str]:
    optional = {"size", "date"}
    ignored = {without} if isinstance(without, str) else set(without or ())
    if ignored - optional:
        raise WattprintError(f"{option('without')} takes size or date here; give one of those.")
    return ignored if method.uses_size_and_date else optional


def _check_groups_whole(splits: Sequence[Split], groups: np.ndarray | None) -> None:
    if groups is None:
        return
    if any(np.isin(groups[test], groups[train]).any() for train, test in splits):
        raise WattprintError(
            f"{option('splitter')} puts a customer on both sides of a split, which would flatter "
            f"the scores; give one such as GroupKFold, or drop {option('group')}."
        )


def _usable_rows(
    days: Days, labels: pd.Series, groups: np.ndarray | None
) -> tuple[np.ndarray, bool]:
    """The rows to learn from, and whether flat ones count, being some class's usual day."""
    incomplete, flat = days.faults()
    flat_days = bool((pd.Series(flat).groupby(labels, observed=True).mean() > 0.5).any())
    faults = {
        "have no label": labels.isna().to_numpy(),
        "have no group": np.zeros(len(days), bool) if groups is None else groups < 0,
        "lack too many points": incomplete,
        "are flat": flat & (not flat_days),
    }
    used = np.ones(len(days), bool)
    for fault, rows in faults.items():
        if (rows & used).any():
            warnings.warn(f"{(rows & used).sum():,} curves {fault} and are left out.", stacklevel=3)
        used &= ~rows
    if flat_days and flat[used].all():
        raise WattprintError("Every curve is flat, so there is no shape to learn; check the file.")
    return used, flat_days


def _card_inputs(training_set: TrainingSet, flat_days: bool) -> dict[str, Any]:
    days = training_set.days
    sizes = days.sizes()
    return {
        "points": days.points,
        "dated": days.dates is not None,
        "sizes": [float(sizes.min()), float(sizes.max())] if training_set.sized else None,
        "flat_days": flat_days,
    }


def _evaluation(
    held_out: HeldOut, inverse_temperature: float, class_names: Sequence[str]
) -> LabelEvaluation:
    names = np.array(class_names)
    probabilities = probabilities_of(held_out.scores, inverse_temperature)
    answers = {
        "true": names[held_out.classes],
        "label": names[probabilities.argmax(axis=1)],
        "confidence": probabilities.max(axis=1),
    }
    return LabelEvaluation(pd.DataFrame(answers), [])
