"""What lies behind the meter, and the home's own use once the panels' output is added back."""

from dataclasses import replace

import numpy as np

from wattprint.disaggregation.features.seasonal import QUARTER_S
from wattprint.disaggregation.inputs.meter import Meter
from wattprint.disaggregation.inputs.solar import exports_by_night
from wattprint.disaggregation.methods.seasonal import LargeLoads, SeasonalEstimator, Seasons
from wattprint.disaggregation.profile.profile import HomeProfile, Supply
from wattprint.disaggregation.profile.settings import Home
from wattprint.errors import WattprintError
from wattprint.timeseries.filling import fill_level
from wattprint.timeseries.timeline import Grid

# The network gives panels a watt or two by night.
_DARK_W = 12
_BATTERY_SLIP_W = 100
# Under clouds, more than this share of the readings differ from the last by this much.
_FLICKER_W = 40
_MOST_STEADY_SHARE = 0.3


def supply_of(meter: Meter, seasons: Seasons, seasonal: SeasonalEstimator, home: Home) -> Supply:
    """The one decision on solar power and batteries."""

    def seems(trait: str, stated_as: str) -> bool:
        likely = seasonal.finds(trait, seasons)
        return stated_as in home.has or (likely and stated_as not in home.lacks)

    by_night = meter.is_net and exports_by_night(meter.timeline, meter.flows["export_w"])
    # A battery holds the meter near zero; it does not send out far more than that for most hours.
    mostly_out = by_night and np.nanmedian(meter.power_w) < -_BATTERY_SLIP_W
    stated = "battery" in home.has
    if seems("battery", "battery") and not mostly_out and (stated or _idles_on_busy_days(meter)):
        return "battery"
    if by_night:
        raise WattprintError(
            f"{meter.source} sends power out by night as well as by day, as with a reversed clamp "
            "and not solar panels; give the home's own consumption."
        )
    if meter.is_net:
        return "solar"
    if "generation_w" not in meter.flows and seems("hidden_solar", "solar"):
        return "hidden_solar"
    return "grid"


def _idles_on_busy_days(meter: Meter) -> bool:
    """An empty home is near zero too, but not for hours on days when much else goes on."""
    hours_w = np.abs(meter.timeline.mean(meter.power_w, meter.timeline.grid(3600, align=24)))
    days_w = hours_w.reshape(-1, 24)
    idle_w = _BATTERY_SLIP_W if meter.is_net else _DARK_W
    busy = (days_w > 5 * _BATTERY_SLIP_W).any(axis=1)
    idle = np.count_nonzero(days_w < idle_w, axis=1) >= 4
    return bool(
        np.count_nonzero(busy & idle) > 0.2 * np.count_nonzero(~np.isnan(days_w).all(axis=1))
    )


def own_use(meter: Meter, profile: HomeProfile, large: LargeLoads | None) -> Meter:
    """The home's use, or where that cannot be told, what it bought."""
    if not meter.is_net:
        return meter
    if profile.supply == "solar" and large is not None:
        use_w = _with_generation(meter, large, profile.floor_w)
    else:
        use_w = meter.flows["import_w"]
    return replace(meter, power_w=use_w, is_net=False)


def flows_on(
    grid: Grid, meter: Meter, profile: HomeProfile, use_w: np.ndarray
) -> dict[str, np.ndarray]:
    """A solar home's import, export and generation, which is estimated if it was not recorded."""
    flows = {name: meter.timeline.mean(flow_w, grid) for name, flow_w in meter.flows.items()}
    if meter.is_net and profile.supply == "solar":
        flows["generation_w"] = np.maximum(use_w - meter.timeline.mean(meter.power_w, grid), 0)
    return flows


def _with_generation(meter: Meter, large: LargeLoads, floor_w: float) -> np.ndarray:
    timeline = meter.timeline
    solar_w = np.where(large.solar_w >= _DARK_W, large.solar_w, 0)
    # In quarter hours from the start of the estimate.
    start = (timeline.start_s - large.grid.start_s) / QUARTER_S
    length = timeline.duration_s / QUARTER_S
    edges = np.arange(len(solar_w) + 1)
    so_far_w = np.r_[0, np.cumsum(solar_w, dtype=float)]
    made_w = np.interp(start + length, edges, so_far_w) - np.interp(start, edges, so_far_w)
    use_w = meter.power_w + made_w / np.maximum(length, 1e-9)

    fine = np.flatnonzero((length < 0.5) & (made_w > 0) & ~np.isnan(use_w))
    quarter = start[fine].astype(int)
    # Steps between the quarters would pass for appliances.
    smooth_w = meter.power_w[fine] + np.interp(start[fine], edges[:-1] + 0.5, solar_w)
    # Sunshine between clouds takes the sum under the home's floor, and the clouds add as much
    # on top. So what is made up below is taken off above.
    lacking_w = np.bincount(quarter, np.maximum(floor_w - smooth_w, 0), len(solar_w))
    # Under a steady sky, though, a sum under the floor only shows that the panels gave more.
    flickers = np.abs(np.diff(smooth_w, prepend=0)) > _FLICKER_W
    lacking_w *= np.bincount(quarter, flickers - _MOST_STEADY_SHARE, len(solar_w)) > 0
    above_w = np.maximum(smooth_w - floor_w, 0)
    use_w[fine] = floor_w + above_w - fill_level(above_w, quarter, lacking_w)
    return np.maximum(use_w, meter.flows["import_w"])
