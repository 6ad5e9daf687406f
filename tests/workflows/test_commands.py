"""The commands as a user runs them, on a small synthetic corpus."""

import csv
import errno
import html
import inspect
import re
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from helpers import command, even_tier, read_csv, write_tone
from sklearn.metrics import adjusted_rand_score

import sklearn_prosody as sp
from sklearn_prosody.cli import app as cli
from sklearn_prosody.cli.options import spell_out
from sklearn_prosody.dsp.pitch.settings import PitchSettings
from sklearn_prosody.io.annotations.praat import write_textgrid
from sklearn_prosody.segments import recording

QUICK = ("--k", "4", "--encoder", "dct", "--center", "speaker")


@pytest.fixture
def corpus(corpus_folder, tmp_path):
    return shutil.copytree(corpus_folder, tmp_path / "corpus")


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr("sklearn_prosody.workflows.runner.MAX_RECORDINGS", 3)


def labelling(fitted, corpus, output):
    return "label", fitted / "model.npz", corpus, "--speaker", "folder", "-o", output


def test_the_demo_recovers_its_templates(tmp_path):
    done = subprocess.run(
        [sys.executable, "-m", "sklearn_prosody", "demo"],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert "fall into categories" in done.stdout
    assert "100%" in done.stderr
    segments = read_csv(tmp_path / "prosody-demo" / "segments.csv")
    assert adjusted_rand_score(segments["planted"], segments["template"]) > 0.9
    assert (segments["planted"] == segments["template_name"].str.split().str[-1]).mean() > 0.95


def test_help_imports_nothing_heavy():
    code = "import sys, sklearn_prosody.cli.app; assert not {'numpy', 'sklearn'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_the_commands_defaults_are_the_librarys():
    options = dict(inspect.signature(spell_out(cli.pitch)).parameters)
    options["method"] = options["tracker"]
    assert {name: options[name].default for name in vars(PitchSettings())} == vars(PitchSettings())


def test_pitch_does_without_scikit_learn():
    code = "import sys, sklearn_prosody.workflows.pitch; assert 'sklearn' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_the_tables_and_the_model_agree(fitted, corpus_folder):
    segments, shapes = read_csv(fitted / "segments.csv"), read_csv(fitted / "templates.csv")
    model, table = (
        sp.load_model(fitted / "model.npz"),
        sp.read_corpus(corpus_folder, speaker="folder"),
    )
    assert (
        segments[["audio", "label"]].to_numpy().tolist()
        == table[["audio", "label"]].to_numpy().tolist()
    )
    np.testing.assert_array_equal(segments["template"], model.predict(table))
    np.testing.assert_allclose(segments.filter(like="code"), model[:-1].transform(table), atol=1e-5)
    np.testing.assert_allclose(shapes.filter(like="point"), sp.get_templates(model), atol=1e-4)
    errors = model[:2].transform(table) - sp.get_templates(model)[segments["template"]]
    np.testing.assert_allclose(segments["distance"], np.sqrt((errors**2).mean(axis=1)), atol=1e-4)
    assert shapes["count"].tolist() == segments["template"].value_counts().tolist()
    assert (fitted / "figures" / "templates.pdf").read_bytes().startswith(b"%PDF")


def test_the_reports_python_gives_the_same_labels(fitted):
    script = re.search(
        r'(?s)<pre id="python">(.*?)</pre>', (fitted / "report.html").read_text("utf-8")
    )
    exec(html.unescape(script[1]), names := {})
    assert (
        names["labelled"]["template"].tolist()
        == read_csv(fitted / "segments.csv")["template"].tolist()
    )


def test_praat_opens_the_textgrids_with_the_users_tiers_untouched(fitted, corpus_folder, praat):
    path = fitted / "textgrids" / "s02" / "s02_01.TextGrid"
    own, tiers = sp.read_tiers(corpus_folder / "s02" / path.name), sp.read_tiers(path)
    assert tiers[: len(own)].equals(own)
    rows = read_csv(fitted / "segments.csv").query("audio.str.endswith('s02_01.wav')")
    grid, call = praat.read(str(path)), praat.praat.call
    assert call(grid, "Get tier name", 5) == "template"
    places = [call(grid, "Get interval at time", 5, start + 0.001) for start in rows["start"]]
    assert [call(grid, "Get label of interval", 5, i) for i in places] == list(
        map(str, rows["template"])
    )


@pytest.mark.filterwarnings("ignore:.*two formats")
def test_like_names_overlaps_and_clashing_columns(tmp_path):
    lines = ["audio,start,end,status"]
    for i, name in enumerate(["x/a.wav", "y/a.wav", "y/a.flac"]):
        write_tone(tmp_path / name, f0=lambda time, i=i: 150 + 50 * (i - 1) * time)
        lines += [f"{name},0.1,0.6,mine", f"{name},0.4,0.9,mine", f"{name},0.95,0.95,mine"]
    (tmp_path / "t.csv").write_text("\n".join(lines))
    write_textgrid(tmp_path / "x" / "a.TextGrid", [even_tier("template", ["old"], 1)], 1)
    assert (
        command(
            "templates", tmp_path / "t.csv", "-o", tmp_path / "out", "--k", "2", "--encoder", "none"
        )
        == 0
    )
    grids = tmp_path / "out" / "textgrids"
    names = sorted(str(path.relative_to(grids)) for path in grids.rglob("*.*"))
    assert names == ["x/a.TextGrid", "y/a.flac.TextGrid", "y/a.wav.TextGrid"]
    labelled = sp.read_tiers(grids / "x" / "a.TextGrid").query("label != ''")
    assert labelled[["tier", "start"]].to_numpy().tolist()[:3] == [
        ["template", 0],
        ["template 2", 0.1],
        ["template 3", 0.4],
    ]
    segments = read_csv(tmp_path / "out" / "segments.csv")
    assert segments["status"].tolist() == ["ok", "ok", "no times"] * 3
    assert set(segments["status_input"]) == {"mine"}


@pytest.mark.parametrize("jobs", ["1", "2"])
def test_label_repeats_templates(fitted, corpus_folder, tmp_path, small_batches, jobs):
    assert command(*labelling(fitted, corpus_folder, tmp_path), "-j", jobs) == 0
    assert (tmp_path / "segments.csv").read_bytes() == (fitted / "segments.csv").read_bytes()
    assert sorted(path.name for path in tmp_path.glob("[!.]*")) == ["problems.csv", "segments.csv"]


def test_label_keeps_the_order_of_a_shuffled_table(fitted, corpus, tmp_path, small_batches):
    table = read_csv(corpus / "syllables.csv").sample(frac=1, random_state=0)
    table.assign(index=range(120), f0=100).to_csv(corpus / "t.csv", index=False)
    assert command("label", fitted / "model.npz", corpus / "t.csv", "-o", tmp_path) == 0
    found, expected = read_csv(tmp_path / "segments.csv"), read_csv(fitted / "segments.csv")
    assert found["template"].tolist() == expected["template"][table.index].tolist()


@pytest.mark.filterwarnings("default")
def test_label_notices_another_kind_of_segment(fitted, corpus_folder, tmp_path, capsys):
    options = (corpus_folder, "--speaker", "folder", "-o", tmp_path)
    assert command("label", fitted / "model.npz", *options, "--unit", "file") == 0
    said = capsys.readouterr().err
    assert "fitted with --unit syllable" in said
    assert "segments of typically 0.28 s" in said
    whole = sp.load_model(fitted / "model.npz").set_params(syllablecontours__segments="whole")
    sp.save_model(whole, tmp_path / "whole.npz")
    assert "Use --unit file" in command(
        "label", tmp_path / "whole.npz", *options, "--unit", "vowel"
    )
    assert command("label", tmp_path / "whole.npz", *options) == 0
    assert "Labelled 12 segments (12 ok)" in capsys.readouterr().out


@pytest.mark.usefixtures("no_figures")
def test_label_takes_the_models_tier_and_spares_its_report(corpus_folder, tmp_path):
    options, fit = (corpus_folder, "--speaker", "folder", "-o"), tmp_path / "fit"
    assert command("templates", *options, fit, "--tier", "words", *QUICK) == 0
    assert command("label", fit / "model.npz", *options, tmp_path) == 0
    assert (tmp_path / "segments.csv").read_bytes() == (fit / "segments.csv").read_bytes()
    assert "holds a report" in command("label", fit / "model.npz", *options, fit)


def test_a_column_that_comes_late_is_in_every_row(fitted, corpus, tmp_path, monkeypatch):
    for grid in corpus.glob("s0[12]/*.TextGrid"):
        grid.unlink()
    arguments = ("label", fitted / "model.npz", corpus, "--speaker", "folder", "-o")
    assert command(*arguments, tmp_path / "one") == 0
    monkeypatch.setattr("sklearn_prosody.workflows.runner.MAX_RECORDINGS", 1)
    assert command(*arguments, tmp_path / "many") == 0
    one, many = (tmp_path / name / "segments.csv" for name in ("one", "many"))
    assert one.read_bytes() == many.read_bytes()
    assert read_csv(many).groupby("speaker")["label"].count().tolist() == [0, 0, 40]


def test_a_rerun_removes_its_old_files_and_none_of_the_users(corpus, tmp_path, capsys):
    output = tmp_path / "out"
    assert command("templates", corpus, "--speaker", "folder", "-o", output, *QUICK) == 0
    grids = output / "textgrids"
    (grids / "notes.txt").write_text("mine")
    with (grids / "s02" / "s02_01.TextGrid").open("a") as corrected:
        corrected.write("\n")
    (corpus / "s01" / "s01_02.TextGrid").rename(corpus / "s01" / "misnamed.TextGrid")
    capsys.readouterr()
    assert command("templates", corpus / "s01", "--k", "2", "--encoder", "none", "-o", output) == 0
    found = {path.relative_to(grids).as_posix() for path in grids.rglob("*")}
    new = {f"s01_0{n}.TextGrid" for n in range(1, 5)}
    assert found == new | {"notes.txt", "s02", "s02/s02_01.TextGrid"}
    assert not (output / "figures" / "codes.pdf").exists()
    said = capsys.readouterr()
    assert "s02_01.TextGrid is from an earlier run" in said.err
    assert "No syllables or phones are marked for 's01_02.wav'" in said.out


def test_a_word_list_with_no_speakers_gets_its_hints(tmp_path, capsys):
    folder = sp.datasets.write_corpus(tmp_path / "list", 2, 6, tiers=(), n_syllables=1)
    assert command("templates", folder, "--encoder", "none", "-o", tmp_path / "out") == 0
    for text in capsys.readouterr().out, (tmp_path / "out" / "report.html").read_text("utf-8"):
        assert "use --unit file" in text
        assert "--speaker folder" in text
    assert "--tier" in command("templates", folder, "--unit", "foot", "-o", tmp_path)


def test_label_segments_uses_the_references_of_fit(fitted, corpus_folder):
    rows = sp.read_corpus(corpus_folder, speaker="folder")[:2]
    found = sp.label_segments(sp.load_model(fitted / "model.npz"), rows)
    assert found["distance"].tolist() == read_csv(fitted / "segments.csv")["distance"][:2].tolist()


def test_label_to_parquet_with_a_batch_of_silence(fitted, corpus, tmp_path, small_batches):
    for i in range(3):
        write_tone(corpus / "quiet" / f"{i}.wav", 0.001)
    (corpus / "quiet").rename(corpus / "a")
    assert (
        command(
            "label",
            fitted / "model.npz",
            corpus,
            "--speaker",
            "folder",
            "-o",
            tmp_path,
            "--format",
            "parquet",
        )
        == 0
    )
    found, expected = (
        pd.read_parquet(tmp_path / "segments.parquet"),
        read_csv(fitted / "segments.csv"),
    )
    assert list(found.columns) == list(expected.columns)
    assert found["template"].tolist() == expected["template"].tolist()
    assert read_csv(tmp_path / "problems.csv")["is_failure"].tolist() == [False] * 3


def test_label_resumes_with_no_row_lost_or_doubled(
    fitted, corpus, tmp_path, small_batches, monkeypatch
):
    read, real = [], recording._attempt

    def interrupted(*arguments):
        read.append(arguments[-1][0].audio)
        if len(read) == 11:
            raise RuntimeError("power cut")
        return real(*arguments)

    monkeypatch.setattr(recording, "_attempt", interrupted)
    arguments = (*labelling(fitted, corpus, tmp_path / "out"), "-j", "1")
    with pytest.raises(RuntimeError):
        command(*arguments)
    assert not (tmp_path / "out" / "segments.csv").exists()
    (corpus / "s01" / "s01_01.TextGrid").touch()
    assert command(*arguments) == 0
    assert read[11:] == read[:3] + read[9:11] + [str(corpus / "s03" / "s03_04.wav")]
    found, expected = (
        read_csv(folder / "segments.csv").drop(columns="audio")
        for folder in (tmp_path / "out", fitted)
    )
    assert found.equals(expected)


@pytest.mark.parametrize("source", ["", "syllables.csv"])
@pytest.mark.usefixtures("no_figures")
def test_an_unreadable_file_costs_only_itself(corpus, tmp_path, capsys, source, small_batches):
    (corpus / "s01" / "s01_02.wav").write_bytes(b"no sound")
    options = (corpus / source, "--speaker", "folder")
    assert command("templates", *options, "-o", tmp_path / "a", *QUICK) == 1
    assert "s01_02.wav cannot be read as audio" in capsys.readouterr().err
    assert command("label", tmp_path / "a" / "model.npz", *options, "-o", tmp_path / "b") == 1
    for name in "segments.csv", "problems.csv":
        assert (tmp_path / "a" / name).read_bytes() == (tmp_path / "b" / name).read_bytes()
    statuses = read_csv(tmp_path / "a" / "segments.csv")["status"].value_counts().to_dict()
    assert statuses == ({"ok": 110, "unreadable": 10} if source else {"ok": 110})
    assert "cannot be read as audio" in read_csv(tmp_path / "a" / "problems.csv")["cause"][0]
    assert "s01_02.wav cannot be read" in (tmp_path / "a" / "report.html").read_text("utf-8")


def test_a_speaker_with_too_little_speech_costs_only_their_rows(fitted, corpus, tmp_path):
    write_tone(corpus / "brief" / "a.wav", 0.3)
    assert (
        command("label", fitted / "model.npz", corpus, "--speaker", "folder", "-o", tmp_path) == 0
    )
    assert read_csv(tmp_path / "segments.csv")["status"].value_counts().to_dict() == {
        "ok": 120,
        "too little speech": 1,
    }


def test_a_full_disk_leaves_the_old_results_whole(fitted, corpus_folder, tmp_path, monkeypatch):
    def full(*arguments):
        raise OSError(errno.ENOSPC, "No space left on device")

    output = shutil.copytree(fitted, tmp_path / "out")
    before = {path: path.read_bytes() for path in output.rglob("*") if path.is_file()}
    monkeypatch.setattr("sklearn_prosody.report.rendering.write_text", full)
    assert "No space left" in command(
        "templates", corpus_folder, "-o", output, "--k", "2", "--encoder", "none"
    )
    assert {path: path.read_bytes() for path in output.rglob("*") if path.is_file()} == before


def test_a_kill_while_writing_leaves_no_output(fitted, corpus_folder, tmp_path):
    code = (
        "import os, sklearn_prosody.cli.app as cli, sklearn_prosody.workflows.output as output\n"
        "output.write_table = lambda *problems: os._exit(9)\ncli.main()"
    )
    arguments = labelling(fitted, corpus_folder, tmp_path)
    assert (
        subprocess.run([sys.executable, "-c", code, *arguments], capture_output=True).returncode
        == 9
    )
    assert not list(tmp_path.glob("[!.]*"))
    assert command(*arguments) == 0
    assert (tmp_path / "segments.csv").read_bytes() == (fitted / "segments.csv").read_bytes()


def test_inputs_are_never_overwritten(corpus, tmp_path):
    (corpus / "syllables.csv").rename(corpus / "segments.csv")
    assert "is an input" in command("templates", corpus / "segments.csv", "-o", corpus)
    assert "is an input" in command(
        "templates", corpus.rename(tmp_path / "textgrids"), "-o", tmp_path
    )
    (tmp_path / "textgrids").rename(corpus)
    assert "is not the demo's" in command("demo", "-o", tmp_path)
    (corpus / "s01" / "s01_01.PitchTier").write_text("corrected")
    assert "would be overwritten" in command("pitch", corpus, "-o", corpus, "--format", "pitchtier")


def test_formulas_stay_text_and_come_back(hostile):
    with (hostile / "segments.csv").open(encoding="utf-8-sig", newline="") as file:
        cells = {cell for row in csv.reader(file) for cell in row}
    assert {"'=1+1", "'@SUM(A1)", "'=mood"} <= cells
    assert not [cell for cell in cells if re.match(r"\s*([=+@]|-\D)", cell)]
    again = sp.read_corpus(hostile / "segments.csv")
    assert {"=1+1", "@SUM(A1)"} <= set(again["label"])
    assert "=mood" in again


def test_a_table_of_f0_needs_no_audio(syllables, tmp_path, capsys):
    wide = (
        sp.SyllableContours(20, "hz", None).set_output(transform="pandas").fit_transform(syllables)
    )
    wide.join(syllables[["speaker", "planted"]]).to_csv(tmp_path / "f0.csv", index=False)
    assert command("templates", tmp_path / "f0.csv", "-o", tmp_path / "a", "--encoder", "som") == 0
    assert "--k 4 --encoder som" in capsys.readouterr().out
    assert (
        command("label", tmp_path / "a" / "model.npz", tmp_path / "f0.csv", "-o", tmp_path / "b")
        == 0
    )
    segments = read_csv(tmp_path / "b" / "segments.csv")
    assert segments.equals(read_csv(tmp_path / "a" / "segments.csv"))
    assert adjusted_rand_score(segments["planted"], segments["template"]) > 0.8


def test_pitch_as_csv_and_pitchtier(corpus, tmp_path, praat):
    expected = sp.SwipePitch(fmax=500).transform([corpus / "s02" / "s02_01.wav"])["pitch"][0]
    (corpus / "s01" / "s01_01.wav").write_text("no")
    for name in "csv", "pitchtier":
        assert command("pitch", corpus, "-o", tmp_path, "--format", name, "--fmax", "500") == 1
    table = read_csv(tmp_path / "s02" / "s02_01.f0.csv")
    np.testing.assert_allclose(
        table, np.c_[expected.times, expected.f0, expected.strength, expected.creak], atol=6e-4
    )
    tier, voiced = praat.read(str(tmp_path / "s02" / "s02_01.PitchTier")), np.isfinite(expected.f0)
    assert praat.praat.call(tier, "Get number of points") == voiced.sum()
    assert praat.praat.call(tier, "Get value at time", expected.times[voiced][9]) == pytest.approx(
        expected.f0[voiced][9]
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--tier", "tones"), "no tier 'tones', only 'words', 'phones'"),
        (("--k", "many"), "k, unless it is 'auto', must be a whole number"),
        (("--k", "500", "--encoder", "none"), "at least 500 contours"),
        (("--encoder", "lstm"), "'sda', 'dct', 'pca', 'som', 'none'"),
        (("--center", "speaker"), "never guessed"),
        (("--fmin", "700"), "fmax must be"),
        (("--metadata", "gone.csv"), "gone.csv"),
        (("--jobs", "0"), "--jobs must be"),
    ],
)
def test_errors_are_one_plain_message(corpus_folder, tmp_path, options, message):
    assert message in command("templates", corpus_folder, "-o", tmp_path, *options)
    assert {path.name for path in tmp_path.iterdir()} <= {".lock"}


def test_label_says_when_it_needs_speakers(fitted, corpus_folder, tmp_path):
    assert "--speaker folder" in command(
        "label", fitted / "model.npz", corpus_folder, "-o", tmp_path
    )


@pytest.mark.parametrize("named", [(7,), (0, 5, 11), range(1, 12)])
@pytest.mark.parametrize("rule", [r"_0(\d)", "folder"])
def test_batches_do_not_matter_where_tiers_name_speakers(
    fitted, corpus, tmp_path, monkeypatch, named, rule
):
    grids = sorted(corpus.rglob("*.TextGrid"))
    for number in named:
        text = grids[number].read_text().replace('"syllables"', '"Ann - syllables"')
        grids[number].write_text(text)
    grids[1].with_suffix(".wav").write_bytes(b"RIFF?")
    arguments = ("label", fitted / "model.npz", corpus, "--speaker", rule, "-o")
    assert command(*arguments, tmp_path / "one") == 1
    monkeypatch.setattr("sklearn_prosody.workflows.runner.MAX_RECORDINGS", 1)
    assert command(*arguments, tmp_path / "many") == 1
    one, many = (tmp_path / name / "segments.csv" for name in ("one", "many"))
    assert one.read_bytes() == many.read_bytes()
    assert set(read_csv(many)["status"]) == {"ok"}


@pytest.mark.filterwarnings("ignore:.*has no row for")
def test_metadata_waits_for_the_speakers_of_tiers(fitted, corpus, tmp_path, monkeypatch):
    for grid in corpus.rglob("*.TextGrid"):
        grid.write_text(
            grid.read_text().replace('"syllables"', f'"{grid.parent.name} - syllables"')
        )
    (corpus / "s01" / "s01_01.wav").write_bytes(b"RIFF?")
    monkeypatch.setattr("sklearn_prosody.workflows.runner.MAX_RECORDINGS", 1)
    arguments = (
        "label",
        fitted / "model.npz",
        corpus,
        "--metadata",
        tmp_path / "m.csv",
        "-o",
        tmp_path,
    )
    (tmp_path / "m.csv").write_text("speaker,age\nnobody,30")
    assert "matches nothing" in command(*arguments)
    (tmp_path / "m.csv").write_text("speaker,age\ns01,30\ns03,41")
    assert command(*arguments) == 1
    ages = pd.read_csv(tmp_path / "segments.csv", dtype=str)["age"].fillna("")
    assert ages.tolist() == ["30"] * 30 + [""] * 40 + ["41"] * 40


@pytest.mark.usefixtures("no_figures")
def test_a_changed_output_is_not_overwritten(fitted, corpus_folder, tmp_path):
    output = shutil.copytree(fitted, tmp_path / "out")
    arguments = ("templates", corpus_folder, "--speaker", "folder", "-o", output, *QUICK)
    (output / "segments.csv").write_text("corrected")
    assert "segments.csv was changed after it was written" in command(*arguments)
    assert (output / "segments.csv").read_text() == "corrected"
    (output / ".written").write_bytes(b"\xff[")
    assert "not on this folder's record" in command(*arguments)
    assert command(*arguments, "--overwrite") == 0


def test_pitch_resumes_and_writes_every_file(corpus, tmp_path, small_batches, monkeypatch, capsys):
    read, real = [], recording._attempt

    def interrupted(job, arguments):
        read.append(arguments[0].audio)
        if len(read) == 8:
            raise KeyboardInterrupt
        return real(job, arguments)

    assert command("pitch", corpus, "-o", tmp_path / "whole") == 0
    monkeypatch.setattr(recording, "_attempt", interrupted)
    arguments = "pitch", corpus, "-o", tmp_path / "out", "-j", "1"
    assert command(*arguments) not in (0, None)
    (tmp_path / "out" / "s01" / "s01_01.f0.csv").unlink()
    assert command(*arguments) == 0
    assert len(read) == 8 + 6
    assert "Resuming: 6 recordings" in capsys.readouterr().out
    whole, resumed = (
        {p.relative_to(tmp_path / name): p.read_bytes() for p in (tmp_path / name).rglob("*.*")}
        for name in ("whole", "out")
    )
    assert resumed == whole


def test_ctrl_c_while_training_leaves_no_model(corpus_folder, tmp_path, monkeypatch):
    def interrupted(*arguments):
        raise KeyboardInterrupt

    monkeypatch.setattr("sklearn_prosody.neural.training.OnDeviceNet._step", interrupted)
    assert command("templates", corpus_folder, "--encoder", "sda", "-o", tmp_path) not in (0, None)
    assert {path.name for path in tmp_path.iterdir()} <= {".lock"}


@pytest.mark.usefixtures("no_figures")
def test_label_gives_one_condition_of_its_own_corpus_the_same_labels(corpus, tmp_path):
    table = sp.SwipePitch().transform(sp.read_corpus(corpus / "syllables.csv"))
    assert command("templates", corpus / "syllables.csv", *QUICK, "-o", tmp_path / "fit") == 0
    is_high = sp.describe_segments(table)["level"] > 0.5
    read_csv(corpus / "syllables.csv")[is_high].to_csv(corpus / "high.csv", index=False)
    assert (
        command("label", tmp_path / "fit" / "model.npz", corpus / "high.csv", "-o", tmp_path) == 0
    )
    expected = read_csv(tmp_path / "fit" / "segments.csv")[is_high].reset_index(drop=True)
    pd.testing.assert_frame_equal(read_csv(tmp_path / "segments.csv"), expected, check_dtype=False)


def test_label_stops_at_a_namesake_and_goes_on_when_told(fitted, tmp_path, capsys):
    others = sp.datasets.write_corpus(tmp_path / "others", 1, 4, groups=["female"])
    arguments = labelling(fitted, others, tmp_path / "out")
    assert "--speakers new" in command(*arguments)
    assert command(*arguments, "--speakers", "known") == 0
    assert "Resuming" in capsys.readouterr().out
    assert read_csv(tmp_path / "out" / "segments.csv")["level"].mean() > 5
    with pytest.warns(UserWarning, match="someone new"):
        found = sp.label_segments(
            sp.load_model(fitted / "model.npz").set_params(syllablecontours__speakers="new"),
            sp.read_corpus(others, speaker="folder"),
        )
    assert abs(found["level"].mean()) < 0.5
