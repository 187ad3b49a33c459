"""Tables of curves, features and captures as spreadsheets and data sets' makers save them."""

import json

import numpy as np
import pandas as pd
import pytest

from wattprint import WattprintError, read_capture, read_curves, read_homes, read_meter
from wattprint.io.tables.examples import as_rows
from wattprint.io.tables.table import read_table
from wattprint.io.waveforms.plaid import list_records

HOURS = [f"h{hour:02}" for hour in range(24)]
ENDS = [f"{hour % 24:02}:00" for hour in range(1, 25)]
RANGES = [
    f"{(hour - 1) % 12 + 1}:00-{hour % 12 + 1}:00 {'PM' if 11 <= hour < 23 else 'AM'}"
    for hour in range(24)
]
ORDERS = {
    "forwards": np.arange(24),
    "backwards": np.arange(24)[::-1],
    "shuffled": np.random.default_rng(0).permutation(24),
    "from noon": np.roll(np.arange(24), 12),
}


def write_days(path, names, order):
    table = pd.DataFrame(1.0 + np.arange(72).reshape(3, 24), columns=names).iloc[:, order]
    table.insert(0, "date", ["2024-05-01", "2024-05-02", "2024-05-03"])
    table.to_csv(path, index=False)
    return path


@pytest.mark.parametrize(
    ("names", "order"),
    [
        *((names, order) for names in (HOURS, RANGES) for order in ORDERS),
        (ENDS, "forwards"),
        (ENDS, "backwards"),
        ([f"t-{lag}" for lag in range(24, 0, -1)], "forwards"),
    ],
)
def test_points_run_in_the_order_of_the_day(tmp_path, names, order):
    curves = read_curves(write_days(tmp_path / "a.csv", names, ORDERS[order]))
    assert curves.iloc[0, -24:].tolist() == list(range(1, 25))


def test_a_meters_days_backwards_and_from_noon(tmp_path):
    path = write_days(tmp_path / "a.csv", HOURS, ORDERS["backwards"])
    assert read_meter(path, unit="Wh", kind="intervals", tz="UTC").tolist() == list(range(1, 73))
    with pytest.raises(WattprintError, match="begin at 'h12'"):
        read_meter(write_days(path, HOURS, ORDERS["from noon"]), unit="Wh", tz="UTC")


def test_files_with_the_same_points_in_another_order(tmp_path):
    names = [f"t-{lag}" for lag in range(24, 0, -1)]
    paths = [write_days(tmp_path / f"{order}.csv", names, ORDERS[order]) for order in ORDERS][:2]
    curves = read_curves(paths)
    assert curves.iloc[3, -24:].tolist() == curves.iloc[0, -24:].tolist()


FEATURES = "label,p_w,q_var\nfan,32.5,-7.25\nlamp,60,-0.5\nlamp,40,-1.5\ndrill,700,120\n"
RESAVED = {
    "minus sign": FEATURES.replace("-", "\u2212"),
    "brackets": FEATURES.replace("-7.25", "(7.25)").replace("-0.5", "(0.5)"),
    "trailing minus": FEATURES.replace("-7.25", "7.25-").replace("-0.5", "0.5-"),
    "line in a label": FEATURES.replace("fan", '"fan\nbedroom"'),
    "line in a name": FEATURES.replace("label", '"label\nof load"'),
    "units": FEATURES.replace("q_var\n", "q_var\n,W,-\n"),
    "total": FEATURES + "Total,832.5,110.75\n",
    "total and mean": FEATURES + ",,\nTotal,832.5,110.75\nAverage,208.125,27.6875\n",
    "total in any language": FEATURES + "Yhteensä,832.5,110.75\n",
}


@pytest.mark.parametrize("heading", [None, "p_w"])
@pytest.mark.parametrize("form", RESAVED)
def test_features_as_a_spreadsheet_saves_them(tmp_path, form, heading):
    (tmp_path / "a.csv").write_text(RESAVED[form], "utf-8")
    rows = as_rows(read_table(tmp_path / "a.csv", heading=heading))
    assert rows["p_w"].tolist() == [32.5, 60, 40, 700]
    assert rows["q_var"].tolist() == [-7.25, -0.5, -1.5, 120]


def test_the_resaved_samples(shared):
    paths = sorted((shared / "formats/failing/resaved").glob("features_*"))
    tables = [as_rows(read_table(path)).iloc[:, 2:] for path in paths]
    for table in tables:
        assert table.shape == (30, 10)
        pd.testing.assert_frame_equal(table, tables[0])


@pytest.mark.parametrize("negative", ["({:.3f})", "{:.3f}-"])
def test_a_capture_with_an_accountants_negatives(tmp_path, negative):
    time_s = np.arange(1000) / 5000
    wave = np.sin(2 * np.pi * 50 * time_s - 1)

    def cell(value):
        return negative.format(-value) if value < 0 else f"{value:.3f}"

    rows = [f"{at},{cell(325 * one)},{cell(2 * one)}" for at, one in zip(time_s, wave, strict=True)]
    (tmp_path / "a.csv").write_text("\n".join(["time,voltage,current", *rows]))
    waves = read_capture(tmp_path / "a.csv").to_frame()
    np.testing.assert_allclose(waves["current_a"], 2 * wave, atol=0.01)


@pytest.fixture
def house(tmp_path):
    (tmp_path / "labels.dat").write_text("1 aggregate\n2 dishwaser\n")
    for name, cells in {"channel_1": "520", "channel_2": "100", "mains": "500 520 240"}.items():
        lines = [f"{1_400_000_004 + 6 * row} {cells}\n" for row in range(50)]
        (tmp_path / f"{name}.dat").write_text("".join(lines))
    return tmp_path


@pytest.mark.parametrize(
    ("column", "watts"), [(None, 520), ("1", 520), ("mains", 500), ("mains.dat", 500)]
)
def test_either_meter_of_a_house_and_a_misspelt_label(house, column, watts):
    (table,) = read_homes(house, column=column).values()
    assert table.mean().to_dict() == {"aggregate": watts, "dishwasher": 100}


def test_a_channel_that_a_house_lacks_is_refused(house):
    with pytest.raises(WattprintError, match=r"no channel '7'.*'mains' \(mains.dat\)"):
        list(read_homes(house, column="7").values())


def test_refits_flagged_rows_are_noted(tmp_path):
    rows = [f"{1_400_000_000 + 8 * row},{300 + row % 7},90,{int(row < 3)}" for row in range(50)]
    (tmp_path / "House_1.csv").write_text("\n".join(["Unix,Aggregate,Appliance1,Issues", *rows]))
    with pytest.warns(UserWarning, match="flags 3 of its 50 rows"):
        table = read_homes(tmp_path / "House_1.csv")["House_1"]
    assert list(table) == ["aggregate", "Appliance1"]


def write_plaid(folder, name, loads):
    header = {"collection_time": "2018", "sampling_frequency": "30000Hz"}
    record = {"header": header, "location": "lab", **loads}
    (folder / f"metadata_{name}.json").write_text(json.dumps({"1": record}))
    (folder / name).mkdir()
    wave = np.sin(2 * np.pi * 60 * np.arange(5000) / 30_000)
    np.savetxt(folder / name / "1.csv", np.c_[2 * wave, 170 * wave], "%.3f", ",")
    return folder / name / "1.csv"


def test_plaids_aggregated_records_are_captures_but_no_examples(tmp_path):
    mixed = write_plaid(tmp_path, "aggregated", {"appliances": [{"type": "Fan"}, {"type": "Iron"}]})
    with pytest.raises(WattprintError, match="aggregated records"):
        list_records(tmp_path)
    assert read_capture(mixed).rate_hz == 30_000
    single = write_plaid(tmp_path, "submetered", {"appliance": {"type": "Heater"}})
    assert list_records(tmp_path)[["file", "label"]].values.tolist() == [[str(single), "Heater"]]
    single.unlink()
    with pytest.raises(WattprintError, match="aggregated records"):
        list_records(tmp_path)
