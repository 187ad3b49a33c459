import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import wattprint
from wattprint import WattprintError, disaggregate, summarise
from wattprint.disaggregation.profile.home import parse_home
from wattprint.timeseries.timeline import resample

NIGHT = """
[tariff]
currency = "£"
price = 0.30
standing_charge = 0.5
export_price = 0.1
[[tariff.bands]]
name = "<i>night"
price = 0.10
from = "23:30"
to = 05:30:00
"""


def steady(start, days, period, tz="Europe/London"):
    """1 kW, give or take a watt."""
    index = pd.date_range(
        start, pd.Timestamp(start) + pd.Timedelta(days=days), freq=period, tz=tz, inclusive="left"
    )
    return pd.Series(1000.0 + np.resize([0.01, -0.01], len(index)), index)


def hours_by_band(meter, text):
    bands = summarise(disaggregate(meter, home=parse_home(text, "home.toml")))["bands"]
    return {name: round(band["energy_kwh"], 2) for name, band in bands.items()}


def with_panels(use_w, peak_w=3000):
    hour = use_w.index.hour + use_w.index.minute / 60
    return use_w - np.maximum(peak_w * np.cos((hour - 12) / 12 * np.pi), 0)


@pytest.mark.parametrize("period", ["30s", "15min", "1h"])
@pytest.mark.parametrize(
    ("start", "night_h"), [("2024-06-01", 12), ("2024-03-30", 11), ("2024-10-26", 13)]
)
def test_a_band_over_midnight_follows_the_local_clock(period, start, night_h):
    assert hours_by_band(steady(start, 2, period), NIGHT) == {"<i>night": night_h, "standard": 36}


def test_bands_by_weekday_and_season_and_the_first_wins():
    text = """tariff.price = 1
    tariff.bands = [
      {name="peak", price=3, from="16:00", to="19:00", days="weekdays", months=["nov-Feb"]},
      { name = "friday night", price = 0, from = "18:00", to = "02:00", days = ["Fri"] },
      { name = "weekend", price = -0.1, days = ["sat-sun"], months = [3] },
    ]"""
    # Monday 26 February to Sunday 3 March 2024.
    assert hours_by_band(steady("2024-02-26", 7, "1h"), text) == {
        "peak": 12,
        "friday night": 8,
        "weekend": 46,
        "standard": 102,
    }


def test_hourly_readings_half_an_hour_from_utc_keep_their_edges():
    meter = steady("2024-06-01", 3, "1h", "Asia/Kolkata") * np.resize([1, 2, 3], 72)
    np.testing.assert_allclose(disaggregate(meter).power["aggregate"], meter, rtol=1e-6)


def test_costs_savings_and_the_bill(run, home, tmp_path, open_page):
    (tmp_path / "home.toml").write_text('timezone = "Europe/London"' + NIGHT, "utf-8")
    home["aggregate"].tz_localize(None).to_csv(tmp_path / "a.csv")
    result = run(
        "disaggregate",
        tmp_path / "a.csv",
        "--home",
        tmp_path / "home.toml",
        "--out",
        tmp_path / "out",
    )
    summary, power = (
        json.loads((tmp_path / "out" / "summary.json").read_text()),
        pd.read_parquet(tmp_path / "out" / "power.parquet"),
    )
    kwh = power.set_index("timestamp") / 120_000
    night, day = (
        kwh.between_time("23:30", "05:30", inclusive="left").sum(),
        kwh.between_time("05:30", "23:30", inclusive="left").sum(),
    )
    dishwasher = summary["appliances"]["dishwasher"]
    assert dishwasher["bands"]["standard"]["cost"] == pytest.approx(
        0.3 * day["dishwasher"], abs=1e-3
    )
    assert dishwasher["saving"] == pytest.approx(0.2 * day["dishwasher"], rel=0.05)
    assert "saving" not in summary["appliances"]["fridge"]
    assert summary["bill"]["total"] == pytest.approx(
        0.3 * day["aggregate"] + 0.1 * night["aggregate"] + 6 * 0.5, abs=1e-3
    )
    assert f"Bill: £{summary['bill']['total']:.2f}" in result.stdout
    page = open_page(tmp_path / "out" / "report.html", width=360)
    assert "<i>night" in page.inner_text("#bands")
    assert "£3.00" in page.inner_text("#bill")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[tariff]\nprize = 1\nprice = 1", "unknown key 'prize'"),
        ('[tariff]\nprice = "30p"', "cannot be '30p'"),
        ('[[tariff.bands]]\nprice = 1\nfrom = "25:00"\nto = "02:00"', "cannot be '25:00'"),
        ('[[tariff.bands]]\nprice = 1\nfrom = "01:00"', "only one of from and to"),
        ("[[tariff.bands]]\nprice = 1\ndays = [1]", "days in .* number 1"),
        ('[[tariff.bands]]\nprice = 1\ndays = "weekdays"', "covers Saturday"),
        ('timezone = "Mars"', "timezone"),
        ("format = 2", "newer format"),
        ("price: 3", "not TOML"),
    ],
)
def test_a_faulty_home_file_is_refused(text, cause):
    with pytest.raises(WattprintError, match=cause):
        hours_by_band(steady("2024-06-01", 2, "1h"), text)


@pytest.mark.parametrize("period_s", [30, 900])
def test_net_power_is_never_taken_for_the_homes_use(home, period_s):
    use_w = resample(home["aggregate"], period_s)
    net_w = with_panels(use_w)
    result, plain = disaggregate(net_w, home=parse_home(NIGHT, "")), disaggregate(use_w)
    dark = net_w == use_w
    assert result.power["aggregate"].notna().all()
    assert (result.power["aggregate"] - use_w)[dark].abs().mean() < 0.05 * use_w.mean()
    assert result.profile.always_on_w == pytest.approx(plain.profile.always_on_w, rel=0.2)
    summary = summarise(result)
    assert summary["solar"]["export_kwh"] == pytest.approx(
        -net_w[net_w < 0].sum() * period_s / 3.6e6, rel=1e-4
    )
    assert summary["bill"]["export"] == pytest.approx(
        -0.1 * summary["solar"]["export_kwh"], abs=1e-3
    )
    made_kwh = (use_w - net_w).sum() * period_s / 3.6e6
    assert summary["solar"]["generation_kwh"] == pytest.approx(made_kwh, rel=0.1)
    assert summary["solar"]["estimated"]
    assert summary["missing_s"] == 0


def test_the_report_says_what_solar_power_and_coarse_readings_hide(run, home, tmp_path, open_page):
    with_panels(resample(home["aggregate"], 1800)).rename("net_w").to_csv(tmp_path / "a.csv")
    assert (
        "not resolvable"
        in run("disaggregate", tmp_path / "a.csv", "--out", tmp_path / "out", "--price", 1).stdout
    )
    page = open_page(tmp_path / "out" / "report.html")
    assert "estimated" in page.inner_text("body")
    assert "Microwave" in page.inner_text("#not-resolvable")


@pytest.mark.parametrize("period_s", [300, 600, 900, 1800, 3600])
def test_coarse_readings_name_only_what_they_can_show(home, period_s):
    result = disaggregate(resample(home["aggregate"], period_s))
    truth = home.apply(resample, period_s=period_s)
    assert result.power.index.equals(truth.index)
    np.testing.assert_allclose(result.power.iloc[:, 1:].sum(axis=1), truth["aggregate"], rtol=1e-4)
    assert "microwave" in result.not_resolvable
    assert not set(result.not_resolvable) & {
        *result.power,
        *result.not_found,
        *summarise(result)["appliances"],
    }
    named = sorted(set(result.power) & {"fridge", "dishwasher", "kettle"})
    assert bool(named) == (period_s < 1800)
    errors_w = (result.power[named] - truth[named]).abs()
    assert errors_w.sum().sum() <= 0.7 * truth[named].sum().sum()
    for name in named:
        scores = result.scores["appliances"][name]
        assert scores["mae_w"] < scores["all_zero_mae_w"]
    # A fridge whose cycles are shorter than a reading is in part always on.
    steady, fine = ["fridge", "always_on"], disaggregate(home["aggregate"])
    assert result.energy_kwh.filter(steady).sum() == pytest.approx(
        fine.energy_kwh[steady].sum(), rel=0.15
    )


def test_a_model_without_a_coarse_network_still_gives_the_total_and_always_on(home, tmp_path):
    model = wattprint.load_model()
    settings = {name: value for name, value in model.card.settings.items() if name != "coarse"}
    result = disaggregate(
        resample(home["aggregate"], 900),
        model=replace(model, card=replace(model.card, settings=settings)),
    )
    assert list(result.power) == ["aggregate", "always_on", "unexplained"]
    assert wattprint.write_results(result, tmp_path)["not_resolvable"][:5] == model.card.classes[:5]


def test_coarse_generation_leaves_the_always_on_load_alone(home, breakdown):
    hour = home.index.hour + home.index.minute / 60
    clouds = np.random.default_rng(0).uniform(0.5, 1, len(home) // 20).repeat(20)
    made_w = pd.Series(3000 * np.maximum(np.sin((hour - 6) / 12 * np.pi), 0) * clouds, home.index)
    net_w, slow_w = home["aggregate"] - made_w, made_w.resample("15min").transform("mean")
    flows = {
        "aggregate": (net_w + slow_w).clip(lower=0),
        "import_w": net_w.clip(lower=0),
        "export_w": (-net_w).clip(lower=0),
        "generation_w": slow_w,
    }
    steady_w = disaggregate(pd.DataFrame(flows)).profile.always_on_w
    assert steady_w == pytest.approx(breakdown.profile.always_on_w, rel=0.1)


def test_a_homes_zone_is_not_laid_over_stamps_that_had_none(home):
    with pytest.raises(wattprint.WattprintError, match='tz="Europe/Paris"'):
        disaggregate(
            home["aggregate"].tz_localize(None), home=parse_home('timezone = "Europe/Paris"', "")
        )
