"""The recipe of Obin and Belião (2018), as one would write it with skorch as it comes."""

from itertools import pairwise
from typing import Any

import numpy as np
import torch
from skorch import NeuralNetRegressor
from torch import nn

SIZES = (50, 20, 10, 5)
# Every epoch costs the same, so a few are timed and the time is scaled up.
TIMED_SHARE = 0.04


def stock_net(module: nn.Module, epochs: int, device: str = "cpu") -> NeuralNetRegressor:
    """A rate of 1 on half the summed squared error is 25 on torch's mean over 50 points."""
    return NeuralNetRegressor(
        module,
        lr=module[0].in_features / 2,
        optimizer__momentum=0.5,
        batch_size=100,
        max_epochs=epochs,
        iterator_train__shuffle=True,
        train_split=None,
        device=device,
        verbose=0,
    )


def paper_layers() -> tuple[list[Any], list[Any]]:
    torch.manual_seed(0)
    encoders = [[nn.Linear(a, b), nn.Sigmoid()] for a, b in pairwise(SIZES)]
    decoders = [
        [nn.Linear(b, a), nn.Tanh() if a == SIZES[0] else nn.Sigmoid()] for a, b in pairwise(SIZES)
    ]
    return encoders, decoders


def stacked(encoders: list[Any], decoders: list[Any]) -> nn.Sequential:
    return nn.Sequential(*(part for layer in encoders + decoders[::-1] for part in layer))


def paper_recipe(X: np.ndarray, share: float) -> np.ndarray:
    """Run this share of the 50 epochs a layer and of the 500 of fine-tuning; return the codes."""
    inputs = hidden = (X / np.abs(X).max()).astype(np.float32)
    encoders, decoders = paper_layers()
    for encoder, decoder in zip(encoders, decoders, strict=True):
        stock_net(stacked([encoder], [decoder]), round(50 * share)).fit(hidden, hidden)
        hidden = nn.Sequential(*encoder)(torch.tensor(hidden)).detach().numpy()
    network = stacked(encoders, decoders)
    stock_net(network, round(500 * share)).fit(inputs, inputs)
    return network[:6](torch.tensor(inputs)).detach().numpy()
