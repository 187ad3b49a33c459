"""The limits of a meter's readings, which :mod:`wattprint.timeseries.plausibility` defines."""

from wattprint.timeseries.plausibility import LONGEST_PERIOD_S, MOST_POWER_W, SHORTEST_RECORDING_S

__all__ = ["LONGEST_PERIOD_S", "MOST_POWER_W", "SHORTEST_RECORDING_S"]
