"""Pitch tokens, frame targets, and comparing renditions."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import librosa
import numpy as np
import pandas as pd
import parselmouth
import soundfile
from common import data_folder, show, timed
from sklearn.cluster import KMeans

import sklearn_prosody as sp
from sklearn_prosody.segments.tracks import row_tracks
from sklearn_prosody.synthesis.tokenizer import join_parts, part_means

PLAN = ["start", "end", "speaker_f0"]
GRIDS = (256, 22_050), (200, 16_000), (300, 24_000)


def folds(table: pd.DataFrame) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
    is_first = table["speaker"].isin(table["speaker"].unique()[::2])
    yield table[is_first], table[~is_first]
    yield table[~is_first], table[is_first]


def by_recording(table: pd.DataFrame, values: np.ndarray) -> Iterator[tuple[Any, Any, Any]]:
    for track, rows in row_tracks(table):
        yield track, table.iloc[rows], values[rows]


def errors(track: Any, rows: pd.DataFrame, f0: np.ndarray) -> np.ndarray:
    """In semitones, on the voiced frames inside the rows."""
    times = track.times[:, None] + 1e-7
    inside = ((times >= rows["start"].to_numpy()) & (times < rows["end"].to_numpy())).any(axis=1)
    return 12 * np.log2(f0 / track.f0)[inside & ~np.isnan(track.f0)]


def rms(parts: list[np.ndarray]) -> float:
    return float(np.sqrt(np.mean(np.concatenate(parts) ** 2)))


def tokens(n_tokens: int, n_stages: int, train: pd.DataFrame, test: pd.DataFrame) -> Iterator[Any]:
    tokenizer = sp.PitchTokenizer(n_tokens, n_stages).fit(train)
    for track, rows, own in by_recording(test, tokenizer.transform(test)):
        yield errors(track, rows, tokenizer.decode(own, rows[PLAN], n_frames=len(track.f0)).f0)


def stretched(test: pd.DataFrame, contours: np.ndarray) -> Iterator[np.ndarray]:
    """With no recording to say where the voice is, each contour fills its syllable."""
    for track, rows, own in by_recording(test, contours):
        times = np.linspace(rows["start"], rows["end"] - 1e-6, own.shape[1]).T
        semitones = np.interp(track.times, times.ravel(), own.ravel())
        yield errors(track, rows, rows["speaker_f0"].iloc[0] * 2 ** (semitones / 12))


def templates(train: pd.DataFrame, test: pd.DataFrame) -> Iterator[np.ndarray]:
    step = sp.SyllableContours(center="speaker")
    model = sp.TemplateClusterer(256, random_state=0).fit(step.fit_transform(train))
    centres = np.vstack([model.cluster_centers_, np.zeros(step.n_points)])  # -1 is a flat line
    return stretched(test, centres[model.predict(step.transform(test))])


def in_code_space(train: pd.DataFrame, test: pd.DataFrame) -> Iterator[np.ndarray]:
    """K-means on the autoencoder's code of the tokenizer's own points, decoded as tokens are."""

    def points(table: pd.DataFrame) -> np.ndarray:
        hz = np.empty((len(table), 16))
        for track, rows in row_tracks(table):
            spans = table[["start", "end"]].to_numpy()[rows]
            hz[rows] = 100 * 2 ** (part_means(track, spans)[0] / 12)
        return 12 * np.log2(hz / table[["speaker_f0"]].to_numpy())

    network = sp.StackedDenoisingAutoencoder(random_state=0).fit(points(train))
    model = KMeans(256, n_init=1, random_state=0).fit(network.transform(points(train)))
    centres = network.inverse_transform(model.cluster_centers_)
    chosen = centres[model.predict(network.transform(points(test)))]
    for track, rows, own in by_recording(test, chosen):
        semitones = join_parts(own, rows[["start", "end"]].to_numpy(), track.times)
        yield errors(track, rows, rows["speaker_f0"].iloc[0] * 2 ** (semitones / 12))


def token_errors(sets: dict[str, pd.DataFrame]) -> None:
    methods: dict[str, Callable[..., Iterator[np.ndarray]]] = {
        "A flat line": lambda _, test: stretched(test, np.zeros((len(test), 2))),
        "256 speaker-centred templates": templates,
        "256 clusters of the autoencoder's code": in_code_space,
        "64 tokens": partial(tokens, 64, 1),
        "256 tokens": partial(tokens, 256, 1),
        "2 stages of 64": partial(tokens, 64, 2),
        "4 stages of 64": partial(tokens, 64, 4),
    }
    found = pd.DataFrame(
        {
            name: {
                m: rms([e for f in folds(table) for e in method(*f)])
                for m, method in methods.items()
            }
            for name, table in sets.items()
        }
    )
    ratios = (found / found.loc["256 speaker-centred templates"]).add_suffix(", ratio")
    show("RMSE in semitones, for speakers left out", found.join(ratios).reset_index(names="model"))


def heard(syllables: pd.DataFrame) -> None:
    """The carrier is flattened first, so that all its melody is from the tokens."""
    rows = []
    for name, shape in {"A flat line": None, "256 tokens": (256, 1), "2 of 64": (64, 2)}.items():
        to_original, to_decoded = [], []
        for train, test in folds(syllables):
            tokenizer = sp.PitchTokenizer(*(shape or (2, 1))).fit(train)
            for track, own, numbers in list(by_recording(test, tokenizer.transform(test)))[::5]:
                decoded = sp.PitchTrack(
                    track.times, np.full(len(track.f0), own["speaker_f0"].iloc[0])
                )
                sound = sp.resynthesize(own["audio"].iloc[0], decoded)
                if shape:
                    decoded = tokenizer.decode(numbers, own[PLAN], n_frames=len(track.f0))
                    sound = sp.resynthesize(sound, decoded)
                again = sp.track_pitch(*sound)
                to_original.append(errors(track, own, again.f0))
                to_decoded.append(errors(decoded, own, again.f0))
        both = [np.concatenate(each) for each in (to_original, to_decoded)]
        original, target = (each[~np.isnan(each)] for each in both)
        rows.append(
            {
                "model": name,
                "RMSE to the original": rms([original]),
                "median": np.median(np.abs(original)),
                "median to the decoded track": np.median(np.abs(target)),
            }
        )
    show("Resynthesised, and tracked again", rows)


def frame_counts() -> None:
    phones, rows = sp.read_corpus(data_folder("librispeech_mfa"), unit="phone"), []
    for hop, rate in GRIDS:
        sums = (
            sp.frame_targets(phones, sample_rate=rate, hop_length=hop)
            .groupby("audio")["frames"]
            .sum()
        )
        wanted = [
            librosa.stft(librosa.load(p, sr=rate)[0], n_fft=1024, hop_length=hop).shape[1]
            for p in sums.index
        ]
        rows.append({"hop": hop, "rate": rate, "files": len(sums), "equal": (sums == wanted).sum()})
    show("Durations that sum to librosa's frames", rows)


def slowed_by_praat(samples: np.ndarray, rate: int) -> np.ndarray:
    parselmouth.praat.run("random_initializeWithSeedUnsafelyButPredictably (0)")
    return parselmouth.Sound(samples, rate).lengthen(60, 600, 1.2).values[0]


def slowed_by_librosa(samples: np.ndarray, rate: int) -> np.ndarray:
    return librosa.effects.time_stretch(samples, rate=1 / 1.2, n_fft=round(0.032 * rate))


def with_higher_ending(path: Any, track: sp.PitchTrack) -> Any:
    """The last seventh of the voice is 4 semitones higher, so the true RMSE is 1.51."""
    f0, voiced = track.f0.copy(), np.flatnonzero(track.f0 > 0)
    f0[voiced[-len(voiced) // 7 :]] *= 2 ** (4 / 12)
    return sp.resynthesize(path, sp.PitchTrack(track.times, f0))


def renditions() -> None:
    slowed, shifted = [], []
    steps = {"librispeech_mfa": 4, "emodb": 10, "english_tunes": 15, "timit_sample": 8}
    for name, step in steps.items():
        files = sorted(data_folder(name).glob("*/*"))
        paths = [path for path in files if path.suffix in (".flac", ".wav")][::step]
        originals = sp.SwipePitch().transform(paths)
        for tool, slow in ("Praat", slowed_by_praat), ("librosa", slowed_by_librosa):
            copies = [(slow(samples, rate), rate) for samples, rate in map(soundfile.read, paths)]
            copies = sp.SwipePitch().transform(copies)
            compared = sp.compare_prosody(originals, copies)
            found, raw = compared["f0_rmse"], compared["f0_rmse_raw"]
            slowed.append(
                {
                    "set": name,
                    "slowed by": tool,
                    "pairs": len(paths),
                    "under 0.5": (found < 0.5).sum(),
                    "median": found.median(),
                    "mean": found.mean(),
                    "raw, median": raw.median(),
                    "raw, mean": raw.mean(),
                }
            )
        higher = [
            sp.resynthesize(path, sp.PitchTrack(track.times, track.f0 * 2 ** (2 / 12)))
            for path, track in zip(paths, originals["pitch"], strict=True)
        ]
        misses = (sp.compare_prosody(originals, higher)["f0_shift"] - 2).abs()
        itself = sp.compare_prosody(paths, paths)["f0_rmse"].max()
        endings = list(map(with_higher_ending, paths, originals["pitch"]))
        shifted.append(
            {
                "set": name,
                "RMSE to itself": itself,
                "worst miss": misses.max(),
                "RMSE, higher ending": sp.compare_prosody(originals, endings)["f0_rmse"].mean(),
            }
        )
    show("compare_prosody against a copy 20% slower: RMSE in semitones", slowed)
    show(
        "compare_prosody against itself, a copy 2 semitones higher, and a higher ending", shifted, 3
    )


def speed(syllables: pd.DataFrame) -> None:
    table = syllables.drop(columns=["pitch", "speaker_f0"])
    paths = table["audio"].unique()
    phones = sp.read_corpus(data_folder("librispeech_mfa"), unit="phone")
    one, two = (sp.PitchTokenizer(*shape).fit(syllables) for shape in ((256, 1), (64, 2)))
    calls = {
        "Pitch alone": lambda: sp.SwipePitch().transform(table),
        "transform, 256 tokens": lambda: one.transform(table),
        "transform, 2 stages of 64": lambda: two.transform(table),
        "frame_targets": lambda: sp.frame_targets(phones, sample_rate=22_050, hop_length=256),
        "compare_prosody, half against half": lambda: sp.compare_prosody(paths[::2], paths[::2]),
    }
    seconds = {name: timed(call, 3)[1] for name, call in calls.items()}
    rows = [
        {"call": n, "seconds": s, "ratio": s / seconds["Pitch alone"]} for n, s in seconds.items()
    ]
    show("Speed on librispeech_mfa, pitch included", rows)


if __name__ == "__main__":
    emodb = data_folder("emodb")
    tables = {
        "librispeech_mfa": sp.read_corpus(data_folder("librispeech_mfa"), speaker="folder"),
        "timit_sample": sp.read_corpus(data_folder("timit_sample"), speaker="folder"),
        "emodb": sp.read_corpus(emodb / "syllables.csv", metadata=emodb / "metadata.csv"),
    }
    tables = {name: sp.add_speaker_f0(table) for name, table in tables.items()}
    token_errors(tables)
    heard(tables["librispeech_mfa"])
    frame_counts()
    renditions()
    speed(tables["librispeech_mfa"])
