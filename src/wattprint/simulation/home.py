"""A simulated household: its appliances, its habits and its meter."""

import numpy as np
import pandas as pd

from wattprint.errors import check_positive
from wattprint.io.tables.clock import zone_named
from wattprint.simulation import large_loads
from wattprint.simulation.appliances import APPLIANCES
from wattprint.simulation.other_loads import OTHER_LOADS, hob, oven
from wattprint.simulation.shapes import HOUR, STEP_S, Device, add_at, samples
from wattprint.simulation.space_conditioning import space_conditioning

LARGE_LOADS = {
    "tumble_dryer": large_loads.tumble_dryer,
    "cooking": large_loads.cooking,
    "water_heater": large_loads.water_heater,
    "car_charger": large_loads.car_charger,
    "heating": space_conditioning,
}
MODELS = APPLIANCES | LARGE_LOADS | OTHER_LOADS
# For each load, the hours at which it may be started and the probability that it is, on any day.
_HABITS: dict[str, dict[float, float]] = {
    "kettle": {7: 0.95, 10.5: 0.4, 16: 0.6, 20.5: 0.7},
    "microwave": {7.5: 0.4, 12.5: 0.6, 18.5: 0.4},
    "dishwasher": {21.5: 0.65},
    "washing_machine": {9.5: 0.35, 14: 0.15},
    "oven": {17.5: 0.45},
    "hob": {18: 0.5},
    "toaster": {7.3: 0.5},
    "vacuum_cleaner": {11: 0.15},
    "lights": {6.5: 0.6, 18: 1},
    "electronics": {19: 0.9},
}


def simulate_home(
    *, days: int = 14, seed: int = 0, start: str = "2025-03-03", tz: str = "Europe/London"
) -> pd.DataFrame:
    """Simulate a home's meter, with the truth for each of the five standard appliances.

    The meter also carries a base load, cooking, lights and noise.

    Parameters
    ----------
    days
        The length of the recording.
    seed
        Picks both the appliances' ratings and when they run.
    start
        The first day, on the home's clock.
    tz
        The home's time zone.

    Returns
    -------
    pandas.DataFrame
        Watts every 6 s: ``aggregate``, then a column an appliance.

    Examples
    --------
    >>> import wattprint
    >>> home = wattprint.simulate_home(days=2, seed=1)
    >>> list(home)
    ['aggregate', 'kettle', 'microwave', 'dishwasher', 'washing_machine', 'fridge']
    >>> len(home)
    28800
    """
    check_positive(days=days)
    if isinstance(tz, str):
        zone_named(tz)
    rng = np.random.default_rng(seed)
    length = samples(days * 24 * HOUR)
    models = MODELS | {"oven": oven, "hob": hob}
    power_w = {
        name: _use_by_habit(rng, models[name](rng), habit, days) for name, habit in _HABITS.items()
    }
    cool_two_days = APPLIANCES["fridge"](rng)
    power_w["fridge"] = np.concatenate([cool_two_days() for _ in range(days // 2 + 1)])[:length]

    base_w = rng.uniform(50, 130) + rng.normal(0, 1.5, length)
    index = pd.date_range(start, periods=length, freq=f"{STEP_S}s", tz=tz, name="timestamp")
    truth = {name: power_w[name] for name in APPLIANCES}
    return pd.DataFrame({"aggregate": base_w + sum(power_w.values()), **truth}, index).round(1)


def _use_by_habit(
    rng: np.random.Generator, device: Device, habit: dict[float, float], days: int
) -> np.ndarray:
    """A device's power when it is started near its usual hours, unless it is still running."""
    power_w = np.zeros(samples(days * 24 * HOUR))
    free_from = 0
    for day in range(days):
        for hour, probability in habit.items():
            start = samples((24 * day + hour + rng.normal(0, 0.6)) * HOUR)
            if rng.random() < probability and start >= free_from:
                run_w = device()
                add_at(power_w, run_w, start)
                free_from = start + len(run_w)
    return power_w
