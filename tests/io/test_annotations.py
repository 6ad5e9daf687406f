"""Annotation and pitch files, in every form that read_tiers and read_pitch take."""

import json

import numpy as np
import pandas as pd
import pytest
import samples
from helpers import write_tone

import sklearn_prosody as sp
from sklearn_prosody.io.annotations.praat import write_textgrid
from sklearn_prosody.io.annotations.reading import load_tiers
from sklearn_prosody.io.annotations.tiers import Interval, Tier
from sklearn_prosody.io.audio.opening import open_audio


def rows(path, content=None):
    if content is not None:
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return sp.read_tiers(path).to_numpy().tolist()


def grid(label):
    return [["words", 0, 0.25, ""], ["words", 0.25, 1, label], ["tones", 0.5, 0.5, "H*"]]


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("label", "encoding", "mark"),
    [
        ("ŋɛ", "utf-8", ""),
        ("ŋɛ", "utf-8", "\ufeff"),
        ("ŋɛ", "utf-16-le", "\ufeff"),
        ("ŋɛ", "utf-16-be", "\ufeff"),
        ("é", "latin-1", ""),
        ("é", "utf-8", ""),
        ("’Œ", "cp1252", ""),
        ("妈ː˥˩ 𝄞", "utf-8", ""),
    ],
)
@pytest.mark.filterwarnings("ignore:.*not Unicode")
def test_encodings(tmp_path, label, encoding, mark, newline):
    text = mark + samples.TEXTGRID.replace("LABEL", label).replace("\n", newline)
    assert rows(tmp_path / "a.textgrid", text.encode(encoding)) == grid(label)


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf16_with_no_mark(tmp_path, encoding):
    assert rows(tmp_path / "a.TextGrid", samples.TEXTGRID.encode(encoding)) == grid("LABEL")


@pytest.mark.parametrize(
    ("label", "encoding"),
    [("声调", "gbk"), ("表示ソ", "shift-jis"), ("мама", "cp1251"), ("żółć", "cp1250")],
)
def test_legacy_encodings_are_named_or_warned_of(tmp_path, label, encoding, recwarn):
    path = tmp_path / "a.TextGrid"
    path.write_bytes(samples.TEXTGRID.replace("LABEL", label).encode(encoding))
    assert sp.read_tiers(path, encoding=encoding).to_numpy().tolist() == grid(label)
    assert not recwarn
    with pytest.warns(UserWarning, match="not Unicode.* holds .*encoding=") as caught:
        as_read = sp.read_tiers(path)["label"][1]
    assert repr(as_read) in str(caught[0].message)


@pytest.mark.parametrize("encoding", [None, "utf-8"])
def test_utf8_with_one_bad_byte(tmp_path, encoding):
    path = tmp_path / "a.TextGrid"
    path.write_bytes(samples.TEXTGRID.replace("LABEL", "ŋɛ 声调").encode().replace(b"H*", b"H\xff"))
    with pytest.warns(UserWarning, match="not Unicode.*encoding="):
        labels = sp.read_tiers(path, encoding=encoding)["label"].tolist()
    assert encoding is None or labels == ["", "ŋɛ 声调", "H\ufffd"]


def test_signs_exponents_and_comments(tmp_path):
    text = samples.TEXTGRID.replace("xmin = 0\n", "xmin = -0.25 ! was 7\n").replace(
        "0.25\n", "5e-05\n"
    )
    found = rows(
        tmp_path / "a.TextGrid", text.replace("xmax = 1\n", "xmax=1E+1\n").replace("= 0.5", "= -0")
    )
    assert [row[1:3] for row in found] == [[-0.25, 5e-05], [5e-05, 10], [0, 0]]


def random_tiers(random):
    pieces = [
        '"',
        '"a:',
        "xmin = 3",
        "item [2]",
        "two\nlines",
        "ŋɛ",
        "𝄞",
        " ",
        "!",
        "<exists>",
        "-1",
        "",
    ]
    tiers = []
    for _ in range(random.integers(1, 4)):
        times = [
            -1.0,
            *np.sort(random.uniform(-1, 9, random.integers(6)) ** 3 / 100).tolist(),
            10.0,
        ]
        texts = ["".join(random.choice(pieces, random.integers(3))) for _ in times]
        is_point = random.random() < 0.3
        intervals = list(map(Interval, times, times if is_point else times[1:], texts))
        tiers.append(Tier(texts[-1], intervals, is_point, (-1, 10)))
    return tiers


@pytest.mark.parametrize("seed", range(25))
def test_textgrids_survive_a_round_trip_through_praat(tmp_path, praat, seed):
    tiers, path = random_tiers(np.random.default_rng(seed)), tmp_path / "a.TextGrid"
    write_textgrid(path, tiers, 10)
    assert load_tiers(path) == tiers
    opened = praat.read(str(path))
    for form in "text", "short text", "chronological text", "binary":
        praat.praat.call(opened, f"Save as {form} file", str(path))
        assert load_tiers(path) == tiers, form


@pytest.mark.parametrize("name", samples.LINE_FORMATS)
def test_line_formats_are_read_and_found(tmp_path, name):
    found = rows(tmp_path / name, samples.LINE_FORMATS[name])
    assert [row[1:] for row in found] == [[0, 0.1, "sil"], [0.1, 0.3, "b"], [0.3, 0.6, "aa"]]
    table = sp.read_corpus(write_tone((tmp_path / name).with_suffix(".WAV")))
    assert table[["start", "end", "label", "origin"]].to_numpy().tolist() == [
        [0.1, 0.6, "b aa", "phones"]
    ]


def test_elan(tmp_path):
    assert rows(tmp_path / "a.eaf", samples.EAF) == [
        ["syllables", 0.2, pytest.approx(0.5), "a"],
        ["syllables", pytest.approx(0.5), 0.8, "ŋɛ"],
        ["words", 0.2, 0.8, "aŋɛ & co"],
        ["halves", 0.2, 0.5, ""],
        ["halves", 0.5, 0.8, "x"],
    ]
    assert sp.read_corpus(write_tone(tmp_path / "a.wav"))["label"].tolist() == ["a", "ŋɛ"]
    assert rows(tmp_path / "a.eaf", samples.EAF.replace('ORIGIN="0"', 'ORIGIN="1000"'))[0][1] == 1.2


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.lab", b"HELLO WORLD\n"),
        ("a.lab", b"10 20 people came"),
        ("a.txt", b"0 16000 She had."),
        ("a.txt", b"\x81\x8d"),
        ("a.lab", b""),
    ],
)
@pytest.mark.filterwarnings("ignore:.*not Unicode")
def test_a_transcript_is_not_an_annotation(tmp_path, name, content):
    with pytest.raises(ValueError, match=r"transcript|not text"):
        rows(tmp_path / name, content)
    assert sp.read_corpus(write_tone(tmp_path / "a.wav"))["origin"].tolist() == ["detected"]


def test_labels_that_are_not_phones_are_not_passed_over_in_silence(tmp_path):
    (tmp_path / "a.txt").write_text("0.1\t0.5\tfirst word\n0.6\t0.9\tsecond\n")
    with pytest.warns(UserWarning, match="no tier of '' is known"):
        sp.read_corpus(write_tone(tmp_path / "a.wav"))
    assert sp.read_corpus(tmp_path, tier="")["label"].tolist() == ["first word", "second"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.TextGrid", samples.TEXTGRID[:-40], "ends too soon"),
        (
            "a.TextGrid",
            samples.TEXTGRID.replace("size = 2", "size = 1", 1),
            "more tiers or intervals",
        ),
        ("a.TextGrid", samples.TEXTGRID.replace("LABEL", 'say "hi'), "not a whole Praat file"),
        (
            "a.TextGrid",
            samples.TEXTGRID.replace("xmax = 0.25", "xmax = -1"),
            "runs from 0.0 to -1.0",
        ),
        ("a.TextGrid", samples.PITCH_TIER, "'PitchTier', not a TextGrid"),
        ("a.TextGrid", "", "ends too soon"),
        ("a.eaf", samples.EAF[:-30], "not well-formed"),
        ("a.eaf", samples.EAF.replace('REF="w">', 'REF="s1">'), "not a whole ELAN file"),
        ("a.lab", "0 100 a\n100 200 b\n", "line 1: expected times in HTK's units"),
        ("a.phn", "0 100 a\n200 100 b\n", "line 2: expected an end"),
        ("a.ctm", "utt 1 0.1 b\n", "line 1: expected a recording"),
        ("a.doc", "", "'.textgrid', '.eaf'"),
    ],
)
def test_broken_files_name_the_cause(tmp_path, name, content, message):
    with pytest.raises(ValueError, match=f"{name}.*{message}"):
        rows(tmp_path / name, content)


@pytest.mark.parametrize("form", ["text", "short text", "binary"])
def test_praats_pitch_beside_the_audio_is_used_with_its_gaps(tmp_path, praat, form):
    spoken, call = sp.datasets.make_utterance(random_state=0), praat.praat.call
    sound = praat.Sound(spoken.samples, 16000)
    sound.save(str(tmp_path / "a.wav"), "WAV")
    pitch = sound.to_pitch()
    expected = pitch.selected_array["frequency"]
    call(pitch, f"Save as {form} file", str(tmp_path / "a.Pitch"))
    table = sp.SwipePitch().transform(sp.read_corpus(tmp_path))
    np.testing.assert_allclose(np.nan_to_num(table["pitch"][0].f0), expected)
    np.testing.assert_allclose(table["pitch"][0].times, pitch.xs())
    call(call(pitch, "Down to PitchTier"), f"Save as {form} file", str(tmp_path / "b.PitchTier"))
    step, again = sp.SyllableContours(), table.assign(pitch=sp.read_pitch(tmp_path / "b.PitchTier"))
    np.testing.assert_allclose(step.fit_transform(again), step.fit_transform(table), atol=1e-9)


def test_a_stylised_pitch_tier_is_joined_by_lines(tmp_path):
    (tmp_path / "a.PitchTier").write_text(samples.PITCH_TIER)
    track = sp.read_pitch(tmp_path / "a.PitchTier")
    assert np.interp([0.3, 0.7], track.times, track.f0) == pytest.approx([150, 175])
    with pytest.raises(ValueError, match=r"pitch in .*a\.PitchTier"):
        sp.read_corpus(write_tone(tmp_path / "a.wav", 0.5))


def test_the_format_zoo(data):
    expected = pd.read_csv(data / "format_zoo" / "expected.csv")
    assert len(expected) == 27
    for row in expected.itertuples():
        path = data / "format_zoo" / row.file
        if row.reader == "soundfile":
            sound = open_audio(path)
            assert (sound.sample_rate, sound.n_channels) == (row.rate, row.channels)
            assert len(sound.samples(row.rate)) == pytest.approx(
                row.frames, abs=2400 * (row.format == "mp3")
            )
            continue
        if row.format.startswith("pitch"):
            track = sp.read_pitch(path)
            assert np.isfinite(track.f0).sum() == row.voiced
            assert np.nanmean(track.f0) == pytest.approx(row.mean_f0, abs=1e-3)
            times = track.times
        else:
            tiers = load_tiers(path)
            assert [tier.name for tier in tiers] == json.loads(row.tier_names), row.file
            assert [len(tier.intervals) for tier in tiers] == json.loads(row.counts), row.file
            assert [len(tier.labelled()) for tier in tiers] == json.loads(row.labelled_counts)
            times = sp.read_tiers(path)[["start", "end"]].to_numpy()
        assert (times.min(), times.max()) == pytest.approx((row.first_time, row.last_time)), (
            row.file
        )
