import numpy as np
import pandas as pd
import pytest

from wattprint import WattprintError, read_meter

INDEX = pd.date_range("2024-02-13 22:00", periods=400, freq="37s", tz="UTC", unit="us")
WATTS = np.random.default_rng(0).uniform(80, 3500, 400).round(1)


def text(stamp="%Y-%m-%d %H:%M:%S", number="{:.1f}", header="time,power_w", sep=",", index=INDEX):
    stamps = [stamp(t) if callable(stamp) else t.strftime(stamp) for t in index]
    numbers = [number(w) if callable(number) else number.format(w) for w in WATTS]
    rows = [f"{t}{sep}{w}" for t, w in zip(stamps, numbers, strict=False)]
    return "\n".join([header.replace(",", sep), *rows]) + "\n"


def european(watts):
    return f"{watts:,.1f}".translate(str.maketrans(",.", ".,"))


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        path = tmp_path / "meter.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_meter(path, **options)

    return read


def assert_is_the_series(meter):
    assert meter.index.tolist() == INDEX.tolist()
    np.testing.assert_allclose(meter, WATTS)


STAMPS = {
    "iso": "%Y-%m-%dT%H:%M:%S",
    "zulu": "%Y-%m-%dT%H:%M:%S.000Z",
    "named utc": "%Y-%m-%d %H:%M:%S UTC",
    "offset": lambda t: t.tz_convert("Asia/Kolkata").isoformat(),
    "slashes": "%Y/%m/%d %H:%M:%S",
    "day first": "%d/%m/%Y %H:%M:%S",
    "dots": "%d.%m.%y %H:%M:%S",
    "month first": lambda t: f"{t.month}/{t.day}/{t.year} {t:%I:%M:%S %p}",
    "month name": "%d-%b-%Y %H:%M:%S",
    "month name first": '"%B %d, %Y %H:%M:%S"',
    "compact": "%Y%m%d%H%M%S",
    "basic iso": "%Y%m%dT%H%M%SZ",
    "epoch": lambda t: int(t.timestamp()),
    "epoch ms": lambda t: int(t.timestamp() * 1000),
    "spreadsheet": lambda t: f"{t.timestamp() / 86400 + 25569:.8f}",
}
LAYOUTS = {
    "tabs": text(sep="\t"),
    "pipes": text(sep="|"),
    "comma and space": text(sep=", "),
    "decimal comma": text(sep=";", number=lambda w: str(w).replace(".", ",")),
    "grouped with dots": text(sep=";", number=european),
    "grouped with commas": text(number='"{:,.1f}"'),
    "unit in cells": text(
        header="time,reading", number=lambda w: f"{w} W" if w < 1000 else f"{w / 1000} kW"
    ),
    "kilowatts": text(header="Time,Power (kW)", number=lambda w: w / 1000),
    "unit run on": text(header="time,powerkW", number=lambda w: w / 1000),
    "unit spaced": text(header="time,Power K W", number=lambda w: w / 1000),
    "beside a duration": text(header="time,duration,power_w", number="00:00:37,{:.1f}"),
    "capitals": text(header="TIMESTAMP,AGGREGATE"),
    "no unit but large": text(header="time,power"),
    "units row": text(header="time,power\n,kW", number=lambda w: w / 1000),
    "title": "Meter export\nAccount,12345\nMade,2024-03-01 10:00\n\n" + text(),
    "padded title": "Meter export,\n,\n" + text(),
    "blank rows": text().replace("0\n", "0\n\n,\n  \n"),
    "footer": text() + "Total,123456\nEnd of report\n",
    "header again": text().replace("\n2024-02-14 00:00:15", "\ntime,power_w\n2024-02-14 00:00:15"),
    "windows": b"\xef\xbb\xbf" + text().replace("\n", "\r\n").encode(),
    "utf-16": text(sep="\t").encode("utf-16"),
    "latin-1": ("Zählerstände für März\n" + text()).encode("latin-1"),
    "trailing separator": text().replace("\n", ",\n"),
    "date and time apart": text(stamp="%d/%m/%Y,%H:%M:%S", header="Date,Time,power_w"),
    "other quantities": text(header="time,voltage,power_w,reactive power", number="230,{:.1f},5"),
    "beside sub-meters": text(header="time,kettle,aggregate", number="0,{:.1f}"),
    "newest first": "\n".join(["time,power_w", *text().splitlines()[:0:-1]]),
    "repeated rows": text() + text().split("\n", 1)[1],
}


@pytest.mark.parametrize("spelling", STAMPS)
def test_stamps_in_any_spelling(read, spelling):
    assert_is_the_series(read(text(STAMPS[spelling])))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_files_as_people_save_them(read, layout):
    assert_is_the_series(read(LAYOUTS[layout]))


@pytest.mark.parametrize("seed", range(25))
def test_random_mixtures_of_spellings(read, seed):
    rng = np.random.default_rng(seed)
    stamp = list(STAMPS.values())[rng.integers(len(STAMPS))]
    sep = ",;\t"[rng.integers(3)]
    number = european if sep != "," and rng.random() < 0.5 else "{:.1f}"
    header, *rows = text(stamp, number, sep=sep).splitlines()
    lines = ["My meter"] * rng.integers(2) + [header, *rng.permutation([*rows, "", ""])]
    content = ["\n", "\r\n"][rng.integers(2)].join(lines)
    assert_is_the_series(read(content.encode(["utf-8", "utf-8-sig", "utf-16"][rng.integers(3)])))


@pytest.mark.parametrize("as_index", [True, False])
def test_parquet(tmp_path, as_index):
    table = pd.DataFrame({"power_kw": WATTS / 1000}, INDEX.tz_convert("Europe/Paris"))
    (table if as_index else table.reset_index()).to_parquet(tmp_path / "meter.parquet")
    meter = read_meter(tmp_path / "meter.parquet")
    assert_is_the_series(meter)
    assert str(meter.index.tz) == "Europe/Paris"


def test_no_header_needs_a_unit(read):
    content = text().split("\n", 1)[1]
    with pytest.raises(WattprintError, match='unit="W"'):
        read(content)
    assert_is_the_series(read(content, unit="W"))


@pytest.mark.parametrize("mark", [",", "."])
def test_whole_watts_with_grouped_thousands(read, mark):
    meter = read(text(sep=";", number=lambda w: f"{int(w):,}".replace(",", mark)))
    assert meter.tolist() == WATTS.astype(int).tolist()


def test_words_for_missing_are_gaps(read):
    lines = text().splitlines()
    for row, word in zip((1, 5, 9), ("unavailable", "", "N/A"), strict=True):
        lines[row] = f"{lines[row].split(',')[0]},{word}"
    meter = read("\n".join(lines))
    assert np.flatnonzero(meter.isna()).tolist() == [0, 4, 8]


def test_phases_are_summed_on_request(read):
    content = text(header="time,L1 (kW),L2 (W)", number=lambda w: f"{w / 4000},{0.75 * w}")
    assert_is_the_series(read(content, column="l1+l2"))


@pytest.mark.parametrize("zone", ["UTC", "Asia/Tokyo"])
def test_a_zone_in_the_header_says_how_stamps_are_written(read, zone):
    meter = read(
        text(header=f"Time ({zone}),power_w", index=INDEX.tz_convert(zone)), tz="America/Denver"
    )
    assert_is_the_series(meter)
    assert str(meter.index.tz) == "America/Denver"


def test_end_stamps_move_to_the_start(read):
    assert_is_the_series(read(text(index=INDEX + pd.Timedelta(seconds=37)), stamp="end"))


def test_resampling_averages(read):
    meter = read(text(index=pd.date_range("2024-01-01", periods=400, freq="15s")), period_s=60)
    np.testing.assert_allclose(meter, WATTS.reshape(-1, 4).mean(axis=1), rtol=1e-6)


def test_date_order_follows_from_days_that_run_on(read):
    index = pd.date_range("2024-02-01 22:00", periods=400, freq="1min", tz="UTC")
    for spelling in ("%d/%m/%Y %H:%M", "%m/%d/%Y %H:%M"):
        assert (read(text(spelling, index=index)).index == index).all()


def test_one_ambiguous_date_needs_the_option(read):
    content = text("%d/%m/%Y %H:%M", index=pd.date_range("2024-02-01", periods=400, freq="1min"))
    with pytest.raises(WattprintError, match=r"'01/02/2024' at line 2 .* date_order="):
        read(content)
    assert read(content, date_order="mdy").index[0] == pd.Timestamp("2024-01-02", tz="UTC")


@pytest.mark.parametrize("start", ["2024-03-30 22:00", "2024-10-26 22:00"])
@pytest.mark.parametrize("order", ["as lived", "newest first", "sorted"])
def test_local_stamps_across_clock_changes(read, start, order):
    index = pd.date_range(start, periods=400, freq="1min", tz="Europe/Berlin")
    header, *rows = text(index=index).splitlines()
    rows = {
        "as lived": rows,
        "newest first": rows[::-1],
        "sorted": sorted(rows, key=lambda r: r[:19]),
    }[order]
    meter = read("\n".join([header, *rows]), tz="Europe/Berlin")
    assert (meter.index == index).all()
    np.testing.assert_allclose(meter, WATTS)


def test_offsets_that_change_keep_the_files_clock(read):
    index = pd.date_range("2024-11-02 22:00", periods=400, freq="1min", tz="America/Chicago")
    meter = read(text(lambda t: t.isoformat(), index=index))
    assert [t.isoformat() for t in meter.index] == [t.isoformat() for t in index]


def test_several_files_are_joined(tmp_path):
    header, *rows = text().splitlines()
    for name, part in (("late.csv", rows[150:]), ("early.csv", rows[:200])):
        (tmp_path / name).write_text("\n".join([header, *part]))
    assert_is_the_series(read_meter([tmp_path / "late.csv", tmp_path / "early.csv"]))
    (tmp_path / "phase.csv").write_text(text(number="{:.0f}1"))
    with pytest.raises(WattprintError, match="different readings"):
        read_meter([tmp_path / "late.csv", tmp_path / "phase.csv"])


AUTUMN = pd.date_range("2024-10-26 22:00", periods=400, freq="1min", tz="Europe/London")
SPRING = pd.date_range("2024-03-30 22:00", periods=400, freq="1min")
REFUSALS = {
    "empty": ("", {}, "no table"),
    "header only": ("time,power_w\n", {}, "no table"),
    "binary": (bytes(range(256)) * 20, {}, "no table|damaged"),
    "cut in a stamp": (text()[:-15], {}, "line 401 .* cut short"),
    "cut parquet": (b"PAR1" + bytes(100), {}, "damaged"),
    "no time": (text(stamp=lambda t: 230, header="volts,power_w"), {}, "no time column"),
    "elapsed time": (text(stamp=lambda t: t.second), {}, "does not hold times"),
    "no power": (text(header="time,voltage"), {}, "no power column"),
    "no unit": (text(header="time,power", number=lambda w: w / 1000), {}, 'unit="W"'),
    "energy without a unit": (text(header="time,energy"), {}, 'unit="kWh" or Wh'),
    "two candidates": (
        text(header="time,shed_w,attic_w", number="1,{}"),
        {},
        "`column` .*'shed_w', 'attic_w'",
    ),
    "consumption beside an appliance": (
        text(header="time,consumption,heater_w", number="0.5,{}"),
        {},
        'unit="W"',
    ),
    "phases": (text(header="time,power,power_2", number="900,{}"), {}, "L1.L2"),
    "milliwatts": (text(header="time,power_mW"), {}, 'unit="W"'),
    "counter": (
        text(header="time,state", stamp=lambda t: f"{t},{t.timestamp() / 1e6}", number=""),
        {"unit": "W"},
        "counter",
    ),
    "stacked phases": (
        text(header="time,l,power_w", number="1,{}") + text(header="", number="2,{}"),
        {},
        "mixes 2|several",
    ),
    "stacked names": (
        text(header="time,name,power_w", number="a,{}") + text(header="", number="b,{}"),
        {},
        "mixes 2",
    ),
    "wrong column": (text(), {"column": "mains"}, "no column .* 'mains'"),
    "two meters": (
        text(header="time,power_w,entity_id", number=lambda w: f"{w},s.{'ab'[int(w > 900)]}"),
        {},
        "mixes 2",
    ),
    "word for a number": (text().replace(f",{WATTS[9]}\n", ",oops\n"), {}, "'oops' .* line 11"),
    "comma either way": (
        text(sep=";", number=lambda w: f"{1000 + int(w):,}"),
        {},
        "decimals or thousands",
    ),
    "bad dates": (text().replace("2024-02-14 00:0", "2024-02-31 00:0"), {}, "2024-02-31"),
    "bad times": (text().replace("2024-02-14 00:0", "2024-02-14 31:0"), {}, "31:00.* time of day"),
    "autumn without zone": (text(index=AUTUMN), {}, "goes back an hour .* `tz`"),
    "skipped hour": (text(index=SPRING), {"tz": "Europe/London"}, "skipped"),
    "unknown zone": (text(), {"tz": "Mars/Olympus"}, "not a time zone"),
    "unknown unit": (text(), {"unit": "hp"}, "`unit` cannot be"),
}


@pytest.mark.parametrize("case", REFUSALS)
def test_what_cannot_be_read_rightly_is_refused_with_its_cause(read, case):
    content, options, cause = REFUSALS[case]
    with pytest.raises(WattprintError, match=cause):
        read(content, **options)


@pytest.mark.parametrize(("heading", "late"), [("Start", 0), ("interval_end", 1)])
def test_a_spreadsheets_day_numbers_under_an_intervals_edge(tmp_path, heading, late):
    rows = [f"{45382 + (slot + late) / 48:.10f},{0.1 * (1 + slot % 3):.1f}" for slot in range(48)]
    (tmp_path / "a.csv").write_text("\n".join([f"{heading},Consumption (kWh)", *rows]))
    meter = read_meter(tmp_path / "a.csv", tz="UTC")
    assert meter.index[1] == pd.Timestamp("2024-03-31 00:30Z")
    assert meter.iloc[:3].tolist() == pytest.approx([200, 400, 600])
