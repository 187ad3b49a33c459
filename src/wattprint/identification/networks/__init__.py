"""The PyTorch modules of the identifiers, imported only to train and to explain."""
