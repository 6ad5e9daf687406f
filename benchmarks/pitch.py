"""Pitch trackers at 60-600 Hz and a 5 ms hop, on speech with known pitch."""

from collections.abc import Callable
from functools import cache
from typing import Any

import conditions
import numpy as np
import pandas as pd
import soundfile
from common import data_folder, import_pysptk, show, timed
from conditions import Clip, Condition

import sklearn_prosody as sp
from sklearn_prosody.datasets.source_filter import pink_noise

Track = tuple[np.ndarray, np.ndarray]  # times, and f0 with 0 or NaN where unvoiced
Case = tuple[Clip, Track]
MAIN = {
    "Clean": conditions.clean,
    "10 dB": conditions.pink(10),
    "0 dB": conditions.pink(0),
    "Telephone": conditions.telephone,
}


def ours(method: str) -> Callable[[np.ndarray, int], Track]:
    def run(samples: np.ndarray, rate: int) -> Track:
        track = sp.track_pitch(samples, rate, method=method)
        return track.times, track.f0

    return run


def sptk(name: str, **options: float) -> Callable[[np.ndarray, int], Track]:
    def run(samples: np.ndarray, rate: int) -> Track:
        scaled = (samples * 32767).astype(np.float32 if name == "rapt" else float)
        f0 = getattr(import_pysptk(), name)(scaled, rate, rate // 200, 60, 600, **options)
        return np.arange(len(f0)) * 0.005, f0

    return run


def praat(samples: np.ndarray, rate: int) -> Track:
    import parselmouth

    pitch = parselmouth.Sound(samples, rate).to_pitch_ac(0.005, 60, pitch_ceiling=600)
    return pitch.xs(), pitch.selected_array["frequency"]


@cache
def swift_model() -> Any:
    from swift_f0 import SwiftF0

    return SwiftF0(threads=1, spin=False)


def swift(samples: np.ndarray, rate: int) -> Track:
    found = swift_model().detect(samples, rate, 60, 600)
    return found.timestamps, np.where(found.confidence >= 0.5, found.pitch_hz, 0)


TRACKERS = {
    "robust": ours("robust"),
    "classic": ours("classic"),
    "pysptk SWIPE′": sptk("swipe", threshold=0.25),
    "pysptk RAPT": sptk("rapt"),
    "Praat": praat,
    "SwiftF0": swift,
}


def fda() -> list[Case]:
    return [
        (soundfile.read(path), tuple(pd.read_csv(path.with_suffix(".f0.csv")).to_numpy().T))
        for path in sorted(data_folder("fda_f0").glob("*.flac"))
    ]


def synthetic() -> list[Case]:
    voices = [
        sp.datasets.make_voice(group, quality, seed)
        for group in ("male", "female", "child")
        for quality in ("tense", "modal", "breathy")
        for seed in range(3)
    ]
    spoken = [sp.datasets.make_utterance(v, random_state=i) for i, v in enumerate(voices)]
    return [((s.samples.astype(float), s.sample_rate), (s.pitch.times, s.pitch.f0)) for s in spoken]


def degraded(cases: list[Case], condition: Condition) -> list[Case]:
    random = np.random.RandomState(0)
    return [(condition(*clip, random), truth) for clip, truth in cases]


def quiet_beside_loud(cases: list[Case]) -> list[Case]:
    """Each sentence 25 dB down, between two by the other speaker; only it is scored."""
    joined = []
    for i, ((quiet, rate), (times, f0)) in enumerate(cases):
        loud = cases[(i + len(cases) // 2) % len(cases)][0][0]
        quiet = quiet * loud.std() / quiet.std() * 10 ** (-25 / 20)
        joined.append(((np.r_[loud, quiet, loud], rate), (times + len(loud) / rate, f0)))
    return joined


def paired(tracker: Callable[..., Track], cases: list[Case]) -> tuple[np.ndarray, np.ndarray]:
    """The nearest frame to each reference time, and the reference, pooled over files."""
    found = []
    for clip, (times, _) in cases:
        own_times, f0 = tracker(*clip)
        found.append(f0[((own_times[1:] + own_times[:-1]) / 2).searchsorted(times)])
    return np.concatenate(found), np.concatenate([f0 for _, (_, f0) in cases])


def errors(found: np.ndarray, truth: np.ndarray) -> tuple[float, float, float]:
    """Frame error and gross error in %, and median error in cents."""
    both = (found > 0) & (truth > 0)
    ratio = found[both] / truth[both]
    gross = np.sum(np.abs(ratio - 1) > 0.2)
    frame = (np.sum((found > 0) != (truth > 0)) + gross) / len(truth)
    return 100 * frame, 100 * gross / max(both.sum(), 1), np.median(np.abs(1200 * np.log2(ratio)))


def main_table(cases: list[Case]) -> list[dict[str, Any]]:
    sets = {name: degraded(cases, condition) for name, condition in MAIN.items()}
    duration = sum(len(samples) / rate for (samples, rate), _ in cases)
    halves = [(samples[rate // 2 : rate], rate) for (samples, rate), _ in cases]
    rows = []
    for name, tracker in TRACKERS.items():
        scores = {title: errors(*paired(tracker, noisy)) for title, noisy in sets.items()}
        seconds = timed(lambda t=tracker: [t(*clip) for clip, _ in cases], 3)[1]
        clip_seconds = timed(lambda t=tracker: [t(*clip) for clip in halves], 3)[1]
        row = {title: f"{frame:.2f} ({gross:.2f})" for title, (frame, gross, _) in scores.items()}
        row["Geometric mean"] = np.exp(np.mean([np.log(score[0]) for score in scores.values()]))
        row |= {
            "Median cents": round(scores["Clean"][2], 1),
            "× real time": round(duration / seconds),
            "On half-second clips": round(len(cases) / 2 / clip_seconds),
        }
        rows.append({"Tracker": name, **row})
    return rows


def harder_sets(cases: list[Case]) -> dict[str, list[Case]]:
    talkers = [soundfile.read(path) for path in sorted(data_folder("emodb").glob("audio/*"))]
    others = {f"Hum {hz}": conditions.hum(hz) for hz in (50, 60, 100, 120)}
    others |= {"Babble 10 dB": conditions.babble(talkers, 10), "Room": conditions.reverberation}
    sets = {name: degraded(cases, condition) for name, condition in others.items()}
    return sets | {"Quiet speaker": quiet_beside_loud(cases)}


def frame_error_table(sets: dict[str, list[Case]]) -> list[dict[str, Any]]:
    return [
        {"Tracker": name} | {title: errors(*paired(tracker, c))[0] for title, c in sets.items()}
        for name, tracker in TRACKERS.items()
    ]


def noise_and_bias(tracker: Callable[..., Track]) -> dict[str, float]:
    random = np.random.RandomState(0)
    noises = {"White": random.standard_normal(960_000), "Pink": pink_noise(960_000, 16000, random)}
    row = {
        f"{k} noise voiced %": 100 * np.mean(tracker(x / 10, 16000)[1] > 0)
        for k, x in noises.items()
    }
    biases = []
    for f0 in np.r_[np.geomspace(80, 500, 15), 100, 120]:
        for vowel in ("AA", "IY", "UW"):
            samples = sp.datasets.make_vowel(f0, vowel=vowel, random_state=random).samples
            found = tracker(samples.astype(float), 16000)[1]
            biases.append(
                np.median(1200 * np.log2(found[found > 0] / f0)) if any(found > 0) else np.inf
            )
    return row | {"Worst bias, cents": np.abs(biases).max()}


if __name__ == "__main__":
    real = fda()
    show("fda_f0: frame error % (gross error %)", main_table(real))
    show("fda_f0, harder: frame error %", frame_error_table(harder_sets(real)), 1)
    made = synthetic()
    made_sets = {name: degraded(made, condition) for name, condition in MAIN.items()}
    show("Synthetic men, women and children: frame error %", frame_error_table(made_sets), 1)
    show("Noise and vowels", [{"Tracker": k} | noise_and_bias(t) for k, t in TRACKERS.items()], 1)
