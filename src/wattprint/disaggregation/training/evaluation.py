"""Comparing models on sub-metered homes, or methods with one home left out at a time."""

import os
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from wattprint.disaggregation.methods.loading import JOB, SHIPPED_NAME
from wattprint.disaggregation.methods.table import method_named
from wattprint.disaggregation.training.scoring import (
    ALL_ZERO,
    Comparison,
    compare_home,
    score_table,
)
from wattprint.disaggregation.training.train import train_disaggregator
from wattprint.errors import WattprintError
from wattprint.io.datasets.homes import Homes
from wattprint.models import Model, ModelLike, load_model


@dataclass(frozen=True, eq=False)
class Evaluation:
    """Each home's truth beside the estimates, and the scores that follow from them."""

    comparisons: list[Comparison]

    @property
    def scores(self) -> pd.DataFrame:
        """A row an appliance and model, pooled over the homes; then each model's ``"mean"``."""
        return score_table(self.comparisons)

    @property
    def scores_by_home(self) -> pd.DataFrame:
        return pd.concat({one.home: score_table([one]) for one in self.comparisons}, names=["home"])

    @property
    def warnings(self) -> list[str]:
        return [
            f"{one.home} was in the training data of {model}, "
            "so its scores say nothing of unseen homes."
            for one in self.comparisons
            for model in one.seen_by
        ]


def evaluate(
    homes: Mapping[str, pd.DataFrame] | pd.DataFrame,
    models: Mapping[str, ModelLike] | Sequence[ModelLike] | ModelLike = SHIPPED_NAME,
) -> Evaluation:
    """Score models on sub-metered homes, warning of any home that a model was trained on.

    ``models`` is a model or its path, a list of them, or a mapping from the labels to show.
    """
    models = [models] if isinstance(models, Model | str | os.PathLike) else models
    labelled = models if isinstance(models, Mapping) else _label(models)
    if not labelled or ALL_ZERO in labelled:
        raise WattprintError(f"Give at least one model, and none that is labelled {ALL_ZERO!r}.")
    loaded = {label: load_model(model, job=JOB) for label, model in labelled.items()}
    homes = {"home": homes} if isinstance(homes, pd.DataFrame) else homes
    evaluation = Evaluation([compare_home(loaded, name, homes[name]) for name in homes])
    for warning in evaluation.warnings:
        warnings.warn(warning, stacklevel=2)
    return evaluation


def leave_one_home_out(
    homes: Mapping[str, pd.DataFrame], methods: Sequence[str], **training: Any
) -> Evaluation:
    """Score each method on each home, trained on all the others.

    ``training`` holds options of :func:`wattprint.train_disaggregator`, such as ``minutes``.
    """
    if len(homes) < 2:
        raise WattprintError("Leaving one home out needs two homes or more; give further ones.")
    for method in methods:
        method_named(method)
    comparisons = []
    for name in homes:
        others = Homes.without(homes, name)
        models = {
            method: train_disaggregator(others, method=method, **training) for method in methods
        }
        comparisons += evaluate({name: homes[name]}, models).comparisons
    return Evaluation(comparisons)


def _label(models: Sequence[ModelLike]) -> dict[str, ModelLike]:
    names = [
        model.card.method if isinstance(model, Model) else Path(model).stem for model in models
    ]
    return {
        name if names.count(name) == 1 and name != ALL_ZERO else f"{name} {place}": model
        for place, (name, model) in enumerate(zip(names, models, strict=True), 1)
    }
