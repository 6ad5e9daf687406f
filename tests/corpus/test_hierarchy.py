"""Phones, words, phrases and pauses; other tiers as columns; and write_tiers."""

import numpy as np
import pandas as pd
import pytest
import samples
from helpers import annotated, command, even_tier, read_csv, write_tone

import sklearn_prosody as sp
from sklearn_prosody.io.annotations.tiers import Interval, Tier

# "a city", a pause of 0.1 s, "noise", a pause of 0.3 s, "go".
PHONES = even_tier(
    "phones", ["sil", "AH0", "S", "IH1", "T", "IY0", "sp", "N", "OY1", "Z", ("", 3), "G", "OW1", ""]
)
WORDS = even_tier("words", ["", "a", ("city", 4), "sp", ("noise", 3), ("<eps>", 3), ("go", 2), ""])
PLACE = ["word_id", "phrase_id", "phrase_final", "pause_before", "pause_after"]


def rows(table, *columns):
    return table[list(columns)].astype(object).where(table.notna(), None).to_numpy().tolist()


@pytest.fixture
def path(tmp_path):
    return annotated(tmp_path, WORDS, PHONES)


@pytest.mark.parametrize("unit", ["syllable", "vowel", "rhyme"])
def test_syllables_and_their_parts(path, unit):
    assert rows(sp.read_corpus(path, unit=unit), "word", *PLACE) == [
        ["a", 0, 0, False, None, 0],
        ["city", 1, 0, False, 0, 0],
        ["city", 1, 0, False, 0, 0.1],
        ["noise", 2, 0, True, 0.1, 0.3],
        ["go", 3, 1, True, 0.3, None],
    ]


def test_words_phones_and_phrases(path):
    assert rows(sp.read_corpus(path, unit="word"), "label", *PLACE) == [
        ["a", 0, 0, False, None, 0],
        ["city", 1, 0, False, 0, 0.1],
        ["noise", 2, 0, True, 0.1, 0.3],
        ["go", 3, 1, True, 0.3, None],
    ]
    phones = sp.read_corpus(path, unit="phone")
    assert " ".join(phones["label"]) == "AH0 S IH1 T IY0 N OY1 Z G OW1"
    assert phones["word_id"].tolist() == [0, 1, 1, 1, 1, 2, 2, 2, 3, 3]
    assert phones["label"][phones["phrase_final"]].tolist() == ["Z", "OW1"]
    assert phones["stress"].dropna().tolist() == [0, 1, 0, 1, 1]
    assert rows(
        sp.read_corpus(path, unit="phrase"), "start", "end", "label", "phrase_id", "origin"
    ) == [
        [0.1, 1.0, "a city noise", 0, "pauses"],
        [1.3, 1.5, "go", 1, "pauses"],
    ]
    assert len(sp.read_corpus(path, unit="phrase", min_pause=0.1)) == 3
    assert len(sp.read_corpus(path, unit="phrase", min_pause=0.31)) == 1


def test_ids_run_through_the_corpus_and_join_the_units(corpus_folder):
    phones, words = (sp.read_corpus(corpus_folder, unit=unit) for unit in ("phone", "word"))
    assert words["word_id"].tolist() == list(range(len(words)))
    spelled = phones.groupby("word_id")["label"].sum().str.lower()
    assert spelled.tolist() == words["label"].tolist()
    assert words["recording"].iloc[[0, -1]].tolist() == ["s01/s01_01", "s03/s03_04"]
    assert words["phrase_final"].sum() == len(sp.read_corpus(corpus_folder, unit="phrase"))


def test_a_phrase_tier_wins_and_an_unknown_word_is_no_pause(tmp_path):
    phrases = even_tier("phrases", ["", ("one", 5), "", ("two", 8)])
    table = sp.read_corpus(path := annotated(tmp_path, WORDS, PHONES, phrases), unit="word")
    assert rows(table, "phrase_id", "phrase_final") == [
        [0, False],
        [0, True],
        [1, False],
        [1, True],
    ]
    assert sp.read_corpus(path, unit="phrase")["label"].tolist() == ["one", "two"]
    phones = even_tier("phones", ["G", "OW1", ("spn", 4), "AH0", ("spn", 3)])
    table = sp.read_corpus(annotated(tmp_path, phones))
    assert rows(table, *PLACE[1:]) == [[0, False, None, 0], [0, False, 0, 0]]


def test_each_speaker_has_their_own_pauses(tmp_path):
    ann = even_tier("Ann - words", ["so", ("", 3), "yes"])
    bob = even_tier("Bob - words", ["", ("well", 3), ""])
    table = sp.read_corpus(annotated(tmp_path, ann, bob), unit="word")
    assert rows(table, "speaker", "pause_after") == [["Ann", 0.3], ["Bob", None], ["Ann", None]]
    assert table["phrase_id"].nunique() == table["word_id"].nunique() == 3


def test_a_selection_is_placed_by_the_annotation_or_not_at_all(path, tmp_path):
    chosen = pd.DataFrame(
        {"audio": path, "start": [0.2, 1.3, 0.1], "end": [0.4, 1.5, 1.5], "word": 7}
    )
    assert rows(sp.read_corpus(chosen), "word", *PLACE) == [
        [7, 1, 0, False, 0, 0],
        [7, 3, 1, True, 0.3, None],
        [7, None, None, True, None, None],
    ]
    bare = sp.read_corpus(chosen.assign(audio=write_tone(tmp_path / "b.wav", 2), recording="mine"))
    assert not set(PLACE) & set(bare)
    assert set(bare["recording"]) == {"mine"}


def test_phrases_from_the_sound_alone_also_in_memory():
    said = [sp.datasets.make_utterance(n_syllables=1, random_state=seed) for seed in range(2)]
    long = sp.datasets.make_utterance(n_syllables=4, random_state=3)
    parts = [said[0], long, said[1]]
    audio = np.concatenate([part.samples for part in parts]), 16000
    offsets = np.cumsum([0, *(len(part.samples) / 16000 for part in parts)])[:3, None]
    words = [part.tiers["words"].intervals for part in parts]
    truth = np.array([[w[0].start, w[-1].end] for w in words]) + offsets
    phrases = sp.read_corpus([audio, (audio[0].copy(), 16000)], unit="phrase")
    assert phrases["recording"].tolist() == ["0"] * 3 + ["1"] * 3
    np.testing.assert_allclose(phrases[["start", "end"]][:3], truth, atol=0.12)
    for syllables in sp.read_corpus(audio), sp.find_syllables([audio]):
        assert syllables["phrase_id"].tolist() == [0, 1, 1, 1, 1, 2]
        assert syllables["phrase_final"].tolist() == [True, False, False, False, True, True]
        assert syllables["pause_after"][0] == pytest.approx(truth[1, 0] - truth[0, 1], abs=0.2)
    with pytest.raises(ValueError, match="Add a 'speaker' column"):
        sp.read_corpus([audio], speaker="folder")


def test_columns_from_intervals_and_points(tmp_path):
    marks = [(0.1, "%H"), (0.35, "H*"), (0.6, "L-"), (1.5, "L%")]
    tones = Tier("tones", [Interval(at, at, label) for at, label in marks], is_point=True)
    focus = even_tier("label", [("", 3), "narrow", ("", 3), ("broad", 8)])
    path = annotated(tmp_path, WORDS, PHONES, tones, focus)
    table = sp.read_corpus(path, unit="word", columns_from=["tones", "label"])
    assert rows(table, "tones", "label_tier") == [
        ["%H", None],
        ["H* L-", "narrow"],
        [None, "broad"],
        ["L%", "broad"],
    ]
    assert sp.read_corpus(path, unit="file", columns_from="words")["words"][0].startswith("a city")
    with pytest.raises(ValueError, match=r"a.TextGrid, there is no tier 'tone'.*columns_from"):
        sp.read_corpus(path, columns_from="tone")


@pytest.mark.usefixtures("no_figures")
def test_the_commands_take_the_new_units_and_columns(corpus_folder, tmp_path, monkeypatch):
    options = corpus_folder, "--columns-from", "planted", "--min-pause", "0.1", "-o"
    quick = "--k", "2", "--encoder", "none"
    assert command("templates", *options, tmp_path / "a", "--unit", "word", *quick) == 0
    monkeypatch.setattr("sklearn_prosody.workflows.runner.MAX_RECORDINGS", 5)
    assert command("label", tmp_path / "a" / "model.npz", *options, tmp_path / "b") == 0
    found = read_csv(tmp_path / "b" / "segments.csv")
    assert found.equals(read_csv(tmp_path / "a" / "segments.csv"))
    expected = sp.read_corpus(corpus_folder, unit="word", columns_from="planted", min_pause=0.1)
    assert rows(found, "planted", *PLACE) == rows(expected, "planted", *PLACE)


@pytest.mark.parametrize("start", ["0", "-0.5", "0.125"])
def test_write_tiers_is_the_inverse_of_read_tiers(tmp_path, praat, start):
    text = samples.TEXTGRID.replace("LABEL", 'ŋ ""x""\n=1').replace(
        "xmin = 0\n", f"xmin = {start}\n"
    )
    (tmp_path / "a.TextGrid").write_text(text, "utf-8")
    table = sp.read_tiers(tmp_path / "a.TextGrid")
    sp.write_tiers(table, tmp_path / "b.TextGrid")
    assert sp.read_tiers(tmp_path / "b.TextGrid").equals(table)
    assert praat.read(str(tmp_path / "b.TextGrid")) == praat.read(str(tmp_path / "a.TextGrid"))


def test_write_tiers_fills_gaps_and_loses_no_overlap(tmp_path):
    table = pd.DataFrame(
        {"start": [0.5, 0.1, 0.2], "end": [0.7, 0.3, 0.6], "label": [3, None, "b"]}
    )
    with pytest.warns(UserWarning, match="some rows are on 'labels 2'"):
        sp.write_tiers(table.fillna("a"), tmp_path / "a.TextGrid", duration=1)
    with pytest.raises(ValueError, match=r"must end in \.TextGrid"):
        sp.write_tiers(table, tmp_path / "a.eaf")
    found = sp.read_tiers(tmp_path / "a.TextGrid")
    assert found["label"].tolist() == ["", "a", "", "3", "", "", "b", ""]
    assert found["tier"].unique().tolist() == ["labels", "labels 2"]
    for bad, message in (
        (table.drop(columns="label"), "needs the column 'label'"),
        (table.assign(end=0.4), "Row 0 needs a start"),
        (table.assign(audio=list("aab")), "one recording"),
        (table[:0], "at least one row"),
    ):
        with pytest.raises(ValueError, match=message):
            sp.write_tiers(bad, tmp_path / "a.TextGrid")


def test_every_annotation_of_the_zoo_survives_writing(data, tmp_path):
    paths = sorted((data / "format_zoo").glob("*.TextGrid"))
    assert len(paths) > 5
    for path in paths:
        table = sp.read_tiers(path)
        sp.write_tiers(table, tmp_path / "a.TextGrid")
        before, after = (
            sorted(rows(each[each["label"] != ""], "start", "end", "label"))
            for each in (table, sp.read_tiers(tmp_path / "a.TextGrid"))
        )
        assert after == before, path.name


def test_words_that_overlap_keep_their_own_ids(data):
    words, syllables = (sp.read_corpus(data / "timit_sample", unit=u) for u in ("word", "syllable"))
    assert sorted(words["word_id"]) == list(range(len(words)))
    assert words["word"].equals(words["label"])
    joined = syllables.merge(words, on="word_id")
    assert len(joined) == syllables["word_id"].count() > 0.99 * len(syllables)
    assert (joined["word_x"] == joined["label_y"]).mean() > 0.995
