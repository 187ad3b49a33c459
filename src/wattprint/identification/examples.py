"""Former names, until their importers have moved."""

import pandas as pd

from wattprint.identification.events import measure_events
from wattprint.identification.reading import read_examples
from wattprint.io.waveforms.capture import Capture

__all__ = ["event_rows", "read_examples"]


def event_rows(capture: Capture, *, waveforms: bool) -> tuple[pd.DataFrame]:
    return (measure_events(capture, waveforms=waveforms),)
