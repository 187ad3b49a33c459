"""Switching events in a capture or a series of power."""

from wattprint.identification.pipeline import detect_events

__all__ = ["detect_events"]
