"""Annotations of aligners and of conversations, and their times beside the sound's."""

import json
import re

import numpy as np
import pandas as pd
import pytest
import samples
import soundfile
from helpers import annotated, even_tier, sawtooth, write_tone

import sklearn_prosody as sp
from sklearn_prosody.corpus.recording_reader import RecordingReader
from sklearn_prosody.corpus.units.segmentation import Segmentation
from sklearn_prosody.io import files
from sklearn_prosody.io.annotations.line_formats import load_shared
from sklearn_prosody.io.annotations.praat import write_textgrid
from sklearn_prosody.io.annotations.tiers import Interval, Tier
from sklearn_prosody.segments.recording import Recording


def rows(table, *columns):
    return table[list(columns)].astype(object).where(table.notna(), None).to_numpy().tolist()


def read(recording, **options):
    return RecordingReader(Segmentation(**options))(recording).columns


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ('"words@AB"', '"words@CD"'),
        ('"words@A" PARTICIPANT="AB"', '"words@B" PARTICIPANT="CD"'),
        ('"words" PARTICIPANT="AB"', '"words-cp" PARTICIPANT="CD"'),
        ('"AB_words" PARTICIPANT="AB"', '"words CD" PARTICIPANT="CD"'),
        (
            '"one" PARTICIPANT="AB" LINGUISTIC_TYPE_REF="words"',
            '"two" PARTICIPANT="CD" LINGUISTIC_TYPE_REF="words"',
        ),
    ],
)
@pytest.mark.parametrize("options", [{"tier": "words"}, {"unit": "word"}])
def test_elans_speakers_and_second_medium(tmp_path, first, second, options):
    content = samples.EAF_OF_TWO.replace('"words@AB"', first).replace('"words@CD"', second)
    (tmp_path / "my talk.eaf").write_text(content)
    table = sp.read_corpus(write_tone(tmp_path / "my talk.flac", 2), **options)
    assert rows(table, "start", "label", "speaker") == [[0.8, "so", "AB"], [1.0, "yes", "CD"]]


def test_one_of_elans_speakers_and_a_medium_that_is_not_linked(tmp_path):
    for name in "room", "other":
        (tmp_path / f"{name}.eaf").write_text(samples.EAF_OF_TWO)
    table = sp.read_corpus(write_tone(tmp_path / "room.wav"), tier="words@CD")
    assert rows(table, "start", "speaker") == [[0.35, "CD"]]
    with pytest.raises(ValueError, match=r"different time origins.*'other\.wav'"):
        sp.read_corpus(write_tone(tmp_path / "other.wav"), tier="words")


@pytest.mark.parametrize("offset", [12.5, 0.2])
def test_praats_files_of_a_part_are_moved_to_its_sound(tmp_path, offset):
    word = Interval(offset + 0.25, offset + 0.5, "so")
    write_textgrid(tmp_path / "a.TextGrid", [Tier("words", [word])], offset + 1, offset)
    (tmp_path / "a.PitchTier").write_text(
        f'"ooTextFile"\n"PitchTier"\n{offset} {offset + 1} 2\n{word.start} 100\n{word.end} 200\n'
    )
    table = sp.read_corpus(write_tone(tmp_path / "a.wav"), unit="word")
    assert rows(table, "start", "end") == [[0.25, 0.5]]
    assert table["pitch"][0].times[[0, -1]] == pytest.approx([0.25, 0.5])


def test_a_textgrid_of_a_part_stays_in_the_whole_sound_or_names_its_offset(tmp_path):
    write_textgrid(tmp_path / "a.TextGrid", [Tier("words", [Interval(13, 13.5, "so")])], 13.5, 12.5)
    assert sp.read_corpus(write_tone(tmp_path / "a.wav", 13.5), unit="word")["start"][0] == 13
    with pytest.raises(ValueError, match=r"begin at 12\.5 s"):
        sp.read_corpus(write_tone(tmp_path / "a.wav", 2), unit="word")


def test_whisper_keeps_a_word_with_no_times(tmp_path):
    (tmp_path / "a.json").write_text(samples.WHISPER)
    table = sp.read_corpus(write_tone(tmp_path / "a.wav"), unit="word", columns_from="utterances")
    assert rows(table, "start", "label", "speaker", "word_id", "utterances") == [
        [0.1, "On", "S0", 0, "On 1 June"],
        [None, "1", "S0", None, None],
        [0.5, "June", "S0", 1, "On 1 June"],
        [0.8, "so", "unknown", 2, "so"],
    ]
    assert sp.read_tiers(tmp_path / "a.json")["end"].isna().sum() == 1


def test_whisper_with_no_speakers(tmp_path):
    words = [{"word": " so", "start": 0, "end": 1}]
    for document in {"segments": [{"words": words}]}, {"words": words}, {"word_segments": words}:
        (tmp_path / "a.json").write_text(json.dumps(document))
        assert sp.read_tiers(tmp_path / "a.json").iloc[0].tolist() == ["words", 0, 1, "so"]


@pytest.mark.parametrize(
    "content",
    ['{"mic": 2}', "[1]", '{"segments": [{"id": 1}], "tiers": 3}', "", "[" * 10**6],
    ids=lambda content: content[:9],
)
def test_other_json_is_no_annotation(tmp_path, content):
    (tmp_path / "a.json").write_text(content)
    assert sp.read_corpus(write_tone(tmp_path / "a.wav"))["origin"].tolist() == ["detected"]
    with pytest.raises(ValueError, match=r"a\.json is not"):
        sp.read_tiers(tmp_path / "a.json")


@pytest.mark.parametrize("depth", [1, 10**6])
def test_a_broken_json_annotation_is_an_error(tmp_path, depth):
    (tmp_path / "a.json").write_text('{"segments": ' + "[" * depth)
    with pytest.raises(ValueError, match=r"a\.json is not whole JSON"):
        sp.read_corpus(write_tone(tmp_path / "a.wav"))


@pytest.mark.parametrize("suffix", [".json", ".mlf", ".ctm", ".words", ".esps"])
def test_the_limit_on_size(tmp_path, monkeypatch, suffix):
    monkeypatch.setattr(files, "MAX_TEXT_BYTES", 10)
    (tmp_path / f"a{suffix}").write_text(" " * 11)
    with pytest.raises(ValueError, match="over the limit"):
        sp.read_tiers(tmp_path / f"a{suffix}")


def test_xlabel_files_are_tiers_by_their_suffixes(tmp_path):
    (tmp_path / "a.phones").write_text(samples.LINE_FORMATS["buckeye.phones"])
    (tmp_path / "a.words").write_text("#\n0.1 122 <SIL>\n0.6 122 bah; b aa; b aa; UH\n")
    (tmp_path / "a.tones").write_text(samples.TONES)
    table = sp.read_corpus(write_tone(tmp_path / "a.wav"), columns_from="tones")
    assert rows(table, "label", "word", "tones") == [["b aa", "bah", "H* L-L%"]]
    assert rows(sp.read_tiers(tmp_path / "a.tones"), "start", "end") == [[0.25, 0.25], [0.5, 0.5]]


def test_a_pitch_tier_as_a_headerless_spreadsheet(tmp_path, praat):
    path = tmp_path / "a.PitchTier"
    path.write_text(samples.PITCH_TIER)
    expected = sp.read_pitch(path)
    praat.praat.call(praat.read(str(path)), "Write to headerless spreadsheet file", str(path))
    np.testing.assert_allclose(sp.read_pitch(path).f0, expected.f0)
    path.write_text("0.1 100 3\n0.2 110 4\n")
    with pytest.raises(ValueError, match="a time, a tab and a frequency"):
        sp.read_pitch(path)


@pytest.mark.parametrize("name", samples.SHARED)
def test_one_file_for_many_recordings(tmp_path, name):
    (tmp_path / name).write_text(samples.SHARED[name])
    shared, audio = load_shared(tmp_path / name), write_tone(tmp_path / "a.wav")
    found = {key: read(Recording(audio, "a", shared_tiers=tiers)) for key, tiers in shared.items()}
    assert {key: (each["start"], each["label"]) for key, each in found.items()} == {
        "a": ([0.1], ["b aa"]),
        "b": ([0.0], ["d iy"]),
    }
    assert name.endswith("ctm") or [each["word"] for each in found.values()] == [["bah"], ["弟"]]
    assert sp.read_tiers(tmp_path / name)["tier"].str[0].unique().tolist() == ["a", "b"]


def test_a_ctm_of_words_and_its_channels(tmp_path):
    (path := tmp_path / "all.ctm").write_text("a A 0 0.2 hello\na B 0.3 0.2 there\nb 1 0 1 well\n")
    audio = write_tone(tmp_path / "a.wav")
    a, b = (Recording(audio, "a", shared_tiers=tiers) for tiers in load_shared(path).values())
    for options in {"unit": "word"}, {"tier": ""}:
        assert read(a, **options)["speaker"] == ["A", "B"]
        assert read(b, **options)["label"] == ["well"]


def test_a_ctm_named_as_phones_is_not_its_own_words(tmp_path):
    (tmp_path / "a.ctm").write_text(samples.LINE_FORMATS["kaldi.ctm"])
    table = sp.read_corpus(write_tone(tmp_path / "a.wav"), phone_tier="")
    assert table["label"].tolist() == ["b aa"] and "word" not in table


@pytest.mark.parametrize(
    ("stem", "name"), [("ali.words", "words"), ("ali_phone", "phones"), ("telephones", "")]
)
def test_a_shared_files_name_tells_words_from_phones(tmp_path, stem, name):
    (tmp_path / f"{stem}.ctm").write_text(samples.SHARED["all.ctm"])
    assert load_shared(tmp_path / f"{stem}.ctm")["a"][0].name == name


def test_one_participants_numbered_tier_does_not_hide_the_first(tmp_path):
    content = samples.EAF_OF_TWO.replace('"words@AB"', '"words" PARTICIPANT="AB"')
    (tmp_path / "room.eaf").write_text(content.replace("words@CD", "words2"))
    assert sp.read_corpus(write_tone(tmp_path / "room.wav"), unit="word")["label"].tolist() == [
        "so"
    ]


def test_a_bad_line_costs_only_its_recording(tmp_path):
    (path := tmp_path / "all.ctm").write_text(samples.SHARED["all.ctm"] + "b 1 x 1 d\n")
    with pytest.warns(UserWarning, match="'b' is left out.*line 5"):
        assert list(load_shared(path)) == ["a"]
    (path := tmp_path / "text.mlf").write_text('#!MLF!#\n"*/a.lab"\nHELLO\n.\n')
    assert load_shared(path) == {}


def test_a_tables_rows_with_no_times_pass_through(tmp_path):
    audio = annotated(tmp_path, even_tier("words", ["so", "yes"]))
    times = np.c_[[0, np.nan, 0.1, 0.1], [0.1, 0.1, np.nan, 0.2]]
    found = read(
        Recording(audio, "a", times=times, companions=[str(tmp_path / "a.TextGrid")]),
        columns_from="words",
    )
    assert found["word"] == found["words"] == ["so", None, None, "yes"]
    assert found["word_id"] == [0, None, None, 1]


ANN = even_tier("Ann - words", [("so", 6), ("", 4)])
BOB = even_tier("Bob - words", [("", 4), ("yes", 6)])
TIME = np.arange(16000) / 16000
LOW, HIGH = sawtooth(120) * (TIME < 0.6), sawtooth(210) * (TIME > 0.4)


def conversation(folder, left, right, tiers=(ANN, BOB)):
    soundfile.write(annotated(folder, *tiers), np.c_[left, right], 16000)
    return folder


def speakers(folder, channel, **options):
    table = sp.read_corpus(folder, pitch=sp.SwipePitch(channel=channel), **options)
    return table["speaker"].tolist()


@pytest.mark.parametrize("tier", ["words", "Ann - words"])
def test_the_mix_of_two_speakers_is_refused(tmp_path, tier):
    with pytest.raises(ValueError, match=r"speak at once.*--channel.*'channel' column"):
        sp.read_corpus(conversation(tmp_path, LOW, HIGH), tier=tier)


@pytest.mark.parametrize("gain", [1, 0.5, -1, 0])
@pytest.mark.parametrize("channel", [None, 0])
def test_channels_that_are_one_sound_keep_everyone(tmp_path, gain, channel):
    conversation(tmp_path, LOW + HIGH, gain * (LOW + HIGH))
    assert speakers(tmp_path, channel, unit="word") == ["Ann", "Bob"]


def test_speakers_who_take_turns_may_be_mixed(tmp_path):
    tiers = even_tier("Ann - words", [("so", 4), ("", 6)]), BOB
    assert speakers(conversation(tmp_path, LOW, HIGH, tiers), None, unit="word") == ["Ann", "Bob"]


@pytest.mark.parametrize(("channel", "speaker"), [(0, "Bob"), (1, "Ann")])
def test_a_channel_gives_the_speaker_who_is_loudest_on_it(tmp_path, channel, speaker):
    conversation(tmp_path, HIGH + 0.2 * LOW, LOW + 0.2 * HIGH)
    with pytest.warns(UserWarning, match="louder on another channel"):
        assert speakers(tmp_path, channel, unit="word") == [speaker]


@pytest.mark.parametrize(("channel", "speaker"), [(0, "Ann"), (1, "Bob")])
def test_where_loudness_does_not_tell_the_order_of_the_tiers_does(tmp_path, channel, speaker):
    conversation(tmp_path, sawtooth(120), sawtooth(210))
    with pytest.warns(UserWarning, match="half of the annotation"):
        assert speakers(tmp_path, channel, unit="word") == [speaker]
    assert speakers(tmp_path, channel, tier="Bob - words") == ["Bob"]


def words_of(folder, document, seconds=2.0, **options):
    write_tone(folder / "a.wav", seconds)
    (folder / "a.json").write_text(json.dumps(document))
    return rows(sp.read_corpus(folder, **options or {"unit": "word"}), "label", "start", "end")


def test_a_recognisers_words_are_words_and_end_with_the_sound(tmp_path):
    said = [(" pau", 0, 0.5), (" SP", 0.5, 1), (" [Music]", 1, 1.2), (" iver", 1.2, 2.3)]
    words = [{"word": word, "start": start, "end": end} for word, start, end in said]
    document = {"segments": [{"start": 0, "end": 2.3, "text": "all", "words": words}]}
    assert words_of(tmp_path, document) == [["pau", 0, 0.5], ["SP", 0.5, 1], ["iver", 1.2, 2]]
    assert sp.read_corpus(tmp_path, unit="word")["pause_after"][:2].tolist() == [0, 0.2]
    assert words_of(tmp_path, document, tier="utterances") == [["all", 0, 2]]
    with pytest.raises(ValueError, match="belong to this recording"):
        words_of(tmp_path, document, seconds=0.4)


@pytest.mark.parametrize(
    ("texts", "options", "expected"),
    [
        ([" Hel", "lo", " there"], {}, [["Hello", 0, 1], ["there", 1, 1.5]]),
        (["你", "好"], {}, [["你", 0, 0.5], ["好", 0.5, 1]]),
        ([" Yes.", " I am."], {"tier": "utterances"}, [["Yes.", 0, 0.5], ["I am.", 0.5, 1]]),
    ],
)
def test_whisper_cpp_and_transformers(tmp_path, texts, options, expected):
    timed = list(enumerate(texts))
    cpp = [{"text": text, "offsets": {"from": 500 * n, "to": 500 * n + 500}} for n, text in timed]
    chunks = [{"text": text, "timestamp": [n / 2, n / 2 + 0.5]} for n, text in timed]
    for document in {"transcription": cpp}, {"text": "".join(texts), "chunks": chunks}:
        assert words_of(tmp_path, document, **options) == expected


def test_other_json_with_times_is_listed_as_unread(tmp_path):
    (tmp_path / "a.json").write_text(json.dumps({"items": [{"start_time": "0.5", "content": "a"}]}))
    with pytest.warns(UserWarning, match=r"a\.json: It holds times in a layout that is not read"):
        sp.read_corpus(write_tone(tmp_path / "a.wav"))


@pytest.mark.parametrize(
    ("name", "lines"),
    [
        ("a.lab", ["0 1 sil", "1 2 hh+ah", "2 4 hh-ah+l -51.5", "4 5 ah-l"]),
        ("a.lab", ["0 1 sil[2]", "1 2 hh[2]", "2 3 ah[2]", "3 4 ah[3]", "4 5 l[2]"]),
        ("a.mlf", ["0 1 sil", "1 2 sil-hh+ah HULL", "2 4 hh-ah+l", "4 5 ah-l+sil"]),
        ("a.mlf", ["0 1 s2 -1 sil", "1 2 s2 -1 hh -9 HULL", "2 3 s2 ah", "3 4 s4 -3", "4 5 s2 l"]),
        ("a.mlf", ["0 1 sil_s2", "1 2 hh_s2 hh HULL", "2 3 ah_s2 ah", "3 4 ah_s3", "4 5 l_s2 l"]),
    ],
)
def test_triphones_and_states_are_read_as_phones(tmp_path, name, lines):
    text = "".join(re.sub(r"^(\d) (\d)", r"\g<1>000000 \g<2>000000", n) + "\n" for n in lines)
    is_mlf = name.endswith("mlf")
    (tmp_path / name).write_text(f'#!MLF!#\n"*/a.rec"\n{text}.\n' if is_mlf else text)
    write_tone(tmp_path / "a.wav")
    phones = sp.read_corpus(tmp_path, unit="phone")
    assert rows(phones, "label", "end") == [["hh", 0.2], ["ah", 0.4], ["l", 0.5]]
    assert rows(sp.read_corpus(tmp_path), "label", "start") == [["hh ah l", 0.1]]
    assert not is_mlf or set(phones["word"]) == {"HULL"}


def test_octal_escapes_and_a_time_with_no_label(tmp_path):
    (tmp_path / "a.lab").write_text("0 1000000 \\344\\275\\240\n1000000 2000000 ax-h\n")
    assert sp.read_tiers(tmp_path / "a.lab")["label"].tolist() == ["你", "ax-h"]
    (tmp_path / "a.lab").write_text("signal a\n#\n0.1\n0.3 121 a\n0.4 121\n")
    assert rows(sp.read_tiers(tmp_path / "a.lab"), "end", "label") == [
        [0.1, ""],
        [0.3, "a"],
        [0.4, ""],
    ]


@pytest.mark.parametrize("column", ["label", "phone"])
def test_a_table_of_phones_gives_only_its_vowels(tmp_path, column):
    times, path = np.arange(6) / 10, write_tone(tmp_path / "a.wav")
    labels = ["sil", "HH", "AH0", "L", "OW1", "Z"]
    table = pd.DataFrame({"audio": path, "start": times, "end": times + 0.1, column: labels})
    with pytest.warns(UserWarning):
        assert sp.read_corpus(table, unit="vowel")[column].tolist() == ["AH0", "OW1"]
        assert sp.read_corpus(table, unit="vowel", vowels=["OW"])[column].tolist() == ["OW1"]
        with pytest.raises(ValueError, match="phones, and not rhymes"):
            sp.read_corpus(table, unit="rhyme")


def test_a_numeral_with_no_times_is_no_pause(tmp_path):
    words = [{"word": "in", "start": 0, "end": 0.5}, {"word": "2014"}]
    words += [{"word": "too", "start": 1.1, "end": 1.5}]
    with pytest.warns(UserWarning, match="no start or no end"):
        words_of(tmp_path, {"words": words})
        first = sp.read_corpus(tmp_path, unit="word").iloc[0]
    assert (first["pause_after"], first["phrase_final"]) == (0, False)


def test_htk_names_may_be_numerals_or_quoted(tmp_path):
    lines = 'r -3.0 "NEW YORK"', "t -3.0 2 -9", "uw -3", "m -3.0 \\'EM"
    text = "".join(f"{n}000000 {n + 1}000000 {line}\n" for n, line in enumerate(lines))
    (tmp_path / "a.mlf").write_text(f'#!MLF!#\n"*/a.rec"\n{text}///\n0 1000000 s\n.\n')
    words = sp.read_tiers(tmp_path / "a.mlf").query("tier == 'words'")
    assert rows(words, "label", "end") == [["NEW YORK", 0.1], ["2", 0.3], ["'EM", 0.4]]
