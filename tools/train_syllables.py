"""Train the syllable network. It writes sklearn_prosody/dsp/nuclei.npz.

python tools/train_syllables.py FOLDER
CONTRIBUTING.md says what the folder holds, and what to install.
"""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from frame_network import Example, fit_network
from marked_speech import made_up
from real_speech import CORPORA
from syllable_scenes import Take, as_spoken, held_note, scene
from syllable_teacher import taught_speech
from threadpoolctl import threadpool_limits

from sklearn_prosody.dsp import nuclei
from sklearn_prosody.dsp.network import FrameNetwork
from sklearn_prosody.neural.plan import TrainingPlan

SCENES_BY_KIND = {
    "common_voice": 50_000,
    "LibriSpeech": 4000,
    "speechocean": 8000,
    "keywords": 1500,
    "made up": 2000,
    "notes": 1500,
}
N_MADE_UP, N_STEPS = 400, 48_000
STRIDE, DILATIONS, WIDTH, INPUT_NOISE = 2, (1, 1, 2, 4, 8, 16, 1), 96, 0.03


def make_takes(folder: Path) -> dict[str, list[Take]]:
    random = np.random.RandomState(0)
    return {corpus: list(map(as_spoken, taught_speech(folder, corpus))) for corpus in CORPORA} | {
        "made up": [as_spoken(made_up(seed)) for seed in range(N_MADE_UP)],
        "notes": [held_note(random) for _ in range(N_MADE_UP)],
    }


def make_examples(takes: dict[str, list[Take]]) -> Iterator[Example]:
    random = np.random.RandomState(0)
    chosen = [
        takes[kind][number % len(takes[kind])]
        for kind, count in SCENES_BY_KIND.items()
        for number in range(count)
    ]
    return (scene(chosen[number], random) for number in random.permutation(len(chosen)))


def fit(examples: Iterable[Example]) -> FrameNetwork:
    plan = TrainingPlan(N_STEPS, batch_size=16, learning_rate=0.003)
    return fit_network(examples, STRIDE, DILATIONS, WIDTH, plan, INPUT_NOISE)


if __name__ == "__main__":
    with threadpool_limits(1):
        network = fit(make_examples(make_takes(Path(sys.argv[1]).resolve())))
    np.savez(Path(nuclei.__file__).with_suffix(".npz"), **network._asdict())
