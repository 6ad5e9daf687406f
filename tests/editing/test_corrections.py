"""Corrections to single tokens."""

import numpy as np
import pandas as pd
import pytest
from helpers import tracked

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
