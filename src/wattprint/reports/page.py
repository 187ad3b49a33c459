"""The shell that every page shares: one file, with its script, style and data inside."""

import base64
import zlib
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from importlib.resources import files
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd

from wattprint import __version__

# Okabe and Ito's colours, which colour-blind readers can tell apart, and five more.
PALETTE = (
    *("#d55e00", "#cc79a7", "#0072b2", "#009e73", "#56b4e9", "#e69f00"),
    *("#7b3294", "#8c510a", "#b8b000", "#01665e", "#c51b7d"),
)
# A part has the same colour in every report.
PART_COLOURS = {
    "kettle": "#d55e00",
    "microwave": "#cc79a7",
    "dishwasher": "#0072b2",
    "washing_machine": "#009e73",
    "fridge": "#56b4e9",
    "heating": "#a50f15",
    "cooling": "#86e3d6",
    "water_heater": "#e69f00",
    "car_charger": "#6a3d9a",
    "tumble_dryer": "#8c510a",
    "cooking": "#e8dc3f",
}
_OTHER_COLOURS = (
    *("#b39ddb", "#6b8e23", "#f4a582", "#1b2a6b"),
    *("#a6d96a", "#e7298a", "#01564e", "#bf9b7a"),
)
REST = {
    "always_on": {"title": "Always on", "colour": "#5f6b7a"},
    "unexplained": {"title": "Everything else", "colour": "#c3cad4"},
}
_WATTS_A_COUNT = 2
_NOT_MEASURED = 0xFFFF


def render(template: str, *, charts: bool = True, **values: Any) -> str:
    return (
        _environment().get_template(template).render(version=__version__, charts=charts, **values)
    )


def title_of(name: str) -> str:
    """A column's name as a heading: "washing_machine" gives "Washing machine"."""
    return name.replace("_", " ").capitalize() if name.islower() else name


def looks_of(names: Iterable[str]) -> dict[str, dict[str, str]]:
    """The ``name``, ``title`` and ``colour`` of each of a meter's parts."""
    spare = cycle(_OTHER_COLOURS)
    looks = {}
    for name in names:
        look = REST.get(name) or {
            "title": title_of(name),
            "colour": PART_COLOURS.get(name) or next(spare),
        }
        looks[name] = {"name": name, **look}
    return looks


def span(bounds: Sequence[float] | None) -> str:
    """A range such as "12.0 to 15.5", or nothing for None."""
    return " to ".join(map(figure, bounds or ()))


def figure(number: float) -> str:
    """About three digits that matter, which is all that an estimate has."""
    decimals = sum(abs(number) < limit for limit in (10, 100))
    return f"{number:,.{decimals:d}f}"


def pack_series(
    index: pd.DatetimeIndex, step_s: int, series_w: Sequence[np.ndarray], most_values: int
) -> Mapping[str, Any]:
    """Regular series of watts for ``charts.js``, averaged until they fit in ``most_values``."""
    factor = -(-len(index) * len(series_w) // most_values)
    starts = np.arange(0, len(index), factor)
    counts = np.empty((len(series_w), len(starts)), "<u2")
    for row, power_w in zip(counts, series_w, strict=True):
        known = np.add.reduceat(~np.isnan(power_w), starts, dtype=np.int32)
        mean_w = np.add.reduceat(np.nan_to_num(power_w), starts) / np.maximum(known, 1)
        row[:] = np.where(
            known, np.minimum(mean_w / _WATTS_A_COUNT + 0.5, _NOT_MEASURED - 1), _NOT_MEASURED
        )
    stamps = index[starts]
    offset_s = (stamps.tz_localize(None) - stamps.tz_convert(None)).total_seconds().to_numpy()
    changes = np.flatnonzero(np.diff(offset_s, prepend=np.inf))
    return {
        "startMs": int(index[0].timestamp()) * 1000,
        "stepMs": step_s * factor * 1000,
        "length": len(starts),
        "offsets": [[int(at), offset_s[at] * 1000] for at in changes],
        "wattsPerCount": _WATTS_A_COUNT,
        "notMeasured": _NOT_MEASURED,
        "counts": base64.b64encode(zlib.compress(counts.tobytes(), 2)).decode(),
    }


@cache
def _environment() -> Any:
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(figure=figure, span=span, title_of=title_of, percent="{:.0%}".format)
    environment.globals["plotly_js"] = (files("plotly") / "package_data/plotly.min.js").read_text(
        "utf-8"
    )
    return environment
