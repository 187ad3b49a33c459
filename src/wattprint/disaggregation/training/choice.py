"""Which appliances a model learns, and from what power each counts as on."""

import warnings
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from wattprint.disaggregation.inputs.appliances import (
    OTHER_COLUMNS,
    STANDARD,
    Appliance,
    appliances_of,
    kind_of,
)
from wattprint.disaggregation.training_set.homes import TrainingHome, pooled_submeter_w
from wattprint.errors import WattprintError, option
from wattprint.models import Model


def choose_appliances(
    homes: Sequence[TrainingHome], wanted: Sequence[str] | None, start: Model | None
) -> list[Appliance]:
    """A starting model's appliances, then those of the data that run at all."""
    appliances = appliances_of(start.card) if start else []
    inherited = [appliance.name for appliance in appliances]
    metered = list(dict.fromkeys(name for home in homes for name in home.appliance_w))
    idle = []
    for name in dict.fromkeys(wanted or metered):
        if name not in metered:
            raise WattprintError(
                f"No training home has a sub-meter for {name!r}; check {option('appliances')}."
            )
        if name in OTHER_COLUMNS:
            raise WattprintError(
                f"An appliance cannot be called {name!r}; rename it with {option('names')}."
            )
        if name in inherited:
            continue
        power_w = pooled_submeter_w(homes, name)
        appliance = standard_appliance(name, power_w) or _measured_appliance(name, power_w)
        if appliance:
            appliances.append(appliance)
        else:
            idle.append(name)
    if idle:
        problem = f"{', '.join(map(repr, idle))} never switches on in the training data"
        if wanted or not appliances:
            raise WattprintError(f"{problem}; give days on which it runs, or leave it out.")
        warnings.warn(f"{problem}, so the model leaves it out.", stacklevel=2)
    return appliances


def standard_appliance(name: str, power_w: np.ndarray) -> Appliance | None:
    """The standard thresholds, if the name is of a standard kind and the power reaches them."""
    standard = STANDARD.get(kind_of(name))
    if standard and (power_w >= standard.on_w).any():
        return replace(standard, name=name)
    return None


def _measured_appliance(name: str, power_w: np.ndarray) -> Appliance | None:
    """Thresholds drawn from an appliance's 30 s means; None if it never runs."""
    power_w = power_w[~np.isnan(power_w)]
    standby_w = float(np.quantile(power_w, 0.02)) if len(power_w) else 0
    active_w = power_w[power_w > standby_w + 10]
    if len(active_w) < 2:
        return None
    # Halfway up to its lower running power, but low enough to catch a motor beside a heater.
    on_w = standby_w + min((np.quantile(active_w, 0.25) - standby_w) / 2, active_w.max() / 4)
    continuous = bool((power_w >= on_w).mean() > 0.25)
    return Appliance(name, round(float(on_w), 1), shortest_pause_s=60, continuous=continuous)
