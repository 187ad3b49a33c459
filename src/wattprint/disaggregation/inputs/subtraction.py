"""Taking measured circuits out of the meter."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from wattprint.disaggregation.inputs.alignment import find_lag_s, lay_on
from wattprint.disaggregation.inputs.meter import Meter
from wattprint.errors import WattprintError, option
from wattprint.io.tables.units import WATT_SECONDS_PER_KWH
from wattprint.timeseries.timeline import Timeline

_HOUR_S = 3600
# Clamps and plugs are good to a few percent, and so may be a little above a meter.
_MOST_EXCESS_SHARE = 0.1
_NOTED_SHARE = 0.02
_NOTED_KWH = 0.1
_NOTED_LAG_S = 60
_NOTHING_W = 10


def subtract_circuits(
    meter: Meter, circuits_w: Mapping[str, pd.Series], *, hides_supply: bool
) -> tuple[Meter, dict[str, np.ndarray]]:
    """The rest of the meter, and each circuit's watts during the meter's readings.

    With ``hides_supply``, panels or a battery feed the home unseen, so a circuit may draw more
    than the meter shows.
    """
    notes: list[str] = []
    rest_w = meter.power_w
    sunny = _may_be_sunny(meter) & (not hides_supply)
    taken_w: dict[str, np.ndarray] = {}
    for name, power_w in circuits_w.items():
        circuit_w = _during_readings(name, power_w, meter, rest_w, notes)
        fitted_w = np.where(sunny, circuit_w, np.minimum(circuit_w, np.maximum(rest_w, 0)))
        if not hides_supply:
            _check_fits(name, circuit_w, rest_w, ~sunny, meter, list(taken_w))
        excess_kwh = _kwh(circuit_w - fitted_w, meter)
        if excess_kwh > max(_NOTED_SHARE * _kwh(circuit_w, meter), _NOTED_KWH):
            notes.append(f"{excess_kwh:,.1f} kWh of {name} lay above the meter, and are left out.")
        taken_w[name] = fitted_w
        rest_w = rest_w - fitted_w
    return replace(meter, power_w=rest_w, flows=_flows_without(meter, rest_w)).noting(
        *notes
    ), taken_w


def _during_readings(
    name: str, power_w: pd.Series, meter: Meter, rest_w: np.ndarray, notes: list[str]
) -> np.ndarray:
    """Zero where the circuit has no reading, and NaN where the meter has none."""
    timeline = Timeline.of_readings(power_w)
    own_w = power_w.to_numpy()
    if np.nansum(own_w) < -np.nansum(np.abs(own_w)) / 2:
        own_w = _turned_round(name, own_w, timeline, meter, notes)
    own_w = np.maximum(own_w, 0)
    lag_s = find_lag_s(timeline, own_w, meter.timeline, meter.power_w)
    if abs(lag_s) >= _NOTED_LAG_S:
        notes.append(
            f"The clock of {name} is {abs(lag_s) / 60:.0f} minutes "
            f"{'ahead of' if lag_s > 0 else 'behind'} the meter's, and was set right."
        )
    circuit_w = lay_on(timeline, own_w, meter.timeline, rest_w, lag_s)
    metered_s = meter.timeline.duration_s * ~np.isnan(rest_w)
    share = metered_s.sum(where=~np.isnan(circuit_w), dtype=float) / metered_s.sum(dtype=float)
    if not share:
        raise WattprintError(
            f"The circuit {name!r} has no reading in the time of {meter.source}; "
            f"give {option('measured')} readings of the same days."
        )
    if share < 1 - _NOTED_SHARE:
        notes.append(
            f"{name} has readings for {share:.0%} of the time, and its total is of that part "
            "alone; at other times its use is in the other parts."
        )
    return np.nan_to_num(circuit_w) + 0 * rest_w


def _turned_round(
    name: str, own_w: np.ndarray, timeline: Timeline, meter: Meter, notes: list[str]
) -> np.ndarray:
    """A clamp that is on backwards shows a load as negative, but so does a right one on panels."""
    hours = meter.timeline.grid(_HOUR_S)
    steps_w = np.diff(timeline.mean(own_w, hours)) * np.diff(
        meter.timeline.mean(meter.power_w, hours)
    )
    if np.nansum(steps_w) >= 0:
        raise WattprintError(
            f"The circuit {name!r} gives power and does not draw it; "
            f"if it is solar panels, give it as {option('generation')}."
        )
    notes.append(f"{name} is negative, as with a reversed clamp, and was turned round.")
    return -own_w


def _may_be_sunny(meter: Meter) -> np.ndarray:
    """The readings of a net meter within two hours of a time of day at which it ever exports."""
    if not meter.is_net:
        return np.zeros(len(meter.power_w), bool)
    hour = (meter.timeline.start_s // _HOUR_S % 24).astype(int)
    sent_j = np.bincount(
        hour, np.nan_to_num(meter.flows["export_w"]) * meter.timeline.duration_s, 24
    )
    exports = sent_j > 1e-3 * sent_j.sum()
    return np.any([np.roll(exports, shift) for shift in range(-2, 3)], axis=0)[hour]


def _check_fits(
    name: str,
    circuit_w: np.ndarray,
    rest_w: np.ndarray,
    compared: np.ndarray,
    meter: Meter,
    earlier: list[str],
) -> None:
    """By the hour, in which a few seconds between two clocks count for nothing."""
    hour = ((meter.timeline.start_s - meter.timeline.start_s[0]) // _HOUR_S).astype(int)
    duration_s = meter.timeline.duration_s * compared
    over_j = np.bincount(hour, np.nan_to_num(circuit_w - rest_w) * duration_s)
    excess_kwh = np.maximum(over_j - _NOTHING_W * _HOUR_S, 0).sum() / WATT_SECONDS_PER_KWH
    own_kwh = _kwh(circuit_w * compared, meter)
    if excess_kwh <= _MOST_EXCESS_SHARE * own_kwh:
        return
    within = f"what {', '.join(earlier)} left of {meter.source}" if earlier else meter.source
    raise WattprintError(
        f"The circuit {name!r} exceeds {within} by {excess_kwh:,.1f} of its {own_kwh:,.1f} kWh; "
        f"check its unit and clock, and give {option('measured')} only circuits that are behind "
        "this meter and not behind each other."
    )


def _flows_without(meter: Meter, rest_w: np.ndarray) -> dict[str, np.ndarray]:
    """What a net meter would have shown without the circuits: less import, then more export."""
    if not meter.is_net:
        return meter.flows
    import_w = np.maximum(meter.flows["import_w"] - (meter.power_w - rest_w), 0)
    return {"import_w": import_w, "export_w": np.maximum(import_w - rest_w, 0)}


def _kwh(power_w: np.ndarray, meter: Meter) -> float:
    return float(np.nan_to_num(power_w) @ meter.timeline.duration_s) / WATT_SECONDS_PER_KWH
