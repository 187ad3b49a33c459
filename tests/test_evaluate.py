import json

import numpy as np
import pandas as pd
import pytest

import wattprint
from wattprint.metrics.power import Tally, count_matched_runs
from wattprint.timeseries.timeline import resample

NO_RUNS = np.empty((0, 2))


def tally(truth_w, estimate_w, day=None, true_runs=NO_RUNS, estimated_runs=NO_RUNS):
    day = np.zeros(len(truth_w), int) if day is None else np.array(day)
    return Tally.of(
        np.array(truth_w, float),
        np.array(estimate_w, float),
        on_w=50,
        day=day,
        true_runs=np.array(true_runs),
        estimated_runs=np.array(estimated_runs),
    )


def test_scores_of_a_case_worked_by_hand():
    truth_w = [100, 100, 100, 0, 0, 0, 0, 0, np.nan]
    estimate_w = [100, 50, 0, 0, 0, 0, 0, 60, 999]
    scores = tally(truth_w, estimate_w, [0] * 4 + [1] * 5, [[0, 3]], [[0, 2], [7, 8]]).scores()
    assert scores == pytest.approx(
        {
            "mae_w": 210 / 8,
            "sae": 90 / 300,
            "accuracy": 6 / 8,
            "precision": 2 / 3,
            "recall": 2 / 3,
            "f1": 2 / 3,
            "mcc": (2 * 4 - 1) / 15,
            "nde": (2500 + 10_000 + 3600) / 30_000,
            "daily_error": (150 + 60) / 300,
            "run_f1": 2 / 3,
        }
    )


def test_the_all_zero_baseline_scores_zero_and_an_idle_truth_is_undefined():
    assert [
        tally([100, 0], [0, 0]).scores()[name] for name in ("f1", "precision", "mcc", "sae")
    ] == [0, 0, 0, 1]
    assert np.isnan(
        [tally([0, 0], [0, 0]).scores()[name] for name in ("f1", "recall", "sae")]
    ).all()


def test_adding_tallies_pools_their_samples():
    truth_w, estimate_w = np.random.default_rng(0).uniform(0, 100, (2, 100))
    pooled = tally(truth_w[:30], estimate_w[:30]) + tally(truth_w[30:], estimate_w[30:])
    whole = tally(truth_w, estimate_w, [0] * 30 + [1] * 70)
    assert pooled.scores() == pytest.approx(whole.scores(), nan_ok=True)


def test_one_long_estimate_does_not_match_many_runs():
    assert count_matched_runs(np.array([[0, 10], [20, 30], [40, 50]]), np.array([[0, 50]])) == 0
    assert count_matched_runs(np.array([[0, 10], [20, 30]]), np.array([[2, 11], [26, 40]])) == 1


def test_the_table_agrees_with_a_direct_calculation(home, breakdown):
    halves = home.assign(fridge=home["fridge"] / 2, freezer_2=home["fridge"] / 2)
    scores = wattprint.evaluate(halves).scores
    truth_w = resample(home["fridge"], 30)
    assert scores.loc[("fridge", "default"), "mae_w"] == pytest.approx(
        (breakdown.power["fridge"] - truth_w).abs().mean(), rel=1e-4
    )
    assert scores.loc[("fridge", "all zero"), "mae_w"] == pytest.approx(truth_w.mean(), rel=1e-4)
    by_appliance = scores.xs("default", level="model")["f1"]
    assert by_appliance["mean"] == pytest.approx(by_appliance.drop("mean").mean())


def test_a_training_home_is_recognised_under_another_name_and_period(home):
    model = wattprint.train_disaggregator({"flat": home}, method="mean")
    with pytest.warns(UserWarning, match="renamed was in the training data of mean"):
        wattprint.evaluate({"renamed": home.apply(resample, period_s=60)}, [model])
    assert (
        wattprint.evaluate({"other": wattprint.simulate_home(days=6, seed=5)}, [model]).warnings
        == []
    )


def test_the_shipped_model_knows_its_training_homes(shared):
    homes = wattprint.read_homes(shared / "homes_finer" / "refit_20_8s.parquet")
    with pytest.warns(UserWarning, match="training data of default"):
        wattprint.evaluate(homes)


def test_leave_one_home_out_never_trains_on_the_scored_home(run, tmp_path):
    index = pd.date_range("2024-01-01", periods=2000, freq="30s", tz="UTC", name="timestamp")
    for name, lamp_w in (("a", 100.0), ("b", 300.0)):
        lamp_w *= np.arange(2000) % 10 < 5
        pd.DataFrame({"aggregate": lamp_w + 500, "lamp": lamp_w}, index).to_csv(
            tmp_path / f"{name}.csv"
        )
    out = tmp_path / "scores"
    result = run(
        "evaluate", tmp_path, "--leave-one-out", "mean", "--leave-one-out", "co", "--out", out
    )
    assert "all zero" in result.stdout
    scores = pd.read_csv(out / "scores.csv").set_index(["home", "appliance", "model"])["sae"]
    # Each home gets the other's mean: 150 W for a true 50 W, and 50 W for a true 150 W.
    assert [scores[home, "lamp", "mean"] for home in "ab"] == pytest.approx([2, 2 / 3], abs=0.01)
    assert json.loads((out / "summary.json").read_text())["warnings"] == []


def test_an_evaluation_shows_itself_briefly_and_escapes_names(home):
    table = home[["aggregate", "kettle"]].iloc[:14_400].rename(columns={"kettle": "<b>urn"})
    model = wattprint.train_disaggregator(table, method="mean", validate=False)
    with pytest.warns(UserWarning, match="training data"):
        evaluation = wattprint.evaluate({"<i>flat": table}, {"<u>mine": model})
    assert repr(evaluation) == "<Evaluation of <u>mine on 1 home>"
    view = evaluation._repr_html_()
    for tag in "biu":
        assert f"<{tag}>" not in view
        assert f"&lt;{tag}&gt;" in view


def test_edited_scores_are_replaced_only_when_asked(run, refused, home, tmp_path):
    home.iloc[:14_400].to_parquet(tmp_path / "flat.parquet")
    command = ("evaluate", tmp_path / "flat.parquet", "--out", tmp_path / "scores")
    assert run(*command).returncode == 0
    (tmp_path / "scores" / "scores.csv").write_text("my notes")
    assert "--overwrite" in refused(*command)
    assert run(*command, "--overwrite").returncode == 0
    assert (tmp_path / "scores" / "scores.csv").read_text().startswith("home,")


def test_a_home_without_the_models_appliances_is_refused(refused, meter_file):
    assert "no sub-meter" in refused("evaluate", meter_file)
