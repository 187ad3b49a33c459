"""The table of disaggregation methods. Adding one takes a module and a line here."""

import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from wattprint.errors import WattprintError
from wattprint.extras import needing_extra

DEFAULT_METHOD = "unet"


@dataclass(frozen=True)
class Method:
    """Where a method's parts are, as ``module:name`` below this package, imported when needed.

    ``estimator`` runs a model file. ``trainer`` makes one from a
    :class:`~wattprint.disaggregation.learning.task.Task`, and is given ``network`` if there is one.
    """

    estimator: str
    trainer: str
    network: str | None = None


_SEQUENCE = ("estimators.sequence:SequenceEstimator", "learning.sequence:train")
_WINDOWED = ("estimators.windowed:WindowEstimator", "learning.windowed:train")

METHODS = {
    "unet": Method(*_SEQUENCE, "networks.unet:UNet"),
    "unet-no-se": Method(*_SEQUENCE, "networks.unet:PlainUNet"),
    "sernet": Method(*_WINDOWED, "networks.sernet:SERNet"),
    "sernet-no-se": Method(*_WINDOWED, "networks.sernet:PlainResNet"),
    "seq2point": Method(*_WINDOWED, "networks.rivals:Seq2Point"),
    "dae": Method(*_WINDOWED, "networks.rivals:DenoisingAutoencoder"),
    "gru": Method(*_WINDOWED, "networks.rivals:WindowGRU"),
    "dresnet": Method(*_WINDOWED, "networks.rivals:DilatedResNet"),
    "mean": Method("estimators.classical:MeanEstimator", "learning.classical:train_mean"),
    "co": Method("estimators.classical:CombinatorialEstimator", "learning.classical:train_co"),
    "hart": Method("estimators.hart:HartEstimator", "learning.classical:train_hart"),
    "fhmm": Method("estimators.classical:FactorialEstimator", "learning.classical:train_fhmm"),
}


def method_named(name: str) -> Method:
    if name not in METHODS:
        raise WattprintError(
            f"There is no disaggregation method {name!r}; use one of {', '.join(METHODS)}."
        )
    return METHODS[name]


def load_part(location: str) -> Callable[..., Any]:
    with needing_extra("Training a network"):
        return pkgutil.resolve_name(f"{__package__}.{location}")
