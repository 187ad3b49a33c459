"""Plain versions of what the product does fast, which tests and benchmarks compare it with."""

import numpy as np
import torch

from wattprint.identification.methods.table import METHODS
from wattprint.identification.networks.gradcam import importance
from wattprint.identification.signal.encoding import FEATURES, Encoding
from wattprint.identification.signal.waveforms import waveforms_of


def draw_one_image(voltage, current, *, size, style, scales):
    """A V-I image, point by point and cell by cell."""
    across = (voltage - voltage.min()) / np.ptp(voltage)
    down = (current.max() - current) / np.ptp(current)
    power = voltage * current
    least, most = power.min(), power.max()
    image = np.zeros((size, size, 1 if style in ("grey", "continuous") else 3))
    visits = np.zeros((size, size, 1))
    for at in range(len(voltage)):
        after = (at + 1) % len(voltage)
        right, up = across[after] - across[at], down[at] - down[after]
        if style == "colour":
            colour = (
                1 / (1 + np.exp(2.0 * current[at])),
                np.clip(0.5 + voltage[at] / scales.span_v[0], 0, 1),
                np.arctan2(-up, -right) / (2 * np.pi) + 0.5,
            )
        elif style == "power":
            span = scales.most_w[at] - scales.least_w[at] + 1e-6
            colour = (
                (power[at] - least) / (most - least),
                np.clip((power[at] - scales.least_w[at]) / span, 0, 1),
                np.arctan2(abs(right), up if right >= 0 else -up) / np.pi,
            )
        else:
            colour = (1,)
        row, column, next_row, next_column = (
            min(int(place * size), size - 1)
            for place in (down[at], across[at], down[after], across[after])
        )
        steps = 1 if style == "grey" else max(abs(next_row - row), abs(next_column - column), 1)
        for step in range(steps):
            cell = (
                int(row + (next_row - row) * step / steps + 0.5005),
                int(column + (next_column - column) * step / steps + 0.5005),
            )
            image[cell] += colour
            visits[cell] += 1
    return image / np.maximum(visits, 1)


def harm_of_removing(model, rows, share=0.25):
    """By tower, how far confidence falls without the top inputs, and without random ones."""
    network = METHODS[model.card.method].restore(model)
    inputs = torch.from_numpy(Encoding.of(model)(waveforms_of(rows)))
    whole, answers = network(inputs).detach().softmax(1).max(1)
    images, features = network.split(inputs)
    present = {"image": images.sum(1).flatten(1) > 0, "long_term": features[:, 1] > 0}
    generator = torch.Generator().manual_seed(0)

    def fall(tower, ranking):
        ranks = torch.where(present[tower], ranking, -1).argsort(1, descending=True).argsort(1)
        kept = ranks >= share * present[tower].sum(1, keepdim=True)
        changed = inputs.clone()
        if tower == "image":
            changed[:, : -2 * FEATURES] *= kept.repeat_interleave(images.shape[1], 1)
        else:
            changed[:, -2 * FEATURES :] *= kept.repeat(1, 2)
        return (
            (whole - network(changed).detach().softmax(1).gather(1, answers[:, None])[:, 0])
            .mean()
            .item()
        )

    return {
        tower: (
            fall(tower, heat.flatten(1)),
            np.mean(
                [
                    fall(tower, torch.rand(present[tower].shape, generator=generator))
                    for _ in range(8)
                ]
            ),
        )
        for tower, heat in importance(network, inputs).items()
    }
