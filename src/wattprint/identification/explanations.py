"""Why a network named each event as it did."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from wattprint.errors import WattprintError
from wattprint.extras import needing_extra
from wattprint.identification.encoding import Encoding
from wattprint.identification.examples import event_rows, waveforms_of
from wattprint.identification.guidance import CELL_NAMES, GRID
from wattprint.identification.methods.table import NETWORKS
from wattprint.identification.pipeline import JOB, name_rows
from wattprint.identification.signal.long_term import NAMES, long_term_features
from wattprint.identification.signal.waveforms import Waveforms
from wattprint.io.waveforms.capture import Capture
from wattprint.models import Card, ModelLike, load_model

if TYPE_CHECKING:
    from wattprint.identification.networks.base import Identifier

MOST_SAMPLES = 500


@dataclass(frozen=True, eq=False)
class Explanations:
    """Sampled events, with importances from 0 to 1 by Grad-CAM++.

    ``events`` has each one's ``label`` and ``confidence``. ``heat`` is (events, rows, columns)
    over ``images``. ``importances`` and ``features`` have a column a long-term feature; a feature
    is NaN where it was masked.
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
        cells = pd.DataFrame(coarse(self.heat), self.events.index, list(CELL_NAMES))
        return pd.concat([self.events.assign(sensible=""), self.importances, cells], axis=1)


def explain(
    recording: Capture | Iterator[tuple[str, Capture]] | pd.DataFrame,
    model: ModelLike,
    *,
    samples: int = 24,
    seed: int = 0,
) -> Explanations:
    """Explain up to ``samples`` events of a capture, or of rows from ``read_examples``.

    The sample is spread evenly over the labels that the model gives. This needs PyTorch.
    """
    model = load_model(model, job=JOB)
    if model.card.method not in NETWORKS:
        raise WattprintError(
            f"A {model.card.method} model has no heat maps; train one with --method "
            f"{', '.join(NETWORKS)}."
        )
    if not 1 <= samples <= MOST_SAMPLES:
        raise WattprintError(f"--samples cannot be {samples}; give 1 to {MOST_SAMPLES}.")
    with needing_extra("Explaining"):
        from wattprint.identification.networks.building import rebuild

        network = rebuild(model, len(model.card.classes))
    if isinstance(recording, pd.DataFrame):
        source, rows = recording.attrs.get("source", "The table"), recording.reset_index(drop=True)
    else:
        named = [(recording.source, recording)] if isinstance(recording, Capture) else recording
        parts = [event_rows(one, waveforms=True)[0].assign(file=name) for name, one in named]
        source = recording.source if isinstance(recording, Capture) else f"{len(parts):,} captures"
        rows = pd.concat(parts, ignore_index=True).query("~clipped")
    if rows.empty:
        raise WattprintError(f"{source} has no unclipped event to explain; check the scales.")

    answers = name_rows(model, rows, None)[0][["label", "confidence"]]
    shuffled = answers.sample(frac=1, random_state=seed % 2**32)
    picked = (
        shuffled.groupby("label")
        .cumcount()
        .sort_values(kind="stable")
        .index[:samples]
        .sort_values()
    )
    events = rows.loc[
        picked, [name for name in ("file", "time_s", "event", "delta_w") if name in rows]
    ]
    seen, encoding = (
        waveforms_of(rows.loc[picked]),
        Encoding.stored(model.card.settings, model.arrays),
    )
    heat, importances = importances_of(network, encoding, seen)
    sees_features = (
        model.card.method == "fusion" and "long-term" not in model.card.settings["without"]
    )
    used = (encoding.spread > 0) & sees_features
    return Explanations(
        events.join(answers),
        encoding.images(seen),
        heat,
        pd.DataFrame(importances, picked, list(NAMES)),
        pd.DataFrame(np.where(used, long_term_features(seen), np.nan), picked, list(NAMES)),
        model.card,
        source,
    )


def importances_of(
    network: "Identifier", encoding: Encoding, seen: Waveforms
) -> tuple[np.ndarray, np.ndarray]:
    """Heat maps and the long-term features' importances; zero for a tower that is absent."""
    import torch

    from wattprint.identification.networks.gradcam import importance

    parts = [
        importance(network, torch.from_numpy(encoding(part))) for part in encoding.batches(seen)
    ]
    if not parts[0]:
        raise WattprintError(
            "This backbone has no feature maps to explain; use a convolutional one."
        )
    heat, features = (
        np.concatenate([part[name].numpy() for part in parts])
        if name in parts[0]
        else np.zeros((len(seen), *shape))
        for name, shape in (("image", (encoding.resolution,) * 2), ("long_term", (len(NAMES),)))
    )
    return heat, features


def coarse(heat: np.ndarray) -> np.ndarray:
    """Heat maps as rows of the means of 8 by 8 cells."""
    edges = np.arange(GRID) * heat.shape[1] // GRID
    sizes = np.diff(edges, append=heat.shape[1])
    sums = np.add.reduceat(np.add.reduceat(heat, edges, axis=1), edges, axis=2)
    return (sums / np.outer(sizes, sizes)).reshape(len(heat), -1)
