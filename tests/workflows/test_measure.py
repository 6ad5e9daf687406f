"""The measure command gives what ProsodyFeatures gives, in any batches."""

import shutil

import numpy as np
import pandas as pd
import pytest
from helpers import command, read_csv

import sklearn_prosody as sp
from sklearn_prosody.features.measurer import FeatureReader

NAMES = list(sp.ProsodyFeatures().get_feature_names_out())


@pytest.fixture
def corpus(corpus_folder, tmp_path, monkeypatch):
    monkeypatch.setattr("sklearn_prosody.workflows.runner.MAX_RECORDINGS", 3)
    return shutil.copytree(corpus_folder, tmp_path / "corpus")


def measure(source, output, *options):
    return command("measure", source, "-o", output, "-j", 1, *options)


def assert_as_in_python(found, table):
    np.testing.assert_allclose(found[NAMES], sp.ProsodyFeatures().transform(table), atol=1e-6)


@pytest.mark.parametrize("unit", ["file", "word", "detected syllable"])
def test_the_same_as_in_python(corpus, tmp_path, unit):
    for path in corpus.glob("*/*.TextGrid") if "detected" in unit else ():
        path.unlink()
    unit = unit.split()[-1]
    assert measure(corpus, tmp_path / "out", "--unit", unit, "--speaker", "folder") == 0
    found, table = read_csv(tmp_path / "out/features.csv"), sp.read_corpus(corpus, unit=unit)
    assert list(found)[-len(NAMES) :] == NAMES
    assert found["audio"].tolist() == table["audio"].tolist()
    assert found["speaker"].nunique() == 3
    assert_as_in_python(found, table)


def test_a_table_keeps_its_order_its_columns_and_its_bad_rows(corpus, tmp_path):
    table = sp.read_corpus(corpus)[["audio", "start", "end"]].sample(30, random_state=0)
    table.assign(pitch=np.arange(30), jitter="=1+1").to_csv(tmp_path / "rows.csv", index=False)
    is_bad = (table["audio"] == table["audio"].iloc[4]).to_numpy()
    (corpus / table["audio"].iloc[4]).write_bytes(b"no sound")
    assert measure(tmp_path / "rows.csv", tmp_path / "out") == 1
    found = read_csv(tmp_path / "out/features.csv")
    assert found["pitch_input"].tolist() == list(range(30))
    assert set(found["jitter_input"]) == {"'=1+1"}
    assert found[NAMES][is_bad].isna().all(axis=None)
    assert_as_in_python(found[~is_bad], table[~is_bad])
    assert read_csv(tmp_path / "out/problems.csv")["audio"].tolist() == [table["audio"].iloc[4]]


def test_an_interrupted_run_resumes(corpus, tmp_path, monkeypatch, capsys):
    read, calls = FeatureReader.__call__, []

    def interrupted(self, recording):
        calls.append(recording.audio)
        if len(calls) == 8:
            raise KeyboardInterrupt
        return read(self, recording)

    monkeypatch.setattr(FeatureReader, "__call__", interrupted)
    assert measure(corpus, tmp_path / "out", "--unit", "file") != 0
    assert not (tmp_path / "out/features.csv").exists()
    assert measure(corpus, tmp_path / "out", "--unit", "file") == 0
    assert "6 recordings are already done" in capsys.readouterr().out
    assert len(calls) == 8 + 6
    assert_as_in_python(
        read_csv(tmp_path / "out/features.csv"), sp.read_corpus(corpus, unit="file")
    )


def test_groups_conditions_and_parquet(corpus, tmp_path):
    options = "--groups", "timing,pitch", "--format", "parquet", "--speaker", "folder"
    assert measure(corpus, tmp_path / "all", *options) == 0
    assert (
        measure(corpus, tmp_path / "some", *options, "--where", "f0_slope > 0 and level > 0") == 0
    )
    whole, some = (
        pd.read_parquet(tmp_path / name / "features.parquet") for name in ("all", "some")
    )
    assert "speech_rate" in whole
    assert "jitter" not in whole
    level = sp.describe_segments(sp.read_corpus(corpus, speaker="folder"))["level"]
    expected = whole[(whole["f0_slope"] > 0) & (level > 0)].reset_index(drop=True)
    assert 0 < len(expected) < len(whole)
    pd.testing.assert_frame_equal(some[list(whole)], expected)


def test_a_broken_annotation_is_a_listed_problem(corpus, tmp_path):
    (grid := min(corpus.glob("*/*.TextGrid"))).write_text("no TextGrid")
    assert measure(corpus, tmp_path / "out", "--unit", "file", "--groups", "timing") == 0
    assert read_csv(tmp_path / "out/features.csv")["speech_rate"].isna().tolist()[:2] == [
        True,
        False,
    ]
    assert read_csv(tmp_path / "out/problems.csv")["cause"].str.contains(grid.name).any()


def test_annotated_and_plain_recordings_are_not_mixed(corpus, tmp_path):
    max(corpus.glob("*/*.TextGrid")).unlink()
    options = "--unit", "file", "--groups", "timing"
    assert "--no-annotations" in measure(corpus, tmp_path / "out", *options)
    given = "compare", corpus, "--speaker", "folder", "--by", "phrase_final", "--no-features"
    assert "from the sound. That alone" in command(*given, "-o", tmp_path / "compared")
    assert measure(corpus, tmp_path / "out", *options, "--no-annotations") == 0
    files = sp.read_corpus(corpus, unit="file", annotations=False)
    expected = sp.ProsodyFeatures("timing").fit_transform(files)
    np.testing.assert_allclose(
        read_csv(tmp_path / "out/features.csv").iloc[:, -19:], expected, atol=1e-5
    )


def test_a_table_of_syllables_needs_no_annotation(corpus, tmp_path):
    options = "--groups", "timing", "--no-annotations"
    assert measure(corpus / "syllables.csv", tmp_path / "out", *options) == 0
    found = read_csv(tmp_path / "out/features.csv")
    assert (found["syllable_count"] == 1).all()
    np.testing.assert_allclose(found["syllable_duration"], found["end"] - found["start"], atol=1e-5)


@pytest.mark.parametrize(
    ("name", "stem"),
    [("measure", "features"), ("contours", "contours"), ("annotate", "prominence")],
)
def test_another_format_leaves_the_earlier_results(corpus, tmp_path, name, stem):
    assert command(name, corpus, "-o", tmp_path / "out", "-j", 1) == 0
    earlier = set(tmp_path.glob("out/**/[!.]*"))
    more = ["--no-textgrids"] * (name == "annotate")
    assert command(name, corpus, "-o", tmp_path / "out", "--format", "parquet", *more) == 0
    assert set(tmp_path.glob("out/**/[!.]*")) == earlier | {tmp_path / "out" / f"{stem}.parquet"}


def test_refusals(corpus, tmp_path):
    assert "groups must be one or more of" in measure(corpus, tmp_path / "out", "--groups", "mfcc")
    assert "format must be one of" in measure(corpus, tmp_path / "out", "--format", "xls")
    (tmp_path / "features.csv").write_text("mine")
    assert "--overwrite" in measure(corpus, tmp_path)
    assert (tmp_path / "features.csv").read_text() == "mine"
