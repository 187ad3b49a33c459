"""The main job: a meter in, each appliance's power and runs out."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from wattprint.disaggregation.appliances import Appliance
from wattprint.disaggregation.estimators.base import ALIGN_SLOTS, Estimator
from wattprint.disaggregation.features import SLOT_S
from wattprint.disaggregation.inference import fit_under, plan_chunks, run_chunks
from wattprint.disaggregation.meter import Meter
from wattprint.disaggregation.models import JOB, SHIPPED_NAME, estimator_for
from wattprint.disaggregation.profile import HomeProfile, learn_home
from wattprint.modelfile import Card, ModelLike, load_model
from wattprint.recordings.timeline import Grid, Timeline

WATT_SECONDS_PER_KWH = 3.6e6
OTHER_COLUMNS = ("timestamp", "aggregate", "always_on", "unexplained")


@dataclass(frozen=True, eq=False)
class Breakdown:
    """Where a meter's power went.

    Attributes
    ----------
    power
        Watts by interval start: ``aggregate``, a column an appliance, ``always_on`` and
        ``unexplained``. The parts sum to ``aggregate``; in a gap the whole row is NaN.
    runs
        A row a run: ``appliance``, ``start``, ``end``, ``energy_kwh``, ``peak_w``, ``confidence``.
    profile
        What was learnt of the home. Pass it to :func:`disaggregate` to treat other days alike.
    grid
        The intervals of ``power``.
    """

    power: pd.DataFrame
    runs: pd.DataFrame
    profile: HomeProfile
    card: Card
    grid: Grid
    period_s: float
    source: str
    assumptions: list[str]

    @property
    def energy_kwh(self) -> pd.Series:
        """The total of each column of ``power``."""
        totals = {name: np.nansum(w.to_numpy(), dtype=float) for name, w in self.power.items()}
        return pd.Series(totals, name="energy_kwh") * self.grid.step_s / WATT_SECONDS_PER_KWH

    @property
    def not_found(self) -> list[str]:
        """Appliances that the model knows and the home seems not to have, or never ran."""
        return [name for name in self.card.classes if not (self.power[name] > 0).any()]


def disaggregate(
    meter: pd.Series, *, model: ModelLike = SHIPPED_NAME, profile: HomeProfile | None = None
) -> Breakdown:
    """Split whole-house power into appliances.

    Parameters
    ----------
    meter
        Watts by time, as from :func:`wattprint.read_meter`, 1 s to 2 min apart. Each reading
        holds until the next, except across a gap. Stamps without a zone are taken as UTC.
    model
        A model or the path of its file; the shipped one by default.
    profile
        An earlier result's ``profile``. By default it is learnt from ``meter``.
    """
    model = load_model(model, job=JOB)
    estimator, checked = estimator_for(model), Meter.of(meter)
    profile = profile or learn_home(estimator, checked)
    grid = checked.timeline.grid(checked.output_step_s)
    meter_w = np.maximum(checked.timeline.mean(checked.power_w, grid), 0)
    power_w, confidence = _estimate(estimator, checked, profile, grid)

    # Stand-by draw alone is no evidence that an appliance is there.
    silent = (power_w < estimator.on_w).all(axis=1) & (estimator.least_sureness is not None)
    power_w[silent | np.isin(model.card.classes, profile.absent)] = 0
    power_w = fit_under(power_w, meter_w)
    rest_w = np.maximum(meter_w - power_w.sum(axis=0), 0)
    always_on_w = np.minimum(rest_w, np.float32(profile.always_on_w))
    columns = {
        "aggregate": meter_w,
        **dict(zip(model.card.classes, power_w, strict=True)),
        "always_on": always_on_w,
        "unexplained": rest_w - always_on_w,
    }
    power = pd.DataFrame(columns, grid.index(checked.zone), copy=False)
    runs = _list_runs(estimator.appliances, power_w, confidence, power.index, grid.step_s)
    period_s = checked.timeline.period_s
    return Breakdown(
        power, runs, profile, model.card, grid, period_s, checked.source, checked.assumptions
    )


def _estimate(
    estimator: Estimator, meter: Meter, profile: HomeProfile, grid: Grid
) -> tuple[np.ndarray, np.ndarray]:
    """Watts and confidence on ``grid``, zero wherever there is no estimate."""
    whole = meter.timeline.grid(SLOT_S, align=ALIGN_SLOTS)
    level_w = np.array([profile.level_w.get(one.name, np.nan) for one in estimator.appliances])
    parts = np.zeros((2, len(level_w), whole.size), np.float32)
    for chunk in run_chunks(estimator, meter, plan_chunks(meter, estimator.chunk_slots), level_w):
        start = (chunk.grid.start_s - whole.start_s) // SLOT_S
        parts[..., start : start + chunk.grid.size] = chunk.estimate[:2]
    if grid.step_s == SLOT_S:
        start = (grid.start_s - whole.start_s) // SLOT_S
        return parts[0, :, start : start + grid.size], parts[1, :, start : start + grid.size]
    slots = Timeline.of_grid(whole)
    power_w, confidence = (np.stack([slots.mean(row, grid) for row in part]) for part in parts)
    return np.fmax(power_w, 0), confidence


def _list_runs(
    appliances: Sequence[Appliance],
    powers_w: np.ndarray,
    confidence: np.ndarray,
    index: pd.DatetimeIndex,
    step_s: int,
) -> pd.DataFrame:
    tables = []
    for appliance, power_w, chance in zip(appliances, powers_w, confidence, strict=True):
        spans = appliance.find_runs(power_w, step_s)

        def over_runs(
            reduce: np.ufunc, values: np.ndarray, spans: np.ndarray = spans
        ) -> np.ndarray:
            return reduce.reduceat(np.append(values, 0), spans.ravel(), dtype=float)[::2]

        total_w = over_runs(np.add, power_w)
        columns = {
            "appliance": appliance.name,
            "start": index[spans[:, 0]],
            "end": index[spans[:, 1] - 1] + pd.Timedelta(seconds=step_s),
            "energy_kwh": total_w * step_s / WATT_SECONDS_PER_KWH,
            "peak_w": over_runs(np.maximum, power_w),
            "confidence": over_runs(np.add, power_w * chance) / total_w,
        }
        tables.append(pd.DataFrame(columns))
    return pd.concat(tables).sort_values("start", kind="stable", ignore_index=True)
