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
    ``Task``, and is given ``network`` if there is one.
    """

    estimator: str
    trainer: str
    network: str | None = None


_SEQUENCE = ("methods.sequence:SequenceEstimator", "training.sequence:train")
_WINDOWED = ("methods.windowed:WindowEstimator", "training.windowed:train")

METHODS = {
    "unet": Method(*_SEQUENCE, "networks.unet:UNet"),
    "unet-no-se": Method(*_SEQUENCE, "networks.unet:PlainUNet"),
    "sernet": Method(*_WINDOWED, "networks.sernet:SERNet"),
    "sernet-no-se": Method(*_WINDOWED, "networks.sernet:PlainResNet"),
    "seq2point": Method(*_WINDOWED, "networks.baselines:Seq2Point"),
    "dae": Method(*_WINDOWED, "networks.baselines:DenoisingAutoencoder"),
    "gru": Method(*_WINDOWED, "networks.baselines:WindowGRU"),
    "dresnet": Method(*_WINDOWED, "networks.baselines:DilatedResNet"),
    "mean": Method("methods.classical:MeanEstimator", "training.classical:train_mean"),
    "co": Method("methods.classical:CombinatorialEstimator", "training.classical:train_co"),
    "hart": Method("methods.hart:HartEstimator", "training.classical:train_hart"),
    "fhmm": Method("methods.classical:FactorialEstimator", "training.classical:train_fhmm"),
}


def method_named(name: str) -> Method:
    if name not in METHODS:
        raise WattprintError(
            f"There is no disaggregation method {name!r}; use one of {', '.join(METHODS)}."
        )
    return METHODS[name]


def load_part(location: str) -> Callable[..., Any]:
    with needing_extra("Training a network"):
        return pkgutil.resolve_name(f"wattprint.disaggregation.{location}")
