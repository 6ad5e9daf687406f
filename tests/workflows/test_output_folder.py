"""No command loses anybody's work."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import command

import sklearn_prosody as sp
from sklearn_prosody.workflows.output import output_folder


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    return sp.datasets.write_corpus(tmp_path_factory.mktemp("small"), 2, 2)


@pytest.fixture(scope="module")
def runs(corpus, tmp_path_factory):
    """Each command's arguments, and a file of its output."""
    fit = "templates", corpus, "--k", "2", "--encoder", "dct"
    folder = tmp_path_factory.mktemp("model")
    assert command(*fit, "-o", folder) == 0
    return {
        "templates": (fit, "segments.csv"),
        "label": (("label", folder / "model.npz", corpus), "segments.csv"),
        "pitch": (("pitch", corpus, "--format", "pitchtier"), "s01/s01_01.PitchTier"),
    }


@pytest.mark.parametrize("name", ["templates", "label", "pitch"])
@pytest.mark.usefixtures("no_figures")
def test_only_a_runs_own_unchanged_files_are_replaced(runs, name, tmp_path):
    (arguments, file), output, copy = runs[name], tmp_path / "out", tmp_path / "copy"
    assert command(*arguments, "-o", output) == command(*arguments, "-o", output) == 0
    written = (output / file).read_bytes()
    (output / file).write_bytes(written + b"mine")
    shutil.copytree(output, copy, ignore=shutil.ignore_patterns(".*"))
    for folder, cause in (output, "was changed after"), (copy, "is not on this folder's record"):
        said = command(*arguments, "-o", folder)
        assert cause in said
        assert "--overwrite" in said
        assert (folder / file).read_bytes() == written + b"mine"
        assert command(*arguments, "-o", folder, "--overwrite") == 0
        assert (folder / file).read_bytes() == written


def test_a_second_run_stops_while_the_first_writes(corpus, tmp_path):
    code = "from sklearn_prosody.cli.app import main; main()"
    with output_folder(tmp_path, "label", [], [], False) as folder:
        (folder.staging / "first.csv").write_text("kept")
        second = subprocess.run(
            [sys.executable, "-c", code, "pitch", corpus, "-o", tmp_path],
            capture_output=True,
            text=True,
            check=False,
        )
        folder.publish()
    assert second.returncode == 1
    assert "Another run is writing" in second.stderr
    assert (tmp_path / "first.csv").read_text() == "kept"


def write(output, text, meanwhile=lambda: None):
    names = ["a.csv", "segments.csv"]
    with output_folder(output, "label", names, [], False) as folder:
        for name in names:
            (folder.staging / name).write_text(text)
        meanwhile()
        folder.publish()
    return [(output / name).read_text() for name in names]


@pytest.mark.parametrize(
    ("fault", "message"), [(KeyboardInterrupt, None), (PermissionError, "such as Excel")]
)
def test_the_next_run_mends_a_move_that_was_cut_short(fault, message, tmp_path, monkeypatch):
    write(tmp_path, "first")
    replace = Path.replace

    def failing(path, target):
        if target.name == "segments.csv":
            raise fault
        return replace(path, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", failing)
        with pytest.raises(fault, match=message):
            write(tmp_path, "second")
    assert (tmp_path / "a.csv").read_text() == "second"
    assert write(tmp_path, "third") == ["third", "third"]


def test_an_edit_during_the_run_is_kept(tmp_path):
    write(tmp_path, "first")
    with pytest.raises(ValueError, match="was changed after"):
        write(tmp_path, "second", lambda: (tmp_path / "segments.csv").write_text("mine"))
    assert [(tmp_path / n).read_text() for n in ("a.csv", "segments.csv")] == ["first", "mine"]


def test_overwrite_never_replaces_an_input(tmp_path):
    (source := tmp_path / "a.csv").write_text("mine")
    with (
        pytest.raises(ValueError, match="is an input"),
        output_folder(tmp_path, "label", ["a.csv"], [source], True),
    ):
        pass
