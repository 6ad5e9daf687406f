"""Pitch tokens, checked against the true pitch of synthetic speech."""

import pickle
from itertools import product

import numpy as np
import pandas as pd
import polars as pl
import pytest
from helpers import cents, command, read_csv, tracked
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import make_pipeline

import sklearn_prosody as sp
from sklearn_prosody.synthesis.codebooks import encode

PLAN = ["start", "end", "speaker_f0"]


@pytest.fixture(scope="module")
def tokenizer(_syllables):
    return sp.PitchTokenizer(24, 2).fit(_syllables)


@pytest.fixture(scope="module")
def stranger():
    spoken = sp.datasets.make_utterance(sp.datasets.Voice(f0=170), 20, random_state=7)
    table = pd.DataFrame(spoken.tiers["syllables"].intervals).assign(speaker="new")
    return spoken, sp.add_speaker_f0(table.assign(audio=[(spoken.samples, 16000)] * len(table)))


def rmse(f0, reference):
    return np.sqrt(np.nanmean(cents(f0, reference) ** 2)) / 100


def test_tokens_alone_give_back_a_new_speakers_true_pitch(tokenizer, stranger):
    spoken, table = stranger
    tokens, truth = tokenizer.transform(table), spoken.pitch.f0
    assert tokens.shape == (20, 2) and tokens.dtype.kind == "i"
    coarse, fine = (
        tokenizer.decode(tokens[:, :n], table[PLAN], n_frames=len(truth)).f0 for n in (1, 2)
    )
    assert rmse(fine, truth) < rmse(coarse, truth) < 0.5 * rmse(table["speaker_f0"][0], truth)
    # Beside the truth, both stages also carry the tracker's own error.
    assert rmse(fine, table["pitch"][0].f0) < 0.8 * rmse(coarse, table["pitch"][0].f0)
    assert rmse(fine, truth) < 0.7
    assert tokenizer.score(table) == pytest.approx(-rmse(fine, table["pitch"][0].f0), abs=0.02)


def test_the_decoded_pitch_is_heard(tokenizer, stranger, praat):
    """The carrier is flattened first, so that nothing of the original pitch can come through."""
    spoken, table = stranger
    flat = sp.resynthesize((spoken.samples, 16000), sp.PitchTrack([0, 1], [170, 170]))
    samples, rate = sp.resynthesize(flat, tokenizer.decode(tokenizer.transform(table), table[PLAN]))
    assert rmse(sp.track_pitch(samples, rate).f0, spoken.pitch.f0) < 0.8


def test_one_smooth_curve_at_any_hop_and_any_height(tokenizer):
    plan = pd.DataFrame({"start": [0.1, 0.3, 0.8], "end": [0.3, 0.5, 1.0], "speaker_f0": 100})
    tokens = [0, 23, 0]
    fine = tokenizer.decode(tokens, plan, hop=0.001)
    low, high, _ = tokenizer.inverse_transform(tokens)
    assert high.mean() > low.mean() + 3
    steps = np.abs(np.diff(cents(fine.f0, 100))) / 100
    assert steps[290:310].max() < 0.05 * abs(high[0] - low[-1]) + 0.02
    assert np.isnan(fine.f0[np.r_[:100, 501:800]]).all()
    assert np.isfinite(fine.f0[np.r_[100:500, 800:1000]]).all()
    mel = tokenizer.decode(tokens, plan.assign(speaker_f0=200), 256 / 22050, n_frames=100)
    np.testing.assert_allclose(mel.times, np.arange(100) * 256 / 22050)
    assert rmse(mel.f0, 2 * np.interp(mel.times, fine.times, fine.f0)) < 0.005
    backwards = tokenizer.decode(tokens[::-1], plan[::-1].to_dict("list"), hop=0.001)
    np.testing.assert_array_equal(backwards.f0, fine.f0)


def test_every_segment_with_times_gets_a_token(tokenizer):
    f0 = np.r_[np.full(40, 119.0), np.full(40, np.nan), np.full(40, 119.0)]
    spans = [(0, 0.2), (0.21, 0.39), (0.5, 0.5), (0.7, 0.9), (np.nan, np.nan)]
    silent = tracked(np.full(40, np.nan), speaker_f0=100)
    table = pd.concat([tracked(f0, spans, speaker_f0=100), silent], ignore_index=True)
    with pytest.warns(UserWarning, match="get the token -1: row 2, 4"):
        tokens = tokenizer.transform(table)
    levels = tokenizer.inverse_transform(tokens).mean(axis=1)
    np.testing.assert_allclose(levels, [3, 3, np.nan, 3, np.nan, 0], atol=0.6)
    assert np.isnan(tokenizer.decode([[-1, -1]], table[PLAN][:1]).f0).all()


def test_the_search_finds_sums_that_one_stage_at_a_time_misses():
    random = np.random.default_rng(0)
    codebooks = random.normal(size=(2, 6, 16))
    contours, weights = random.normal(size=(50, 16)), random.random((50, 16))
    pairs = np.array(list(product(range(6), repeat=2)))
    sums = codebooks[0, pairs[:, 0]] + codebooks[1, pairs[:, 1]]
    best = (weights[:, None] * (contours[:, None] - sums) ** 2).sum(axis=2).argmin(axis=1)
    np.testing.assert_array_equal(encode(contours, weights, codebooks), pairs[best])


def test_the_five_rules(tokenizer, syllables, tmp_path):
    expected, before = tokenizer.transform(syllables), syllables.copy()
    for rows in [], [5], [170, 3, 90]:
        np.testing.assert_array_equal(
            tokenizer.transform(syllables.iloc[rows]), expected[rows], strict=True
        )
    assert list(syllables) == list(before)
    sp.save_model(tokenizer, tmp_path / "tokens.npz")
    for copy in pickle.loads(pickle.dumps(tokenizer)), sp.load_model(tmp_path / "tokens.npz"):
        np.testing.assert_array_equal(
            copy.transform(syllables.drop(columns="pitch")[:20]), expected[:20]
        )
    framed = clone(tokenizer).set_output(transform="pandas").fit_transform(syllables[::-1][::-1])
    assert list(framed) == ["token0", "token1"]
    np.testing.assert_array_equal(framed, expected)
    plan = syllables[["start", "end", "speaker"]][:10]
    np.testing.assert_array_equal(
        tokenizer.decode(pl.from_pandas(framed[:10]), pl.from_pandas(plan)).f0,
        tokenizer.decode(expected[:10], sp.add_speaker_f0(syllables)[:10]).f0,
    )
    assert len(tokenizer.decode(expected[:0], plan[:0]).f0) == 0


def test_a_search_prefers_more_tokens(syllables):
    search = GridSearchCV(
        make_pipeline(sp.SwipePitch(), sp.PitchTokenizer()),
        {"pitchtokenizer__n_tokens": [2, 16]},
        cv=GroupKFold(3),
    ).fit(syllables, groups=syllables["speaker"])
    assert search.best_params_ == {"pitchtokenizer__n_tokens": 16}


def test_errors_name_the_mend(tokenizer, syllables):
    tokens, plan = np.zeros((10, 2), int), syllables[["start", "end"]][:10].assign(speaker_f0=100)
    cases = {
        "X has 180. Give more speech": lambda: sp.PitchTokenizer().fit(syllables),
        "never guessed": lambda: tokenizer.transform(syllables.drop(columns="speaker")),
        "find_syllables": lambda: tokenizer.transform(["a.wav"]),
        "not milliseconds": lambda: tokenizer.transform(syllables.assign(end=900)),
        "in a column 'speaker_f0'": lambda: tokenizer.decode(tokens, plan[["start", "end"]]),
        "must be a pitch in Hz": lambda: tokenizer.decode(tokens, plan.assign(speaker_f0=0)),
        "from 0 to 23, or -1 for none; got 24": lambda: tokenizer.decode(tokens + 24, plan),
        "got 0.5": lambda: tokenizer.decode(tokens + 0.5, plan),
        r"shape \(n_rows, 2\)": lambda: tokenizer.decode(np.zeros((10, 3)), plan),
        "same rows": lambda: tokenizer.decode(tokens[:3], plan),
        "they are of 2": lambda: tokenizer.decode(tokens, syllables[5:15]),
        "overlap": lambda: tokenizer.decode(np.r_[tokens, tokens], pd.concat([plan, plan])),
        "hop must be": lambda: tokenizer.decode(tokens, plan, hop=256),
    }
    for message, call in cases.items():
        with pytest.raises(ValueError, match=message):
            call()
    with pytest.raises(NotFittedError):
        sp.PitchTokenizer().decode(tokens, plan)
    with pytest.warns(UserWarning, match="get the token -1: 1. The reference of speaker 'x'"):
        assert (tokenizer.transform(syllables[:1].assign(speaker="x")) == -1).all()


@pytest.mark.parametrize("in_pipeline", [False, True])
def test_label_writes_tokens_that_decode(corpus_folder, tmp_path, in_pipeline):
    words = sp.read_corpus(corpus_folder, speaker="folder", unit="word")
    tokenizer = sp.PitchTokenizer(8, 2)
    model = make_pipeline(sp.SwipePitch(hop=0.01), tokenizer) if in_pipeline else tokenizer
    sp.save_model(model.fit(words[words["speaker"] != "s03"]), tmp_path / "tokens.npz")
    options = "--speaker", "folder", "-j", 1, "-o", tmp_path / "out"
    assert command("label", tmp_path / "tokens.npz", corpus_folder, *options) == 0
    written = read_csv(tmp_path / "out" / "segments.csv")
    assert set(written["status"]) == {"ok"} and "pitch" not in written
    np.testing.assert_array_equal(written[["token0", "token1"]], model.transform(words))
    last = written[written["recording"] == written["recording"].iloc[-1]]
    track = tokenizer.decode(last.filter(like="token"), last)
    assert np.nanmedian(track.f0) == pytest.approx(last["speaker_f0"].iloc[0], rel=0.1)
    assert "who speaks" in command("label", tmp_path / "tokens.npz", corpus_folder, *options[2:])


def test_label_keeps_the_rows_that_get_no_token(tokenizer, corpus_folder, tmp_path):
    table = sp.read_corpus(corpus_folder, speaker="folder")[["audio", "start", "end", "speaker"]][
        :12
    ]
    table.loc[1, "start"], table.loc[11, "speaker"] = np.nan, "brief"
    table.loc[5, "audio"] = str(tmp_path / "broken.wav")
    (tmp_path / "broken.wav").write_text("no sound")
    table.replace({"s01": "ann"}).to_csv(tmp_path / "t.csv", index=False)
    sp.save_model(tokenizer, tmp_path / "m.npz")
    assert command("label", tmp_path / "m.npz", tmp_path / "t.csv", "-o", tmp_path / "out") == 1
    written = read_csv(tmp_path / "out" / "segments.csv")
    lacking = written["status"][written["token0"] < 0].to_dict()
    assert lacking == {1: "no times", 5: "unreadable", 11: "too little speech"}


def test_label_segments_gives_tokens(tokenizer, stranger):
    table = stranger[1]
    bare = table[["audio", "start", "end", "speaker"]]
    for model in tokenizer, make_pipeline(sp.SwipePitch(), tokenizer):
        labelled = sp.label_segments(model, bare)
        np.testing.assert_array_equal(labelled[["token0", "token1"]], tokenizer.transform(table))
        np.testing.assert_allclose(labelled["speaker_f0"], table["speaker_f0"])
        assert set(labelled["status"]) == {"ok"} and "pitch" not in labelled
    with pytest.raises(ValueError, match="no column 'speaker'"):
        sp.label_segments(tokenizer, bare.drop(columns="speaker"))
