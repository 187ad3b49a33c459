"""Former names, until their importers have moved."""

from wattprint.identification.training.evaluation import evaluate_identifier, leave_one_group_out

__all__ = ["evaluate_identifier", "leave_one_group_out"]
