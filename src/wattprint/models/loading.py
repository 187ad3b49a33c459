"""Finding a model by its path, or a shipped one by its name."""

import os
from functools import cache
from pathlib import Path

from wattprint.errors import WattprintError
from wattprint.models.archive import Model, read_model

SHIPPED = {
    name: Path(__file__).with_name("shipped") / f"{name}.wattprint" for name in ("default", "plaid")
}

ModelLike = Model | str | os.PathLike[str]


def load_model(model: ModelLike = "default", *, job: str | None = None) -> Model:
    """Read a model file. It holds no pickle, and loading it runs no code.

    Parameters
    ----------
    model : str, path or Model
        A file, or ``"default"`` or ``"plaid"`` for the shipped disaggregator or identifier.
        A model that is loaded already is passed through.
    job : {"disaggregate", "identify", "classify"}, optional
        Refuse a model that is made for another job.

    Returns
    -------
    Model
        Its ``card`` says what it is, what it learnt from and how well it did.

    Examples
    --------
    >>> import wattprint
    >>> model = wattprint.load_model("default", job="disaggregate")
    >>> "fridge" in model.card.classes
    True
    """
    if isinstance(model, str) and model in SHIPPED:
        model = _shipped(model)
    elif not isinstance(model, Model):
        model = read_model(Path(model))
    if job and model.card.job != job:
        raise WattprintError(
            f"This model is made to {model.card.job}; give one that is made to {job}."
        )
    return model


@cache
def _shipped(name: str) -> Model:
    return read_model(SHIPPED[name], trusted=True)
