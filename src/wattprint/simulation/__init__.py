"""Seeded appliances and homes, for the demo, tests and training."""
