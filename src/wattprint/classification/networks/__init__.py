"""The PyTorch modules for curves, imported only to train."""
