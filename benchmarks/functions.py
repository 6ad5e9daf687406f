"""Every public function and estimator, on small and large inputs. CPU seconds on one thread."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import parselmouth
import soundfile
from common import data_folder, paper_sized_contours, show, timed
from corpora import many_files, one_file
from matplotlib.figure import Figure
from scipy.fft import dct
from sklearn.base import clone
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.mixture import GaussianMixture
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import sklearn_prosody as sp
from sklearn_prosody import plotting

ROWS = (200, 74_284, 740_000)
ESTIMATORS = {
    "DCTStylizer": sp.DCTStylizer(),
    "PolynomialStylizer": sp.PolynomialStylizer(),
    "SplineStylizer": sp.SplineStylizer(),
    "PCAStylizer": sp.PCAStylizer(),
    **{
        f"TemplateClusterer, {m}": sp.TemplateClusterer(method=m, random_state=0)
        for m in ("kmeans", "gmm", "tmm", "ward")
    },
    "SOMClusterer": sp.SOMClusterer(random_state=0),
    "StackedDenoisingAutoencoder": sp.StackedDenoisingAutoencoder(random_state=0),
    "OrthogonalAutoencoder": sp.OrthogonalAutoencoder(random_state=0),
    "PaperBaseline, softmax": sp.PaperBaseline("softmax", random_state=0),
}
# With the same number of starts. They run on up to this many rows.
PEER_ROWS = 74_284
PEERS = {
    "SciPy's DCT": FunctionTransformer(lambda X: dct(X, norm="ortho")[:, :5], validate=True),
    "scikit-learn's PCA": PCA(5),
    "scikit-learn's KMeans": KMeans(8, n_init=10, random_state=0),
    "scikit-learn's mixture": make_pipeline(PCA(3), GaussianMixture(8, n_init=5, random_state=0)),
}


def seconds(function: Callable[[], Any]) -> float:
    """Quick calls are repeated, which also leaves out what the first one loads."""
    first = timed(function)[1]
    return min(first, timed(function, 3)[1]) if first < 0.5 else first


def audio_column(source: Path, model: Any, tokenizer: Any) -> dict[str, float]:
    table, reading = timed(lambda: sp.read_corpus(source, speaker="folder"))
    bare = table.drop(columns="pitch", errors="ignore")
    tracked, tracking = timed(lambda: sp.SwipePitch().transform(bare))
    files = tracked.drop_duplicates("audio")[["audio", "pitch"]]
    calls = {
        "find_syllables, given pitch": lambda: sp.find_syllables(files),
        "SyllableContours": lambda: sp.SyllableContours().fit_transform(tracked),
        "add_speaker_f0": lambda: sp.add_speaker_f0(tracked),
        "drop_unvoiced": lambda: sp.drop_unvoiced(tracked),
        "describe_segments": lambda: sp.describe_segments(tracked),
        "label_segments": lambda: sp.label_segments(model, tracked),
        "ProsodyFeatures, given pitch": lambda: sp.ProsodyFeatures().transform(tracked),
        "score_prominence": lambda: sp.score_prominence(tracked),
        "PitchTokenizer.transform": lambda: tokenizer.transform(tracked),
        "frame_targets": lambda: sp.frame_targets(tracked, sample_rate=16000, hop_length=200),
        "SpectrogramWindows": lambda: sp.SpectrogramWindows().transform(bare),
    }
    times = {name: seconds(call) for name, call in calls.items()}
    return {"read_corpus": reading, "SwipePitch": tracking} | times


def estimator_row(estimator: Any, contours: np.ndarray) -> dict[str, float]:
    fits, uses = {}, {}
    for n_rows in (n for n in ROWS if n <= len(contours)):
        X, model = contours[:n_rows], clone(estimator)
        extra = (
            {"y": X[:, 0] > 0, "nuisance": X[:, 25] > 0} if hasattr(model, "reconstruct") else {}
        )
        fits[f"fit {n_rows:,}"] = seconds(lambda: model.fit(X, **extra))  # noqa: B023
        use = getattr(model, "predict", None) or model.transform
        n_used = 1 if n_rows == ROWS[0] else n_rows
        uses[f"use {n_used:,}"] = seconds(lambda: use(X[:n_used]))  # noqa: B023
    return fits | uses


def other_calls(
    work: Path, model: Any, table: pd.DataFrame, contours: np.ndarray
) -> dict[str, float]:
    rows = table[table["audio"] == table["audio"].iloc[0]]
    samples, track = soundfile.read(rows["audio"].iloc[0]), rows["pitch"].iloc[0]
    grid, f0_table = (
        next(data_folder("librispeech_mfa").glob("*/*.TextGrid")),
        data_folder("kaland_contours") / "pmy_scripted_noun_phrases.csv",
    )
    Z, sex = contours[:2000, ::3], contours[:2000, 0] > 0
    spoken = pd.DataFrame(contours[: ROWS[1]]).add_prefix("x")
    spoken["speaker"] = (spoken.index % 600).astype(str)
    som, counts = sp.SOMClusterer().fit(Z), sp.compare_cluster_counts(Z)
    calls = {
        "track_pitch, one sentence": lambda: sp.track_pitch(*samples),
        "track_voice, one sentence": lambda: sp.track_voice(*samples),
        "compare_prosody, one sentence": lambda: sp.compare_prosody(samples, samples),
        "plot_recording, one sentence": lambda: plotting.plot_recording(
            samples, ax=Figure().subplots()
        ),
        f"PitchTokenizer.fit, {len(table):,} rows": lambda: sp.PitchTokenizer().fit(table),
        "SpeakerScaler, 74,284 rows": lambda: sp.SpeakerScaler().fit_transform(spoken),
        "Pipeline.predict, one tracked row": lambda: model.predict(rows[:1]),
        "read_tiers, one sentence": lambda: sp.read_tiers(grid),
        "The same rows from Praat": lambda: parselmouth.praat.call(
            parselmouth.read(str(grid)), "List", False, 6, True, True
        ),
        "read_contours, 45,560 rows": lambda: sp.read_contours(f0_table),
        "write_pitch_tier, one sentence": lambda: sp.write_pitch_tier(track, work / "a.PitchTier"),
        "read_pitch, one sentence": lambda: sp.read_pitch(work / "a.PitchTier"),
        "stylize_pitch, one sentence": lambda: sp.stylize_pitch(model, rows),
        "resynthesize, one sentence": lambda: sp.resynthesize(samples, track),
        "save_model": lambda: sp.save_model(model, work / "model.npz"),
        "load_model": lambda: sp.load_model(work / "model.npz"),
        "get_templates and name_templates": lambda: sp.name_templates(model),
        **{
            f"{s.__name__}, {len(table):,} rows": lambda s=s: s(model, table)
            for s in (sp.silhouette_scorer, sp.neg_rmse_scorer, sp.neg_template_rmse_scorer)
        },
        f"choose_recipe, {len(table):,} rows": lambda: sp.choose_recipe(table),
        "compare_cluster_counts, 740,000 rows": lambda: sp.compare_cluster_counts(contours),
        "audit_leakage, 2,000 rows": lambda: sp.audit_leakage(Z, sex),
        **{
            plot.__name__: lambda plot=plot: plot(model, table, ax=Figure().subplots())
            for plot in (
                plotting.plot_templates,
                plotting.plot_codes,
                plotting.plot_code_dimensions,
            )
        },
        "plot_som": lambda: plotting.plot_som(som, ax=Figure().subplots()),
        "plot_cluster_counts": lambda: plotting.plot_cluster_counts(counts, ax=Figure().subplots()),
        "shape_r2, 740,000 rows": lambda: sp.shape_r2(contours, np.arange(len(contours)) % 8),
        "datasets.make_corpus": sp.datasets.make_corpus,
    }
    return {name: seconds(call) for name, call in calls.items()}


def readme_search(hour: Path) -> dict[str, float]:
    """The README's lines, with 12 candidates and 3 folds."""
    table = sp.read_corpus(hour)
    tracked, tracking = timed(lambda: sp.SwipePitch().fit_transform(table))
    steps = sp.SwipePitch(), sp.SyllableContours(), sp.DCTStylizer(), sp.TemplateClusterer()
    grid = {"dctstylizer__n_components": [3, 5, 7], "templateclusterer__n_clusters": [4, 5, 6, 7]}
    search = GridSearchCV(make_pipeline(*steps), grid, cv=3)
    return {"Tracking, once": tracking, "The search": timed(lambda: search.fit(tracked))[1]}


def as_rows(times: dict[str, float]) -> list[dict[str, Any]]:
    return [{"Call": name, "Seconds": value} for name, value in times.items()]


def main(work: Path) -> None:
    table = sp.SwipePitch().transform(
        sp.read_corpus(data_folder("librispeech_mfa"), speaker="folder")
    )
    model, contours = sp.make_template_pipeline(table).fit(table), paper_sized_contours(ROWS[-1])
    tokenizer = sp.PitchTokenizer(random_state=0).fit(table)
    sources = {
        "One sentence": data_folder("timit_sample") / "dr4-falr0" / "sa1.wav",
        "1 h in 1,120 files": many_files(work / "hour", 0.96),
        "10 h in 11,200 files": many_files(work / "ten", 9.6),
        "20 min in 1,590 syllables": data_folder("mandarin_tones") / "audio",
        "1 h in one file": one_file(work / "long.wav", 1, 44100),
    }
    audio_column(
        data_folder("timit_sample") / "dr4-falr0", model, tokenizer
    )  # loads the compiled loops
    columns = pd.DataFrame(
        {title: audio_column(source, model, tokenizer) for title, source in sources.items()}
    )
    show("From audio", columns.reset_index(names="Call"), 3)
    show(
        "Estimators on contours",
        [{"Estimator": k} | estimator_row(e, contours) for k, e in ESTIMATORS.items()]
        + [{"Estimator": k} | estimator_row(e, contours[:PEER_ROWS]) for k, e in PEERS.items()],
        4,
    )
    show("Other calls", as_rows(other_calls(work, model, table, contours)), 4)
    show("A search on an hour", as_rows(readme_search(sources["1 h in 1,120 files"])), 1)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
