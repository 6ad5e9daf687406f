"""Prominence and boundaries, where the truth is planted, and on people's labels."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
import soundfile
from helpers import sawtooth, tracked
from sklearn.metrics import roc_auc_score

import sklearn_prosody as sp
from sklearn_prosody.datasets import make_utterance, make_voice

SYLLABLE = 0.25


def chant(lengths=(1,) * 7, gains=(1,) * 7, heights=(0,) * 7, f0=120):
    """Syllables on one note, but for the peaks of pitch of these heights in semitones."""
    parts, melodies = [], []
    for length, gain, height in zip(lengths, gains, heights, strict=True):
        seconds = SYLLABLE * length
        arch = np.sin(np.linspace(0, np.pi, round(seconds * 16000)))
        melody = f0 * 2 ** (height * arch**2 / 12)
        parts.append(gain * (0.1 + arch) * sawtooth(lambda _, hz=melody: hz, seconds))
        melodies.append(melody[::80])
    ends = np.cumsum(lengths) * SYLLABLE
    audio = [(np.concatenate(parts), 16000)] * len(ends)
    truth = sp.PitchTrack(np.arange(round(ends[-1] * 200)) / 200, np.concatenate(melodies))
    return pd.DataFrame({"audio": audio, "start": np.r_[0, ends[:-1]], "end": ends, "truth": truth})


def fourth(value, usual):
    return [usual] * 3 + [value] + [usual] * 3


@pytest.mark.parametrize(
    ("planted", "cue", "size"),
    [
        ({"lengths": fourth(2, 1)}, "length", 0.9),
        ({"gains": fourth(2, 1)}, "loudness_rise", 0.45),
        ({"heights": fourth(4, 0)}, "pitch_rise", 3),
    ],
)
def test_each_cue_alone_makes_a_syllable_stand_out(planted, cue, size):
    scores = sp.score_prominence(chant(**planted).rename(columns={"truth": "pitch"}))
    assert scores["prominence"].idxmax() == 3
    assert scores[cue][3] - scores[cue].median() == pytest.approx(size, rel=0.25)


def test_gain_voice_and_hop_make_no_difference():
    table = chant(heights=fourth(4, 0))
    expected = sp.score_prominence(table)
    for other in (
        chant(gains=[0.01] * 7, heights=fourth(4, 0)),
        chant(heights=fourth(4, 0), f0=240),
        sp.SwipePitch(hop=0.01).transform(table),
    ):
        np.testing.assert_allclose(sp.score_prominence(other), expected, atol=0.25)


@pytest.fixture(scope="module")
def phrases():
    rows = []
    for seed in range(24):
        voice = make_voice(("male", "female", "child")[seed % 3], random_state=seed)
        spoken = make_utterance(voice, 20, boundaries=0.25, random_state=seed)
        audio, ends = (spoken.samples, 16000), {p.end for p in spoken.tiers["phrases"].intervals}
        rows += [
            (audio, seed, *word[:2], word.end in ends) for word in spoken.tiers["words"].intervals
        ]
    table = pd.DataFrame(rows, columns=["audio", "recording", "start", "end", "is_boundary"])
    return sp.SwipePitch().transform(table)


def test_planted_boundaries_with_no_pause(phrases):
    is_inner = phrases["recording"].duplicated(keep="last")
    scores = sp.score_prominence(phrases)[is_inner]
    assert (scores["pause"] == 0).all()
    assert roc_auc_score(phrases["is_boundary"][is_inner], scores["boundary"]) > 0.85


def test_a_phrase_may_end_on_a_rise():
    """Pitch that steps up after a syllable marks a boundary, and a step down is not against one."""
    table, times = chant(), np.arange(350) / 200
    up, down, level = (
        sp.score_prominence(table.assign(pitch=sp.PitchTrack(times, np.where(times < 1, 120, hz))))
        for hz in (150, 96, 120)
    )
    assert up["boundary"][:-1].idxmax() == 3
    assert down["pitch_reset"][3] < -1 < 1 < up["pitch_reset"][3]
    assert down["boundary"][3] == pytest.approx(level["boundary"][3], abs=0.01)


def test_a_pause_counts_whether_or_not_the_times_show_it():
    table = chant()
    samples = np.insert(table["audio"][0][0], 12000, np.zeros(6400))
    table = table.assign(audio=[(samples, 16000)] * 7)
    table.loc[3:, ["start", "end"]] += 0.4
    absorbed = table.assign(start=np.r_[0, table["end"][:-1]])
    for scores in map(sp.score_prominence, (table, absorbed)):
        np.testing.assert_allclose(scores["pause"], [0, 0, 0.4, 0, 0, 0, np.nan], atol=0.05)
        assert scores["boundary"][:-1].idxmax() == 2 and scores["length"].abs().max() < 0.3
    vowels = chant().assign(start=lambda rows: rows["start"] + 0.1, pause_after=0.0)
    assert (sp.score_prominence(vowels)["pause"] == 0).all()


def test_only_neighbours_count_in_any_order_and_any_table(phrases):
    expected = sp.score_prominence(phrases)
    unknown, is_last = (
        ["pause", "pitch_reset", "loudness_reset"],
        ~phrases["recording"].duplicated("last"),
    )
    assert expected[unknown].isna().eq(is_last, axis=0).all(axis=None) and is_last.any()
    assert expected.drop(columns=unknown).notna().all(axis=None)
    assert (expected.dtypes == "float64").all()
    for rows in (
        phrases.sample(frac=1, random_state=0),
        phrases[phrases["recording"] == 5],
        phrases[:0],
    ):
        pd.testing.assert_frame_equal(sp.score_prominence(rows), expected.loc[rows.index])
    assert sp.score_prominence(phrases[:1]).drop(columns=unknown).notna().all(axis=None)


def test_a_long_pause_has_its_length():
    table = chant()
    samples = np.insert(table["audio"][0][0], 12000, np.zeros(24000))
    table.loc[3:, ["start", "end"]] += 1.5
    scores = sp.score_prominence(table.assign(audio=[(samples, 16000)] * 7))
    assert scores["pause"][2] == pytest.approx(1.5, abs=0.05)


@pytest.mark.filterwarnings("ignore:Rows with no length")
def test_a_word_with_no_length_changes_no_other(tmp_path):
    soundfile.write(tmp_path / "a.wav", np.insert(chant()["audio"][0][0], 12000, [0] * 6400), 16000)
    times = [(n / 4 + 0.4 * (n > 2), n / 4 + 0.25 + 0.4 * (n > 2)) for n in range(7)]
    found = []
    for extra in [], [(0.5, 0.5), (0.95, 0.95)]:  # between two words, and inside the pause
        words = [{"word": "la", "start": start, "end": end} for start, end in times + extra]
        (tmp_path / "a.json").write_text(json.dumps({"words": words}))
        table = sp.read_corpus(tmp_path, unit="word")
        found.append(table.join(sp.score_prominence(table)))
    is_empty = found[1]["start"] == found[1]["end"]
    assert is_empty.sum() == 2 and found[1]["prominence"][is_empty].isna().all()
    pd.testing.assert_frame_equal(found[1][~is_empty].reset_index(drop=True), found[0], False)


def test_each_speaker_of_a_recording_is_scored_alone():
    low, high = chant(heights=fourth(4, 0)), chant(gains=[0.2] * 7, f0=250)
    audio = np.r_[low["audio"][0][0], np.zeros(1600), high["audio"][0][0]], 16000
    high[["start", "end"]] += low["end"].max() + 0.1
    talk = pd.concat([low.assign(speaker="a"), high.assign(speaker="b")]).assign(audio=[audio] * 14)
    alone = pd.concat([sp.score_prominence(low), sp.score_prominence(chant(f0=250))])
    np.testing.assert_allclose(
        sp.score_prominence(talk)["prominence"], alone["prominence"], atol=0.5
    )


def test_what_cannot_be_measured(corpus_folder):
    table = pd.concat([chant(), chant(gains=[0] * 7)], ignore_index=True)
    table.loc[2, "start"], table.loc[4, "end"] = np.nan, table.loc[4, "start"]
    with pytest.warns(UserWarning, match="no start or no end get NaN: row 2"):
        scores = sp.score_prominence(table)
    assert scores.isna().all(axis=1).tolist() == [n in (2, 4) or n >= 7 for n in range(14)]
    f0 = 100 + 40 * np.exp(-(((np.arange(200) - 100) / 15) ** 2))
    with pytest.warns(UserWarning, match="no 'audio'"):
        scores = sp.score_prominence(tracked(f0, [(0, 0.35), (0.35, 0.65), (0.65, 1)]))
    assert scores["prominence"].idxmax() == 1 and scores["loudness_rise"].isna().all()
    with pytest.raises(ValueError, match="find_syllables"):
        sp.score_prominence(["a.wav"])
    with pytest.raises(ValueError, match="not milliseconds"):
        sp.score_prominence(chant().assign(end=lambda rows: rows["end"] * 1000))
    words = sp.read_corpus(corpus_folder / "s01", unit="word")
    pd.testing.assert_frame_equal(
        sp.score_prominence(pl.from_pandas(words)), sp.score_prominence(words)
    )


def test_dutch_accents(data):
    words = sp.read_corpus(data / "todi_dutch" / "words.csv")
    assert roc_auc_score(words["accent"].notna(), sp.score_prominence(words)["prominence"]) > 0.87


def test_english_focus(data):
    words = sp.read_corpus(data / "english_tunes" / "words.csv")
    sentences = words.assign(score=sp.score_prominence(words)["prominence"]).groupby("audio")
    verb, last = sentences.nth(1), sentences.nth(-1)
    assert roc_auc_score(verb["main_prominence"], verb["score"] - last["score"].to_numpy()) > 0.8


def test_a_repeated_row_changes_no_score():
    table = chant(lengths=fourth(2, 1)).rename(columns={"truth": "pitch"})
    rows = [0, 1, 2, 3, 3, 3, 4, 5, 6, 6]
    expected = sp.score_prominence(table).iloc[rows]
    pd.testing.assert_frame_equal(sp.score_prominence(table.iloc[rows]), expected)


def test_a_selection_of_words_is_warned_of():
    table = chant().rename(columns={"truth": "pitch"}).assign(recording="a", word_id=range(7))
    with pytest.warns(UserWarning, match="43% of the words between these rows are missing"):
        sp.score_prominence(table[::2])
