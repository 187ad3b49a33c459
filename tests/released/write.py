"""Write these stored files, and record what the release read from them and answered.

It was run once, against commit d16c4ff, and uses that commit's inner modules:

    git worktree add ../release d16c4ff
    PYTHONPATH=../release/src python tests/released/write.py

Never run it with a later version, which would pin nothing. All the data is simulated, and is
stored too, since the simulators may change.
"""

# isort: skip_file

import hashlib
import json
import os
import shutil
from contextlib import closing
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pandas as pd

import wattprint
from wattprint.disaggregation.home_file import Home, read_home
from wattprint.disaggregation.learning import teaching
from wattprint.identification.examples import event_rows
from wattprint.live.monitor import Monitor
from wattprint.live.store import Store

ZONE = "Europe/London"
KINDS = ("fan", "laptop", "hair_dryer")
HOURS = np.arange(24)


def pin(name, model):
    model.save(f"{name}.wattprint")
    model = wattprint.load_model(f"{name}.wattprint")
    print(name, Path(f"{name}.wattprint").stat().st_size, flush=True)
    return {
        "card": hashlib.sha256(json.dumps(asdict(model.card)).encode()).hexdigest(),
        "graph": model.graph and hashlib.sha256(model.graph).hexdigest(),
        "arrays": {
            key: [array.dtype.str, array.shape, hashlib.sha256(array.tobytes()).hexdigest()]
            for key, array in model.arrays.items()
        },
    }


def simulated_home():
    """Four days at 1 min, with a kiln to teach, a shower to name and a pump to be found."""
    home = wattprint.simulate_home(days=4, seed=3).resample("60s").mean()
    minute = home.index.hour * 60 + home.index.minute
    home["kiln"] = 4300.0 * ((minute % 720 >= 130) & (minute % 720 < 170))
    shower_w = 8500.0 * ((minute % 480 >= 400) & (minute % 480 < 407))
    pump_w = 5900.0 * ((minute % 360 >= 300) & (minute % 360 < 320))
    home["aggregate"] += home["kiln"] + shower_w + pump_w
    return home.round().astype(float)


def disaggregators(home):
    known = home[["aggregate", "kettle", "fridge"]]
    models = {
        method: wattprint.train_disaggregator(known, method=method)
        for method in ("mean", "co", "hart", "fhmm")
    }
    for method in ("unet", "gru"):
        models[method] = wattprint.train_disaggregator(
            home[["aggregate", "kiln"]], method=method, steps=150
        )
    teaching._MOST_ROWS = (150, 450)  # or the trees would take 4 MB
    models["taught"] = wattprint.teach(
        home["aggregate"], "kiln", plug=home["kiln"], model=models["fhmm"]
    )
    meter = wattprint.read_meter("meters/a.csv", tz=ZONE)
    for name, model in models.items():
        power = wattprint.disaggregate(meter, model=model).power
        own = [part for part in ("kettle", "fridge", "kiln") if part in power]
        answer = {part: power[part].resample("D").mean().tolist() for part in own}
        yield f"disaggregate-{name}", model, answer


def events(brands):
    captures = [
        (kind, brand, wattprint.simulate_capture([kind], brand=brand, runs=1)[0])
        for kind in KINDS
        for brand in brands
    ]
    return pd.concat(
        [
            event_rows(capture, waveforms=True)[0].assign(label=kind, brand=brand)
            for kind, brand, capture in captures
        ],
        ignore_index=True,
    )


def identifiers():
    capture, _ = wattprint.simulate_capture(KINDS[1:], brand=7, runs=1)
    voltage, current = capture.read(0, len(capture))
    np.savez_compressed(
        "capture.npz",
        voltage=voltage.round().astype(np.float32),
        current=(current * 128).round().astype(np.float32) / 128,
        rate_hz=capture.rate_hz,
    )
    rows = events(range(4))
    for method in ("kelm", "fpca-kelm", "trees", "fusion"):
        options = {"steps": 100} if method == "fusion" else {}
        model = wattprint.train_identifier(rows, group="brand", method=method, **options)
        found = wattprint.identify(wattprint.read_capture("capture.npz"), model=model)
        yield f"identify-{method}", model, found[["label", "confidence"]].to_dict("list")


def customers(seed, each, days):
    rng = np.random.default_rng(seed)
    tables = []
    for label, peaks in {"home": [8, 19], "Küche": [13], "007": [2, 16]}.items():
        for _ in range(each):
            shape = 0.3 + sum(np.exp(-((HOURS - rng.normal(peak, 1)) ** 2) / 4) for peak in peaks)
            values = rng.lognormal() * shape * rng.lognormal(0, 0.4, (days, 24))
            table = pd.DataFrame(values.round(2), columns=[f"{hour:02}:00" for hour in HOURS])
            table.insert(0, "customer_id", f"c{len(tables)}")
            table.insert(1, "date", pd.date_range("2024-01-01", periods=days))
            table.insert(2, "label", label)
            tables.append(table)
    return pd.concat(tables, ignore_index=True)


def classifiers():
    customers(1, each=1, days=4).drop(columns="label").to_csv("curves.csv", index=False)
    unseen = wattprint.read_curves("curves.csv", group="customer_id")
    curves = customers(0, each=8, days=7)
    for method in ("ensemble", "svm", "xgboost", "cnn-1d"):
        options = {"steps": 80, "balance": "weights"} if method == "cnn-1d" else {}
        model = wattprint.train_classifier(curves, method=method, group="customer_id", **options)
        assert method != "ensemble" or "customer_votes" in model.card.settings
        by_curve = wattprint.classify(unseen, model)
        by_customer = wattprint.classify(unseen, model, group="customer_id")
        found = pd.concat([by_curve, by_customer])
        yield f"classify-{method}", model, found[["label", "confidence"]].to_dict("list")


def write_watch_state(meter):
    with closing(Store(Path("watch.db"))) as store:
        monitor = Monitor(store, wattprint.load_model(), Home(), history=meter)
        for stamp, power_w in meter.iloc[-1500:].items():
            monitor.add(stamp.timestamp(), power_w)
        monitor.save()
        profile = monitor.stream.profile
        names = [one.name for one in monitor.stream.appliances if one.name not in profile.absent]
        store.save(announced=[*names, "always_on", "unexplained"])
        assert profile.loads
        return {"energy_kwh": store.fact("energy_kwh"), "profile": asdict(profile)}


def main():
    assert wattprint.__version__ == "0.1.0"
    os.chdir(Path(__file__).parent)
    shutil.rmtree("fleet", ignore_errors=True)
    Path("watch.db").unlink(missing_ok=True)
    Path("meters").mkdir(exist_ok=True)
    home = simulated_home()
    meter = home["aggregate"].rename("power_w").astype(int)
    meter.to_csv("meters/a.csv")
    meter.resample("30min").mean().round().to_csv("meters/b.csv")

    record = {"models": {}}
    for models in (identifiers(), classifiers(), disaggregators(home)):
        for name, model, answer in models:
            record["models"][name] = pin(name, model) | {"answer": answer}

    meter = wattprint.read_meter("meters/a.csv", tz=ZONE)
    summary = wattprint.summarise(
        wattprint.disaggregate(meter, model="disaggregate-fhmm.wattprint", home="home.toml")
    )
    record["home"] = {"read": asdict(read_home("home.toml")), "summary": summary}
    record["watch"] = write_watch_state(home["aggregate"])
    record["fleet"] = wattprint.disaggregate_fleet(
        "meters", "fleet", model="disaggregate-fhmm.wattprint", tz=ZONE, price=0.3, workers=1
    )
    # It holds 5 MB of plotly.js, and a folder that lacks a file is still the job's own.
    Path("fleet/report.html").unlink()
    Path("record.json").write_text(json.dumps(record, indent=1) + "\n")


if __name__ == "__main__":
    main()
