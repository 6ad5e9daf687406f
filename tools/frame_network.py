"""Training for sklearn_prosody.dsp.network: its twin in torch, and the fit."""

from collections.abc import Iterable, Sequence

import numpy as np
import torch
from numpy.lib.stride_tricks import sliding_window_view
from torch import Tensor, nn
from torch.nn import functional

from sklearn_prosody.dsp.network import FrameNetwork
from sklearn_prosody.neural.modules import Objective
from sklearn_prosody.neural.plan import TrainingPlan
from sklearn_prosody.neural.training import train

PIECE_STEPS = 128
# Each frame's inputs, its label from 0 to 1 for each output, and its weight for each output.
Example = tuple[np.ndarray, np.ndarray, np.ndarray]


class _Twin(Objective):
    def __init__(
        self, n_inputs: int, n_outputs: int, dilations: Sequence[int], width: int, noise: float
    ) -> None:
        super().__init__()
        self.n_inputs, self.dilations, self.input_noise = n_inputs, dilations, noise
        sizes = [n_inputs] + [width] * (len(dilations) - 1)
        self.layers = nn.ModuleList(nn.Linear(3 * size, width) for size in sizes)
        self.output = nn.Linear(width, n_outputs)

    def forward(self, pieces: Tensor) -> Tensor:
        # One piece's noise serves the whole batch, as drawing it takes longer than the layers do.
        inputs = pieces[..., : self.n_inputs].float()
        hidden = inputs + self.input_noise * self.normal_like(inputs[0])
        for i, (layer, dilation) in enumerate(zip(self.layers, self.dilations, strict=True)):
            length = hidden.shape[1] - 2 * dilation
            taps = [hidden[:, k * dilation : k * dilation + length] for k in range(3)]
            hidden = torch.relu(layer(torch.cat(taps, dim=2))) + (taps[1] if i else 0)
        reach, logits = sum(self.dilations), self.output(hidden)
        labels, weights = pieces[:, reach:-reach, self.n_inputs :].float().chunk(2, dim=2)
        return functional.binary_cross_entropy_with_logits(logits, labels, weights)

    def export(self, stride: int) -> FrameNetwork:
        def plain(tensor: Tensor) -> np.ndarray:
            return np.ascontiguousarray(tensor.detach())

        return FrameNetwork(
            np.array(self.dilations, np.int64),
            plain(torch.cat([layer.weight.T for layer in self.layers])),
            plain(torch.stack([layer.bias for layer in self.layers])),
            plain(self.output.weight.T),
            plain(self.output.bias),
            stride,
        )


def _pieces(examples: Iterable[Example], stride: int, reach: int) -> tuple[np.ndarray, int]:
    """Equal stretches of steps, each with its context; and the number of a step's inputs."""
    rows = []
    for example in examples:
        # Blank steps part the examples, as they surround a recording.
        padded = (np.pad(a, ((reach * stride, -len(a) % stride), (0, 0))) for a in example)
        parts = [each.astype(np.float16).reshape(len(each) // stride, -1) for each in padded]
        rows.append(np.hstack(parts))
    windows = sliding_window_view(np.concatenate(rows), PIECE_STEPS + 2 * reach, 0, writeable=True)
    return windows[::PIECE_STEPS].transpose(0, 2, 1), parts[0].shape[1]


def fit_network(
    examples: Iterable[Example],
    stride: int,
    dilations: Sequence[int],
    width: int,
    plan: TrainingPlan,
    input_noise: float,
) -> FrameNetwork:
    """Save the result with ``np.savez(path, **network._asdict())``."""
    pieces, n_inputs = _pieces(examples, stride, sum(dilations))
    torch.set_num_threads(1)  # sums then come in one order, and a rerun gives the same weights
    torch.manual_seed(0)
    twin = _Twin(n_inputs, (pieces.shape[2] - n_inputs) // 2, dilations, width, input_noise)
    losses = train(twin, [pieces], plan, np.random.RandomState(0)).losses
    hours = len(pieces) * PIECE_STEPS * stride / 360_000
    print(f"{hours:.1f} hours; final loss {np.mean(losses[-10:]):.4f}")
    return twin.export(stride)
