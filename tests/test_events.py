import numpy as np
import pandas as pd
import pytest
from waves import CHARGER, HEATER, MOTOR, mains, save, wave

from wattprint import WattprintError, detect_events, read_capture
from wattprint.identification.signal.signatures import find_signatures, wave_of
from wattprint.timeseries.edges import find_edges
from wattprint.timeseries.pairing import pair_edges, pair_runs

START = pd.Timestamp("2024-05-01", tz="Europe/Rome")


def power(loads, period_s=1, seconds=7200, seed=0):
    time_s = np.arange(0, seconds, period_s)
    power_w = np.random.default_rng(seed).normal(100, 1.5, len(time_s))
    for watts, on_s, off_s in loads:
        power_w += watts * ((on_s <= time_s) & (time_s < off_s))
    return pd.Series(power_w, START + pd.to_timedelta(time_s, unit="s"), name="power_w")


def seconds_of(events):
    return (events["timestamp"] - START).dt.total_seconds().tolist()


@pytest.mark.parametrize("period_s", [1, 6, 30, 60])
def test_overlapping_loads_are_found_and_paired(period_s):
    events = detect_events(power([(80, 600, 3000), (2000, 1200, 1440), (40, 2400, 6000)], period_s))
    assert seconds_of(events) == [600, 1200, 1440, 2400, 3000, 6000]
    np.testing.assert_allclose(events["delta_w"], [80, 2000, -2000, 40, -80, -40], atol=6)
    assert events["run"].tolist() == [1, 2, 2, 3, 1, 3]


def test_a_state_must_last_and_differ():
    readings = power([(60, 600, 620), (8, 1000, 4000), (900, 2000, 2001), (1200, 5000, 5015)])
    assert seconds_of(detect_events(readings)) == [5000, 5015]
    assert seconds_of(detect_events(readings, min_hold_s=18, min_step_w=30)) == [600, 620]
    assert seconds_of(detect_events(readings, min_step_w=4)) == pytest.approx(
        [1000, 4000, 5000, 5015], abs=2
    )


def test_a_change_across_a_gap_is_no_event():
    readings = power([(500, 1000, 3000), (500, 3500, 5000)])
    events = detect_events(readings.drop(readings.index[2000:4000]).iloc[:2900])
    assert (seconds_of(events), events["run"].isna().all()) == ([1000], True)
    events = detect_events(readings.drop(readings.index[2500:3200]))
    assert seconds_of(events) == [1000, 3500, 5000]
    assert events["run"].fillna(0).tolist() == [0, 1, 1]


@pytest.mark.parametrize("seed", range(5))
def test_random_runs_pair_up(seed):
    rng = np.random.default_rng(seed)
    sizes = 50 * 1.6 ** np.arange(8)
    times_s = rng.permutation(16).reshape(8, 2)
    times_s.sort()
    order = np.argsort(times_s.ravel())
    runs = pair_runs(
        times_s.ravel()[order], np.outer(sizes, [1, -0.93]).ravel()[order], np.zeros(16)
    )
    assert pd.Series(runs).groupby(order // 2).nunique().tolist() == [1] * 8
    assert len(set(runs)) == 8


def test_loads_that_go_off_together_share_a_fall_as_pulses_but_not_as_runs():
    power_w = np.repeat([100.0, 1100, 1300, 100], 10)
    edges = find_edges(power_w, 30, 50)
    pairs = pair_edges(edges, power_w, longest=100)
    assert (pairs.rise.tolist(), pairs.fall.tolist()) == ([0, 1], [2, 2])
    runs = pair_runs(30 * edges.first, edges.delta_w, np.zeros(3))
    assert runs.fillna(0).tolist() == [1, 0, 1]


def test_a_threshold_must_be_above_zero():
    with pytest.raises(WattprintError, match="`min_step_w` cannot be 0"):
        detect_events(power([]), min_step_w=0)


@pytest.mark.parametrize("mains_hz", [50, 60])
def test_each_loads_own_current_is_drawn_from_under_the_others(tmp_path, mains_hz):
    loads = [(HEATER, 2, 11), (MOTOR, 5, 17), (CHARGER, 8, 14)]
    waves = mains(20, loads, mains_hz=mains_hz, drift_hz=0.2)
    signatures = find_signatures(read_capture(save(tmp_path / "a.npz", *waves)))
    events = signatures.events
    order = [HEATER, MOTOR, CHARGER, HEATER, CHARGER, MOTOR]
    np.testing.assert_allclose(events["time_s"], [2, 5, 8, 11, 14, 17], atol=0.05)
    assert events["event"].tolist() == ["on"] * 3 + ["off"] * 3
    assert events["run"].tolist() == [1, 2, 3, 1, 3, 2]
    assert events.loc[5, ["delta_w", "delta_var"]].tolist() == pytest.approx(
        [-230 * np.cos(0.7), -230 * np.sin(0.7)], rel=0.01
    )
    angle = np.linspace(0, 2 * np.pi, 256, endpoint=False)
    np.testing.assert_allclose(
        wave_of(signatures.current), [wave(load, angle) for load in order], atol=0.005
    )


def test_a_sagging_supply_is_neither_an_event_nor_part_of_one(tmp_path):
    voltage, current = mains(10, [(HEATER, 0, 99), (CHARGER, 6, 99)])
    sag = (
        1 - 0.02 * (np.arange(len(voltage)) >= 30_000) - 0.02 * (np.arange(len(voltage)) >= 60_000)
    )
    events = detect_events(read_capture(save(tmp_path / "a.npz", voltage * sag, current * sag)))
    assert events["delta_w"].tolist() == pytest.approx([46 * np.cos(0.2) * 0.96**2], rel=0.02)


def test_an_inrush_is_part_of_its_event(tmp_path):
    events = detect_events(
        read_capture(save(tmp_path / "a.npz", *mains(6, [(MOTOR, 2, 9), (HEATER, 2, 2.3)])))
    )
    assert events["delta_w"].tolist() == pytest.approx([230 * np.cos(0.7)], rel=0.01)


@pytest.mark.parametrize("lost", [0, np.nan])
def test_a_dropout_is_reported_and_is_no_event(tmp_path, lost):
    voltage, current = mains(12, [(HEATER, 2, 99)])
    voltage[60_000:80_050] = current[60_000:80_050] = lost
    events = detect_events(read_capture(save(tmp_path / "a.npz", voltage, current)))
    assert events["time_s"].round().tolist() == [2]
    assert "drops out for 2.0" in events.attrs["assumptions"][-1]


def test_the_command_reads_power_elapsed_time_and_captures(run, refused, tmp_path):
    readings = power([(80, 600, 3000)])
    out = tmp_path / "events.csv"
    readings.to_csv(tmp_path / "dated.csv")
    readings.set_axis(pd.RangeIndex(7200, name="time_s")).to_csv(tmp_path / "elapsed.csv")
    save(tmp_path / "a.npz", *mains(5, [(MOTOR, 2, 9)]))
    for name, column, first in (
        ("dated.csv", "timestamp", "2024-05-01T00:10:00+02:00"),
        ("elapsed.csv", "time_s", 600),
        ("a.npz", "time_s", pytest.approx(2, abs=0.03)),
    ):
        assert run("events", tmp_path / name, "--out", out).returncode == 0
        assert pd.read_csv(out)[column][0] == first
    assert "--overwrite" in refused(
        "events", tmp_path / "dated.csv", "--out", tmp_path / "dated.csv"
    )


def test_a_short_capture_shows_its_one_change_and_a_brief_load_is_noted(tmp_path):
    short = detect_events(
        read_capture(save(tmp_path / "a.npz", *mains(0.55, [(HEATER, 0, 9), (MOTOR, 0.27, 9)])))
    )
    assert short["delta_w"].tolist() == pytest.approx([230 * np.cos(0.7)], rel=0.02)
    capture = read_capture(save(tmp_path / "a.npz", *mains(6, [(HEATER, 3, 3.7)])))
    assert "`min_hold_s`" in detect_events(capture).attrs["assumptions"][-1]
    assert len(detect_events(capture, min_hold_s=0.3)) == 2


def test_nothing_happens_in_noise(tmp_path):
    assert detect_events(power([])).empty
    assert detect_events(read_capture(save(tmp_path / "a.npz", *mains(5, [(HEATER, 0, 9)])))).empty
