"""Metadata finds its rows however the names are spelled, and in any library's table."""

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from helpers import write_tone

import sklearn_prosody as sp

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
COMPOSED, DECOMPOSED = "Zo\u00e9", "Zoe\u0301"


def ages(folder, metadata):
    return sp.read_corpus(folder, unit="file", speaker="folder", metadata=metadata)["age"].tolist()


@pytest.mark.parametrize(
    "text",
    [
        f"speaker,age\n{COMPOSED},30\nBOB,20",
        f"audio,age\n{COMPOSED}/A.WAV,30\nBob/a.wav,20",
        f"audio,age\n{COMPOSED.upper()}/a,30\nBob\\a,20",
    ],
)
def test_names_as_the_file_system_spells_them(tmp_path, text):
    for name in DECOMPOSED, "bob":
        write_tone(tmp_path / name / "a.wav")
    (tmp_path / "m.csv").write_text(text, encoding="utf-8")
    assert ages(tmp_path, tmp_path / "m.csv") == [30, 20]


def test_speakers_who_differ_only_in_case_stay_apart():
    rows = pd.DataFrame({"speaker": ["a", "A"]}).assign(**{f"f0_{i}": 200 for i in range(4)})
    with pytest.warns(UserWarning, match="no row for 'A'"):
        table = sp.read_contours(rows, metadata=pd.DataFrame({"speaker": ["a"], "age": [30]}))
    assert table["age"].isna().tolist() == [False, True]


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pl.LazyFrame, pa.table])
def test_any_table_and_a_row_with_no_speaker(tmp_path, make):
    for name in "34":
        write_tone(tmp_path / name / "a.wav")
    with pytest.warns(UserWarning, match="row 1, has no speaker"):
        assert ages(tmp_path, make({"speaker": [4, None, 3], "age": [40, 0, 30]})) == [30, 40]


def test_what_is_no_table(tmp_path):
    with pytest.raises(ValueError, match="metadata must be the path of a table"):
        ages(write_tone(tmp_path / "a.wav"), {"speaker": ["a"]})
