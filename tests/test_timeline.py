import numpy as np
import pandas as pd
import pytest

from wattprint.timeseries.intervals import IntervalSeries
from wattprint.timeseries.rows import as_rows
from wattprint.timeseries.timeline import Timeline, resample

START = pd.Timestamp("2024-05-01", tz="UTC")


def series(seconds, watts):
    return pd.Series(watts, START + pd.to_timedelta(seconds, unit="s"), dtype=float)


def test_mean_is_weighted_by_time_not_by_readings():
    readings = series([0, 27, 28, 29, 30, 45, 60], [100, 1000, 1000, 1000, 0, 200, 0])
    assert resample(readings, 30).iloc[:2].tolist() == [190, 100]


def test_a_long_gap_is_not_bridged():
    seconds = np.r_[0:600:6, 4200:4800:6]
    means = resample(series(seconds, np.full(len(seconds), 2000)), 30)
    assert means.iloc[20:140].isna().all()
    assert means.dropna().tolist() == [2000] * 40


def test_a_few_skipped_readings_are_bridged():
    seconds = np.r_[0:300:6, 360:600:6]
    assert resample(series(seconds, np.full(len(seconds), 50)), 30).notna().all()


def test_one_missing_row_of_a_steady_slow_meter_is_a_gap():
    seconds = np.delete(np.arange(40) * 60, 17)
    means = resample(series(seconds, np.full(39, 50)), 60)
    assert np.flatnonzero(means.isna()).tolist() == [17]


def test_lone_readings_between_gaps_hold_no_longer_than_usual():
    seconds = np.r_[0:600:10, 5000, 9000, 20_000, 26_000, 40_000:40_600:10]
    watts = np.where((seconds > 600) & (seconds < 40_000), 3000, 100)
    assert (resample(series(seconds, watts), 10) == 3000).sum() == 4


def test_a_blank_reading_opens_a_gap():
    watts = np.full(20, 80.0)
    watts[6:12] = np.nan
    assert np.flatnonzero(resample(series(np.arange(20) * 10, watts), 30).isna()).tolist() == [2, 3]


@pytest.mark.parametrize("slow_s", [60, 300])
def test_a_change_of_period_loses_no_time(slow_s):
    seconds = np.r_[0:3600:5, 3600:36_000:slow_s]
    assert resample(series(seconds, np.full(len(seconds), 400)), 30).tolist() == [400] * 1200


@pytest.mark.parametrize("seed", range(10))
def test_irregular_readings_agree_with_a_second_by_second_mean(seed):
    rng = np.random.default_rng(seed)
    waits = rng.integers(1, 25, 2000)
    watts = rng.uniform(0, 4000, 2000)
    every_second = np.repeat(watts, waits)
    cells = (len(every_second) - 25) // 30
    means = resample(series(np.cumsum(waits) - waits, watts), 30)
    expected = every_second[: 30 * cells].reshape(-1, 30).mean(axis=1)
    np.testing.assert_allclose(means.iloc[:cells], expected, rtol=1e-6)


def test_a_repeat_just_before_the_next_row_closes_an_interval():
    seconds = np.r_[0:600:6, 4199.999999, 4200:4800:6]
    watts = np.full(len(seconds), 2000)
    assert resample(series(seconds, watts), 30).tolist() == [2000] * 160
    watts[100] = 500  # another value is a reading of its own, after a gap
    assert resample(series(seconds, watts), 30).iloc[20:140].isna().all()


@pytest.mark.parametrize("on_change", [False, True])
@pytest.mark.parametrize("seed", range(15))
def test_any_intervals_come_back_from_their_rows(seed, on_change):
    rng = np.random.default_rng(seed)
    count = rng.integers(1, 200)
    duration_s = rng.choice([1, 6.5, 60, 300, 1800, 20_000], count, p=rng.dirichlet(np.ones(6)))
    gap_s = rng.choice([0, 5, 4000], count, p=[0.8, 0.1, 0.1])
    start_s = np.cumsum(duration_s + gap_s) - duration_s
    watts = rng.integers(1, 4, count) * 100.0
    intervals = IntervalSeries(
        series(start_s, watts).index.as_unit("us"), watts, duration_s, on_change
    )
    rows = as_rows(intervals, {"power_w": watts})["power_w"]
    held_s = Timeline.of_readings(rows).duration_s
    owner = intervals.index.searchsorted(rows.index, "right") - 1
    energy = np.bincount(owner, rows.fillna(0) * held_s)
    np.testing.assert_allclose(energy, watts * duration_s, rtol=1e-5)


@pytest.mark.parametrize("period_s", [1, 5, 60])
def test_quiet_spells_take_few_rows_and_keep_their_sampling_period(period_s):
    rng = np.random.default_rng(0)
    duration_s = period_s * rng.choice([1.0, 2, 5, 1500 // period_s], 1000)
    watts = rng.uniform(100, 900, 1000)
    index = series(np.cumsum(duration_s) - duration_s, watts).index.as_unit("us")
    rows = as_rows(IntervalSeries(index, watts, duration_s, True), {"power_w": watts})["power_w"]
    assert len(rows) < 3 * len(watts)
    timeline = Timeline.of_readings(pd.Series(rows.to_numpy(), rows.index.as_unit("ns")))
    assert timeline.period_s == period_s
    assert np.abs(timeline.spacing_s[rows.notna()] / period_s - 1).max() < 0.01
    hours = resample(rows, 3600)
    for hour in hours.index[1:20]:
        own = rows[(rows.index >= hour) & (rows.index < hour + pd.Timedelta("1h"))]
        assert resample(own, 3600)[hour] == pytest.approx(hours[hour], rel=1e-5)
