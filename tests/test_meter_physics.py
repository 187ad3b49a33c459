"""Readings that no home could give are mended or refused, and valid ones are left alone."""

import json
import os
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import wattprint
from wattprint import WattprintError, inspect_meter, read_flows, read_meter
from wattprint.timeseries.ordering import in_order

ZONE = "Europe/Berlin"


@pytest.fixture(scope="module")
def use_w(home):
    """Three days at five minutes, from midnight."""
    means_w = home["aggregate"].resample("5min").mean().to_numpy(float)[:864].round()
    index = pd.date_range("2025-05-13", periods=864, freq="5min", tz=ZONE, unit="us", name="time")
    return pd.Series(means_w, index, name="Power (W)")


@pytest.fixture(scope="module")
def solar_w(use_w):
    hour = use_w.index.hour + use_w.index.minute / 60
    return pd.Series(np.maximum(3000 * np.cos((hour - 13) / 13 * np.pi), 0), use_w.index).round()


@pytest.fixture
def write(tmp_path):
    def write(table, name="meter.csv", **options):
        table.to_csv(tmp_path / name, **options)
        return tmp_path / name

    return write


def assert_reads_as(meter, true_w, note=None):
    assert meter.dropna().index.tolist() == true_w.index.tolist()
    np.testing.assert_allclose(meter.dropna(), true_w, atol=1e-3)
    notes = " ".join(meter.attrs["assumptions"])
    assert note in notes if note else not re.search("reversed|swapped|wraps|factor|end of", notes)


@pytest.mark.parametrize("sun", [0, 0.2, 1])
def test_a_reversed_sign(write, use_w, solar_w, sun):
    net_w = (use_w - sun * solar_w).rename("Grid (W)")
    assert_reads_as(read_meter(write(net_w)), net_w)
    assert_reads_as(read_meter(write(-net_w)), net_w, "reversed")


@pytest.mark.parametrize("sign", [1, -1])
def test_a_sign_on_the_far_side_of_the_world_is_right_or_asks_for_the_zone(
    write, use_w, solar_w, sign
):
    net_w = (use_w - solar_w).tz_localize(None).tz_localize("Pacific/Auckland").rename("Grid (W)")
    path = write(sign * net_w.tz_convert("UTC"))
    np.testing.assert_allclose(read_meter(path, tz="Pacific/Auckland"), net_w)
    try:
        np.testing.assert_allclose(read_meter(path), net_w)
    except WattprintError as error:
        assert sign < 0
        assert "give `tz`" in str(error)


def test_a_backwards_clamp_beside_a_phase_with_panels(write, use_w, solar_w):
    phases = {"L1 (W)": use_w / 2 - solar_w, "L2 (W)": -use_w / 4, "L3 (W)": use_w / 4}
    assert_reads_as(read_meter(write(pd.DataFrame(phases))), use_w - solar_w, "'L2 (W)' is neg")


def test_a_backwards_clamp_on_a_meter_with_two_registers(write, use_w):
    table = pd.DataFrame({"Import (Wh)": 0, "Returned (Wh)": use_w / 12})
    assert_reads_as(read_meter(write(table)), use_w, "swapped")


def test_a_clamp_that_was_turned_round_midway(write, use_w):
    path = write(use_w * np.where(np.arange(len(use_w)) < 400, -1, 1))
    assert_reads_as(read_meter(path), use_w, "reversed")


def test_a_battery_that_holds_the_meter_just_below_zero_is_left_alone(write, use_w, solar_w):
    net_w = np.minimum(use_w - solar_w, -45).rename("Grid (W)")
    assert_reads_as(read_meter(write(net_w)), net_w)


def test_a_sunny_afternoon_is_left_alone(write, use_w, solar_w):
    net_w = (use_w.clip(upper=900) - solar_w)["2025-05-13 11:00":"2025-05-13 15:00"]
    assert_reads_as(read_meter(write(net_w.rename("Grid (W)"))), net_w)


def test_a_home_cannot_export_more_than_it_generates(write, use_w, solar_w):
    grid = write((use_w - solar_w).rename("Grid (W)"))
    with pytest.raises(WattprintError, match=r"more than it generates.*`generation`"):
        read_flows(grid, generation=write((solar_w / 10).rename("PV (W)"), "one string.csv"))
    whole = write(solar_w.rename("PV (W)"), "all.csv")
    assert_reads_as(read_meter(grid, generation=whole), use_w)


@pytest.mark.parametrize("bits", [16, 32])
@pytest.mark.parametrize("unit", ["W", "Wh"])
def test_negative_readings_stored_without_a_sign(write, use_w, solar_w, bits, unit):
    net_w = (use_w - solar_w) // 24 * 24
    written = net_w if unit == "W" else net_w / 12
    assert_reads_as(read_meter(write((written % 2**bits).rename(f"Grid ({unit})"))), net_w, "wraps")


def test_wrapped_readings_that_were_averaged_are_refused(write, use_w, solar_w):
    means_w = ((use_w - solar_w) % 2**16).resample("h").mean()
    with pytest.raises(WattprintError, match="averaged after that"):
        read_meter(write(means_w.rename("Grid (W)")))


@pytest.mark.parametrize("marker", [65_535, 32_767, 99_999])
def test_a_full_register_marks_a_gap(write, use_w, marker):
    is_lost = np.arange(len(use_w)) % 50 == 7
    assert_reads_as(read_meter(write(use_w.mask(is_lost, marker))), use_w[~is_lost], "no reading")


def test_a_large_site_is_not_taken_for_a_wrap(write, use_w):
    site_w = 20_000 + use_w * (44_000 / use_w.max())
    assert_reads_as(read_meter(write(site_w)), site_w)


def counter_of(use_w, start_kwh):
    edges = use_w.index.append(use_w.index[-1:] + pd.Timedelta("5min"))
    return pd.Series(start_kwh + np.r_[0, use_w.cumsum() / 12_000], edges, name="Energy (kWh)")


@pytest.mark.parametrize("top_kwh", [65.536, 100_000])
def test_a_counter_that_rolls_over_loses_nothing(write, use_w, top_kwh):
    assert_reads_as(read_meter(write(counter_of(use_w, top_kwh - 9) % top_kwh)), use_w)


@pytest.mark.parametrize("unit", ["W", "kW"])
@pytest.mark.parametrize("stretch", [slice(0, 300), slice(300, 500), slice(700, None)])
def test_power_that_changes_its_unit(write, use_w, unit, stretch):
    written = use_w.copy()
    written.iloc[stretch] /= 1000
    assert_reads_as(read_meter(write(written), unit=unit), use_w, "factor of 1,000")


def test_a_unit_that_changes_between_files(write, use_w):
    paths = [write(use_w[:400]), write(use_w[400:] / 1000, "later.csv")]
    assert_reads_as(read_meter(paths), use_w, "factor of 1,000")


@pytest.mark.parametrize("unit", ["Wh", "kWh"])
@pytest.mark.parametrize("stretch", [slice(0, 300), slice(300, None)])
def test_a_counter_that_changes_its_unit(write, use_w, unit, stretch):
    written = counter_of(use_w, 500)
    written.iloc[stretch] *= 1000
    assert_reads_as(read_meter(write(written), unit=unit), use_w, "factor of 1,000")


def test_standby_and_a_holiday_are_no_change_of_unit(write, use_w):
    row = np.arange(len(use_w))
    for true_w in (use_w.where(row // 40 == 9, 0.3 + row % 3 / 10), use_w.where(row < 400, 12)):
        assert_reads_as(read_meter(write(true_w)), true_w)


def test_a_register_in_a_layout_of_intervals(write, use_w):
    register = counter_of(use_w, 20).tz_convert("UTC").tz_localize(None) * 1000
    path = write(register.rename("Active energy Wh (A)").rename_axis("Date/time UTC"))
    assert_reads_as(read_meter(path), use_w, "never falls")
    assert read_meter(path, kind="intervals").iloc[0] == 240_000


def end_stamps(index, spelling):
    ends = (index + pd.Timedelta("5min")).tz_localize(None)
    if spelling == "next day":
        return ends.astype(str)
    days = index.strftime("%d/%m/%Y ")
    return days + ends.strftime("%H:%M").str.replace("00:00", spelling)


@pytest.mark.parametrize("midnight", ["next day", "24:00", "00:00", "23:59"])
def test_a_days_stamps_that_run_up_to_midnight_are_ends(write, use_w, midnight):
    path = write(use_w.set_axis(end_stamps(use_w.index, midnight)), index_label="time")
    assert_reads_as(read_meter(path, tz=ZONE), use_w, "end of its interval")
    assert read_meter(path, tz=ZONE, stamp="start").index[0] == use_w.index[1]


def test_24_00_marks_ends_in_part_of_a_day_too(write, use_w):
    part_w = use_w[100:400]
    path = write(part_w.set_axis(end_stamps(part_w.index, "24:00")), index_label="time")
    assert_reads_as(read_meter(path, tz=ZONE), part_w, "end of its interval")


@pytest.mark.parametrize("days_in", ["UTC", "Europe/London"])
def test_hours_that_start_whole_days_on_some_clock_are_not_ends(write, use_w, days_in):
    index = pd.date_range("2025-05-13", periods=48, freq="h", tz=days_in).tz_convert("UTC")
    hourly_w = use_w[:48].set_axis(index.rename("time"))
    assert_reads_as(read_meter(write(hourly_w), tz="Europe/London"), hourly_w)


@pytest.mark.parametrize("row", [0, 300, 863])
@pytest.mark.parametrize(
    "stamp",
    ["1970-01-01 00:00:00", "2036-02-07 06:28:16", "0000-00-00 00:00:00", "2025-05-14 77:00"],
)
def test_a_stray_stamp_costs_one_row(write, use_w, row, stamp):
    stamps = use_w.index.strftime("%Y-%m-%d %H:%M:%S").tolist()
    stamps[row] = stamp
    meter = read_meter(write(use_w.set_axis(stamps), index_label="time"), tz=ZONE)
    assert_reads_as(meter, use_w.drop(use_w.index[row]), stamp)


def test_a_stray_count_and_a_true_reading_after_a_silence(write, use_w):
    seconds = use_w.index.asi8 // 10**6
    seconds[[5, 9]] = [0, seconds[9] + 5 * 86_400]
    assert read_meter(write(use_w.set_axis(seconds), index_label="time")).count() == 862
    late_w = use_w.set_axis(use_w.index[:-1].append(use_w.index[-1:] + pd.Timedelta(days=9)))
    assert_reads_as(read_meter(write(late_w)), late_w)


def test_one_stamp_in_the_skipped_hour_costs_one_row(write, use_w):
    index = pd.date_range("2025-03-30", periods=72, freq="5min", tz=ZONE)
    true_w = use_w[:72].set_axis(index)
    written = true_w.tz_localize(None)
    written[pd.Timestamp("2025-03-30 02:00")] = 999
    meter = read_meter(write(written.sort_index(), index_label="time"), tz=ZONE)
    assert_reads_as(meter, true_w, "clocks skipped")


def test_a_logger_that_keeps_winter_time_is_told_a_clock_that_works(write, use_w):
    true_w = use_w[:72].set_axis(pd.date_range("2025-03-30", periods=72, freq="5min", tz="+01:00"))
    path = write(true_w.tz_localize(None), index_label="time")
    with pytest.raises(WattprintError, match="skipped") as refusal:
        read_meter(path, tz=ZONE)
    assert_reads_as(read_meter(path, tz=re.search('tz="(.*?)"', str(refusal.value))[1]), true_w)


@pytest.mark.parametrize("period", ["15min", "h"])
def test_the_moment_that_the_clocks_go_back_written_in_summer_time(write, use_w, period):
    index = pd.date_range("2025-10-25 22:00", periods=40, freq=period, tz=ZONE)
    stamps = index.astype(str).str.replace("26 02:00:00+01:00", "26 03:00:00+02:00").str[:16]
    meter = read_meter(write(use_w[:40].set_axis(stamps), index_label="time"), tz=ZONE)
    assert_reads_as(meter, use_w[:40].set_axis(index))


@pytest.mark.parametrize("spelling", ["%Y%m%d", "%d.%m.%Y", "%Y%m%d%H"])
def test_dates_that_look_like_numbers(write, spelling):
    days = pd.date_range("2025-05-10", periods=5, tz="UTC")
    table = pd.Series([9.0, 8, 11, 7, 10], days.strftime(spelling), name="kWh")
    found = inspect_meter(write(table, index_label="Time"), tz="UTC")
    assert (found["import_kwh"], pd.Timestamp(found["start"])) == (45, days[0])


def history_of(changes_w):
    stamps = (changes_w.index + pd.Timedelta("1ms")).tz_convert(None).astype(str) + "Z"
    columns = {"entity_id": "sensor.p", "state": changes_w.to_numpy(), "last_changed": stamps}
    return pd.DataFrame(columns).set_index("entity_id")


@pytest.mark.parametrize("step_w", [1, 50])
@pytest.mark.parametrize(("hours", "outages"), [(72, 1), (8, 3)])
def test_an_outage_in_a_history_of_changes_is_a_gap(write, home, step_w, hours, outages):
    true_w = (home["aggregate"] / step_w).round() * step_w
    kept = pd.Series(True, true_w.index)
    for first in 20_000 * (1 + np.arange(outages)):
        true_w.iloc[first] = 2500
        kept.iloc[first + 1 : first + 600 * hours] = False
    changes_w = true_w[kept & (true_w.diff() != 0)]
    found = inspect_meter(write(history_of(changes_w)), unit="W")
    assert found["gaps"] == outages
    assert found["missing_s"] == pytest.approx(3600 * hours * outages, rel=0.05)
    assert found["import_kwh"] == pytest.approx(true_w[kept].sum() * 6 / 3.6e6, rel=0.02)


def test_a_logger_that_repeats_its_last_reading_through_an_outage(write, use_w):
    is_out = (use_w.index.day == 14) & (use_w.index.hour > 2)
    first = use_w.index[is_out][0]
    meter = read_meter(write(use_w.mask(is_out, 2500)))
    assert_reads_as(meter.drop(first), use_w[~is_out], "outage")
    spread_w = use_w.mask(is_out, use_w[is_out].mean())
    assert_reads_as(read_meter(write(spread_w)), spread_w)


def test_a_sensors_usual_rests_are_no_outage(write, home, solar_w):
    for true_w in (solar_w, home["dishwasher"].round() + 1, home["aggregate"].round(-2)):
        assert inspect_meter(write(history_of(true_w[true_w.diff() != 0])), unit="W")["gaps"] == 0


def test_apparent_power_is_called_so(run, write, use_w):
    lines = run("inspect", write(use_w.rename("S (VA)"))).stdout
    assert all(part in lines for part in (" VA ", " kVAh\n", "is apparent power"))


def nearly_empty(use_w):
    is_visited = (use_w.index.day != 14) & (use_w.index.hour >= 8) & (use_w.index.hour < 17)
    return use_w.clip(upper=150).where(is_visited, 0)


UNFIT = {
    "generation": (lambda use_w, solar_w: solar_w, "like solar generation"),
    "export": (lambda use_w, solar_w: (solar_w - use_w).clip(0), "like solar generation"),
    "an hour": (lambda use_w, _: use_w[:12], "60 minutes"),
    "daily": (lambda use_w, _: use_w.resample("D").mean(), "too coarse"),
    "stuck": (lambda use_w, _: 0 * use_w + 500, "Every reading"),
    "kilowatts": (lambda use_w, _: use_w / 1000, "--unit kW"),
    "too large": (lambda use_w, _: use_w * 1000, "above 100 kW"),
    "markers": (lambda use_w, _: use_w.mask(use_w.index.minute == 0, -1), "negative in"),
    "spikes": (lambda use_w, _: use_w.mask(use_w.index == use_w.index[9], 7e5), None),
    "nearly empty": (lambda use_w, _: nearly_empty(use_w), None),
}


@pytest.mark.parametrize("case", UNFIT)
def test_inspect_and_disaggregate_agree(run, write, tmp_path, use_w, solar_w, case):
    make, cause = UNFIT[case]
    path = write(make(use_w, solar_w).rename("Power (W)"))
    inspected = run("inspect", path, "--json")
    split = run("disaggregate", path, "--out", tmp_path / "out")
    if cause:
        said = inspected.stderr or f"Error: {json.loads(inspected.stdout)['refusal']}\n"
        assert (split.returncode, split.stderr) == (2, said)
        assert cause in said
        return
    found = json.loads(inspected.stdout)
    summary = json.loads((tmp_path / "out" / "summary.json").read_text("utf-8"))
    assert found["refusal"] is None
    assert summary["energy_kwh"] == pytest.approx(found["import_kwh"], rel=1e-3)


def test_the_remedies_for_unfit_readings_work(write, use_w, solar_w):
    assert_reads_as(read_meter(write(use_w / 1000), unit="kW"), use_w)
    assert_reads_as(read_meter(write(use_w.rename("Power (kW)")), unit="W"), use_w)
    assert inspect_meter(write(use_w.mask(use_w.index.minute == 0)))["refusal"] is None
    panels = write(solar_w.rename("Power (W)"), "panels.csv")
    assert_reads_as(read_meter(write((use_w - solar_w).rename("W")), generation=panels), use_w)
    counter = write(counter_of(use_w, 50).rename("Reading"))
    with pytest.raises(WattprintError, match=r'only climbs.*unit="kWh"'):
        read_meter(counter, unit="W")
    assert_reads_as(read_meter(counter, unit="kWh"), use_w)


def test_a_real_and_nearly_empty_home_is_no_generation(shared):
    path = shared / "formats" / "exports" / "fluvius_quarter_hours.csv"
    assert inspect_meter(path, tz="Europe/Brussels")["refusal"] is None
    wattprint.disaggregate(read_flows(path, tz="Europe/Brussels"))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("rows", [200, 203, 864])
def test_a_counters_glitch_brings_no_librarys_warning(write, use_w, rows):
    counter = counter_of(use_w, 3400)[:rows]
    counter.iloc[[100, 101, -3]] = [np.nan, 0, 0]
    wattprint.disaggregate(read_meter(write(history_of(counter)), unit="kWh"))


def test_output_survives_a_windows_code_page(write, use_w):
    path = write(use_w.rename("Moč 功率 (W)"))
    command = [sys.executable, "-m", "wattprint", "inspect", path]
    result = subprocess.run(
        command, capture_output=True, env=os.environ | {"PYTHONIOENCODING": "cp1252"}, check=False
    )
    assert (result.returncode, result.stderr) == (0, b"")
    assert b"Import:" in result.stdout


@pytest.mark.parametrize("sign", [1, -1])
def test_a_sign_behind_a_battery_that_takes_nearly_all_the_sunshine(write, use_w, sign):
    hour = use_w.index.hour
    net_w = use_w.mask((hour >= 10) & (hour < 20), 0).rename("Grid (W)")
    net_w[(hour == 16) & (use_w.index.day == 14)] = -600
    net_w[(hour == 19) & (use_w.index.day == 15)] = -600
    assert_reads_as(read_meter(write(sign * net_w)), net_w, "reversed" if sign < 0 else None)


@pytest.mark.parametrize("bias_w", [0, -4])
def test_the_export_that_a_battery_leaves_is_no_homes_use(write, use_w, solar_w, bias_w):
    rest_w = np.resize([bias_w, bias_w / 2, 0], len(use_w))
    export_w = solar_w.where(use_w.index.hour.isin([14, 15, 16]), rest_w).rename("Power (W)")
    assert "like solar generation" in inspect_meter(write(export_w))["refusal"]


def test_a_plugs_one_use_beside_a_wandering_standby_is_no_change_of_unit(write, use_w):
    plug_w = pd.Series(np.resize([0.5, 0.7, 1.1, 0.6], len(use_w)), use_w.index, name="Power (W)")
    plug_w.iloc[300:420] = np.resize([800, 900, 1200], 120)
    assert_reads_as(read_meter(write(plug_w)), plug_w)


@pytest.mark.parametrize("has_solar_column", [False, True])
def test_a_net_register_runs_backwards(write, use_w, solar_w, has_solar_column):
    table = pd.DataFrame({"Grid (kWh)": use_w - solar_w, "Solar (kWh)": solar_w})
    table = 2000 + table.cumsum().shift(fill_value=0) / 12_000
    meter = read_meter(write(table if has_solar_column else table["Grid (kWh)"]))
    true_w = use_w if has_solar_column else use_w - solar_w
    np.testing.assert_allclose(meter[true_w.index[:-1]], true_w[:-1], atol=0.01)


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(("unit", "factor"), [("W", 1), ("Wh", 1 / 12)])
def test_a_signed_grid_beside_its_own_export(write, use_w, solar_w, sign, unit, factor):
    battery_w = (use_w - solar_w).clip(-500, 100)
    grid_w = use_w - solar_w - battery_w
    columns = {"Grid": sign * grid_w, "Feed-in": (-grid_w).clip(0), "PV": solar_w}
    table = pd.DataFrame(columns | {"Battery": battery_w}).add_suffix(f" ({unit})") * factor
    flows = read_flows(write(table)).loc[use_w.index]
    np.testing.assert_allclose(flows["aggregate"], use_w, atol=0.01)
    np.testing.assert_allclose(flows["import_w"], grid_w.clip(0), atol=0.01)


def test_a_total_in_the_time_column_after_each_day(write, use_w):
    table = pd.DataFrame({"Date": use_w.index.date, "Time": use_w.index.time, "Wh": use_w / 12})
    totals = table.groupby("Date", as_index=False)["Wh"].sum().assign(Time="Total")
    path = write(pd.concat([table, totals]).sort_values("Date", kind="stable"), index=False)
    assert_reads_as(read_meter(path, tz=ZONE), use_w)


def test_a_row_of_units_that_gives_the_dates_pattern(write, use_w):
    table = pd.DataFrame({"Verbrauch": use_w.to_numpy()}, use_w.index.strftime("%d.%m.%Y %H:%M"))
    units = pd.DataFrame({"Verbrauch": ["[W]"]}, ["[dd.MM.yyyy HH:mm]"])
    assert_reads_as(
        read_meter(write(pd.concat([units, table]), index_label="Zeit"), tz=ZONE), use_w
    )


def test_a_series_rows_that_share_a_stamp_are_never_averaged(use_w):
    def ordered(*parts):
        return in_order(pd.concat(parts).to_frame("w"), "The meter")["w"].tolist()

    assert ordered(use_w[::-1], use_w) == use_w.tolist()
    assert ordered(use_w[:3] + 500, use_w) == use_w.tolist()
    with pytest.raises(WattprintError, match="different readings at the same time"):
        ordered(use_w, use_w * 2)
    assert ordered(pd.concat([use_w, use_w * 2]).groupby(level=0).sum()) == (3 * use_w).tolist()
