import json

import numpy as np
import pandas as pd
import pytest

import wattprint
from wattprint import disaggregate
from wattprint.disaggregation.inputs.circuits import part_named
from wattprint.timeseries.timeline import resample


@pytest.fixture(scope="module")
def house_w(home):
    return home["aggregate"].iloc[: 3 * 14_400].astype(float)


@pytest.fixture(scope="module")
def kiln_w(house_w):
    """2.6 kW for 5 to 40 minutes, about eight times a day."""
    random = np.random.default_rng(1)
    power_w = np.zeros(len(house_w))
    for start in range(300, len(power_w) - 1800, 1800):
        start += random.integers(1000)
        power_w[start : start + random.integers(50, 400)] = 2600
    return pd.Series(power_w, house_w.index, name="kiln")


@pytest.fixture(scope="module")
def without_kiln(house_w):
    return disaggregate(house_w)


def kwh(power_w):
    return power_w.sum() * 6 / 3.6e6


def assert_adds_up(result, meter_w=None):
    parts_w = result.power.drop(columns="aggregate")
    assert parts_w.min().min() >= 0
    np.testing.assert_allclose(
        parts_w.sum(axis=1, skipna=False), result.power["aggregate"], 1e-4, 0.01
    )
    if meter_w is not None:
        np.testing.assert_allclose(result.power["aggregate"], resample(meter_w, 30), 1e-4)


def test_a_circuit_is_a_part_and_the_rest_is_split_as_without_it(house_w, kiln_w, without_kiln):
    result = disaggregate(house_w + kiln_w, measured=kiln_w)
    assert_adds_up(result, house_w + kiln_w)
    assert result.measured == ("kiln",)
    np.testing.assert_allclose(result.power["kiln"], resample(kiln_w, 30), atol=0.01)
    others = without_kiln.energy_kwh.drop("aggregate")
    np.testing.assert_allclose(result.energy_kwh[others.index], others, atol=0.01)
    runs = result.runs[result.runs["appliance"] == "kiln"]
    assert len(runs) == (kiln_w.diff() > 0).sum()
    assert (runs["confidence"] == 1).all()
    assert wattprint.learn_home(house_w + kiln_w, measured=kiln_w) == result.profile
    again = disaggregate(house_w + kiln_w, measured=kiln_w, profile=result.profile)
    pd.testing.assert_frame_equal(again.power, result.power, atol=0.1)


def with_dropouts(power_w):
    return power_w.where(np.arange(len(power_w)) % 170 > 25)


@pytest.mark.parametrize(
    "recorded",
    [
        lambda w: w.shift(freq="14s"),
        lambda w: w.shift(freq="-200s"),
        lambda w: w.shift(freq="1h"),
        lambda w: w.iloc[3::10],
        lambda w: resample(w, 300),
        lambda w: resample(w, 900),
        lambda w: resample(w, 3600),
        lambda w: -w,
        with_dropouts,
    ],
    ids="late early zone sampled 5min 15min hourly reversed dropouts".split(),
)
def test_another_clock_or_period_leaves_nothing_to_name(house_w, kiln_w, without_kiln, recorded):
    result = disaggregate(house_w + kiln_w, measured={"kiln": recorded(kiln_w)})
    assert_adds_up(result, house_w + kiln_w)
    assert result.energy_kwh["kiln"] == pytest.approx(kwh(kiln_w), rel=0.03)
    misplaced_w = (result.power["kiln"] - resample(kiln_w, 30)).abs()
    assert misplaced_w.mean() < 0.15 * kiln_w.mean()
    named = result.energy_kwh.drop(["aggregate", "kiln", "always_on", "unexplained"])
    gained = named - without_kiln.energy_kwh.reindex(named.index, fill_value=0)
    assert gained.clip(lower=0).sum() < 0.04 * kwh(kiln_w)


def test_a_long_gap_is_said_and_breaks_no_sum(house_w, kiln_w):
    result = disaggregate(house_w + kiln_w, measured=kiln_w.iloc[:14_400])
    assert_adds_up(result, house_w + kiln_w)
    assert result.energy_kwh["kiln"] == pytest.approx(kwh(kiln_w.iloc[:14_400]), rel=1e-3)
    assert "kiln has readings for 33% of the time" in " ".join(result.assumptions)


@pytest.mark.parametrize("name", ["fridge", "Garage freezer"])
def test_a_measured_kind_is_not_also_estimated(home, house_w, name):
    table = home.iloc[: len(house_w)]
    result = disaggregate(table, measured=[f"{name}=fridge"], home=wattprint.Home(has=["fridge"]))
    assert_adds_up(result, house_w)
    assert result.energy_kwh[name] == pytest.approx(kwh(table["fridge"]), rel=0.01)
    assert [column for column in result.power if column in (name, "fridge")] == [name]
    assert "fridge" not in [*result.not_found, *result.not_resolvable]


@pytest.mark.parametrize(
    ("name", "part"),
    [
        ("Home-Clothes Dryer-Dryer", "tumble_dryer"),
        ("heat pump water heater", "water_heater"),
        ("EV", "car_charger"),
        ("Dish washer", "dishwasher"),
        ("hair dryer", None),
        ("carport lights", None),
    ],
)
def test_everyday_names_have_their_kind(name, part):
    assert (
        part_named(name, ["tumble_dryer", "water_heater", "heating", "car_charger", "dishwasher"])
        == part
    )


def test_a_circuit_may_exceed_a_net_meter(house_w, kiln_w):
    hour = house_w.index.hour + house_w.index.minute / 60
    net_w = house_w + kiln_w - 3000 * np.maximum(np.sin((hour - 6) / 12 * np.pi), 0)
    result = disaggregate(net_w, measured=kiln_w)
    assert_adds_up(result)
    assert result.energy_kwh["kiln"] == pytest.approx(kwh(kiln_w), rel=1e-3)
    assert result.flows["import_w"].mean() == pytest.approx(net_w.clip(lower=0).mean(), rel=1e-3)
    with pytest.raises(wattprint.WattprintError, match="exceeds"):
        disaggregate(net_w, measured=kiln_w * 3)

    hidden = disaggregate(net_w.clip(lower=0), measured=kiln_w, home=wattprint.Home(has=["solar"]))
    assert_adds_up(hidden, net_w.clip(lower=0))
    assert "kWh of kiln lay above the meter" in " ".join(hidden.assumptions)


def test_circuits_that_are_the_whole_meter_leave_nothing(house_w, kiln_w):
    result = disaggregate(house_w + kiln_w, measured={"kiln": kiln_w, "house": house_w})
    assert_adds_up(result, house_w + kiln_w)
    assert result.energy_kwh.drop(["aggregate", "kiln", "house"]).sum() < 1e-3
    assert result.profile.supply == "grid"


@pytest.mark.parametrize(
    ("measured", "cause"),
    [
        (lambda w: w * 2, "'kiln' exceeds The meter by"),
        (lambda w: {"a": w, "b": w}, "'b' exceeds what a left of"),
        (lambda w: w.shift(freq="30D"), "no reading in the time"),
        (lambda w: w.rename(None), "cannot be called ''"),
        (lambda w: {"always on": w}, "cannot be called 'always on'"),
        (lambda w: [w, w], "cannot be called 'kiln'"),
        (lambda w: "kiln", "neither a file nor a column"),
        (lambda w: w.to_numpy(), "cannot hold this ndarray"),
    ],
)
def test_mistakes_get_a_sentence(house_w, kiln_w, measured, cause):
    with pytest.raises(wattprint.WattprintError, match=cause):
        disaggregate(house_w + kiln_w, measured=measured(kiln_w))


def test_the_command_takes_columns_and_files_also_from_the_home(
    run, refused, home, kiln_w, tmp_path
):
    table = home.iloc[:14_400]
    kiln_w = kiln_w.iloc[:14_400]
    columns = {
        "Mains (W)": table["aggregate"] + kiln_w,
        "Kiln (W)": kiln_w,
        "Cold (W)": table["fridge"],
    }
    pd.DataFrame(columns).to_csv(tmp_path / "meter.csv")
    table["kettle"].rename("power_w").to_csv(tmp_path / "plug.csv")
    (tmp_path / "home.toml").write_text('[measured]\nkettle = "plug.csv"')
    command = [
        "disaggregate",
        tmp_path / "meter.csv",
        "--home",
        tmp_path / "home.toml",
        "--out",
        tmp_path / "out",
    ]
    assert "named 'Sauna'" in refused(*command, "--measured", "Sauna")
    assert run(*command, "--measured", "Kiln (W)").returncode == 0
    summary = json.loads((tmp_path / "out" / "summary.json").read_text("utf-8"))
    power_w = pd.read_parquet(tmp_path / "out" / "power.parquet")
    assert power_w["Kiln"].mean() == pytest.approx(kiln_w.mean(), rel=1e-3)
    assert power_w["kettle"].mean() == pytest.approx(table["kettle"].mean(), rel=0.01)
    assert "not used ('Cold" in " ".join(summary["assumptions"])


@pytest.mark.parametrize(("period", "unit"), [("1H", "kWhs"), ("1MIN", "kWatts")])
def test_a_real_panel_monitors_circuits_keep_their_totals(shared, period, unit):
    path = shared / "formats" / "exports" / f"emporia_vue_{period}.csv"
    written = pd.read_csv(path).iloc[:, 4:]
    heater = f"Home-Water Heater-Water Heater ({unit})"
    assert "Water Heater" in " ".join(disaggregate(wattprint.read_flows(path)).assumptions)

    flows = wattprint.read_flows(path, circuits=list(written))
    result = disaggregate(flows, measured=[heater])
    assert "water_heater" not in result.power
    hours = 1 if period == "1H" else 1 / 60
    assert result.energy_kwh[result.measured[0]] == pytest.approx(
        written[heater].sum() * hours, rel=1e-4
    )

    result = disaggregate(flows, measured=list(written))
    assert_adds_up(result)
    np.testing.assert_allclose(
        result.energy_kwh[list(result.measured)], written.sum() * hours, atol=1e-3
    )


@pytest.mark.parametrize(("entity", "unit"), [("power", "W"), ("energy", "kWh")])
def test_a_plugs_history_needs_no_unit(house_w, kiln_w, tmp_path, entity, unit):
    states = kiln_w.iloc[::2] if unit == "W" else (kiln_w.cumsum() / 600_000).round(3).iloc[::10]
    stamps = states.index.tz_convert("UTC").strftime("%Y-%m-%dT%H:%M:%S.000Z")
    history = {"entity_id": f"sensor.kiln_{entity}", "state": states, "last_changed": stamps}
    pd.DataFrame(history)[states.diff() != 0].to_csv(tmp_path / "kiln.csv", index=False)
    result = disaggregate(house_w + kiln_w, measured=tmp_path / "kiln.csv")
    assert_adds_up(result, house_w + kiln_w)
    assert (result.power["kiln"] - resample(kiln_w, 30)).abs().mean() < 0.15 * kiln_w.mean()
    assert f"which was taken as {unit}." in " ".join(result.assumptions)
