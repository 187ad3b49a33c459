from dataclasses import asdict, replace

import numpy as np
import pandas as pd
import pytest
import torch

import wattprint
from wattprint import WattprintError, train_disaggregator
from wattprint.disaggregation.inputs.appliances import STANDARD
from wattprint.disaggregation.networks import fitting
from wattprint.disaggregation.networks.unet import UNet
from wattprint.disaggregation.training.preparation import prepare_homes, repair
from wattprint.disaggregation.training_set.homes import TrainingHome, sharpen
from wattprint.disaggregation.training_set.recorded_windows import RecordedWindows
from wattprint.ml.pytorch import loop
from wattprint.ml.pytorch.checkpoint import Checkpoint
from wattprint.ml.pytorch.export import restore_weights


@pytest.fixture
def table(home):
    return home[["aggregate", "kettle", "fridge"]].iloc[:43_200].copy()


@pytest.fixture
def table_file(table, tmp_path):
    table.to_parquet(tmp_path / "flat.parquet")
    return tmp_path / "flat.parquet"


def fit_line(draw=None, steps=60, **options):
    torch.manual_seed(0)
    network = torch.nn.Sequential(torch.nn.Conv2d(32, 32, 1), torch.nn.Dropout(0.1))

    def loss(x, y):
        return (network(x) - y).square().mean()

    plan = loop.Plan(steps, options.pop("seconds", np.inf), 0.02, "muon")
    return network, loop.fit(network, loss, draw or doubling, plan, **options)


def doubling(rng):
    x = rng.normal(size=(4, 32, 1, 8)).astype(np.float32)
    return x, 2 * x


def test_a_resumed_run_equals_an_unbroken_one(tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "_SAVE_EVERY_S", 0)
    checkpoint = Checkpoint(tmp_path / "checkpoint", "run")
    drawn = []
    validation = [doubling(np.random.default_rng(1))]

    def interrupted_once(rng):
        drawn.append(rng)
        if len(drawn) == 25:
            raise KeyboardInterrupt
        return doubling(rng)

    with pytest.raises(KeyboardInterrupt):
        fit_line(interrupted_once, checkpoint=checkpoint, validation=validation)
    resumed, _ = fit_line(interrupted_once, checkpoint=checkpoint, validation=validation)
    assert len(drawn) == 61
    torch.testing.assert_close(
        resumed.state_dict(), fit_line(validation=validation)[0].state_dict(), rtol=0, atol=0
    )

    fit_line(interrupted_once, checkpoint=Checkpoint(checkpoint.path, "another run"))
    assert len(drawn) == 121


def test_training_stops_early_and_keeps_the_better_weights():
    x, y = doubling(np.random.default_rng(1))
    network, position = fit_line(steps=400, validation=[(x, -y)])
    assert position.step < 250
    kept = (network(torch.from_numpy(x)).detach().numpy() + y) ** 2
    assert kept.mean() == pytest.approx(position.history[0].loss, rel=0.06)


def test_a_time_limit_ends_the_run():
    _, position = fit_line(steps=10**9, seconds=0.2)
    assert position.step < 10**9
    assert position.seconds >= 0.2


def test_a_nan_loss_keeps_the_existing_model_file(refused, run, table_file, tmp_path):
    command = ("train", "disaggregator", table_file, "--out", tmp_path / "model")
    assert run(*command, "--method", "mean").returncode == 0
    before = (tmp_path / "model").read_bytes()
    assert "became NaN" in refused(
        *command, "--method", "dae", "--steps", 50, "--learning-rate", 1e30
    )
    assert (tmp_path / "model").read_bytes() == before


def test_a_file_that_is_no_model_is_not_overwritten(refused, table_file):
    assert "is not a model" in refused("train", "disaggregator", table_file, "--out", table_file)


def test_a_file_in_the_checkpoints_place_is_kept(refused, table_file, tmp_path):
    (tmp_path / "model.checkpoint").write_text("mine")
    assert "is not a checkpoint" in refused(
        "train", "disaggregator", table_file, "--out", tmp_path / "model"
    )


def test_overwrite_replaces_files_that_are_in_the_way(run, table_file, tmp_path):
    for name in ("model", "model.checkpoint"):
        (tmp_path / name).write_text("mine")
    command = ("train", "disaggregator", table_file, "--method", "mean")
    assert run(*command, "--out", tmp_path / "model", "--overwrite").returncode == 0
    assert wattprint.load_model(tmp_path / "model").card.method == "mean"


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
def test_the_environment_chooses_the_precision(precision, monkeypatch):
    monkeypatch.setenv("WATTPRINT_PRECISION", precision)
    network = torch.nn.Linear(2, 1)
    seen = set()

    def loss(inputs):
        outputs = network(inputs)
        seen.add(str(outputs.dtype))
        return outputs.sum()

    loop.fit(network, loss, lambda rng: [np.ones((1, 2), np.float32)], loop.Plan(2))
    assert seen == {f"torch.{precision}"}


@pytest.mark.parametrize("key", ["scale_w", "on_chance", "appliances"])
def test_a_damaged_model_is_not_fine_tuned(table, key):
    shipped = wattprint.load_model()
    settings = {name: value for name, value in shipped.card.settings.items() if name != key}
    with pytest.raises(WattprintError, match="lacks a part"):
        train_disaggregator(table, start_from=shipped.with_card(settings=settings), steps=1)


def test_weights_of_another_shape_are_refused():
    with pytest.raises(WattprintError, match="do not fit"):
        restore_weights(UNet([10], [100]), wattprint.load_model().graph)


@pytest.mark.parametrize(
    ("plug", "cause"),
    [
        (pd.Series([1.0, 2.0]), "`plug` must be a Series"),
        (pd.Series(np.nan, pd.date_range("2025-03-03", periods=9, tz="UTC")), "under two readings"),
    ],
)
def test_an_unusable_plug_is_refused(table, plug, cause):
    with pytest.raises(WattprintError, match=cause):
        wattprint.teach(table["aggregate"], "kiln", plug=plug)


def test_the_plugs_file_has_its_own_flags(refused, meter_file, tmp_path):
    command = ("teach", meter_file, "--name", "kiln", "--out", tmp_path / "model")
    assert "--plug-unit" in refused(*command, "--plug", meter_file, "--plug-unit", "stone")


def test_a_short_run_learns_the_kettle(run, table_file, home, tmp_path):
    out = tmp_path / "model"
    result = run(
        "train",
        "disaggregator",
        table_file,
        "--out",
        out,
        "--method",
        "sernet",
        "--appliance",
        "kettle",
        "--steps",
        200,
    )
    assert "later days" in result.stdout
    assert [path.name for path in tmp_path.glob("model*")] == ["model"]
    scores = wattprint.evaluate({"later": home.iloc[43_200:]}, [out]).scores
    assert scores.loc[("kettle", "model"), "f1"] > 0.6


def test_fine_tuning_adds_an_appliance_and_keeps_the_others(home):
    pump_w = 600.0 * (np.arange(len(home)) % 2100 < 150)
    table = home.assign(aggregate=home["aggregate"] + pump_w, **{"Pool pump": pump_w})
    model = train_disaggregator(
        table[["aggregate", "Pool pump"]].iloc[:57_600], start_from="default", steps=150
    )
    assert model.card.classes == [*wattprint.load_model().card.classes, "Pool pump"]
    first, *_, last = model.card.training_data
    assert (first["name"], last["name"]) == ("REFIT", "home")
    f1 = wattprint.evaluate({"later": table.iloc[57_600:]}, {"tuned": model}).scores.xs(
        "tuned", level="model"
    )["f1"]
    assert f1["Pool pump"] > 0.8
    assert (f1[list(STANDARD)] > 0.6).all(), f1


def test_fine_tuning_keeps_all_that_it_does_not_replace(table, monkeypatch):
    shipped = wattprint.load_model()
    taught = [
        {**asdict(STANDARD["kettle"]), "name": name, "levels_w": [900], "on_chance": 0.4, "runs": 5}
        for name in ("kettle", "kiln")
    ]
    added = {"taught_0": np.zeros(1, np.uint8), "taught_1": np.ones(1, np.uint8)}
    start = replace(shipped, arrays={**shipped.arrays, **added, "other": np.arange(3)})
    start = start.with_card(
        settings=shipped.card.settings | {"other": 1, "ranges": {}, "taught": taught}
    )
    monkeypatch.setattr(fitting, "export_graph", lambda *_: shipped.graph)
    model = train_disaggregator(table, start_from=start, steps=1, validate=False)
    assert set(model.arrays) == {*shipped.arrays, "other", "taught_0"}
    assert set(start.card.settings) - set(model.card.settings) <= {"ranges", "least_sureness"}
    assert "ranges" not in model.card.settings
    assert (model.card.taught, model.arrays["taught_0"].tolist()) == (["kiln"], [1])


def test_a_column_that_is_part_of_a_class_keeps_its_name(table):
    shipped = wattprint.load_model()
    table = table.rename(columns={"kettle": "oven", "fridge": "freezer"})
    prepared = prepare_homes({"a": table}, None, shipped, validate=False)
    assert prepared.metered == {"aggregate", "oven", "fridge"}


def test_a_net_meters_sunlit_hours_are_left_out(table):
    hour = table.index.hour + table.index.minute / 60
    solar_w = 2500 * np.sin(np.pi * (hour - 7) / 10).to_numpy().clip(0) * ((hour > 7) & (hour < 17))
    repaired_w = repair(table.assign(aggregate=table["aggregate"] - solar_w))["aggregate"]
    assert repaired_w[solar_w > 0].isna().all()
    assert repaired_w[hour < 5].equals(table["aggregate"][hour < 5])


def test_each_home_may_meter_other_appliances(home):
    homes = {"a": home[["aggregate", "kettle"]], "b": home[["aggregate", "fridge"]]}
    model = train_disaggregator(homes, method="mean", validate=False)
    assert model.card.classes == ["kettle", "fridge"]
    np.testing.assert_allclose(model.arrays["mean_w"], home[["kettle", "fridge"]].mean(), rtol=2e-3)


def test_validation_takes_a_whole_home_or_the_latest_days(table):
    three = prepare_homes(dict.fromkeys("abc", table), None, None, validate=True)
    assert ([home.name for home in three.training], list(three.validation)) == (["a", "b"], ["c"])
    one = prepare_homes({"a": table}, None, None, validate=True)
    assert one.validation["a"].index.equals(table.index[-6480:])
    assert len(one.training[0].aggregate_w) == len(table) - 6480


def test_repair_follows_the_paper_and_spares_validation_data(table):
    table.iloc[[10, -10], 0] = [-1, np.nan]
    table.iloc[[20, 21], 2] = [np.nan, -5]
    table.iloc[1000:2000, 1] = np.nan
    repaired = repair(table)
    assert repaired.iloc[10, 0] == table.iloc[10, 1:].sum()
    assert repaired.iloc[20:22, 2].tolist() == [table.iloc[22, 2]] * 2
    assert repaired.iloc[1000:1900, 1].isna().all()
    assert np.isnan(
        prepare_homes({"a": table}, None, None, validate=True).validation["a"].iloc[-10, 0]
    )


def test_windows_are_views_centred_on_their_truth(table):
    table["aggregate"] = table["kettle"] + 100
    windows = RecordedWindows(
        [TrainingHome.of("a", table)], [STANDARD["kettle"]], window_slots=99, outputs_window=False
    )
    assert np.shares_memory(windows.meter_w[0], windows.meter_w[1])
    meter_w, truth_w = windows.batch(np.random.default_rng(0))
    assert truth_w.max() > 1000
    np.testing.assert_allclose(meter_w[..., 49] - 100, truth_w[..., 0], atol=2)


def test_a_late_and_larger_meter_is_aligned_before_subtraction(table):
    table = table[["kettle"]].assign(aggregate=1.1 * table["kettle"].shift(2, fill_value=0) + 100)
    prepared = TrainingHome.of("a", table)
    assert prepared.gain["kettle"] == pytest.approx(1.1, abs=0.01)
    np.testing.assert_allclose(prepared.rest_w, 100, atol=15)


def test_sharpening_keeps_means_and_restores_steps():
    assert sharpen(np.array([0, 400, 1000.0]), 5)[5:10].tolist() == [0, 0, 0, 1000, 1000]
    means_w = np.random.default_rng(0).uniform(0, 3000, 500)
    np.testing.assert_allclose(sharpen(means_w, 10).reshape(-1, 10).mean(axis=1), means_w)


def test_an_idle_appliance_among_others_is_left_out(table):
    with pytest.warns(UserWarning, match="'dryer' never switches on"):
        model = train_disaggregator(table.assign(dryer=1.0), method="mean")
    assert model.card.classes == ["kettle", "fridge"]


def apart_in_time(table):
    return pd.concat([table[["aggregate"]].iloc[:20_000], table[["kettle"]].iloc[20_000:]])


@pytest.mark.parametrize(
    ("change", "options", "cause"),
    [
        (lambda table: [table], {}, "must be a DataFrame or a mapping"),
        (apart_in_time, {}, "never have a value at the same time"),
        (lambda table: table[["aggregate"]], {}, "no sub-meter"),
        (lambda table: table[["aggregate"]].assign(kettle=0.0), {}, "never switches on"),
        (lambda table: table.rename(columns={"kettle": "always_on"}), {}, "cannot be called"),
        (lambda table: table.iloc[::150], {}, "too coarse"),
        (lambda table: table, {"appliances": ["kettle", "sauna"]}, "'sauna'"),
        (lambda table: table, {"minutes": 0}, "`minutes` cannot be 0"),
        (lambda table: table, {"start_from": "default"}, "cannot be fine-tuned"),
    ],
)
def test_unusable_training_data_is_refused(table, change, options, cause):
    with pytest.raises(WattprintError, match=cause):
        train_disaggregator(change(table), method="mean", **options)
