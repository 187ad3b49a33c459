"""The table of disaggregation methods. Adding one takes a module and a line here."""

from functools import partial

from wattprint.disaggregation.methods import windowed
from wattprint.disaggregation.methods.base import Estimator
from wattprint.disaggregation.methods.combinatorial import CombinatorialMethod
from wattprint.disaggregation.methods.factorial_hmm import FactorialMethod
from wattprint.disaggregation.methods.hart import HartMethod
from wattprint.disaggregation.methods.mean import MeanMethod
from wattprint.disaggregation.methods.sequence import SequenceMethod
from wattprint.disaggregation.methods.windowed import WindowMethod
from wattprint.disaggregation.training_set.base import TrainingSet
from wattprint.models.method import Method, MethodTable

DisaggregationMethod = Method[TrainingSet, Estimator]

DEFAULT_METHOD = "unet"

METHODS: MethodTable[DisaggregationMethod] = MethodTable(
    "disaggregation",
    SequenceMethod("unet"),
    SequenceMethod("unet-no-se", excite=False),
    WindowMethod("sernet", windowed.build_sernet),
    WindowMethod("sernet-no-se", partial(windowed.build_sernet, excite=False)),
    WindowMethod("seq2point", windowed.build_seq2point, window_slots=99),  # as in NILMTK
    WindowMethod("dae", windowed.build_autoencoder),
    WindowMethod("gru", windowed.build_gru),
    WindowMethod("dresnet", windowed.build_dilated_resnet),
    MeanMethod(),
    CombinatorialMethod(),
    HartMethod(),
    FactorialMethod(),
)
