"""Corrections to single tokens."""

import html
import re

import numpy as np
import pandas as pd
import pytest
from helpers import command, read_csv, sawtooth, tracked

import sklearn_prosody as sp


@pytest.fixture
def table():
    spans = [(0, 0.5), (0.5, 1), (1, 1.5)]
    parts = [tracked(np.full(300, 200.0), spans, audio=f"/data/{name}/a.wav") for name in "xy"]
    return pd.concat(parts, ignore_index=True).assign(tone=[1, 2, 3] * 2)


def fixes(*rows, **more):
    return pd.DataFrame(rows, columns=["audio", "start", "action"]).assign(**more)


def test_only_the_named_tokens_change(table):
    given = fixes(
        ("x/a.wav", 0.5, "octave down"),
        ("x\\a.wav", 1.0004, "Exclude"),
        ("/data/y/a.wav", 0, "relabel"),
        ("y/a.wav", 0.5, "keep"),
        column="tone",
        value=4,
    )
    found = sp.apply_corrections(table, given)
    assert found["corrected"].to_dict() == {0: "", 1: "octave down", 3: "relabel", 4: "keep", 5: ""}
    assert found["tone"].tolist() == [1, 2, 4, 2, 3]
    assert found["tone"].dtype == int
    # With no speakers, the level counts from the recording's pitch, which must not move.
    np.testing.assert_allclose(sp.describe_segments(found)["level"], [0, -12, 0, 0, 0], atol=0.02)
    assert (table["pitch"][1].f0 == 200).all()


def test_a_stretch_is_shifted_and_shifts_add_up(table):
    given = fixes(*[("x/a.wav", 0.5, "octave up")] * 2, **{"from": [0.75, None]})
    f0 = sp.apply_corrections(table, given)["pitch"][0].f0
    assert f0.tolist() == [200] * 100 + [400] * 50 + [800] * 50 + [200] * 100


def test_a_row_with_no_times_is_for_the_whole_recording(table, tmp_path):
    (tmp_path / "fixes.csv").write_text("My notes\n\nAudio;Action\nx/a.wav;exclude\n")
    assert sp.apply_corrections(table, tmp_path / "fixes.csv").index.tolist() == [3, 4, 5]


@pytest.mark.parametrize(
    "row", ['"0,500.0",,exclude,', "#REF!,#REF!,exclude,", "0.5,1,octave up,about 0.7"]
)
def test_a_time_that_is_no_number_never_widens_a_correction(table, tmp_path, row):
    good = "y/a.wav,0,0.5,octave up,0.1\n" * 3
    (tmp_path / "fixes.csv").write_text(f"audio,start,end,action,from\n{good}x/a.wav,{row}\n")
    with pytest.raises(ValueError, match=r"row 5: .* is not a number"):
        sp.apply_corrections(table, tmp_path / "fixes.csv")


def test_a_new_label_is_taken_as_written(table, tmp_path):
    (tmp_path / "fixes.csv").write_text(
        "audio,start,action,column,value\nx/a.wav,0,relabel,item,1.10"
    )
    assert sp.apply_corrections(table.assign(item="a"), tmp_path / "fixes.csv")["item"][0] == "1.10"


def test_speakers_tell_tokens_of_one_time_apart(table):
    both = table.iloc[[0, 0]].assign(speaker=["ann", "bob"])
    found = sp.apply_corrections(both, fixes(("a.wav", 0, "exclude"), speaker="ann"))
    assert found["speaker"].tolist() == ["bob"]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (
            fixes(("x/a.wav", 0.2, "exclude")),
            "fits no segment: x/a.wav at 0.2 s. The nearest one runs",
        ),
        (fixes(("a.wav", 0, "exclude")), "fits several recordings"),
        (fixes(("b.wav", 0, "exclude")), "none of these recordings"),
        (fixes(("x/a.wav", 0, "drop")), "has the action 'drop'"),
        (fixes((None, 0, "keep")), "names no recording"),
        (fixes(("x/a.wav", 0, "relabel")), "has no value"),
        (fixes(("x/a.wav", 0, "relabel"), column="speaker", value="a"), "in the corpus itself"),
        (fixes(("x/a.wav", 0, "relabel"), column="tune", value="a"), "no column here"),
        (fixes(*[("x/a.wav", 0, "relabel")] * 2, value=["a", "b"]), "a second template"),
        (fixes(("x/a.wav", 1, "octave up"), to=0.2), "holds no frame"),
        (fixes(("x/a.wav", 0, "keep")).drop(columns="audio"), "needs the columns"),
    ],
)
def test_a_correction_that_cannot_be_applied_is_an_error(table, given, message):
    with pytest.raises(ValueError, match=message):
        sp.apply_corrections(table, given)


def test_corrections_of_what_is_not_here(table):
    given = fixes(("x/a.wav", 0, "exclude"), ("y/a.wav", 0, "exclude"))
    with pytest.warns(UserWarning, match="such as y/a.wav at 0 s. So 1 correction could"):
        assert len(sp.apply_corrections(table[:3], given)) == 2
    assert len(sp.apply_corrections(table[1:], given, unmatched="ignore")) == 4
    assert sp.apply_corrections(table, given[:0])["corrected"].tolist() == [""] * 6
    assert sp.apply_corrections(table[:0], given, unmatched="ignore").empty


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "audio,tmin,tmax,action\nx/a.wav,0,0.5,exclude",
            "'tmin', 'tmax', which is not understood",
        ),
        ("audio,start,action,from (s),to (s)\nx/a.wav,0,octave up,0,0.2", "'from .s.', 'to .s.'"),
        ("audio,word,action\nx/a.wav,yes,exclude", "'word', which is not understood"),
        ("audio,action,from,to\nx/a.wav,exclude,0,0.5", "only a shift takes"),
        ("audio,start,action,column\nx/a.wav,0,relabel,tone", "has no value"),
        ("audio,action,column,value\nx/a.wav,exclude,tone,2", "only 'relabel' takes"),
        ("audio,start,action,octaves\nx/a.wav,0,octave up,1.5", "whole number"),
        ("audio,action,octaves\nx/a.wav,octave up,2\nx/a.wav,octave up,", "second number"),
    ],
)
def test_a_column_that_is_not_understood_never_widens_a_correction(table, tmp_path, text, message):
    (tmp_path / "fixes.csv").write_text(text)
    with pytest.raises(ValueError, match=message):
        sp.apply_corrections(table, tmp_path / "fixes.csv")


def test_all_files_count_and_each_correction_once(table, tmp_path):
    up = "x/a.wav", 0.5, "octave up"
    fixes(up, up, ("x/a.wav", None, "octave up"), note="heard twice").to_csv(tmp_path / "a.csv")
    other = fixes(
        up, ("y/a.wav", 0, "exclude"), ("y/a.wav", 1, "octave down"), octaves=[1, None, 2]
    )
    found = sp.apply_corrections(table, [tmp_path / "a.csv", other])
    f0 = sp.describe_segments(found)["f0"].round().to_dict()
    assert f0 == {0: 400, 1: 400, 2: 400, 4: 200, 5: 50}


def test_a_speaker_is_known_again_under_a_longer_name(table):
    both = table.iloc[[0, 0]].assign(speaker=["day1/ann", "day1/bob"])
    found = sp.apply_corrections(both, fixes(("a.wav", 0, "exclude"), speaker="ann"))
    assert found["speaker"].tolist() == ["day1/bob"]


def test_the_features_of_a_scream_follow_its_corrections():
    samples = np.r_[sawtooth(300, 0.6), sawtooth(800, 0.3)]
    rows = pd.DataFrame({"audio": [(samples, 16000)], "recording": "a", "start": 0, "end": 0.9})
    with pytest.warns(UserWarning, match="fmax"):
        rows = sp.SwipePitch(fmax=600).transform(rows)
    down = pd.DataFrame({"recording": ["a"], "action": "octave down"})
    step = sp.ProsodyFeatures("pitch").set_output(transform="pandas")
    for given, hz in (rows, 300), (sp.apply_corrections(rows, down), 150):
        found = step.transform(given).iloc[0]
        assert found["f0_median"] == pytest.approx(hz, rel=0.02) and found["f0_range"] < 1


@pytest.fixture
def tones(tmp_path):
    """Rises, falls and high levels; the rises that were tracked an octave down look like a kind."""
    time, random = np.linspace(-1, 1, 9), np.random.default_rng(0)
    shapes = np.repeat([3 * time, -3 * time, 0 * time + 4, 3 * time - 12], [20, 30, 10, 15], axis=0)
    rows = pd.DataFrame(150 * 2 ** (random.normal(shapes, 0.2) / 12)).add_prefix("f0_")
    starts = np.arange(75)
    rows.assign(recording="a", start=starts, end=starts + 0.5).to_csv(
        tmp_path / "f0.csv", index=False
    )
    return tmp_path / "f0.csv"


@pytest.mark.parametrize("k", [4, "auto"])
def test_templates_that_were_chosen_outlast_a_refit(tones, tmp_path, no_figures, k):
    def run(name, *options):
        fit = "--k", k, "--center", "none", "--encoder", "none", "--method", "kmeans"
        assert command("templates", tones, *fit, *options, "-o", tmp_path / name) == 0
        return read_csv(tmp_path / name / "segments.csv")

    before, files = run("a"), [tmp_path / "shifts.csv", tmp_path / "choices.csv"]
    shifts = pd.DataFrame({"recording": "a", "start": range(60, 75), "action": "octave up"})
    chosen = pd.DataFrame({"recording": "a", "start": [0, 1, 2], "action": "relabel"})
    values = before["template_name"][50], before["template"][20], before["template_name"][60]
    shifts.to_csv(files[0], index=False)
    chosen.assign(value=values).to_csv(files[1], index=False)
    options = "--corrections", files[0], "--corrections", files[1]
    after = run("b", *options, "--refit")
    assert after["template_name"][:2].tolist() == before["template_name"][[50, 20]].tolist()
    assert after["template"][0] == after["template"][50:60].mode()[0]
    assert after["template"][1] in set(after["template"][20:50])
    assert after["template"][2] in set(after["template"][60:])
    model, page = tmp_path / "b/model.npz", (tmp_path / "b/report.html").read_text("utf-8")
    assert command("label", model, tones, *options, "-o", tmp_path / "c") == 0
    assert read_csv(tmp_path / "c/segments.csv")["template_name"].equals(after["template_name"])
    exec(html.unescape(re.search(r'(?s)<pre id="python">(.*?)</pre>', page)[1]), names := {})
    assert names["labelled"]["template_name"].tolist() == after["template_name"].tolist()


@pytest.mark.parametrize("option", ["--metadata", "--seeds", "--panels"])
def test_an_option_that_takes_one_name_does_not_drop_the_first(tones, tmp_path, option):
    said = command("templates", tones, option, "a", f"{option}=b", "-o", tmp_path / "out")
    assert f"{option} is given more than once" in said
