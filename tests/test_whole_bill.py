"""The shipped model on the large loads and solar power."""

import json

import numpy as np
import pandas as pd
import pyarrow.parquet
import pytest

import wattprint
from wattprint import Home, HomeProfile, disaggregate, learn_home, summarise
from wattprint.metrics.monthly import by_month, monthly_error
from wattprint.simulation.seasons import buildings, control, households
from wattprint.simulation.seasons.panels import solar_panels, with_battery
from wattprint.simulation.seasons.site import simulate_site
from wattprint.timeseries.timeline import resample

LARGE = ["heating", "cooling", "water_heater", "car_charger"]
ZONES = {52: "Africa/Abidjan", -38: "Australia/Brisbane"}  # neither changes its clock


def simulated_year(latitude=52, seed=3):
    """Quarter hours of a household's rest, its large loads and its panels."""
    rng = np.random.default_rng(seed)
    site = simulate_site(
        rng, 364, first_day=19_723, latitude=latitude, longitude=0, summer_time=False
    )
    nights = np.arange(0, 364, 3)
    columns = {
        "rest": households.household(rng, site),
        "heating": 70 * buildings.heat_need(rng, site),
        "car_charger": control.sessions(
            364, 24 * nights + 24.5, rng.uniform(1, 5, len(nights)), 7200
        ),
        "water_heater": control.sessions(
            364, 24.0 * np.arange(364) + 23, rng.normal(3, 0.4, 364), 2400
        ),
        "solar": solar_panels(rng, site, 5000),
        "shop": households.business(rng, site),
    }
    index = pd.date_range("2024-01-01", periods=364 * 96, freq="15min", tz=ZONES[latitude])
    return pd.DataFrame({name: w.ravel() for name, w in columns.items()}, index, dtype=float)


@pytest.fixture(scope="module")
def year():
    return simulated_year()


BRITAIN = Home(location=(52, 0))


def error_of(truth_w, estimate_w):
    return monthly_error(by_month(truth_w.resample("1h").mean(), estimate_w.resample("1h").mean()))


def found(result):
    return {name for name in LARGE if result.energy_kwh.get(name, 0) > 0}


@pytest.mark.parametrize("period", ["15min", "30min", "1h"])
@pytest.mark.parametrize("name", ["heating", "car_charger", "water_heater"])
def test_a_large_load_is_named_and_no_other(year, name, period):
    meter_w = (year["rest"] + year[name]).resample(period).mean()
    result = disaggregate(meter_w, home=BRITAIN)
    assert error_of(year[name], result.power[name]) < 0.25
    assert result.energy_kwh[LARGE].drop(name).max() < 0.03 * result.energy_kwh["aggregate"]
    assert (result.power >= 0).all().all()
    np.testing.assert_allclose(result.power.iloc[:, 1:].sum(axis=1), meter_w, rtol=1e-4)


def test_the_zone_alone_tells_a_southern_winter_from_a_northern_summer():
    year = simulated_year(-38)
    result = disaggregate((year["rest"] + year["heating"]).resample("1h").mean())
    assert found(result) & {"heating", "cooling"} == {"heating"}


def test_a_plain_home_and_white_noise_have_no_large_load(year):
    noise_w = pd.Series(np.random.default_rng(0).normal(600, 150, len(year)).clip(0), year.index)
    assert not found(disaggregate(year["rest"], home=BRITAIN))
    for meter_w in (noise_w, noise_w.iloc[::4]):
        energy_kwh = disaggregate(meter_w).energy_kwh
        named_kwh = energy_kwh.drop(["aggregate", "always_on", "unexplained"]).sum()
        assert named_kwh < 0.03 * energy_kwh["aggregate"]


def test_always_on_leaves_heating_out_and_follows_the_months(year):
    added_w = 150 * (year.index.month >= 7)
    plain = disaggregate(year["rest"], home=BRITAIN).power["always_on"]
    heated = disaggregate(year["rest"] + 3 * year["heating"], home=BRITAIN).power["always_on"]
    assert (
        heated["2024-01"].mean()
        < plain["2024-01"].mean() + 0.1 * 3 * year["heating"]["2024-01"].mean()
    )
    risen = disaggregate(year["rest"] + added_w, home=BRITAIN).power["always_on"] - plain
    assert risen["2024-08"].mean() == pytest.approx(150, abs=30)
    assert risen["2024-05"].mean() == pytest.approx(0, abs=30)


@pytest.mark.parametrize("period", ["15min", "1h"])
def test_generation_is_estimated_from_a_net_meter(year, period):
    use_w = year["rest"] + year["heating"]
    result = disaggregate((use_w - year["solar"]).resample(period).mean(), home=BRITAIN)
    assert error_of(year["solar"], result.flows["generation_w"]) < 0.1
    assert error_of(use_w, result.power["aggregate"]) < 0.1
    assert summarise(result)["solar"]["estimated"]
    assert "heating" in found(result)


def test_a_solar_homes_appliances_are_found_by_day_too(home):
    use_w = home["aggregate"]
    hour = use_w.index.hour + use_w.index.minute / 60 + use_w.index.second / 3600
    made_w = 3000 * np.maximum(np.sin((hour - 7) / 10 * np.pi), 0)
    result = disaggregate(use_w - made_w.to_numpy())
    by_day = result.power.between_time("08:00", "17:00")
    true_w = resample(home["kettle"], 30).between_time("08:00", "17:00")
    assert by_day["kettle"].sum() == pytest.approx(true_w.sum(), rel=0.35)


def test_forty_negative_minutes_do_not_make_a_solar_home(home):
    meter_w = home["aggregate"].copy()
    meter_w["2025-03-05 12:00":"2025-03-05 12:40"] -= 3000
    result = disaggregate(meter_w)
    assert summarise(result)["solar"] is None
    assert result.power["aggregate"].isna().sum() <= 82


def test_hidden_panels_and_a_battery_are_said(year):
    net_w = year["rest"] + year["heating"] - year["solar"]
    hidden = disaggregate(net_w.clip(lower=0), home=BRITAIN)
    assert summarise(hidden)["solar"]["hidden_by"] == "panels"
    assert hidden.energy_kwh["aggregate"] == pytest.approx(net_w.clip(lower=0).sum() / 4000)

    grid_w = with_battery(np.random.default_rng(3), net_w.to_numpy().reshape(-1, 96)).ravel()
    stored = disaggregate(pd.Series(grid_w, year.index), home=BRITAIN)
    assert summarise(stored)["solar"]["hidden_by"] == "battery"
    assert set(LARGE) <= set(stored.not_resolvable)
    assert any("battery" in note for note in stored.assumptions)


def test_a_shop_is_said_to_be_one(year):
    result = disaggregate(year["shop"].resample("1h").mean(), home=BRITAIN)
    assert set(LARGE) <= set(result.not_resolvable)
    assert any("shop" in note for note in result.assumptions)


def test_a_short_recording_says_what_it_cannot_show(year):
    meter_w = (year["rest"] + year["heating"]).resample("1h").mean()
    week = disaggregate(meter_w["2024-01-08":"2024-01-14"], home=BRITAIN)
    assert set(LARGE) <= set(week.not_resolvable)
    assert any("two weeks" in note for note in week.assumptions)
    summer = disaggregate(year["rest"]["2024-06":"2024-08"], home=BRITAIN)
    assert any("no winter" in note for note in summer.assumptions)


def test_the_householder_has_the_last_word(year):
    meter_w = year["rest"] + year["car_charger"]
    assert "car_charger" not in found(disaggregate(meter_w, home=Home(lacks=["car_charger"])))
    bought_w = (year["rest"] - year["solar"]).clip(lower=0)
    assert learn_home(bought_w, home=Home(lacks=["solar"])).supply == "grid"
    assert learn_home(year["rest"], home=Home(has=["battery"])).supply == "battery"


def test_a_stored_profile_gives_any_window_the_same_answer(year):
    meter_w = year["rest"] + year["heating"] + year["car_charger"] - year["solar"]
    whole = disaggregate(meter_w, home=BRITAIN)
    profile = HomeProfile.from_dict(json.loads(json.dumps(whole.profile.to_dict())))
    assert profile == whole.profile
    window = disaggregate(meter_w["2024-03-10":"2024-03-20"], profile=profile)
    inner = slice("2024-03-13", "2024-03-17")
    pd.testing.assert_frame_equal(window.power[inner], whole.power[inner], atol=0.1)


def test_a_net_meters_profile_adds_nothing_to_the_homes_own_use(year):
    profile = learn_home(year["rest"] - year["solar"], home=BRITAIN)
    result = disaggregate(year["rest"], profile=profile)
    np.testing.assert_allclose(result.power["aggregate"], year["rest"], rtol=1e-5)


def test_an_hourly_profile_rules_out_nothing_that_hours_cannot_show(home, breakdown):
    profile = learn_home(resample(home["aggregate"], 3600))
    result = disaggregate(home["aggregate"], profile=profile)
    assert result.energy_kwh["kettle"] == pytest.approx(breakdown.energy_kwh["kettle"], rel=0.2)


def test_fine_readings_give_a_cars_runs_from_a_few_days(home):
    meter_w = home["aggregate"].copy()
    for day in ("04", "06", "07"):
        meter_w[f"2025-03-{day} 00:30" : f"2025-03-{day} 03:45"] += 7200
    runs = disaggregate(meter_w).runs.query("appliance == 'car_charger'")
    assert runs["start"].dt.strftime("%d %H:%M").tolist() == ["04 00:30", "06 00:30", "07 00:30"]
    assert runs["energy_kwh"].tolist() == pytest.approx([23.5] * 3, rel=0.1)


def test_a_stream_agrees_with_the_whole_when_the_seasons_are_known(year):
    meter_w = resample(wattprint.simulate_home(days=15, seed=2)["aggregate"], 60)
    meter_w += 2 * np.repeat(year["heating"].to_numpy()[: 15 * 96], 15)
    whole = disaggregate(meter_w)
    assert whole.energy_kwh["heating"] > 0
    stream = wattprint.Stream(profile=whole.profile)
    for time, power_w in meter_w["2025-03-10":"2025-03-12"].items():
        stream.remember(time.timestamp(), power_w)
    rows = stream.finish().tz_convert(meter_w.index.tz)
    pd.testing.assert_frame_equal(
        rows.loc["2025-03-11"], whole.power.loc["2025-03-11"], atol=1, check_freq=False
    )


@pytest.mark.parametrize("name", ["precon_9", "precon_17", "precon_32"])
def test_real_air_conditioners_that_it_never_saw(shared, name):
    table = pyarrow.parquet.read_table(shared / "heavy" / "homes" / f"{name}.parquet").to_pandas()
    table = table.set_index("timestamp").tz_convert("Asia/Karachi")
    result = disaggregate(table["aggregate"])
    assert error_of(table["air_conditioner"], result.power["cooling"]) < 0.25


@pytest.mark.parametrize(("period", "count"), [("1min", 20_000), ("15min", 2880), ("1h", 2000)])
@pytest.mark.parametrize("shape", [1, 2, 20])
def test_nothing_is_named_in_noise_of_any_shape(period, count, shape):
    index = pd.date_range("2024-01-01", periods=count, freq=period, tz="Europe/London")
    noise_w = np.random.default_rng(shape).gamma(shape, 600 / shape, count)
    energy_kwh = disaggregate(pd.Series(noise_w, index)).energy_kwh
    assert energy_kwh.drop(["aggregate", "always_on", "unexplained"]).sum() == 0


@pytest.mark.parametrize("away_w", [5, 20])
def test_a_holiday_is_no_battery(year, away_w):
    meter_w = (year["rest"] + year["water_heater"])["2024-02"].resample("1h").mean()
    meter_w["2024-02-08":"2024-02-22"] = away_w + np.arange(15 * 24) % 3
    assert learn_home(meter_w, home=BRITAIN).supply == "grid"


def test_the_householder_can_say_that_a_shop_is_a_home(year):
    result = disaggregate(year["shop"].resample("1h").mean(), home=Home(has=["heating"]))
    assert "heating" in result.power


@pytest.mark.parametrize("name", ["sierracrest_3", "sierracrest_13"])
def test_a_meter_that_panels_hold_at_zero_is_not_refused_as_their_output(shared, name):
    table = pyarrow.parquet.read_table(shared / "heavy" / "homes" / f"{name}.parquet").to_pandas()
    spring = table.set_index("timestamp").tz_convert("America/Los_Angeles").loc["2017-04"]
    assert learn_home((spring["aggregate"] - spring["solar"]).clip(lower=0)).supply != "grid"
