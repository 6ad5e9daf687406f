"""SwipePitch: the forms of audio, and when a track is reused."""

import joblib
import numpy as np
import pandas as pd
import pytest
import soundfile
from helpers import sawtooth, write_tone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from threadpoolctl import threadpool_info

import sklearn_prosody as sp
from sklearn_prosody.segments import recording as pitch_module


@pytest.fixture
def calls(monkeypatch):
    made, real = [], pitch_module.track_sound
    monkeypatch.setattr(pitch_module, "track_sound", lambda *a: made.append(a) or real(*a))
    return made


def test_every_form_of_audio_gives_the_same_track(tmp_path):
    path = write_tone(tmp_path / "a.wav")
    samples = soundfile.read(path)[0]
    forms = [
        path,
        str(path),
        (samples, 16000),
        {"array": samples, "sampling_rate": 16000, "path": "gone.wav"},
        {"bytes": path.read_bytes(), "path": None},
        {"bytes": None, "path": str(path)},
        samples,
    ]
    tracks = sp.SwipePitch(sample_rate=16000).fit_transform(forms)["pitch"]
    for track in tracks:
        np.testing.assert_array_equal(track.f0, sp.track_pitch(samples, 16000).f0)


def test_each_recording_is_tracked_once_and_reused_while_settings_match(corpus_folder, calls):
    table = sp.read_corpus(corpus_folder)
    first = sp.SwipePitch().transform(table)
    assert len(calls) == 12 < len(table)
    assert sp.SwipePitch(n_jobs=2).transform(first)["pitch"][0] is first["pitch"][0]
    assert len(calls) == 12
    assert sp.SwipePitch(fmax=400).transform(first)["pitch"][0].settings.fmax == 400
    assert len(calls) == 24


def test_foreign_tracks_are_kept_and_gaps_filled():
    audio = (sawtooth(), 16000)
    table = pd.DataFrame({"audio": [audio] * 2, "pitch": [([0, 0.5], [99, 0]), None]})
    kept, made = sp.SwipePitch().transform(table)["pitch"]
    np.testing.assert_array_equal(kept.f0, [99, np.nan])
    assert np.nanmedian(made.f0) == pytest.approx(150, abs=1)


def test_memory_notices_a_changed_file(tmp_path, calls):
    path, step = write_tone(tmp_path / "a.wav"), sp.SwipePitch(memory=str(tmp_path / "cache"))
    step.transform([path]), step.transform([path])
    assert len(calls) == 1
    write_tone(path, 1.1, f0=200)
    assert np.nanmedian(step.transform([path])["pitch"][0].f0) == pytest.approx(200, abs=1)


@pytest.mark.parametrize(("backend", "n_jobs"), [("threading", 2), ("threading", -1), ("loky", 2)])
def test_jobs_change_nothing(corpus_folder, backend, n_jobs):
    files = sorted(corpus_folder.glob("*/*.wav"))
    expected = sp.SwipePitch().transform(files)["pitch"]
    threads = [pool["num_threads"] for pool in threadpool_info()]
    with joblib.parallel_config(backend=backend):
        found = sp.SwipePitch(n_jobs=n_jobs).transform(files)["pitch"]
    for a, b in zip(found, expected, strict=True):
        np.testing.assert_array_equal(a.f0, b.f0)
    assert [pool["num_threads"] for pool in threadpool_info()] == threads


@pytest.mark.parametrize(
    ("X", "error", "message"),
    [
        (["nowhere.wav"], FileNotFoundError, "nowhere.wav"),
        ("corpus/", ValueError, "read_corpus"),
        ([np.zeros(100)], ValueError, "sample_rate"),
        ([None], ValueError, "must be a path"),
        (pd.DataFrame({"file": ["a.wav"]}), ValueError, "no column 'audio', only 'file'"),
        (pd.DataFrame({"audio": ["a.wav"], "pitch": [120.0]}), ValueError, "rename it"),
    ],
)
def test_errors_name_the_mend(X, error, message):
    with pytest.raises(error, match=message):
        sp.SwipePitch().fit_transform(X)


@pytest.mark.parametrize("method", ["robust", "classic"])
def test_one_long_recording_is_shared_among_cores_with_the_same_result(method):
    spoken = sp.datasets.make_utterance(random_state=0)
    long = [(np.tile(spoken.samples, 28), spoken.sample_rate)]
    one, two = (sp.SwipePitch(method=method, n_jobs=n).transform(long)["pitch"][0] for n in (1, 2))
    np.testing.assert_array_equal(one.f0, two.f0)
    np.testing.assert_array_equal(one.strength, two.strength)


def test_a_search_as_the_readme_writes_it_tracks_each_recording_once(corpus_folder, calls):
    table = sp.SwipePitch().fit_transform(sp.read_corpus(corpus_folder))
    pipe = make_pipeline(sp.SwipePitch(), sp.SyllableContours(), sp.TemplateClusterer(n_init=1))
    GridSearchCV(pipe, {"templateclusterer__n_clusters": range(2, 14)}, cv=2).fit(table)
    assert len(calls) == table["audio"].nunique()
