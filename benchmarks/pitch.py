"""Pitch trackers at 60-600 Hz and a 5 ms hop, on speech with known pitch."""

from collections.abc import Callable
from functools import cache
from itertools import product
from typing import Any

import conditions
import numpy as np
import pandas as pd
import soundfile
from common import data_folder, import_pysptk, show, timed
from conditions import Clip, Condition
from sklearn.metrics import f1_score

import sklearn_prosody as sp
from sklearn_prosody.datasets.source_filter import pink_noise
from sklearn_prosody.dsp.grid import covered

Track = tuple[np.ndarray, np.ndarray]  # times, and f0 with 0 or NaN where unvoiced
Case = tuple[Clip, Track]
SETS = "fda_f0", "keele_f0", "arctic_f0"
# Speakers whose results played no part in the design or the training of today's network.
SET_ASIDE = "f4", "m5", "jmk"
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


def laryngograph(name: str, keep: Callable[[str], bool] = bool) -> list[Case]:
    """Recordings with their reference, less the frames that its makers marked as unreliable."""
    return [
        (soundfile.read(path), tuple(pd.read_csv(path.with_suffix(".f0.csv")).dropna().values.T))
        for path in sorted(data_folder(name).glob("*.flac"))
        if keep(path.name)
    ]


def pooled_sets(set_aside: bool) -> list[Case]:
    return [
        case
        for name in SETS
        for case in laryngograph(name, lambda file: file.startswith(SET_ASIDE) == set_aside)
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


def main_scores(cases: list[Case]) -> pd.DataFrame:
    """A row for each tracker and condition."""
    sets = {name: degraded(cases, condition) for name, condition in MAIN.items()}
    rows = {
        (name, title): errors(*paired(tracker, noisy))
        for name, tracker in TRACKERS.items()
        for title, noisy in sets.items()
    }
    return pd.DataFrame(rows, index=["frame", "gross", "cents"]).T


def by_condition(scores: pd.Series) -> pd.DataFrame:
    return scores.unstack().loc[list(TRACKERS), list(MAIN)].rename_axis("Tracker")


def show_main_scores(title: str, cases: list[Case]) -> None:
    scores = main_scores(cases)
    frame, gross, cents = (by_condition(scores[name]) for name in ("frame", "gross", "cents"))
    mean = np.exp(np.log(frame).mean(axis=1))
    more = {
        "Geometric mean": mean,
        "As a share of SwiftF0's": mean / mean["SwiftF0"],
        "Gross, clean": gross["Clean"],
        "Cents, clean": cents["Clean"],
        "Cents, 0 dB": cents["0 dB"],
    }
    show(f"{title}: frame error %", frame.assign(**more).reset_index())


def creak_f1(names: pd.Series) -> float:
    """Over the frames of vowels, at a threshold of 0.5."""
    folder, pairs = data_folder("allsstar_creak"), []
    vowels = pd.read_csv(folder / "phones.csv").query("phone.str[-1].str.isdigit()")
    creaks = pd.read_csv(folder / "phonation.csv").query("phonation == 'creaky'")
    for name in names:
        track = sp.track_pitch(*soundfile.read(folder / name))
        in_vowel, is_marked = (
            covered(track.times, rows.loc[rows["audio"] == name, ["start", "end"]].to_numpy())
            for rows in (vowels, creaks)
        )
        pairs.append(np.c_[is_marked, track.creak > 0.5][in_vowel])
    return f1_score(*np.concatenate(pairs).T)


def speeds(cases: list[Case]) -> list[dict[str, Any]]:
    """Times real time. The trackers take turns, so that a drift of the machine hits all alike."""
    clips = {"Sentences": [clip for clip, _ in cases]}
    clips["Half-second clips"] = [(x[rate // 2 : rate], rate) for x, rate in clips["Sentences"]]
    rows = {name: {"Tracker": name} | dict.fromkeys(clips, 0) for name in TRACKERS}
    for _, (name, tracker), (title, sounds) in product(range(3), TRACKERS.items(), clips.items()):
        seconds = timed(lambda t=tracker, s=sounds: [t(*clip) for clip in s])[1]
        speed = sum(len(samples) / rate for samples, rate in sounds) / seconds
        rows[name][title] = max(rows[name][title], round(speed))
    return list(rows.values())


def low_frames(name: str) -> list[Case]:
    """The frames under 110 Hz on which Praat and SwiftF0 agree within 5%."""
    cases = []
    for path in sorted(data_folder(name).rglob("*.flac")):
        clip = soundfile.read(path)
        times, f0 = swift(*clip)
        other = paired(praat, [(clip, (times, f0))])[0]
        agree = (f0 > 0) & (other < 110) & (np.abs(f0 - other) < 0.05 * other)
        cases.append((clip, (times[agree], f0[agree])))
    return cases


def hum_in_a_pause(cases: list[Case]) -> dict[str, float]:
    """The share of 40 s of hum between two sentences that is voiced, in %."""
    random, shares = np.random.RandomState(0), {}
    for hz in 50, 60, 100, 120:
        voiced = []
        for (speech, rate), _ in cases[::10]:
            samples = np.r_[speech, np.zeros(40 * rate), speech]
            samples += 0.1 * speech.std() * conditions.buzz(hz, len(samples), rate, random)
            samples += 0.003 * speech.std() * random.standard_normal(len(samples))
            times, f0 = TRACKERS["robust"](samples, rate)
            voiced += list(f0[np.abs(times - times[-1] / 2) < 20] > 0)
        shares[f"{hz} Hz"] = 100 * np.mean(voiced)
    return shares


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
    real = laryngograph("fda_f0")
    show("Times real time", speeds(real))
    watched, aside = pooled_sets(False), pooled_sets(True)
    parts = {"All three sets": watched + aside, "Watched": watched, "Set aside": aside}
    for title, cases in (parts | {name: laryngograph(name) for name in SETS}).items():
        show_main_scores(title, cases)
    names = pd.read_csv(data_folder("allsstar_creak") / "metadata.csv")["audio"]
    speakers = {"All": names, "Watched": names[::2], "Set aside": names[1::2]}
    show("allsstar_creak: F1", [{title: creak_f1(own) for title, own in speakers.items()}], 3)
    show("fda_f0, harder: frame error %", frame_error_table(harder_sets(real)), 1)
    lost = {
        name: 100 * np.mean(~(paired(TRACKERS["robust"], low_frames(name))[0] > 0))
        for name in ("todi_dutch", "ravdess")
    }
    show("Lost frames under 110 Hz, %", [lost], 1)
    show("Hum in a pause of 40 s, % voiced", [hum_in_a_pause(real)])
    made = synthetic()
    made_sets = {name: degraded(made, condition) for name, condition in MAIN.items()}
    show("Synthetic men, women and children: frame error %", frame_error_table(made_sets), 1)
    show("Noise and vowels", [{"Tracker": k} | noise_and_bias(t) for k, t in TRACKERS.items()], 1)
