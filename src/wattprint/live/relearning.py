"""Learning a watched home again, without changing what any of its sensors means."""

from collections.abc import Collection
from dataclasses import replace
from itertools import count

import pandas as pd

from wattprint.disaggregation.loads.discovery import MOST_LOADS
from wattprint.disaggregation.pipeline import learn_home
from wattprint.disaggregation.profile.profile import HomeProfile
from wattprint.disaggregation.profile.settings import Home
from wattprint.errors import WattprintError
from wattprint.models import Model
from wattprint.timeseries.timeline import COARSE_S


def relearn_home(
    meter: pd.Series | pd.DataFrame,
    *,
    model: Model,
    home: Home,
    previous: HomeProfile,
    counters: Collection[str],
) -> HomeProfile:
    """A profile that keeps the loads of ``previous``, and gives no new load a counter's name.

    What ``home`` states is left out of it, so that a line taken from ``home.toml`` is forgotten.
    """
    kept = [
        load for load in previous.loads if not any(load.is_like(stated) for stated in home.loads)
    ]
    known = (*home.loads, *kept)
    find_loads = home.find_loads and len(kept) < MOST_LOADS
    home = replace(home, lacks=(), loads=known, find_loads=find_loads)
    learnt = learn_home(meter, model=model, home=home, low_memory=True)
    if learnt.step_s > COARSE_S:
        raise WattprintError(
            "The readings are over 2 minutes apart, too coarse to watch; "
            "have the meter report more often."
        )
    taken = {*counters, *(load.name for load in known)}
    free_names = (f"load_{number}" for number in count(1) if f"load_{number}" not in taken)
    found = [replace(load, name=next(free_names)) for load in learnt.loads[len(known) :]]
    return replace(learnt, loads=(*kept, *found))
