"""Naming the load behind each event of a capture, or each row of features."""

import html
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from wattprint.errors import WattprintError
from wattprint.identification.answers import SHIPPED_NAME, name_rows, open_identifier
from wattprint.identification.events import event_table
from wattprint.identification.methods.base import IdentificationMethod
from wattprint.identification.methods.table import MethodLike
from wattprint.identification.reading import NamedCaptures, Recordings
from wattprint.identification.signal.signatures import Signatures, find_signatures
from wattprint.io.waveforms.capture import Capture
from wattprint.metrics.labels import UNKNOWN
from wattprint.ml.calibration import check_min_confidence
from wattprint.models import Card, Model, ModelLike

_CLIPPED = {"label": UNKNOWN, "confidence": 0.0, "likeliest": "", "note": "the signal is clipped"}


@dataclass(frozen=True, eq=False, repr=False)
class Identification:
    """All that :func:`wattprint.identify_in_detail` found.

    Attributes
    ----------
    appliances
        The table that :func:`wattprint.identify` returns.
    probabilities
        For each of its rows, a column a label; NaN where the signal could not be used.
    card
        The model's card.
    source
        What was identified, in words.
    signatures
        For one capture, its power and each switched load's own cycle; otherwise None.

    Examples
    --------
    >>> import wattprint
    >>> capture, _ = wattprint.simulate_capture(["kettle"], runs=1)
    >>> wattprint.identify_in_detail(capture)
    <Identification of 2 rows by kelm: 2 unknown>
    """

    appliances: pd.DataFrame
    probabilities: pd.DataFrame
    card: Card
    source: str
    signatures: Signatures | None = None

    @property
    def assumptions(self) -> list[str]:
        """What a capture left open, in sentences."""
        return self.signatures.assumptions if self.signatures else []

    def __repr__(self) -> str:
        return f"<{self._headline()}>"

    def _repr_html_(self) -> str:
        lines = [self._headline(), *self.assumptions]
        paragraphs = "".join(f"<p>{html.escape(line)}</p>" for line in lines)
        return paragraphs + self.appliances.round(3).to_html(max_rows=30)

    def _headline(self) -> str:
        counts = self.appliances["label"].value_counts()
        commonest = [f"{count:,} {label}" for label, count in counts.head(3).items()]
        if len(counts) > 3:
            commonest.append("...")
        return (
            f"Identification of {len(self.appliances):,} rows by {self.card.method}: "
            f"{', '.join(commonest) or 'no load'}"
        )


def identify(
    recording: Recordings,
    *,
    model: ModelLike = SHIPPED_NAME,
    min_confidence: float | None = None,
    min_step_w: float | None = None,
    min_hold_s: float | None = None,
    method: MethodLike | None = None,
) -> pd.DataFrame:
    """Name the load behind each event of a capture, or each row of a table of features.

    Parameters
    ----------
    recording
        A capture, a table of features, or an iterator of names and captures, as from
        :func:`wattprint.read_recordings`.
    model
        An identifier, or its file.
    min_confidence
        Answer ``"unknown"`` below this. By default a model of your own always answers, and the
        shipped one declines when it is unsure or the load is unlike any it knows; 0 stops that.
    min_step_w, min_hold_s
        As in :func:`wattprint.detect_events`.
    method
        If a method object of your own trained the model, that object.

    Returns
    -------
    pandas.DataFrame
        In order: ``label``, ``confidence``, ``likeliest``, and a ``note`` on why a label is
        unknown. A capture's rows start with ``time_s``, ``event``, ``delta_w``, ``delta_var``
        and ``run``, and named captures' with ``file``.

    Examples
    --------
    >>> import wattprint
    >>> capture, _ = wattprint.simulate_capture(["kettle"], runs=1)
    >>> wattprint.identify(capture)[["event", "label", "note"]]
      event    label                     note
    0    on  unknown  a plain heating element
    1   off  unknown  a plain heating element
    """
    return identify_in_detail(
        recording,
        model=model,
        min_confidence=min_confidence,
        min_step_w=min_step_w,
        min_hold_s=min_hold_s,
        method=method,
    ).appliances


def identify_in_detail(
    recording: Recordings,
    *,
    model: ModelLike = SHIPPED_NAME,
    min_confidence: float | None = None,
    min_step_w: float | None = None,
    min_hold_s: float | None = None,
    method: MethodLike | None = None,
) -> Identification:
    """Do as :func:`identify` does, and keep all that a report shows.

    Parameters
    ----------
    recording, model, min_confidence, min_step_w, min_hold_s, method
        As in :func:`identify`.

    Returns
    -------
    Identification
        For :func:`wattprint.write_identification`.

    Examples
    --------
    >>> import wattprint
    >>> capture, _ = wattprint.simulate_capture(["laptop"], runs=1)
    >>> result = wattprint.identify_in_detail(capture)
    >>> result.probabilities.sum(axis=1).round(6).tolist()
    [1.0, 1.0]
    """
    model, method = open_identifier(model, method)
    check_min_confidence(min_confidence)
    request = _Request(model, method, min_confidence, min_step_w, min_hold_s)
    if isinstance(recording, Capture):
        return _of_capture(recording, request)
    if isinstance(recording, pd.DataFrame):
        return _of_table(recording, request)
    if isinstance(recording, Iterator):
        return _of_captures(recording, request)
    raise WattprintError("Give a capture or a DataFrame of features; see read_capture.")


@dataclass(frozen=True)
class _Request:
    model: Model
    method: IdentificationMethod
    min_confidence: float | None
    min_step_w: float | None
    min_hold_s: float | None


def _of_table(rows: pd.DataFrame, request: _Request) -> Identification:
    labels, probabilities = name_rows(request.model, request.method, rows, request.min_confidence)
    if "file" in rows:
        labels.insert(0, "file", rows["file"].astype(str))
    source = rows.attrs.get("source", "The table")
    return Identification(labels, probabilities, request.model.card, source)


def _of_capture(capture: Capture, request: _Request) -> Identification:
    signatures = find_signatures(capture, request.min_step_w, request.min_hold_s)
    rows = event_table(signatures, waveforms=request.method.needs_waveforms)
    labels, probabilities = name_rows(request.model, request.method, rows, request.min_confidence)
    labels.loc[rows["clipped"], list(_CLIPPED)] = list(_CLIPPED.values())
    probabilities.loc[rows["clipped"]] = np.nan
    appliances = signatures.events.drop(columns="clipped").join(labels)
    return Identification(appliances, probabilities, request.model.card, capture.source, signatures)


def _of_captures(captures: NamedCaptures, request: _Request) -> Identification:
    appliances = []
    probabilities = []
    for name, capture in captures:
        result = _of_capture(capture, request)
        result.appliances.insert(0, "file", name)
        appliances.append(result.appliances)
        probabilities.append(result.probabilities)
    if not appliances:
        raise WattprintError("The list has no captures; add some, or read it again.")
    return Identification(
        pd.concat(appliances, ignore_index=True),
        pd.concat(probabilities, ignore_index=True),
        request.model.card,
        f"{len(appliances):,} captures",
    )
