"""The main job: a meter in, each appliance's power and runs out."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from wattprint.disaggregation.appliances import Appliance
from wattprint.disaggregation.estimators.base import ALIGN_SLOTS, Estimator
from wattprint.disaggregation.estimators.coarse import LONGEST_PERIOD_S
from wattprint.disaggregation.home_file import Home, HomeLike, read_home
from wattprint.disaggregation.inference import fit_under, plan_chunks, run_chunks
from wattprint.disaggregation.meter import Meter
from wattprint.disaggregation.models import JOB, SHIPPED_NAME, estimators_for
from wattprint.disaggregation.profile import HomeProfile, learn_home
from wattprint.modelfile import Card, ModelLike, load_model
from wattprint.recordings.timeline import COARSE_S, Grid, Timeline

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
    appliances, not_resolvable
        Those that have a column, and the names of those that the readings are too coarse for.
    flows
        A solar home's ``import_w``, ``export_w`` and any ``generation_w``, on the same index.
    """

    power: pd.DataFrame
    runs: pd.DataFrame
    profile: HomeProfile
    card: Card
    grid: Grid
    period_s: float
    source: str
    assumptions: list[str]
    appliances: list[Appliance]
    not_resolvable: list[str]
    home: Home
    flows: pd.DataFrame | None

    @property
    def energy_kwh(self) -> pd.Series:
        """The total of each column of ``power``."""
        totals = {name: np.nansum(w.to_numpy(), dtype=float) for name, w in self.power.items()}
        return pd.Series(totals, name="energy_kwh") * self.grid.step_s / WATT_SECONDS_PER_KWH

    @property
    def not_found(self) -> list[str]:
        """Appliances that the model knows and the home seems not to have, or never ran."""
        return [one.name for one in self.appliances if not (self.power[one.name] > 0).any()]

    @property
    def scores(self) -> dict[str, Any]:
        """The model's scores on unseen homes, at the period that is most like this meter's."""
        scores = dict(self.card.scores)
        by_period = scores.pop("periods", {})
        if self.grid.step_s <= COARSE_S:
            return scores
        return by_period.get(
            min(by_period, key=lambda s: abs(int(s) - self.grid.step_s), default=""), {}
        )


def disaggregate(
    meter: pd.Series | pd.DataFrame,
    *,
    model: ModelLike = SHIPPED_NAME,
    home: HomeLike = None,
    profile: HomeProfile | None = None,
) -> Breakdown:
    """Split whole-house power into appliances.

    Parameters
    ----------
    meter
        Watts by time, 1 s to 1 h apart, as from :func:`wattprint.read_meter`, or the table of
        :func:`wattprint.read_flows`. Each reading holds until the next, except across a gap.
        Stamps without a zone are taken as UTC.
    model
        A model or the path of its file; the shipped one by default.
    home
        The path of a ``home.toml``.
    profile
        An earlier result's ``profile``. By default it is learnt from ``meter``.
    """
    model, home, checked = load_model(model, job=JOB), read_home(home), Meter.of(meter)
    estimators, grid = estimators_for(model, checked), checked.output_grid
    profile = profile or learn_home(estimators[0], checked)
    meter_w = np.maximum(checked.timeline.mean(checked.power_w, grid), 0)
    power_w, confidence = np.zeros((2, len(model.card.classes), grid.size), np.float32)
    for estimator in estimators:
        _add_estimate(estimator, checked, profile, grid, power_w, confidence)

    # Runs on a coarse grid show in much lower powers than on a fine one.
    leading = (max if grid.step_s > COARSE_S else min)(estimators, key=lambda one: one.slot_s)
    # Stand-by draw alone is no evidence that an appliance is there.
    silent = (power_w < leading.on_w).all(axis=1) & (leading.least_sureness is not None)
    power_w[silent | np.isin(model.card.classes, profile.absent)] = 0
    power_w = fit_under(power_w, meter_w)
    resolved, notes = _resolved(estimators, checked)
    appliances = [one for one, kept in zip(leading.appliances, resolved, strict=True) if kept]
    if not resolved.all():
        power_w, confidence = power_w[resolved], confidence[resolved]
    rest_w = np.maximum(meter_w - power_w.sum(axis=0), 0)
    always_on_w = np.minimum(rest_w, np.float32(profile.always_on_w))
    columns = {
        "aggregate": meter_w,
        **{one.name: row for one, row in zip(appliances, power_w, strict=True)},
        "always_on": always_on_w,
        "unexplained": rest_w - always_on_w,
    }
    index = grid.index(home.timezone or checked.zone)
    flows = {name: checked.timeline.mean(flow_w, grid) for name, flow_w in checked.flows.items()}
    return Breakdown(
        pd.DataFrame(columns, index, copy=False),
        _list_runs(appliances, power_w, confidence, index, grid.step_s),
        profile,
        model.card,
        grid,
        checked.timeline.period_s,
        checked.source,
        [*checked.assumptions, *notes],
        appliances,
        [name for name in model.card.classes if name not in columns],
        home,
        pd.DataFrame(flows, index) if flows else None,
    )


def _resolved(estimators: Sequence[Estimator], meter: Meter) -> tuple[np.ndarray, list[str]]:
    """Which appliances can be told in some of the readings, and notes on what cannot."""
    names, step_s = (
        np.array([one.name for one in estimators[0].appliances]),
        max(meter.output_step_s, COARSE_S),
    )
    told = np.array([estimator.resolves(step_s)[:, 0] for estimator in estimators])
    notes = []
    if (partly := told.any(axis=0) & ~told.all(axis=0)).any():
        share = meter.seconds_within((-1, COARSE_S)) / meter.seconds_within((-1, np.inf))
        notes.append(
            f"Only {share:.0%} of the time has readings close enough to show "
            f"{', '.join(names[partly])}, so their totals are of that part alone."
        )
    if meter.seconds_within((LONGEST_PERIOD_S, np.inf)):
        notes.append("Where readings are over an hour apart, no appliance is named.")
    return np.logical_or.reduce(told), notes


def _add_estimate(
    estimator: Estimator,
    meter: Meter,
    profile: HomeProfile,
    grid: Grid,
    power_w: np.ndarray,
    confidence: np.ndarray,
) -> None:
    """Add watts and confidence on ``grid``, wherever the readings suit the estimator."""
    slot_s = estimator.slot_s
    level_w = np.array([profile.level_w.get(one.name, np.nan) for one in estimator.appliances])
    chunks = run_chunks(
        estimator, meter, plan_chunks(meter, estimator.chunk_slots, slot_s), level_w
    )
    if grid.step_s == slot_s:
        for chunk in chunks:
            start = (chunk.grid.start_s - grid.start_s) // slot_s
            own, there = (
                slice(max(-start, 0), grid.size - start),
                slice(max(start, 0), start + chunk.grid.size),
            )
            power_w[:, there] += chunk.estimate.power_w[:, own]
            confidence[:, there] += chunk.estimate.confidence[:, own]
        return
    whole = meter.timeline.grid(slot_s, align=ALIGN_SLOTS)
    parts, slots = np.zeros((2, len(level_w), whole.size), np.float32), Timeline.of_grid(whole)
    _add_estimate(estimator, meter, profile, whole, *parts)
    means_w = np.fmax([slots.mean(row, grid) for row in parts[0]], 0)
    # A short run in a long interval is no less sure for being short.
    sure_w = np.array([slots.mean(row, grid) for row in parts[0] * parts[1]])
    confidence[:] = np.where(
        means_w > power_w, np.minimum(sure_w / (means_w + 1e-6), 1), confidence
    )
    power_w += means_w


def _list_runs(
    appliances: Sequence[Appliance],
    powers_w: np.ndarray,
    confidence: np.ndarray,
    index: pd.DatetimeIndex,
    step_s: int,
) -> pd.DataFrame:
    tables, nothing = [], np.zeros(0)
    # With no appliance, the table still has its columns.
    for appliance, power_w, chance in list(zip(appliances, powers_w, confidence, strict=True)) or [
        (Appliance("", 1), nothing, nothing)
    ]:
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
