import pandas as pd
import pytest
from helpers import annotated, even_tier, write_tone

import sklearn_prosody as sp


@pytest.fixture
def folder(tmp_path):
    for name in "ann/03_a.wav", "ann/deep/03_b.flac", "bob/3_a.WAV":
        write_tone(tmp_path / name)
    for junk in "ann/._03_a.wav", ".hidden/x.wav", "__MACOSX/y.wav", "notes.txt":
        (tmp_path / junk).parent.mkdir(exist_ok=True)
        (tmp_path / junk).write_text("junk")
    return tmp_path


def files(source, **options):
    return sp.read_corpus(source, unit="file", **options)


def test_a_folder_is_searched_and_hidden_files_are_not_recordings(folder):
    (folder / "bob" / "loop").symlink_to(folder)
    table = files(folder)
    assert [p.removeprefix(f"{folder}/") for p in table["audio"]] == [
        "ann/03_a.wav",
        "ann/deep/03_b.flac",
        "bob/3_a.WAV",
    ]
    assert table[["start", "end", "origin"]].iloc[0].tolist() == [0, 1, "file"]
    assert "speaker" not in table
    assert files(list(table["audio"])).equals(table)


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("folder", ["ann", "deep", "bob"]),
        (r"^(\d+)_", ["03", "03", "3"]),
        (r"\d+", ["03", "03", "3"]),
        (r"/(ann|bob)/", ["ann", "ann", "bob"]),
    ],
)
def test_speaker_rules(folder, rule, expected):
    assert files(folder, speaker=rule)["speaker"].tolist() == expected


def test_a_csv_keeps_its_times_order_and_columns(folder):
    (folder / "t.csv").write_text(
        "audio,start,end,speaker,tone,origin\n"
        "bob/3_a.WAV,0.5,0.7,3,1,x\nann/03_a.wav,0,0.2,03,2,y\nbob/3_a.WAV,0.1,0.2,3,4,z\n"
    )
    table = sp.read_corpus(folder / "t.csv")
    assert table["start"].tolist() == [0.5, 0, 0.1]
    assert table["speaker"].tolist() == ["3", "03", "3"]
    assert table["tone"].tolist() == [1, 2, 4]
    assert table["origin_input"].tolist() == ["x", "y", "z"]
    assert set(table["origin"]) == {"table"}
    assert files(folder / "t.csv")["speaker"].tolist() == ["3", "03"]


@pytest.mark.parametrize(
    "text",
    [
        "audio,sex\nbob/3_a.WAV,M\nann/03_a.wav,F\nann/deep/03_b.flac,F\n",
        "audio,sex\n3_a,M\n03_a.wav,F\ndeep\\03_b,F\n",
        "speaker,sex\n3,M\n03,F\n",
    ],
)
def test_metadata_by_recording_or_speaker(folder, text):
    (folder / "m.csv").write_text(text)
    assert files(folder, metadata=folder / "m.csv", speaker=r"\d+")["sex"].tolist() == [
        "F",
        "F",
        "M",
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("audio,sex\nother.wav,M\n", "matches nothing.*'other.wav'"),
        ("audio,sex\n3_a,M\n3_a,F\n", "twice"),
        ("audio,sex\n3_a,M\n3_a.wav,F\n", "twice"),
        ("audio,sex\nbob/3_a.WAV,M\n./bob/3_a.WAV,F\n", "twice"),
        ("speaker,sex\n3,M\n", 'speaker="folder"'),
        ("file,sex\n3,M\n", "its file column has '3'"),
        ("who,sex\n3,M\n", "no column 'audio' or 'speaker'"),
    ],
)
def test_bad_metadata(folder, text, message):
    (folder / "m.csv").write_text(text)
    with pytest.raises(ValueError, match=message):
        files(folder, metadata=folder / "m.csv")


def test_metadata_that_finds_no_partner_is_reported(folder):
    with pytest.warns(UserWarning) as caught:
        table = files(folder, metadata=pd.DataFrame({"audio": ["3_a", "gone"], "age": [30, 40]}))
    assert "no recording matches 'gone'" in str(caught[0].message)
    assert "has no row for" in str(caught[1].message)
    assert table["age"].fillna(0).tolist() == [0, 0, 30]


def test_a_name_that_fits_two_recordings_is_an_error(folder):
    write_tone(folder / "bob" / "03_a.wav")
    with pytest.raises(ValueError, match="more than one recording"):
        files(folder, metadata=pd.DataFrame({"audio": ["03_a"], "age": [30]}))


def test_a_named_tier_and_an_absent_one(tmp_path):
    path = annotated(
        tmp_path, even_tier("words", ["", "one", " ", "two"]), even_tier("notes", ["x"])
    )
    assert sp.read_corpus(path, tier="words")["label"].tolist() == ["one", "two"]
    with pytest.raises(
        ValueError, match=r"a.TextGrid, there is no tier 'wrds', only 'words', 'notes'"
    ):
        sp.read_corpus(path, tier="wrds")
    with pytest.raises(ValueError, match="no tier 'phones'"):
        sp.read_corpus(path, unit="vowel")


def test_a_speaker_per_tier(tmp_path):
    ann, bob = (
        even_tier("Ann - phones", ["B", "AA1", "", ""]),
        even_tier("Bob - phones", ["", "", "D", "IY1"]),
    )
    path = annotated(tmp_path, bob, ann, even_tier("Ann - words", [("bah", 2), ("", 2)]))
    table = sp.read_corpus(path, metadata=pd.DataFrame({"speaker": ["Bob", "Ann"], "age": [1, 2]}))
    assert table[["label", "speaker", "age"]].to_numpy().tolist() == [
        ["B AA1", "Ann", 2],
        ["D IY1", "Bob", 1],
    ]
    assert sp.read_corpus(path, tier="words")["speaker"].tolist() == ["Ann"]
    assert sp.read_corpus(path, tier="words", speaker="^a")["speaker"].tolist() == ["a"]
    assert sp.read_corpus(path, speaker="^a")["speaker"].tolist() == ["a/Ann", "a/Bob"]


def test_vowels_of_a_table_with_times(corpus_folder, folder):
    vowels = sp.read_corpus(corpus_folder / "syllables.csv", unit="vowel")
    assert (
        vowels["label"].tolist()
        == sp.read_corpus(corpus_folder / "syllables.csv")["vowel"].tolist()
    )
    (folder / "t.csv").write_text(",audio,start,end,nucleus,role\n0,bob/3_a.WAV,0.1,0.2,a,audio\n")
    with pytest.warns(UserWarning, match="own times are taken as the vowels"):
        assert sp.read_corpus(folder / "t.csv", unit="vowel")["nucleus_input"].tolist() == ["a"]


def test_annotations_in_a_parallel_tree(tmp_path):
    for speaker, vowel in ("ann", "AA1"), ("bob", "IY1"):
        path = annotated(tmp_path / "aligned" / speaker, even_tier("phones", ["B", vowel]))
        (tmp_path / "audio" / speaker).mkdir(parents=True)
        path.rename(tmp_path / "audio" / speaker / "a.wav")
    table = sp.read_corpus(tmp_path / "audio", annotations=tmp_path / "aligned")
    assert table["label"].tolist() == ["B AA1", "B IY1"]


@pytest.mark.parametrize(
    ("text", "error", "message"),
    [
        ("audio\ngone.wav\n", FileNotFoundError, "gone.wav"),
        ("audio,start,end\nann/03_a.wav,100,300\n", ValueError, "milliseconds"),
        ("audio,start\nann/03_a.wav,0.3\n", ValueError, "no column 'end'"),
        ("audio\nann/03_a.wav\nann/03_a.wav\n", ValueError, "twice"),
        ("audio\n", ValueError, "no recordings"),
    ],
)
def test_bad_tables(folder, text, error, message):
    (folder / "t.csv").write_text(text)
    with pytest.raises(error, match=message):
        sp.read_corpus(folder / "t.csv")


def test_bad_arguments(folder):
    with pytest.raises(FileNotFoundError, match="no file or folder nowhere"):
        sp.read_corpus("nowhere")
    with pytest.raises(ValueError, match="'word', 'phrase', 'file'; got 'foot'"):
        sp.read_corpus(folder, unit="foot")
    with pytest.raises(ValueError, match="does not match"):
        files(folder, speaker="zzz")
    with pytest.raises(FileNotFoundError, match="has no annotation"):
        sp.read_corpus(folder, tier="words")


def test_speakers_may_be_in_a_column_of_any_name(corpus_folder):
    paths = sorted(corpus_folder.glob("s01/*.wav"))[:2]
    facts = pd.DataFrame({"filename": [path.stem for path in paths], "subject": [7, 8]})
    joined = sp.read_corpus(paths, unit="file", metadata=facts, speaker="subject")
    own = sp.read_corpus(facts.assign(audio=paths), unit="file", speaker="subject")
    assert joined["speaker"].tolist() == own["speaker"].tolist() == ["7", "8"]
