import numpy as np
import pandas as pd
import pytest

import wattprint
from wattprint import WattprintError, disaggregate
from wattprint.disaggregation.inputs.appliances import LARGE, STANDARD, Appliance
from wattprint.disaggregation.methods.sequence import SequenceEstimator
from wattprint.models import SHIPPED
from wattprint.timeseries.timeline import resample


def test_columns_and_grid(breakdown):
    assert list(breakdown.power) == [
        "aggregate",
        *STANDARD,
        *LARGE,
        "cooling",
        "always_on",
        "unexplained",
    ]
    assert len(breakdown.power) == 6 * 2880
    assert str(breakdown.power.index.tz) == "Europe/London"


def test_simulated_appliances_are_found(home, breakdown):
    true_kwh = home.sum() * 6 / 3.6e6
    assert breakdown.energy_kwh["aggregate"] == pytest.approx(true_kwh["aggregate"], rel=1e-5)
    for name in STANDARD:
        assert breakdown.energy_kwh[name] == pytest.approx(true_kwh[name], rel=0.3), name


def test_always_on_is_the_base_load(home):
    raised = disaggregate(home["aggregate"] + 200)
    base_w = (home["aggregate"] - home[list(STANDARD)].sum(axis=1)).quantile(0.1) + 200
    assert raised.profile.always_on_w == pytest.approx(base_w, abs=15)


@pytest.mark.parametrize("period_s", [1, 10, 30, 45, 60, 120])
@pytest.mark.parametrize("averaged", [True, False])
def test_every_supported_period(home, period_s, averaged):
    meter = home["aggregate"]
    meter = resample(meter, period_s) if averaged else meter.resample(f"{period_s}s").ffill()
    result = disaggregate(meter)
    assert set(np.diff(result.power.index)) == {pd.Timedelta(seconds=max(30, period_s))}
    np.testing.assert_allclose(
        result.power.iloc[:, 1:].sum(axis=1, skipna=False), result.power["aggregate"], atol=0.01
    )
    assert result.energy_kwh["dishwasher"] == pytest.approx(
        home["dishwasher"].sum() * 6 / 3.6e6, rel=0.3
    )


def test_an_absent_kettle_is_credited_little():
    home = wattprint.simulate_home(days=21, seed=0)  # its hob boils water much as a kettle does
    energy_kwh = disaggregate(home["aggregate"] - home["kettle"]).energy_kwh
    assert energy_kwh["kettle"] < 0.02 * energy_kwh["aggregate"]


@pytest.mark.parametrize("name", ["dishwasher", "washing_machine"])
def test_an_absent_appliance_is_not_found(name):
    home = wattprint.simulate_home(days=21, seed=0)  # a few days cannot rule out one look-alike
    result = disaggregate(home["aggregate"] - home[name])
    assert set(result.not_found) & set(STANDARD) == {name}
    assert (result.power[name] == 0).all()
    assert name not in set(result.runs["appliance"])
    assert name not in wattprint.summarise(result)["appliances"]


def test_chunks_do_not_change_the_answer(home, breakdown, monkeypatch):
    monkeypatch.setattr(SequenceEstimator, "chunk_slots", 1024)
    pd.testing.assert_frame_equal(disaggregate(home["aggregate"]).power, breakdown.power, atol=0.05)


def test_with_one_profile_far_readings_do_not_matter(home, breakdown):
    part = disaggregate(home["aggregate"].iloc[15_001:70_000], profile=breakdown.profile).power
    settled = part.iloc[SequenceEstimator.reach_slots : -SequenceEstimator.reach_slots]
    pd.testing.assert_frame_equal(settled, breakdown.power.loc[settled.index], atol=0.05)


def test_runs_match_the_power(breakdown):
    runs = breakdown.runs
    assert runs["start"].is_monotonic_increasing
    assert runs["confidence"].between(0, 1).all()
    for run in runs.groupby("appliance").head(3).itertuples():
        power_w = breakdown.power[run.appliance][run.start : run.end].iloc[:-1]
        assert run.energy_kwh == pytest.approx(power_w.sum() * 30 / 3.6e6, rel=1e-4)
        assert run.peak_w == power_w.max()


def test_runs_join_over_short_pauses_but_not_gaps():
    appliance = Appliance("pump", on_w=10, shortest_run_s=60, shortest_pause_s=90)
    power_w = np.array([20, 0, 0, 20, 0, 0, 0, 20, 0, 0, 0, 20, 20, np.nan, 20, 20])
    assert appliance.find_runs(power_w, 30).tolist() == [[0, 4], [11, 13], [14, 16]]


def test_glitches_become_gaps(home):
    meter = home["aggregate"].iloc[:14_400].copy()
    meter.iloc[[100, 5000]] = [-5000, 4e9]
    result = disaggregate(meter)
    assert result.energy_kwh["aggregate"] == pytest.approx(
        home["aggregate"].iloc[:14_400].sum() * 6 / 3.6e6, rel=1e-3
    )
    assert "2 readings" in result.assumptions[0]


def test_cost_is_energy_times_price(breakdown):
    summary = wattprint.summarise(breakdown, price=0.25)
    parts = [*summary["appliances"].values(), summary["always_on"], summary["unexplained"]]
    assert summary["cost"] == pytest.approx(0.25 * breakdown.energy_kwh["aggregate"], abs=1e-3)
    assert sum(part["cost"] for part in parts) == pytest.approx(summary["cost"], abs=1e-2)
    assert summary["always_on"]["yearly_cost"] == pytest.approx(
        summary["always_on"]["power_w"] * 8.766 * 0.25, rel=0.01
    )


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda meter: meter.iloc[:600], "60 minutes of readings"),
        (lambda meter: meter * 0, "is 0 W"),
        (lambda meter: meter * np.nan, "0 minutes"),
        (lambda meter: resample(meter, 7200), "every 2 hours"),
        (lambda meter: meter / 1000, 'unit="kW"'),
        (lambda meter: meter * 1000, "too much for a home"),
        (lambda meter: meter - 300, "solar"),
        (lambda meter: meter.reset_index(drop=True), "DatetimeIndex"),
    ],
)
def test_unusable_meters_are_refused(home, change, cause):
    with pytest.raises(WattprintError, match=cause):
        disaggregate(change(home["aggregate"]))


def test_the_shipped_model_is_small_and_credits_its_data():
    card = wattprint.load_model().card
    assert sum(path.stat().st_size for path in SHIPPED.values()) < 5_000_000
    assert all(record["licence"] and record["credit"] for record in card.training_data)
    homes = {name for record in card.training_data for name in record["homes"]}
    assert "refit_2" in homes
    assert not any(name.startswith(("ukdale_2", "redd")) for name in homes)
    assert set(card.scores["appliances"]) == set(STANDARD)


def test_the_shipped_model_beats_silence_on_a_real_unseen_home(shared):
    scores = wattprint.evaluate(wattprint.read_homes(shared / "homes" / "redd_1.parquet")).scores
    mean = scores.loc["mean"]
    assert mean.loc["default", "mae_w"] < 0.7 * mean.loc["all zero", "mae_w"]
    assert mean.loc["default", "f1"] > 0.5
