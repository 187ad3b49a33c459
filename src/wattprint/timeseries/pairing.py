"""Pairing each switch-off with the switch-on of the same load."""

from collections import deque

import numpy as np
import pandas as pd

_MOST_OPEN = 30
_LONGEST_RUN_S = 86_400
# A motor or heater draws a little less when it stops than when it started.
_TOLERANCE = 0.2


def pair_runs(
    time_s: np.ndarray, delta_w: np.ndarray, stretch: np.ndarray
) -> pd.arrays.IntegerArray:
    """A run's number, counted from 1, for both of its events; missing for an unpaired event.

    A fall takes the open rise that is closest to it in size, or the later of two that are about
    as close. Events in different ``stretch`` numbers have a gap between them and never pair.
    """
    times, sizes, stretches = time_s.tolist(), delta_w.tolist(), stretch.tolist()
    rises: deque[int] = deque(maxlen=_MOST_OPEN)
    opener = np.full(len(sizes), -1)
    for event, size in enumerate(sizes):
        while rises and (
            stretches[rises[0]] != stretches[event]
            or times[event] - times[rises[0]] > _LONGEST_RUN_S
        ):
            rises.popleft()
        if size > 0:
            rises.append(event)
        elif rises:
            misfit, latest = min(
                (max(abs(sizes[rise] + size) / sizes[rise], _TOLERANCE / 4), -rise)
                for rise in rises
            )
            if misfit <= _TOLERANCE:
                rises.remove(-latest)
                opener[[-latest, event]] = -latest
    numbers = np.zeros(len(sizes), np.int64)
    numbers[opener >= 0] = 1 + np.unique(opener[opener >= 0], return_inverse=True)[1]
    return pd.arrays.IntegerArray(numbers, opener < 0)
