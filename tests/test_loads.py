import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import wattprint
from wattprint import Stream, WattprintError, disaggregate, summarise, teach
from wattprint.disaggregation.features.seasonal import PARTS
from wattprint.disaggregation.inputs.appliances import STANDARD, Appliance
from wattprint.disaggregation.inputs.meter import Meter
from wattprint.disaggregation.loads.signature import Load
from wattprint.disaggregation.profile.claims import add_loads
from wattprint.disaggregation.profile.home import parse_home
from wattprint.disaggregation.profile.parts import Parts
from wattprint.timeseries.pulses import find_pulses
from wattprint.timeseries.timeline import epoch_seconds, resample


def daily(index, hours, shape_w, seed=0):
    """A run of this shape, in 6 s steps, near each of these hours on every day."""
    rng, power_w = np.random.default_rng(seed), np.zeros(len(index))
    for day in range(len(index) // 14_400):
        for hour in hours:
            at = int((24 * day + hour + rng.normal(0, 0.3)) * 600)
            run_w = shape_w(rng)
            power_w[at : at + len(run_w)] = run_w
    return pd.Series(power_w, index)


def extras(index, seed=0):
    hump = np.sin(np.linspace(0, np.pi, 110)) ** 0.7
    return pd.DataFrame(
        {
            "shower": daily(index, [6], lambda rng: np.full(rng.integers(50, 110), 8500), seed),
            "dryer": daily(
                index,
                [15],
                lambda rng: np.tile(np.repeat([4900, 0], [25, 15]), rng.integers(6, 10)),
                seed,
            ),
            "heat pump": daily(
                index, [1, 2.2, 3.4, 4.6], lambda rng: hump * rng.uniform(1500, 1800), seed
            ),
        }
    )


def share_found(estimate_w, truth_w):
    truth_w = resample(truth_w, 30)
    return 1 - (estimate_w - truth_w).abs().sum() / truth_w.sum()


def home_of(text=""):
    """A home without the model's large parts, so that the same loads are left over for any."""
    large = [name for name in wattprint.load_model("default").card.classes if name not in STANDARD]
    stated = parse_home(text, "")
    return replace(stated, lacks=(*stated.lacks, *large, *PARTS))


@pytest.fixture(scope="module")
def plain(home):
    return home[list(STANDARD)].sum(axis=1) + 90


@pytest.fixture(scope="module")
def busy(plain):
    loads = extras(plain.index)
    return plain + loads.sum(axis=1), loads


def test_pulses_of_a_case_worked_by_hand():
    power_w = np.repeat(
        [100, 600, 2100, 3100, 2100, 1100, 100, np.nan, 2100, 100.0],
        [5, 1, 6, 4, 5, 1, 5, 20, 4, 5],
    )
    pulses = find_pulses(power_w, 30, 250)
    assert [part.tolist() for part in pulses[:5]] == [
        [5, 12],
        [6, 12],
        [21, 16],
        [22, 16],
        [2000, 1000],
    ]


def test_a_home_with_no_other_load_gets_none(plain):
    assert disaggregate(plain).profile.loads == ()


def test_steady_cycling_and_ramping_loads_are_found_and_described(busy):
    meter, loads = busy
    result = disaggregate(meter, home=home_of())
    found = result.power.filter(like="load_")
    assert len(found.columns) == 3
    np.testing.assert_allclose(
        result.power.iloc[:, 1:].sum(axis=1), result.power["aggregate"], atol=0.01
    )
    assert (result.power >= 0).all(axis=None)
    columns = {
        name: max(found, key=lambda column: share_found(found[column], truth_w))
        for name, truth_w in loads.items()
    }
    for name, least in (("shower", 0.9), ("dryer", 0.9), ("heat pump", 0.75)):
        assert share_found(found[columns[name]], loads[name]) > least, name
    shower, dryer, pump = (summarise(result)["appliances"][column] for column in columns.values())
    assert (shower["guess"], shower["runs"], shower["power_w"]) == (
        None,
        6,
        pytest.approx(8500, rel=0.02),
    )
    assert shower["usual_hours"][0] <= "06:00" <= shower["usual_hours"][1]
    assert (dryer["pattern"], dryer["runs"], pump["pattern"]) == (
        "cycling",
        6,
        "ramping",
    )


def test_a_load_takes_back_what_an_appliance_soaked_up(plain):
    heater = daily(plain.index, [3, 11, 23], lambda rng: np.full(rng.integers(15, 40), 4200))
    meter = Meter.of(plain + heater)
    grid = meter.output_grid
    soaked_w = resample(heater, 30).clip(upper=2500).to_numpy(np.float32)[None]
    meter_w = meter.timeline.mean(meter.power_w, grid)
    named = Parts(
        grid, meter_w, [STANDARD["kettle"]], soaked_w.copy(), np.ones_like(soaked_w), meter
    )
    parts = add_loads(named, wattprint.HomeProfile(50, loads=(Load("load_1", 4200),)))
    assert parts.power_w[0].sum() < 0.15 * soaked_w.sum()
    assert share_found(parts.power_w[1], heater) > 0.85


def test_the_reports_lines_name_a_load_in_next_months_file(run, busy, plain, tmp_path, open_page):
    busy[0].rename("aggregate").to_csv(tmp_path / "a.csv")
    (tmp_path / "home.toml").write_text(f"lacks = {json.dumps(home_of().lacks)}")
    options = ("--home", tmp_path / "home.toml", "--out", tmp_path / "out")
    assert "(8.5 kW, steady)" in run("disaggregate", tmp_path / "a.csv", *options).stdout
    page = open_page(tmp_path / "out" / "report.html", width=360)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    lines = "\n".join(page.locator("#loads pre").all_inner_texts())
    (tmp_path / "home.toml").write_text(lines)
    shower = max(parse_home(lines, "").loads, key=lambda load: load.power_w).name
    later = extras(plain.index, seed=1) * 1.03
    later.loc["2025-03-04":, "shower"] = 0
    power = disaggregate(plain + later.sum(axis=1), home=tmp_path / "home.toml").power
    assert share_found(power[shower], later["shower"]) > 0.9
    assert not power.filter(like="load_").shape[1]


def test_merging_rejecting_and_lacking(busy):
    text = """lacks = ["Microwave"]
    loads = [
      {name = "=hot", power_w = 8500},
      {name = "=hot", power_w = 4900, pattern = "cycling"},
      {ignore = true, power_w = 1600, pattern = "ramping"},
    ]"""
    result = disaggregate(busy[0], home=parse_home(text, ""))
    assert list(result.power)[-3:] == ["=hot", "always_on", "unexplained"]
    assert [load.name for load in result.profile.loads] == ["=hot", "=hot", None]
    assert share_found(result.power["=hot"], busy[1]["shower"] + busy[1]["dryer"]) > 0.9
    assert set(result.not_found) & set(STANDARD) == {"microwave"}
    for text, cause in (
        ('lacks = "sauna"', "does not know"),
        ('loads = [{name = "shower", power_w = 8.5}]', "25 or more"),
        ('loads = [{name = "Always on", power_w = 99}]', "cannot be 'Always on'"),
    ):
        with pytest.raises(WattprintError, match=cause):
            disaggregate(busy[0], home=parse_home(text, ""))


def loads_at_shifts(meter, shifts_s):
    """The kWh of each found load, in the order of their power, for each shift of the stamps."""
    results = [disaggregate(meter.shift(freq=f"{s}s"), home=home_of()) for s in shifts_s]
    by_power = [sorted(one.profile.loads, key=lambda load: load.power_w) for one in results]
    return [
        [result.energy_kwh[load.name] for load in loads]
        for result, loads in zip(results, by_power, strict=True)
    ]


@pytest.mark.parametrize("period_s", [6, 30])
def test_a_thermostats_short_pulses_are_the_same_load_at_any_shift(plain, period_s):
    def roast(rng):
        lengths = np.column_stack([rng.integers(8, 20, 20), rng.integers(15, 30, 20)]).ravel()
        return np.repeat(np.tile([4300, 0], 20), lengths)

    oven = daily(plain.index, [17], roast)
    meter = resample(plain + oven, period_s).astype(float)
    first, *others = loads_at_shifts(meter, (0, 7, 17))
    assert first == pytest.approx([oven.sum() / 600_000], rel=0.15)
    assert others == [pytest.approx(first, rel=0.05)] * 2


@pytest.mark.parametrize(
    ("name", "days"), [("refit_20", (270, 305)), ("refit_2", (150, 185)), ("redd_6", (0, 60))]
)
def test_a_real_homes_loads_outlast_a_shift_of_its_stamps(shared, name, days):
    table = pd.read_parquet(
        shared / "homes" / f"{name}.parquet", columns=["timestamp", "aggregate"]
    )
    meter = table.set_index("timestamp")["aggregate"]
    start, end = meter.index[0] + pd.to_timedelta(days, "D")
    first, *others = loads_at_shifts(meter[start:end], (0, 7, 15))
    assert first
    assert others == [pytest.approx(first, rel=0.15)] * 2


def test_harts_method_needs_no_model(run, busy, home, tmp_path):
    busy[0].rename("aggregate").to_csv(tmp_path / "a.csv")
    run("disaggregate", tmp_path / "a.csv", "--method", "hart", "--out", tmp_path / "out")
    power = pd.read_parquet(tmp_path / "out" / "power.parquet").set_index("timestamp")
    assert not set(STANDARD) & set(power)
    for truth_w, least in ((busy[1]["shower"], 0.9), (home["fridge"], 0.4)):
        assert (
            max(share_found(own_w, truth_w) for _, own_w in power.filter(like="load_").items())
            > least
        )


def kiln(index):
    shape = np.repeat([1300, 300, 1300, 300, 700], [60, 120, 40, 100, 50])
    return daily(index, [2, 13], lambda rng: np.repeat(shape, 1 + (rng.random(len(shape)) < 0.1)))


def f1_after(model, meter, truth_w, day):
    found, true = (
        disaggregate(meter, model=model).power["kiln"][day:] > 100,
        resample(truth_w, 30)[day:] > 100,
    )
    return 2 * (found & true).sum() / (found.sum() + true.sum())


def test_five_marked_runs_teach_an_appliance(run, refused, home, tmp_path):
    truth_w = kiln(home.index)
    meter = (home["aggregate"] + truth_w).rename("aggregate")
    meter.to_csv(tmp_path / "a.csv")
    spans = truth_w.index[Appliance("kiln", 100).find_runs(truth_w.to_numpy(), 6)[:5].ravel()]
    marks = [
        f"--ran={start:%Y-%m-%d %H:%M} to {end:%H:%M}"
        for start, end in zip(spans[::2], spans[1::2], strict=True)
    ]
    assert (
        run(
            "teach",
            tmp_path / "a.csv",
            "--tz",
            "Europe/London",
            "--name",
            "kiln",
            *marks,
            "--out",
            tmp_path / "m",
        ).returncode
        == 0
    )
    assert f1_after(tmp_path / "m", meter, truth_w, "2025-03-06") > 0.9
    run("disaggregate", tmp_path / "a.csv", "--model", tmp_path / "m", "--out", tmp_path / "out")
    assert json.loads((tmp_path / "out" / "summary.json").read_text())["appliances"]["kiln"][
        "energy_kwh"
    ] == pytest.approx(truth_w.sum() / 600_000, rel=0.15)
    again = ("teach", tmp_path / "a.csv", "--name", "oven", *marks, "--out", tmp_path / "m")
    assert "has learnt kiln, which would be lost" in refused(*again)
    assert "kiln" in disaggregate(resample(meter, 900), model=tmp_path / "m").not_resolvable


def test_a_plugs_history_teaches_too(home):
    truth_w = kiln(home.index)
    meter = home["aggregate"] + truth_w
    assert (
        f1_after(
            teach(meter, "kiln", plug=truth_w[:"2025-03-04"] + 1), meter, truth_w, "2025-03-05"
        )
        > 0.9
    )


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "Give either"),
        ({"runs": [("2024-01-01 10:00", "2024-01-01 11:00")]}, "no readings for the run"),
        ({"runs": [("2025-03-04 11:00", "2025-03-04 10:00")]}, "cannot last"),
        ({"runs": [("soon", "later")]}, "no times"),
        (
            {"plug": pd.Series([5.0, 900], pd.to_datetime(["2020-01-01", "2020-01-02"], utc=True))},
            "share under an hour",
        ),
    ],
)
def test_what_cannot_be_taught_is_refused(home, options, cause):
    with pytest.raises(WattprintError, match=cause):
        teach(home["aggregate"], "kiln", **options)


@pytest.mark.parametrize("period_s", [12, 60])
def test_a_stream_settles_on_the_batch_result(busy, period_s, monkeypatch):
    # The provisional guess is the slow part, which the next test is for.
    monkeypatch.setattr(Stream, "_guess", lambda *_: {})
    meter = resample(busy[0], period_s).astype(float).iloc[7:]
    profile = disaggregate(meter).profile
    meter = meter[:"2025-03-06"].drop(meter["2025-03-04 09:00":"2025-03-05 11:00"].index)
    batch, stream, rows = disaggregate(meter, profile=profile), Stream(profile=profile), []
    waited_s = []
    late_s = np.random.default_rng(0).uniform(0, 5 * period_s, len(meter))
    order = np.argsort(epoch_seconds(meter.index) + late_s)
    for time, power_w in meter.iloc[np.sort(order[:9]).tolist() + order[9:].tolist()].items():
        for _ in range(1 + (time.minute == 7)):
            rows.append(stream.push(time, power_w).settled)
        waited_s.append(time.timestamp() - (stream.settled_s or meter.index[0].timestamp()))
    # The first reading after the gap waits for a second to bear it out.
    assert sorted(waited_s)[-2] <= stream.delay_s + 300
    settled = pd.concat([*rows, stream.finish()]).dropna()
    pd.testing.assert_frame_equal(settled, batch.power.dropna(), atol=0.05)
    assert stream.energy_kwh == pytest.approx(batch.energy_kwh.to_dict(), rel=1e-4)
    assert stream.push(meter.index[100], 1e4).settled is None


def test_a_kettle_shows_within_a_minute_and_counts_only_when_settled(home, breakdown):
    boils = home.index[home["kettle"] > 1000][0]
    stream, shown = wattprint.Stream(profile=breakdown.profile), []
    for time, power_w in home["aggregate"][
        boils - pd.Timedelta("30min") : boils + pd.Timedelta("1min")
    ].items():
        watts = stream.push(time, power_w).provisional
        assert sum(watts.values()) == pytest.approx(2 * power_w)
        shown += [time] * (watts["kettle"] > 1000)
    assert any(boils <= time < boils + pd.Timedelta("1min") for time in shown)
    assert stream.energy_kwh == {}


@pytest.mark.parametrize("hours", [30, 100])
def test_lone_and_stray_readings_add_no_energy_to_a_stream(hours, monkeypatch):
    monkeypatch.setattr(Stream, "_guess", lambda *_: {})
    stream, run_s = Stream(), np.arange(0, 7200, 60)
    for time_s in (
        *run_s[:50],
        1e7,
        *run_s[50:],
        3600 * hours,
        3600 * hours + 60,
        *(run_s + 7200 * hours),
    ):
        stream.push(1.7e9 + time_s, 500)
    stream.finish()
    assert stream.energy_kwh["aggregate"] == pytest.approx(2, abs=0.03)


def test_a_stream_does_not_call_a_coarse_meters_appliances_idle():
    stream = Stream()
    with pytest.warns(match="too coarse"):
        updates = [stream.push(f"2024-05-01 {hour}:00", 500) for hour in range(10, 17)]
    assert np.isnan(updates[-1].provisional["kettle"])
    assert np.isnan(stream.push(np.datetime64("2024-05-01T18:00"), None).provisional["aggregate"])


def test_a_car_that_tapers_off_is_found(plain):
    car = daily(
        plain.index,
        [1],
        lambda rng: np.r_[np.full(rng.integers(1200, 2000), 7200), np.linspace(7200, 800, 400)],
    )
    assert share_found(disaggregate(plain + car, home=home_of()).power["load_1"], car) > 0.85
