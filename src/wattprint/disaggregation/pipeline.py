"""The main job: a meter in, each appliance's power and runs out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from wattprint.disaggregation.inputs.appliances import Appliance
from wattprint.disaggregation.inputs.meter import Meter
from wattprint.disaggregation.loads.discovery import discover_loads
from wattprint.disaggregation.loads.signature import Load, least_pulse_w
from wattprint.disaggregation.methods.base import Estimator
from wattprint.disaggregation.methods.coarse import LONGEST_PERIOD_S
from wattprint.disaggregation.methods.hart import untrained_hart
from wattprint.disaggregation.methods.loading import JOB, SHIPPED_NAME, estimators_for
from wattprint.disaggregation.profile.home import Home, HomeLike, read_home
from wattprint.disaggregation.profile.learning import (
    HomeProfile,
    always_on_level,
    corrected,
    learn_home,
)
from wattprint.disaggregation.profile.parts import Parts, named_parts, with_loads
from wattprint.errors import WattprintError
from wattprint.io.tables.clock import NO_ZONE
from wattprint.io.tables.units import WATT_SECONDS_PER_KWH
from wattprint.models import Card, Model, ModelLike, load_model
from wattprint.timeseries.pulses import Pulses, find_pulses
from wattprint.timeseries.timeline import COARSE_S, Grid

_LEAST_LOAD_W, _LONGEST_STEP_FOR_LOADS_S = 625, 900
_SMALL_CHUNK_SLOTS = 1024


@dataclass(frozen=True, eq=False)
class Breakdown:
    """Where a meter's power went.

    Attributes
    ----------
    power
        Watts by interval start: ``aggregate``, a column an appliance or load, ``always_on`` and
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
        if taught := {one["name"] for one in self.card.settings.get("taught", [])}:
            scores["appliances"] = {
                n: own for n, own in scores.get("appliances", {}).items() if n not in taught
            }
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
    method: str | None = None,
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
    method
        ``"hart"`` uses no model, and finds loads without names from their steps alone.
    home
        The path of a ``home.toml``.
    profile
        An earlier result's ``profile``. By default it is learnt from ``meter``.
    """
    if method not in (None, "hart") or (method and model != SHIPPED_NAME):
        raise WattprintError(
            "--method takes only hart here, without --model; others need training first."
        )
    model = untrained_hart() if method else model
    model, home, checked = load_model(model, job=JOB), read_home(home), Meter.of(meter)
    if home.timezone not in (None, "UTC") and (
        meter.index.tz is None or NO_ZONE in checked.assumptions
    ):
        raise WattprintError(
            "The meter's stamps have no zone, but the home has one; "
            f"read them with tz={home.timezone!r}."
        )
    estimators, grid = estimators_for(model, checked), checked.output_grid
    known = [one.name for one in estimators[0].appliances]
    parts, learnt, pulses = _apply(estimators, checked, home, profile)
    flows = {name: checked.timeline.mean(flow_w, grid) for name, flow_w in checked.flows.items()}
    resolved, notes = _resolved(estimators, checked)
    parts = with_loads(parts.only(resolved), learnt, pulses)
    index = grid.index(home.timezone or checked.zone)
    return Breakdown(
        pd.DataFrame(parts.columns(learnt.always_on_w), index, copy=False),
        _list_runs(parts.appliances, parts.power_w, parts.confidence, index, grid.step_s),
        learnt,
        model.card,
        grid,
        checked.timeline.period_s,
        checked.source,
        [*checked.assumptions, *notes],
        parts.appliances,
        [name for name in known if name not in parts.names],
        home,
        pd.DataFrame(flows, index) if flows else None,
    )


def learn_sparingly(meter: pd.Series | pd.DataFrame, model: Model, home: Home) -> HomeProfile:
    """The profile that :func:`disaggregate` would learn, in more time and far less memory."""
    checked = Meter.of(meter)
    estimators = estimators_for(model, checked)
    for estimator in estimators:
        estimator.chunk_slots = min(estimator.chunk_slots, _SMALL_CHUNK_SLOTS)
    return _apply(estimators, checked, home, None)[1]


def _apply(
    estimators: Sequence[Estimator], meter: Meter, home: Home, profile: HomeProfile | None
) -> tuple[Parts, HomeProfile, Pulses | None]:
    """The model's own parts, the profile, and any pulses that were found in learning it."""
    known = [one.name for one in estimators[0].appliances]
    learnt = corrected(profile or learn_home(estimators[0], meter), home, known)
    parts, pulses = named_parts(estimators, meter, learnt, meter.output_grid), None
    if profile is None:
        learnt, pulses = _look_again(parts, learnt, estimators[0], home)
        learnt = _steady_in_the_dark(parts, learnt, meter)
    return parts, learnt, pulses


def _look_again(
    parts: Parts, profile: HomeProfile, estimator: Estimator, home: Home
) -> tuple[HomeProfile, Pulses | None]:
    """What only the whole answer shows: appliances that never ran, and loads that none explains."""
    step_s, silent = parts.grid.step_s, []
    if estimator.least_sureness is not None:  # stand-by draw alone is no evidence of an appliance
        silent = [
            one.name
            for one, own_w in zip(parts.appliances, parts.power_w, strict=True)
            if not (own_w >= one.on_w).any()
        ]
        parts.power_w[np.isin(parts.names, silent)] *= 0
    profile = replace(
        profile, absent=tuple(dict.fromkeys([*profile.absent, *silent])), step_s=step_s
    )
    if not home.find_loads or step_s > _LONGEST_STEP_FOR_LOADS_S:
        return profile, None
    # Without a model's fridge to claim the small steps, those are loads too.
    least_w = _LEAST_LOAD_W if parts.appliances else _LEAST_LOAD_W / 8
    pulses = find_pulses(
        parts.meter_w, step_s, threshold_w := least_pulse_w([*profile.loads, Load(None, least_w)])
    )
    loads = discover_loads(
        pulses, parts.meter_w, parts.explained(pulses), step_s, profile.loads, least_w
    )
    return replace(profile, loads=loads), pulses if threshold_w == least_pulse_w(loads) else None


def _steady_in_the_dark(parts: Parts, profile: HomeProfile, meter: Meter) -> HomeProfile:
    """By day, two meters that are not read together leave false dips in the home's use."""
    made_w = meter.flows.get("generation_w")
    if made_w is None or (dark := meter.timeline.mean(made_w, parts.grid) < 5).mean() < 0.1:
        return profile
    rest_w = (parts.meter_w - parts.power_w.sum(axis=0))[dark]
    return replace(profile, always_on_w=always_on_level(rest_w, parts.grid.step_s))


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
