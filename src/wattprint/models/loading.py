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
    """Read a model file, refusing one that is for another ``job``.

    The names ``"default"`` and ``"plaid"`` stand for the shipped disaggregator and identifier.
    """
    if not isinstance(model, Model):
        model = (
            _shipped(model)
            if isinstance(model, str) and model in SHIPPED
            else read_model(Path(model))
        )
    if job and model.card.job != job:
        raise WattprintError(
            f"This model is made to {model.card.job}; give one that is made to {job}."
        )
    return model


@cache
def _shipped(name: str) -> Model:
    return read_model(SHIPPED[name])
