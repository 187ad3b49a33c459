"""Joining separately stamped channels into one home."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from wattprint.errors import WattprintError
from wattprint.io.datasets.naming import number_repeats
from wattprint.timeseries.ordering import in_order
from wattprint.timeseries.timeline import Grid, Timeline, utc_index

FINEST_PERIOD_S = 6


@dataclass(frozen=True)
class Channel:
    """One sensor. ``key`` is its number in the data set; ``read`` gives watts by UTC time.

    A spare is a second meter of the whole home, which is read only if it is chosen.
    """

    key: str
    label: str
    is_mains: bool
    read: Callable[[], pd.Series]
    is_spare: bool = False


FoundHomes = Iterator[tuple[str, list[Channel]]]
"""The name and the channels of each home that a layout finds at a path."""


@dataclass(frozen=True)
class _Means:
    """A channel's power on a grid of its own."""

    grid: Grid
    power_w: np.ndarray

    def on(self, grid: Grid) -> np.ndarray:
        return Timeline.of_grid(self.grid).mean(self.power_w, grid)


def join_channels(
    home: str, mains: Sequence[Channel], submeters: Sequence[tuple[str, Channel]]
) -> pd.DataFrame:
    """Means every 6 s or more: the mains summed as ``aggregate``, and each named sub-meter.

    Without mains, ``aggregate`` is NaN.
    """
    if not mains and not submeters:
        raise WattprintError(f"{home} has none of the channels asked for; check the names.")
    mains_means = [_read_means(home, channel) for channel in mains]
    submeter_means = [_read_means(home, channel) for _, channel in submeters]

    grids = [means.grid for means in mains_means + submeter_means]
    joint = Grid.covering(
        min(grid.start_s for grid in grids),
        max(grid.start_s + grid.step_s * grid.size for grid in grids),
        max(means.grid.step_s for means in mains_means or submeter_means),
    )
    aggregate_w = sum(means.on(joint) for means in mains_means) if mains else np.float32("nan")
    columns = {"aggregate": aggregate_w}
    names = number_repeats(name for name, _ in submeters)
    for name, means in zip(names, submeter_means, strict=True):
        columns[name] = means.on(joint)
    return pd.DataFrame(columns, joint.index("UTC"), copy=False).dropna(how="all")


def power_series(epoch_s: np.ndarray, power_w: np.ndarray) -> pd.Series:
    return pd.Series(power_w, utc_index(np.round(epoch_s * 1e6).astype(np.int64)))


def _read_means(home: str, channel: Channel) -> _Means:
    source = f"Channel {channel.key} of {home}"
    try:
        readings = in_order(channel.read().to_frame("power_w"), source)
    except WattprintError:
        raise
    except (ValueError, OSError, LookupError) as error:
        raise WattprintError(f"{source} is empty, cut short or damaged; fetch it again.") from error
    timeline = Timeline.of(readings.index)
    is_fine = timeline.period_s <= 2.5 * FINEST_PERIOD_S
    grid = timeline.grid(FINEST_PERIOD_S if is_fine else round(timeline.period_s))
    return _Means(grid, timeline.mean(readings["power_w"].to_numpy(), grid))
