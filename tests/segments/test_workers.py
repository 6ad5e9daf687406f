"""Any workers give the same results and the same notices, and each file is opened once."""

import io
import tarfile
import threading
import warnings
import zipfile
from collections import Counter
from contextlib import ExitStack

import numpy as np
import pandas as pd
import pytest
import soundfile
from helpers import command, even_tier, sawtooth, write_tone
from joblib import parallel_config
from sklearn.pipeline import make_pipeline

import sklearn_prosody as sp
from sklearn_prosody.dsp.sound import Sound
from sklearn_prosody.io.annotations.praat import write_textgrid
from sklearn_prosody.segments import recording

BACKENDS = "threading", "loky"


def told(call):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        return call(), [str(each.message) for each in caught]


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("kind", ["tar", "zip"])
def test_the_open_members_of_one_archive_keep_their_own_pitch(kind, backend, tmp_path):
    pitches = 100 + 4 * np.arange(50)
    paths = [write_tone(tmp_path / f"{hz}.wav", 0.5, hz) for hz in pitches]
    with (
        tarfile.open(tmp_path / "a.tar", "w") as tar,
        zipfile.ZipFile(tmp_path / "a.zip", "w") as zip,
    ):
        for path in paths:
            tar.add(path, path.name), zip.write(path, path.name)
    with ExitStack() as stack, parallel_config(backend):
        if kind == "tar":
            opener = stack.enter_context(tarfile.open(tmp_path / "a.tar")).extractfile
        else:
            opener = stack.enter_context(zipfile.ZipFile(tmp_path / "a.zip")).open
        found = sp.ProsodyFeatures("pitch", n_jobs=2).transform([opener(p.name) for p in paths])
    np.testing.assert_allclose(found[:, 0], pitches, rtol=0.01)
    np.testing.assert_array_equal(found, sp.ProsodyFeatures("pitch").transform(paths))


@pytest.mark.parametrize("backend", BACKENDS)
def test_the_warnings_are_the_same_for_any_workers(backend, tmp_path):
    for number in range(55):
        write_tone(tmp_path / f"{number}.wav", 0.4)
        write_textgrid(tmp_path / f"{number}.TextGrid", [even_tier("words", "abcd")], 0.4)
    voice, hush = sawtooth(150, 1), np.zeros(16000)
    soundfile.write(tmp_path / "two.wav", np.c_[np.r_[voice, hush], np.r_[hush, voice]], 16000)
    tiers = even_tier("Ann - words", ["a", ""], 1), even_tier("Bob - words", ["", "b"], 1)
    write_textgrid(tmp_path / "two.TextGrid", tiers, 2)
    (tmp_path / "7.wav").write_text("no sound")
    options = {"unit": "word", "pitch": sp.SwipePitch(channel=0)}
    expected, alone = told(lambda: sp.read_corpus(tmp_path, **options))
    with parallel_config(backend):
        found, shared = told(lambda: sp.read_corpus(tmp_path, n_jobs=2, **options))
    pd.testing.assert_frame_equal(found, expected)
    assert shared == alone
    assert "7.wav" in alone[0]
    assert "two.wav: Each speaker has a channel" in alone[1]


@pytest.mark.parametrize("step", [sp.SwipePitch, sp.ProsodyFeatures])
def test_each_notice_names_its_row_also_from_a_cache(step, tmp_path):
    low, plain = (np.r_[sawtooth(55), sawtooth()], 16000), (sawtooth(), 16000)
    for index, n_jobs in (["a", "b"], 2), (["c", "d"], 1):
        table = pd.DataFrame({"audio": [low, plain]}, index)
        with pytest.warns(UserWarning, match="falls below") as caught:
            step(n_jobs=n_jobs, memory=str(tmp_path)).transform(table)
        [warning] = caught
        assert str(warning.message).startswith(f"The recording in row {index[0]}: ")


def test_a_warning_points_at_the_users_line_and_an_error_names_the_first_bad_row():
    with pytest.warns(UserWarning, match="rises above") as caught:
        sp.SwipePitch().transform([(sawtooth(700), 16000)])
    assert caught[0].filename == __file__
    sounds = [(sawtooth(seconds=5), 16000), io.BytesIO(b"no sound"), (np.zeros(0), 16000)]
    with pytest.raises(ValueError, match="row 1"):
        sp.SwipePitch(n_jobs=2).transform(sounds)


CALLS = {
    "read_corpus": lambda X, n: sp.read_corpus(X["audio"].unique(), n_jobs=n),
    "find_syllables": lambda X, n: sp.find_syllables(X, n_jobs=n),
    "frame_targets": lambda X, n: sp.frame_targets(X, sample_rate=16000, hop_length=160, n_jobs=n),
    "compare_prosody": lambda X, n: sp.compare_prosody(*[X["audio"].unique()[:2]] * 2, n_jobs=n),
    "add_speaker_f0": lambda X, n: sp.add_speaker_f0(X, track="cpp", n_jobs=n),
    "describe_segments": lambda X, n: sp.describe_segments(X, n_jobs=n),
    "drop_unvoiced": lambda X, n: sp.drop_unvoiced(X, n_jobs=n),
    "score_prominence": lambda X, n: sp.score_prominence(X, n_jobs=n),
    "check_categories": lambda X, n: sp.check_categories(X[:20], n_jobs=n),
    "choose_recipe": lambda X, n: sp.choose_recipe(X[:20], n_jobs=n),
    "compare_cluster_counts": lambda X, n: sp.compare_cluster_counts(X, [2], n_null=0, n_jobs=n),
    "intensity": lambda X, n: sp.SyllableContours(track="intensity", n_jobs=n).fit(X),
    "hnr": lambda X, n: sp.SyllableContours(track="hnr", n_jobs=n).fit(X),
    "PitchTokenizer": lambda X, n: sp.PitchTokenizer(4, n_jobs=n).fit(X),
}


@pytest.fixture
def openers(monkeypatch):
    """The threads that opened a recording."""
    threads, real = set(), recording.open_audio
    monkeypatch.setattr(
        recording, "open_audio", lambda *a: threads.add(threading.current_thread()) or real(*a)
    )
    return threads


@pytest.mark.parametrize("name", CALLS)
def test_all_that_reads_recordings_takes_n_jobs(name, corpus_folder, openers):
    table = sp.read_corpus(corpus_folder, speaker="folder")[:40]
    assert openers == {threading.main_thread()}
    openers.clear()
    CALLS[name](table, 2)
    assert openers
    assert threading.main_thread() not in openers


@pytest.mark.parametrize("call", [sp.label_segments, sp.describe_tones])
def test_labelling_takes_n_jobs(call, corpus_folder, openers):
    table = sp.read_corpus(corpus_folder, speaker="folder")
    steps = sp.SwipePitch(), sp.SyllableContours(center="speaker"), sp.TemplateClusterer(2)
    model = make_pipeline(*steps).fit(table)
    openers.clear()
    call(model, table, n_jobs=2)
    assert openers
    assert threading.main_thread() not in openers


@pytest.mark.parametrize("is_annotated", [True, False])
@pytest.mark.parametrize("name", ["measure", "annotate", "contours", "pitch"])
def test_a_command_opens_each_file_once_and_makes_each_track_once(
    name, is_annotated, tmp_path, monkeypatch
):
    corpus = sp.datasets.write_corpus(tmp_path / "corpus", 1, 3)
    for path in [] if is_annotated else corpus.glob("*/*.TextGrid"):
        path.unlink()
    calls = Counter()

    def count(owner, name, key):
        real = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *a: calls.update([(name, key(*a))]) or real(*a))

    count(soundfile, "SoundFile", str)
    count(recording, "track_sound", lambda sound, *_: sound.name)
    count(Sound, "_finite_blocks", lambda sound: sound.name)
    assert command(name, corpus, "-o", tmp_path / "out", "-j", 1) == 0
    assert list(calls.values()) == [1] * 9


def test_read_corpus_detects_syllables_on_the_tracks_that_a_table_brings():
    table = sp.SwipePitch(fmax=400).transform([(sp.datasets.make_utterance().samples, 16000)])
    found = sp.read_corpus(table)
    assert set(found["pitch"]) == set(table["pitch"])
    assert "pitch_input" not in found
