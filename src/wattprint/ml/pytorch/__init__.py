"""The one PyTorch loop and the export to ONNX. Importing these modules needs PyTorch."""
