"""Why a network named each event as it did."""

import html
from dataclasses import dataclass

import numpy as np
import pandas as pd

from wattprint.errors import WattprintError, option
from wattprint.extras import needing_extra
from wattprint.identification.answers import name_rows, open_identifier
from wattprint.identification.events import measure_events
from wattprint.identification.methods.network import NetworkMethod
from wattprint.identification.methods.table import METHODS
from wattprint.identification.networks.feedback import CELL_NAMES, cell_means
from wattprint.identification.reading import Recordings
from wattprint.identification.signal.encoding import Encoding
from wattprint.identification.signal.long_term import NAMES, long_term_features
from wattprint.identification.signal.waveforms import waveforms_of
from wattprint.io.waveforms.capture import Capture
from wattprint.models import Card, ModelLike, explaining_damage

MOST_SAMPLES = 500


@dataclass(frozen=True, eq=False, repr=False)
class Explanations:
    """Sampled events, with importances from 0 to 1 by Grad-CAM++.

    Attributes
    ----------
    events
        Each one's place, ``label`` and ``confidence``.
    images
        (events, rows, columns, channels): the V-I images that the network saw.
    heat
        (events, rows, columns): the importance of each cell of those.
    importances, features
        A column a long-term feature: its importance, and its value or NaN where it was masked.
    card
        The model's card.
    source
        What was explained, in words.

    Examples
    --------
    >>> import pandas as pd
    >>> import wattprint
    >>> captures = {kind: wattprint.simulate_capture([kind])[0] for kind in ("fan", "laptop")}
    >>> rows = pd.concat(wattprint.measure_events(c).assign(label=k) for k, c in captures.items())
    >>> model = wattprint.train_identifier(rows, method="vi-cnn", steps=2)
    >>> wattprint.explain(rows, model, samples=3)
    <Explanations of 3 events by vi-cnn>
    """

    events: pd.DataFrame
    images: np.ndarray
    heat: np.ndarray
    importances: pd.DataFrame
    features: pd.DataFrame
    card: Card
    source: str

    def to_frame(self) -> pd.DataFrame:
        """The table to mark: the events, an empty ``sensible``, and the importances."""
        cells = pd.DataFrame(cell_means(self.heat), self.events.index, list(CELL_NAMES))
        return pd.concat([self.events.assign(sensible=""), self.importances, cells], axis=1)

    def __repr__(self) -> str:
        return f"<{self._headline()}>"

    def _repr_html_(self) -> str:
        table = self.events.round(3)
        if self.importances.any(axis=None):
            table["top_feature"] = self.importances.idxmax(axis=1)
        return f"<p>{html.escape(self._headline())}</p>{table.to_html(max_rows=30)}"

    def _headline(self) -> str:
        return f"Explanations of {len(self.events):,} events by {self.card.method}"


def explain(
    recording: Recordings, model: ModelLike, *, samples: int = 24, seed: int = 0
) -> Explanations:
    """Show what a network looked at to name some events. This needs PyTorch.

    Parameters
    ----------
    recording
        A capture, named captures from :func:`wattprint.read_recordings`, or events from
        :func:`wattprint.read_examples`.
    model
        An identifier that is a network, or its file.
    samples
        The most events to explain, up to 500. They are spread evenly over the model's answers.
    seed
        The seed of their choice.

    Returns
    -------
    Explanations
        For :func:`wattprint.write_explanations`.

    Examples
    --------
    >>> import pandas as pd
    >>> import wattprint
    >>> captures = {kind: wattprint.simulate_capture([kind])[0] for kind in ("fan", "laptop")}
    >>> rows = pd.concat(wattprint.measure_events(c).assign(label=k) for k, c in captures.items())
    >>> model = wattprint.train_identifier(rows, method="vi-cnn", steps=2)
    >>> wattprint.explain(captures["fan"], model).heat.shape
    (4, 32, 32)
    """
    model, method = open_identifier(model)
    if not isinstance(method, NetworkMethod):
        networks = [name for name in METHODS if isinstance(METHODS[name], NetworkMethod)]
        raise WattprintError(
            f"A {method.name} model has no heat maps; train one with {option('method')} "
            f"{', '.join(networks)}."
        )
    if not 1 <= samples <= MOST_SAMPLES:
        raise WattprintError(f"{option('samples')} cannot be {samples}; give 1 to {MOST_SAMPLES}.")
    with needing_extra("Explaining"), explaining_damage():
        from wattprint.identification.networks.gradcam import importances_of

        network = method.restore(model)
        encoding = Encoding.of(model)
    rows, source = _events_of(recording)
    if rows.empty:
        raise WattprintError(f"{source} has no unclipped event to explain; check the scales.")

    answers = name_rows(model, method, rows, None).labels[["label", "confidence"]]
    picked = _spread_over(answers["label"], samples, seed)
    places = [name for name in ("file", "time_s", "event", "delta_w") if name in rows]
    seen = waveforms_of(rows.loc[picked])
    heat, importances = importances_of(network, encoding, seen)
    used = (encoding.spread > 0) & method.sees_long_term_features(model)
    features = np.where(used, long_term_features(seen), np.nan)
    return Explanations(
        events=rows.loc[picked, places].join(answers),
        images=encoding.images(seen),
        heat=heat,
        importances=pd.DataFrame(importances, picked, list(NAMES)),
        features=pd.DataFrame(features, picked, list(NAMES)),
        card=model.card,
        source=source,
    )


def _events_of(recording: Recordings) -> tuple[pd.DataFrame, str]:
    """The events that can be explained, and what to call their source."""
    if isinstance(recording, pd.DataFrame):
        return recording.reset_index(drop=True), recording.attrs.get("source", "The table")
    if isinstance(recording, Capture):
        parts = [measure_events(recording).assign(file=recording.source)]
        source = recording.source
    else:
        parts = [measure_events(capture).assign(file=name) for name, capture in recording]
        source = f"{len(parts):,} captures"
    if not parts:
        return pd.DataFrame(), "The list"
    rows = pd.concat(parts, ignore_index=True)
    return rows[~rows["clipped"]], source


def _spread_over(labels: pd.Series, count: int, seed: int) -> pd.Index:
    """Random rows, taken from each label in turn."""
    shuffled = labels.sample(frac=1, random_state=seed % 2**32)
    turns = shuffled.groupby(shuffled).cumcount()
    return turns.sort_values(kind="stable").index[:count].sort_values()
