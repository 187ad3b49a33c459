"""A training run's state on disk, as named arrays and JSON."""

import json
import zipfile
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from wattprint.files import replacing


class Check(NamedTuple):
    """The validation loss at one point of a run."""

    step: int
    seconds: float
    loss: float


@dataclass
class Position:
    """How far a run has got. ``done`` is its share of the plan, from 0 to 1."""

    step: int = 0
    seconds: float = 0.0
    done: float = 0.0
    history: list[Check] = field(default_factory=list)


@dataclass(frozen=True)
class Checkpoint:
    """Where a run saves itself. ``fingerprint`` names its data and settings."""

    path: Path
    fingerprint: str

    def save(
        self,
        position: Position,
        network: nn.Module,
        best: dict[str, Tensor],
        optimisers: Sequence[torch.optim.Optimizer],
    ) -> None:
        groups = {"network": network.state_dict(), "best": best}
        for number, optimiser in enumerate(optimisers):
            for parameter, state in optimiser.state_dict()["state"].items():
                groups[f"optimiser {number} {parameter}"] = state
        arrays = {
            f"{group}/{name}": tensor.cpu().numpy()
            for group, tensors in groups.items()
            for name, tensor in tensors.items()
        }
        header = json.dumps([self.fingerprint, asdict(position)])
        with replacing(self.path) as scratch, scratch.open("wb") as file:
            np.savez(file, header=header, **arrays)

    def restore(
        self,
        network: nn.Module,
        best: dict[str, Tensor],
        optimisers: Sequence[torch.optim.Optimizer],
    ) -> Position:
        """Load this run's saved state; start afresh if there is none or it is another run's."""
        groups: dict[str, dict[str, Tensor]] = defaultdict(dict)
        try:
            with np.load(self.path) as arrays:
                fingerprint, position = json.loads(arrays["header"].item())
                for key in arrays.keys() - {"header"}:
                    group, name = key.split("/")
                    groups[group][name] = torch.from_numpy(arrays[key])
        except (OSError, ValueError, KeyError, zipfile.BadZipFile):
            return Position()
        if fingerprint != self.fingerprint:
            return Position()
        network.load_state_dict(groups["network"])
        best.update(groups["best"])
        for number, optimiser in enumerate(optimisers):
            prefix = f"optimiser {number} "
            state = {
                int(group.removeprefix(prefix)): tensors
                for group, tensors in groups.items()
                if group.startswith(prefix)
            }
            optimiser.load_state_dict(optimiser.state_dict() | {"state": state})
        position["history"] = [Check(*row) for row in position["history"]]
        return Position(**position)
