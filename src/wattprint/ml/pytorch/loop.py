"""The training loop that every network shares."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np
import torch
from rich.console import Console
from rich.progress import Progress
from torch import Tensor, nn
from torch.utils.data import DataLoader, Dataset

from wattprint.errors import WattprintError, option
from wattprint.ml.pytorch.checkpoint import Check, Checkpoint, Position
from wattprint.ml.pytorch.devices import training_device, uses_bfloat16
from wattprint.ml.pytorch.optimisers import Optimiser, build_optimisers

Batch = Sequence[np.ndarray]

_EPOCHS = 20
# A little validation data is noisy, so later weights win unless they are clearly worse.
_TOLERANCE = 1.05
_SAVE_EVERY_S = 20
_WARM_UP_STEPS = 40


@dataclass(frozen=True)
class Plan:
    """A run ends after ``steps`` or ``seconds``, whichever is first, its rate falling to zero.

    An epoch is a twentieth of the run, and ``patience`` of them may pass without gain.
    Only a run bounded by steps alone is repeatable to the last bit.
    """

    steps: int
    seconds: float = math.inf
    learning_rate: float = 1e-3
    optimiser: Optimiser = "adamw"
    patience: int = 8
    seed: int = 0


def fit(
    network: nn.Module,
    loss: Callable[..., Tensor],
    draw_batch: Callable[[np.random.Generator], Batch],
    plan: Plan,
    *,
    validation: Sequence[Batch] = (),
    checkpoint: Checkpoint | None = None,
    before_epoch: Callable[[], None] = lambda: None,
    progress: bool = False,
    workers: int = 0,
) -> Position:
    """Train ``network`` in place, on CUDA where there is one, and leave it on the CPU.

    With ``validation`` batches, the run stops once their loss has risen for good, and keeps
    the last weights from before that. With a ``checkpoint``, an interrupted run resumes.
    ``workers`` processes draw the batches ahead, which changes none of them.
    """
    device = training_device()
    network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    optimisers = build_optimisers(network, plan.learning_rate, plan.optimiser)
    best: dict[str, Tensor] = {}
    position = checkpoint.restore(network, best, optimisers) if checkpoint else Position()
    half_precision = uses_bfloat16(device)

    def batch_loss(batch: Batch) -> Tensor:
        with torch.autocast(device.type, torch.bfloat16, enabled=half_precision):
            return loss(*(torch.as_tensor(array).to(device, non_blocking=True) for array in batch))

    def check() -> None:
        network.eval()
        with torch.no_grad():
            held_out = float(np.mean([batch_loss(batch).item() for batch in validation]))
        lowest = min((earlier.loss for earlier in position.history), default=math.inf)
        if held_out < _TOLERANCE * lowest:
            best.update({name: tensor.clone() for name, tensor in network.state_dict().items()})
        position.history.append(Check(position.step, position.seconds, held_out))

    drawn_ahead = None
    if workers:
        drawn_ahead = iter(
            DataLoader(
                _Batches(draw_batch, plan.seed),
                batch_size=None,
                sampler=count(position.step),
                num_workers=workers,
                pin_memory=device.type == "cuda",
            )
        )
    started = time.monotonic() - position.seconds
    saved = time.monotonic()
    epoch = -1
    title = f"Resuming at step {position.step}" if position.step else "Training"
    with Progress(console=Console(stderr=True), disable=not progress) as bar:
        task = bar.add_task(title, total=1)
        while position.done < 1 and not _stalled(position, plan.patience):
            if int(position.done * _EPOCHS) > epoch:
                epoch = int(position.done * _EPOCHS)
                before_epoch()
            if validation and _check_is_due(position, len(validation)):
                check()
            rng = _seed_step(plan.seed, position.step)
            batch = draw_batch(rng) if drawn_ahead is None else next(drawn_ahead)
            if not network.training:
                network.train()
            _take_step(network, batch_loss(batch), optimisers, plan, position)
            position.step += 1
            position.seconds = time.monotonic() - started
            position.done = max(position.step / plan.steps, position.seconds / plan.seconds)
            bar.update(task, completed=position.done)
            if checkpoint and time.monotonic() - saved > _SAVE_EVERY_S:
                checkpoint.save(position, network, best, optimisers)
                saved = time.monotonic()
        bar.update(task, completed=1)
    if validation:
        before_epoch()
        check()
        network.load_state_dict(best)
    network.to("cpu", memory_format=torch.contiguous_format).eval()  # type: ignore[call-overload]
    return position


def _seed_step(seed: int, step: int) -> np.random.Generator:
    """Seeding each step by its number makes a resumed run equal an unbroken one."""
    rng = np.random.default_rng([seed, step])
    torch.default_generator.manual_seed(int(rng.integers(2**62)))
    return rng


@dataclass(frozen=True)
class _Batches(Dataset):
    draw_batch: Callable[[np.random.Generator], Batch]
    seed: int

    def __getitem__(self, step: int) -> Batch:
        return self.draw_batch(_seed_step(self.seed, step))


def _take_step(
    network: nn.Module,
    loss: Tensor,
    optimisers: Sequence[torch.optim.Optimizer],
    plan: Plan,
    position: Position,
) -> None:
    network.zero_grad()
    loss.backward()
    if not torch.isfinite(nn.utils.clip_grad_norm_(network.parameters(), 1.0, foreach=True)):
        raise WattprintError(
            f"The training loss became NaN at step {position.step + 1}; check the data for absurd "
            f"values or lower {option('learning_rate')}."
        )
    share = min((position.step + 1) / _WARM_UP_STEPS, 1, (1 - position.done) / 0.8)
    for optimiser in optimisers:
        optimiser.param_groups[0]["lr"] = plan.learning_rate * share
        optimiser.step()


def _check_is_due(position: Position, batches: int) -> bool:
    """Checks are spread evenly, but never so close that they take a tenth of the time."""
    if not position.history:
        return True
    apart = position.step - position.history[-1].step >= 4 * batches
    return apart and position.done * _EPOCHS >= len(position.history)


def _stalled(position: Position, patience: int) -> bool:
    losses = [check.loss for check in position.history]
    return len(losses) > patience and min(losses[-patience:]) > _TOLERANCE * min(losses)
