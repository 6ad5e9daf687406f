"""Train the voicing network. It writes sklearn_prosody/dsp/pitch/voicing.npz.

python tools/train_voicing.py FOLDER
CONTRIBUTING.md says what the folder holds, and what to install.
"""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from frame_network import Example, fit_network
from pitch_teacher import taught_speech
from real_speech import CORPORA, recordings_in
from threadpoolctl import threadpool_limits
from voicing_scenes import Stage
from voicing_sounds import Random
from voicing_voices import CREAK, MACHINE, PITCH, VOICED, Clip

from sklearn_prosody.dsp.network import FrameNetwork
from sklearn_prosody.dsp.pitch import voicing
from sklearn_prosody.dsp.pitch.evidence import F0, IS_LIVE, PADDING, REPETITION, gather_evidence
from sklearn_prosody.neural.plan import TrainingPlan

N_SCENES, N_STEPS = 40_000, 40_000
STRIDE, DILATIONS, WIDTH, INPUT_NOISE = 2, (1, 1, 2, 4), 56, 0.08
# A voiced frame's weight, where the waveform does not repeat and where it does. The teachers miss
# more weak voicing than they make up. But voicing that noise has buried has no pitch to report.
VOICED_WEIGHTS = 0.6, 2
# The other outputs matter less than voicing, and should not take its room in the network.
SIDE_WEIGHT = 0.4
# Only the plainest creak is labelled as such, so a likeness to it counts for more.
CREAK_WEIGHT = 10
OTHER_RANGES = (40, 50, 75, 100), (200, 300, 400, 500, 800, 1200, 2000)


def example(random: Random, clip: Clip) -> Example:
    fmin, fmax = (60, 600) if random.rand() < 0.8 else map(random.choice, OTHER_RANGES)
    samples = np.pad(clip.samples.astype(np.float32), PADDING)
    evidence = gather_evidence(samples, float(fmin), float(fmax))
    truth = clip.truth[(np.arange(len(evidence)) * 10).clip(max=len(clip.truth) - 1)]
    f0, voiced = truth[:, PITCH], truth[:, VOICED]
    on_path, octave_up = (np.abs(k * evidence[:, F0] - f0) < 0.15 * f0 for k in (1, 2))
    labels = np.c_[on_path * voiced, octave_up * voiced, truth[:, CREAK], truth[:, MACHINE]]
    labels[np.isnan(f0), : voicing.CREAKY] = np.nan
    weights = np.isfinite(labels) * evidence[:, [IS_LIVE]] * [1, *[SIDE_WEIGHT] * 3]
    heard = np.interp(evidence[:, REPETITION], (0, 1), VOICED_WEIGHTS)
    weights[:, voicing.ON_PATH] *= np.where((voiced > 0.5) & on_path, heard, 1)
    weights[truth[:, CREAK] == 1, voicing.CREAKY] *= CREAK_WEIGHT
    return voicing.voicing_inputs(evidence), np.nan_to_num(labels), weights


def make_examples(folder: Path) -> Iterator[Example]:
    random = np.random.RandomState(0)
    taught = [clip for corpus in CORPORA for clip in taught_speech(folder / corpus)]
    print(f"{sum(len(clip.truth) for clip in taught) / 3.6e6:.1f} hours of real speech")
    stage = Stage(random, taught, recordings_in(folder / "noise"))
    return (example(random, clip) for _ in range(N_SCENES) for clip in stage.scene())


def fit(examples: Iterable[Example]) -> FrameNetwork:
    plan = TrainingPlan(N_STEPS, batch_size=24, learning_rate=0.005)
    return fit_network(examples, STRIDE, DILATIONS, WIDTH, plan, INPUT_NOISE)


if __name__ == "__main__":
    with threadpool_limits(1):
        network = fit(make_examples(Path(sys.argv[1]).resolve()))
    np.savez(Path(voicing.__file__).with_suffix(".npz"), **network._asdict())
