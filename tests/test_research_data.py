import pickle

import h5py
import hdf5plugin
import numpy as np
import pandas as pd
import pytest

import wattprint
from wattprint import WattprintError, read_homes
from wattprint.io.datasets.pickled_literals import read_literals

SECONDS = 1_400_000_400 + np.arange(0, 600, 3)


def test_a_labelled_folder_sums_its_mains_and_aligns_its_channels(tmp_path):
    house = tmp_path / "house_7"
    house.mkdir()
    (house / "labels.dat").write_text("1 mains\n2 mains\n3 oven\n4 oven\n5 unplugged\n6 lamp\n")
    for number, watts in ((1, 100), (2, 50), (3, 7), (4, 8), (6, 1)):
        (house / f"channel_{number}.dat").write_text(
            "".join(f"{s + number % 2} {watts}\n" for s in SECONDS)
        )
    table = read_homes(tmp_path, names={"house_7:6": "light"})["house_7"]
    assert table.iloc[5].to_dict() == {"aggregate": 150, "oven": 7, "oven_2": 8, "light": 1}
    assert table.index[0] == pd.Timestamp(SECONDS[0], unit="s", tz="UTC")

    (house / "channel_3.dat").write_text("rubbish")
    with pytest.raises(WattprintError, match="Channel 3 of house_7"):
        read_homes(house)["house_7"]
    assert list(read_homes(house, keep=lambda name: name == "lamp")["house_7"]) == [
        "aggregate",
        "lamp",
    ]


def test_eco_days_with_missing_seconds(tmp_path):
    (tmp_path / "04_doc.txt").write_text("01: Coffee machine (no. days: 1)\n")
    for folder, row in (("04_sm_csv/04", "200,1,2"), ("04_plugs_csv/04/01", "30")):
        (tmp_path / folder).mkdir(parents=True)
        (tmp_path / folder / "2012-07-01.csv").write_text(f"{row}\n" * 600 + "-1\n" * 60)
    table = read_homes(tmp_path)["eco_04"]
    assert (len(table), str(table.index[0])) == (100, "2012-07-01 00:00:00+00:00")
    assert table.mean().to_dict() == {"aggregate": 200, "coffee_machine": 30}


class Touch:
    """Creates a file if it is ever unpickled."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


def test_a_nilmtk_store_is_read_without_unpickling(tmp_path):
    metadata = {
        "extra": Touch(tmp_path / "touched"),
        "elec_meters": {
            1: {"site_meter": True, "disabled": True},
            2: {"submeter_of": 0},
            3: {"site_meter": True},
        },
        "appliances": [{"type": "dish washer", "meters": [2]}],
    }
    with h5py.File(tmp_path / "set.h5", "w") as store:
        building = store.create_group("building3")
        building.attrs["metadata"] = np.bytes_(pickle.dumps(metadata, 0))
        for number in (1, 2, 3):
            rows = np.zeros(len(SECONDS), [("index", "i8"), ("values_block_0", "f4", 2)])
            rows["index"], rows["values_block_0"] = SECONDS * 10**9, (999, 100 * number)
            table = building.create_dataset(
                f"elec/meter{number}/table", data=rows, **hdf5plugin.Blosc()
            )
            table.attrs["index_kind"] = np.bytes_(b"datetime64")
            table.attrs["values_block_0_kind"] = np.bytes_(
                pickle.dumps([("power", "apparent"), ("power", "active")], 0)
            )
    table = read_homes(tmp_path / "set.h5")["set_building3"]
    assert table.mean().to_dict() == {"aggregate": 300, "dish_washer": 200}
    assert not (tmp_path / "touched").exists()


@pytest.mark.parametrize("protocol", range(6))
def test_literals_are_read_from_every_pickle_protocol(protocol):
    rng = np.random.default_rng(protocol)

    def value(depth):
        kind = rng.integers(3 if depth else 0, 7) if depth < 4 else rng.integers(4)
        if kind < 4:
            return [None, bool(rng.integers(2)), "näme", float(rng.normal())][kind]
        items = [value(depth + 1) for _ in range(rng.integers(5))]
        return [items, tuple(items), dict(enumerate(items))][kind - 4]

    for _ in range(30):
        shared = value(1)
        data = {"twice": [shared, shared], "when": pd.Timestamp("2020-01-01"), "rest": value(0)}
        assert read_literals(pickle.dumps(data, protocol)) == {**data, "when": None}


def test_refit_columns_take_the_users_names(shared):
    names = {"Appliance1": "fridge", "House_1:Appliance2": "freezer"}
    homes = read_homes(shared / "formats/research/refit", names=names)
    assert homes["House_1"].iloc[0].to_dict() == {"aggregate": 523, "fridge": 74, "freezer": 0}
    assert homes["House_1"].index[0].timestamp() == 1381323977
    assert list(homes["House_2"]) == ["aggregate", "fridge"]


def test_published_samples(shared):
    folder = shared / "formats" / "research"
    redd = read_homes(folder / "redd")["house_5"]
    raw = pd.read_csv(folder / "redd/house_5/channel_18.dat", sep=" ", header=None)
    assert redd["refrigerator"].mean() == pytest.approx(raw[1].mean(), rel=0.03)
    assert list(read_homes(folder / "ukdale")) == ["house_2"]
    assert list(read_homes(folder / "eco")["eco_01"]) == ["aggregate", "fridge", "dryer"]
    with h5py.File(folder / "nilmtk/random.h5") as store:
        active_w = store["building1/elec/meter1/table"][:6]["values_block_0"][:, 0]
    table = read_homes(folder / "nilmtk/random.h5")["random_building1"]
    assert table["aggregate"].iloc[0] == pytest.approx(active_w.mean())


def test_a_home_without_mains_trains_but_is_never_scored(shared):
    homes = read_homes(shared / "formats/research/redd")
    with pytest.warns(UserWarning, match="sum of its sub-meters"):
        model = wattprint.train_disaggregator(homes, method="mean", appliances=["fridge"])
    assert model.card.scores == {}
    with pytest.raises(WattprintError, match="no mains"):
        wattprint.evaluate(homes, [model])


def test_sub_meters_follow_the_meters_unit_and_other_quantities_are_ignored(tmp_path):
    rows = "".join(f"{second},1.5,1.2,90,230,7\n" for second in SECONDS)
    (tmp_path / "a.csv").write_text("time,mains_kw,kettle,fridge_w,voltage,energy_kwh\n" + rows)
    assert read_homes(tmp_path)["a"].iloc[0].to_dict() == {
        "aggregate": 1500,
        "kettle": 1200,
        "fridge": 90,
    }


def test_listing_and_showing_homes_reads_none(tmp_path):
    for name in ("R&D", *range(30)):
        (tmp_path / f"{name}.csv").write_text("rubbish")
    homes = read_homes(tmp_path)
    assert "R&D" in homes
    assert repr(homes).startswith("<Homes, 31 in all: ['0', '1',")
    assert len(repr(homes)) < 80
    assert "R&amp;D" in homes._repr_html_()
