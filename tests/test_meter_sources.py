"""Meters in JSON, workbooks, zips, Green Button's variants and the Energy dashboard's download."""

import gzip
import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from wattprint import WattprintError, inspect_meter, read_flows, read_meter, read_power_or_capture

pytestmark = pytest.mark.filterwarnings("error")

STARTS = pd.date_range("2025-05-13", periods=48, freq="h", tz="UTC")
STAMPS = [start.isoformat() for start in STARTS]
SECONDS = [int(start.timestamp()) for start in STARTS]
SUN_WH = np.maximum(2000 * np.sin((STARTS.hour.to_numpy() - 6) / 12 * np.pi), 0).round()
HOME_WH = 200.0 + np.random.default_rng(0).integers(0, 700, 48)
TAKEN_WH = np.maximum(HOME_WH - SUN_WH, 0)
SENT_WH = np.maximum(SUN_WH - HOME_WH, 0)
PAIRS = list(zip(STAMPS, HOME_WH, strict=True))
RECORDS = [{"time": stamp, "power_w": watts} for stamp, watts in PAIRS]
TABLE = pd.DataFrame(RECORDS)


def assert_is_the_home(path, **options):
    meter = read_meter(path, tz="UTC", **options)
    assert list(meter.index) == list(STARTS)
    np.testing.assert_allclose(meter, HOME_WH)


def assert_is_the_solar_home(path, **options):
    flows = read_flows(path, tz="UTC", **options)
    assert list(flows.index) == list(STARTS)
    np.testing.assert_allclose(flows["import_w"], TAKEN_WH, atol=1e-6)
    np.testing.assert_allclose(flows["export_w"], SENT_WH, atol=1e-6)


DOCUMENTS = {
    "records": RECORDS,
    "in an envelope": {"from": STAMPS[0], "links": [{"next": None}], "result": {"data": RECORDS}},
    "nested": [
        {"time": stamp, "home": {"power": watts, "legs": [{"n": 1, "v": 230}]}}
        for stamp, watts in PAIRS
    ],
    "unit above": {"unit": "kWh", "values": [{"date": s, "value": w / 1000} for s, w in PAIRS]},
    "columns": TABLE.to_dict("list"),
    "pandas": json.loads(TABLE.to_json()),
    "split": json.loads(TABLE.to_json(orient="split", index=False)),
    "keyed by time": {stamp: {"power_w": watts} for stamp, watts in PAIRS},
    "pairs": {"unit": "W", "data": [[1000 * s, w] for s, w in zip(SECONDS, HOME_WH, strict=True)]},
    "by day": [
        {
            "date": STAMPS[first][:10],
            "total": 9,
            "readings": [{"time": s[11:16], "Wh": w} for s, w in PAIRS[first : first + 24]],
        }
        for first in (0, 24)
    ],
}


@pytest.mark.parametrize("shape", DOCUMENTS)
def test_json(tmp_path, shape):
    (tmp_path / "a.json").write_text(json.dumps(DOCUMENTS[shape], indent=1))
    assert_is_the_home(tmp_path / "a.json")


def test_json_from_powershell(tmp_path):
    (tmp_path / "a.json").write_text(json.dumps(RECORDS), "utf-16")
    assert_is_the_home(tmp_path / "a.json")


def test_json_lines_packed(tmp_path):
    lines = "".join(f"{json.dumps(record)}\r\n" for record in RECORDS)
    (tmp_path / "a.jsonl.gz").write_bytes(gzip.compress(lines.encode()))
    assert_is_the_home(tmp_path / "a.jsonl.gz")


@pytest.mark.parametrize("as_list", [False, True])
def test_json_with_a_list_a_series(tmp_path, as_list):
    series = {
        name: [{"date": stamp, "value": wh} for stamp, wh in zip(STAMPS, flow_wh, strict=True)]
        for name, flow_wh in {"export": SENT_WH, "import": TAKEN_WH}.items()
    }
    meters = [{"type": name, "values": values} for name, values in series.items()]
    document = {"unit": "Wh", "meters": meters if as_list else series}
    (tmp_path / "a.json").write_text(json.dumps(document))
    assert_is_the_solar_home(tmp_path / "a.json")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (json.dumps(RECORDS)[:-40], "JSON in a.json is cut short"),
        ('{"error": "no such meter"}', "JSON with no list of readings"),
        ("[" * 100_000, "JSON with no list of readings"),
    ],
    ids=["cut", "no records", "deep"],
)
def test_json_that_is_no_meter(tmp_path, text, cause):
    (tmp_path / "a.json").write_text(text)
    with pytest.raises(WattprintError, match=cause):
        read_meter(tmp_path / "a.json")


def test_an_old_workbook():
    meter = read_meter(Path(__file__).with_name("half_hours.xls"), tz="UTC")
    assert list(meter.index) == list(
        pd.date_range("2024-05-01", periods=48, freq="30min", tz="UTC")
    )
    np.testing.assert_allclose(meter, [200, 400, 600] * 16)


def write_zip(path, files):
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path


def write_workbook(path, sheets):
    with pd.ExcelWriter(path) as writer:
        for name, sheet in sheets.items():
            sheet.to_excel(writer, sheet_name=name, index=False)
    return path


@pytest.mark.parametrize("kind", ["csv", "json", "xlsx", "xml"])
def test_a_zip_with_one_usable_file(tmp_path, kind):
    contents = {
        "csv": TABLE.to_csv(index=False),
        "json": json.dumps(RECORDS),
        "xlsx": write_workbook(tmp_path / "a.xlsx", {"a": TABLE}).read_bytes(),
        "xml": feed(series(HOME_WH)),
    }
    others = {
        "readme.txt": "Thank you for your download.\nCall 0800 123 456 with any questions.\n",
        "copy.html": TABLE.to_html(),
        "manifest.json": '{"version": 2}',
        "account.csv": "number,rate\n1234,0.25\n1235,0.31\n",
        "__MACOSX/._usage.csv": "\0\5\26\7",
    }
    path = write_zip(tmp_path / "a.zip", others | {f"data/usage.{kind}": contents[kind]})
    assert_is_the_home(path)
    np.testing.assert_allclose(read_power_or_capture(path), HOME_WH)


def test_a_zip_of_two_meters_is_refused_and_its_files_read(tmp_path):
    other = TABLE.assign(power_w=HOME_WH[::-1])
    files = {"a.csv": TABLE.to_csv(index=False), "b.csv": other.to_csv(index=False)}
    with pytest.raises(WattprintError, match=r"2 files of readings.*unpack"):
        read_meter(write_zip(tmp_path / "a.zip", files))
    with zipfile.ZipFile(tmp_path / "a.zip") as archive:
        assert_is_the_home(archive.extract("a.csv", tmp_path))


def energy_sheet(period, energy_wh=HOME_WH):
    energy = pd.Series(energy_wh, STARTS.tz_localize(None), name="Usage (Wh)")
    return energy.resample(period).sum().rename_axis("Start").reset_index()


def test_a_workbook_of_one_meter_at_several_periods(tmp_path):
    sheets = {
        "About": pd.DataFrame({"Account": ["A. Customer"], "Number": [12]}),
        "Days": energy_sheet("D"),
        "Hours": energy_sheet("h"),
        "Blocks": energy_sheet("2h"),
    }
    path = write_workbook(tmp_path / "a.xlsx", sheets)
    assert_is_the_home(path)
    assert "from 'Hours', and not" in " ".join(inspect_meter(path)["assumptions"])


def test_sheets_that_follow_on_are_joined(tmp_path):
    hours = energy_sheet("h")
    assert_is_the_home(write_workbook(tmp_path / "a.xlsx", {"b": hours[40:], "a": hours[:40]}))


@pytest.mark.parametrize("period", ["h", "4h"])
def test_sheets_of_two_meters_are_refused_and_read_apart(tmp_path, period):
    sheets = {"Flat": energy_sheet("h"), "Shop": energy_sheet(period, 3 * HOME_WH)}
    with pytest.raises(WattprintError, match="sheets 'Flat' and 'Shop'; save each"):
        read_meter(write_workbook(tmp_path / "a.xlsx", sheets))
    assert_is_the_home(write_workbook(tmp_path / "a.xlsx", {"Flat": sheets["Flat"]}))


def series(values, *, step_s=3600, first_s=SECONDS[0], point=0, **kind):
    readings = "".join(
        f"<e:IntervalReading><e:timePeriod><e:duration>{step_s}</e:duration><e:start>"
        f"{first_s + row * step_s}</e:start></e:timePeriod><e:value>{value:.0f}</e:value>"
        "</e:IntervalReading>"
        for row, value in enumerate(values)
    )
    about = "".join(f"<e:{tag}>{value}</e:{tag}>" for tag, value in ({"uom": 72} | kind).items())
    return point, about, readings


def feed(*all_series):
    entries = ""
    for number, (point, about, readings) in enumerate(all_series):
        own = f"UsagePoint/{point}/MeterReading/{number}"
        entries += (
            f'<entry><link rel="self" href="{own}"/><link rel="related" href="Type/{number}"/>'
            f'<content><e:MeterReading/></content></entry><entry><link rel="self" '
            f'href="Type/{number}"/><content><e:ReadingType>{about}</e:ReadingType></content>'
            f'</entry><entry><link rel="up" href="{own}/IntervalBlock"/><content>'
            f"<e:IntervalBlock>{readings}</e:IntervalBlock></content></entry>"
        )
    spaces = 'xmlns="http://www.w3.org/2005/Atom" xmlns:e="http://naesb.org/espi"'
    return f"<feed {spaces}>{entries}</feed>"


DAYS_WH = HOME_WH.reshape(2, 24).sum(axis=1)
REGISTER_WH = 9e6 + np.cumsum(np.r_[0, HOME_WH])
FEEDS = {
    "days first": [series(DAYS_WH, step_s=86_400), series(HOME_WH)],
    "days at another point": [series(DAYS_WH, step_s=86_400, point=1), series(HOME_WH)],
    "register first": [
        series(REGISTER_WH[24::24], step_s=86_400, accumulationBehaviour=1),
        series(HOME_WH, accumulationBehaviour=4),
    ],
    "register alone": [series(REGISTER_WH, first_s=SECONDS[0] - 3600, accumulationBehaviour=3)],
    "register unmarked": [series(REGISTER_WH, first_s=SECONDS[0] - 3600)],
    "marked as a register": [series(HOME_WH, accumulationBehaviour=1)],
    "a series a day": [series(HOME_WH[:24]), series(HOME_WH[24:], first_s=SECONDS[24])],
    "gas in watt-hours": [series(3 * HOME_WH, commodity=7, point=1), series(HOME_WH)],
}


@pytest.mark.parametrize("kind", FEEDS)
def test_a_feed_with_more_than_one_kind_of_reading(tmp_path, kind):
    (tmp_path / "a.xml").write_text(feed(*FEEDS[kind]))
    assert_is_the_home(tmp_path / "a.xml")


def test_a_feed_of_two_meters_needs_a_choice(tmp_path):
    (tmp_path / "a.xml").write_text(feed(series(HOME_WH), series(2 * HOME_WH, point=1)))
    with pytest.raises(WattprintError, match="column"):
        read_meter(tmp_path / "a.xml")
    assert_is_the_home(tmp_path / "a.xml", column="import")


def test_a_feed_without_types_or_durations(tmp_path):
    readings = "".join(
        f"<IntervalReading><timePeriod><start>{start_s}</start></timePeriod>"
        f"<value>{wh / 1000}</value></IntervalReading>"
        for start_s, wh in zip(SECONDS, HOME_WH, strict=True)
    )
    path = tmp_path / "a.xml"
    path.write_text(f'<IntervalBlock xmlns="http://naesb.org/espi">{readings}</IntervalBlock>')
    with pytest.raises(WattprintError, match="does not say its unit"):
        read_meter(path)
    assert_is_the_home(path, unit="kWh")
    stated = "<interval><unitOfMeasure>kWH</unitOfMeasure></interval><IntervalReading>"
    path.write_text(path.read_text().replace("<IntervalReading>", stated, 1))
    assert_is_the_home(path)


def write_blocks(path, *blocks_wh):
    lines = []
    for block_wh in blocks_wh:
        lines += ["=====", "Detailed Usage", "Energy consumption time period,Usage(kWh),Events"]
        lines += [
            f" {start:%Y-%m-%d %H:%M} to {start + STARTS.freq:%Y-%m-%d %H:%M},{wh / 1000:.3f},,"
            for start, wh in zip(STARTS, block_wh, strict=True)
        ]
    path.write_text("\n".join(lines))
    return path


@pytest.mark.parametrize(
    "blocks_wh",
    [
        (-SENT_WH, TAKEN_WH, TAKEN_WH - SENT_WH),
        (TAKEN_WH - SENT_WH, SENT_WH, TAKEN_WH),
        (TAKEN_WH, -SENT_WH),
    ],
)
def test_blocks_of_one_title_are_told_apart_by_signs_and_sums(tmp_path, blocks_wh):
    assert_is_the_solar_home(write_blocks(tmp_path / "a.csv", *blocks_wh))


def test_blocks_that_may_be_two_meters_need_a_choice(tmp_path):
    path = write_blocks(tmp_path / "a.csv", SENT_WH, TAKEN_WH)
    with pytest.raises(WattprintError, match="'block 1', 'block 2'"):
        read_meter(path)
    assert_is_the_solar_home(path, column="block 2", export="block 1")


def write_dashboard(path, *rows):
    stamps = [f"{start:%Y-%m-%dT%H:%M:%S}.000Z" for start in STARTS]
    lines = [",".join(["entity_id,type,unit", *stamps])]
    for about, values_wh in rows:
        lines.append(
            ",".join([about, *("" if np.isnan(wh) else str(wh / 1000) for wh in values_wh)])
        )
    path.write_text("\n".join(lines))
    return path


def test_the_energy_dashboards_download(tmp_path):
    by_day = (STARTS.hour >= 7) & (STARTS.hour < 22)
    charged_wh = np.minimum(SENT_WH, 300)
    discharged_wh = np.minimum(TAKEN_WH, 100)
    taken_wh = TAKEN_WH - discharged_wh
    path = write_dashboard(
        tmp_path / "energy.csv",
        ("sensor.t1,grid_consumption,kWh", np.where(by_day, taken_wh, np.nan)),
        ("sensor.t2,grid_consumption,kWh", np.where(by_day, 0, taken_wh)),
        ("sensor.t1_cost,grid_consumption_cost,EUR", 0.3 * taken_wh),
        ("sensor.out,grid_return,kWh", SENT_WH - charged_wh),
        ("sensor.a,battery_in,kWh", charged_wh),
        ("sensor.b,battery_out,kWh", discharged_wh),
        ("sensor.roof,solar_production,kWh", SUN_WH),
        ("sensor.boiler,gas_consumption,kWh", 5 * HOME_WH),
        ("sensor.shed,device_consumption,kWh", HOME_WH / 4),
        (",calculated_total_consumption,kWh", HOME_WH),
    )
    assert_is_the_home(path)
    np.testing.assert_allclose(read_flows(path)["import_w"], taken_wh, atol=1e-6)
    np.testing.assert_allclose(read_meter(path, column="sensor.shed"), HOME_WH / 4)
    np.testing.assert_allclose(read_power_or_capture(path), HOME_WH)


def test_a_dashboards_unknown_flow_is_never_dropped(tmp_path):
    grid = ("sensor.in,grid_consumption,kWh", HOME_WH)
    with pytest.raises(WattprintError, match="unknown type 'wind'; remove that row"):
        read_meter(write_dashboard(tmp_path / "energy.csv", grid, ("sensor.a,wind,kWh", SUN_WH)))
    assert_is_the_home(write_dashboard(tmp_path / "energy.csv", grid))


def test_a_dashboard_without_the_grid_needs_a_choice(tmp_path):
    path = write_dashboard(tmp_path / "energy.csv", ("sensor.flat,device_consumption,kWh", HOME_WH))
    with pytest.raises(WattprintError, match=r"no row of electricity from the grid.*'sensor.flat'"):
        read_meter(path)
    assert_is_the_home(path, column="sensor.flat")


@pytest.mark.parametrize("code", ["1-0:{}.8.0*255 (Wh)", "{}.8.1 (Wh)", "Wh 1-1:{}.29.0"])
def test_a_header_of_obis_codes(tmp_path, code):
    columns = {"time": STAMPS, code.format(1): TAKEN_WH, code.format(2): SENT_WH, "32.7.0": 230}
    pd.DataFrame(columns).to_csv(tmp_path / "a.csv", index=False)
    assert_is_the_solar_home(tmp_path / "a.csv")
