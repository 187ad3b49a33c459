"""Recurring loads that no model was trained for, found from their steps alone."""
