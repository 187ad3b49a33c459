"""Where a network trains, and in which precision."""

import os

import torch

from wattprint.errors import WattprintError

PRECISION_VARIABLE = "WATTPRINT_PRECISION"


def training_device() -> torch.device:
    """CUDA where there is one, or else the CPU."""
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def uses_bfloat16(device: torch.device) -> bool:
    """Whether to train in bfloat16: by default, wherever the hardware makes that quicker.

    ``WATTPRINT_PRECISION=float32`` or ``bfloat16`` in the environment decides it instead.
    """
    precision = os.environ.get(PRECISION_VARIABLE)
    if precision in ("float32", "bfloat16"):
        return precision == "bfloat16"
    if precision:
        raise WattprintError(
            f"{PRECISION_VARIABLE} cannot be {precision!r}; set it to float32 or bfloat16."
        )
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))
