"""The manual's examples, run in order on simulated files of the names that they use."""

import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile
import typer.main
from test_classify import customers

import wattprint
from wattprint.cli import app
from wattprint.ml.pytorch.loop import Plan
from wattprint.timeseries.timeline import resample

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# These need a broker, a cluster or a data set of the user's, so only their options are checked.
ELSEWHERE = re.compile(r"--broker|--scheduler|PLAID/")
COUNTS_A_UNIT = (1 / 0.0556, 1 / 0.00104)


def blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


def commands(text):
    for line in text.replace("\\\n", " ").splitlines():
        for part in line.split(" && "):
            program, *words = shlex.split(part.removeprefix("ExecStart=")) or [""]
            if Path(program).name == "wattprint":
                yield words


def write_meters(folder):
    homes = [
        wattprint.simulate_home(days=2, seed=seed).apply(resample, period_s=30) for seed in range(3)
    ]
    meter = homes[0]["aggregate"].copy()
    for start, end in (("03 18:05", "03 19:20"), ("04 09:30", "04 10:45")):
        meter[f"2025-03-{start}" : f"2025-03-{end}"] += 1900
    meter.to_csv(folder / "meter.csv")
    homes[0]["kettle"].rename("power_w").to_csv(folder / "plug.csv")
    for name in ("homes", "meters"):
        (folder / name).mkdir()
    for name, home in zip(
        ("homes/a", "homes/b", "my_home", "test_home"), homes[:2] + homes[1:], strict=True
    ):
        home[["aggregate", "kettle"]].to_csv(folder / f"{name}.csv")
    meter.to_csv(folder / "meters" / "17.csv")


def write_captures(folder):
    for name, kinds in (("captures", ("fan", "laptop")), ("five-of-each", ("fridge",))):
        rows = [(f"{kind}{brand}.npz", kind, brand) for kind in kinds for brand in range(3)]
        for file, kind, brand in rows:
            capture, _ = wattprint.simulate_capture([kind], brand=brand, runs=1)
            voltage, current = capture.read(0, len(capture))
            np.savez(folder / file, voltage=voltage, current=current, rate_hz=capture.rate_hz)
        pd.DataFrame(rows, columns=["file", "label", "session"]).to_csv(
            folder / f"{name}.csv", index=False
        )
    counts = np.column_stack([voltage, current]) * COUNTS_A_UNIT
    soundfile.write(folder / "capture.flac", counts.astype(np.int16), round(capture.rate_hz))


def write_tables(folder):
    for seed, name in enumerate(("features", "test")):
        rng, kinds = np.random.default_rng(seed), np.arange(60) % 2
        table = pd.DataFrame(
            rng.lognormal(kinds[:, None], 0.1, (60, 3)), columns=["p_w", "q_var", "i_rms"]
        )
        table.assign(label=np.array(["fan", "lamp"])[kinds], house=np.arange(60) // 20).to_csv(
            folder / f"{name}.csv", index=False
        )
    for seed, name in enumerate(("curves", "new", "labelled")):
        customers(seed, (3, 3, 3), 4).rename(columns={"id": "customer_id"}).to_csv(
            folder / f"{name}.csv", index=False
        )


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")
    for write in (write_meters, write_captures, write_tables):
        write(folder)
    for page in PAGES:
        for text in (text for language, text in blocks(page) if language == "toml"):
            (folder / text.split()[1]).write_text(text, "utf-8")
    return folder


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page)], ids=lambda page: page.name
)
def test_the_examples_run(page, files, run, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(files, tmp_path / "work"))
    make_plan = Plan.__init__
    monkeypatch.setattr(
        Plan, "__init__", lambda plan, steps, *more, **named: make_plan(plan, 2, *more, **named)
    )
    for language, text in blocks(page):
        if language == "python":
            exec(compile(text, page.name, "exec"), {"__name__": "__main__"})
        for words in commands(text) if language in ("sh", "ini") else ():
            if ELSEWHERE.search(" ".join(words)):
                typer.main.get_command(app).commands[words[0]].make_context(words[0], words[1:])
                continue
            if "marks.csv" in words:
                explained = pd.read_csv("why/explanations.csv")
                explained.assign(sensible=np.where(explained.index % 2, "yes", "no")).to_csv(
                    "marks.csv"
                )
            result = run(*words)
            assert result.returncode == 0, (words, result.stderr)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for target, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", one.lower()).replace(" ", "-") for one in headings
            ]


def test_every_option_is_in_the_manual():
    def options_of(command):
        yield from (name for one in command.params for name in one.opts if name.startswith("--"))
        for other in getattr(command, "commands", {}).values():
            yield from options_of(other)

    manual = " ".join(page.read_text("utf-8") for page in PAGES)
    assert set(options_of(typer.main.get_command(app))) - set(re.findall(r"--[\w-]+", manual)) <= {
        "--validate",
        "--version",
    }
