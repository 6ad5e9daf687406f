"""Sentences spoken by text-to-speech voices, with the times of their phones, to train networks on.

It needs ``pip install piper-tts onnx huggingface_hub`` and Debian's ``flite`` and ``fortunes``.
The Piper voices (rhasspy/piper-voices) were trained on public-domain recordings from LJ Speech and
LibriVox; Flite's are by Carnegie Mellon University, under its BSD-like licence.

To fill the cache ahead of training: python tools/spoken_sentences.py [folder]
"""

import re
import subprocess
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import NamedTuple

import joblib
import numpy as np
import platformdirs
import soundfile
import soxr

RATE, N_BATCHES, BATCH_SIZE = 16_000, 48, 14
CACHE = platformdirs.user_cache_path("sklearn-prosody") / "spoken_sentences"
LJSPEECH, JOHN, CORI = "en_US-ljspeech-medium", "en_US-john-medium", "en_GB-cori-high"
# The voices take turns, a batch each. Cori is several times slower to run than any other.
TURNS = (JOHN, LJSPEECH, "rms", "slt", JOHN, CORI, "awb", LJSPEECH, JOHN, "kal16", LJSPEECH, "rms")
TEXTS = ("literature", "people", "wisdom", "science", "humorists", "work", "food", "education")


class Sentence(NamedTuple):
    """Phone ``i`` lasts from ``times[i]`` to ``times[i + 1]`` seconds.

    Piper's phones are single IPA characters, among them stress and length marks, spaces and
    punctuation, between ``^`` and ``$``. Flite's are lower-case ARPAbet, with ``pau`` for a pause.
    """

    voice: str
    text: str
    samples: np.ndarray
    phones: list[str]
    times: np.ndarray


def spoken_sentences(folder: Path | str = CACHE, n_batches: int = N_BATCHES) -> list[Sentence]:
    """The sentences of the first batches. Those that ``folder`` lacks are spoken and kept there."""
    Path(folder).mkdir(parents=True, exist_ok=True)
    sentences = []
    for number in range(n_batches):
        voice = TURNS[number % len(TURNS)]
        path = Path(folder, f"{number:03}-{voice}.joblib")
        if not path.exists():
            batch = speak(voice, fortunes()[number * BATCH_SIZE :][:BATCH_SIZE], number)
            joblib.dump([tuple(each) for each in batch], path.with_suffix(".part"))
            path.with_suffix(".part").replace(path)
        sentences += [Sentence(*fields) for fields in joblib.load(path)]
    return sentences


@cache
def fortunes(names: tuple[str, ...] = TEXTS) -> list[str]:
    """The plain sentences of some of Debian's fortune files, shuffled."""
    prose = " ".join(Path("/usr/share/games/fortunes", name).read_text("latin1") for name in names)
    found = re.findall(r"(?<=[%.?!] )[A-Z][a-z ,']{20,110}[.?!]", " ".join(prose.split()))
    return np.random.RandomState(0).permutation(sorted(set(found))).tolist()


def speak(voice: str, texts: list[str], seed: int) -> Iterator[Sentence]:
    return (_piper if "-" in voice else _flite)(voice, texts, np.random.RandomState(seed))


def _piper(voice: str, texts: list[str], random: np.random.RandomState) -> Iterator[Sentence]:
    import onnxruntime
    from huggingface_hub import hf_hub_download
    from piper import PiperVoice, SynthesisConfig

    locale, name, quality = voice.split("-")
    model, config = (
        hf_hub_download("rhasspy/piper-voices", f"en/{locale}/{name}/{quality}/{voice}{suffix}")
        for suffix in (".onnx", ".onnx.json")
    )
    onnxruntime.set_seed(random.randint(2**31))
    speaker = PiperVoice.load(model, config, include_alignments=True)
    for text in texts:
        style = SynthesisConfig(length_scale=random.uniform(0.75, 1.15))
        for said in speaker.synthesize(text, style, include_alignments=True):
            phones = said.phoneme_alignments
            times = np.cumsum([0] + [phone.num_samples for phone in phones]) / said.sample_rate
            samples = soxr.resample(said.audio_float_array, said.sample_rate, RATE)
            yield Sentence(voice, text, samples, [phone.phoneme for phone in phones], times)


def _flite(voice: str, texts: list[str], random: np.random.RandomState) -> Iterator[Sentence]:
    for text in texts:
        with NamedTemporaryFile(suffix=".wav") as file:
            command = ["flite", "-voice", voice, "-psdur", "-t", text, "-o", file.name]
            command += ["--setf", f"duration_stretch={random.uniform(0.8, 1.25):.2f}"]
            printed = subprocess.check_output(command, text=True)
            samples, rate = soundfile.read(file.name, dtype="float32")
        phones, ends = zip(*(item.split(":") for item in printed.split()), strict=True)
        times = np.array([0, *ends], float)
        yield Sentence(voice, text, soxr.resample(samples, rate, RATE), list(phones), times)


if __name__ == "__main__":
    spoken = spoken_sentences(*sys.argv[1:2])
    print(f"{len(spoken)} sentences, {sum(each.times[-1] for each in spoken) / 60:.0f} minutes")
