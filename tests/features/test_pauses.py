"""The table of pauses, from an annotation and from the sound."""

import shutil

import numpy as np
import pandas as pd
import pytest
from helpers import annotated, even_tier, rumble

import sklearn_prosody as sp

# Runs of two, one and three syllables. Each phone lasts so many times 0.1 s.
PHONES = [("sil", 3), "B", "AA1", "D", "IY0", ("sil", 2), "M", "AA1", ("sil", 4),
          "B", "AA1", "D", "IY0", "N", "UW1", ("sil", 2)]  # fmt: skip
COLUMNS = ["start", "end", "duration", "run_before"]


@pytest.fixture
def path(tmp_path):
    return annotated(tmp_path, even_tier("phones", PHONES))


def test_marked_pauses(path):
    found = sp.find_pauses(pd.DataFrame({"audio": [path], "level": "B2"}))
    np.testing.assert_allclose(found[COLUMNS], [[0.7, 0.9, 0.2, 2], [1.1, 1.5, 0.4, 1]])
    assert found["level"].tolist() == ["B2", "B2"]
    longer = sp.find_pauses([path], min_pause=0.3)
    np.testing.assert_allclose(longer[COLUMNS], [[1.1, 1.5, 0.4, 3]])


def test_a_row_has_the_pauses_that_its_features_count(path):
    rows = pd.DataFrame({"audio": path, "start": [0.9, 0, 0.3, 0.75], "end": [2.1, 2.3, 0.85, 2]})
    found = sp.find_pauses(rows.assign(row=range(4)))
    step = sp.ProsodyFeatures("timing").set_output(transform="pandas")
    assert found["row"].tolist() == [0, 1, 1, 3]
    assert found["run_before"].tolist() == [1, 2, 1, 1]
    assert step.transform(rows)["pause_count"].tolist() == [1, 2, 0, 1]


def test_no_pause_gives_an_empty_table_with_the_columns(path):
    for X in [(np.zeros(8000), 16000)], pd.DataFrame({"audio": [path]})[:0]:
        assert sp.find_pauses(X)[COLUMNS].empty


def test_marked_and_detected_pauses_are_not_mixed(path, tmp_path):
    with pytest.raises(ValueError, match="annotations=False"):
        sp.find_pauses([path, shutil.copy(path, tmp_path / "plain.wav")])


@pytest.mark.parametrize("gain", [0, 0.3])
@pytest.mark.parametrize("group", ["male", "female"])
def test_planted_pauses_are_found_also_in_rumble(group, gain):
    voice, runs = sp.datasets.make_voice(group, random_state=0), []
    for seed in range(4):
        said = sp.datasets.make_utterance(voice, 3, snr=None, random_state=seed)
        marked = said.tiers["syllables"].labelled()
        runs.append(said.samples[int(marked[0].start * 16000) : int(marked[-1].end * 16000)])
    samples = np.concatenate([np.pad(run, 3200) for run in runs])
    samples += gain * samples.std() * rumble(20, 200, len(samples))
    found = sp.find_pauses([(samples, 16000)])
    middles = np.cumsum([len(run) + 6400 for run in runs[:-1]]) / 16000
    np.testing.assert_allclose(found[["start", "end"]], middles[:, None] + [-0.2, 0.2], atol=0.1)
    assert found["run_before"].tolist() == [3, 3, 3]
