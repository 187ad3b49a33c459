import subprocess
import sys
from functools import cache

import numpy as np
import pandas as pd
import pytest
import torch
from references import harm_of_removing
from safetensors.torch import save_file
from torch.utils.flop_counter import FlopCounterMode
from waves import HEATER, MOTOR, mains, save

import wattprint
from wattprint import WattprintError, identify, simulate_capture, train_identifier
from wattprint.identification.events import measure_events
from wattprint.identification.methods.table import METHODS
from wattprint.identification.networks.feedback import Feedback, read_feedback
from wattprint.identification.networks.fusion import Fusion
from wattprint.identification.networks.image_networks import AlexNet, Backbone
from wattprint.identification.networks.priors import GRID, Prior, read_priors
from wattprint.identification.signal.encoding import Encoding
from wattprint.identification.signal.long_term import NAMES
from wattprint.identification.signal.waveforms import waveforms_of
from wattprint.ml.estimators.balancing import smote

KINDS = ("fan", "fridge", "laptop", "hair_dryer", "dimmed_lamp")
# Over seeds, thread counts and precisions, these networks score 0.89 to 1.
LEARNT = 0.7


@cache
def events(kinds=KINDS, brands=range(5)):
    return pd.concat(
        [
            measure_events(simulate_capture([kind], brand=brand, runs=1)[0]).assign(
                label=kind, brand=brand
            )
            for kind in kinds
            for brand in brands
        ],
        ignore_index=True,
    )


def unseen(kinds=KINDS):
    return events(kinds, range(5, 9))


def accuracy(model, rows):
    return (identify(rows, model=model)["label"] == rows["label"]).mean()


@pytest.fixture(scope="module")
def fusion():
    return train_identifier(events(), group="brand", method="fusion", steps=100)


@pytest.fixture
def listed(tmp_path):
    lines = ["file,label"]
    for kind in KINDS[1:4]:
        for brand in range(2):
            capture, _ = simulate_capture([kind], brand=brand, runs=1)
            save(tmp_path / f"{kind}{brand}.npz", *capture.read(0, len(capture)), capture.rate_hz)
            lines.append(f"{kind}{brand}.npz,{kind}")
    (tmp_path / "list.csv").write_text("\n".join(lines))
    return tmp_path / "list.csv"


def test_fusion_names_unseen_brands_in_a_mixture(fusion):
    assert accuracy(fusion, unseen()) >= LEARNT
    right = []
    for brand in (6, 7, 8):
        kinds = ["laptop", "hair_dryer", "dimmed_lamp"]
        capture, truth = simulate_capture(kinds, brand=brand, runs=1)
        right.extend(identify(capture, model=fusion)["label"] == truth["label"])
    assert np.mean(right) >= LEARNT


def test_a_label_does_not_depend_on_the_batch(fusion):
    rows = unseen()
    together = identify(rows, model=fusion)
    for part in (rows.iloc[[3]], rows[rows["label"] == "fan"], rows.iloc[::-3]):
        pd.testing.assert_frame_equal(
            identify(part, model=fusion), together.loc[part.index], atol=1e-5
        )


def test_the_stored_graph_equals_the_rebuilt_network_which_uses_its_prototypes(fusion):
    from wattprint.models.runtime import Graph

    inputs = Encoding.of(fusion)(waveforms_of(unseen()))
    network = METHODS["fusion"].restore(fusion)
    stored = Graph(fusion.graph)(inputs)[0]
    np.testing.assert_allclose(network(torch.from_numpy(inputs)).detach(), stored, atol=1e-3)
    assert network.feature_gain.max() > 1.05
    network.prototypes = network.prototypes[:1]
    assert np.abs(network(torch.from_numpy(inputs)).detach().numpy() - stored).max() > 0.01


def test_fusion_keeps_to_the_papers_size():
    network, inputs = Fusion(32, 3, 30, ()), torch.rand(96, 32 * 32 * 3 + 50)
    network.remember(inputs)

    def operations(count):
        with FlopCounterMode(display=False) as counter:
            network.eval()(inputs[:count])
        return counter.get_total_flops()

    assert sum(weights.numel() for weights in network.parameters()) <= 140_000
    assert operations(2) - operations(1) <= 2_300_000


def test_removing_the_inputs_ranked_highest_hurts_most(fusion):
    harm = harm_of_removing(fusion, unseen(), share=0.5)
    assert set(harm) == {"image", "long_term"}
    # The ratio is 2 to 5 for a trained network, and near 1 for a ranking that means nothing.
    assert all(highest > 1.5 * random > 0 for highest, random in harm.values()), harm


def test_new_types_leave_the_towers_and_the_old_types_alone(fusion):
    new = ("kettle", "computer")
    grown = train_identifier(events(new).iloc[::2], start_from=fusion, steps=80)
    assert grown.card.classes == [*fusion.card.classes, "computer", "kettle"]
    assert accuracy(grown, unseen(new)) >= LEARNT
    assert accuracy(grown, unseen()) >= LEARNT
    before, after = (METHODS["fusion"].restore(model, 7).state_dict() for model in (fusion, grown))
    changed = {
        name.split(".")[0]
        for name in before
        if name != "prototypes" and not torch.equal(before[name], after[name])
    }
    assert changed == {"within", "across", "joined", "head"}


def test_from_captures_to_marks_and_back(run, listed, tmp_path, fusion, open_page):
    fusion.save(tmp_path / "model")
    assert (
        run(
            "explain",
            listed,
            "--model",
            tmp_path / "model",
            "--out",
            tmp_path / "why",
            "--samples",
            6,
        ).returncode
        == 0
    )
    page = open_page(tmp_path / "why" / "report.html", width=360)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert "duty_cycle" in page.inner_text("section p:has-text('Masked')")
    assert (
        page.evaluate(
            "new Set(document.querySelector('canvas').getContext('2d').getImageData(0, 0, "
            "384, 384).data).size"
        )
        > 50
    )
    page.check("[name=mark0][value=yes]")
    page.check("[name=mark4][value=no]")
    with page.expect_download() as saving:
        page.click("#save")
    saving.value.save_as(tmp_path / "marks.csv")
    table = pd.read_csv(tmp_path / "why" / "explanations.csv")
    marks = read_feedback(tmp_path / "marks.csv")
    assert table["label"].value_counts().tolist() == [2, 2, 2]
    assert marks.sensible.tolist() == [True, False]
    np.testing.assert_allclose(marks.importances[:, : len(NAMES)], table.loc[[0, 4], list(NAMES)])

    (tmp_path / "priors.toml").write_text("[long_term]\nspikes = 1\n")
    guided = ("--marks", tmp_path / "marks.csv", "--priors", tmp_path / "priors.toml")
    result = run(
        "train",
        "identifier",
        listed,
        "--method",
        "fusion",
        "--steps",
        5,
        *guided,
        "--out",
        tmp_path / "guided",
    )
    assert "chosen" in result.stdout
    model = wattprint.load_model(tmp_path / "guided")
    merit = {
        one["chosen"]: one["accuracy"] + one["accepted_share"]
        for one in sorted(
            model.card.scores["candidates"], key=lambda one: one["accuracy"] + one["accepted_share"]
        )
    }
    assert merit[True] >= merit[False]
    gain = dict(zip(NAMES, METHODS["fusion"].restore(model).feature_gain, strict=True))
    assert gain["spikes"] > 1.05 > gain["duty_cycle"] == 1


def test_identify_runs_a_network_without_pytorch(fusion, listed, tmp_path):
    fusion.save(tmp_path / "model")
    script = "import sys; sys.modules['torch'] = None; from wattprint.cli import main; main()"

    def command(name):
        arguments = [name, listed, "--model", tmp_path / "model", "--out", tmp_path / name]
        return subprocess.run(
            [sys.executable, "-c", script, *arguments], capture_output=True, text=True
        )

    assert command("identify").returncode == 0
    named = pd.read_csv(tmp_path / "identify" / "appliances.csv")
    assert (named["file"].str[:-5] == named["label"]).all()
    assert named["event"].tolist() == ["on", "off"] * 6
    assert "pip install '.[train]'" in command("explain").stderr


def test_the_small_image_network_learns_and_explains_in_its_time():
    model = train_identifier(events(KINDS[1:]), method="vi-cnn", steps=60)
    assert accuracy(model, unseen(KINDS[1:])) >= LEARNT
    found = wattprint.explain(unseen(), model, samples=5)
    assert found.heat.shape == (5, 32, 32)
    assert found.heat.max(axis=(1, 2)) == pytest.approx(1)
    assert found.features.isna().all(axis=None)


def test_alexnet_is_the_papers_and_takes_torchvisions_weights(tmp_path):
    Backbone(32, 3, 2, "resnet10t", download=False)  # makes torchvision importable
    from torchvision.models import alexnet

    theirs, ours = alexnet().eval(), AlexNet(224, 3, 1000).eval()
    torch.save(theirs.state_dict(), tmp_path / "alexnet.pth")
    ours.load_pretrained(tmp_path / "alexnet.pth")
    ours.head = theirs.classifier[-1]
    inputs = torch.rand(1, 224 * 224 * 3 + 50)
    mean, spread = torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[..., None, None]
    torch.testing.assert_close(ours(inputs), theirs((ours.split(inputs)[0] - mean) / spread))


def test_a_timm_backbone_trains_from_a_weights_file(tmp_path):
    body = Backbone(32, 3, 2, "test_resnet", download=False).body
    save_file(body.state_dict(), tmp_path / "start.safetensors")
    options = {
        "method": "vi-alexnet",
        "backbone": "test_resnet",
        "resolution": 32,
        "weights": tmp_path / "start.safetensors",
    }
    rows = events(KINDS[2:]).iloc[4:]
    model = train_identifier(rows, steps=80, learning_rate=5e-3, **options)
    assert accuracy(model, unseen(KINDS[2:])) >= LEARNT
    with pytest.raises(WattprintError, match="does not hold the weights of timm's resnet10t"):
        train_identifier(rows, **options | {"backbone": "resnet10t"})


def test_smote_evens_classes_between_their_own_rows():
    rows, classes = np.r_[np.arange(6.0), 10, 12, 20][:, None], np.r_[[0] * 6, 1, 1, 2]
    grown, kinds = smote(rows, classes, 0)
    assert np.bincount(kinds).tolist() == [6, 6, 6]
    assert ((grown[kinds == 1] >= 10) & (grown[kinds == 1] <= 12)).all()
    assert len(np.unique(grown[kinds == 1])) == 6


def test_priors_name_features_and_regions(tmp_path):
    (tmp_path / "p.toml").write_text(
        "[long_term]\nQ_mean = -0.5\n[[image]]\ncurrent = [0.5, 1]\nvoltage = [0, -1]\nweight = 1"
    )
    prior = read_priors(tmp_path / "p.toml")
    assert {NAMES[at]: prior.features[at] for at in prior.features.nonzero()[0]} == {"q_mean": -0.5}
    assert prior.image_at(32)[:8, :16].sum() == prior.image_at(32).sum() == 128


@pytest.mark.parametrize(
    "text",
    [
        "[long_term]\ncolour = 1",
        "[long_term]\nspikes = 7",
        "[[image]]\nvoltage = 1\nweight = 1",
        "spikes = 1",
        "format = 2",
        "= =",
    ],
)
def test_faulty_priors_are_refused(tmp_path, text):
    (tmp_path / "p.toml").write_text(text)
    with pytest.raises(WattprintError, match=r"p\.toml"):
        read_priors(tmp_path / "p.toml")


def test_marks_move_the_prior_and_judge_like_explanations():
    stresses = np.eye(len(NAMES) + GRID**2)[:2]
    marks = Feedback(np.array(["a", "a"]), stresses, np.array([True, False]))
    assert marks.shift(Prior()).features[:3].tolist() == [1, -1, 0]
    assert marks.accepted_share(np.array(list("aaab")), stresses[[0, 1, 1, 1]] * 0.5 + 0.1) == 0.25


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"method": "kelm", "steps": 5}, "`steps` is for fusion, vi-cnn, vi-alexnet"),
        ({"method": "fusion", "backbone": "resnet18"}, "`backbone` is for vi-alexnet"),
        ({"method": "vi-alexnet", "backbone": "nonesuch"}, "timm has no model"),
        ({"method": "fusion", "without": ["image", "long-term"]}, "must leave one tower"),
        ({"method": "vi-cnn", "resolution": 9000}, "`resolution`"),
        ({"method": "fusion", "minutes": -1}, "`minutes`"),
        ({"start_from": "plaid"}, "`start_from` needs a network"),
    ],
)
def test_options_that_do_not_suit_are_refused(options, cause):
    with pytest.raises(WattprintError, match=cause):
        train_identifier(events(), **options)


def test_an_edited_resolution_is_put_down_to_the_model(fusion):
    edited = fusion.with_card(settings=fusion.card.settings | {"resolution": -1})
    with pytest.raises(WattprintError, match="resolution is -1"):
        wattprint.explain(unseen(), edited)
    with pytest.raises(WattprintError, match="resolution is -1"):
        train_identifier(events(), start_from=edited)


def test_features_are_no_input_for_a_network(fusion, tmp_path):
    table = events().drop(columns="waveforms")
    for call in (
        lambda: identify(table, model=fusion),
        lambda: train_identifier(table, method="fusion"),
    ):
        with pytest.raises(WattprintError, match="needs waveforms"):
            call()
    with pytest.raises(WattprintError, match="no heat maps"):
        wattprint.explain(events(), "plaid")
    voltage, current = mains(9, [(MOTOR, 2, 99), (HEATER, 5, 99)])
    clipped = current.clip(-5, 5) + np.random.default_rng(0).normal(0, 0.005, len(current))
    for waves, notes in (((voltage, clipped), ["", "the signal is clipped"]), (mains(3, []), [])):
        capture = wattprint.read_capture(save(tmp_path / "a.npz", *waves))
        assert identify(capture, model=fusion)["note"].tolist() == notes
