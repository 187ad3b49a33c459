"""The former home of ``split_curves``."""

from wattprint.classification.columns import split_curves

__all__ = ["split_curves"]
