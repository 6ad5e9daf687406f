"""A table as people save it gives the clean table's result, or names the cause."""

import csv
import io

import pandas as pd
import pytest
from helpers import write_tone
from samples import SEGMENTS

import sklearn_prosody as sp
from sklearn_prosody.io.tables.reading import read_table
from sklearn_prosody.io.tables.writing import table_text

SEMICOLONS = SEGMENTS.replace(",", ";").replace("0.", "0,")
IN_MS = SEGMENTS.replace("0.1,0.45", "100,450").replace("0.5,0.9", "500,900")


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


def speech(labels, delimiter="\t"):
    rows = [("x/a.wav", label, f"s{i}", f"0.{i}", f"0.{i}5") for i, label in enumerate(labels)]
    return "\n".join(map(delimiter.join, [("audio", "label", "speaker", "start", "end"), *rows]))


@pytest.mark.parametrize("delimiter", ["\t", "|"])
@pytest.mark.parametrize(
    "labels",
    [
        ['"Come in.', "Sit.", "Eat.", 'Stay."', "No."],
        ['"Come in.', 'Stay."'],
        ['"Come in.', "Sit."],
        ['"Come in," he said.', '"Yes."'],
        ['"Yes."', "No.", 'a 5" nail'],
    ],
)
def test_quotes_in_speech_stay_as_written(tmp_path, labels, delimiter):
    table = read(tmp_path, speech(labels, delimiter))
    assert table["label"].tolist() == labels
    assert table["speaker"].tolist() == [f"s{i}" for i in range(len(labels))]


def test_stray_quotes_between_commas_merge_no_rows(tmp_path):
    labels = ['"Come in.', "Sit.", "Eat.", 'Stay."']
    with pytest.warns(UserWarning, match="lines 2 to 5.* read as rows"):
        assert read(tmp_path, speech(labels, ","))["label"].tolist() == labels


@pytest.mark.parametrize("delimiter", [",", ";", "\t", "|"])
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
@pytest.mark.parametrize("label", ["two\nlines", 'say "a"', '"Yes."', "a,b;c\td|e\nf", "a\n\nb"])
@pytest.mark.filterwarnings("error::UserWarning")
def test_properly_quoted_cells(tmp_path, delimiter, quoting, label):
    rows = pd.read_csv(io.StringIO(SEGMENTS)).assign(label=[label, "plain"])
    text = rows.to_csv(sep=delimiter, quoting=quoting, index=False)
    assert read(tmp_path, text)["label"].tolist() == [label, "plain"]


@pytest.mark.parametrize(
    "text",
    [
        SEGMENTS.replace("tone\n", "tone\n,s,s,,,\n"),
        SEGMENTS.replace("tone\n", "tone\n,-,-,,,-\n"),
        SEGMENTS.replace("tone\n", "tone\npath,(sec),(sec),id,text,1-4\n"),
        IN_MS.replace("tone\n", "tone\n,[ms],[ms],,,\n"),
        IN_MS.replace("tone\n", "tone\n,ms,,,,\n"),
        IN_MS.replace("start,end", "Start (ms),End (ms)"),
    ],
)
def test_stated_units(tmp_path, text):
    assert read(tmp_path, text).equals(read(tmp_path, SEGMENTS))


def test_an_unknown_unit_is_refused_and_a_phone_is_no_unit(tmp_path):
    with pytest.raises(ValueError, match="gives start in 'samples'"):
        read(tmp_path, SEGMENTS.replace("tone\n", "tone\n,samples,samples,,,\n"))
    (tmp_path / "m.csv").write_text("speaker,label,age\nms,s,\n3,1,30")
    assert read_table(tmp_path / "m.csv", ["speaker"])["speaker"].tolist() == ["ms", "3"]


@pytest.mark.parametrize(
    ("row", "message"),
    [("Total,0.6,1.35,,,3", "row 4, is a total"), ("x/a.wav,0,1,3,a,b,1", "row 4, has more cells")],
)
def test_a_bad_row_costs_only_itself(tmp_path, row, message):
    with pytest.warns(UserWarning, match=message):
        table = read(tmp_path, SEGMENTS + row)
    assert table.equals(read(tmp_path, SEGMENTS))


def test_a_thousand_is_not_read_as_one(tmp_path):
    (tmp_path / "t.csv").write_text('audio,end\na,950\nb,990\nc,"1,200"')
    with pytest.warns(UserWarning, match="row 4: end is '1,200'"):
        assert read_table(tmp_path / "t.csv", ["audio"])["end"].isna().tolist() == [0, 0, 1]


def test_two_spellings_of_an_accent_are_one_speaker(tmp_path):
    text = SEGMENTS.replace(",03,", ",Zo\u00e9,").replace(",3,", ",Zoe\u0301,")
    assert read(tmp_path, text)["speaker"].nunique() == 1


def test_speakers_that_look_alike_are_reported(tmp_path):
    with pytest.warns(UserWarning, match=r"'bob', 'BOB\.' look alike"):
        read(tmp_path, SEGMENTS.replace(",03,", ",bob,").replace(",3,", ",BOB.,"))
