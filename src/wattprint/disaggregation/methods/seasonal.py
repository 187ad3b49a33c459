"""Running the network for the large loads and solar power, which a model may carry."""

import base64
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit

from wattprint.disaggregation.features.seasonal import (
    CHANNELS,
    EMBEDDING_CHANNELS,
    MEASURED_CHANNEL,
    PARTS,
    QUARTER_S,
    REACH_HOURS,
    TRAITS,
    WEEK_HOURS,
    hours_of,
    seasonal_inputs,
)
from wattprint.disaggregation.inputs.meter import Meter
from wattprint.disaggregation.inputs.place import Place
from wattprint.models import Model
from wattprint.models.runtime import open_graph
from wattprint.timeseries.timeline import Grid, Timeline

_YEAR_WEEKS = 52
# Two weeks, less a day for the ends and gaps. With less, it does not name a part by itself.
FEWEST_DAYS = 13


@dataclass(frozen=True)
class Seasons:
    """What the encoder made of a recording.

    ``embedding`` holds half-precision numbers by week, hour and channel, for the ``weeks`` that
    have readings, counted from ``first_day`` on the clock of ``zone``. They mean something only to
    the ``network`` that made them. ``probability`` is that of each part and trait.
    """

    network: int
    zone: str
    place: Place | None
    first_day: int
    weeks: tuple[int, ...] = field(repr=False)
    embedding: bytes = field(repr=False)
    probability: dict[str, float]
    measured_days: float

    @property
    def are_enough(self) -> bool:
        return self.measured_days >= FEWEST_DAYS

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"embedding": base64.b64encode(self.embedding).decode()}

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> "Seasons":
        restored = {
            "place": Place(*stored["place"]) if stored["place"] else None,
            "weeks": tuple(stored["weeks"]),
            "embedding": base64.b64decode(stored["embedding"]),
        }
        return cls(**{**stored, **restored})

    def at(self, clock_h: np.ndarray) -> np.ndarray:
        """(channels, hours). A week that was not learnt takes the nearest in the year."""
        week, hour = np.divmod(clock_h - 24 * self.first_day, WEEK_HOURS)
        apart = np.abs(np.arange(week.min(), week.max() + 1)[:, None] - self.weeks)
        in_year = np.minimum(apart % _YEAR_WEEKS, -apart % _YEAR_WEEKS)
        rows = np.argmin(in_year + apart / 100, axis=1)[week - week.min()]
        table = np.frombuffer(self.embedding, np.float16).reshape(-1, EMBEDDING_CHANNELS)
        return table.astype(np.float32)[24 * rows + hour % 24].T


class LargeLoads(NamedTuple):
    """Watts on a grid of quarter hours, NaN in gaps: a row for each of ``PARTS``, and the sun's."""

    grid: Grid
    parts_w: np.ndarray
    solar_w: np.ndarray

    def on(self, power_w: np.ndarray, grid: Grid) -> np.ndarray:
        """One of its rows on another grid, with zero in gaps."""
        if grid.step_s > QUARTER_S:
            return np.nan_to_num(Timeline.of_grid(self.grid).mean(power_w, grid), copy=False)
        middle_s = grid.edges_s()[:-1] + (grid.step_s // 2 - self.grid.start_s)
        return np.nan_to_num(power_w).take(middle_s // QUARTER_S, mode="clip")


class SeasonalEstimator:
    """Without ``names_parts`` it serves for solar power alone.

    For each part, ``fine_weight`` is how far the fine network is usually believed over it.
    """

    def __init__(self, model: Model, *, names_parts: bool = True) -> None:
        settings = model.card.settings["seasonal"]
        self.parts = PARTS if names_parts else ()
        self.least_probability: dict[str, float] = settings["least_probability"]
        self.fine_weight: dict[str, float] = settings["fine_weight"]
        self.taught = model.card.taught
        self._encoder = model.arrays["seasonal_encoder"].tobytes()
        self._decoder = model.arrays["seasonal_decoder"].tobytes()
        self.network = zlib.crc32(self._decoder)

    def finds(self, name: str, seasons: Seasons) -> bool:
        """Whether a part or trait is likely enough to be claimed."""
        return seasons.probability[name] >= self.least_probability[name]

    def learn(self, meter: Meter, zone: str, place: Place | None) -> Seasons:
        """Read the whole recording."""
        timeline = meter.timeline
        _, hours = hours_of(meter, timeline.start_s[0], timeline.end_s, zone)
        first_day = int(hours.clock_h[0] // 24)
        cells = hours.clock_h - 24 * first_day
        # Spring's skipped hour is a gap, and autumn's repeated one is seen once.
        picture = np.zeros((CHANNELS, (cells[-1] // WEEK_HOURS + 1) * WEEK_HOURS), np.float32)
        picture[:, cells] = seasonal_inputs(hours, place)
        embedding, logits = open_graph(self._encoder)(picture[None])
        measured = picture[MEASURED_CHANNEL].reshape(-1, WEEK_HOURS).sum(axis=1)
        weeks = np.flatnonzero(measured > 0) if measured.any() else np.arange(1)
        probability = expit(logits[0].astype(float)).round(4).tolist()
        return Seasons(
            network=self.network,
            zone=zone,
            place=place,
            first_day=first_day,
            weeks=tuple(weeks.tolist()),
            embedding=embedding[0][:, weeks].transpose(1, 2, 0).astype(np.float16).tobytes(),
            probability=dict(zip((*PARTS, *TRAITS), probability, strict=True)),
            measured_days=round(float(measured.sum()) / 24, 2),
        )

    def apply(self, meter: Meter, seasons: Seasons, first_s: float, last_s: float) -> LargeLoads:
        """Split a span of the meter, looking ``REACH_HOURS`` past each end."""
        margin_s = 3600 * REACH_HOURS
        grid, hours = hours_of(meter, first_s - margin_s, last_s + margin_s, seasons.zone)
        inputs = np.vstack([seasonal_inputs(hours, seasons.place), seasons.at(hours.clock_h)])
        power_kw = open_graph(self._decoder)(inputs[None])[0][0]
        power_w = 1000 * power_kw.transpose(0, 2, 1).reshape(len(power_kw), -1)
        power_w[:, np.repeat(inputs[MEASURED_CHANNEL] == 0, 3600 // QUARTER_S)] = np.nan
        return LargeLoads(grid, power_w[:-1], power_w[-1])
