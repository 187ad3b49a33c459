from dataclasses import replace

import pandas as pd
import pytest

import wattprint
from wattprint.disaggregation.ranges import kinds_of, ranges_kwh

RATIOS = {"kettle": [0.5, 2], "heating": [0.9, 3], "always_on": [1, 1.5], "other": [0.25, 1.25]}
ENERGY_KWH = pd.Series({"aggregate": 100.0, "kettle": 4, "heating": 60, "load_1": 8, "pool": 20})


def card_with(breakdown, **settings):
    return replace(breakdown.card, settings=breakdown.card.settings | settings)


def test_ranges_worked_by_hand(breakdown):
    card = card_with(breakdown, ranges={"coarse": {"long": RATIOS}})
    ranges = ranges_kwh(ENERGY_KWH, card, ("coarse", "long"))
    assert ranges.to_numpy().tolist() == [[2, 8], [54, 100], [2, 10], [5, 25]]
    ranges = ranges_kwh(ENERGY_KWH, card, ("coarse", "long"), measured=["pool"])
    assert ranges.to_numpy().tolist() == [[2, 8], [54, 80], [2, 10], [20, 20]]
    assert ranges_kwh(ENERGY_KWH, card, ("coarse", "short")).isna().all(axis=None)
    taught = replace(card, settings=card.settings | {"taught": [{"name": "kettle"}]})
    assert ranges_kwh(ENERGY_KWH, taught, ("coarse", "long")).loc["kettle"].tolist() == [1, 5]


@pytest.mark.parametrize(
    ("step_s", "days", "kinds"), [(120, 60, ("fine", "long")), (300, 59, ("coarse", "short"))]
)
def test_the_kinds_go_by_the_step_and_the_measured_days(step_s, days, kinds):
    power = pd.DataFrame({"aggregate": [1.0, None] * (days * 86_400 // step_s)})
    assert kinds_of(power, step_s) == kinds


def test_every_part_of_a_summary_has_its_range_or_null(breakdown):
    def parts_of(**settings):
        summary = wattprint.summarise(replace(breakdown, card=card_with(breakdown, **settings)))
        return summary["appliances"] | {key: summary[key] for key in ("always_on", "unexplained")}

    for name, part in parts_of(ranges={"fine": {"short": RATIOS}}).items():
        ratios = RATIOS.get(name, RATIOS["other"])
        assert part["range_kwh"] == pytest.approx(
            [r * part["energy_kwh"] for r in ratios], abs=1e-3
        )
    assert {part["range_kwh"] for part in parts_of(ranges={}).values()} == {None}


def test_a_measured_part_is_exact_and_never_missing(breakdown):
    power = breakdown.power.assign(microwave=0.0)
    summary = wattprint.summarise(replace(breakdown, power=power, measured=("kettle", "microwave")))
    for name in ("kettle", "microwave"):
        part = summary["appliances"][name]
        assert (part["measured"], part["range_kwh"]) == (True, [part["energy_kwh"]] * 2)
        assert name not in summary["model"]["scores"]["appliances"]
