"""All that the answer at one moment takes from the rest of the recording."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal

import numpy as np

from wattprint.disaggregation.features.fine import SLOT_S
from wattprint.disaggregation.features.seasonal import PARTS
from wattprint.disaggregation.inputs.appliances import STANDARD, kind_of
from wattprint.disaggregation.loads.signature import Load
from wattprint.disaggregation.methods.seasonal import Seasons
from wattprint.disaggregation.profile.settings import Home
from wattprint.errors import WattprintError
from wattprint.io.tables.names import words

# What lies behind the meter: nothing, panels whose export it shows or does not, or a battery.
Supply = Literal["grid", "solar", "hidden_solar", "battery"]

SUPPLIES = ("solar", "battery")


@dataclass(frozen=True)
class HomeProfile:
    """What :func:`wattprint.learn_home` has learnt of a home.

    Attributes
    ----------
    always_on_w, always_on_by_month_w
        The always-on load, and its level in each month from a time in seconds since 1970.
    absent
        Appliances that the home lacks, or seems to.
    level_w
        Each appliance's working power, where it is known.
    loads
        The loads that no model names: first those of ``home.toml``, then those that were found.
    step_s
        The period of the answer.
    presence
        The probability that the home has each appliance, as its runs show.
    seasons
        What the network for the large loads made of the recording, week by week.
    fine_weight
        For each large load, how far the network for fine readings is believed over that one.
    supply
        ``"grid"``; ``"solar"`` for a net meter; or ``"hidden_solar"`` or ``"battery"`` where those
        hide some of the home's use from it.
    rounded
        Whether the readings flicker between a counter's ticks.
    floor_w
        The usual low of the home's use without its large loads.

    Examples
    --------
    >>> import json, wattprint
    >>> profile = wattprint.learn_home(wattprint.simulate_home(days=2)["aggregate"])
    >>> stored = json.dumps(profile.to_dict())
    >>> wattprint.HomeProfile.from_dict(json.loads(stored)) == profile
    True
    """

    always_on_w: float
    absent: tuple[str, ...] = ()
    level_w: dict[str, float] = field(default_factory=dict)
    loads: tuple[Load, ...] = ()
    step_s: int = SLOT_S
    presence: dict[str, float] = field(default_factory=dict)
    seasons: Seasons | None = field(default=None, repr=False)
    fine_weight: dict[str, float] = field(default_factory=dict, repr=False)
    supply: Supply = "grid"
    floor_w: float = 0
    rounded: bool = False
    always_on_by_month_w: tuple[tuple[int, float], ...] = field(default=(), repr=False)

    def to_dict(self) -> dict[str, Any]:
        """Plain values, ready for JSON."""
        plain = asdict(replace(self, seasons=None))
        return plain | {"seasons": self.seasons.to_dict() if self.seasons else None}

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> "HomeProfile":
        """The profile that :meth:`to_dict` gave these values for."""
        seasons = stored.get("seasons")
        restored = {
            "absent": tuple(stored["absent"]),
            "loads": tuple(Load(**load) for load in stored["loads"]),
            "seasons": Seasons.from_dict(seasons) if seasons else None,
            "always_on_by_month_w": tuple(map(tuple, stored.get("always_on_by_month_w", ()))),
        }
        return cls(**{**stored, **restored})

    def always_on_at(self, time_s: np.ndarray) -> np.ndarray | float:
        """Before and after the months that were learnt, the nearest holds."""
        if not self.always_on_by_month_w:
            return self.always_on_w
        start_s, level_w = np.array(self.always_on_by_month_w).T
        return level_w.astype(np.float32)[start_s[1:].searchsorted(time_s, "right")]

    def without(self, names: Sequence[str]) -> "HomeProfile":
        """A copy in which these appliances are absent too."""
        return replace(self, absent=tuple(dict.fromkeys([*self.absent, *names])))


def corrected(profile: HomeProfile, home: Home, known: Sequence[str]) -> HomeProfile:
    """The profile with what the householder says of the home. ``known`` are the model's names."""
    by_words = {"_".join(words(name)): name for name in known}
    lacks = as_known("lacks", home.lacks, known)
    has = as_known("has", home.has, known)
    profile = replace(profile, absent=tuple(name for name in profile.absent if name not in has))
    stated = [
        replace(load, name=load.name and by_words.get("_".join(words(load.name)), load.name))
        for load in home.loads
    ]
    found = [load for load in profile.loads if not any(load.is_like(one) for one in stated)]
    return replace(
        profile.without([name for name in lacks if name not in SUPPLIES]), loads=(*stated, *found)
    )


def as_known(key: str, names: Sequence[str], known: Sequence[str]) -> list[str]:
    """The model's names for what the householder lists under ``key``."""
    by_kind = {kind_of(name): name for name in known}
    for name in names:
        if name not in known and kind_of(name) not in {*by_kind, *STANDARD, *PARTS, *SUPPLIES}:
            raise WattprintError(
                f"The home {key} {name!r}, which the model does not know; "
                f"list only {', '.join([*known, *SUPPLIES])}."
            )
    return [name if name in known else by_kind.get(kind_of(name), name) for name in names]
