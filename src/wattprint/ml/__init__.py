"""Estimators, calibration and the PyTorch loop, which the three jobs share."""
