"""The disaggregation methods, listed in ``table``. Running one needs no PyTorch."""
