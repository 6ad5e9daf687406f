"""Train the syllable network on synthetic speech. It writes sklearn_prosody/dsp/nuclei.npz.

Run it after any change to the inputs: python tools/train_syllables.py [cache of spoken sentences]
It needs the extra praat, and what tools/marked_speech.py and tools/spoken_sentences.py name.
"""

import sys
from pathlib import Path

import numpy as np
from frame_network import Example, fit_network
from marked_speech import MarkedSpeech, marked_speech
from spoken_sentences import CACHE
from syllable_scenes import Take, as_spoken, held_note, in_another_voice, scene
from threadpoolctl import threadpool_limits

from sklearn_prosody.dsp import nuclei
from sklearn_prosody.dsp.network import FrameNetwork
from sklearn_prosody.neural.plan import TrainingPlan

SCENES_BY_KIND = {"sentences": 9000, "foreign": 2500, "words": 4000, "made_up": 600, "notes": 400}
N_NOTES, N_STEPS = 200, 12_000
DILATIONS, WIDTH, INPUT_NOISE = (1, 1, 2, 4, 8, 16, 2), 48, 0.04


def takes_of(speech: MarkedSpeech, seed: int) -> list[Take]:
    random = np.random.RandomState(seed)
    others = [in_another_voice(speech, random, random.uniform(0.8, 1.2)) for _ in range(2)]
    return [as_spoken(speech), *others]


def make_examples(takes: dict[str, list[Take]]) -> list[Example]:
    random = np.random.RandomState(0)
    takes = takes | {"notes": [held_note(random) for _ in range(N_NOTES)]}
    chosen = [
        takes[kind][number % len(takes[kind])]
        for kind, count in SCENES_BY_KIND.items()
        for number in range(count)
    ]
    return [scene(chosen[number], random) for number in random.permutation(len(chosen))]


def fit(examples: list[Example]) -> FrameNetwork:
    plan = TrainingPlan(N_STEPS, batch_size=16, learning_rate=0.005)
    return fit_network(examples, DILATIONS, WIDTH, plan, INPUT_NOISE)


if __name__ == "__main__":
    with threadpool_limits(1):
        takes = {
            kind: [take for seed, each in enumerate(recordings) for take in takes_of(each, seed)]
            for kind, recordings in marked_speech(sys.argv[1] if sys.argv[1:] else CACHE).items()
        }
        network = fit(make_examples(takes))
    np.savez(Path(nuclei.__file__).with_suffix(".npz"), **network._asdict())
