"""Join the shipped disaggregator's networks, derive what they share, and write the file.

    python -m recipes.default_disaggregator
    python -m recipes.seasonal_network fold
    python -m recipes.seasonal_network all
    python -m recipes.ship

Every threshold, weight and range comes from the fold models' answers for homes that they lacked,
and only from sets that shipped weights may learn from. Those models stay in ``build/``.
"""

import sys
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from recipes import default_disaggregator
from recipes.bill_cases import (
    CLIMATE,
    HOT_WATER,
    SOLAR,
    Case,
    constructed_cars,
    estimate_of,
    fold_of,
    heavy_home,
    ideal,
    laid_on,
    plain_home,
    refit_home,
    whole_path,
)
from recipes.default_disaggregator import CC_BY
from recipes.heavy_data import HELD_OUT, chargers, devices
from recipes.seasonal_network import HOMES, as_charger, businesses, recordings
from recipes.shared_data import BUILD, FOLDS, SHORT_REFIT
from wattprint import Breakdown, Model, load_model
from wattprint.disaggregation.features.seasonal import PARTS, TRAITS
from wattprint.disaggregation.profile.always_on import daily_lows
from wattprint.disaggregation.ranges import OTHER, kinds_of
from wattprint.disaggregation.training_set.seasonal_windows import SeasonalWindows
from wattprint.disaggregation.training_set.years import YearMixer
from wattprint.metrics.monthly import monthly_error
from wattprint.models import SHIPPED
from wattprint.models.runtime import open_graph

SEED = 1
# How many misses one false claim is worth. Few homes have a car, and a false trait takes
# every large load's name away.
COST_OF_FALSE = {**dict.fromkeys(PARTS, 1.5), "car_charger": 3, **dict.fromkeys(TRAITS, 5)}
FINE_WEIGHTS = (0.01, 0.2, 0.5, 0.8)
# The mixed years together count as this many homes.
MIXED_HOMES = 3
DATA_SETS = {
    "opsd": ("Open Power System Data", "Household Data 2020-04-15 (CoSSMic, ISC Konstanz)", CC_BY),
    "ausgrid": ("Ausgrid", "Ratnam et al. 2017", "CC BY 3.0 AU"),
    "sierracrest": ("Sierra Crest and CityLearn", "Nweye, Sankaranarayanan and Nagy", "MIT"),
    "norway": ("Norwegian car charging", "Sørensen et al., Data in Brief 2021", CC_BY),
    "bdg": ("Building Data Genome 1", "Miller and Meggers, Energy Procedia 2017", "MIT"),
}


def whole_model(part: str, settings: Mapping[str, Any]) -> Model:
    """A fold's fine and coarse networks with the seasonal fold's, or those of all homes."""
    model = load_model(default_disaggregator.model_path(part))
    run = "fold" if part in FOLDS else "all"
    graphs = {
        f"seasonal_{half}": np.fromfile(BUILD / f"{run}.{half}.onnx", np.uint8)
        for half in ("encoder", "decoder")
    }
    model = replace(model, arrays={**model.arrays, **graphs})
    return model.with_card(settings={**model.card.settings, **settings})


def held_out_mixer() -> YearMixer:
    homes = [home for home in recordings([]) if home.name in HELD_OUT]
    return YearMixer(homes, [as_charger(car) for car in chargers(held_out=True)], businesses(1))


def least_probabilities(mixer: YearMixer) -> dict[str, float]:
    """For each part and trait, the probability from which claiming it costs least."""
    encoder = open_graph((BUILD / "fold.encoder.onnx").read_bytes())
    rng = np.random.default_rng(SEED)
    probabilities = []
    truths = []
    for _ in range(600):
        inputs, _, present = SeasonalWindows(mixer, 1).batch(rng)
        piece = rng.integers(len(inputs))
        probabilities.append(expit(encoder(inputs[piece : piece + 1])[1][0]))
        truths.append(present[piece])
    candidates = np.arange(0.3, 0.96, 0.05)
    least = {}
    columns = zip(COST_OF_FALSE, np.transpose(probabilities), np.transpose(truths), strict=True)
    for name, probability, truth in columns:
        claimed = probability >= candidates[:, None]
        cost = COST_OF_FALSE[name] * (claimed & (truth == 0)).sum(1) + (
            ~claimed & (truth == 1)
        ).sum(1)
        # Neighbouring candidates steady a choice that a few cases would sway, and of those
        # within one case of the best, the middle one is taken.
        cost = np.convolve(np.pad(cost, 2, mode="edge"), [1, 2, 3, 2, 1], "valid")
        least[name] = round(float(np.median(candidates[cost <= cost.min() + 9])), 2)
    return least


def fine_cases() -> dict[str, list[Case]]:
    """For each large load, real ones at a minute or finer."""
    pump_w = devices("ampds")["ampds_HPE"]["power"]
    pump = laid_on(plain_home("refit_2").days(240, 400), "ampds", CLIMATE, pump_w, "1min")
    tank = heavy_home("uci_sceaux")
    return {
        "heating": [pump.days(200, 60), pump.days(260, 60)],
        "water_heater": [
            tank.days(30, 45),
            tank.days(500, 45),
            ideal(),
        ],
        "car_charger": [car.days(0, 45) for car in constructed_cars("1min", 5)],
    }


def fine_weights(seasonal: Mapping[str, Any], cases: Mapping[str, list[Case]]) -> dict[str, float]:
    """How far to believe the fine network, by the monthly error on real loads."""
    errors: dict[str, list[float]] = {name: [] for name in cases}
    for weight in FINE_WEIGHTS:
        settings = {"seasonal": {**seasonal, "fine_weight": dict.fromkeys(PARTS, weight)}}
        models = {fold: whole_model(fold, settings) for fold in FOLDS}
        for name, own in cases.items():
            months = [case.months(case.answer(models[fold_of(case)])) for case in own]
            errors[name].append(np.mean([monthly_error(*one.values()) for one in months]).round(3))
    print(f"Monthly errors at the fine weights {FINE_WEIGHTS}: {errors}", file=sys.stderr)
    weights = {name: FINE_WEIGHTS[int(np.argmin(own))] for name, own in errors.items()}
    return weights | {"cooling": weights["heating"]}


def range_cases(mixer: YearMixer, fine: Mapping[str, list[Case]]) -> Iterator[Case]:
    for cases in fine.values():
        yield from cases
    for name in SHORT_REFIT:
        yield refit_home(name)
        yield refit_home(name).at("5min")
    for name in ("refit_2", "refit_20"):
        yield refit_home(name).days(300, 100)
        yield refit_home(name).days(250, 20)
    tank = heavy_home("uci_sceaux")
    real = [heavy_home("opsd_4"), heavy_home("opsd_4", net=True), heavy_home("ampds_1")]
    for case in (*real, tank.at("15min"), tank.at("1h"), *constructed_cars("30min", 4)):
        yield from (case.days(first, 364) for first in (0, 364))
        yield from (case.days(first, 30) for first in range(0, 364, 60))
    rng = np.random.default_rng(SEED)
    for _ in range(60):
        case = _mixed_case(rng, mixer)
        yield from (case, case.days(int(rng.integers(330)), 30))


def _mixed_case(rng: np.random.Generator, mixer: YearMixer) -> Case:
    year = mixer.year(rng)
    start = pd.Timestamp(int(year.site.day[0]), unit="D", tz="UTC")
    index = pd.date_range(start, periods=year.rest_w.size, freq="15min")
    truth_w = {(name,): pd.Series(w.ravel(), index) for name, w in year.parts_w.items()}
    return Case("mixed", pd.Series(year.use_w.ravel(), index), truth_w).at("1h")


def ratios_of(case: Case, answer: Breakdown) -> dict[str, float]:
    """Truth over estimate, for each part that was named and that the case has a sub-meter for."""
    ratios = {}
    wrong_w = 0 * answer.power["aggregate"]
    for parts, truth_w in case.truth_w.items():
        estimate_w = estimate_of(answer, parts)
        error_w = (estimate_w - truth_w).reindex(estimate_w.index)
        known = error_w.notna()
        if (
            parts != SOLAR
            and known.sum() > 0.5 * estimate_w.count()
            and estimate_w[known].sum() > 0
        ):
            ratio = 1 - error_w[known].sum() / estimate_w[known].sum()
            # One machine's sub-meter is taken to speak for its heating and cooling alike.
            ratios |= dict.fromkeys(set(parts) - set(HOT_WATER) or parts, ratio)
            wrong_w += error_w.fillna(0)
    if ratios:
        # What a part has too much, the rest lacks.
        rest_w = answer.power["always_on"] + answer.power["unexplained"] + wrong_w
        level_w = max(np.nanmedian(daily_lows(rest_w.to_numpy(), answer.grid.step_s)), 0)
        steady_w = rest_w.clip(0, level_w)
        for name, truth_w in (("always_on", steady_w), ("unexplained", rest_w - steady_w)):
            ratios[name] = max(truth_w.sum(), 0) / max(answer.power[name].sum(), 1)
    return ratios


def ranges(models: Mapping[str, Model], cases: Iterator[Case]) -> dict[str, Any]:
    """The tenth and ninetieth percentiles of those ratios, with each home counting once."""
    rows = []
    for case in cases:
        if case.meter_w.count() < 200:
            continue
        answer = case.answer(models[fold_of(case)])
        kinds = kinds_of(answer.power, answer.grid.step_s)
        home = case.name.split()[0]
        rows += [(*kinds, home, *ratio) for ratio in ratios_of(case, answer).items()]
    table = pd.DataFrame(rows, columns=["period", "length", "home", "part", "ratio"])
    named = table[~table["part"].isin(["always_on", "unexplained"])]
    table = pd.concat([table, named.assign(part=OTHER)], ignore_index=True)
    found: dict[str, Any] = {}
    for period in ("fine", "coarse"):
        for length in ("short", "long"):
            # There are few homes, so those of another period or length count a little too.
            alike = np.where(table["period"] == period, 1, 0.1) * np.where(
                table["length"] == length, 1, 0.2
            )
            weighted = table.assign(weight=alike)
            by_home = weighted.groupby(["part", "home"])["weight"]
            weighted["weight"] *= by_home.transform("max") / by_home.transform("sum")
            weighted.loc[weighted["home"] == "mixed", "weight"] *= MIXED_HOMES
            # A part that one home alone shows takes the range of all parts together.
            found.setdefault(period, {})[length] = {
                part: _percentiles(own)
                for part, own in weighted.groupby("part")
                if own["home"].nunique() > 1
            }
    return found


def _percentiles(rows: pd.DataFrame) -> list[float]:
    low, high = np.quantile(
        rows["ratio"], [0.1, 0.9], weights=rows["weight"], method="inverted_cdf"
    )
    return [round(min(float(low), 1), 2), round(max(float(high), 1), 2)]


def main() -> None:
    mixer = held_out_mixer()
    seasonal: dict[str, Any] = {"least_probability": least_probabilities(mixer)}
    fine = fine_cases()
    seasonal["fine_weight"] = fine_weights(seasonal, fine)
    models = {fold: whole_model(fold, {"seasonal": seasonal}) for fold in FOLDS}
    settings = {"seasonal": seasonal, "ranges": ranges(models, range_cases(mixer, fine))}
    print(settings, file=sys.stderr)
    for fold in FOLDS:
        whole_model(fold, settings).save(whole_path(fold), overwrite=True)
    shipped = whole_model("all", settings)
    records = [
        {
            "name": name,
            "credit": credit,
            "licence": licence,
            "homes": [one for one in HOMES if one.startswith(key)],
        }
        for key, (name, credit, licence) in DATA_SETS.items()
    ]
    shipped = shipped.with_card(training_data=[*shipped.card.training_data, *records])
    shipped.save(SHIPPED["default"], overwrite=True)


if __name__ == "__main__":
    main()
