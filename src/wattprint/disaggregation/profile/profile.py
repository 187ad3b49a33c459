"""All that the answer at one moment takes from the rest of the recording."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from wattprint.disaggregation.features.fine import SLOT_S
from wattprint.disaggregation.inputs.appliances import STANDARD, kind_of
from wattprint.disaggregation.inputs.solar import Daylight
from wattprint.disaggregation.loads.signature import Load
from wattprint.disaggregation.profile.settings import Home
from wattprint.errors import WattprintError
from wattprint.io.tables.names import words


@dataclass(frozen=True)
class HomeProfile:
    """What :func:`wattprint.learn_home` has learnt of a home.

    Attributes
    ----------
    always_on_w
        The always-on load.
    absent
        Appliances that the home lacks, or seems to.
    level_w
        Each appliance's working power, where it is known.
    loads
        The loads that no model names: first those of ``home.toml``, then those that were found.
    step_s
        The period of the answer.
    daylight
        For a meter that is net of solar power, the hours that it hides.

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
    daylight: Daylight | None = None

    def to_dict(self) -> dict[str, Any]:
        """Plain values, ready for JSON."""
        return asdict(self)

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> "HomeProfile":
        """The profile that :meth:`to_dict` gave these values for."""
        daylight = stored.get("daylight")
        if daylight:
            daylight = Daylight(**daylight | {"reach_s": tuple(daylight["reach_s"])})
        return cls(
            always_on_w=stored["always_on_w"],
            absent=tuple(stored["absent"]),
            level_w=dict(stored["level_w"]),
            loads=tuple(Load(**load) for load in stored["loads"]),
            step_s=stored["step_s"],
            daylight=daylight,
        )

    def without(self, names: Sequence[str]) -> "HomeProfile":
        """A copy in which these appliances are absent too."""
        return replace(self, absent=tuple(dict.fromkeys([*self.absent, *names])))


def corrected(profile: HomeProfile, home: Home, known: Sequence[str]) -> HomeProfile:
    """The profile with what the householder says of the home. ``known`` are the model's names."""
    by_kind = {kind_of(name): name for name in known}
    for name in home.lacks:
        if name not in known and kind_of(name) not in {*by_kind, *STANDARD}:
            raise WattprintError(
                f"The home lacks {name!r}, which the model does not know; "
                f"list only {', '.join(known)}."
            )
    lacks = [name if name in known else by_kind.get(kind_of(name), name) for name in home.lacks]
    stated = [
        replace(load, name=load.name and by_kind.get("_".join(words(load.name)), load.name))
        for load in home.loads
    ]
    found = [load for load in profile.loads if not any(load.is_like(one) for one in stated)]
    return replace(profile.without(lacks), loads=(*stated, *found))
