"""Comparing models on sub-metered homes, or methods with one home left out at a time."""

import html
import os
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from wattprint.disaggregation.inputs.submeters import HomesLike, homes_by_name
from wattprint.disaggregation.methods.loading import JOB, SHIPPED_NAME
from wattprint.disaggregation.methods.table import METHODS
from wattprint.disaggregation.training.scoring import (
    ALL_ZERO,
    Comparison,
    compare_home,
    score_table,
)
from wattprint.disaggregation.training.train import train_disaggregator
from wattprint.errors import WattprintError, option
from wattprint.io.datasets.homes import Homes
from wattprint.models import Model, ModelLike, load_model

ModelsLike = Mapping[str, ModelLike] | Sequence[ModelLike] | ModelLike


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """Each home's truth beside the estimates, and the scores that follow from them.

    Attributes
    ----------
    scores : DataFrame
        A row an appliance and model, pooled over the homes; then each model's ``"mean"``. The
        model ``"all zero"`` is the baseline that never names anything.
    scores_by_home : DataFrame
        The same for each home alone.
    warnings : list of str
        A sentence for each home that a model was trained on.
    comparisons : list
        For each ``home``, its ``truth`` and each model's ``estimates``, as tables of watts.

    Examples
    --------
    >>> import wattprint
    >>> evaluation = wattprint.evaluate(wattprint.simulate_home(days=1, seed=0))
    >>> evaluation
    <Evaluation of default on 1 home>
    >>> float(evaluation.scores.loc[("fridge", "all zero"), "f1"])
    0.0
    """

    comparisons: list[Comparison]

    @property
    def scores(self) -> pd.DataFrame:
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

    def __repr__(self) -> str:
        return f"<{self._headline()}>"

    def _repr_html_(self) -> str:
        lines = [self._headline(), *self.warnings]
        paragraphs = "".join(f"<p>{html.escape(line)}</p>" for line in lines)
        return paragraphs + self.scores.round(3).to_html(max_rows=60)

    def _headline(self) -> str:
        models = ", ".join(map(str, self.comparisons[0].estimates))
        count = len(self.comparisons)
        return f"Evaluation of {models} on {count:,} {'home' if count == 1 else 'homes'}"


def evaluate(homes: HomesLike, models: ModelsLike = SHIPPED_NAME) -> Evaluation:
    """Score models on sub-metered homes, warning of any home that a model was trained on.

    Parameters
    ----------
    homes : DataFrame or mapping of str to DataFrame
        As for :func:`train_disaggregator`. Each needs its mains readings.
    models : str, path, Model, or a sequence or mapping of them
        The shipped model by default. A mapping's keys are the labels to show.

    Returns
    -------
    Evaluation
        The scores, always beside those of the all-zero baseline.

    Examples
    --------
    >>> import wattprint
    >>> home = wattprint.simulate_home(days=2, seed=0)
    >>> model = wattprint.train_disaggregator(home, method="co", appliances=["fridge"])
    >>> other = wattprint.simulate_home(days=1, seed=1)
    >>> wattprint.evaluate(other, ["default", model]).scores.loc["fridge"].index.tolist()
    ['default', 'co', 'all zero']
    """
    loaded = {label: load_model(model, job=JOB) for label, model in _labelled(models).items()}
    if not loaded or ALL_ZERO in loaded:
        raise WattprintError(f"Give at least one model, and none that is labelled {ALL_ZERO!r}.")
    tables = homes_by_name(homes)
    evaluation = Evaluation([compare_home(loaded, name, tables[name]) for name in tables])
    for warning in evaluation.warnings:
        warnings.warn(warning, stacklevel=2)
    return evaluation


def leave_one_home_out(
    homes: Mapping[str, pd.DataFrame],
    methods: Sequence[str],
    *,
    appliances: Sequence[str] | None = None,
    start_from: ModelLike | None = None,
    minutes: float | None = None,
    steps: int | None = None,
    learning_rate: float | None = None,
    seed: int = 0,
    validate: bool = True,
    progress: bool = False,
) -> Evaluation:
    """Score each method on each home, trained on all the others.

    Parameters
    ----------
    homes : mapping of str to DataFrame
        Two homes or more, as from :func:`read_homes`.
    methods : sequence of str
        The methods to compare.
    appliances, start_from, minutes, steps, learning_rate, seed, validate, progress
        As for :func:`train_disaggregator`. The limits hold for each method in each fold.

    Returns
    -------
    Evaluation
        Each home's scores come from fold models that never saw it.

    Examples
    --------
    >>> import wattprint
    >>> homes = {f"home_{seed}": wattprint.simulate_home(days=1, seed=seed) for seed in range(3)}
    >>> wattprint.leave_one_home_out(homes, ["mean", "co"], appliances=["fridge"], validate=False)
    <Evaluation of mean, co on 3 homes>
    """
    homes = homes_by_name(homes)
    if len(homes) < 2:
        raise WattprintError("Leaving one home out needs two homes or more; give further ones.")
    # Looking them all up first refuses a misspelt one before any training.
    names = [METHODS[method].name for method in methods]
    if not names:
        raise WattprintError(f"Give {option('methods')} at least one method.")
    comparisons = []
    for left_out in homes:
        fold_models = {
            name: train_disaggregator(
                Homes.without(homes, left_out),
                method=name,
                appliances=appliances,
                start_from=start_from,
                minutes=minutes,
                steps=steps,
                learning_rate=learning_rate,
                seed=seed,
                validate=validate,
                progress=progress,
            )
            for name in names
        }
        comparisons += evaluate({left_out: homes[left_out]}, fold_models).comparisons
    return Evaluation(comparisons)


def _labelled(models: ModelsLike) -> Mapping[str, ModelLike]:
    """Models by their files' or methods' names, numbered where two would share one."""
    if isinstance(models, Mapping):
        return models
    if isinstance(models, Model | str | os.PathLike):
        models = [models]
    names = [one.card.method if isinstance(one, Model) else Path(one).stem for one in models]
    labelled = {}
    for number, (name, model) in enumerate(zip(names, models, strict=True), 1):
        is_unique = names.count(name) == 1 and name != ALL_ZERO
        labelled[name if is_unique else f"{name} {number}"] = model
    return labelled
