"""Switching events in a capture or a series of power, and what can be measured of each."""

import pandas as pd

from wattprint.identification.signal.signatures import Signatures, find_signatures
from wattprint.identification.signal.waveforms import COLUMN, observe
from wattprint.io.waveforms.capture import Capture
from wattprint.timeseries.events import power_events


def detect_events(
    recording: Capture | pd.Series,
    *,
    min_step_w: float | None = None,
    min_hold_s: float | None = None,
) -> pd.DataFrame:
    """Find where loads switch.

    Parameters
    ----------
    recording
        A capture, or a series of watts indexed by time.
    min_step_w
        How much an event's new state must differ: by default 2 W in a capture, and 20 W in power.
    min_hold_s
        How long it must last: by default 1 s in a capture. In power it is 60 s, or 3 s for a
        step of 200 W.

    Returns
    -------
    pandas.DataFrame
        ``timestamp`` or ``time_s``, ``delta_w``, for a capture ``delta_var``, and ``run``: a
        number that a switch-on shares with its switch-off. ``attrs["assumptions"]`` says in
        sentences what the recording left open.

    Examples
    --------
    >>> import pandas as pd
    >>> import wattprint
    >>> stamps = pd.date_range("2024-01-01", periods=60, freq="10s", tz="UTC")
    >>> power_w = pd.Series([100.0] * 20 + [2100.0] * 20 + [100.0] * 20, stamps)
    >>> wattprint.detect_events(power_w)
                      timestamp  delta_w  run
    0 2024-01-01 00:03:20+00:00   2000.0    1
    1 2024-01-01 00:06:40+00:00  -2000.0    1
    """
    if isinstance(recording, Capture):
        signatures = find_signatures(recording, min_step_w, min_hold_s)
        switched = signatures.events["event"] != "steady"
        events = signatures.events.loc[switched, ["time_s", "delta_w", "delta_var", "run"]]
        assumptions = signatures.assumptions
    else:
        events = power_events(recording, min_step_w, min_hold_s)
        assumptions = recording.attrs.get("assumptions", [])
    events.attrs["assumptions"] = assumptions
    return events


def measure_events(
    capture: Capture,
    *,
    min_step_w: float | None = None,
    min_hold_s: float | None = None,
    waveforms: bool = True,
) -> pd.DataFrame:
    """Measure the load that switches at each event of a capture, apart from all others.

    Parameters
    ----------
    capture
        As from :func:`wattprint.read_capture`.
    min_step_w, min_hold_s
        As in :func:`detect_events`.
    waveforms
        Add the column ``waveforms``, which the networks need.

    Returns
    -------
    pandas.DataFrame
        A row an event, or one ``steady`` row if a load is on and nothing switches: ``time_s``,
        ``event``, ``delta_w``, ``delta_var``, ``run``, ``clipped``, the features from ``s_va``
        to ``h25``, and ``instrument``. Given labels, such rows can train an identifier.

    Examples
    --------
    >>> import wattprint
    >>> capture, _ = wattprint.simulate_capture(["kettle"], runs=1)
    >>> wattprint.measure_events(capture)[["event", "pf"]].round(2)
      event   pf
    0    on  1.0
    1   off  1.0
    """
    return event_table(find_signatures(capture, min_step_w, min_hold_s), waveforms=waveforms)


def event_table(signatures: Signatures, *, waveforms: bool) -> pd.DataFrame:
    """The table of :func:`measure_events`."""
    capture = signatures.capture
    rows = signatures.events.join(signatures.features())
    rows["instrument"] = capture.stored.instrument
    if waveforms:
        rows[COLUMN] = pd.Series(list(observe(signatures).packed), dtype=object)
    rows.attrs["source"] = f"{capture.source}, at {capture.rate_hz:g} samples a second,"
    return rows
