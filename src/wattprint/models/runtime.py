"""Running a model's graph on ONNX Runtime."""

from functools import lru_cache

import numpy as np
import onnxruntime

from wattprint.errors import WattprintError
from wattprint.models.guards import check_self_contained


class Graph:
    """An ONNX graph with one input, ready to run on the CPU."""

    def __init__(self, graph: bytes | None) -> None:
        check_self_contained(graph or b"")
        options = onnxruntime.SessionOptions()
        # Left to guess, the runtime would also take its own format, which that check cannot read.
        options.add_session_config_entry("session.load_model_format", "ONNX")
        options.log_severity_level = 4
        # Callers run a chunk on each core, which scales better than splitting small layers.
        options.intra_op_num_threads = 1
        options.enable_mem_pattern = False  # it keeps a plan for every length of input
        try:
            self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
        except Exception as error:  # the runtime's errors share no narrower base
            raise WattprintError(
                "The model's network is damaged or too new for this ONNX Runtime; copy the model "
                "again or upgrade onnxruntime."
            ) from error
        self._input = self._session.get_inputs()[0].name

    def __call__(self, inputs: np.ndarray) -> list[np.ndarray]:
        try:
            return self._session.run(None, {self._input: inputs})
        except Exception as error:
            raise WattprintError(
                "The model's network does not fit its card, or ran out of memory; "
                "copy or train it again."
            ) from error


open_graph = lru_cache(maxsize=8)(Graph)
