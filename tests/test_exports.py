import gzip
import json
import re
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from exports import WRITERS, known_flows

import wattprint
from wattprint import WattprintError, inspect_meter, read_flows, read_meter
from wattprint.io.meters.counters import energy_between
from wattprint.timeseries.timeline import Timeline, resample

# Three days around each clock change, in Europe and in America.
STARTS = {"E": ("2024-03-30", "2024-10-26"), "A": ("2024-03-09", "2024-11-02")}
SAMPLES = (
    "dsmr_reader_hourly.csv edistribuzione_96_wide.csv emporia_vue_1H.csv emporia_vue_1MIN.csv "
    "emporia_vue_1SEC.csv fluvius_quarter_hours.csv grafana_counter.csv "
    "green_button_pge_hourly.csv "
    "green_button_sce_solar.csv green_button_sdge.xml green_button_sdge_solar.csv "
    "ha_energy_counter_glitch.csv ha_energy_counter_mixed.csv ha_power_washing_machine.csv "
    "homewizard_kwh_meter_tiny.csv influxdb_chronograf_counter.csv nem12_month_solar.csv "
    "nem12_retailer_no_header.csv shelly_3em_gen1_phase_a.csv uci_household_power.txt"
).split()


def sample(shared, name):
    folder = shared / "formats" / "exports"
    expected = json.loads((folder / "expected.json").read_text())["files"][name]
    options = ["--tz", expected["zone"].split()[0]] if "assumed" in expected["zone"] else []
    options += ["--unit", "W" if "power" in name else "kWh"] if name.startswith("ha_") else []
    return [folder / name, *options], expected


@pytest.fixture
def write(tmp_path):
    def write(content, name="meter.csv", **options):
        path = tmp_path / name
        content.to_csv(path, **options) if hasattr(content, "to_csv") else path.write_text(
            content, "utf-8"
        )
        return path

    return write


@pytest.mark.parametrize("name", SAMPLES)
def test_real_exports(run, shared, name):
    arguments, expected = sample(shared, name)
    found = json.loads(run("inspect", *arguments, "--json").stdout)
    found["total_kwh"] = found["import_kwh"]
    for key in {"total_kwh", "export_kwh", "readings", "period_s", "missing_s"} & expected.keys():
        assert found[key] == pytest.approx(expected[key], rel=1e-4), key
    for key in ("start", "end"):
        assert pd.Timestamp(found[key]) == pd.Timestamp(expected[key])


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("grafana_counter.csv", "solar generation"),
        ("influxdb_chronograf_counter.csv", "solar generation"),
        ("homewizard_kwh_meter_tiny.csv", "90 minutes"),
    ],
)
def test_samples_that_are_no_homes_use_are_questioned(refused, shared, tmp_path, name, cause):
    assert cause in refused("disaggregate", *sample(shared, name)[0], "--out", tmp_path)


def resaved(text, way):
    if way == "semicolons" and ";" not in text and "," in text and "<" not in text:
        return re.sub(r"(?<![:\d])(\d+)\.(\d+)", r"\1,\2", text.replace(",", ";")).encode("utf-16")
    if way == "titled" and "<" not in text:
        lines = text.lstrip("\ufeff").splitlines()
        return "\r\n".join(["My export", "", *lines[:30], "", *lines[30:], ""]).encode()
    return gzip.compress(text.encode()) if way == "gzip" else text.encode()


@pytest.mark.parametrize("way", ["as written", "semicolons", "titled", "gzip"])
@pytest.mark.parametrize("layout", WRITERS)
def test_each_layout_reads_back_across_the_clock_changes(tmp_path, layout, way):
    writer, step_s, zone, solar, options = WRITERS[layout]
    seed = len(way) % 2
    flows = known_flows(step_s, zone, solar, STARTS.get(zone[0], STARTS["E"])[seed], seed)
    (tmp_path / "a").write_bytes(resaved(writer(flows), way))
    meter = read_meter(tmp_path / "a", **options).dropna()
    assert meter.index.tz_convert("UTC").tolist() == flows.index.tz_convert("UTC").tolist()
    np.testing.assert_allclose(meter * step_s / 3600, flows["taken"] - flows["sent"], atol=1e-4)
    found = inspect_meter(tmp_path / "a", **options)
    assert [found["import_kwh"], found["export_kwh"], found["missing_s"]] == pytest.approx(
        [*flows.sum() / 1000, 0]
    )
    assert not re.search("Private|5550123", json.dumps(found))


def test_a_spreadsheet_and_a_zip(tmp_path):
    flows = known_flows(1800, "UTC", False, "2024-05-01", 0)
    table = pd.DataFrame(
        {"Date": flows.index.date, "Time": flows.index.time, "Usage (Wh)": flows["taken"]}
    )
    table.to_excel(tmp_path / "a.xlsx", index=False, startrow=3)
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("usage.csv", table.to_csv(index=False))
    for name in ("a.xlsx", "a.zip"):
        np.testing.assert_allclose(read_meter(tmp_path / name), 2 * flows["taken"])


def history(rows, entity="sensor.mains"):
    start = pd.Timestamp("2024-05-01 07:00:01")
    lines = [
        f"{entity},{state},{start + pd.Timedelta(seconds=at_s):%Y-%m-%dT%H:%M:%S.000Z}"
        for at_s, state in rows
    ]
    return "\n".join(["entity_id,state,last_changed", *lines])


def test_a_change_holds_until_the_next_and_is_never_interpolated(write):
    path = write(
        history(
            [
                (0, 100),
                (3600, 9000),
                (3610, 100),
                (36_010, "unavailable"),
                (39_610, 200),
                (43_210, 0),
            ]
        )
    )
    found = inspect_meter(path, unit="W")
    assert (found["import_kwh"], found["missing_s"]) == (pytest.approx(1.225), 3600)
    assert wattprint.disaggregate(read_meter(path, unit="W")).energy_kwh[
        "aggregate"
    ] == pytest.approx(1.225, rel=0.01)


def test_quiet_minutes_do_not_split_a_wash(write, home):
    meter = (home["dishwasher"] + 100).round(-1)
    changes = meter[meter.diff() != 0]
    for path in (
        write(history(zip((changes.index - meter.index[0]).total_seconds(), changes, strict=True))),
        write(changes.rename("power_w"), "plain.csv"),
    ):
        result = wattprint.disaggregate(read_meter(path, unit="W"))
        assert result.grid.step_s == 30
        assert (
            (result.runs["appliance"] == "dishwasher").sum()
            == (wattprint.disaggregate(meter).runs["appliance"] == "dishwasher").sum()
            > 0
        )


def test_hourly_statistics_before_the_detail(write, home):
    meter = home["aggregate"].tz_convert("UTC")
    rows = pd.concat([meter[:"2025-03-05"].resample("h").mean(), meter["2025-03-06":].iloc[1:]])
    table = pd.DataFrame(
        {
            "entity_id": "sensor.p",
            "state": rows,
            "last_changed": rows.index.strftime("%Y-%m-%dT%H:%M:%S.000Z"),
        }
    )
    result = wattprint.disaggregate(read_meter(write(table, index=False), unit="W"))
    assert result.energy_kwh["aggregate"] == pytest.approx(meter.sum() * 6 / 3.6e6, rel=1e-3)
    assert result.power.loc[:"2025-03-05", "kettle"].max() < 0.01 < result.power["kettle"].sum()
    assert "Only 50% of the time" in " ".join(result.assumptions)


@pytest.mark.parametrize(
    ("readings", "energy_kwh"),
    [
        ([50, 51, np.nan, 0, 0, 53, 54], 4),
        ([50, 51, 9999, 53, 54], 4),
        ([50, 51, 52, 53, 54, 55, 0.5, 1.5, 2.5], 7.5),
        ([0, 5000, 5001, 5002, 5003, 5004, 5005, 5006, 5007, 5008, 5009, 5010], 10),
        ([50, 51, 51, 51, 51, 51, 50.99, 52], 2),
        ([9000, 9001, 9002, 9003, 9004, 400, 401], 5),
        ([*range(1, 9), *range(1, 9), *range(1, 9)], 23),
    ],
)
def test_a_counters_glitches_and_resets(write, readings, energy_kwh):
    rows = [
        (1800 * place, "unavailable" if np.isnan(kwh) else kwh)
        for place, kwh in enumerate(readings)
    ]
    assert inspect_meter(write(history(rows)), unit="kWh")["import_kwh"] == pytest.approx(
        energy_kwh
    )


@pytest.mark.parametrize("seed", range(20))
def test_random_glitches_never_change_a_counters_total(seed):
    rng = np.random.default_rng(seed)
    total_kwh = 800 + np.cumsum(rng.exponential(0.1, 500))
    read = total_kwh.copy()
    for at in rng.choice(np.arange(5, 490, 10), 8, replace=False):
        read[at : at + rng.integers(1, 4)] = rng.choice(
            [0, read[at] / 10, read[at] * 10, read[at] - 30]
        )
    assert energy_between(900.0 * np.arange(500), read)[1].sum() == pytest.approx(np.ptp(total_kwh))


@pytest.mark.parametrize("stamp", ["start", "end"])
@pytest.mark.parametrize("unit", ["W", "Wh"])
def test_a_period_that_changes_midway(write, stamp, unit):
    lengths_s = np.repeat([1800, 600, 60, 900, 3600], [20, 30, 100, 30, 10])
    power_w = np.random.default_rng(0).uniform(100, 900, len(lengths_s))
    edges = pd.to_datetime(1_714_521_600 + np.r_[0, np.cumsum(lengths_s)], unit="s", utc=True)
    values = power_w * (lengths_s / 3600 if unit == "Wh" else 1)
    path = write(
        pd.Series(values, edges[:-1] if stamp == "start" else edges[1:], name=f"use ({unit})")
    )
    found = inspect_meter(path, stamp=stamp)
    assert (found["import_kwh"], found["missing_s"]) == (
        pytest.approx(power_w @ lengths_s / 3.6e6),
        0,
    )
    assert wattprint.disaggregate(read_meter(path, stamp=stamp)).energy_kwh[
        "aggregate"
    ] == pytest.approx(found["import_kwh"], rel=0.01)


def test_phases_in_files_whose_stamps_differ_are_summed_before_the_split(write):
    index = pd.date_range("2024-05-01", periods=360, freq="10s", tz="UTC")
    paths = [
        write(
            pd.Series(watts, index + pd.Timedelta(seconds=late_s), name=f"Power L{n} (W)"),
            f"{n}.csv",
        )
        for n, (watts, late_s) in enumerate(
            [(np.repeat([-1500.0, 300], 180), 0), (500.0, 3), (400.0, 7)], 1
        )
    ]
    found = inspect_meter(paths)
    assert [found["import_kwh"], found["export_kwh"]] == pytest.approx([0.6, 0.3], rel=0.01)


def test_apparent_power_alone_and_kilowatts_every_15_s(write, home):
    meter = home["aggregate"].iloc[:14_400].resample("15s").mean()
    for name, values in (("Apparent power (VA)", meter), ("kW", meter / 1000)):
        np.testing.assert_allclose(read_meter(write(values.rename(name))), meter)


def test_an_export_in_utc_is_shown_on_the_homes_clock(write):
    meter = read_meter(
        write(history([(0, 100), (60, 200), (120, 100)])), unit="W", tz="Australia/Sydney"
    )
    assert meter.index[0].hour == 17


def test_a_finer_file_wins_where_it_overlaps_a_coarser(write, home):
    meter = home["aggregate"].rename("power_w")
    paths = [
        write(meter.resample("h").mean(), "hours.csv"),
        write(meter["2025-03-08":], "detail.csv"),
    ]
    np.testing.assert_allclose(read_meter(paths)["2025-03-08":].dropna(), meter["2025-03-08":])
    assert inspect_meter(paths)["import_kwh"] == pytest.approx(meter.sum() * 6 / 3.6e6)


@pytest.mark.parametrize("given", ["column", "file"])
def test_generation_gives_back_the_homes_own_use(write, home, given):
    use_w = home["aggregate"].resample("min").mean()
    hour = use_w.index.hour + use_w.index.minute / 60
    made_w = pd.Series(np.maximum(3000 * np.cos((hour - 12) / 12 * np.pi), 0), use_w.index).round()
    table = pd.DataFrame({"Grid (W)": use_w - made_w, "PV (W)": made_w})
    if given == "column":
        flows = read_flows(write(table))
    else:
        flows = read_flows(
            write(table["Grid (W)"]),
            generation=write((made_w[made_w > 0] / 1000).rename("output_kw"), "pv.csv"),
        )
    np.testing.assert_allclose(flows["aggregate"].dropna(), use_w, atol=1e-6)
    solar = wattprint.summarise(wattprint.disaggregate(flows))["solar"]
    assert (solar["generation_kwh"], solar["unresolved_s"]) == (
        pytest.approx(made_w.sum() / 60_000, rel=1e-4),
        0,
    )


def test_what_the_file_cannot_settle_names_the_option(write):
    two = (
        history([(0, 1), (9, 2)])
        + "\n"
        + history([(0, 5), (9, 7)], "sensor.oven").split("\n", 1)[1]
    )
    pro = WRITERS["shelly_pro"][0](known_flows(60, "UTC", False, "2024-05-01", 0, 1))
    table = pd.read_csv(write(pro)).assign(b_min_act_power=9000)
    for content, options, cause in (
        (history([(0, 1), (9, 2)]), {}, 'unit="W", kW, kWh or Wh'),
        (two, {"unit": "W"}, "`column` from 'sensor.mains', 'sensor.oven'"),
        (table.to_csv(index=False), {}, "too small for the power"),
        (
            "Identifiant PRM;Type de "
            "donnees\n1;Index\nHorodate;Valeur\n2024-01-01T00:00:00+01:00;5\n2024-01-02T00:00:00+01:00;6",
            {},
            "Courbe de charge",
        ),
    ):
        with pytest.raises(WattprintError, match=cause):
            read_meter(write(content), **options)
    assert set(read_meter(write(two), unit="W", column="sensor.oven").dropna()) == {5}


def test_small_files_cannot_swell(tmp_path, write):
    (tmp_path / "a.gz").write_bytes(gzip.compress(b"0" * (40 << 20)))
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "time", 1
    book.save(tmp_path / "a.xlsx")
    entities = '<?xml version="1.0"?><!DOCTYPE f [<!ENTITY a "aaaa">]><feed xmlns="http://naesb.org/espi">&a;</feed>'
    stray = history([(0, 5), (60, 6), (75 * 365 * 86_400, 7)])
    for path, cause in (
        (tmp_path / "a.gz", "unpacks to over"),
        (tmp_path / "a.xlsx", "far outside"),
        (write(entities, "a.xml"), "no Green Button"),
        (write(stray), "stray"),
    ):
        with pytest.raises(WattprintError, match=cause):
            read_meter(path, unit="W")


def test_inspect_in_words(run, write):
    lines = run(
        "inspect",
        write(history([(0, 100), (1800, "unknown"), (3600, 300), (7200, 0)])),
        "--unit",
        "W",
        "--tz",
        "UTC",
    ).stdout
    assert all(
        part in lines
        for part in (
            "Home Assistant",
            "sensor.mains",
            "Import: 0.350 kWh",
            "Gaps: 1, of 0.50 hours",
            "07:30:01",
        )
    )


def test_two_meters_in_blocks_are_not_one_home_but_a_replaced_meter_is(tmp_path):
    stamps = pd.date_range("2024-05-01", periods=200, freq="min", tz="UTC")

    def write(second_stamps):
        blocks = {7: pd.Series(100, stamps), 8: pd.Series(900, second_stamps)}
        pd.concat(blocks, names=["serial", "time"]).rename("power_w").to_csv(tmp_path / "a.csv")
        return tmp_path / "a.csv"

    with pytest.raises(WattprintError, match="mixes 2 series"):
        wattprint.read_meter(write(stamps + pd.Timedelta("17s")))
    replaced = wattprint.inspect_meter(write(stamps + pd.Timedelta("200min")))
    assert replaced["import_kwh"] == pytest.approx(200 / 60, abs=1e-3)


def test_the_time_between_two_histories_of_changes_is_a_gap(tmp_path):
    for day in (1, 5):
        rows = [
            f"sensor.p,{w},2024-05-0{day}T{at}.100Z"
            for at, w in (("10:00:00", 1000), ("10:30:00", 3000), ("11:00:00", 500))
        ]
        (tmp_path / f"{day}.csv").write_text("\n".join(["entity_id,state,last_changed", *rows]))
    read = wattprint.inspect_meter([tmp_path / "1.csv", tmp_path / "5.csv"], unit="W")
    assert (read["import_kwh"], read["missing_s"]) == (4, 95 * 3600)


@pytest.mark.parametrize("first_hour", [0, 1])
def test_a_date_beside_a_numbered_hour(tmp_path, first_hour):
    rows = [
        f"2024-05-{13 + at // 24},{at % 24 + first_hour},{(1 + at % 5) / 10}" for at in range(48)
    ]
    (tmp_path / "a.csv").write_text("\n".join(["Date,Hour,kWh", *rows]))
    meter = wattprint.read_meter(tmp_path / "a.csv", tz="UTC")
    assert meter["2024-05-13 02:00Z"] == pytest.approx(300)
    assert wattprint.read_curves(tmp_path / "a.csv")["02:00"].tolist() == pytest.approx([0.3, 0.2])


def written(tmp_path, header, row, count=96):
    stamps = pd.date_range("2024-05-13", periods=count, freq="15min")
    (tmp_path / "a.csv").write_text(
        "\n".join([header, *(row(at, n) for n, at in enumerate(stamps))])
    )
    return tmp_path / "a.csv"


@pytest.mark.parametrize(
    "names",
    [
        "From grid (W),To grid (W)",
        "Grid (W),Export (W)",
        "L1 power (W),L1 returned power (W)",
        "Netzbezug (W),Netzeinspeisung (W)",
        "P+ (W),P- (W)",
        "1.7.0 (W),2.7.0 (W)",
        "Grid in (W),Grid out (W)",
    ],
)
def test_import_and_export_under_other_names(tmp_path, names):
    path = written(
        tmp_path, f"time,{names}", lambda at, n: f"{at},0,2000" if 40 <= n < 56 else f"{at},500,0"
    )
    read = inspect_meter(path, tz="UTC")
    assert (read["import_kwh"], read["export_kwh"]) == (10, 8)


def test_consumption_beside_solar_and_export_is_the_homes_use(tmp_path):
    path = written(
        tmp_path,
        "time,Consumption (W),PV (W),Export (W)",
        lambda at, n: f"{at},500,2500,2000" if 40 <= n < 56 else f"{at},500,0,0",
    )
    assert set(read_meter(path, tz="UTC").dropna()) == {500}


@pytest.mark.parametrize(
    ("names", "kwh"),
    [
        ("Main meter (W),Heat pump consumption (W)", None),
        ("Energy (Wh),Last year usage (Wh)", None),
        ("Power (W),Total apparent power (VA)", 12),
        ("Energy (Wh),Peak (W)", 48),
        ("Wh,CO2 (g/kWh)", 48),
    ],
)
def test_a_side_column_is_not_taken_for_the_meter(tmp_path, names, kwh):
    path = written(tmp_path, f"time,{names}", lambda at, n: f"{at},{400 + 200 * (n % 2)},90")
    if kwh:
        assert inspect_meter(path, tz="UTC")["import_kwh"] == kwh
    else:
        with pytest.raises(WattprintError, match="pick the meter"):
            inspect_meter(path, tz="UTC")


@pytest.mark.parametrize(
    ("header", "stamp"),
    [
        ("Time (UTC+1)", "{0}"),
        ("Time (UTC+01:00)", "{0}"),
        ("Time (GMT/BST)", "{0}"),
        ("Time,timezone", "{0},Europe/London"),
        ("Time", "{0:%d.%m.%Y %H:%M} BST"),
        ("exported_at,Time (UTC+1)", "2025-01-01 09:10:11,{0}"),
        ("Date (UTC+1),Time", "{0:%Y-%m-%d},{0:%H:%M} - {1:%H:%M}"),
        ("Time (UTC+1)", "{0:%Y-%m-%d %H:%M}-{1:%H:%M}"),
    ],
)
def test_a_clock_that_the_file_states_is_kept(tmp_path, header, stamp):
    path = written(
        tmp_path,
        f"{header},W",
        lambda at, n: f"{stamp.format(at, at + pd.Timedelta('15min'))},{n % 7}",
    )
    assert read_meter(path, tz="Asia/Tokyo")["2024-05-13 00:00Z"] == 4


def test_mixed_units_markers_and_leaps(tmp_path):
    cells = ["345 W", "1.255 kW", "-9999", "4294967295"]
    path = written(tmp_path, "time,Power", lambda at, n: f"{at},{cells[n % 4]}")
    assert read_meter(path).iloc[:4].tolist() == pytest.approx(
        [345, 1255, np.nan, np.nan], nan_ok=True
    )
    path = written(tmp_path, "time,kWh", lambda at, n: f"{at},{1000 + n / 10 + 200 * (n > 50):.1f}")
    assert inspect_meter(path)["import_kwh"] == pytest.approx(9.4)


def test_a_preamble_above_rows_without_a_header_names_no_column(tmp_path):
    path = written(tmp_path, "Account,7\nName,Secret", lambda at, n: f"{at},{n % 7}")
    assert "Secret" not in json.dumps(inspect_meter(path, unit="W"))


def uneven_history(kind, home):
    """Three days of a home as a file whose intervals the ordinary rule would take for gaps."""
    meter = home["aggregate"].iloc[:43_200].tz_convert("UTC")
    if kind == "counter":
        states = (900 + meter.cumsum() * 6 / 3.6e6).round(1)
    else:
        states = (meter.resample("5min").mean() if kind == "polled" else meter).round(-2) + 50
    states = states[states.diff() != 0]
    seconds = (states.index - meter.index[0]).total_seconds().to_numpy()
    if kind != "polled":
        seconds = seconds + np.random.default_rng(0).integers(0, 5, len(seconds))
    cells = [*states[:50], "unavailable", *states[51:]]
    return history(zip(seconds, cells, strict=True))


def through_parquet(meter, folder):
    pd.DataFrame({"power_w": meter.to_numpy()}, meter.index).to_parquet(folder / "a.parquet")
    return pd.read_parquet(folder / "a.parquet")["power_w"]


def through_csv(meter, folder):
    meter.to_csv(folder / "a.csv")
    return read_meter(folder / "a.csv", tz="UTC")


OPERATIONS = {
    "rebuilt": lambda meter, _: pd.Series(meter.to_numpy(), meter.index.as_unit("ns")),
    "joined": lambda meter, _: pd.concat([meter.iloc[101:], meter.iloc[:101]]),
    "scaled": lambda meter, _: meter / 1024 * 1024,
    "parquet": through_parquet,
    "csv": through_csv,
}


@pytest.mark.parametrize("kind", ["pushed", "polled", "counter"])
def test_a_series_means_the_same_after_ordinary_operations(write, tmp_path, home, kind):
    path = write(uneven_history(kind, home))
    options = {"unit": "kWh" if kind == "counter" else "W", "tz": "UTC"}
    meter = read_meter(path, **options)
    assert set(meter.attrs) == {"source", "assumptions"}
    found = inspect_meter(path, **options)
    timeline = Timeline.of_readings(meter)
    assert np.nansum(meter * timeline.duration_s) / 3.6e6 == pytest.approx(found["import_kwh"])
    energy_kwh = dict(wattprint.disaggregate(meter).energy_kwh)
    assert energy_kwh["aggregate"] == pytest.approx(found["import_kwh"], rel=0.01)
    for name, operation in OPERATIONS.items():
        changed = operation(meter, tmp_path)
        changed.attrs = {}
        assert dict(wattprint.disaggregate(changed).energy_kwh) == pytest.approx(energy_kwh), name


def test_a_slice_of_a_quiet_spell_keeps_its_energy(write):
    rows = [(0, 100), (7, 200), (20, 1000), (50_000, 100), (50_011, 0)]
    meter = read_meter(write(history(rows)), unit="W", tz="UTC")
    hour = meter["2024-05-01 10:00":"2024-05-01 10:59:59"]
    assert resample(hour, 3600).dropna().tolist() == [1000]


def test_years_of_quiet_spells_take_bounded_memory(write):
    seconds = np.r_[0:100, 6 * 86_400 * np.arange(1, 16)]
    path = write(history((at_s, 100 + at_s % 7) for at_s in seconds))
    meter = read_meter(path, unit="W", tz="UTC")
    assert len(meter) < 7000
    assert resample(meter, 3600).iloc[1:-1].notna().all()


def test_a_net_meter_is_solar_without_its_attrs(write, home):
    use_w = home["aggregate"].resample("15min").mean()
    net_w = use_w - np.maximum(3000 * np.cos((use_w.index.hour - 12) / 12 * np.pi), 0)
    flows = read_flows(
        write(pd.DataFrame({"Import (W)": net_w.clip(0), "Export (W)": (-net_w).clip(0)}))
    )
    rebuilt = pd.DataFrame(flows.to_numpy(), flows.index, flows.columns)
    solar = wattprint.summarise(wattprint.disaggregate(rebuilt))["solar"]
    assert solar == wattprint.summarise(wattprint.disaggregate(flows))["solar"]
    assert solar["export_kwh"] == pytest.approx((-net_w).clip(0).sum() / 4000, rel=1e-3)
