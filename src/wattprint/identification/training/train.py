"""Training an identifier, with its confidence calibrated on rows that it had not seen."""

import warnings
from collections.abc import Sequence

import pandas as pd

from wattprint.errors import WattprintError, check_positive, option, seconds_allowed
from wattprint.identification.methods.base import IdentificationMethod
from wattprint.identification.methods.table import METHODS, MethodLike, method_of
from wattprint.identification.methods.training_set import JOB, NetworkOptions, TrainingSet
from wattprint.identification.signal.cleaning import clean
from wattprint.identification.training.examples import Examples
from wattprint.io.tables.options import PathLike
from wattprint.metrics.labels import classes_of
from wattprint.metrics.overlap import row_fingerprints, training_record
from wattprint.metrics.splits import Splitter, describe_split, usable_groups
from wattprint.ml.training import train_model
from wattprint.models import Model, ModelLike, load_model


def train_identifier(
    rows: pd.DataFrame,
    *,
    label: str = "label",
    group: str | None = None,
    method: MethodLike = "auto",
    columns: Sequence[str] | None = None,
    rated_w: float | None = None,
    start_from: ModelLike | None = None,
    splitter: Splitter | None = None,
    minutes: float | None = None,
    steps: int | None = None,
    learning_rate: float | None = None,
    image: str | None = None,
    resolution: int | None = None,
    backbone: str | None = None,
    weights: PathLike | None = None,
    without: Sequence[str] | None = None,
    priors: PathLike | None = None,
    marks: PathLike | None = None,
    seed: int = 0,
    progress: bool = False,
) -> Model:
    """Train an identifier, and calibrate its confidence on rows that it had not seen.

    Parameters
    ----------
    rows
        Labelled rows, as from :func:`wattprint.read_examples`.
    label
        The column of labels.
    group
        A column, such as the house or session, whose values validation keeps whole.
    method
        ``"kelm"``, ``"trees"``, ``"fpca-kelm"``, or ``"auto"`` for the one of these that
        cross-validates best by macro-F1. The networks ``"fusion"``, ``"vi-cnn"`` and
        ``"vi-alexnet"`` need rows from captures, and PyTorch. An object of your own needs
        ``name``, ``fit`` and ``load``.
    columns
        The feature columns; by default the electrical quantities.
    rated_w
        Leave out rows above this power. ``"fpca-kelm"`` applies all the paper's cleaning.
    start_from
        A network that keeps its towers and labels, and gains these rows' labels.
    splitter
        A scikit-learn splitter to validate with. A network uses its first split only.
    minutes
        The most that a network trains for. ``"auto"`` tries no further method after half of it.
    steps, learning_rate
        A network's number of steps and peak rate.
    image, resolution
        The style and size of a network's V-I image, as in :func:`wattprint.rasterise`. The size
        must be a multiple of 16.
    backbone
        For ``"vi-alexnet"``, a timm model to take AlexNet's place.
    weights
        For ``"vi-alexnet"``, a file of ImageNet weights to start from.
    without
        Parts to drop from ``"fusion"``: ``"image"``, ``"long-term"``, ``"attention"``,
        ``"metric"`` or ``"enhancement"``.
    priors, marks
        For ``"fusion"``, a file of what it should look at, and one of explanations that you
        marked.
    seed
        The seed of all random choices.
    progress
        Show a network's progress on stderr.

    Returns
    -------
    Model
        Its ``card.scores`` say how well it did on the held-out rows.

    Examples
    --------
    >>> import pandas as pd
    >>> import wattprint
    >>> rows = pd.DataFrame(
    ...     {
    ...         "label": ["kettle", "fridge"] * 3,
    ...         "p": [2000, 90, 2200, 80, 1900, 100],
    ...         "q": [5, 60, 0, 55, 9, 70],
    ...     }
    ... )
    >>> model = wattprint.train_identifier(rows, method="kelm")
    >>> wattprint.identify(pd.DataFrame({"p": [85], "q": [62]}), model=model)["label"].tolist()
    ['fridge']
    """
    options = NetworkOptions(
        steps=steps,
        learning_rate=learning_rate,
        image=image,
        resolution=resolution,
        backbone=backbone,
        weights=weights,
        without=[without] if isinstance(without, str) else list(without or ()),
        priors=priors,
        marks=marks,
    )
    start = None if start_from is None else load_model(start_from, job=JOB)
    chosen = _method_to_extend(start, method) if start else method_of(method)
    _check_options(chosen, options)
    seconds = seconds_allowed(minutes)
    check_positive(rated_w=rated_w or None)
    if chosen.cleans_readings or rated_w:
        rows = _cleaned(rows, rated_w)

    examples = Examples.of(rows, label, group, chosen.columns(rows, columns))
    old_labels = start.card.classes if start else ()
    class_names, classes = classes_of(examples.labels, "example", old_labels)
    training_set = TrainingSet(
        inputs=chosen.observe(examples.rows, examples.columns),
        class_names=class_names,
        classes=classes,
        groups=usable_groups(classes, examples.groups),
        seed=seed,
        seconds=seconds,
        progress=progress,
        start=start,
        options=options,
    )
    source = rows.attrs.get("source", "table")
    record = training_record(source, len(classes), row_fingerprints(examples.features))
    model, held_out = train_model(
        chosen,
        training_set,
        splitter or chosen.splitter,
        split_by=describe_split(group if chosen.keeps_groups(training_set) else None, splitter),
        training_data=[*start.card.training_data, record] if start else [record],
        inputs={"columns": examples.columns},
    )
    # Every card lists the methods that were tried, though most try only themselves.
    scores = dict(model.card.scores)
    scores.setdefault("methods", {chosen.name: held_out.overall()})
    return model.with_card(scores=scores)


def _method_to_extend(start: Model, asked: MethodLike) -> IdentificationMethod:
    name = start.card.method
    method = method_of(name if asked == "auto" else asked)
    if method.name != name:
        raise WattprintError(
            f"{option('start_from')} is a {name} model; drop {option('method', method.name)}."
        )
    if not method.extendable:
        raise WattprintError(
            f"{option('start_from')} needs a network, and this is a {name} model; train it afresh "
            "on the old and new examples together."
        )
    return method


def _check_options(method: IdentificationMethod, options: NetworkOptions) -> None:
    for name in options.given():
        if name not in method.options:
            takers = [other for other in METHODS if name in METHODS[other].options]
            raise WattprintError(
                f"{option(name)} is for {', '.join(takers)}; drop it or change {option('method')}."
            )


def _cleaned(rows: pd.DataFrame, rated_w: float | None) -> pd.DataFrame:
    kept = clean(rows, rated_w=rated_w)
    if len(kept) < len(rows):
        warnings.warn(
            f"Cleaning left out {len(rows) - len(kept):,} rows for their power or voltage.",
            stacklevel=3,
        )
    return kept
