"""The protocol that a method of any job follows, and a job's table of methods."""

from collections.abc import Iterator
from typing import Generic, Protocol, TypeVar, runtime_checkable

from wattprint.errors import WattprintError
from wattprint.models.archive import Fitted, Model

TrainingSet = TypeVar("TrainingSet", contravariant=True)
Predictor = TypeVar("Predictor", covariant=True)


@runtime_checkable
class Method(Protocol[TrainingSet, Predictor]):
    """A way to learn one job, and to run what was learnt.

    A method holds settings only, so one object serves every fit. Importing its module must not
    import PyTorch or scikit-learn, since a model runs without the one and starts sooner without
    the other.
    """

    @property
    def name(self) -> str:
        """What the user calls it, and what a model's card stores."""

    def fit(self, training_set: TrainingSet, /) -> Fitted:
        """Learn from the job's training set, and give this method's share of a model."""

    def load(self, model: Model, /) -> Predictor:
        """Make a model of this method ready to run."""


AnyMethod = TypeVar("AnyMethod", bound=Method)


class MethodTable(Generic[AnyMethod]):
    """A job's methods by name. ``subject`` names the job in messages."""

    def __init__(self, subject: str, *methods: AnyMethod) -> None:
        self._subject = subject
        self._methods = {method.name: method for method in methods}

    def __iter__(self) -> Iterator[str]:
        return iter(self._methods)

    def __getitem__(self, name: str) -> AnyMethod:
        if name not in self._methods:
            raise WattprintError(
                f"There is no {self._subject} method {name!r}; use one of {', '.join(self)}."
            )
        return self._methods[name]
