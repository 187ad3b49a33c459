"""Naming the extra to install when a feature's packages are missing."""

from collections.abc import Iterator
from contextlib import contextmanager

from wattprint.errors import WattprintError

_EXTRAS = {
    **dict.fromkeys(
        (
            "torch",
            "onnxscript",
            "pytorch_metric_learning",
            "imblearn",
            "safetensors",
            "xgboost",
        ),
        "train",
    ),
    **dict.fromkeys(("timm", "torchvision"), "timm"),
    **dict.fromkeys(("cryptography", "dask", "distributed", "fsspec"), "fleet"),
}


@contextmanager
def needing_extra(purpose: str) -> Iterator[None]:
    """Wrap the imports that ``purpose``, such as "Training a network", needs."""
    try:
        yield
    except ModuleNotFoundError as error:
        package = (error.name or "").partition(".")[0]
        if package not in _EXTRAS:
            raise
        raise WattprintError(
            f"{purpose} needs {package}; in Wattprint's folder, run: "
            f"pip install '.[{_EXTRAS[package]}]'"
        ) from error
