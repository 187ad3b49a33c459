"""The model file: a zip of a JSON card, named arrays and an optional ONNX graph."""

from wattprint.modelfile.archive import FORMAT_VERSION, Card, Model, check_model_path, read_model

__all__ = ["FORMAT_VERSION", "Card", "Model", "check_model_path", "read_model"]
