"""Files that the release wrote open whole, and answer as they did. See ``released/write.py``."""

import hashlib
import json
import shutil
from contextlib import closing
from dataclasses import asdict
from pathlib import Path

import pandas as pd
import pytest

import wattprint
from wattprint.disaggregation.inputs.appliances import LARGE
from wattprint.live.monitor import Monitor
from wattprint.live.store import Store

RELEASED = Path(__file__).with_name("released")
REST = ("always_on", "unexplained")
RECORD = json.loads((RELEASED / "record.json").read_text())
ZONE = "Europe/London"
FHMM = RELEASED / "disaggregate-fhmm.wattprint"


def each_model(job=""):
    return pytest.mark.parametrize("name", [name for name in RECORD["models"] if job in name])


def path_of(name):
    return RELEASED / f"{name}.wattprint"


def digest(content):
    return hashlib.sha256(content).hexdigest()


def assert_holds(found, recorded, rel=0.01):
    """Everything recorded is there, with numbers that are near. More may have been added."""
    if isinstance(recorded, dict):
        for key, value in recorded.items():
            assert_holds(found[key], value, rel)
    elif isinstance(recorded, list):
        for one, other in zip(found, recorded, strict=True):
            assert_holds(one, other, rel)
    elif isinstance(recorded, float):
        assert found == pytest.approx(recorded, rel=rel, abs=rel / 10)
    else:
        assert found == recorded


@pytest.fixture(scope="module")
def meter():
    return wattprint.read_meter(RELEASED / "meters" / "a.csv", tz=ZONE)


@each_model()
def test_a_model_opens_whole_and_may_be_trained_over(name, tmp_path):
    path = shutil.copy(path_of(name), tmp_path)
    recorded = RECORD["models"][name]
    for _ in ("as released", "as saved again"):
        model = wattprint.load_model(path)
        assert digest(json.dumps(asdict(model.card)).encode()) == recorded["card"]
        assert (model.graph and digest(model.graph)) == recorded["graph"]
        assert recorded["arrays"] == {
            key: [array.dtype.str, list(array.shape), digest(array.tobytes())]
            for key, array in model.arrays.items()
        }
        model.save(path)


@each_model("disaggregate")
def test_a_disaggregator_gives_the_same_daily_power(name, meter):
    power = wattprint.disaggregate(meter, model=path_of(name)).power
    for part, daily_w in without_rest(RECORD["models"][name]["answer"]).items():
        found_w = power[part].resample("D").mean().tolist()
        # Unnamed loads, which take a watt or so from the appliances, are found in another way.
        assert found_w == pytest.approx(daily_w, rel=0.02, abs=1)


@each_model("identify")
def test_an_identifier_gives_the_same_labels(name):
    capture = wattprint.read_capture(RELEASED / "capture.npz")
    found = wattprint.identify(capture, model=path_of(name))
    assert_holds(found.to_dict("list"), RECORD["models"][name]["answer"])


@each_model("classify")
def test_a_classifier_gives_the_same_labels_to_curves_and_customers(name):
    curves = wattprint.read_curves(RELEASED / "curves.csv", group="customer_id")
    by_curve = wattprint.classify(curves, path_of(name))
    by_customer = wattprint.classify(curves, path_of(name), group="customer_id")
    found = pd.concat([by_curve, by_customer])
    assert_holds(found.to_dict("list"), RECORD["models"][name]["answer"])


def test_a_network_keeps_its_weights_when_it_is_fine_tuned(meter):
    minute = meter.index.hour * 60 + meter.index.minute
    kiln_w = 4300.0 * ((minute % 720 >= 130) & (minute % 720 < 170))
    home = pd.DataFrame({"aggregate": meter, "kiln": kiln_w})
    tuned = wattprint.train_disaggregator(
        home, start_from=path_of("disaggregate-unet"), steps=1, learning_rate=1e-9, validate=False
    )
    found_w = wattprint.disaggregate(meter, model=tuned).power["kiln"]
    assert found_w.mean() == pytest.approx(kiln_w.mean(), rel=0.1)


def without_rest(entries):
    return {key: value for key, value in entries.items() if key not in REST}


def test_a_home_file_gives_the_same_parts_and_bill(meter):
    breakdown = wattprint.disaggregate(meter, model=FHMM, home=RELEASED / "home.toml")
    recorded = RECORD["home"]["summary"]
    # Names are no longer guessed, and the key stays as null.
    parts = {
        name: part | {"guess": None} if "guess" in part else part
        for name, part in recorded["appliances"].items()
    }
    summary = wattprint.summarise(breakdown)
    # The always-on load is found in another way, so only its sum with the rest is as it was.
    assert sum(summary[name]["cost"] for name in REST) == pytest.approx(
        sum(recorded[name]["cost"] for name in REST), rel=0.02
    )
    assert_holds(summary, without_rest(recorded) | {"appliances": parts}, rel=0.02)


def test_a_home_file_opens_whole():
    home = wattprint.read_home(RELEASED / "home.toml")
    recorded = RECORD["home"]["read"]
    assert home.timezone == recorded["timezone"]
    assert list(home.lacks) == recorded["lacks"]
    assert home.find_loads == recorded["find_loads"]
    assert [asdict(load) for load in home.loads] == recorded["loads"]
    assert_holds(asdict(home.tariff), recorded["tariff"], rel=0)


def test_watch_goes_on_from_its_counters_profile_and_readings(meter, tmp_path):
    recorded = RECORD["watch"]
    with closing(Store(Path(shutil.copy(RELEASED / "watch.db", tmp_path)))) as store:
        assert_holds(asdict(store.profile()), recorded["profile"], rel=0)
        loads = [load["name"] for load in recorded["profile"]["loads"]]
        assert {"kettle", "always_on", *loads} < set(store.announced())
        stored = [(stamp.timestamp(), power_w) for stamp, power_w in meter.iloc[-1500:].items()]
        assert list(store.readings(0)) == stored

        monitor = Monitor(store, wattprint.load_model(), wattprint.read_home(None))
        assert monitor.stream.energy_kwh == recorded["energy_kwh"]
        # A day with nothing on settles the stored readings, each exactly once.
        for minute in range(1, 1440):
            monitor.add(stored[-1][0] + 60 * minute, 0.0)
        total_kwh = sum(power_w for _, power_w in stored) / 60_000
        assert monitor.stream.energy_kwh["aggregate"] == pytest.approx(total_kwh, rel=0.002)
        # An unnamed load keeps its counter, though its runs may now go to a part with a name.
        gained_kwh = pd.Series(monitor.energy_kwh).sub(
            pd.Series(recorded["energy_kwh"]), fill_value=0
        )
        assert (gained_kwh >= 0).all()
        assert gained_kwh[[*loads, *LARGE]].sum() > 3


def test_a_fleets_progress_opens_whole(tmp_path):
    from wattprint.fleet.progress import ProgressStore
    from wattprint.fleet.work import Outcome

    path = Path(shutil.copy(RELEASED / "fleet" / "progress.sqlite", tmp_path))
    with closing(ProgressStore(path)) as progress:
        assert len(progress.fingerprints()) == 2
        progress.record([Outcome("a"), Outcome("b")])
        rows = [{"meter": name, **row} for name, own in progress.results() for row in own.rows]
    written = pd.read_parquet(RELEASED / "fleet" / "summary.parquet")
    pd.testing.assert_frame_equal(
        pd.DataFrame(rows).reindex(columns=written.columns).astype(written.dtypes).fillna(pd.NA),
        written.fillna(pd.NA),
    )


def test_a_fleets_folder_can_be_used_again(tmp_path):
    out = shutil.copytree(RELEASED / "fleet", tmp_path / "fleet")
    summary = wattprint.disaggregate_fleet(
        RELEASED / "meters", out, model=FHMM, tz=ZONE, price=0.3, workers=1
    )
    recorded = {key: value for key, value in RECORD["fleet"].items() if key != "unchanged"}
    assert_holds(summary, recorded | {"parts": without_rest(recorded["parts"])}, rel=0.02)
