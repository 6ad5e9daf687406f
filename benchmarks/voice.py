"""Voice measures beside VoiceSauce's and Praat's, and timing beside that of people's marks.

python benchmarks/voice.py [voicesauce] [praat] [timing]
"""

import sys

import numpy as np
import pandas as pd
import parselmouth
import soundfile
from common import data_folder, show
from parselmouth.praat import call

import sklearn_prosody as sp

PRAAT_ZERO_DB = 20 * np.log10(1 / 2e-5)


def agreement(name: str, ours: pd.Series, theirs: pd.Series) -> dict[str, object]:
    gaps = (ours - theirs).dropna()
    return {
        "Measure": name,
        "n": len(gaps),
        "r": ours.corr(theirs),
        "Median gap": gaps.abs().median(),
        "95th percentile": gaps.abs().quantile(0.95),
        "Mean difference": gaps.mean(),
    }


def measure(rows: pd.DataFrame, **options: object) -> pd.DataFrame:
    return sp.ProsodyFeatures(**options).set_output(transform="pandas").transform(rows)


def beside_voicesauce() -> None:
    folder, pairs = data_folder("voicesauce_reference"), []
    theirs = pd.read_csv(folder / "voicesauce.csv").query("label.str.lower().str[0] == 'v'")
    for name, rows in theirs.groupby("audio"):
        ours = sp.track_voice(*soundfile.read(folder / name))
        pairs.append(pd.merge_asof(rows.sort_values("time"), ours, "time", direction="nearest"))
    both = pd.concat(pairs, ignore_index=True).query("abs(f0 / strF0 - 1) < 0.05")
    names = {"h1_h2": "H1H2u", "h2_h4": "H2H4u", "cpp": "CPP"}
    show("Frames beside VoiceSauce, dB", [agreement(n, both[n], both[names[n]]) for n in names], 3)


def praat_values(path: str, start: float, end: float) -> dict[str, float]:
    """With Praat's standard settings."""
    sound = parselmouth.Sound(path)
    pulses, limits = call(sound, "To PointProcess (periodic, cc)", 75, 600), (1e-4, 0.02, 1.3)
    intensity = call(sound.to_intensity(), "Get mean", start, end, "energy")
    return {
        "intensity_mean": intensity - PRAAT_ZERO_DB,
        "hnr": call(sound.to_harmonicity_cc(), "Get mean", start, end),
        "jitter": 100 * call(pulses, "Get jitter (local)", start, end, *limits),
        "shimmer": 100 * call([sound, pulses], "Get shimmer (local)", start, end, *limits, 1.6),
    }


def beside_praat() -> None:
    rows = sp.read_corpus(data_folder("hillenbrand") / "metadata.csv")
    theirs = pd.DataFrame(
        [praat_values(*row) for row in rows[["audio", "start", "end"]].to_numpy()]
    )
    ours = measure(rows)
    show("Vowels beside Praat", [agreement(name, ours[name], theirs[name]) for name in theirs], 3)


def beside_marks() -> None:
    marked = sp.read_corpus(data_folder("emodb") / "syllables.csv")
    rates = 1 / (marked["end"] - marked["start"]).groupby(marked["audio"]).mean()
    ours = measure(pd.DataFrame({"audio": rates.index}, rates.index), groups="timing")
    results = [agreement("emodb: articulation_rate", ours["articulation_rate"], rates)]
    rows = sp.read_corpus(data_folder("timit_sample"), unit="file")
    ours, theirs = (measure(rows, groups="timing", annotations=used) for used in (False, None))
    names = "articulation_rate", "speech_rate", "vowel_share", "syllable_npvi", "vowel_npvi"
    results += [agreement(f"timit_sample: {name}", ours[name], theirs[name]) for name in names]
    show("Timing from the sound alone, beside that from the annotation", results, 3)


if __name__ == "__main__":
    parts = {"voicesauce": beside_voicesauce, "praat": beside_praat, "timing": beside_marks}
    for part in sys.argv[1:] or parts:
        parts[part]()
