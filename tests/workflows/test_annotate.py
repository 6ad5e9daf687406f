"""The annotate command gives what score_prominence does, however the work is cut up."""

import re
import shutil
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from helpers import command, read_csv

import sklearn_prosody as sp
from sklearn_prosody.workflows import annotate, runner


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(runner, "MAX_RECORDINGS", 5)


def run(source, output, *options):
    return command("annotate", source, "-o", output, "-j", 1, *options)


def assert_scores(written, table):
    expected = sp.score_prominence(table)
    np.testing.assert_allclose(written[list(expected)], expected, atol=6e-4)


def test_words_as_a_table_and_as_tiers(corpus_folder, tmp_path, praat):
    assert run(corpus_folder, tmp_path, "--unit", "word", "--speaker", "folder") == 0
    written = read_csv(tmp_path / "prominence.csv")
    assert_scores(written, sp.read_corpus(corpus_folder, unit="word"))
    assert set(written["status"]) == {"ok"} and not {"pitch", "speaker_f0"} & set(written)
    grid, rows = (
        tmp_path / "annotated/s03/s03_04.TextGrid",
        written[written["recording"] == "s03/s03_04"],
    )
    assert praat.praat.call(praat.read(str(grid)), "Get number of tiers") == 6
    tiers, own = sp.read_tiers(grid), sp.read_tiers(corpus_folder / "s03/s03_04.TextGrid")
    pd.testing.assert_frame_equal(tiers[: len(own)], own)
    for name in "prominence", "boundary":
        marked = tiers[(tiers["tier"] == name) & (tiers["label"] != "")]
        np.testing.assert_allclose(marked[["start", "end"]], rows[["start", "end"]])
        np.testing.assert_allclose(marked["label"].astype(float), rows[name], atol=0.051)


def test_from_the_sound_alone_with_a_broken_file(tmp_path):
    folder = sp.datasets.write_corpus(tmp_path / "corpus", 1, 2, tiers=[]) / "s01"
    expected = sp.read_corpus(folder)
    (folder / "broken.wav").write_text("no sound")
    assert run(folder, tmp_path / "out", "--format", "parquet") == 1
    assert_scores(pd.read_parquet(tmp_path / "out/prominence.parquet"), expected)
    assert read_csv(tmp_path / "out/problems.csv")["audio"].str.endswith("broken.wav").any()
    assert len(list(tmp_path.glob("out/annotated/*.TextGrid"))) == 2


def test_a_shuffled_table_is_scored_whole_and_then_selected(corpus_folder, tmp_path):
    table = sp.read_corpus(corpus_folder, speaker="folder").sample(frac=1, random_state=0)
    table = table[["audio", "start", "end", "speaker"]].assign(boundary="mine")
    table.to_csv(tmp_path / "t.csv", index=False)
    assert run(tmp_path / "t.csv", tmp_path / "all", "--no-textgrids") == 0
    assert (
        run(tmp_path / "t.csv", tmp_path / "some", "--where", "prominence > 1 and level < 9") == 0
    )
    whole, some = (read_csv(tmp_path / name / "prominence.csv") for name in ("all", "some"))
    assert_scores(whole, sp.read_corpus(tmp_path / "t.csv"))
    assert set(whole["boundary_input"]) == {"mine"} and not (tmp_path / "all/annotated").exists()
    pd.testing.assert_frame_equal(some, whole[whole["prominence"] > 1].reset_index(drop=True))
    tiers = pd.concat(map(sp.read_tiers, tmp_path.glob("some/annotated/*/*.TextGrid")))
    assert ((tiers["tier"] == "prominence") & (tiers["label"] != "")).sum() == len(some)


def test_it_resumes_and_keeps_an_edit(corpus_folder, tmp_path, capsys):
    with mock.patch.object(annotate, "write_textgrids", side_effect=OSError("The disk is full")):
        assert "disk is full" in run(corpus_folder, tmp_path)
    assert run(corpus_folder, tmp_path) == 0 and "Resuming" in capsys.readouterr().out
    assert_scores(read_csv(tmp_path / "prominence.csv"), sp.read_corpus(corpus_folder))
    assert not (tmp_path / ".annotate-work").exists()
    (tmp_path / "annotated/s01/s01_01.TextGrid").write_text("corrected")
    assert "was changed after it was written" in run(corpus_folder, tmp_path)


def test_it_shares_a_folder_with_templates(corpus_folder, fitted, tmp_path):
    before = {
        p: p.read_bytes() for p in shutil.copytree(fitted, tmp_path / "out").rglob("*.TextGrid")
    }
    assert run(corpus_folder, tmp_path / "out") == 0
    assert before and all(path.read_bytes() == content for path, content in before.items())


def test_what_cannot_be_scored(corpus_folder, tmp_path):
    assert "--unit word" in run(corpus_folder, tmp_path, "--unit", "file")
    (tmp_path / "f0.csv").write_text("id,f0_1,f0_2,f0_3,f0_4\na,100,110,120,130\n")
    assert "also needs the sound" in run(tmp_path / "f0.csv", tmp_path)


def test_show_draws_a_tables_words_with_their_scores(corpus_folder, tmp_path):
    audio = corpus_folder / "s01/s01_01.wav"
    words = sp.read_corpus(audio, unit="word")[["audio", "start", "end", "label"]]
    words.to_csv(tmp_path / "words.csv", index=False)
    assert run(tmp_path / "words.csv", tmp_path) == 0
    options = "--annotations", tmp_path / "annotated", "-o", tmp_path / "a.svg"
    assert command("show", audio, *options) == 0
    drawn = re.findall(r">([^<>]+)</text>", (tmp_path / "a.svg").read_text("utf-8"))
    strongest = f"{read_csv(tmp_path / 'prominence.csv')['prominence'].max():.1f}"
    assert {"prominence", "boundary", strongest, words["label"][0]} <= set(drawn)
