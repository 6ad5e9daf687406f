"""A workbook gives the clean CSV's result, or names the cause."""

import tomllib
import zipfile
from pathlib import Path

import openpyxl
import pytest
from helpers import write_tone
from packaging.requirements import Requirement
from packaging.version import Version
from samples import SEGMENTS

import sklearn_prosody as sp
from sklearn_prosody.corpus.f0.columns import has_contours
from sklearn_prosody.io.tables import workbooks

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::DeprecationWarning")
ROWS = [
    ["audio", "start", "end", "speaker", "label", "tone"],
    ["x/a.wav", 0.1, 0.45, "03", "nan", 1],
    ["x/a.wav", 0.5, 0.9, 3.0, "NA", 2.0],
]
NOTES = [["Column", "Meaning"], ["audio", "The file"], ["start", "Seconds"]]


def save(folder, *sheets):
    write_tone(folder / "x" / "a.wav")
    book = openpyxl.Workbook()
    for number, rows in enumerate(sheets):
        sheet = book.create_sheet(f"s{number}")
        for row in rows:
            sheet.append(row)
    book.save(folder / "t.xlsx")
    return folder / "t.xlsx"


def edit(path, old, new):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    assert any(old in content for content in members.values())
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content.replace(old, new))
    return path


def clean(folder):
    (folder / "t.csv").write_text(SEGMENTS)
    return sp.read_corpus(folder / "t.csv")


@pytest.mark.parametrize(
    "sheets",
    [
        [ROWS],
        [[["Recorded in May"]], ROWS, [["To do"]]],
        [[["My study"], [], *([None, *row] for row in ROWS)]],
        [[ROWS[0], [None, "s", "s"], *ROWS[1:]]],
    ],
)
def test_as_the_clean_csv(tmp_path, sheets):
    assert sp.read_corpus(save(tmp_path, *sheets)).equals(clean(tmp_path))


def test_several_sheets_with_a_header(tmp_path):
    with pytest.warns(UserWarning, match="not read: 's0'"):
        assert sp.read_corpus(save(tmp_path, NOTES, ROWS)).equals(clean(tmp_path))
    with pytest.raises(ValueError, match="each of the sheets 's0', 's1'"):
        sp.read_corpus(save(tmp_path, ROWS, ROWS))


def test_a_formula_gives_its_saved_result(tmp_path):
    path = edit(save(tmp_path, ROWS), b"<v>0.9</v>", b"<f>B3+0.4</f><v>0.9</v>")
    assert sp.read_corpus(path).equals(clean(tmp_path))


@pytest.mark.parametrize("result", [b"<v/>", b"<v>0</v>"])
def test_a_formula_that_was_never_computed(tmp_path, result):
    path = edit(save(tmp_path, ROWS), b"<v>0.9</v>", b"<f>B3+0.4</f>" + result)
    with pytest.raises(ValueError, match="cell C3, holds a formula with no saved result"):
        sp.read_corpus(path)


def test_metadata_and_contours(tmp_path):
    path = save(tmp_path, [["speaker", "age"], [3, 20], ["03", 30]])
    clean(tmp_path)
    assert sp.read_corpus(tmp_path / "t.csv", metadata=path)["age"].tolist() == [30, 20]
    path = save(tmp_path, [["id", 0, 25, 50, 75, 100], [7, 200, 210.5, 220, 230, 240]])
    assert has_contours(path)
    assert sp.read_contours(path)["pitch"][0].f0.tolist() == [200, 210.5, 220, 230, 240]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b'r="F3"', b'r="XFD1048576"', "limit of 10,000,000 cells"),
        (b"<sheetData>", b"<sheetData>" + b" " * (1 << 20), "unpacks to over the limit"),
        (b"<worksheet", b'<!DOCTYPE a [<!ENTITY b "c">]><worksheet', "XML entities"),
        (b"</sheetData>", b"", "not a readable Excel workbook"),
    ],
    ids=["far cell", "huge", "entities", "cut"],
)
def test_limits(tmp_path, monkeypatch, old, new, message):
    monkeypatch.setattr(workbooks, "MAX_UNPACKED_BYTES", 1 << 20)
    with pytest.raises(ValueError, match=message):
        sp.read_corpus(edit(save(tmp_path, ROWS), old, new))


def test_a_csv_with_the_wrong_suffix(tmp_path):
    (tmp_path / "t.xlsx").write_text(SEGMENTS)
    with pytest.raises(ValueError, match=r"t\.xlsx is not a readable Excel workbook"):
        sp.read_corpus(tmp_path / "t.xlsx")


def test_our_floor_for_calamine_is_one_that_pandas_takes():
    from pandas.compat._optional import VERSIONS

    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    [ours] = (each for each in map(Requirement, project["dependencies"]) if "calamine" in each.name)
    assert Version(next(iter(ours.specifier)).version) >= Version(VERSIONS["python-calamine"])
