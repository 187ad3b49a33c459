"""Huang and others' VAE and its GAN baseline, as imbalanced-learn samplers."""

import math
from itertools import pairwise
from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np
import torch
from imblearn.over_sampling.base import BaseOverSampler
from sklearn.utils import check_random_state
from sklearn.utils._param_validation import Interval
from torch import Tensor, nn
from torch.func import functional_call
from torch.nn import functional

from wattprint.ml.pytorch.loop import Plan, fit

_HIDDEN = (50, 100, 50)
_LATENT = 10
_BATCH = 64
# How closely a curve is to be rebuilt, as a share of its range. It sets the divergence's weight.
_TOLERANCE = 0.07


def _dense(inputs: int, outputs: int, *, norm: bool = True) -> nn.Sequential:
    layers: list[nn.Module] = []
    for before, after in pairwise((inputs, *_HIDDEN)):
        layers += [
            nn.Linear(before, after),
            nn.BatchNorm1d(after) if norm else nn.Identity(),
            nn.LeakyReLU(0.2),
        ]
    return nn.Sequential(*layers, nn.Linear(_HIDDEN[-1], outputs))


class _Vae(nn.Module):
    learning_rate = 1e-2

    def __init__(self, points: int) -> None:
        super().__init__()
        self.encoder = _dense(points, 2 * _LATENT)
        self.decoder = _dense(_LATENT, points)

    def forward(self, rows: Tensor) -> Tensor:
        mean, log_variance = self.encoder(rows).float().chunk(2, 1)
        rebuilt = self.decoder(mean + torch.randn_like(mean) * (log_variance / 2).exp()).sigmoid()
        divergence = (mean**2 + log_variance.exp() - log_variance - 1).sum(1).mean()
        return (rebuilt - rows).square().sum(1).mean() + _TOLERANCE**2 * divergence

    def latents(self, rows: Tensor, count: int) -> Tensor:
        """Draws from where the real rows lie, since a few of them leave most of the prior empty."""
        mean, log_variance = self.encoder(rows).chunk(2, 1)
        picked = torch.randint(len(rows), (count,))
        spread = (log_variance[picked].exp() + 0.1).sqrt()
        return mean[picked] + torch.randn(count, _LATENT) * spread


class _Gan(nn.Module):
    learning_rate = 1e-3

    def __init__(self, points: int) -> None:
        super().__init__()
        self.decoder = _dense(_LATENT, points)
        self.critic = _dense(points, 1, norm=False)

    def forward(self, rows: Tensor) -> Tensor:
        """Both players' losses, each reaching only its own weights, so that they step together."""
        made = self.decoder(torch.randn(len(rows), _LATENT, device=rows.device)).sigmoid()
        # Noise keeps the critic from telling a few real rows by heart.
        real = rows + 0.05 * torch.randn_like(rows)
        made = made + 0.05 * torch.randn_like(made)
        fixed = {name: weights.detach() for name, weights in self.critic.named_parameters()}
        margins = (
            -self.critic(real),
            self.critic(made.detach()),
            -functional_call(self.critic, fixed, made),
        )
        return functional.softplus(torch.cat(margins, 1)).mean()

    def latents(self, rows: Tensor, count: int) -> Tensor:
        return torch.randn(count, _LATENT)


class _GenerativeSampler(BaseOverSampler):
    _network: ClassVar[type[_Vae | _Gan]]
    _parameter_constraints: ClassVar[dict] = {
        **BaseOverSampler._parameter_constraints,
        "steps": [Interval(Integral, 1, None, closed="left")],
        "seconds": [Interval(Real, 0, math.inf, closed="right")],
    }

    def __init__(
        self,
        *,
        sampling_strategy: Any = "auto",
        steps: int = 500,
        seconds: float = math.inf,
        random_state: Any = None,
    ) -> None:
        super().__init__(sampling_strategy=sampling_strategy)
        self.steps = steps
        self.seconds = seconds
        self.random_state = random_state

    def _fit_resample(self, X: Any, y: np.ndarray) -> tuple[Any, np.ndarray]:
        rng = check_random_state(self.random_state)
        wanted = {kind: count for kind, count in self.sampling_strategy_.items() if count}
        rows = X.toarray() if hasattr(X, "toarray") else X
        made = [
            self._generate(rows[y == kind], count, rng.randint(2**31), len(wanted))
            for kind, count in wanted.items()
        ]
        grown = np.vstack([rows, *made]).astype(X.dtype)
        classes = np.concatenate(
            [y, *(np.full(count, kind, y.dtype) for kind, count in wanted.items())]
        )
        return (grown if rows is X else type(X)(grown)), classes

    def _generate(self, real: np.ndarray, count: int, seed: int, turns: int) -> np.ndarray:
        least = real.min(axis=0)
        span = np.ptp(real, axis=0)
        scaled = ((real - least) / np.where(span > 0, span, 1)).astype(np.float32)
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            network = self._network(real.shape[1])
            plan = Plan(self.steps, self.seconds / turns, network.learning_rate, seed=seed)
            fit(
                network, network, lambda rng: [scaled[rng.integers(len(scaled), size=_BATCH)]], plan
            )
            with torch.no_grad():
                made = network.decoder(network.latents(torch.from_numpy(scaled), count)).sigmoid()
        return least + span * made.numpy()


class VAESampler(_GenerativeSampler):
    """Over-sample each small class from a variational autoencoder of its own.

    Parameters
    ----------
    sampling_strategy : str, float, dict or callable
        As for imbalanced-learn's samplers; by default all classes grow to the largest.
    steps : int
        Each class's training steps.
    seconds : float
        The most time for all classes together.
    random_state : int or numpy.random.RandomState, optional
        The seed of training and drawing.

    Examples
    --------
    >>> import numpy as np
    >>> import wattprint
    >>> curves = np.random.default_rng(0).random((40, 24))
    >>> labels = np.repeat([0, 1], [30, 10])
    >>> sampler = wattprint.VAESampler(steps=5, random_state=0)
    >>> curves, labels = sampler.fit_resample(curves, labels)
    >>> np.bincount(labels).tolist()
    [30, 30]
    """

    _network = _Vae


class GANSampler(_GenerativeSampler):
    """Over-sample each small class from a GAN of its own.

    Parameters
    ----------
    sampling_strategy : str, float, dict or callable
        As for imbalanced-learn's samplers; by default all classes grow to the largest.
    steps : int
        Each class's training steps.
    seconds : float
        The most time for all classes together.
    random_state : int or numpy.random.RandomState, optional
        The seed of training and drawing.

    Examples
    --------
    >>> import numpy as np
    >>> import wattprint
    >>> curves = np.random.default_rng(0).random((40, 24))
    >>> labels = np.repeat([0, 1], [30, 10])
    >>> sampler = wattprint.GANSampler(steps=5, random_state=0)
    >>> curves, labels = sampler.fit_resample(curves, labels)
    >>> np.bincount(labels).tolist()
    [30, 30]
    """

    _network = _Gan
