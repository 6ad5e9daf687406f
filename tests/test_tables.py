"""A table as people save it gives the clean table's result, or names the cause."""

import pandas as pd
import pytest
from helpers import write_tone
from samples import SEGMENTS

import sklearn_prosody as sp
from sklearn_prosody.io.table_output import table_text

SEMICOLONS = SEGMENTS.replace(",", ";").replace("0.", "0,")


def read(folder, text, encoding="utf-8"):
    write_tone(folder / "x" / "a.wav")
    (folder / "t.csv").write_bytes(text.encode(encoding))
    return sp.read_corpus(folder / "t.csv")


def test_the_clean_table(tmp_path):
    rows = (
        read(tmp_path, SEGMENTS)[["start", "end", "label", "speaker", "tone"]].to_numpy().tolist()
    )
    assert rows == [[0.1, 0.45, "nan", "03", 1], [0.5, 0.9, "NA", "3", 2]]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (SEMICOLONS, "utf-8"),
        ("sep=;\n" + SEMICOLONS, "cp1252"),
        (SEGMENTS.replace(",", "\t"), "utf-16"),
        (SEGMENTS.replace("\n", "\r\n"), "utf-8-sig"),
        ("Étude des tons, 2026,,,\n\n" + SEGMENTS, "cp1252"),
        (SEGMENTS.replace("\n", "\n,,,,,\n\n"), "utf-8"),
        (SEGMENTS.replace("speaker", "Speaker ").replace("audio", "AUDIO"), "utf-8"),
        (SEGMENTS.replace("/", "\\"), "utf-8"),
        (SEGMENTS.replace(",", ", "), "utf-8"),
        (SEGMENTS.replace("\n", ",,\n"), "utf-8"),
        (SEGMENTS.replace("0.45", '"0,45"').replace("nan", '"nan"'), "utf-8"),
        (SEGMENTS.replace("1\n", "1\n" + SEGMENTS.split("\n")[0] + "\n"), "utf-8"),
    ],
)
def test_variants(tmp_path, text, encoding):
    assert read(tmp_path, text, encoding).equals(read(tmp_path, SEGMENTS))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (SEGMENTS.replace("0.45", "0,45"), "row 2, has more cells"),
        (SEGMENTS.replace("0.5,0.9", "500,900"), "not milliseconds"),
        (SEGMENTS.replace("0.9", "0.9 s"), "row 3: end is '0.9 s'"),
        (SEGMENTS.replace("0.9", "1.234,5").replace("1.234,5", '"1.234,5"'), "not a number"),
        (SEGMENTS.replace("nan", '"nan'), "unclosed quote"),
        (SEGMENTS.replace("tone", "Label"), "two columns named 'label'"),
        (SEGMENTS.replace("audio", "file"), "no column 'audio'; its first line is 'file,start"),
    ],
)
def test_ambiguous(tmp_path, text, message):
    with pytest.raises(ValueError, match=message):
        read(tmp_path, text)


@pytest.mark.parametrize(
    "cells", [("1.10", "1.1"), ("007", "8"), ("1e3", "1000"), ("12345678901234567891", "1")]
)
def test_a_users_column_becomes_numbers_only_if_nothing_is_lost(tmp_path, cells):
    text = SEGMENTS.replace(",1\n", f",{cells[0]}\n").replace(",2\n", f",{cells[1]}\n")
    assert tuple(read(tmp_path, text)["tone"]) == cells


def test_a_carriage_return_starts_no_row_and_zero_has_no_sign():
    table = pd.DataFrame({"label": ["a\r=1+1", None], "level": [-0.0, 0.0]})
    assert table_text(table) == 'label,level\n"a\r=1+1",0.0\n,0.0\n'
