"""Training identifiers, and scoring them."""

from wattprint.identification.training.train import train_identifier

__all__ = ["train_identifier"]
