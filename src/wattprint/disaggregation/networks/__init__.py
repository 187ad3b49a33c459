"""PyTorch networks, imported only to train."""
