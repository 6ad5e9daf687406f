"""Training for sklearn_prosody.dsp.network: its twin in torch, and the fit."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from sklearn_prosody.dsp.network import FrameNetwork
from sklearn_prosody.neural.modules import Objective
from sklearn_prosody.neural.plan import TrainingPlan
from sklearn_prosody.neural.training import train

PIECE_FRAMES = 128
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
        hidden = self.add_noise(pieces[..., : self.n_inputs], self.input_noise)
        for i, (layer, dilation) in enumerate(zip(self.layers, self.dilations, strict=True)):
            length = hidden.shape[1] - 2 * dilation
            taps = [hidden[:, k * dilation : k * dilation + length] for k in range(3)]
            hidden = torch.relu(layer(torch.cat(taps, dim=2))) + (taps[1] if i else 0)
        reach = sum(self.dilations)
        labels, weights = pieces[:, reach:-reach, self.n_inputs :].chunk(2, dim=2)
        return functional.binary_cross_entropy_with_logits(self.output(hidden), labels, weights)

    def export(self) -> FrameNetwork:
        def plain(tensor: Tensor) -> np.ndarray:
            return np.ascontiguousarray(tensor.detach())

        return FrameNetwork(
            np.array(self.dilations, np.int64),
            plain(torch.cat([layer.weight.T for layer in self.layers])),
            plain(torch.stack([layer.bias for layer in self.layers])),
            plain(self.output.weight.T),
            plain(self.output.bias),
        )


def fit_network(
    examples: Sequence[Example],
    dilations: Sequence[int],
    width: int,
    plan: TrainingPlan,
    input_noise: float = 0.0,
    seed: int = 0,
) -> FrameNetwork:
    """Save the result with ``np.savez(path, **network._asdict())``."""
    reach = sum(dilations)
    # Blank frames part the examples, as they surround a recording.
    frames = np.concatenate(
        [np.pad(np.column_stack(e).astype(np.float32), ((reach, 0), (0, 0))) for e in examples]
    )
    windows = np.lib.stride_tricks.sliding_window_view(frames, PIECE_FRAMES + 2 * reach, axis=0)
    pieces = np.ascontiguousarray(windows[::PIECE_FRAMES].transpose(0, 2, 1))
    n_inputs = examples[0][0].shape[1]
    torch.set_num_threads(1)  # sums then come in one order, and a rerun gives the same weights
    torch.manual_seed(seed)
    twin = _Twin(n_inputs, (frames.shape[1] - n_inputs) // 2, dilations, width, input_noise)
    losses = train(twin, [pieces], plan, np.random.RandomState(seed)).losses
    print(f"{len(frames) / 360_000:.1f} hours; final loss {np.mean(losses[-10:]):.4f}")
    return twin.export()
