"""Seeded appliances, homes and waveforms, for the demo, tests and training.

A seed gives the same output from release to release only while the draws keep their order.
"""
