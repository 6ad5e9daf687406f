"""Each file of a source is used or told of, and one that is bad costs only itself."""

import io
import json
import ntpath
import os
import shutil
import sys
import unicodedata
from types import SimpleNamespace

import numpy as np
import pandas as pd
import polars as pl
import pytest
import soundfile
from helpers import command, read_csv, sawtooth

import sklearn_prosody as sp
from sklearn_prosody.corpus import companions

QUICK = "--k", "2", "--encoder", "dct"


@pytest.fixture
def corpus(corpus_folder, tmp_path):
    return shutil.copytree(corpus_folder, tmp_path / "corpus")


def test_unused_files_are_listed_and_the_run_says_what_it_found(corpus, tmp_path, capsys):
    for name in "call.dss", "s01/s01_01.mp4", "lost.TextGrid", "README", "notes.pdf":
        (corpus / name).write_text("x")
    for _ in range(2):  # the first run's own files are no problem of the second
        assert (
            command("templates", corpus, "--speaker", "folder", *QUICK, "-o", corpus / "out") == 0
        )
    problems = read_csv(corpus / "out" / "problems.csv")
    names = {os.path.basename(path) for path in problems["audio"]}  # noqa: PTH119
    assert names == {"call.dss", "s01_01.mp4", "lost.TextGrid"}
    said = capsys.readouterr()
    assert all(name in said.err for name in names)
    seconds = sum(soundfile.info(path).duration for path in corpus.glob("*/*.wav"))
    assert said.out.startswith(
        f"Found 12 recordings, {seconds:.1f} seconds long.\nSpeakers: 3 ('s01', 's02', 's03').\n"
        "Annotations and pitch files: 12 .TextGrid."
    )
    assert command("pitch", corpus, "-o", tmp_path / "f0") == 0
    assert "call.dss" in (tmp_path / "f0" / "problems.csv").read_text("utf-8")
    with pytest.warns(UserWarning, match="call.dss.*not read|s01_01.mp4|TextGrid"):
        sp.read_corpus(corpus, unit="file")


def test_a_tree_of_annotations_must_fit(corpus, tmp_path):
    (tree := tmp_path / "tree").mkdir()
    with pytest.raises(ValueError, match=r"Nothing in .* annotates"):
        sp.read_corpus(corpus, annotations=tree)
    for path in sorted(corpus.glob("*/*.TextGrid"))[:-1]:
        shutil.move(path, tree)
    times = np.arange(0.1, 1, 0.005)
    corrected = sp.PitchTrack(times, np.full(len(times), 123.0))
    sp.write_pitch_tier(corrected, corpus / "s01" / "s01_01.PitchTier")
    with pytest.warns(UserWarning, match=r"s03_04.wav: It has no annotation in"):
        table = sp.read_corpus(corpus, annotations=tree)
    assert np.nanmedian(table["pitch"][0].f0) == 123


@pytest.mark.parametrize(
    ("name", "line"),
    [("all.ctm", "{} 1 0.1 0.2 {}\n"), ("all.mlf", '"*/{}.lab"\n1000000 3000000 {}\n.\n')],
)
def test_one_file_annotates_many_recordings(name, line, tmp_path):
    for stem in "ab":
        (tmp_path / stem).mkdir()
        soundfile.write(tmp_path / stem / f"{stem}.wav", sawtooth(100, 0.5), 16000)
    text = "#!MLF!#\n" * name.endswith("mlf") + line.format("b", "no") + line.format("a", "yes")
    (tmp_path / name).write_text(text)
    assert sp.read_corpus(tmp_path, tier="")["label"].tolist() == ["yes", "no"]


def test_annotations_are_found_at_the_root_of_a_windows_drive(monkeypatch):
    files = [SimpleNamespace(path=f"E:\\a.{suffix}") for suffix in ("wav", "TextGrid")]
    paths = SimpleNamespace(dirname=ntpath.dirname, isdir=lambda folder: True)
    windows = SimpleNamespace(path=paths, scandir=lambda folder: files * (folder == "E:\\"))
    monkeypatch.setattr(companions, "os", windows)
    found = companions.Companions(["E:\\a.wav"], [], None)
    assert found.files == {"E:\\a.wav": ["E:\\a.TextGrid"]}


def test_folders_of_one_name_are_not_taken_for_one_speaker(tmp_path):
    for name in "ann", "bob":
        (tmp_path / name / "day1").mkdir(parents=True)
        soundfile.write(tmp_path / name / "day1" / "a.wav", sawtooth(100, 0.2), 16000)
    with pytest.raises(ValueError, match=r"ann.day1.*bob.day1.*'folder:2'"):
        sp.read_corpus(tmp_path, unit="file", speaker="folder")
    for rule, expected in ("folder:2", ["ann", "bob"]), ("folder:1", ["day1", "day1"]):
        assert sp.read_corpus(tmp_path, unit="file", speaker=rule)["speaker"].tolist() == expected


def test_names_match_however_the_file_system_spells_them(tmp_path):
    path = tmp_path / unicodedata.normalize("NFD", "José/Été.WAV")
    path.parent.mkdir()
    soundfile.write(path, sawtooth(100, 0.2), 16000, format="WAV")
    (tmp_path / "t.csv").write_text("audio\njosé\\été.wav\n", "utf-8")
    assert path.samefile(sp.read_corpus(tmp_path / "t.csv", unit="file")["audio"][0])


@pytest.mark.usefixtures("no_figures")
def test_bad_rows_and_files_cost_only_themselves(corpus, tmp_path):
    rows = read_csv(corpus / "syllables.csv")
    rows.loc[1, "end"], rows.loc[2, "end"], rows.loc[3, "audio"] = np.nan, 0, None
    rows.to_csv(source := corpus / "syllables.csv", index=False)
    (corpus / "s03" / "s03_04.wav").write_text("no sound")
    is_lost = rows["audio"].str.contains("s03_04", na=False)
    with pytest.warns(UserWarning, match=".") as caught:
        table = sp.read_corpus(source)
    said = " ".join(str(each.message) for each in caught)
    assert all(each in said for each in ("s03_04.wav", "has no audio", "end before", "no start"))
    assert len(table) == len(rows) - 1 - is_lost.sum()
    assert table.index[table["start"].isna()].tolist() == [1, 2]
    assert command("templates", source, *QUICK, "-o", tmp_path / "a") == 1
    assert command("label", tmp_path / "a" / "model.npz", source, "-o", tmp_path / "b") == 1
    for name in "ab":
        status = read_csv(tmp_path / name / "segments.csv")["status"]
        assert status[:4].tolist() == ["ok", "no times", "no times", "ok"]
        assert (status == "unreadable").sum() == is_lost.sum()
        assert len(read_csv(tmp_path / name / "problems.csv")) == 2


@pytest.mark.usefixtures("no_figures")
def test_a_channel_column_gives_each_speaker_their_own(tmp_path):
    soundfile.write(tmp_path / "a.wav", np.c_[sawtooth(100, 2), sawtooth(230, 2)], 16000)
    starts = np.arange(16) // 2 / 5
    rows = {"audio": "a.wav", "start": starts, "end": starts + 0.2, "channel": [0, 1] * 8}
    pd.DataFrame(rows).to_csv(source := tmp_path / "t.csv", index=False)
    assert command("templates", source, "--k", "1", "--encoder", "dct", "-o", tmp_path / "a") == 0
    np.testing.assert_allclose(
        read_csv(tmp_path / "a" / "segments.csv")["f0"], [100, 230] * 8, 0.02
    )
    assert len(list((tmp_path / "a" / "textgrids").iterdir())) == 2
    assert command("pitch", source, "-o", tmp_path / "b") == 0
    f0 = read_csv(tmp_path / "b" / "a.channel1.f0.csv")["f0"]
    assert f0.median() == pytest.approx(230, 0.02)


def test_other_libraries_tables_are_sources(corpus):
    paths = sorted(map(str, corpus.glob("s01/*.wav")))
    expected = sp.read_corpus(paths)
    frame = pl.DataFrame({"audio": paths})
    for source in frame, frame.to_arrow(), np.array(paths)[:, None], iter(paths):
        pd.testing.assert_frame_equal(sp.read_corpus(source), expected)


@pytest.mark.usefixtures("no_figures")
def test_a_legacy_encoding_is_named_once_for_the_corpus(tmp_path, capsys):
    for name in "ab":
        soundfile.write(tmp_path / f"{name}.wav", sawtooth(100, 0.5), 16000)
        (tmp_path / f"{name}.txt").write_text("0.1\t0.3\t声调\n", "gbk")
    (tmp_path / "m.csv").write_text("audio,place\na,北京\nb,上海\n", "gbk")
    with pytest.warns(UserWarning, match="'Éùµ÷'.*encoding=.*Other files like it: 1") as caught:
        sp.read_corpus(tmp_path, tier="")
    assert len(caught) == 1
    options = "--tier", "", "--metadata", tmp_path / "m.csv", "--encoding", "gbk", "--k", "1"
    assert command("templates", tmp_path, *options, "--encoder", "dct", "-o", tmp_path / "o") == 0
    found = read_csv(tmp_path / "o" / "segments.csv")[["label", "place"]]
    assert found.to_numpy().tolist() == [["声调", "北京"], ["声调", "上海"]]
    assert "Unicode" not in capsys.readouterr().err
    with pytest.raises(ValueError, match="encoding must be a name"):
        sp.read_corpus(tmp_path, encoding="chinese text")


def test_a_console_that_lacks_the_letters_of_a_path(corpus, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "cp1252"))
    assert command("pitch", corpus, "-o", tmp_path / "声调") == 0
    sys.stdout.seek(0)
    assert "\\u58f0" in sys.stdout.read()


def test_a_pitch_file_serves_only_its_own_channel(tmp_path):
    soundfile.write(tmp_path / "a.wav", np.c_[sawtooth(100, 1), sawtooth(230, 1)], 16000)
    rows = pd.DataFrame({"audio": tmp_path / "a.wav", "start": 0.2, "end": 0.8, "channel": [0, 1]})
    times = np.arange(0.1, 0.9, 0.005)
    corrected = sp.PitchTrack(times, np.full(len(times), 240.0))
    sp.write_pitch_tier(corrected, path := tmp_path / "a.PitchTier")
    with pytest.raises(ValueError, match="does not say which"):
        sp.read_corpus(rows)
    path.rename(tmp_path / "a.channel1.PitchTier")
    np.testing.assert_allclose(sp.describe_segments(sp.read_corpus(rows))["f0"], [100, 240], 0.02)
    with pytest.raises(ValueError, match="is the pitch of one channel"):
        sp.read_corpus(tmp_path, unit="file")


def test_detected_syllables_keep_their_speakers_and_numbered_ones_stay_apart(tmp_path):
    said = sp.datasets.make_utterance(random_state=0)
    seconds = len(said.samples) / said.sample_rate
    words = [
        {"word": "a", "start": n * seconds, "end": (n + 1) * seconds, "speaker": f"SPEAKER_0{n}"}
        for n in range(2)
    ]
    for name in "ab":
        soundfile.write(tmp_path / f"{name}.wav", np.tile(said.samples, 2), said.sample_rate)
        segments = [word | {"text": "a", "words": [word]} for word in words]
        (tmp_path / f"{name}.json").write_text(json.dumps({"segments": segments}))
    with pytest.warns(UserWarning, match="detected in the sound"):
        table = sp.read_corpus(tmp_path)
    turns = (table["nucleus"] // seconds).astype(int).astype(str)
    assert table["speaker"].tolist() == (table["recording"] + "/SPEAKER_0" + turns).tolist()
    assert table["speaker"].nunique() == 4


def test_annotations_of_no_recording_are_told(tmp_path):
    for name in "audio", "tree":
        (tmp_path / name).mkdir()
    soundfile.write(tmp_path / "audio" / "a.wav", sawtooth(100, 0.5), 16000)
    (tmp_path / "tree" / "all.ctm").write_text("a 1 0.1 0.2 yes\nghost 1 0.1 0.2 no\n")
    (tmp_path / "tree" / "lost.TextGrid").write_text("x")
    with pytest.warns(UserWarning, match="No recording has|fits no recording") as caught:
        sp.read_corpus(tmp_path / "audio", tier="", annotations=tmp_path / "tree")
    said = " ".join(str(each.message) for each in caught)
    assert "lost.TextGrid" in said
    assert "'ghost'" in said
