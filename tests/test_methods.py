"""The contract that every disaggregation method keeps."""

import itertools
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import torch

import wattprint
from wattprint.disaggregation.features.fine import channel_count
from wattprint.disaggregation.methods.factorial_hmm import FactorialEstimator
from wattprint.disaggregation.methods.loading import estimator_for
from wattprint.disaggregation.methods.sequence import NETWORK_REACH_SLOTS
from wattprint.disaggregation.methods.table import METHODS
from wattprint.disaggregation.networks import fitting
from wattprint.disaggregation.networks.baselines import Seq2Point
from wattprint.disaggregation.networks.unet import UNet
from wattprint.ml.pytorch.export import export_graph
from wattprint.models.method import Method
from wattprint.models.runtime import Graph
from wattprint.timeseries.timeline import resample

NAMES = {"kettle": "Tea urn", "fridge": "fridge"}


@pytest.fixture(scope="module")
def table(home):
    return (
        home[["aggregate", *NAMES]].rename(columns=NAMES).iloc[:43_200].apply(resample, period_s=30)
    )


def train(table, method, *, export=True):
    """The model and, for a network, the PyTorch module that was exported."""
    networks = []

    def keep_network(network, *arguments):
        networks.append(network)
        # Exporting takes far longer than the training here.
        return export_graph(network, *arguments) if export else None

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(fitting, "export_graph", keep_network)
        model = wattprint.train_disaggregator(table, method=method, steps=4, validate=False)
    return model, networks[0] if networks else None


@pytest.fixture(scope="module", params=list(METHODS))
def trained(request, table):
    return train(table, request.param)


@pytest.fixture(scope="module")
def meter(table):
    meter = table["aggregate"].iloc[700:1400].tz_convert("Asia/Kolkata").copy()
    meter.iloc[300:320] = np.nan
    return meter


@pytest.fixture(scope="module")
def power(trained, meter):
    return wattprint.disaggregate(meter, model=trained[0]).power


@pytest.mark.parametrize("name", list(METHODS))
def test_every_entry_follows_the_protocol(name):
    assert isinstance(METHODS[name], Method)


def test_the_table_imports_neither_pytorch_nor_scikit_learn():
    program = (
        "import sys, wattprint.disaggregation.methods.table; "
        "print(*{'torch', 'sklearn', 'scipy.cluster'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).split() == []


def test_index_names_and_gaps_are_kept(power, meter):
    assert power.index.equals(meter.index)
    assert list(power) == ["aggregate", "Tea urn", "fridge", "always_on", "unexplained"]
    for column in power:
        assert power[column].isna().equals(meter.isna())


def test_parts_add_up_and_none_is_negative(power, meter):
    parts = power.dropna().drop(columns="aggregate")
    np.testing.assert_allclose(parts.sum(axis=1), meter.dropna(), atol=0.01)
    assert (parts >= 0).all(axis=None)


def test_input_shorter_than_a_window(trained, meter):
    short = meter.iloc[:240:4]
    assert wattprint.disaggregate(short, model=trained[0]).power.notna().all(axis=None)


def test_save_and_load(trained, meter, power, tmp_path):
    trained[0].save(tmp_path / "model")
    assert wattprint.disaggregate(meter, model=tmp_path / "model").power.equals(power)


def test_chunks_do_not_change_the_answer(trained, meter, power, monkeypatch):
    monkeypatch.setattr(type(estimator_for(trained[0])), "chunk_slots", 256)
    pd.testing.assert_frame_equal(
        wattprint.disaggregate(meter, model=trained[0]).power, power, atol=0.05
    )


def test_the_same_seed_gives_the_same_model(trained, table):
    model, network = trained
    again, network_again = train(table, model.card.method, export=False)
    assert again.card == model.card
    np.testing.assert_equal(dict(again.arrays), dict(model.arrays))
    if network is not None:
        torch.testing.assert_close(network_again.state_dict(), network.state_dict(), rtol=0, atol=0)


def test_the_export_agrees_with_the_trained_network(trained):
    model, network = trained
    if network is None:
        assert model.graph is None
        return
    rng = np.random.default_rng(0)
    if isinstance(network, UNet):
        inputs = rng.uniform(0, 1, (1, channel_count(2), 640)).astype(np.float32)
    else:
        inputs = rng.uniform(0, 3000, (7, model.card.inputs["window_slots"])).astype(np.float32)
    with torch.no_grad():
        expected = network(torch.from_numpy(inputs))
    expected = expected if isinstance(expected, tuple) else [expected]
    for exported, own in zip(Graph(model.graph)(inputs), expected, strict=True):
        np.testing.assert_allclose(exported, own, rtol=1e-3, atol=0.01)
    assert b"site-packages" not in model.graph


def test_the_default_network_sees_no_further_than_it_states():
    network, inputs = UNet([10], [100]), torch.rand(1, channel_count(1), 4096, requires_grad=True)
    network(inputs)[0][0, 0, 2048:2112].sum().backward()
    seen = torch.nonzero(inputs.grad.abs().sum((0, 1))).ravel()
    assert max(2048 - seen.min(), seen.max() - 2111) > NETWORK_REACH_SLOTS / 2
    assert max(2111 - seen.min(), seen.max() - 2048) <= NETWORK_REACH_SLOTS


def test_seq2point_has_the_published_size():
    assert sum(weight.numel() for weight in Seq2Point(99).parameters()) == 3_623_449


@pytest.fixture(scope="module")
def square_waves():
    slot = np.arange(5000)
    loads = {"lamp": 100.0 * (slot % 70 < 30), "heater": 1500.0 * (slot % 333 < 20)}
    index = pd.date_range("2024-01-01", periods=5000, freq="30s", tz="UTC")
    return pd.DataFrame({"aggregate": 60 + sum(loads.values()), **loads}, index)


@pytest.mark.parametrize("method", ["co", "fhmm"])
def test_classical_methods_solve_a_home_of_square_waves(square_waves, method):
    model = wattprint.train_disaggregator(square_waves, method=method)
    power = wattprint.disaggregate(square_waves["aggregate"], model=model).power
    np.testing.assert_allclose(power[["lamp", "heater"]], square_waves[["lamp", "heater"]], atol=1)


def test_viterbi_finds_the_likeliest_of_all_paths():
    rng = np.random.default_rng(1)
    arrays = {}
    for chain, states in enumerate((2, 3)):
        arrays |= {
            f"levels_w_{chain}": rng.uniform(0, 100, states),
            f"variance_w2_{chain}": rng.uniform(100, 900, states),
            f"share_{chain}": rng.dirichlet(np.ones(states)),
            f"moves_{chain}": rng.dirichlet(np.ones(states), states),
        }
    observed = rng.uniform(0, 200, (8, 4))

    def likelihood(path, block):
        probability = arrays["share_0"][path[0] // 3] * arrays["share_1"][path[0] % 3]
        for a, b in itertools.pairwise(path):
            probability *= arrays["moves_0"][a // 3, b // 3] * arrays["moves_1"][a % 3, b % 3]
        for state, watts in zip(path, block, strict=True):
            mean, variance = (
                arrays[f"{k}_0"][state // 3] + arrays[f"{k}_1"][state % 3]
                for k in ("levels_w", "variance_w2")
            )
            probability *= np.exp(-((watts - mean) ** 2) / (2 * variance)) / np.sqrt(variance)
        return probability

    paths = list(itertools.product(range(6), repeat=4))
    best = [
        list(max(paths, key=lambda path, block=block: likelihood(path, block)))
        for block in observed
    ]
    estimator = FactorialEstimator(wattprint.Model(wattprint.load_model().card, arrays))
    assert estimator._viterbi(observed).tolist() == best
