"""Samples of the kinds of meter file that are easy to misread, each with its right answer."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import wattprint
from wattprint.timeseries.timeline import Timeline

_ANSWERS = Path(__file__).resolve().parents[2] / "shared/data/formats/failing/meters/expected.json"
EXPECTED = json.loads(_ANSWERS.read_text("utf-8")) if _ANSWERS.exists() else {}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", EXPECTED)
def test_an_awkward_file_is_right_or_refused(run, name):
    expected = EXPECTED[name]
    path = _ANSWERS.with_name(name)
    result = run("inspect", path, *expected["options"], "--json")
    if expected.get("refusal") == "required" or (result.returncode and "refusal" in expected):
        assert result.returncode == 2
        assert "damaged" not in result.stderr
        return
    assert result.returncode == 0, result.stderr
    found = json.loads(result.stdout)
    assert found["import_kwh"] == pytest.approx(expected["import_kwh"], rel=2e-3)
    assert found["export_kwh"] == pytest.approx(expected["export_kwh"] or 0, rel=2e-3)
    assert pd.Timestamp(found["start"]) == pd.Timestamp(expected["start"])
    if "use_kwh" in expected:
        flags = expected["options"]
        options = {flag[2:]: value for flag, value in zip(flags[::2], flags[1::2], strict=True)}
        use_w = wattprint.read_meter(path, **options)
        use_kwh = np.nansum(use_w * Timeline.of_readings(use_w).duration_s) / 3.6e6
        assert use_kwh == pytest.approx(expected["use_kwh"], rel=2e-3)
