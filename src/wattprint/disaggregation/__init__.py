"""Whole-house power in, each appliance's power out."""
