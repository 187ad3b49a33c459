"""The main job: learn the home, apply what was learnt, and give the result."""

from dataclasses import replace

import pandas as pd

from wattprint.disaggregation.inputs.circuits import (
    MeasuredLike,
    as_circuits,
    note_unused,
    read_circuit,
)
from wattprint.disaggregation.inputs.meter import GRID_FLOWS, Meter
from wattprint.disaggregation.inputs.place import place_of_zone, zone_name
from wattprint.disaggregation.inputs.temperature import TemperatureLike, with_temperature
from wattprint.disaggregation.methods.hart import untrained_hart
from wattprint.disaggregation.methods.loading import (
    JOB,
    SHIPPED_NAME,
    estimators_for,
    seasonal_estimator_for,
)
from wattprint.disaggregation.profile.always_on import always_on_in
from wattprint.disaggregation.profile.applying import Networks, apply_profile
from wattprint.disaggregation.profile.claims import add_loads
from wattprint.disaggregation.profile.home import HomeLike, read_home
from wattprint.disaggregation.profile.learning import learn_profile, learn_seasons
from wattprint.disaggregation.profile.measured import without_circuits
from wattprint.disaggregation.profile.notes import notes_on
from wattprint.disaggregation.profile.parts import add_up
from wattprint.disaggregation.profile.profile import HomeProfile, corrected
from wattprint.disaggregation.profile.settings import Home
from wattprint.disaggregation.profile.supply import flows_on
from wattprint.disaggregation.result import Breakdown, list_runs
from wattprint.errors import WattprintError, option
from wattprint.io.tables.clock import was_read_without_zone
from wattprint.models import Model, ModelLike, explaining_damage, load_model

_SMALL_CHUNK_SLOTS = 1024


def learn_home(
    meter: pd.Series | pd.DataFrame,
    *,
    model: ModelLike = SHIPPED_NAME,
    home: HomeLike = None,
    temperature: TemperatureLike = None,
    measured: MeasuredLike = None,
    low_memory: bool = False,
) -> HomeProfile:
    """Learn all that an answer takes from the recording as a whole.

    With this profile, :func:`disaggregate` and :class:`Stream` look only at the readings near each
    moment, and so agree however the readings are cut.

    Parameters
    ----------
    meter, model, home, temperature, measured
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
    checked = _check_meter(meter, stated, temperature)
    checked, circuits_w = _read_circuits(meter, checked, stated, measured)
    with explaining_damage():
        networks = _networks_for(loaded, checked)
        if low_memory:
            for estimator in networks.estimators:
                estimator.chunk_slots = min(estimator.chunk_slots, _SMALL_CHUNK_SLOTS)
        rest = without_circuits(checked, circuits_w, stated, networks, None)
        return learn_profile(networks, rest.meter, rest.home).profile


def disaggregate(
    meter: pd.Series | pd.DataFrame,
    *,
    model: ModelLike = SHIPPED_NAME,
    method: str | None = None,
    home: HomeLike = None,
    temperature: TemperatureLike = None,
    measured: MeasuredLike = None,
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
    temperature
        Outdoor temperature by time, hourly or daily: a Series, or the path of a weather file. By
        default it is the column ``temperature_c`` of ``meter``, if there is one.
    measured
        Circuits and plugs that have readings of their own, beside those of ``home``. They become
        parts, and the rest is split. Each is a Series of watts, a column of ``meter`` or a file.
        Give a mapping from names to those, or a list in which text may be ``"NAME=SOURCE"``.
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
    _check_profile(profile)
    is_net = profile is not None and profile.supply == "solar"
    checked = _check_meter(meter, stated, temperature, is_net=is_net)
    checked, circuits_w = _read_circuits(meter, checked, stated, measured)
    grid = checked.output_grid

    with explaining_damage():
        networks = _networks_for(loaded, checked)
        rest = without_circuits(checked, circuits_w, stated, networks, profile)
        if profile is None:
            profile, named, pulses = learn_profile(networks, rest.meter, rest.home)
            parts = add_loads(named, profile, pulses)
        else:
            profile = corrected(profile, rest.home, networks.names)
            profile = _fitted_to(rest.meter, profile, networks, rest.home)
            parts = apply_profile(networks, rest.meter, profile, grid)
        notes = notes_on(networks, rest.meter, rest.as_present(profile), parts)
    parts = rest.with_circuits(parts)

    index = grid.index(stated.timezone or checked.zone)
    always_on_w = always_on_in(profile, parts)
    columns = add_up(parts.meter_w, parts.names, parts.power_w, always_on_w)
    flows = flows_on(grid, checked, profile, parts.meter_w)
    flows |= {name: flows.pop(own) for name, own in GRID_FLOWS.items() if own in flows}
    return Breakdown(
        power=pd.DataFrame(columns, index, copy=False),
        runs=list_runs(parts, index),
        profile=profile,
        card=loaded.card,
        grid=grid,
        period_s=checked.timeline.period_s,
        source=checked.source,
        assumptions=[*rest.meter.assumptions, *notes, *note_unused(meter, checked.source)],
        appliances=parts.appliances,
        not_resolvable=[
            name for name in networks.names if name not in (*parts.names, *rest.replaced)
        ],
        home=stated,
        flows=pd.DataFrame(flows, index) if flows else None,
        measured=tuple(circuits_w),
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


def _networks_for(model: Model, meter: Meter) -> Networks:
    return Networks(estimators_for(model, meter), seasonal_estimator_for(model))


def _fitted_to(meter: Meter, profile: HomeProfile, networks: Networks, home: Home) -> HomeProfile:
    """A profile's seasons are learnt again if they are of another network or kind of meter."""
    readable = profile.seasons is not None and profile.seasons.network == networks.seasonal.network
    same_kind = profile.supply == "battery" or meter.is_net == (profile.supply == "solar")
    if same_kind and (readable or not meter.is_net):
        return profile
    learnt, _ = learn_seasons(networks.seasonal, meter, home)
    return replace(profile, seasons=learnt.seasons, supply=learnt.supply, floor_w=learnt.floor_w)


def _check_profile(profile: object) -> None:
    if profile is not None and not isinstance(profile, HomeProfile):
        raise WattprintError(
            f"{option('profile')} cannot be a {type(profile).__name__}; give a HomeProfile, from "
            "learn_home, a result's profile or HomeProfile.from_dict."
        )


def _check_meter(
    readings: pd.Series | pd.DataFrame,
    home: Home,
    temperature: TemperatureLike,
    *,
    is_net: bool = False,
) -> Meter:
    meter = Meter.of(readings, is_net=is_net)
    zone = home.timezone or meter.zone
    place = home.location or place_of_zone(zone_name(zone, meter.timeline.start_s[0]))
    if str(meter.zone) != "UTC":
        # A series that was given its zone after reading still carries the reader's note.
        kept = [note for note in meter.assumptions if not was_read_without_zone([note])]
        meter = replace(meter, assumptions=kept)
    _check_zone(readings, meter, home)
    return with_temperature(meter, readings, temperature, zone, place)


def _read_circuits(
    readings: pd.Series | pd.DataFrame, meter: Meter, home: Home, measured: MeasuredLike
) -> tuple[Meter, dict[str, pd.Series]]:
    """The meter with any notes on them, and their watts. One given outranks the home's."""
    circuits = {circuit.name: circuit for circuit in (*home.measured, *as_circuits(measured))}
    zone = home.timezone or meter.zone
    notes: list[str] = []
    circuits_w = {name: read_circuit(one, readings, zone, notes) for name, one in circuits.items()}
    return meter.noting(*notes), circuits_w


def _check_zone(readings: pd.Series | pd.DataFrame, meter: Meter, home: Home) -> None:
    if home.timezone in (None, "UTC"):
        return
    if readings.index.tz is None or was_read_without_zone(meter.assumptions):
        raise WattprintError(
            "The meter's stamps have no zone, but the home has one; "
            f"read them with {option('tz', home.timezone)}."
        )
