"""The model file: a zip of a JSON card, named arrays and an optional ONNX graph."""

from wattprint.models.archive import Fitted, Model, check_model_path
from wattprint.models.card import Card
from wattprint.models.guards import explaining_damage
from wattprint.models.loading import SHIPPED, ModelLike, load_model

__all__ = [
    "SHIPPED",
    "Card",
    "Fitted",
    "Model",
    "ModelLike",
    "check_model_path",
    "explaining_damage",
    "load_model",
]
