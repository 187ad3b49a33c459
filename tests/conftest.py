import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import wattprint
from wattprint.cli import main

# Tests run in a process a core, so each keeps its numerical libraries to one thread.
if "PYTEST_XDIST_WORKER" in os.environ:
    os.environ.setdefault("OMP_NUM_THREADS", "1")

SHARED = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("the public recordings in ../shared/data are absent")
    return SHARED


@pytest.fixture(scope="session")
def home():
    """Six simulated days at 6 s, with the truth. Copy it before changing it."""
    return wattprint.simulate_home(days=6, seed=0)


@pytest.fixture(scope="session")
def breakdown(home):
    return wattprint.disaggregate(home["aggregate"])


@pytest.fixture
def meter_file(home, tmp_path):
    path = tmp_path / "meter.csv"
    home["aggregate"].iloc[:28_800].to_csv(path)
    return path


@pytest.fixture
def run(monkeypatch, capsys):
    """Run the command in this process, which spares each test the imports."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["wattprint", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return subprocess.CompletedProcess(arguments, stop.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture
def refused(run):
    """Run a command that must fail as a user's mistake does, and give its one sentence."""

    def refused(*arguments):
        result = run(*arguments)
        lines = [line for line in result.stderr.splitlines() if not line.startswith("Training")]
        assert (result.returncode, result.stdout, len(lines)) == (2, "", 1), result
        return lines[0]

    return refused


@pytest.fixture(scope="session")
def browser():
    program = (
        os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
    )
    if not program:
        pytest.skip("Chromium is not on PATH; install it or set CHROMIUM")
    from playwright.sync_api import sync_playwright

    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=quiet)
        yield browser
        browser.close()


@pytest.fixture
def open_page(browser):
    """Open a file offline, far from its home's zone; any error or request fails the test."""
    problems, contexts = [], []

    def open_page(path, width=1100):
        viewport = {"width": width, "height": 800}
        contexts.append(
            browser.new_context(viewport=viewport, offline=True, timezone_id="Asia/Tokyo")
        )
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: problems.append(error))
        page.on("console", lambda message: message.type == "error" and problems.append(message))
        page.on(
            "request", lambda request: request.url.startswith("http") and problems.append(request)
        )
        page.goto(path.as_uri())
        page.wait_for_selector("body[data-ready]")
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert problems == []
