"""Train the voicing network on synthetic sound. It writes sklearn_prosody/dsp/pitch/voicing.npz.

Run it after any change to the evidence: python tools/train_voicing.py [cache of spoken sentences]
It needs the extras praat and pysptk, and what tools/spoken_sentences.py names.
"""

import sys
from pathlib import Path

import numpy as np
from frame_network import Example, fit_network
from spoken_sentences import spoken_sentences
from threadpoolctl import threadpool_limits
from voicing_scenes import scene
from voicing_sentences import label
from voicing_sounds import Random
from voicing_voices import CREAK, MACHINE, PITCH, Clip

from sklearn_prosody.dsp.network import FrameNetwork
from sklearn_prosody.dsp.pitch import voicing
from sklearn_prosody.dsp.pitch.evidence import F0, IS_LIVE
from sklearn_prosody.dsp.pitch.robust import evidence_analysis
from sklearn_prosody.dsp.pitch.salience import RATE
from sklearn_prosody.dsp.sound import Sound
from sklearn_prosody.neural.plan import TrainingPlan

N_SCENES, N_BATCHES_SPOKEN, N_STEPS = 14_000, 48, 24_000
WIDTH, INPUT_NOISE = 32, 0.12
# A wrong pitch harms a contour more than a gap does, so such frames are taught as unvoiced.
WRONG_PITCH_WEIGHT = 2
# The other outputs matter less than voicing, and should not take its room in the network.
SIDE_WEIGHT = 0.4
# Real creak is more varied than the synthetic kinds, so a likeness to them counts for more.
CREAK_WEIGHT = 2.5
OTHER_RANGES = (40, 50, 75, 100), (200, 300, 400, 500, 800, 1200)


def between_closures(f0: np.ndarray) -> np.ndarray:
    """Keep the pitch where a laryngograph finds one: from the first full period to the last."""
    time, period = np.arange(len(f0)), 1000 / np.fmax(f0, 50)
    before, after = (np.interp(time + shift * period, time, f0 != 0) for shift in (-0.75, 0.4))
    return np.where(before * after > 0.5, f0, 0)


def example(random: Random, clip: Clip) -> Example:
    fmin, fmax = (60, 600) if random.rand() < 0.8 else map(random.choice, OTHER_RANGES)
    sound = Sound.from_array(clip.samples, RATE)
    [evidence] = sound.analyse(evidence_analysis(sound, fmin, fmax))
    rows = (np.arange(len(evidence)) * 10).clip(max=len(clip.truth) - 1)
    f0, truth = between_closures(clip.truth[:, PITCH])[rows], clip.truth[rows]
    on_path, octave_up = (np.abs(k * evidence[:, F0] - f0) < 0.15 * f0 for k in (1, 2))
    too_high = f0 > fmax
    labels = np.c_[
        on_path, octave_up & ~too_high, truth[:, CREAK], too_high & ~on_path, truth[:, MACHINE]
    ]
    labels[np.isnan(f0), : voicing.CREAKY] = np.nan
    weights = np.isfinite(labels) * evidence[:, [IS_LIVE]] * [1, *[SIDE_WEIGHT] * 4]
    weights[(f0 > 0) & ~on_path, voicing.ON_PATH] *= WRONG_PITCH_WEIGHT
    weights[truth[:, CREAK] == 1, voicing.CREAKY] *= CREAK_WEIGHT
    return voicing.voicing_inputs(evidence), np.nan_to_num(labels), weights


def fit(examples: list[Example]) -> FrameNetwork:
    plan = TrainingPlan(N_STEPS, batch_size=24, learning_rate=0.005)
    return fit_network(examples, voicing.DILATIONS, WIDTH, plan, INPUT_NOISE)


def make_clips(sentences: list[Clip]) -> list[Clip]:
    random = np.random.RandomState(0)
    talkers: list[np.ndarray] = []
    return [
        Clip(*(part.astype(np.float32) for part in clip))
        for _ in range(N_SCENES)
        for clip in scene(random, sentences, talkers)
    ]


if __name__ == "__main__":
    with threadpool_limits(1):
        spoken = spoken_sentences(*sys.argv[1:2], n_batches=N_BATCHES_SPOKEN)
        clips, random = make_clips([label(each) for each in spoken]), np.random.RandomState(1)
        network = fit([example(random, clip) for clip in clips])
    np.savez(Path(voicing.__file__).with_suffix(".npz"), **network._asdict())
