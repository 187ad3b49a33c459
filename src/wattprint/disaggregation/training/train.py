"""Training a disaggregator by any method."""

import os
import warnings
from collections.abc import Collection, Sequence
from contextlib import nullcontext
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import pandas as pd

from wattprint.disaggregation.features.fine import SLOT_S
from wattprint.disaggregation.inputs.submeters import HomesLike, homes_by_name
from wattprint.disaggregation.methods.loading import JOB, estimator_for
from wattprint.disaggregation.methods.network import NetworkMethod, require_pytorch
from wattprint.disaggregation.methods.table import DEFAULT_METHOD, METHODS, DisaggregationMethod
from wattprint.disaggregation.training.choice import choose_appliances
from wattprint.disaggregation.training.preparation import PreparedHomes, prepare_homes
from wattprint.disaggregation.training.scoring import card_scores, compare_home
from wattprint.disaggregation.training_set.base import TrainingOptions, TrainingSet
from wattprint.disaggregation.training_set.homes import TrainingHome
from wattprint.errors import WattprintError, check_positive, option, seconds_allowed
from wattprint.files import check_own_archive
from wattprint.models import Fitted, Model, ModelLike, explaining_damage, load_model

_MOST_SCORED = pd.Timedelta(days=21)
# Settings that were measured on a starting model's network, and do not hold once it has changed.
_OUTDATED_SETTINGS = ("ranges", "least_sureness")


def train_disaggregator(
    homes: HomesLike,
    *,
    method: str | None = None,
    appliances: Sequence[str] | None = None,
    start_from: ModelLike | None = None,
    minutes: float | None = None,
    steps: int | None = None,
    learning_rate: float | None = None,
    seed: int = 0,
    validate: bool = True,
    checkpoint: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    progress: bool = False,
) -> Model:
    """Train a disaggregator on homes with sub-meters.

    Parameters
    ----------
    homes : DataFrame or mapping of str to DataFrame
        One table, or tables by home as from :func:`read_homes`: watts by time, with ``aggregate``
        and a column for each appliance that the home meters.
    method : str, optional
        ``"unet"`` by default, or the method of ``start_from``. The other networks are
        ``"sernet"``, ``"seq2point"``, ``"dae"``, ``"gru"``, ``"dresnet"``, ``"unet-no-se"`` and
        ``"sernet-no-se"``. ``"mean"``, ``"co"``, ``"fhmm"`` and ``"hart"`` need no PyTorch.
    appliances : sequence of str, optional
        The appliances to learn; by default every sub-meter.
    start_from : str, path or Model, optional
        A network to fine-tune, or ``"default"`` for the shipped one. It keeps its appliances
        and gains any new ones.
    minutes, steps : number, optional
        A network stops at whichever comes first, or after 4,000 steps if neither is given.
    learning_rate : float, optional
        The peak rate, if the method's own does not suit.
    seed : int
        Without ``minutes``, the same seed gives the same model on the same machine.
    validate : bool
        Hold some data out, to stop early and to put scores in the model's card.
    checkpoint : str or path, optional
        A file in which the run saves itself, and from which the same call resumes.
    overwrite : bool
        Replace a file at ``checkpoint`` even if it is not a checkpoint.
    progress : bool
        Show a progress bar on stderr.

    Returns
    -------
    Model
        For :func:`disaggregate` and :func:`evaluate`. Its ``save`` writes it to a file.

    Examples
    --------
    >>> import wattprint
    >>> home = wattprint.simulate_home(days=2, seed=0)
    >>> model = wattprint.train_disaggregator(home, method="co", appliances=["kettle", "fridge"])
    >>> model.card.classes
    ['kettle', 'fridge']
    >>> model.save("mine.wattprint")
    """
    check_positive(steps=steps, learning_rate=learning_rate)
    options = TrainingOptions(
        steps=steps,
        seconds=seconds_allowed(minutes),
        learning_rate=learning_rate,
        seed=seed,
        checkpoint=Path(checkpoint) if checkpoint else None,
        progress=progress,
    )
    if options.checkpoint:
        check_own_archive(options.checkpoint, "header.npy", "a checkpoint", overwrite=overwrite)
    start = None if start_from is None else load_model(start_from, job=JOB)
    chosen = _choose_method(method, start)
    wanted = [appliances] if isinstance(appliances, str) else appliances

    prepared = prepare_homes(homes_by_name(homes), wanted, start, validate=validate)
    training_set = TrainingSet(
        appliances=choose_appliances(prepared.training, wanted, start),
        homes=prepared.training,
        validation=[TrainingHome.of(name, table) for name, table in prepared.validation.items()],
        start_from=start,
        metered=prepared.metered,
        options=options,
    )
    inherited = start.card.training_data if start else []
    with explaining_damage() if start else nullcontext():
        model = fit_model(chosen, training_set, training_data=[*inherited, *prepared.records])
    return model.with_card(scores=_validation_scores(model, prepared))


def fit_model(
    method: DisaggregationMethod,
    training_set: TrainingSet,
    *,
    training_data: Sequence[dict[str, Any]] = (),
) -> Model:
    """Fit a method, and add to its card what every disaggregator's holds."""
    fitted = method.fit(training_set)
    thresholds = {}
    for appliance in training_set.appliances:
        thresholds[appliance.name] = asdict(appliance)
        del thresholds[appliance.name]["name"]
    fitted = replace(
        fitted,
        inputs={"period_s": SLOT_S, **fitted.inputs},
        settings={"appliances": thresholds, "seed": training_set.options.seed, **fitted.settings},
    )
    if training_set.start_from:
        fitted = _with_the_rest_of(training_set.start_from, fitted, training_set.metered)
    return Model.of(JOB, method.name, training_set.names, fitted, training_data=training_data)


def _with_the_rest_of(start: Model, fitted: Fitted, metered: Collection[str]) -> Fitted:
    """``fitted``, with all that it does not replace: the other networks and what was taught.

    An appliance that was taught and is now metered is left to the network.
    """
    settings = {
        name: value for name, value in start.card.settings.items() if name not in _OUTDATED_SETTINGS
    }
    arrays = dict(start.arrays)
    taught = settings.pop("taught", [])
    graphs = [arrays.pop(f"taught_{place}") for place in range(len(taught))]
    kept: list[dict[str, Any]] = []
    for one, graph in zip(taught, graphs, strict=True):
        if one["name"] not in metered:
            arrays[f"taught_{len(kept)}"] = graph
            kept.append({"base_appliances": len(start.card.classes), **one})
    if kept:
        settings["taught"] = kept
    return replace(fitted, settings=settings | fitted.settings, arrays={**arrays, **fitted.arrays})


def _choose_method(name: str | None, start: Model | None) -> DisaggregationMethod:
    """The method to use, once all that can fail before the data is read has been tried."""
    usual_name = start.card.method if start else DEFAULT_METHOD
    method = METHODS[name or usual_name]
    if isinstance(method, NetworkMethod):
        require_pytorch()
    if start:
        with explaining_damage():
            estimator_for(start)
        if method.name != start.card.method or not isinstance(method, NetworkMethod):
            raise WattprintError(
                f"A {start.card.method} model cannot be fine-tuned as {method.name}; give "
                f"{option('start_from')} a network, and leave {option('method')} out."
            )
    return method


def _validation_scores(model: Model, prepared: PreparedHomes) -> dict[str, Any]:
    comparisons = []
    for name, table in prepared.validation.items():
        latest = table[table.index[-1] - _MOST_SCORED :]
        try:
            comparisons.append(compare_home({"model": model}, name, latest))
        except WattprintError as error:
            warnings.warn(f"The model could not be scored on held-out data: {error}", stacklevel=2)
    data = "homes" if prepared.whole_homes_held_out else "later days of the training homes"
    protocol = f"Measured on {data} that were used only to decide when training stops."
    return card_scores(comparisons, protocol)
