"""The inputs of the network for smart-meter intervals, on a 5-minute grid."""

import numpy as np
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from wattprint.disaggregation.features.fine import Slots, rolling_floor

SLOT_S = 300
PERIODS_S = (300, 600, 900, 1800, 3600)
CHANNELS = 16
# Mean watts of an interval from which each appliance counts as having run in it.
ON_W = {
    "kettle": 25,
    "microwave": 10,
    "dishwasher": 15,
    "washing_machine": 15,
    "fridge": 5,
    "tumble_dryer": 50,
    "cooking": 50,
}
# How many slots to either side an input can depend on.
REACH_SLOTS = 192


def coarse_inputs(slots: Slots) -> np.ndarray:
    """Inputs of shape (..., channels, slots), all zero in gaps.

    A reading fills several slots, so each also holds the steps to the readings on either side.
    A run's energy is the same at any period while its power is not, so both are given.
    """
    power = slots.mean_w
    hours = slots.period_s / 3600
    places = np.arange(power.shape[-1])
    reading_slots = np.clip(np.rint(slots.period_s / SLOT_S), 1, 12).astype(int)
    previous = np.clip(places - reading_slots, 0, places[-1])
    following = np.clip(places + reading_slots, 0, places[-1])
    rise = power - np.take_along_axis(power, previous, -1)
    fall = power - np.take_along_axis(power, following, -1)
    floor = rolling_floor(power, 144)
    above_floor = power - floor
    above_hours = power - rolling_floor(power, 24)
    pulse = power - maximum_filter1d(rolling_floor(power, 12), 25, mode="nearest")
    usual = uniform_filter1d(np.nan_to_num(np.minimum(above_floor, 1000)), 97, mode="nearest")
    inputs = np.stack(
        [
            *(np.clip(x / 1000, -6, 6) for x in (above_hours, rise, fall)),
            *(np.clip(x * hours / 200, -6, 6) for x in (pulse, rise, fall)),
            *(np.arcsinh(x / 15) / 3 for x in (above_hours, above_floor, rise, fall)),
            np.minimum(above_floor / 200, 3),
            usual / 300,
            np.arcsinh(floor / 100) / 2,
            np.log2(hours * 4) / 2,
            np.diff(power, prepend=power[..., :1]) != 0,
            np.ones_like(power),
        ],
        axis=-2,
        dtype=np.float32,
    )
    np.copyto(inputs, 0, where=~np.isfinite(inputs) | np.isnan(power)[..., None, :])
    return inputs
