import json
import os
import signal
import subprocess
import sys
import time
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest
from distributed import Client, LocalCluster

import wattprint
from wattprint import WattprintError, disaggregate_fleet
from wattprint.fleet.results import write_fleet
from wattprint.fleet.sources import find_sources
from wattprint.fleet.totals import totals_of
from wattprint.timeseries.timeline import resample

MARKUP = "=<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def cluster():
    """A real scheduler, and two workers that are started again when they die."""
    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        ) as local,
        Client(local, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture(scope="module")
def meters():
    homes = [wattprint.simulate_home(days=3, seed=seed)["aggregate"] for seed in range(3)]
    return {
        name: resample(home, period_s).astype(float).round(1)
        for name, home, period_s in zip(
            ("007", "flat 2", MARKUP), homes, (12, 30, 900), strict=True
        )
    }


@pytest.fixture
def folder(meters, tmp_path):
    (tmp_path / "in").mkdir()
    for name, power_w in meters.items():
        power_w.to_csv(tmp_path / "in" / f"{name}.csv")
    return tmp_path / "in"


@pytest.fixture(scope="module")
def expected(meters):
    return {name: wattprint.disaggregate(power_w) for name, power_w in meters.items()}


def check_energy(out, expected):
    table = pd.read_parquet(out / "summary.parquet")
    found = table[table["status"] != "not_resolvable"].set_index(["meter", "appliance"])
    assert found["energy_kwh"].to_dict() == {
        (name, part): pytest.approx(kwh, abs=1e-4)
        for name, result in expected.items()
        for part, kwh in result.energy_kwh.iloc[1:].items()
    }


def as_rows(meters, column="meter_id"):
    return pd.concat(meters, names=[column]).rename("power_w").reset_index()


def test_the_command_equals_the_single_file_command(run, folder, tmp_path, open_page):
    (folder / "broken.csv").write_text("no readings here")
    (folder / ".DS_Store").touch()
    out = folder / "result"
    options = ("--tz", "Europe/Paris", "--price", 0.3)
    command = [sys.executable, "-m", "wattprint", "fleet", folder, "--out", out, *map(str, options)]
    process = psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    hosts = set()
    while process.poll() is None:
        try:
            family = [process, *process.children(recursive=True)]
            hosts |= {
                c.laddr.ip for p in family for c in p.net_connections() if c.status == "LISTEN"
            }
        except psutil.Error:
            pass
        time.sleep(0.1)
    stdout, stderr = process.communicate()
    assert (process.returncode, hosts) == (0, {"127.0.0.1"}), stderr
    assert "3 meters (0 unchanged), 1 failed" in stdout
    assert "3 done, 0 unchanged, 1 failed" in stderr
    assert pd.read_csv(out / "failures.csv")["meter"].tolist() == ["broken"]
    for name, rows in pd.read_parquet(out / "summary.parquet").groupby("meter"):
        run("disaggregate", folder / f"{name}.csv", "--out", tmp_path / "one", *options)
        single = json.loads((tmp_path / "one" / "summary.json").read_text())
        parts = single["appliances"] | {key: single[key] for key in ("always_on", "unexplained")}
        by_status = dict(iter(rows.set_index("appliance").groupby("status")))
        for key in ("energy_kwh", "share", "cost"):
            assert by_status["found"][key].to_dict() == {n: part[key] for n, part in parts.items()}
        ranges = by_status["found"]["range_kwh"].map(list, na_action="ignore").to_dict()
        assert ranges == {n: part["range_kwh"] for n, part in parts.items()}
        assert rows["guess"].isna().all()
        for status in ("not_found", "not_resolvable"):
            assert list(by_status.get(status, rows[:0]).index) == single[status]
    page = open_page(out / "report.html", width=360)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert page.locator("#spread .box").count() >= 6
    assert "broken.csv" in page.inner_text("#failures")


def test_ownership_spread_and_peak(cluster, folder, expected, tmp_path):
    summary = disaggregate_fleet(folder, tmp_path / "out", scheduler=cluster)
    days = [one.power.groupby(one.power.index.hour).mean() for one in expected.values()]
    day = pd.concat(days).fillna(0).groupby(level=0).mean()
    peak = day.loc[day["aggregate"].idxmax()]
    assert (summary["peak_hour"], summary["peak_w"]) == (
        peak.name,
        pytest.approx(peak["aggregate"], abs=0.2),
    )
    fridge, microwave = summary["parts"]["fridge"], summary["parts"]["microwave"]
    assert fridge["peak_share"] == pytest.approx(peak["fridge"] / peak["aggregate"], abs=1e-3)
    assert sum(part["peak_share"] for part in summary["parts"].values()) == pytest.approx(
        1, abs=1e-3
    )
    daily_kwh = [one.energy_kwh["fridge"] / 3 for one in expected.values()]
    assert fridge["daily_kwh"][2] == pytest.approx(np.median(daily_kwh), abs=1e-3)
    assert (fridge["resolvable_in"], microwave["resolvable_in"], microwave["ownership"]) == (
        3,
        2,
        1,
    )


def test_only_what_changed_is_redone(cluster, folder, meters, expected, tmp_path):
    def unchanged(**options):
        return disaggregate_fleet(folder, tmp_path / "out", scheduler=cluster, **options)[
            "unchanged"
        ]

    assert [unchanged(), unchanged()] == [0, 3]
    path = folder / "007.csv"
    before = path.stat()
    meters["flat 2"].to_csv(path)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    (folder / f"{MARKUP}.csv").unlink()
    assert unchanged() == 1
    check_energy(tmp_path / "out", dict.fromkeys(("007", "flat 2"), expected["flat 2"]))
    model = wattprint.load_model()
    other = replace(model, arrays={**model.arrays, "more": np.ones(1)})
    assert [
        unchanged(model=other),
        unchanged(model=other),
        unchanged(model=other, tz="Asia/Tokyo"),
    ] == [0, 2, 0]
    with pytest.raises(WattprintError, match=r"No meter could be used\. The first: 007: "):
        unchanged(column="absent")
    assert len(pd.read_parquet(tmp_path / "out" / "summary.parquet"))
    path.write_text("gone bad")
    unchanged()
    check_energy(tmp_path / "out", {"flat 2": expected["flat 2"]})


@pytest.mark.parametrize("layout", ["one file", "by day", "by meter", "zipped"])
def test_a_data_set_gives_the_same_however_it_is_laid_out(
    cluster, meters, expected, tmp_path, layout
):
    rows = as_rows(meters)
    location = tmp_path / "set"
    out = tmp_path / "out"
    if layout == "by day":
        rows = rows.sort_values("timestamp").astype({"meter_id": "category"})
        rows.assign(day=rows["timestamp"].dt.day).to_parquet(
            location, partition_cols=["day"], index=False
        )
    elif layout == "by meter":
        rows.to_parquet(location, partition_cols=["meter_id"], index=False)
    else:
        location = tmp_path / "set.parquet"
        rows.to_parquet(location, row_group_size=5000)
    if layout == "zipped":
        with zipfile.ZipFile(tmp_path / "set.zip", "w") as archive:
            archive.write(location, "inside/set.parquet")
        location = f"zip://inside::{tmp_path / 'set.zip'}"
    assert disaggregate_fleet(location, out, scheduler=cluster)["failures"] == 0
    check_energy(out, expected)
    assert disaggregate_fleet(location, out, scheduler=cluster)["unchanged"] == 3


def test_a_data_sets_faults_are_listed_and_its_repeated_hour_keeps_its_order(
    cluster, meters, tmp_path
):
    power_w = meters["flat 2"]
    power_w = power_w.set_axis(
        pd.date_range(
            "2025-10-25", periods=len(power_w), freq="30s", tz="Europe/London", name="timestamp"
        )
    )
    rows = as_rows(
        {
            7: power_w.tz_localize(None),
            8: power_w[:5].tz_localize(None),
            None: power_w[:9].tz_localize(None),
        },
        "Box",
    )
    rows["Box"] = rows["Box"].astype(float)
    (tmp_path / "set").mkdir()
    for part, own in enumerate((rows[:3050], rows[3050:])):
        own.to_parquet(tmp_path / "set" / f"{part}.parquet", index=False)
    whole = (tmp_path / "set" / "0.parquet").read_bytes()
    (tmp_path / "set" / "cut.parquet").write_bytes(whole[:500])
    (tmp_path / "set" / "rotten.parquet").write_bytes(whole[:4] + bytes(500) + whole[504:])
    disaggregate_fleet(
        tmp_path / "set", tmp_path / "out", group="box", tz="Europe/London", scheduler=cluster
    )
    check_energy(tmp_path / "out", {"7": wattprint.disaggregate(power_w)})
    failures = pd.read_csv(tmp_path / "out" / "failures.csv")
    assert failures["meter"].tolist() == ["(no id)", "8", "cut", "rotten.parquet"]


@pytest.mark.parametrize("as_data_set", [False, True])
def test_the_workers_name_options_as_the_caller_does(cluster, run, meters, tmp_path, as_data_set):
    path = tmp_path / "in.parquet"
    rows = as_rows({"a": meters["flat 2"].clip(500, 500)})
    (rows if as_data_set else rows.drop(columns="meter_id")).to_parquet(path)
    options = ("--scheduler", cluster.scheduler.address)
    with pytest.raises(WattprintError, match="`column`"):
        disaggregate_fleet(path, tmp_path / "python", scheduler=cluster)
    assert "--column" in run("fleet", path, "--out", tmp_path / "command", *options).stderr


def test_another_home_or_price_redoes_the_meters(cluster, folder, tmp_path):
    def unchanged(home_text, price):
        home = tmp_path / "home.toml"
        home.write_text(home_text)
        summary = disaggregate_fleet(
            folder, tmp_path / "out", scheduler=cluster, home=home, price=price
        )
        return summary["unchanged"]

    assert unchanged("", 0.3) == 0
    assert unchanged("", 0.4) == 0
    assert unchanged('lacks = ["kettle"]', 0.4) == 0
    assert unchanged('lacks = ["kettle"]', 0.4) == 3


def test_edited_results_are_replaced_only_on_request(cluster, folder, tmp_path):
    out = tmp_path / "out"
    disaggregate_fleet(folder, out, scheduler=cluster)
    (out / "failures.csv").write_text("my notes")
    with pytest.raises(WattprintError, match="overwrite"):
        disaggregate_fleet(folder, out, scheduler=cluster)
    assert (out / "failures.csv").read_text() == "my notes"
    assert disaggregate_fleet(folder, out, scheduler=cluster, overwrite=True)["unchanged"] == 3
    assert (out / "failures.csv").read_text() == "meter,error\n"


def test_each_files_meter_id(meters, tmp_path):
    table = meters[MARKUP].rename("meter").astype(int).reset_index()
    for name in ("a.csv", "north/a.CSV.gz", "b.csv", "b.parquet", "1.2.csv", "_SUCCESS"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        table.rename_axis("id").reset_index().rename(columns={"meter": "w"}).to_parquet(
            tmp_path / name
        )
    table.to_parquet(tmp_path / "c.parquet")
    with pytest.warns(match="subfolder"):
        found = find_sources(str(tmp_path), None, tmp_path / "out")
    assert [one.meter for one in found.meters] == ["1.2", "a", "b.csv", "b.parquet", "c", "north/a"]


def test_killing_a_worker_and_then_the_client_loses_and_repeats_nothing(
    cluster, meters, expected, tmp_path
):
    (tmp_path / "in").mkdir()
    names = [f"m{number:03}" for number in range(150)]
    for name in names:
        meters["flat 2"].to_frame().to_parquet(tmp_path / "in" / f"{name}.parquet")
    out = tmp_path / "out"
    pids = list(cluster.run(os.getpid).values())
    command = [
        sys.executable,
        "-m",
        "wattprint",
        "fleet",
        tmp_path / "in",
        "--out",
        out,
        "--scheduler",
        cluster.scheduler.address,
    ]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        shares = (int(line.partition("%")[0]) for line in process.stderr if "%: " in line)
        next(shares)
        os.kill(pids[0], signal.SIGKILL)
        next(share for share in shares if share > 40)
        with pytest.raises(WattprintError, match="stop the other"):
            process.send_signal(signal.SIGSTOP)
            try:
                disaggregate_fleet(tmp_path / "in", out, scheduler=cluster)
            finally:
                process.kill()
    assert not (out / "summary.parquet").exists()
    summary = disaggregate_fleet(tmp_path / "in", out, scheduler=cluster)
    assert (summary["meters"], summary["failures"]) == (150, 0)
    assert 60 <= summary["unchanged"] < 150
    assert not pd.read_parquet(out / "summary.parquet").duplicated(["meter", "appliance"]).any()
    check_energy(out, dict.fromkeys(names, expected["flat 2"]))


def test_mistakes_are_refused_before_any_work(refused, folder, tmp_path):
    out = tmp_path / "out"
    for arguments, cause in (
        ((tmp_path / "absent",), "no files"),
        (("nonsense://me:secret@place/a",), "Cannot list nonsense://place/a"),
        ((folder, "--group", "mpan"), "has a column 'mpan'"),
        ((folder, "--workers", 0), "--workers"),
        ((folder, "--generation", folder / "007.csv"), "give --generation a column"),
        ((folder, "--unit", "hp"), "--unit"),
        ((folder, "--tz", "Europe/Londn"), "Londn"),
    ):
        assert cause in refused("fleet", *arguments, "--out", out)
    assert "among the meters" in refused("fleet", folder, "--out", folder)
    assert not out.exists()
    out.mkdir()
    Path(out, "progress.sqlite").write_text("my own notes, which are long enough to be looked at")
    assert "not a database" in refused("fleet", folder, "--out", out)


def test_one_homes_circuits_are_refused(tmp_path):
    home = wattprint.Home(measured={"dryer": "Dryer"})
    with pytest.raises(WattprintError, match="circuits cannot serve a fleet"):
        disaggregate_fleet(tmp_path, tmp_path / "out", home=home)


def test_ranges_and_solar_homes_reach_the_table_and_the_page(breakdown, tmp_path, open_page):
    settings = breakdown.card.settings | {"ranges": {"fine": {"short": {"other": [0.5, 1.5]}}}}
    ranged = replace(breakdown, card=replace(breakdown.card, settings=settings))
    results = [
        (supply, totals_of(replace(ranged, profile=replace(ranged.profile, supply=supply)), None))
        for supply in ("grid", "solar", "hidden_solar", "battery")
    ]
    write_fleet(results, [], tmp_path, overwrite=False)
    table = pd.read_parquet(tmp_path / "summary.parquet").query("appliance == 'kettle'")
    kwh = breakdown.energy_kwh["kettle"]
    assert table["range_kwh"].iloc[0] == pytest.approx([0.5 * kwh, 1.5 * kwh], abs=1e-3)
    assert table["solar_estimated"].tolist() == [False, True, False, False]
    assert table["hidden_by"].fillna("").tolist() == ["", "", "panels", "battery"]
    page = open_page(tmp_path / "report.html")
    assert "For 1 of" in page.inner_text("#solar")
    assert "Behind 2 of" in page.inner_text("#hidden")
    assert "Car charger" not in page.inner_text("#ownership")
