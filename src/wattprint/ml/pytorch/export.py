"""A trained network as an ONNX graph, and back. The graph is the only copy of the weights."""

import logging
import warnings
from collections.abc import Mapping

import onnx
import onnxscript  # noqa: F401  (the exporter's need of it should show before training)
import torch
from torch import Tensor, nn

from wattprint.errors import WattprintError
from wattprint.models.guards import check_self_contained


def export_graph(network: nn.Module, example: Tensor, free_axes: Mapping[int, int]) -> bytes:
    """Export a network of one input. ``free_axes`` maps each axis that varies to its multiple."""
    shapes = {}
    for axis, multiple in free_axes.items():
        size = torch.export.Dim(f"size_{axis}")
        shapes[axis] = size * multiple if multiple > 1 else size
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        # Optimising would fold and rename weights; the runtime optimises as it loads anyway.
        program = torch.onnx.export(
            network.eval(), (example,), dynamic_shapes=(shapes,), optimize=False, verbose=False
        )
    assert program is not None
    graph = program.model_proto
    # The exporter notes source paths on every node, which are nobody else's business.
    for part in (
        graph.graph,
        *graph.graph.node,
        *graph.graph.initializer,
        *graph.graph.input,
        *graph.graph.output,
    ):
        del part.metadata_props[:]
    del graph.graph.value_info[:]
    return graph.SerializeToString()


def restore_weights(network: nn.Module, graph: bytes) -> None:
    """Copy an exported graph's weights into a network, whose layers may since have grown."""
    check_self_contained(graph)
    weights = network.state_dict()
    for stored in onnx.load_from_string(graph).graph.initializer:
        if stored.name not in weights:
            continue
        tensor = torch.from_numpy(onnx.numpy_helper.to_array(stored).copy())
        corner = weights[stored.name][tuple(map(slice, tensor.shape))]
        if corner.shape != tensor.shape:
            raise WattprintError(
                "The model's weights do not fit the network that its card names; copy or train "
                "it again."
            )
        corner.copy_(tensor)


def round_weights(network: nn.Module) -> None:
    """Keep the upper 16 bits of each weight, which is all that matters and zips to half."""
    for weight in network.parameters():
        if weight.ndim > 1:
            weight.data = weight.data.bfloat16().float()
