"""What each column and row of a meter file is taken for, on one known home written many ways."""

import ast
import re

import numpy as np
import pandas as pd
import pytest

from wattprint import WattprintError, inspect_meter, read_flows, read_meter

STAMPS = pd.date_range("2025-05-13", periods=192, freq="15min", tz="Europe/Amsterdam")
HOURS = (STAMPS.hour + STAMPS.minute / 60).to_numpy()
USE_W = np.random.default_rng(0).integers(40, 260, len(STAMPS)) * 4.0
SOLAR_W = np.maximum(750 * np.cos((HOURS - 13) / 13 * np.pi), 0).round() * 4
IMPORT_W = np.maximum(USE_W - SOLAR_W, 0)
EXPORT_W = np.maximum(SOLAR_W - USE_W, 0)
OUTDOOR_C = 12 + 6 * np.cos((HOURS - 15) / 12 * np.pi)


def battery_power():
    stored_wh = 2000.0
    for short_w in USE_W - SOLAR_W:
        given_w = np.clip(short_w, 4 * (stored_wh - 5000), 4 * stored_wh)
        stored_wh -= given_w / 4
        yield given_w


BATTERY_W = np.array(list(battery_power()))
GRID_W = USE_W - SOLAR_W - BATTERY_W


def kwh(power_w):
    return power_w / 4000


def above(power_w):
    return np.maximum(power_w, 0)


@pytest.fixture
def write(tmp_path):
    """Write blocks of columns one under the other, each with the usual stamps unless it has own."""

    def write(*blocks, title="", interleaved=False):
        table = pd.concat(pd.DataFrame({"time": STAMPS} | dict(block)) for block in blocks)
        if interleaved:
            table = table.sort_values("time", kind="stable")
        path = tmp_path / "meter.csv"
        path.write_text(title + table.to_csv(index=False), "utf-8")
        return path

    return write


def assert_totals(path, import_w, export_w=0, **options):
    found = inspect_meter(path, **options)
    expected = [np.sum(kwh(import_w)), np.sum(kwh(export_w))]
    assert [found["import_kwh"], found["export_kwh"]] == pytest.approx(expected, rel=1e-4)
    return found


def refusal(path, cause, **options):
    with pytest.raises(WattprintError, match=cause) as error:
        read_flows(path, **options)
    return str(error.value)


def choices(message):
    listed = re.search(r"(?:from|one of) ('.*')", message)[1]
    return [ast.literal_eval(name) for name in re.findall("'[^']*'", listed)]


@pytest.mark.parametrize("with_ends", [True, False])
@pytest.mark.parametrize("span", ["file", "day", "typed day"])
def test_a_total_row_is_left_out(write, span, with_ends):
    count = 192 if span == "file" else 96
    rows = {"kWh": kwh(USE_W), "end": STAMPS + pd.Timedelta("15min"), "Type": "x"}
    totals = {
        "time": STAMPS[::count],
        "kWh": kwh(USE_W).reshape(-1, count).sum(axis=1),
        "end": STAMPS[::count] + count * pd.Timedelta("15min"),
        "Type": "y" if span == "typed day" else "x",
    }
    if not with_ends:
        del rows["end"], totals["end"]
    path = write(rows, totals)
    if span == "typed day" and not with_ends:
        assert_totals(path, USE_W, column=choices(refusal(path, "mixes 2"))[0])
    else:
        assert "totals" in " ".join(assert_totals(path, USE_W)["assumptions"])


@pytest.mark.parametrize("first", [0, 150, 186])
@pytest.mark.parametrize(
    ("key", "taken", "sent"),
    [
        ("Read Type", "Active Import Interval", "Active Export Interval"),
        ("Omschrijving", "Levering", "Teruglevering"),
        ("code", "1-0:1.29.0", "1-0:2.29.0"),
        ("Register", "1.8.0", "2.8.0"),
        ("Suffix", "7#E1", "7#B1"),
        ("what", "Consumption", "Surplus Generation"),
    ],
)
def test_an_export_register_that_starts_later(write, key, taken, sent, first):
    later = {"time": STAMPS[first:], key: sent, "kWh": kwh(EXPORT_W[first:])}
    path = write({key: taken, "kWh": kwh(IMPORT_W)}, later, interleaved=True)
    assert_totals(path, IMPORT_W, EXPORT_W[first:])


@pytest.mark.parametrize("first", [0, 150])
def test_unknown_registers_are_named_by_the_user(write, first):
    later = {"time": STAMPS[first:], "code": "qq", "value": kwh(EXPORT_W[first:])}
    path = write({"code": "pp", "value": kwh(IMPORT_W)}, later)
    assert choices(refusal(path, "`export`", unit="kWh")) == ["pp", "qq"]
    assert_totals(path, IMPORT_W, EXPORT_W[first:], unit="kWh", column="pp", export="qq")


def test_a_series_that_goes_on_under_another_name(write):
    early = {"time": STAMPS[:96], "register": "Consumption", "W": USE_W[:96]}
    path = write(early, {"time": STAMPS[96:], "register": "Import", "W": USE_W[96:]})
    assert_totals(path, USE_W, column="+".join(choices(refusal(path, "mixes 2"))))


def test_an_unknown_register_is_not_passed_over(write):
    path = write(
        {"register": "Consumption", "kWh": kwh(IMPORT_W)}, {"register": "Zz", "kWh": kwh(EXPORT_W)}
    )
    refusal(path, "mixes 2")


@pytest.mark.parametrize("interleaved", [True, False])
def test_rows_of_use_and_of_return(write, interleaved):
    path = write({"kWh": kwh(IMPORT_W + 40)}, {"kWh": -kwh(EXPORT_W)}, interleaved=interleaved)
    assert_totals(path, IMPORT_W + 40, EXPORT_W)


@pytest.mark.parametrize("interleaved", [True, False])
@pytest.mark.parametrize("period", ["15min", "1min", "1s"])
def test_rows_that_nothing_tells_apart_are_refused(write, interleaved, period):
    time = pd.date_range(STAMPS[0], periods=192, freq=period)
    taken = {"time": time, "W": IMPORT_W}
    sent = {"time": time, "W": EXPORT_W}
    refusal(write(taken, sent, interleaved=interleaved), "column named 'register'")
    mended = write(taken | {"register": "import"}, sent | {"register": "export"})
    np.testing.assert_allclose(read_meter(mended), IMPORT_W - EXPORT_W)


@pytest.mark.parametrize("newest_first", [True, False])
@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("Status", "Estimated", "Actual"),
        ("Quality", "S14", "A"),
        ("version", 1, 2),
        ("Last updated", "2025-05-16 10:00", "2025-05-20 09:00"),
    ],
)
def test_a_revised_row_replaces_the_estimate(write, name, old, new, newest_first):
    blocks = [{"time": STAMPS[:96], "kWh": 0.5, name: old}, {"kWh": kwh(USE_W), name: new}]
    assert_totals(write(*blocks[:: -1 if newest_first else 1]), USE_W)


def test_the_same_rows_twice_count_once_and_one_odd_row_costs_its_stamp(write):
    assert_totals(write({"kWh": kwh(USE_W)}, {"kWh": kwh(USE_W)}, interleaved=True), USE_W)
    found = assert_totals(write({"W": USE_W}, {"time": STAMPS[:1], "W": 9000}), USE_W[1:])
    assert "different readings" in " ".join(found["assumptions"])


@pytest.mark.parametrize("unit", ["W", "Wh"])
@pytest.mark.parametrize("period_s", [5, 10, 30])
def test_rows_that_lost_their_seconds(write, unit, period_s):
    time = pd.date_range(STAMPS[0], periods=192, freq=f"{period_s}s")
    numbers = USE_W * (period_s / 3600 if unit == "Wh" else 1)
    meter = read_meter(write({"time": time.floor("min"), unit: numbers}))
    assert meter.index.tolist() == time.tolist()
    np.testing.assert_allclose(meter, USE_W)


@pytest.mark.parametrize("interleaved", [True, False])
def test_revised_rows_through_autumns_repeated_hour(write, interleaved):
    time = pd.date_range("2024-10-26", periods=192, freq="15min", tz=STAMPS.tz).tz_localize(None)
    old = {"time": time, "W": 50, "Status": "Estimated"}
    path = write(old, {"time": time, "W": USE_W, "Status": "Actual"})
    if interleaved:
        header, *lines = path.read_text().splitlines()
        path.write_text("\n".join([header, *np.reshape(lines, (2, -1)).T.ravel()]))
    np.testing.assert_allclose(read_meter(path, tz="Europe/Amsterdam"), USE_W)


def test_a_drifting_logger_that_lost_its_seconds(write):
    time = STAMPS[0] + pd.to_timedelta(60 * np.arange(192) + 3 * (np.arange(192) % 16 != 5), "s")
    path = write({"time": (time - pd.Timedelta("2s")).floor("min"), "Wh": USE_W / 60})
    assert inspect_meter(path)["import_kwh"] == pytest.approx(USE_W.sum() / 60_000)


def nem12(tmp_path, *records):
    (tmp_path / "nem.csv").write_text("\n".join(records))
    return tmp_path / "nem.csv"


def nem12_day(value, tail, count=48):
    return f"300,20250602,{','.join([str(value)] * count)},{tail}"


E1 = "200,6001234567,E1B1,1,E1,N1,M1,kWh,30,"


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize("tails", [("A,,,20250603000000,", "A,,,20250609000000,"), ("S14", "A")])
def test_a_revised_nem12_day(tmp_path, step, tails):
    days = [nem12_day(0.1, tails[0]), nem12_day(0.25, tails[1])][::step]
    assert inspect_meter(nem12(tmp_path, E1, days[0], E1, days[1]))["import_kwh"] == 12


def test_a_nem12_day_is_damaged_only_if_it_lacks_readings(tmp_path):
    assert inspect_meter(nem12(tmp_path, E1, nem12_day(0.25, "A")))["import_kwh"] == 12
    refusal(nem12(tmp_path, E1, nem12_day(0.25, "A,,,,", count=46)), "damaged")


def test_a_file_of_export_alone(write, tmp_path):
    path = write({"Read Type": "Export (kW)", "value": EXPORT_W / 1000})
    refusal(path, 'only .* column="Export \\(kW\\)"')
    np.testing.assert_allclose(read_meter(path, column="Export (kW)"), EXPORT_W)
    sent = path.rename(tmp_path / "sent.csv")
    assert_totals([sent, write({"Import (W)": IMPORT_W})], IMPORT_W, EXPORT_W)


@pytest.mark.parametrize(
    ("taken", "sent"),
    [
        ("Afname", "Injectie"),
        ("Stroomverbruik", "Teruglevering"),
        ("Energie vom Netz bezogen", "Energie ins Netz eingespeist"),
        ("Zähler Bezug", "Überschusseinspeisung"),
        ("Énergie soutirée", "Énergie injectée"),
        ("Consumo", "Energía vertida"),
        ("Energia importada", "Injeção"),
        ("Energia prelevata", "Energia immessa"),
        ("Elförbrukning", "Såld el"),
        ("Køb", "Salg"),
        ("Kulutus", "Myynti"),
        ("1-0:1.8.0*255", "1-0:2.8.0*255"),
        ("obis_1_8_0", "obis_2_8_0"),
        ("Energia A+", "Energia A-"),
    ],
)
def test_import_and_export_in_other_languages(write, taken, sent):
    columns = {"n": 7, f"{sent} (kWh)": kwh(EXPORT_W), f"{taken} (kWh)": kwh(IMPORT_W)}
    assert_totals(write(columns), IMPORT_W, EXPORT_W)
    assert_totals(write(columns), IMPORT_W, EXPORT_W, column=taken)


def test_obis_registers_are_summed_but_not_with_their_total(write):
    by_day = (HOURS > 7) * IMPORT_W
    parts = {"1.8.1": kwh(by_day), "1.8.2": kwh(IMPORT_W - by_day), "2.8.0": kwh(EXPORT_W)}
    others = {"3.8.0": kwh(USE_W), "32.7.0": 230 + HOURS, "0-1:24.2.1": HOURS}
    for columns in (parts | others, parts | {"1.8.0": kwh(IMPORT_W)}):
        assert_totals(write(columns), IMPORT_W, EXPORT_W, unit="kWh")


@pytest.mark.parametrize(
    ("name", "cells", "reason"),
    [
        ("Zählernummer", 1234, "an id"),
        ("Punkt", "643000000000000001", "an id"),
        ("moment", STAMPS.as_unit("s").asi8, "the time again"),
        ("Tarif (p/kWh)", HOURS, "a cost"),
        ("Kosten", HOURS, "a cost"),
        ("Verbrauch (€)", HOURS, "a cost"),
        ("Temperatur", HOURS, "a temperature"),
        ("A", HOURS, "a current"),
        ("Strom [A]", HOURS, "a current"),
        ("Gasverbrauch (kWh)", HOURS, "gas"),
        ("Total usage (m³)", HOURS, "gas"),
        ("Solar (W/m²)", HOURS, "weather"),
        ("Blindleistung", HOURS, "reactive"),
        ("Eigenverbrauch", HOURS, "a part of another"),
        ("Monat", STAMPS.day, "a part of the date"),
        ("battery", 3000 - HOURS, "a share"),
        ("Blok", 3, "the same in every row"),
    ],
)
def test_what_is_never_offered_as_the_meter(write, name, cells, reason):
    found = assert_totals(write({name: cells, "xyz": USE_W}), USE_W, unit="W")
    (left_out,) = found["left_out"]
    assert left_out["name"] == name
    assert left_out["reason"].startswith(reason)


@pytest.mark.parametrize(
    ("columns", "title"),
    [
        ({"Unit": "m3"}, ""),
        ({"TYPE": "Natural gas usage", "UNITS": "therms"}, ""),
        ({"Commodity": "Gas", "Unit": "kWh"}, ""),
        ({}, "Service type: Gas\n\n"),
    ],
)
def test_gas_is_refused_whatever_the_options(write, columns, title):
    path = write({"Usage": kwh(USE_W)} | columns, title=title)
    refusal(path, "gas", unit="kWh")
    refusal(path, "gas", unit="kWh", column="Usage")


def test_gas_rows_among_those_of_electricity(write):
    gas = {"time": STAMPS[::96], "Type": "Usage G", "value": 3, "Unit": "m3"}
    assert_totals(write({"Type": "Usage", "value": kwh(USE_W), "Unit": "kWh"}, gas), USE_W)


@pytest.mark.parametrize(
    ("columns", "title", "numbers"),
    [
        ({}, "UOM: kWh\n\n", kwh(USE_W)),
        ({}, "Contract,6.9 kVA\nWerte in kW\n\n", USE_W / 1000),
        ({"Read Type": "Active Import Interval (kW)"}, "", USE_W / 1000),
        ({"Einheit": "Wh"}, "", USE_W / 4),
        ({"Unit": np.repeat(["Wh", "kWh"], 96)}, "", np.r_[USE_W[:96] / 4, kwh(USE_W[96:])]),
    ],
)
def test_a_unit_in_a_title_or_another_column(write, columns, title, numbers):
    assert_totals(write({"value": numbers} | columns, title=title), USE_W)


def test_a_column_that_was_mistaken_can_be_named(write):
    path = write({"Cost centre 4 (W)": USE_W})
    refusal(path, "is a cost .* `column`")
    assert_totals(path, USE_W, column="Cost centre 4")


def test_a_series_that_goes_from_power_to_energy_is_read_in_two_parts(write, tmp_path):
    early = {"time": STAMPS[:96], "value": USE_W[:96], "Unit": "W"}
    late = {"time": STAMPS[96:], "value": kwh(USE_W[96:]), "Unit": "kWh"}
    refusal(write(early, late), "split the file")
    assert_totals([write(early).rename(tmp_path / "early.csv"), write(late)], USE_W)


def test_a_unit_cell_outranks_the_word_power(write):
    assert_totals(write({"Power L1": USE_W / 8, "Power L2": USE_W / 8, "Unit": "Wh"}), USE_W)


def test_a_size_in_a_title_is_no_unit(write):
    refusal(write({"value": USE_W}, title="System type: 5 kW\n\n"), "does not say its unit")


def test_of_two_resolutions_under_one_heading_the_finer_is_read(write):
    hourly = np.where(STAMPS.minute == 0, np.repeat(kwh(USE_W).reshape(-1, 4).sum(1), 4), np.nan)
    path = write({"Usage (kWh)": hourly, "fine": kwh(USE_W)})
    path.write_text(path.read_text().replace("fine", "Usage (kWh)"))
    np.testing.assert_allclose(read_meter(path), USE_W)


@pytest.mark.parametrize("first", [None, "q", "shed"])
def test_following_each_refusal_chooses_both_the_value_and_the_series(write, first):
    path = write(
        {"place": "attic", "p": USE_W + 7, "q": USE_W + 1},
        {"place": "shed", "p": USE_W + 9, "q": USE_W},
    )
    column = first
    for _ in range(1 if first else 2):
        column = choices(refusal(path, "`column`", unit="W", column=column))[-1]
    assert column == "q:shed"
    assert_totals(path, USE_W, unit="W", column=column)


def test_one_of_two_homes_keeps_its_export_column(write):
    own = {"meter_id": "m1", "Import (W)": IMPORT_W, "Export (W)": EXPORT_W}
    path = write(own, own | {"meter_id": "m2", "Import (W)": USE_W})
    assert_totals(path, IMPORT_W, EXPORT_W, column=choices(refusal(path, "mixes 2"))[0])


def test_a_device_goes_by_its_id_or_its_name(write):
    devices = [("mains", "Total Usage", USE_W), ("a1", "Fridge", USE_W / 4)]
    path = write(
        *({"Device ID": i, "Name": n, "Avg Wattage": w, "kWh": kwh(w)} for i, n, w in devices)
    )
    for column in (None, "mains", "Total Usage", "kWh", "kWh:mains"):
        assert_totals(path, USE_W, column=column)
    assert_totals(path, USE_W / 4, column="a1")


@pytest.mark.parametrize("counters", [True, False])
def test_an_unknown_column_that_runs_while_the_meter_stands_still(write, counters):
    taken, sent = (np.r_[0, np.cumsum(w[:-1])] if counters else w for w in (IMPORT_W, EXPORT_W))
    path = write({"Usage (kWh)": kwh(taken), "Zz (kWh)": kwh(sent)})
    last = -1 if counters else None
    for column in (None, "Usage"):
        refusal(path, r'export="Zz \(kWh\)" .* column="Usage \(kWh\)\+Zz', column=column)
    assert_totals(path, IMPORT_W[:last], EXPORT_W[:last], export="Zz (kWh)")
    assert_totals(path, (IMPORT_W + EXPORT_W)[:last], column="Usage (kWh)+Zz (kWh)")


def test_a_utilitys_consumption_and_generation_are_import_and_export(write):
    path = write({"Consumption (W)": IMPORT_W, "Generation (W)": EXPORT_W})
    assert "`generation`" in " ".join(assert_totals(path, IMPORT_W, EXPORT_W)["assumptions"])
    assert "generation_w" in read_flows(path, generation="Generation")
    assert_totals(write({"Consumption (W)": USE_W, "Generation (W)": SOLAR_W}), USE_W)


def test_rows_that_follow_on_under_changing_labels(write):
    flows = {"x": np.where(IMPORT_W > 0, "Import", "Export"), "kWh": kwh(IMPORT_W + EXPORT_W)}
    assert_totals(write(flows), IMPORT_W, EXPORT_W)
    rates = np.where(HOURS > 7, "Day rate", "Night usage")
    assert_totals(write({"Type": rates, "kWh": kwh(USE_W)}), USE_W)
    path = write({"Register": rates, "kWh": kwh(USE_W)})
    assert_totals(path, USE_W, column="+".join(choices(refusal(path, "mixes 2"))))


def test_demand_beside_energy_is_a_peak(write):
    assert_totals(write({"kWh": kwh(USE_W), "Demand (kW)": USE_W / 500}), USE_W)


def test_volt_amperes_in_a_unit_column_are_called_so(write):
    found = assert_totals(write({"value": USE_W, "unit": "VA"}), USE_W)
    assert "apparent" in " ".join(found["assumptions"])


def test_the_command_takes_a_battery_and_tells_what_it_left_out(write, run):
    path = write(in_watts({"Grid": GRID_W, "PV": SOLAR_W, "Box": BATTERY_W}) | {"Cost": HOURS})
    lines = run("inspect", path, "--battery", "Box").stdout
    assert re.search(r"Box \(W\) +battery", lines)
    assert "Left out: Cost, a cost" in lines


def test_a_chosen_circuit_has_no_export(write):
    path = write({"Grid (W)": IMPORT_W, "Export (W)": EXPORT_W, "Kettle (W)": USE_W})
    assert_totals(path, USE_W, column="Kettle")


def test_one_phase_beside_the_whole_is_not_the_meter(write):
    path = write({"Power (W)": USE_W, "L1 power (W)": USE_W / 2})
    assert_totals(path, USE_W, column=choices(refusal(path, "pick the meter"))[0])


BATTERY_HOMES = {
    "signed": {"Grid": GRID_W, "Solar": SOLAR_W, "Battery": BATTERY_W},
    "charging positive": {"Grid": GRID_W, "PV": SOLAR_W, "Akku": -BATTERY_W},
    "export positive": {"Grid": -GRID_W, "PV": SOLAR_W, "Battery": BATTERY_W},
    "all reversed": {"Grid": -GRID_W, "PV": -SOLAR_W, "Battery": -BATTERY_W},
    "with the home": {"Home": USE_W, "Solar": SOLAR_W, "Powerwall": -BATTERY_W, "Grid": -GRID_W},
    "home negative": {"P_Load": -USE_W, "P_PV": SOLAR_W, "P_Akku": BATTERY_W, "P_Grid": GRID_W},
    "no solar column": {"House": USE_W, "Battery": -BATTERY_W, "Grid": GRID_W},
    "registers": {
        "Netzbezug": above(GRID_W),
        "Netzeinspeisung": above(-GRID_W),
        "Akkubeladung": above(-BATTERY_W),
        "Akkuentnahme": above(BATTERY_W),
        "Stromerzeugung": SOLAR_W,
        "Wärmepumpenverbrauch": USE_W / 2,
    },
    "battery import and export": {
        "Grid": GRID_W,
        "Solar": SOLAR_W,
        "Battery import": above(-BATTERY_W),
        "Battery export": above(BATTERY_W),
    },
    "no import column": {
        "Consumption": USE_W,
        "Export": above(-GRID_W),
        "Solar": SOLAR_W,
        "Battery": -BATTERY_W,
    },
    "signed feed-in": {
        "PV1": SOLAR_W / 2,
        "PV2": SOLAR_W / 2,
        "Bat": -BATTERY_W,
        "Feed-in": -GRID_W,
    },
    "signed meter": {"Load": USE_W, "PV": SOLAR_W, "Battery": BATTERY_W, "Meter": -GRID_W},
    "paths": {
        "PV to Home": np.minimum(USE_W, SOLAR_W),
        "PV to Battery": above(-BATTERY_W),
        "PV to Grid": above(-GRID_W),
        "Grid to Home": above(GRID_W),
        "Battery to Home": above(BATTERY_W),
    },
}


def in_watts(columns):
    return {f"{name} (W)": power_w for name, power_w in columns.items()}


def assert_is_the_battery_home(flows):
    expected = {
        "aggregate": USE_W,
        "import_w": above(GRID_W),
        "export_w": above(-GRID_W),
        "generation_w": SOLAR_W,
        "battery_w": BATTERY_W,
    }
    assert list(flows) == list(expected)
    np.testing.assert_allclose(flows, pd.DataFrame(expected), atol=1e-6)


@pytest.mark.parametrize("shape", ["columns", "rows"])
@pytest.mark.parametrize("way", BATTERY_HOMES)
def test_a_battery_home(write, way, shape):
    columns = BATTERY_HOMES[way]
    if shape == "columns":
        path = write(in_watts(columns) | {"Battery SOC": HOURS, "Battery (%)": HOURS})
    else:
        path = write(*({"series": name, "W": power_w} for name, power_w in columns.items()))
    assert_is_the_battery_home(read_flows(path))


@pytest.mark.parametrize("column", ["Home", "Grid"])
def test_a_chosen_column_keeps_the_other_flows(write, column):
    path = write(in_watts(BATTERY_HOMES["with the home"]))
    assert_is_the_battery_home(read_flows(path, column=column))


@pytest.mark.parametrize("battery", ["s.b", "s.x+s.y", "s.y+s.x"])
def test_a_battery_among_entities(write, battery):
    sensors = {"g": GRID_W, "p": SOLAR_W, "b": -BATTERY_W}
    sensors |= {"x": above(BATTERY_W), "y": above(-BATTERY_W)}
    path = write(*({"entity_id": f"s.{name}", "W": power_w} for name, power_w in sensors.items()))
    assert_is_the_battery_home(read_flows(path, column="s.g", generation="s.p", battery=battery))


def test_a_battery_whose_generation_is_missing(write):
    path = write(in_watts({"Grid": GRID_W, "Battery": BATTERY_W, "Roof": SOLAR_W, "Main": USE_W}))
    refusal(path, "`generation`, or .* `column`", column="Grid")
    assert_is_the_battery_home(read_flows(path, column="Grid", generation="Roof"))
    np.testing.assert_allclose(read_meter(path, column="Main"), USE_W)
    directions = {"Battery charge": above(-BATTERY_W), "Battery discharge": above(BATTERY_W)}
    flows = read_flows(write(in_watts({"Grid": GRID_W} | directions)))
    assert "generation_w" not in flows
    np.testing.assert_allclose(flows["aggregate"], USE_W - SOLAR_W)


def test_a_battery_that_goes_one_way_needs_its_other_direction(write):
    columns = {"Grid": GRID_W, "PV": SOLAR_W, "Battery": above(BATTERY_W), "x": above(-BATTERY_W)}
    path = write(in_watts(columns))
    refusal(path, 'one way.*battery="out\\+in"')
    assert_is_the_battery_home(read_flows(path, battery="Battery+x"))


def test_several_columns_of_generation_are_chosen_or_summed(write):
    roofs = {"PV east": SOLAR_W / 4, "PV west": 0.75 * SOLAR_W}
    path = write(in_watts({"Grid": USE_W - SOLAR_W} | roofs))
    both = "+".join(choices(refusal(path, "`generation`")))
    np.testing.assert_allclose(read_meter(path, generation=both), USE_W)


def test_a_column_of_usage_that_repeats_the_import_is_not_the_homes_use(write):
    columns = {"Import": IMPORT_W, "Export": EXPORT_W, "Usage": IMPORT_W}
    np.testing.assert_allclose(read_meter(write(in_watts(columns))), USE_W - SOLAR_W)


@pytest.mark.parametrize(
    ("name", "degrees"),
    [
        ("Outdoor temperature (°C)", OUTDOOR_C),
        ("Outside temp (°F)", OUTDOOR_C * 1.8 + 32),
        ("outside_temp", OUTDOOR_C * 1.8 + 32),
        ("Außentemperatur", OUTDOOR_C),
        ("Buitentemperatuur [K]", OUTDOOR_C + 273.15),
        ("temperature_c", OUTDOOR_C),
    ],
)
def test_the_outdoor_temperature(write, name, degrees):
    columns = {"W": USE_W, "Battery temperature (°C)": 30 + HOURS, name: degrees}
    np.testing.assert_allclose(read_flows(write(columns))["temperature_c"], OUTDOOR_C)


@pytest.mark.parametrize(
    "names",
    [
        ["Temperature (°C)"],
        ["Room temperature (°C)"],
        ["Outdoor unit coil temperature (°C)"],
        ["Outdoor temperature 1", "Outdoor temperature 2"],
    ],
)
def test_other_temperatures_are_left_out_with_a_reason(write, names):
    path = write({"W": USE_W} | dict.fromkeys(names, OUTDOOR_C))
    assert list(read_flows(path)) == ["aggregate"]
    assert [column["name"] for column in inspect_meter(path)["left_out"]] == names


def test_an_hourly_temperature_among_entities(write):
    outdoor = {
        "time": STAMPS[::4],
        "entity_id": "sensor.outdoor_temperature",
        "state": OUTDOOR_C[::4],
    }
    flows = read_flows(write({"entity_id": "sensor.p", "state": USE_W}, outdoor), unit="W")
    np.testing.assert_allclose(flows["temperature_c"], OUTDOOR_C, atol=1)


@pytest.mark.parametrize("shape", ["columns", "rows"])
def test_named_circuits_come_beside_the_meter(write, shape):
    columns = {"Mains": USE_W, "Pump a": USE_W / 4, "Pump b": USE_W / 8, "Oven": USE_W / 2}
    if shape == "columns":
        path = write({f"{name} (kW)": power_w / 1000 for name, power_w in columns.items()})
    else:
        path = write(*({"circuit": name, "W": power_w} for name, power_w in columns.items()))
    flows = read_flows(path, circuits=["pump a+pump b"])
    np.testing.assert_allclose(flows["pump a+pump b"], 0.375 * USE_W, rtol=1e-6)
    (unused,) = flows.attrs["unused_circuits"]
    assert unused in choices(refusal(path, "`circuits`", circuits=["hob"]))
    np.testing.assert_allclose(read_flows(path, circuits=[unused])[unused], USE_W / 2, rtol=1e-6)


@pytest.mark.parametrize(("result", "late"), [("mean", 1), ("_result", 0)])
def test_influx_stamps_the_ends_of_its_windows(tmp_path, result, late):
    stamps = STAMPS[5:50].tz_convert("UTC")
    rows = [f",,0,{at:%FT%TZ},{w},value,W" for at, w in zip(stamps, USE_W, strict=False)]
    header = [f"#default,{result},,,,,", ",result,table,_time,_value,_field,_measurement"]
    (tmp_path / "a.csv").write_text("\n".join([*header, *rows]))
    assert read_meter(tmp_path / "a.csv", unit="W").index[0] == STAMPS[5 - late]


def test_the_flat_export_of_enedis(tmp_path):
    rows = [
        f"1;{quantity};{flow};W;{at:%F %T};{power_w:.0f};PT15M"
        for quantity, flow, own in (
            ("PA", "CONS", IMPORT_W),
            ("PA", "PROD", EXPORT_W),
            ("PRI", "CONS", USE_W),
        )
        for at, power_w in zip(STAMPS + pd.Timedelta("15min"), own, strict=True)
    ]
    header = "Identifiant PRM;Grandeur physique;Grandeur métier;Unité;Horodate;Valeur;Pas"
    (tmp_path / "a.csv").write_text("\n".join([header, *rows]), "utf-8")
    found = assert_totals(tmp_path / "a.csv", IMPORT_W, EXPORT_W, tz="Europe/Paris")
    assert pd.Timestamp(found["start"]) == STAMPS[0]
