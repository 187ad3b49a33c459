"""One rule: an output replaces only what the same kind of job wrote and nobody has edited."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pandas as pd
import pytest
from typer.main import get_command

import wattprint
from wattprint import WattprintError, load_model
from wattprint.cli import app
from wattprint.reports.csv_file import write_csv
from wattprint.reports.folder import write_folder

RELEASED = Path(__file__).with_name("released")
METER = RELEASED / "meters" / "a.csv"
CAPTURE = RELEASED / "capture.npz"
TABLE = pd.DataFrame({"label": ["a"], "confidence": [0.5], "note": [""]})


def released(name):
    return RELEASED / f"{name}.wattprint"


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


# Each command, given input that does not exist: a refusal must come before any reading or work.
# Then the option that names the output, and the file in the way there if that is a folder.
COMMANDS = [
    ("disaggregate absent.csv", "--out", "runs.csv"),
    ("demo", "--out", "report.html"),
    ("demo --waveforms", "--out", "report.html"),
    ("teach absent.csv --name kiln --plug absent.csv", "--out", ""),
    ("fleet absent", "--out", "failures.csv"),
    ("events absent.csv", "--out", ""),
    ("identify absent.csv", "--out", "appliances.csv"),
    ("explain absent.csv --model identify-fusion", "--out", "explanations.csv"),
    ("classify absent.csv --model classify-svm", "--out", ""),
    ("classify absent.csv --model classify-svm --out new", "--report", "report.html"),
    ("cluster absent.csv", "--out", "labels.csv"),
    ("evaluate absent.csv", "--out", "scores.csv"),
    ("evaluate absent.csv --model plaid", "--out", "confusion.csv"),
    ("evaluate absent.csv --model classify-svm", "--out", "summary.json"),
    ("train disaggregator absent.csv", "--out", ""),
    ("train identifier absent.csv", "--out", ""),
    ("train classifier absent.csv", "--out", ""),
    ("train classifier absent.csv --out new", "--report", "report.html"),
]


def words_of(command):
    return [released(word) if released(word).exists() else word for word in command.split()]


@pytest.mark.parametrize(("command", "flag", "inside"), COMMANDS)
def test_every_command_refuses_at_once(refused, tmp_path, monkeypatch, command, flag, inside):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(wattprint, "simulate_home", None)
    monkeypatch.setattr(wattprint, "simulate_capture", None)
    mine = tmp_path / "out" / inside
    mine.parent.mkdir(exist_ok=True)
    mine.write_text("label,confidence,note\nmine,1,\n")
    before = sorted(tmp_path.rglob("*"))
    said = refused(*words_of(command), flag, "out")
    assert mine.name in said
    assert "--overwrite" in said
    assert mine.read_text() == "label,confidence,note\nmine,1,\n"
    assert sorted(tmp_path.rglob("*")) == before


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    """A folder of small inputs, on which every command succeeds."""
    folder = tmp_path_factory.mktemp("inputs")
    home = wattprint.simulate_home(days=2)[["aggregate", "kettle", "fridge"]].resample("60s").mean()
    home.to_csv(folder / "home.csv")
    home["aggregate"].to_csv(folder / "meter.csv")
    home["fridge"].rename("power_w").to_csv(folder / "plug.csv")
    curves = pd.concat([pd.read_csv(RELEASED / "curves.csv")] * 3, ignore_index=True)
    points = curves.columns[2:]
    curves[points] += curves.index.to_numpy()[:, None] / 100
    curves["label"] = curves.pop("customer_id")
    curves.drop(columns="date").to_csv(folder / "curves.csv", index=False)
    features = curves[[*points[[2, 8, 13]], "label"]].set_axis(["a", "b", "c", "label"], axis=1)
    features.to_csv(folder / "features.csv", index=False)
    (folder / "capture.npz").write_bytes(CAPTURE.read_bytes())
    (folder / "meters").mkdir()
    home["aggregate"].to_csv(folder / "meters" / "a.csv")
    return folder


WORKING = [
    ("disaggregate meter.csv --model disaggregate-mean", "--out", "runs.csv"),
    ("demo --days 1", "--out", "report.html"),
    ("demo --waveforms", "--out", "report.html"),
    ("teach meter.csv --name cooler --plug plug.csv --from disaggregate-mean", "--out", ""),
    ("fleet meters --workers 1 --model disaggregate-mean", "--out", "failures.csv"),
    ("events meter.csv", "--out", ""),
    ("identify capture.npz", "--out", "appliances.csv"),
    ("explain capture.npz --model identify-fusion --samples 1", "--out", "explanations.csv"),
    ("classify curves.csv --model classify-svm", "--out", ""),
    ("classify curves.csv --model classify-svm --out labels.csv", "--report", "report.html"),
    ("cluster curves.csv --clusters 2", "--out", "labels.csv"),
    ("evaluate home.csv --model disaggregate-mean", "--out", "scores.csv"),
    ("evaluate features.csv --leave-one-out kelm --group a --folds 2", "--out", "confusion.csv"),
    ("evaluate curves.csv --model classify-svm", "--out", "summary.json"),
    ("train disaggregator home.csv --method mean", "--out", ""),
    ("train identifier features.csv --method kelm", "--out", ""),
    ("train classifier curves.csv --method svm", "--out", ""),
    ("train classifier curves.csv --method svm --out types", "--report", "report.html"),
]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("command", "flag", "inside"), WORKING)
def test_every_command_obeys_the_user(run, inputs, tmp_path, monkeypatch, command, flag, inside):
    monkeypatch.chdir(inputs)
    mine = tmp_path / "out" / inside
    mine.parent.mkdir(exist_ok=True)
    mine.write_text("mine")
    result = run(*words_of(command), flag, tmp_path / "out", "--overwrite")
    assert result.returncode == 0, result.stderr
    assert mine.read_bytes() != b"mine"


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ("disaggregate meter.csv --model disaggregate-mean --out", "demo --days 1 --out"),
        ("demo --days 1 --out", "disaggregate meter.csv --model disaggregate-mean --out"),
        ("identify capture.npz --out", "demo --waveforms --out"),
        ("demo --waveforms --out", "identify capture.npz --out"),
        (
            "evaluate curves.csv --model classify-svm --out",
            "classify curves.csv --model classify-svm --out answers.csv --report",
        ),
    ],
)
def test_commands_with_like_files_keep_apart(run, inputs, tmp_path, monkeypatch, earlier, later):
    monkeypatch.chdir(inputs)
    for _ in range(2):
        assert run(*words_of(earlier), tmp_path).returncode == 0
    before = contents(tmp_path)
    result = run(*words_of(later), tmp_path)
    assert result.returncode == 2
    assert "another command's results" in result.stderr
    assert contents(tmp_path) == before


def test_every_command_that_writes_is_tried_here():
    def writers(command, name):
        for own, below in getattr(command, "commands", {}).items():
            yield from writers(below, f"{name} {own}")
        if any("--out" in parameter.opts for parameter in command.params):
            yield name.strip()

    names = list(writers(get_command(app), ""))
    assert "train classifier" in names
    for listed in (COMMANDS, WORKING):
        assert [n for n in names if not any(row[0].startswith(n) for row in listed)] == []


def test_every_public_writer_can_be_told_to_overwrite():
    names = [name for name in dir(wattprint) if name.startswith("write_")]
    writers = [wattprint.Model.save, *(getattr(wattprint, name) for name in names)]
    assert [one for one in writers if (one.__kwdefaults__ or {}).get("overwrite", True)] == []


def test_a_csv_is_replaced_until_it_is_edited(run, refused, tmp_path):
    command = ("events", METER, "--out", tmp_path / "events.csv")
    assert run(*command).returncode == 0
    assert run(*command, "--min-step", 3000).returncode == 0
    edited = (tmp_path / "events.csv").read_text() + "a remark\n"
    (tmp_path / "events.csv").write_text(edited)
    assert "has been changed" in refused(*command)
    assert (tmp_path / "events.csv").read_text() == edited


def test_a_csv_of_another_kind_is_kept(tmp_path):
    write_csv(TABLE, tmp_path / "out.csv", kind="labels")
    with pytest.raises(WattprintError, match="for this job"):
        write_csv(TABLE, tmp_path / "out.csv", kind="events")


@pytest.mark.parametrize("name", ["a", "b", "summary.json"])
def test_one_edited_file_keeps_the_whole_folder(tmp_path, name):
    write_folder(tmp_path, {"a": b"1", "b": b"2"}, {"run": 1})
    (tmp_path / name).write_bytes((tmp_path / name).read_bytes().replace(b"1", b"7") + b" ")
    before = contents(tmp_path)
    with pytest.raises(WattprintError, match=f"{name} was not written .* has been changed"):
        write_folder(tmp_path, {"a": b"3", "b": b"4"}, {"run": 2})
    assert contents(tmp_path) == before


def test_another_commands_folder_is_kept_and_other_files_always_are(tmp_path):
    write_folder(tmp_path, {"a": b"1", "b": b"2"}, {})
    with pytest.raises(WattprintError, match="another command's results"):
        write_folder(tmp_path, {"a": b"3"}, {})
    write_folder(tmp_path, {"a": b"3"}, {}, overwrite=True)
    assert contents(tmp_path).keys() == {"a", "b", "summary.json"}


def test_only_ordinary_files_are_replaced_even_when_asked(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for path in (tmp_path, tmp_path / "pipe"):
        with pytest.raises(WattprintError, match="not an ordinary file"):
            write_csv(TABLE, path, kind="labels", overwrite=True)


# Writes a folder and a table, and is killed as it begins the rename of the given number.
KILLED = """
import os, signal, sys
from pathlib import Path
import pandas as pd
from wattprint.reports.csv_file import write_csv
from wattprint.reports.folder import write_folder

def write(folder, text, renames):
    if os.fork():
        return os.waitstatus_to_exitcode(os.wait()[1])
    left = iter(range(renames))
    def count(event, _):
        if event == "os.rename" and next(left, None) is None:
            os.kill(os.getpid(), signal.SIGKILL)
    sys.addaudithook(count)
    write_folder(folder, {name: f"{name} {text}".encode() for name in "abc"}, {"run": text})
    write_csv(pd.DataFrame({"run": [text]}), folder / "table.csv", kind="runs")
    os._exit(0)

for renames in range(8):
    for earlier in (False, True):
        folder = Path(f"{renames}-{earlier}")
        assert not earlier or write(folder, "earlier", 99) == 0
        assert write(folder, "killed", renames) == -signal.SIGKILL
        assert write(folder, "killed again", max(renames - 1, 0)) == -signal.SIGKILL
"""


def test_a_rerun_follows_a_kill_at_any_rename(tmp_path):
    source = {"PYTHONPATH": str(Path(wattprint.__file__).parents[1])}
    subprocess.run(
        [sys.executable, "-c", KILLED], cwd=tmp_path, env=os.environ | source, check=True
    )
    mixed = tmp_path / "2-True"
    assert [(mixed / name).read_text() for name in "ac"] == ["a earlier", "c killed"]
    for folder in tmp_path.iterdir():
        write_folder(folder, dict.fromkeys("abc", b"last"), {})
        write_csv(TABLE, folder / "table.csv", kind="runs")
        assert {(folder / name).read_text() for name in "abc"} == {"last"}


@pytest.mark.parametrize(
    ("earlier", "later", "cause"),
    [
        ("disaggregate-taught", "identify-kelm", "made to disaggregate"),
        ("identify-kelm", "classify-svm", "made to identify"),
        ("disaggregate-taught", "disaggregate-mean", "has learnt kiln"),
        ("disaggregate-mean", "disaggregate-taught", None),
        ("identify-kelm", "identify-trees", None),
    ],
)
def test_a_model_replaces_only_one_of_its_job_and_forgets_nothing(tmp_path, earlier, later, cause):
    path = tmp_path / "model"
    load_model(released(earlier)).save(path)
    model = load_model(released(later))
    if cause:
        with pytest.raises(WattprintError, match=cause):
            model.save(path)
        assert load_model(path).card == load_model(released(earlier)).card
    model.save(path, overwrite=bool(cause))
    assert load_model(path).card == model.card


@pytest.mark.parametrize(
    "command",
    ["train identifier", "train classifier", "train disaggregator", "teach --name oven --plug p"],
)
def test_no_command_starts_training_onto_a_taught_model(refused, tmp_path, command):
    load_model(released("disaggregate-taught")).save(tmp_path / "model")
    assert "--overwrite" in refused(*command.split(), "absent.csv", "--out", tmp_path / "model")


def test_teaching_adds_to_a_model_in_place(run, inputs, tmp_path):
    path = tmp_path / "model"
    path.write_bytes(released("disaggregate-taught").read_bytes())
    lesson = ("--name", "cooler", "--plug", inputs / "plug.csv")
    result = run("teach", inputs / "meter.csv", *lesson, "--from", path, "--out", path)
    assert result.returncode == 0, result.stderr
    assert load_model(path).card.taught == ["kiln", "cooler"]


@pytest.mark.parametrize("keeps_headers", [False, True])
def test_an_edited_model_is_kept(tmp_path, keeps_headers):
    model = load_model(released("identify-kelm"))
    model.save(tmp_path / "saved")
    with (
        zipfile.ZipFile(tmp_path / "saved") as saved,
        zipfile.ZipFile(tmp_path / "edited", "w") as edited,
    ):
        for member in saved.infolist():
            content = saved.read(member).replace(b'"laptop"', b'"notebook"')
            edited.writestr(member if keeps_headers else member.filename, content)
    with pytest.raises(WattprintError, match="has been changed"):
        model.save(tmp_path / "edited")
    assert "notebook" in load_model(tmp_path / "edited").card.classes
