"""Joining separately stamped channels into one home."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from wattprint.errors import WattprintError
from wattprint.timeseries.ordering import in_order
from wattprint.timeseries.timeline import Grid, Timeline, utc_index

STEP_S = 6


@dataclass(frozen=True)
class Channel:
    """One sensor. ``key`` is its number in the data set; ``read`` gives watts by UTC time."""

    key: str
    label: str
    is_mains: bool
    read: Callable[[], pd.Series]


Homes = Iterator[tuple[str, list[Channel]]]


def join_channels(
    home: str, channels: Sequence[Channel], name_of: Callable[[Channel], str | None]
) -> pd.DataFrame:
    """Means every 6 s or more: the mains summed as ``aggregate``, and each named sub-meter.

    A channel for which ``name_of`` gives None is never read. Without mains, ``aggregate`` is NaN.
    """
    mains, submeters, seen = [], {}, Counter[str]()
    for channel in channels:
        name = name_of(channel)
        if name == "aggregate":
            mains.append(_regular(home, channel))
        elif name is not None:
            submeters[numbered(name, seen)] = _regular(home, channel)
    parts = [*mains, *submeters.values()]
    if not parts:
        raise WattprintError(f"{home} has none of the channels asked for; check the names.")
    ends = [
        end for grid, _ in parts for end in (grid.start_s, grid.start_s + grid.step_s * grid.size)
    ]
    joint = Grid.covering(min(ends), max(ends), max(grid.step_s for grid, _ in mains or parts))

    def moved(grid: Grid, power_w: np.ndarray) -> np.ndarray:
        return Timeline.of_grid(grid).mean(power_w, joint)

    columns = {name: moved(*part) for name, part in submeters.items()}
    total_w = sum(moved(*part) for part in mains) if mains else np.float32("nan")
    table = pd.DataFrame({"aggregate": total_w, **columns}, joint.index("UTC"), copy=False)
    return table.dropna(how="all")


def numbered(name: str, seen: Counter[str]) -> str:
    """Count ``name`` in ``seen``, and tell a second of its kind from the first by ``_2``."""
    seen[name] += 1
    return f"{name}_{seen[name]}" if seen[name] > 1 else name


def stamped(seconds: np.ndarray, power_w: np.ndarray) -> pd.Series:
    return pd.Series(power_w, utc_index(np.round(seconds * 1e6).astype(np.int64)))


def _regular(home: str, channel: Channel) -> tuple[Grid, np.ndarray]:
    source = f"Channel {channel.key} of {home}"
    try:
        readings = in_order(channel.read().to_frame("power_w"), source)
    except WattprintError:
        raise
    except (ValueError, OSError, LookupError) as error:
        raise WattprintError(f"{source} is empty, cut short or damaged; fetch it again.") from error
    timeline = Timeline.of(readings.index)
    step_s = STEP_S if timeline.period_s <= 2.5 * STEP_S else round(timeline.period_s)
    grid = timeline.grid(step_s)
    return grid, timeline.mean(readings["power_w"].to_numpy(), grid)
