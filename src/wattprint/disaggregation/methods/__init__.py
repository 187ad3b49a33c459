"""How each kind of model file is run, with NumPy and ONNX Runtime only."""
