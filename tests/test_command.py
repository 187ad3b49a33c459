import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import wattprint

FILES = ["power.parquet", "report.html", "runs.csv", "summary.json"]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_disaggregate_writes_the_four_files(run, meter_file, tmp_path):
    out = tmp_path / "new" / "result"
    result = run("disaggregate", meter_file, "--out", out, "--price", 0.3, "--tz", "Europe/Paris")
    notes = json.loads((out / "summary.json").read_text())["assumptions"]
    assert (result.returncode, result.stderr) == (0, "".join(f"Note: {one}\n" for one in notes))
    assert sorted(contents(out)) == FILES

    power = pd.read_parquet(out / "power.parquet")
    assert power["timestamp"].iloc[0].isoformat() == "2025-03-03T01:00:00+01:00"
    np.testing.assert_allclose(power.iloc[:, 2:].sum(axis=1), power["aggregate"], atol=0.01)
    runs = pd.read_csv(out / "runs.csv")
    assert list(runs) == ["appliance", "start", "end", "energy_kwh", "peak_w", "confidence"]
    summary = json.loads((out / "summary.json").read_text())
    assert summary["simulated"] is False
    assert summary["appliances"]["kettle"]["runs"] == (runs["appliance"] == "kettle").sum() > 0
    assert summary["cost"] == pytest.approx(0.3 * power["aggregate"].sum() / 120_000, abs=1e-3)
    assert f"{summary['cost']:.2f}" in result.stdout


def test_demo_is_seeded_and_marked_as_simulated(run, tmp_path):
    results = [run("demo", "--out", tmp_path / name, "--days", 3) for name in "ab"]
    assert contents(tmp_path / "a") == contents(tmp_path / "b")
    summary = json.loads((tmp_path / "a" / "summary.json").read_text())
    assert summary["simulated"] is True
    assert summary["true_kwh"]["aggregate"] == pytest.approx(summary["energy_kwh"], rel=1e-4)
    assert "simulated" in results[0].stdout
    assert "True kWh" in results[0].stdout


def test_running_again_replaces_only_its_own_files(run, meter_file, tmp_path):
    out = tmp_path / "result"
    run("disaggregate", meter_file, "--out", out)
    (out / "notes.txt").write_text("mine")
    assert run("disaggregate", meter_file, "--out", out, "--price", 1).returncode == 0
    assert json.loads((out / "summary.json").read_text())["price_per_kwh"] == 1
    assert (out / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("ran_before", [True, False])
def test_a_foreign_or_edited_file_is_never_replaced(
    run, refused, meter_file, tmp_path, name, ran_before
):
    out = tmp_path / "result"
    out.mkdir()
    if ran_before:
        run("disaggregate", meter_file, "--out", out)
    with (out / name).open("a") as file:
        file.write("my own notes")
    before = contents(out)
    assert "not written by Wattprint" in refused("disaggregate", meter_file, "--out", out)
    assert contents(out) == before


def test_a_failure_while_writing_leaves_the_old_results(
    run, refused, meter_file, tmp_path, monkeypatch
):
    out = tmp_path / "result"
    run("disaggregate", meter_file, "--out", out)
    before, write = contents(out), type(out).write_bytes

    def fill_the_disk(path, content):
        if "report" in path.name:
            raise OSError(28, "No space left on device")
        return write(path, content)

    monkeypatch.setattr(type(out), "write_bytes", fill_the_disk)
    assert "No space" in refused("disaggregate", meter_file, "--out", out, "--price", 1)
    assert contents(out) == before


def test_mistakes_get_one_sentence_and_leave_nothing(refused, meter_file, tmp_path):
    out = tmp_path / "result"
    (tmp_path / "empty.csv").touch()
    assert "empty.csv" in refused("disaggregate", tmp_path / "empty.csv", "--out", out)
    assert "No such file" in refused("disaggregate", tmp_path / "absent.csv", "--out", out)
    assert "--price" in refused("disaggregate", meter_file, "--out", out, "--price", "nan")
    assert "not a Wattprint model" in refused(
        "disaggregate", meter_file, "--out", out, "--model", meter_file
    )
    assert "Cannot write" in refused("disaggregate", meter_file, "--out", meter_file / "inside")
    assert not out.exists()


def test_a_name_like_a_formula_stays_text(run, meter_file, tmp_path):
    model, name = wattprint.load_model(), "=HYPERLINK(1)[bold]"
    classes = [name, *model.card.classes[1:]]
    thresholds = dict(zip(classes, model.card.settings["appliances"].values(), strict=True))
    card = replace(
        model.card, classes=classes, settings={**model.card.settings, "appliances": thresholds}
    )
    replace(model, card=card).save(tmp_path / "model")
    result = run(
        "disaggregate", meter_file, "--out", tmp_path / "out", "--model", tmp_path / "model"
    )
    assert name in result.stdout
    assert f"'{name}" in set(pd.read_csv(tmp_path / "out" / "runs.csv")["appliance"])
    assert name in pd.read_parquet(tmp_path / "out" / "power.parquet")


def run_without(packages, *arguments):
    """Run the command in a new process in which the packages seem not to be installed."""
    program = (
        f"import sys; sys.modules.update(dict.fromkeys({packages})); "
        "from wattprint.cli import main; main()"
    )
    return subprocess.run(
        [sys.executable, "-c", program, *map(str, arguments)], capture_output=True, text=True
    )


def test_the_main_job_needs_no_training_packages(meter_file, tmp_path):
    result = run_without(
        ["torch", "onnx", "onnxscript"], "disaggregate", meter_file, "--out", tmp_path / "out"
    )
    assert result.returncode == 0, result.stderr


def test_help_needs_no_heavy_packages():
    result = run_without(["numpy", "pandas"], "--help")
    assert "disaggregate" in result.stdout


@pytest.mark.parametrize("package", ["torch", "onnxscript"])
def test_training_names_the_missing_extra(meter_file, tmp_path, package):
    result = run_without(
        [package], "train", "disaggregator", meter_file, "--out", tmp_path / "model"
    )
    assert result.returncode == 2
    assert "[train]" in result.stderr


def test_another_commands_results_are_kept(run, refused, meter_file, home, tmp_path):
    home.to_parquet(tmp_path / "home.parquet")
    run("disaggregate", meter_file, "--out", tmp_path / "out")
    assert "another command" in refused(
        "evaluate", tmp_path / "home.parquet", "--out", tmp_path / "out"
    )
