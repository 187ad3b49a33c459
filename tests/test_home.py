import numpy as np
import pandas as pd
import pytest

import wattprint
from wattprint import Home, WattprintError
from wattprint.disaggregation.profile.home import parse_home
from wattprint.disaggregation.profile.settings import Band, Tariff


def test_a_file_and_python_state_the_same_home():
    text = """
    has = ["solar", "car_charger"]
    lacks = "battery"
    latitude = -34
    longitude = 151.2
    [measured]
    Dryer = "Circuit 4"
    [tariff]
    price = 0.3
    bands = [{name = "peak", price = 0.5, from = "16:00", to = "00:00", days = "weekdays"}]
    """
    assert parse_home(text, "home.toml") == Home(
        has=["solar", "car_charger"],
        lacks=["battery"],
        location=(-34, 151.2),
        measured=["Dryer=Circuit 4"],
        tariff=Tariff(0.3, [Band("peak", 0.5, "16:00", "24:00", days=range(5))]),
    )


@pytest.mark.parametrize(
    ("text", "sentence"),
    [
        ('has = "fridge"\nlacks = "Fridge"', "both has and lacks 'fridge'"),
        ("latitude = 51", "home.toml has only one of latitude and longitude"),
        (
            "latitude = 151\nlongitude = 3",
            "latitude in home.toml cannot be 151; give degrees north",
        ),
        ("has = [3]", "has in home.toml cannot be 3"),
        ("[measured]\ndryer = 4", "measured in home.toml cannot be"),
        ('[measured]\naggregate = "a"', "cannot be called 'aggregate'"),
    ],
)
def test_a_wrong_file_gets_a_sentence(text, sentence):
    with pytest.raises(WattprintError, match=sentence):
        parse_home(text, "home.toml")


@pytest.mark.parametrize(
    ("make", "sentence"),
    [
        (lambda: Home(timezone="Mars/Olympus"), "timezone of a Home cannot be 'Mars/Olympus'"),
        (lambda: Home(lacks="kettle"), "lacks of a Home cannot be 'kettle'; give a list"),
        (lambda: Home(tariff={"price": 0.3}), "give a wattprint.Tariff"),
        (lambda: Home(tariff=Tariff()), "with a price or bands"),
        (lambda: Home(location=(151, -34)), "a latitude and a longitude"),
        (lambda: Home(location="Leeds"), "a latitude and a longitude"),
        (lambda: Home(loads=[{"power_w": 3000}]), "loads of a Home"),
        (lambda: Home(has=["solar"], lacks=["solar"]), "both has and lacks"),
        (lambda: Tariff("0.3"), "price of a Tariff"),
        (lambda: Tariff(bands=[{"price": 1}]), "a list of wattprint.Band"),
        (lambda: Band("night", 0.1, "25:00"), "start of a Band"),
        (lambda: Band("night", 0.1, days=[7]), "days of a Band"),
        (lambda: wattprint.read_home({"lacks": []}), "cannot be a dict"),
    ],
)
def test_a_wrong_object_gets_a_sentence(make, sentence):
    with pytest.raises(WattprintError, match=sentence):
        make()


def test_a_profile_of_the_wrong_type_gets_a_sentence(home, breakdown):
    for wrong in (breakdown, breakdown.profile.to_dict(), "profile.json"):
        with pytest.raises(WattprintError, match="give a HomeProfile"):
            wattprint.disaggregate(home["aggregate"], profile=wrong)


@pytest.mark.parametrize("job", [wattprint.disaggregate, wattprint.learn_home])
def test_stamps_without_a_zone_are_refused_until_they_have_the_homes(job, home, tmp_path):
    home["aggregate"].iloc[:3000].tz_localize(None).to_csv(tmp_path / "meter.csv")
    meter_w = wattprint.read_meter(tmp_path / "meter.csv")
    paris = Home(timezone="Europe/Paris")
    for unzoned_w in (meter_w, meter_w.tz_localize(None)):
        with pytest.raises(WattprintError, match='tz="Europe/Paris"'):
            job(unzoned_w, home=paris)
    zoned_w = meter_w.tz_localize(None).tz_localize("Europe/Paris")
    result = job(zoned_w, home=paris)
    if job is wattprint.disaggregate:
        assert result.power.index[0] == pd.Timestamp(zoned_w.index[0])
        assert "no time zone" not in " ".join(result.assumptions)


def test_behind_a_metered_battery_the_bill_is_the_grids(home):
    use_w = home["aggregate"].iloc[:28_800]
    hour = use_w.index.hour + use_w.index.minute / 60
    net_w = use_w - 3000 * np.maximum(np.sin((hour - 6) / 12 * np.pi), 0)
    battery_w = pd.Series(np.select([hour < 2, hour >= 22], [-3000, 3000]), use_w.index)
    grid_w = net_w - battery_w
    flows = {"import_w": grid_w.clip(lower=0), "export_w": -grid_w.clip(upper=0)}
    table = pd.DataFrame({"aggregate": net_w, "battery_w": battery_w, **flows})
    result = wattprint.disaggregate(table, home=Home(lacks=["battery"]))
    at_night_w = result.power["aggregate"].between_time("00:00", "01:59:59")
    assert at_night_w.mean() == pytest.approx(use_w[hour < 2].mean(), rel=0.02)
    for name, flow_w in flows.items():
        assert result.flows[name].mean() == pytest.approx(flow_w.mean(), rel=1e-4)
