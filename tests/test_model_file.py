import io
import json
import os
import subprocess
import sys
import traceback
import zipfile
from functools import reduce
from operator import getitem
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import TensorProto, helper

from wattprint import Model, WattprintError, disaggregate, load_model
from wattprint.models import SHIPPED, Card, archive
from wattprint.models.runtime import Graph

RELEASED = Path(__file__).with_name("released")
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


@pytest.mark.parametrize("name", SHIPPED)
def test_a_shipped_model_passes_the_checks_that_it_is_spared(name):
    assert load_model(SHIPPED[name]).card == load_model(name).card


def test_a_shipped_model_starts_without_pydantic_or_onnx():
    program = (
        "import sys; sys.modules.update(pydantic=None, onnx=None); import wattprint; "
        "from wattprint.models.runtime import Graph; Graph(wattprint.load_model().graph)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"classes": "kettle"}, "'classes'"),
        ({"classes": ["a", "a"]}, "listed twice"),
        ({"colour": "red"}, "'colour'"),
        ({"settings": {"appliances": {"a": {"on_w": "10"}}}}, "'settings.appliances.a.on_w'"),
        ({"settings": {"width": float("nan")}}, "damaged"),
        ({"scores": []}, "'scores'"),
        ({"scores": {"accuracy": 0.5}}, "'scores.protocol'"),
        ({"scores": {"protocol": "", "appliances": {"a": {"f1": -1}}}}, "'scores.appliances.a.f1'"),
        ({"scores": {"protocol": "", "appliances": {"a": {"sae": "1"}}}}, "a.sae'"),
        ({"job": "identify", "scores": {"protocol": ""}}, "accuracy is missing"),
    ],
)
def test_a_wrong_entry_of_the_card_is_named(path, change, cause):
    rewrite(path, "card.json", lambda card: json.dumps(json.loads(card) | change))
    with pytest.raises(WattprintError, match=cause):
        load_model(path)


def test_the_views_are_short_and_keep_names_as_text():
    model = load_model().with_card(classes=["<b>", *map(str, range(500))])
    for view in (repr(model), repr(model.card)):
        assert "disaggregate by unet: <b>, 0" in view
        assert len(view) < 100
    assert "&lt;b&gt;" in model._repr_html_()
    assert "<b>" not in model._repr_html_()


def places_in(value, place=()):
    """The path to every entry of a card. Of a list, only the first is followed."""
    keys = list(value) if isinstance(value, dict) else []
    if isinstance(value, list) and value:
        keys = [0]
    for key in keys:
        yield (*place, key)
        yield from places_in(value[key], (*place, key))


WRONG_VALUES = ["missing", None, "text", -1, 0, [], {}, [[1, 2]], {"a": 1}]
WRONG_ARRAYS = {
    "short": lambda array: np.atleast_1d(array)[:-1],
    "narrow": lambda array: np.atleast_1d(array)[..., :1],
    "empty": lambda array: np.zeros(0),
    "scalar": lambda array: np.float64(1),
    "deep": lambda array: array[None, None],
    "text": lambda array: np.full(array.shape, "a"),
    "nan": lambda array: np.full(array.shape, np.nan),
}


def mutations_of(members):
    """Each way to spoil one entry or one member, as (what was done, the members that change)."""

    def card_with(place, value):
        card = json.loads(members["card.json"])
        holder = reduce(getitem, place[:-1], card)
        if value == "missing":
            del holder[place[-1]]
        else:
            holder[place[-1]] = value
        return {"card.json": json.dumps(card)}

    card = json.loads(members["card.json"])
    for place in places_in(card):
        for value in WRONG_VALUES:
            yield (place, value), card_with(place, value)
    for number, name in enumerate(card["members"]):
        yield (name, "unlisted"), card_with(("members", number), "missing")
        yield (name, "cut"), {name: members[name][:40]}
        for how, spoil in WRONG_ARRAYS.items() if name.endswith(".npy") else ():
            buffer = io.BytesIO()
            np.save(buffer, spoil(np.load(io.BytesIO(members[name]))))
            yield (name, how), {name: buffer.getvalue()}


def command_for(model, folder):
    if model == SHIPPED["default"]:  # for its second network
        return ["disaggregate", RELEASED / "meters" / "b.csv"]
    job = load_model(model).card.job
    if job == "identify":
        return ["identify", RELEASED / "capture.npz"]
    if job == "classify":
        report = ("--report", folder / "report")
        return ["classify", RELEASED / "curves.csv", "--group", "customer_id", *report]
    a_day = (RELEASED / "meters" / "a.csv").read_text().splitlines()[:1500]
    (folder / "meter.csv").write_text("\n".join(a_day))
    return ["disaggregate", folder / "meter.csv"]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "released", [*sorted(RELEASED.glob("*.wattprint")), *SHIPPED.values()], ids=lambda p: p.stem
)
def test_a_spoilt_model_gets_a_sentence_and_never_a_traceback(run, released, tmp_path):
    """A seeded sample of the mutations; ``WATTPRINT_MUTATIONS=9999`` tries them all."""
    with zipfile.ZipFile(released) as whole:
        members = {name: whole.read(name) for name in whole.namelist()}
    mutations = list(mutations_of(members))
    count = int(os.environ.get("WATTPRINT_MUTATIONS", 12))
    command = command_for(released, tmp_path)
    faults = []
    refusals = 0
    for number in np.random.default_rng(0).permutation(len(mutations))[:count]:
        what, changed = mutations[number]
        with zipfile.ZipFile(tmp_path / "model", "w") as spoilt:
            for name, content in (members | changed).items():
                spoilt.writestr(name, content)
        try:
            result = run(*command, "--model", tmp_path / "model", "--out", tmp_path / "out")
        except Exception as error:
            frames = traceback.extract_tb(error.__traceback__)
            own = [frame for frame in frames if "wattprint" in Path(frame.filename).parts]
            faults.append(f"{what}: {error!r:.80} in {own[-1].filename}:{own[-1].lineno}")
            continue
        if result.returncode:
            refusals += 1
            assert result.returncode == 2, what
            assert result.stderr.splitlines()[-1].startswith("Error: "), what
    assert not faults, "\n".join(faults)
    assert refusals


def external_tensor(name="secret"):
    tensor = TensorProto(name=name, data_type=TensorProto.FLOAT, dims=[1])
    tensor.data_location = TensorProto.EXTERNAL
    tensor.external_data.add(key="location", value="private.bin")
    return tensor


def graph_hiding_external_data(where):
    """A graph that adds the number in ``private.bin`` to its input."""

    def vector(name):
        return helper.make_tensor_value_info(name, TensorProto.FLOAT, [1])

    def constant(name):
        return helper.make_node("Constant", [], [name], value=external_tensor(name))

    versions = [helper.make_opsetid("", 17), helper.make_opsetid("own", 1)]
    add = helper.make_node("Add", ["x", "secret"], ["y"])
    model = helper.make_model(
        helper.make_graph([], "graph", [vector("x")], [vector("y")]),
        opset_imports=versions,
        ir_version=8,
    )
    graph = model.graph
    if where == "initializer":
        graph.initializer.append(external_tensor())
    elif where == "sparse initializer":
        indices = helper.make_tensor("indices", TensorProto.INT64, [1], [0])
        graph.sparse_initializer.append(helper.make_sparse_tensor(external_tensor(), indices, [1]))
    elif where == "attribute":
        graph.node.append(constant("secret"))
    elif where == "subgraph":
        branch = helper.make_graph([constant("inner")], "branch", [], [vector("inner")])
        graph.initializer.append(helper.make_tensor("yes", TensorProto.BOOL, [], [True]))
        graph.node.append(
            helper.make_node("If", ["yes"], ["secret"], then_branch=branch, else_branch=branch)
        )
    else:
        body = [constant("inner")]
        model.functions.append(helper.make_function("own", "Read", [], ["inner"], body, versions))
        graph.node.append(helper.make_node("Read", [], ["secret"], domain="own"))
    graph.node.append(add)
    return model.SerializeToString()


@pytest.fixture
def private_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.float32([42]).tofile("private.bin")


@pytest.mark.parametrize(
    "where", ["initializer", "sparse initializer", "attribute", "subgraph", "function"]
)
def test_a_graph_cannot_read_the_users_files(private_file, where):
    graph = graph_hiding_external_data(where)
    with pytest.raises(WattprintError, match="external data"):
        Graph(graph)
    # Fine-tuning and explanations read the weights without running the graph.
    Model(MODEL.card, graph=graph).save("model")
    with pytest.raises(WattprintError, match="external data"):
        load_model("model")


def test_nor_can_a_graph_that_is_stored_as_an_array(private_file, home):
    taught = load_model(RELEASED / "disaggregate-taught.wattprint")
    graph = np.frombuffer(graph_hiding_external_data("initializer"), np.uint8)
    Model(taught.card, {**taught.arrays, "taught_0": graph}).save("model")
    with pytest.raises(WattprintError, match="external data"):
        disaggregate(home["aggregate"], model="model")


def harmless_graph():
    model = onnx.load_from_string(graph_hiding_external_data("initializer"))
    model.graph.initializer[0].CopyFrom(onnx.numpy_helper.from_array(np.float32([2]), "secret"))
    return model


def test_the_word_location_alone_does_no_harm():
    model = harmless_graph()
    model.graph.name = "location"
    assert Graph(model.SerializeToString())(np.float32([1]))[0] == 3


def test_the_runtimes_own_format_is_refused(tmp_path):
    options = onnxruntime.SessionOptions()
    options.optimized_model_filepath = str(tmp_path / "graph.ort")
    onnxruntime.InferenceSession(harmless_graph().SerializeToString(), options)
    graph = (tmp_path / "graph.ort").read_bytes()
    assert onnxruntime.InferenceSession(graph).run(None, {"x": np.float32([1])})[0] == 3
    with pytest.raises(WattprintError, match="damaged"):
        Graph(graph)
