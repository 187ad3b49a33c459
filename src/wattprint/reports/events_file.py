"""The file that lists switching events."""

from pathlib import Path

import pandas as pd

from wattprint.io.tables.options import PathLike
from wattprint.reports.csv_file import write_csv


def write_events(events: pd.DataFrame, path: PathLike, *, overwrite: bool = False) -> None:
    """Write switching events as CSV, to the millisecond and a tenth of a watt.

    Parameters
    ----------
    events
        From :func:`wattprint.detect_events`.
    path
        The file to write.
    overwrite
        Replace a file that is not an earlier list of events, or that has been edited.

    Examples
    --------
    >>> import pandas as pd
    >>> import wattprint
    >>> capture, _ = wattprint.simulate_capture(["kettle"], runs=1)
    >>> wattprint.write_events(wattprint.detect_events(capture), "events.csv")
    >>> pd.read_csv("events.csv").columns.tolist()
    ['time_s', 'delta_w', 'delta_var', 'run']
    """
    rounded = events.round({"time_s": 3, "delta_w": 1, "delta_var": 1})
    write_csv(rounded, Path(path), kind="events", overwrite=overwrite)
