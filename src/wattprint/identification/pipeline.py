"""Naming the load behind each event of a capture, or each row of features."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from wattprint.errors import WattprintError
from wattprint.identification.examples import event_rows, waveforms_of
from wattprint.identification.methods.table import NETWORKS, method_named, network_scores, project
from wattprint.identification.signal import features
from wattprint.identification.signal.signatures import Signatures, find_signatures
from wattprint.io.waveforms.capture import Capture
from wattprint.metrics.labels import UNKNOWN
from wattprint.ml.calibration import chances_of, check_min_confidence
from wattprint.ml.estimators.kernels import nearest_distance
from wattprint.models import Card, Fitted, Model, ModelLike, load_model
from wattprint.timeseries.events import power_events

JOB = "identify"
SHIPPED_NAME = "plaid"


@dataclass(frozen=True, eq=False)
class Identification:
    """``appliances`` as :func:`identify` returns it, with each class's chance for each row."""

    appliances: pd.DataFrame
    chances: pd.DataFrame
    card: Card
    source: str
    signatures: Signatures | None = None


def detect_events(
    recording: Capture | pd.Series,
    *,
    min_step_w: float | None = None,
    min_hold_s: float | None = None,
) -> pd.DataFrame:
    """Find where loads switch in a capture or in a series of watts.

    An event's new state must differ by ``min_step_w`` and last ``min_hold_s``. The defaults are
    2 W and 1 s for a capture. For power they are 20 W and 60 s, or 3 s for a step of 200 W.

    Returns
    -------
    pandas.DataFrame
        ``timestamp`` or ``time_s``, ``delta_w``, for a capture ``delta_var``, and ``run``: a
        number that a switch-on shares with its switch-off.
    """
    if isinstance(recording, Capture):
        signatures = find_signatures(recording, min_step_w, min_hold_s)
        switched, assumptions = signatures.events["event"] != "steady", signatures.assumptions
        events = signatures.events.loc[switched, ["time_s", "delta_w", "delta_var", "run"]]
    else:
        events = power_events(recording, min_step_w, min_hold_s)
        assumptions = recording.attrs.get("assumptions", [])
    events.attrs["assumptions"] = assumptions
    return events


def identify(
    recording: Capture | pd.DataFrame,
    *,
    model: ModelLike = SHIPPED_NAME,
    min_confidence: float | None = None,
    min_step_w: float | None = None,
    min_hold_s: float | None = None,
) -> pd.DataFrame:
    """Name the load behind each event of a capture, or each row of a table of features.

    Parameters
    ----------
    min_confidence
        Answer ``"unknown"`` below this. By default a model of your own always answers, and the
        shipped one declines when it is unsure or the load is unlike any it knows; 0 stops that.
    min_step_w, min_hold_s
        As in :func:`detect_events`.

    Returns
    -------
    pandas.DataFrame
        In order: ``label``, ``confidence``, ``likeliest``, and a ``note`` on why a label is
        unknown. A capture's rows start with ``time_s``, ``event``, ``delta_w``, ``delta_var``
        and ``run``.
    """
    return examine(recording, model, min_confidence, min_step_w, min_hold_s).appliances


def examine(
    recording: Capture | Iterator[tuple[str, Capture]] | pd.DataFrame,
    model: ModelLike,
    min_confidence: float | None = None,
    min_step_w: float | None = None,
    min_hold_s: float | None = None,
) -> Identification:
    """:func:`identify`, keeping all that the report shows. It takes named captures too."""
    model = load_model(model, job=JOB)
    check_min_confidence(min_confidence)
    if isinstance(recording, Iterator):
        found = [
            (
                name,
                replace(
                    examine(capture, model, min_confidence, min_step_w, min_hold_s), signatures=None
                ),
            )
            for name, capture in recording
        ]
        tables = [
            one.appliances.assign(file=name)[["file", *one.appliances]] for name, one in found
        ]
        chances = pd.concat([one.chances for _, one in found], ignore_index=True)
        source = f"{len(found):,} captures"
        return Identification(pd.concat(tables, ignore_index=True), chances, model.card, source)
    if not isinstance(recording, Capture | pd.DataFrame):
        raise WattprintError("Give a capture or a DataFrame of features; see read_capture.")
    if not isinstance(recording, Capture):
        named, chances = name_rows(model, recording, min_confidence)
        if "file" in recording:
            named.insert(0, "file", recording["file"].astype(str))
        return Identification(
            named, chances, model.card, recording.attrs.get("source", "The table")
        )

    waveforms = model.card.method in NETWORKS
    rows, signatures = event_rows(recording, min_step_w, min_hold_s, waveforms=waveforms)
    named, chances = name_rows(model, rows, min_confidence)
    clipped = signatures.events["clipped"]
    named.loc[clipped, ["label", "confidence", "likeliest", "note"]] = [
        UNKNOWN,
        0.0,
        "",
        "the signal is clipped",
    ]
    chances.loc[clipped] = np.nan
    appliances = signatures.events.drop(columns="clipped").join(named)
    return Identification(appliances, chances, model.card, recording.source, signatures)


def name_rows(
    model: Model, rows: pd.DataFrame, min_confidence: float | None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The answers, and each class's chance."""
    card, fitted = model.card, Fitted.of(model)
    chances, strange = np.full((len(rows), len(card.classes)), np.nan), np.zeros(len(rows), bool)
    if card.method in NETWORKS:
        seen, whole = waveforms_of(rows), np.ones(len(rows), bool)
        scores = network_scores(fitted, seen) if len(rows) else None
    else:
        method = method_named(card.method)
        values = _as_in_training(features.select(rows, card.inputs["columns"]), rows, card)
        with np.errstate(invalid="ignore", over="ignore"):
            inputs = method.inputs(values)
        whole = (np.abs(inputs) < 1e30).all(axis=1)
        scores = method.score(fitted, inputs[whole]) if whole.any() else None
    if scores is not None:
        chances[whole] = chances_of(scores, card.settings["sharpness"])
    doubts = {"a feature is missing": ~whole}
    if "most_distance" in card.settings and min_confidence != 0:
        distance = nearest_distance(project(fitted, inputs[whole]), model.arrays["basis"])
        strange[whole] = distance > card.settings["most_distance"]
        doubts["a plain heating element"] = _is_plain_resistor(values, card)
        doubts["unlike any known load"] = strange

    confidence = np.nan_to_num(chances).max(axis=1)
    likeliest = np.where(whole, np.array(card.classes)[np.nan_to_num(chances).argmax(axis=1)], "")
    least = card.settings.get("min_confidence", 0) if min_confidence is None else min_confidence
    doubts["too unsure"] = confidence < least
    note = np.select(list(doubts.values()), list(doubts), "")
    answers = {
        "label": np.where(note == "", likeliest, UNKNOWN),
        "confidence": np.where(strange, 0, confidence),
        "likeliest": likeliest,
        "note": note,
    }
    return pd.DataFrame(answers, rows.index), pd.DataFrame(chances, rows.index, card.classes)


def _as_in_training(
    values: dict[str, np.ndarray], rows: pd.DataFrame, card: Card
) -> dict[str, np.ndarray]:
    """Show captures from other instruments as the model's own instrument would have seen them.

    That one's clamp has a phase error, and its supply put some harmonics into every current.
    """
    own = card.settings.get("instrument")
    if not own or "instrument" not in rows:
        return values
    foreign = (rows["instrument"] != own["name"]).to_numpy()
    turned = (values["p"] + 1j * values["q"]) * np.exp(-1j * _clamp_lead(values, card) * foreign)
    harmonics = {
        name: np.maximum(values[name], foreign * share * values["h1"])
        for name, share in own["least_shares"].items()
    }
    added = sum(harmonics[name] ** 2 - values[name] ** 2 for name in harmonics) / values["h1"] ** 2
    return (
        values
        | harmonics
        | {"p": turned.real, "q": turned.imag, "thd": np.sqrt(values["thd"] ** 2 + added)}
    )


def _clamp_lead(values: dict[str, np.ndarray], card: Card) -> np.ndarray:
    """By how many radians the training clamp shows a current early; more so for a small one."""
    own = card.settings["instrument"]
    return np.maximum(
        own["lead_at_1_va"] * np.fmax(values["s"], 1) ** own["exponent"], own["least_lead"]
    )


def _is_plain_resistor(values: dict[str, np.ndarray], card: Card) -> np.ndarray:
    limits = card.settings["plain_resistor"]
    lead = _clamp_lead(values, card)
    lag = np.arctan2(values["q"], values["p"]) + lead
    # A capture's own clamp may show the current early too.
    in_phase = (lag < limits["most_lag"]) & (lag > -limits["most_lag"] - lead)
    return in_phase & (values["s"] > limits["least_va"]) & (values["thd"] < limits["most_thd"])
