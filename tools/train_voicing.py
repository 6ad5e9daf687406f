"""Train the voicing network on synthetic sound. It writes sklearn_prosody/dsp/pitch/voicing.npz.

Run it after any change to the evidence: python tools/train_voicing.py
"""

from pathlib import Path

import numpy as np
import torch
from joblib import Parallel, delayed
from torch import Tensor, nn
from torch.nn import functional
from voicing_sounds import scene

from sklearn_prosody.dsp.pitch import voicing
from sklearn_prosody.dsp.pitch.evidence import F0, IS_LIVE
from sklearn_prosody.dsp.pitch.robust import evidence_analysis
from sklearn_prosody.dsp.pitch.salience import RATE
from sklearn_prosody.dsp.pitch.voicing import REACH
from sklearn_prosody.dsp.sound import Sound
from sklearn_prosody.neural.modules import Objective
from sklearn_prosody.neural.plan import TrainingPlan
from sklearn_prosody.neural.training import train

N_SCENES, N_SHARDS, N_STEPS = 5_000, 2, 2_500
WIDTH, PIECE_FRAMES, INPUT_NOISE = 24, 128, 0.12
# A wrong pitch harms a contour more than a gap does, so such frames are taught as unvoiced.
WRONG_PITCH_WEIGHT = 3


def between_closures(f0: np.ndarray) -> np.ndarray:
    """Keep the pitch where a laryngograph finds one: from the first full period to the last."""
    time, period = np.arange(len(f0)), 1000 / f0.clip(50)
    before, after = (np.interp(time + shift * period, time, f0 > 0) for shift in (-1, 0.45))
    return np.where(before * after > 0.5, f0, 0)


def make_shard(seed: int) -> np.ndarray:
    """Each frame's inputs, then its label and weight, with blank frames between the scenes."""
    random, rows = np.random.RandomState(seed), []
    talkers: list[np.ndarray] = []
    for samples, f0 in (
        clip for _ in range(N_SCENES // N_SHARDS) for clip in scene(random, talkers)
    ):
        fmin, fmax = (
            (60, 600)
            if random.rand() < 0.8
            else (random.choice([40, 50, 75]), random.choice([400, 500, 800]))
        )
        sound = Sound.from_array(samples, RATE)
        [evidence] = sound.analyse(evidence_analysis(sound, fmin, fmax))
        truth = np.resize(between_closures(f0)[::10], len(evidence))
        labels = np.abs(evidence[:, F0] - truth) < 0.15 * truth
        is_wrong = (truth > 0) & ~labels
        in_range = (truth == 0) | ((truth > fmin) & (truth < fmax))
        weights = evidence[:, IS_LIVE] * in_range * np.where(is_wrong, WRONG_PITCH_WEIGHT, 1)
        frames = np.c_[voicing.voicing_inputs(evidence), labels, weights]
        rows.append(np.pad(frames, ((REACH, 0), (0, 0))).astype(np.float32))
    return np.concatenate(rows)


class Voicing(Objective):
    """The twin of ``voicing.voicing_logits``."""

    def __init__(self, n_inputs: int) -> None:
        super().__init__()
        sizes = [n_inputs] + [WIDTH] * (len(voicing.DILATIONS) - 1)
        self.layers = nn.ModuleList(nn.Linear(3 * size, WIDTH) for size in sizes)
        self.output = nn.Linear(WIDTH, 1)

    def forward(self, pieces: Tensor) -> Tensor:
        hidden = self.add_noise(pieces[..., :-2], INPUT_NOISE)
        for i, (layer, dilation) in enumerate(zip(self.layers, voicing.DILATIONS, strict=True)):
            length = hidden.shape[1] - 2 * dilation
            taps = [hidden[:, k * dilation : k * dilation + length] for k in range(3)]
            hidden = torch.relu(layer(torch.cat(taps, dim=2))) + (taps[1] if i else 0)
        labels, weights = pieces[:, REACH:-REACH, -2:].unbind(dim=2)
        return functional.binary_cross_entropy_with_logits(
            self.output(hidden)[..., 0], labels, weights
        )

    def export(self) -> dict[str, np.ndarray]:
        arrays = {"output_weight": self.output.weight[0], "output_bias": self.output.bias}
        for i, layer in enumerate(self.layers):
            arrays |= {f"weight{i}": layer.weight.T, f"bias{i}": layer.bias}
        return {name: np.ascontiguousarray(array.detach()) for name, array in arrays.items()}


def fit(frames: np.ndarray) -> dict[str, np.ndarray]:
    windows = np.lib.stride_tricks.sliding_window_view(frames, PIECE_FRAMES + 2 * REACH, axis=0)
    pieces = np.ascontiguousarray(windows[::PIECE_FRAMES].transpose(0, 2, 1))
    torch.manual_seed(0)
    network = Voicing(frames.shape[1] - 2)
    plan = TrainingPlan(N_STEPS, batch_size=24, learning_rate=0.005)
    losses = train(network, [pieces], plan, np.random.RandomState(0)).losses
    print(f"{len(frames) / 360_000:.1f} hours; final loss {np.mean(losses[-10:]):.4f}")
    return network.export()


if __name__ == "__main__":
    shards = Parallel(n_jobs=-1)(delayed(make_shard)(seed) for seed in range(N_SHARDS))
    np.savez(Path(voicing.__file__).with_suffix(".npz"), **fit(np.concatenate(shards)))
