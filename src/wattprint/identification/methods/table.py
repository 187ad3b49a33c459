"""The table of identification methods."""

from wattprint.identification.methods.auto import Auto
from wattprint.identification.methods.base import IdentificationMethod, Scorer
from wattprint.identification.methods.fpca_kelm import FpcaKelm
from wattprint.identification.methods.fusion import FusionMethod
from wattprint.identification.methods.kelm import Kelm
from wattprint.identification.methods.training_set import TrainingSet
from wattprint.identification.methods.trees import Trees
from wattprint.identification.methods.vi_alexnet import ViAlexNet
from wattprint.identification.methods.vi_cnn import ViCnn
from wattprint.models import Fitted, Model
from wattprint.models.method import Method, MethodTable

MethodLike = str | Method[TrainingSet, Scorer]

METHODS = MethodTable[IdentificationMethod](
    "identification",
    Auto(Kelm(), Trees(), FpcaKelm()),
    Kelm(),
    Trees(),
    FpcaKelm(),
    FusionMethod(),
    ViCnn(),
    ViAlexNet(),
)


def method_of(method: MethodLike) -> IdentificationMethod:
    """The table's method of this name, or the user's own object."""
    if isinstance(method, str):
        return METHODS[method]
    return method if isinstance(method, IdentificationMethod) else _WithDefaults(method)


class _WithDefaults(IdentificationMethod):
    """An object that has only ``name``, ``fit`` and ``load``, as a method that learns features."""

    def __init__(self, method: Method[TrainingSet, Scorer]) -> None:
        self.name = method.name
        self._method = method

    def fit(self, training_set: TrainingSet, /) -> Fitted:
        return self._method.fit(training_set)

    def load(self, model: Model, /) -> Scorer:
        return self._method.load(model)
