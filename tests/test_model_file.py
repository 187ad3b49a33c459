import io
import json
import zipfile

import numpy as np
import pytest

from wattprint import Model, WattprintError, disaggregate, load_model
from wattprint.models import Card, archive

MODEL = Model(
    Card("disaggregate", "mean", ["pümp"], {"period_s": 30}), {"a": np.arange(3.0)}, b"graph"
)


@pytest.fixture
def path(tmp_path):
    MODEL.save(tmp_path / "model")
    return tmp_path / "model"


def rewrite(path, name, change):
    with zipfile.ZipFile(path) as old:
        members = {member: old.read(member) for member in old.namelist()}
    members[name] = change(members[name])
    with zipfile.ZipFile(path, "w") as new:
        for member, content in members.items():
            new.writestr(member, content)


def test_round_trip(path):
    model = load_model(path)
    assert (model.card, model.graph, model.arrays["a"].tolist()) == (
        MODEL.card,
        b"graph",
        [0, 1, 2],
    )


def test_a_newer_format_asks_for_an_upgrade(path):
    rewrite(path, "card.json", lambda card: json.dumps(json.loads(card) | {"format_version": 2}))
    with pytest.raises(WattprintError, match="upgrade Wattprint"):
        load_model(path)


def test_a_pickled_array_is_refused(path):
    pickled = io.BytesIO()
    np.save(pickled, np.array([{}]), allow_pickle=True)
    rewrite(path, "arrays/a.npy", lambda _: pickled.getvalue())
    with pytest.raises(WattprintError, match="damaged"):
        load_model(path)


def test_a_file_that_unpacks_too_large_is_refused(path, monkeypatch):
    monkeypatch.setattr(archive, "MAX_UNPACKED_BYTES", 100)
    with pytest.raises(WattprintError, match="unpacks to over"):
        load_model(path)


def test_random_damage_is_reported_or_harmless(path):
    whole, rng, refusals = path.read_bytes(), np.random.default_rng(0), 0
    for _ in range(200):
        damaged = bytearray(whole[: rng.integers(1, len(whole))] if rng.random() < 0.2 else whole)
        damaged[rng.integers(len(damaged))] ^= 1 << rng.integers(8)
        path.write_bytes(damaged)
        try:
            model = load_model(path)
        except WattprintError:
            refusals += 1
        else:
            assert (model.card, model.graph, list(model.arrays)) == (MODEL.card, MODEL.graph, ["a"])
    assert refusals > 100


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (lambda: Model(load_model().card, graph=b"rubbish"), "network is damaged"),
        (lambda: MODEL, "lacks a part"),
        (lambda: Model(Card("identify", "svm", [], {})), "made to disaggregate"),
        (lambda: Model(Card("disaggregate", "os:system", [], {})), "no disaggregation method"),
    ],
)
def test_a_model_that_cannot_run_says_why(home, model, cause):
    with pytest.raises(WattprintError, match=cause):
        disaggregate(home["aggregate"], model=model())
