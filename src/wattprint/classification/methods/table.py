"""The table of classification methods."""

from wattprint.classification.methods.base import CurveMethod
from wattprint.classification.methods.boosting import XGBoost
from wattprint.classification.methods.cnn import CurveCnn, RecurrenceCnn
from wattprint.classification.methods.ensemble import Ensemble
from wattprint.classification.methods.svm import Svm
from wattprint.models.method import MethodTable

DEFAULT = Ensemble.name
METHODS: MethodTable[CurveMethod] = MethodTable(
    "classification", Ensemble(), RecurrenceCnn(), CurveCnn(), Svm(), XGBoost()
)
