import numpy as np
import pandas as pd
import pytest

import wattprint
from wattprint.disaggregation.inputs.meter import Meter
from wattprint.timeseries.timeline import resample


@pytest.fixture(scope="module")
def total_kwh(home):
    """What a perfect counter shows, every 6 s for two days."""
    return 4321 + home["aggregate"].iloc[:28_800].astype(float).cumsum() * 6 / 3.6e6


def read_counter(counter_kwh, tmp_path):
    counter_kwh.round(6).rename("energy_kwh").to_csv(tmp_path / "counter.csv")
    return wattprint.read_flows(tmp_path / "counter.csv", tz="UTC")


def energy_kwh(meter):
    return np.nansum(meter.power_w * meter.timeline.duration_s) / 3.6e6


@pytest.mark.parametrize(
    ("tick_kwh", "rows", "period_s"),
    [(0.01, 5, 300), (0.01, 1, 300), (0.001, 1, 30), (0.1, 150, 3600), (0.1, 1, 3600)],
)
def test_a_coarse_counter_is_split_at_the_period_that_it_supports(
    total_kwh, tmp_path, tick_kwh, rows, period_s
):
    counter_kwh = (total_kwh // tick_kwh * tick_kwh).iloc[7::rows]
    result = wattprint.disaggregate(read_counter(counter_kwh, tmp_path))
    assert result.grid.step_s == period_s
    assert result.energy_kwh["aggregate"] == pytest.approx(np.ptp(counter_kwh), rel=1e-6)
    assert f"counts in steps of {tick_kwh} kWh" in " ".join(result.assumptions)


def test_a_counter_that_writes_when_it_ticks_is_evened_out(total_kwh, tmp_path):
    counter_kwh = (total_kwh // 0.01 * 0.01).drop_duplicates()
    meter = Meter.of(read_counter(counter_kwh, tmp_path))
    assert meter.output_step_s == 300
    assert energy_kwh(meter) == pytest.approx(np.ptp(counter_kwh), rel=1e-6)
    true_w = resample(total_kwh.diff().shift(-1) * 3.6e6 / 6, 300).to_numpy()
    assert np.abs(meter.power_w[1:500] - true_w[1:500]).mean() < 40


def test_gaps_and_both_directions_are_kept(total_kwh):
    sun_kwh = np.maximum(-np.cos(np.arange(len(total_kwh)) * 2 * np.pi / 14_400), 0).cumsum() / 300
    net_w = ((total_kwh - sun_kwh) // 0.01).iloc[::5].diff().dropna() * 1200
    net_w.iloc[1003:1500] = np.nan
    meter = Meter.of(net_w)
    assert meter.output_step_s == 300
    assert np.isnan(meter.power_w).sum() in (49, 50)
    assert np.nansum(meter.flows["export_w"]) * 300 == pytest.approx(
        -net_w.clip(upper=0).sum() * 30
    )
    assert energy_kwh(meter) == pytest.approx(net_w.sum() * 30 / 3.6e6)


def test_older_hourly_rows_stay_hourly(total_kwh, tmp_path):
    counter_kwh = total_kwh // 0.01 * 0.01
    mixed_kwh = pd.concat([counter_kwh.iloc[:21_600:600], counter_kwh.iloc[21_600::5]])
    meter = Meter.of(read_counter(mixed_kwh, tmp_path))
    assert set(meter.timeline.duration_s) == {300, 3600}
    assert meter.output_step_s == 3600
    assert energy_kwh(meter) == pytest.approx(np.ptp(mixed_kwh), rel=1e-6)


def test_fine_enough_readings_are_left_alone(home, total_kwh, tmp_path):
    whole_wh = read_counter((total_kwh // 0.001 * 0.001).iloc[::5], tmp_path)
    for readings in (whole_wh, home["aggregate"], resample(home["aggregate"], 900).round()):
        meter = Meter.of(readings)
        assert len(meter.power_w) == len(readings)
        assert "counts in steps" not in " ".join(meter.assumptions)


@pytest.mark.parametrize("period", ["10s", "30s", "5min"])
def test_loads_of_a_round_size_are_no_ticks(period):
    rows = np.arange(20_000)
    power_w = 200 + 200 * (rows // 7 % 2) + 2000 * (rows % 97 < 3) + 1000 * (rows % 211 == 0)
    index = pd.date_range("2025-03-03", periods=len(rows), freq=period, tz="UTC")
    assert Meter.of(pd.Series(power_w, index)).assumptions == []


@pytest.mark.parametrize("period_s", [30, 60])
def test_whole_watt_hours_keep_the_always_on_load(home, period_s):
    exact_w = resample(home["aggregate"], period_s).astype(float)
    counted_wh = (exact_w * period_s / 3600).cumsum().round()
    rounded = wattprint.disaggregate(counted_wh.diff().dropna() * 3600 / period_s)
    exact = wattprint.disaggregate(exact_w)
    steady = ["always_on", "fridge"]  # ticks of 120 W blur the line between these
    assert rounded.energy_kwh[steady].sum() == pytest.approx(
        exact.energy_kwh[steady].sum(), rel=0.15
    )
    assert rounded.energy_kwh["always_on"] > 0.5 * exact.energy_kwh["always_on"]
    assert not exact.profile.rounded
