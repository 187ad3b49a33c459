"""The main job: learn the home, apply what was learnt, and give the result."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from wattprint.disaggregation.inputs.checks import LONGEST_PERIOD_S
from wattprint.disaggregation.inputs.meter import Meter
from wattprint.disaggregation.methods.base import Estimator
from wattprint.disaggregation.methods.hart import untrained_hart
from wattprint.disaggregation.methods.loading import JOB, SHIPPED_NAME, estimators_for
from wattprint.disaggregation.profile.applying import add_loads, apply_profile, resolved_by
from wattprint.disaggregation.profile.home import HomeLike, read_home
from wattprint.disaggregation.profile.learning import learn_profile
from wattprint.disaggregation.profile.parts import add_up
from wattprint.disaggregation.profile.profile import HomeProfile, corrected
from wattprint.disaggregation.profile.settings import Home
from wattprint.disaggregation.result import Breakdown, list_runs
from wattprint.errors import WattprintError, option
from wattprint.io.tables.clock import was_read_without_zone
from wattprint.models import Model, ModelLike, explaining_damage, load_model
from wattprint.timeseries.timeline import COARSE_S

_SMALL_CHUNK_SLOTS = 1024


def learn_home(
    meter: pd.Series | pd.DataFrame,
    *,
    model: ModelLike = SHIPPED_NAME,
    home: HomeLike = None,
    low_memory: bool = False,
) -> HomeProfile:
    """Learn all that an answer takes from the recording as a whole.

    With this profile, :func:`disaggregate` and :class:`Stream` look only at the readings near each
    moment, and so agree however the readings are cut.

    Parameters
    ----------
    meter, model, home
        As for :func:`disaggregate`.
    low_memory
        Work in small chunks, which takes longer.

    Returns
    -------
    HomeProfile
        The profile that :func:`disaggregate` would learn.

    Examples
    --------
    >>> import wattprint
    >>> meter = wattprint.simulate_home(days=3)["aggregate"]
    >>> profile = wattprint.learn_home(meter)
    >>> wattprint.disaggregate(meter.tail(14_400), profile=profile).profile == profile
    True
    """
    loaded = load_model(model, job=JOB)
    stated = read_home(home)
    checked = Meter.of(meter)
    with explaining_damage():
        estimators = estimators_for(loaded, checked)
        if low_memory:
            for estimator in estimators:
                estimator.chunk_slots = min(estimator.chunk_slots, _SMALL_CHUNK_SLOTS)
        return learn_profile(estimators, checked, stated).profile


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
        Watts by time, 1 s to 1 h apart, as from :func:`read_meter`, or the table of
        :func:`read_flows`. Each reading holds until the next, except across a gap. Stamps without
        a zone are taken as UTC.
    model
        A model or the path of its file; the shipped one by default.
    method
        ``"hart"`` uses no model, and finds loads without names from their steps alone.
    home
        A :class:`Home`, or the path of a ``home.toml``.
    profile
        From :func:`learn_home` or an earlier result. By default it is learnt from ``meter``.

    Returns
    -------
    Breakdown

    Examples
    --------
    >>> import wattprint
    >>> meter = wattprint.simulate_home(days=3)["aggregate"]
    >>> breakdown = wattprint.disaggregate(meter)
    >>> bool(breakdown.energy_kwh["fridge"] > 0)
    True
    """
    loaded = _choose_model(model, method)
    stated = read_home(home)
    checked = Meter.of(meter, profile.daylight if profile else None)
    _check_zone(meter, checked, stated)
    grid = checked.output_grid

    with explaining_damage():
        estimators = estimators_for(loaded, checked)
        known = [appliance.name for appliance in estimators[0].appliances]
        if profile is None:
            profile, appliances, pulses = learn_profile(estimators, checked, stated)
            parts = add_loads(appliances, profile, pulses)
        else:
            profile = replace(corrected(profile, stated, known), daylight=checked.daylight)
            parts = apply_profile(estimators, checked, profile, grid)

    index = grid.index(stated.timezone or checked.zone)
    columns = add_up(parts.meter_w, parts.names, parts.power_w, profile.always_on_w)
    flows = {name: checked.timeline.mean(flow_w, grid) for name, flow_w in checked.flows.items()}
    return Breakdown(
        power=pd.DataFrame(columns, index, copy=False),
        runs=list_runs(parts, index),
        profile=profile,
        card=loaded.card,
        grid=grid,
        period_s=checked.timeline.period_s,
        source=checked.source,
        assumptions=[*checked.assumptions, *_notes_on_periods(estimators, checked)],
        appliances=parts.appliances,
        not_resolvable=[name for name in known if name not in parts.names],
        home=stated,
        flows=pd.DataFrame(flows, index) if flows else None,
    )


def _choose_model(model: ModelLike, method: str | None) -> Model:
    if method is None:
        return load_model(model, job=JOB)
    if method != "hart" or model != SHIPPED_NAME:
        raise WattprintError(
            f"{option('method')} takes only hart here, without {option('model')}; "
            "others need training first."
        )
    return untrained_hart()


def _check_zone(readings: pd.Series | pd.DataFrame, meter: Meter, home: Home) -> None:
    if home.timezone in (None, "UTC"):
        return
    if readings.index.tz is None or was_read_without_zone(meter.assumptions):
        raise WattprintError(
            "The meter's stamps have no zone, but the home has one; "
            f"read them with {option('tz', home.timezone)}."
        )


def _notes_on_periods(estimators: Sequence[Estimator], meter: Meter) -> list[str]:
    """What can be told in only some of the readings."""
    names = np.array([appliance.name for appliance in estimators[0].appliances])
    resolved = resolved_by(estimators, meter.output_step_s)
    partly = resolved.any(axis=0) & ~resolved.all(axis=0)
    notes = []
    if partly.any():
        share = meter.seconds_within((-1, COARSE_S)) / meter.seconds_within((-1, np.inf))
        notes.append(
            f"Only {share:.0%} of the time has readings close enough to show "
            f"{', '.join(names[partly])}, so their totals are of that part alone."
        )
    if meter.seconds_within((LONGEST_PERIOD_S, np.inf)):
        notes.append("Where readings are over an hour apart, no appliance is named.")
    return notes
