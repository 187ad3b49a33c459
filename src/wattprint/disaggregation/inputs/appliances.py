"""What counts as "on" and as one run, for each kind of appliance."""

import re
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, fields

import numpy as np

from wattprint.io.tables.names import words
from wattprint.models import Card

OTHER_COLUMNS = ("timestamp", "aggregate", "always_on", "unexplained")


@dataclass(frozen=True)
class Appliance:
    """An appliance is on at ``on_w`` or more; pauses and runs under the two lengths are ignored.

    A ``continuous`` one, such as a fridge, cycles all day instead of being started by someone.
    """

    name: str
    on_w: float
    shortest_run_s: float = 0
    shortest_pause_s: float = 0
    continuous: bool = False

    def find_runs(self, power_w: np.ndarray, step_s: float) -> np.ndarray:
        """First and one-past-last sample of each run, shape (runs, 2). No run crosses a gap."""
        spans = true_spans(power_w >= self.on_w)
        if len(spans) > 1:
            gaps = np.flatnonzero(np.isnan(power_w))
            stop = spans[:-1, 1]
            restart = spans[1:, 0]
            apart = (restart - stop) * step_s >= self.shortest_pause_s
            apart |= np.searchsorted(gaps, stop) != np.searchsorted(gaps, restart)
            spans = np.column_stack([spans[np.r_[True, apart], 0], spans[np.r_[apart, True], 1]])
        return spans[(spans[:, 1] - spans[:, 0]) * step_s >= self.shortest_run_s]


def true_spans(mask: np.ndarray) -> np.ndarray:
    """First and one-past-last index of each stretch of True, shape (stretches, 2)."""
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)


# Kelly and Knottenbelt, "Neural NILM" (2015), with the kettle's threshold halved for 30 s means.
STANDARD = {
    appliance.name: appliance
    for appliance in (
        Appliance("kettle", 1000, 12, 0),
        Appliance("microwave", 200, 12, 30),
        Appliance("dishwasher", 10, 1800, 1800),
        Appliance("washing_machine", 20, 1800, 160),
        Appliance("fridge", 50, 60, 12, continuous=True),
    )
}
# The large loads. To the fine network, ``heating`` is all that heats or cools rooms.
LARGE = {
    appliance.name: appliance
    for appliance in (
        Appliance("tumble_dryer", 100, 600, 300),
        Appliance("cooking", 200, 120, 600),
        Appliance("water_heater", 250, 12, 60),
        Appliance("car_charger", 600, 600, 600),
        Appliance("heating", 200, 120, 120),
    )
}
_NAMES_OF_KINDS = {
    "fridge": r"(chest_)?(fridge|refrigerator|freezer)(_and)?(_freezer)?",
    "tumble_dryer": r"(tumble_?|clothes_|laundry_)?dr[yi]er",
    "cooking": r"(electric_|induction_|wall_)?(oven|stove|hob|cooker|cook_?top|range)",
    "water_heater": (
        r"(electric_)?(shower|immersion(_heater)?|hot_water(_heater|_tank)?|water_?heater|geyser)"
    ),
    "car_charger": r"(ev|car|electric_(car|vehicle))(_charger|_charging)?|evse|wallbox",
    "heating": r"heat_?pump|(electric_)?(space_|room_|storage_|electric_)heat(er|ers|ing)",
    "cooling": r"air_?con(ditioner|ditioning)?",
}


def appliances_of(card: Card) -> list[Appliance]:
    return [Appliance(name, **card.settings["appliances"][name]) for name in card.classes]


def every_appliance(card: Card) -> list[Appliance]:
    """The model's own and then the taught ones; one that is both has its own place."""
    names = [field.name for field in fields(Appliance)]
    taught = [Appliance(*(one[name] for name in names)) for one in card.settings.get("taught", [])]
    return list({one.name: one for one in (*appliances_of(card), *taught)}.values())


def kind_of(name: str) -> str:
    """What a sub-meter's name stands for: "Dish washer 2" is a dishwasher, a freezer a fridge."""
    kind = re.sub(r"_\d$", "", "_".join(words(name))).replace("dish_washer", "dishwasher")
    for known, names in _NAMES_OF_KINDS.items():
        if re.fullmatch(names, kind):
            return known
    return kind


def class_named(name: str, classes: Collection[str]) -> str | None:
    """The one of ``classes`` that a name is another spelling of.

    A freezer is the fridge, but an oven or a shower is only part of a class, and keeps its name.
    """
    kind = kind_of(name)
    is_whole = kind in STANDARD or kind == "_".join(words(name))
    return kind if kind in classes and is_whole else None


def columns_for(name: str, columns: Iterable[str], classes: Collection[str]) -> list[str]:
    """The sub-meters that add up to the class ``name``: its own, and its kind's unclaimed ones."""
    whole_kind = "_".join(words(name))
    return [c for c in columns if c == name or (c not in classes and kind_of(c) == whole_kind)]


def belongs_to(classes: Collection[str]) -> Callable[[str], bool]:
    """A test of whether a sub-meter counts towards any of ``classes``."""
    return lambda column: any(columns_for(name, [column], classes) for name in classes)
