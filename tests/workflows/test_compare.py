"""The compare command, and its report in a browser."""

import html
import re

import numpy as np
import pandas as pd
import pytest
from browser import as_printed, clipped
from helpers import command, read_csv, write_tone

import sklearn_prosody as sp

MARKUP = '<img src=x onerror="window.ran=1">$a^$'


def f0_table(folder, n_speakers=6, levels=("question", "statement"), drop=()):
    """The first condition ends 4 semitones higher."""
    random = np.random.default_rng(0)
    speaker, kind, item = np.indices((n_speakers, len(levels), 5)).reshape(3, -1)
    semitones = speaker[:, None] + random.normal(0, 0.4, (len(kind), 10))
    semitones[kind == 0, 7:] += 4
    table = pd.DataFrame(100 * 2 ** (semitones / 12)).add_prefix("f0_")
    table = table.assign(
        recording=[f"r{n}" for n in speaker],
        speaker=[f"s{n}" for n in speaker],
        kind=np.array(levels)[kind],
        word=item,
        start=kind * 5.0 + item,
        end=kind * 5.0 + item + 0.5,
    )
    table.drop(columns=list(drop)).to_csv(folder / "f0.csv", index=False)
    return folder / "f0.csv"


def part(folder, name):
    page = (folder / "report.html").read_text("utf-8")
    return html.unescape(re.search(rf'(?s)id="{name}">(.*?)</(p|pre|ul)>', page)[1])


def assert_script_agrees(folder):
    names = {}
    exec(part(folder, "python"), names)
    numbers = ["difference", "low", "high", "p"]
    assert np.allclose(names["differences"][numbers], read_csv(folder / "differences.csv")[numbers])


def test_selection_and_corrections_are_applied_and_told(tmp_path, no_figures):
    fixes, out = tmp_path / "fixes.csv", tmp_path / "out"
    fixes.write_text(
        "filename,start,action,column,value\nr0,1,exclude,,\nr1,1,relabel,kind,statement\n"
        "r2,1,relabel,template,rise"
    )
    options = "--by kind --item word --reference statement --scale speaker".split()
    options += "--where", "word > 0", "--corrections", fixes
    assert command("compare", f0_table(tmp_path), *options, "-o", out) == 0
    (stretch,) = read_csv(out / "stretches.csv").to_dict("records")
    assert (stretch["a"], stretch["b"], stretch["to"]) == ("question", "statement", 1)
    assert 0.65 < stretch["from"] < 0.8
    assert read_csv(out / "tokens.csv")["kind"].value_counts().tolist() == [25, 22]
    features = read_csv(out / "feature_differences.csv").set_index("feature")["p"]
    assert features["rise"] < 0.05 and not features["duration"] < 0.05
    methods = part(out, "methods")
    for said in "48 met", "excluded 1, relabelled 1", "and by item", "4 items", "was scaled":
        assert said in methods
    assert "Bonferroni's method" not in methods
    assert_script_agrees(out)


def test_recordings_with_sound_between_speakers(tmp_path, no_figures, capsys):
    corpus, out = tmp_path / "corpus", tmp_path / "out"
    sp.datasets.write_corpus(corpus, 6, 1, groups=["male", "female"], n_syllables=8)
    sexes = tmp_path / "sexes.csv"
    sexes.write_text("speaker,sex\n" + "".join(f"s{n:02},{'FM'[n % 2]}\n" for n in range(1, 7)))
    given = "compare", corpus, "--speaker", "folder", "--metadata", sexes, "--by", "sex", "-j", 1
    assert command(*given, "--center", "none", "-o", out) == 0
    assert read_csv(out / "differences.csv")["difference"].min() > 4
    features = read_csv(out / "feature_differences.csv").set_index("feature")
    assert len(features) == 13 and "H1–H2 was not corrected" in part(out, "methods")
    assert features.loc["f0_median", "difference"] > 40
    assert "Welch" in part(out, "methods") and "--unit syllable" in capsys.readouterr().out
    means = read_csv(out / "feature_means.csv").query("feature == 'f0_median'")["mean"]
    assert -means.diff().iloc[1] == pytest.approx(features.loc["f0_median", "difference"])
    assert_script_agrees(out)
    assert command(*given, "--all-features", "-o", out) == 0
    features = read_csv(out / "feature_differences.csv")["feature"]
    assert features.tolist() == sp.ProsodyFeatures().get_feature_names_out().tolist()
    assert command(*given, "--track", "cpp", "--no-features", "-o", out) == 0
    assert "--center none" in capsys.readouterr().out
    assert "in dB" in part(out, "methods") and "features" not in part(out, "methods")
    assert not (out / "feature_differences.csv").exists()
    assert_script_agrees(out)


@pytest.mark.parametrize(
    ("seconds", "options", "is_whole"),
    [
        (1, (), True),
        (1, ("--where", "not doubtful"), True),
        (1, ("--unit", "syllable"), False),
        (1, ("--where", "start >= 0"), False),
        (11, (), False),
    ],
)
def test_short_recordings_of_one_condition_are_compared_whole(
    tmp_path, no_figures, seconds, options, is_whole
):
    rows = [(f"{who}{kind}.wav", who, kind) for who in "ab" for kind in "qs"]
    for number, (name, *_) in enumerate(rows):
        write_tone(tmp_path / name, seconds, lambda time, n=number: 150 + n**2 + time)
    pd.DataFrame(rows, columns=["audio", "speaker", "kind"]).to_csv(tmp_path / "t.csv", index=False)
    given = "--by", "kind", "--center", "none", "--no-features", "-j", 1, *options
    assert command("compare", tmp_path / "t.csv", *given, "-o", tmp_path / "out") == 0
    assert (read_csv(tmp_path / "out" / "tokens.csv")["origin"] == "file").all() == is_whole


def test_unnamed_speakers_never_pass_for_one(tmp_path, no_figures, capsys):
    given = "--by", "kind", "-o", tmp_path / "out"
    assert command("compare", f0_table(tmp_path, drop=["speaker"]), *given) == 0
    assert "each recording was counted as one speaker" in capsys.readouterr().out
    assert read_csv(tmp_path / "out" / "differences.csv")["n_a"][0] == 6
    table = f0_table(tmp_path, 1, drop=["speaker", "recording"])
    assert "--one-speaker" in command("compare", table, *given)
    assert command("compare", table, *given, "--one-speaker") == 0
    assert "holds for this speaker only" in capsys.readouterr().out


def test_conditions_may_be_true_and_false(tmp_path):
    table, out = f0_table(tmp_path, 4, (True, False)), tmp_path / "out"
    assert command("compare", table, "--by", "kind", "--reference", "False", "-o", out) == 0
    assert read_csv(out / "differences.csv")["difference"].iloc[-1] == pytest.approx(4, abs=0.5)


def test_conditions_may_be_crossed(tmp_path, no_figures):
    out = tmp_path / "out"
    assert command("compare", f0_table(tmp_path), "--by", "kind", "--by", "word", "-o", out) == 0
    assert read_csv(out / "means.csv")["condition"].unique()[1] == "question / 1"
    assert "25 of the 45 pairs" in part(out, "not-shown")
    assert_script_agrees(out)


def test_labels_and_speakers_may_come_from_a_table_that_r_wrote(tmp_path, no_figures, capsys):
    table = read_csv(f0_table(tmp_path, 4))
    names = [f"token{n}" for n in table.index]
    table.filter(like="f0_").assign(filename=names).to_csv(tmp_path / "f0.csv", index=False)
    stress = (table["kind"] == "question").astype(int).mask(table["word"] == 0)
    facts = pd.DataFrame({"filename": names, "spk": table["speaker"], "stress": stress})
    facts[::-1].to_csv(tmp_path / "facts.csv", index=False, na_rep="NA")
    given = "--metadata", tmp_path / "facts.csv", "--speaker", "spk", "--by", "stress"
    out = tmp_path / "out"
    assert command("compare", tmp_path / "f0.csv", *given, "-o", out) == 0
    found = read_csv(out / "differences.csv")
    assert len(found) == 50 and found[["a", "b", "n_a"]].iloc[0].tolist() == [0, 1, 4]
    assert found["difference"].iloc[-1] == pytest.approx(-4, abs=0.5)
    assert "no condition were left out: 8" in capsys.readouterr().out
    rows = sp.read_contours(tmp_path / "f0.csv", metadata=tmp_path / "facts.csv")
    assert len(sp.select_segments(rows, "is.na(stress)")) == 8


def test_advice_rests_on_the_pairs_that_were_tested(tmp_path, no_figures, capsys):
    table = read_csv(path := f0_table(tmp_path, 2))
    table["kind"] = table["word"].map(dict(enumerate("abcab")))  # these do not differ
    table.loc[0, "kind"] = "stray"
    table.to_csv(path, index=False)
    assert command("compare", path, "--by", "kind", "-o", tmp_path / "out") == 0
    said = capsys.readouterr().out
    assert "too few to rule out" in said and "no test of 'a - stray'" in said
    assert "--center none" not in said and "6 pairs" not in said


def test_what_cannot_be_tested_is_said(tmp_path, no_figures, capsys):
    assert command("compare", f0_table(tmp_path), "--by", "speaker", "-o", tmp_path / "out") == 0
    assert "cannot tell" in capsys.readouterr().out
    assert "were compared" not in part(tmp_path / "out", "methods")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--by intent", "'kind'"),
        ("--by kind --item text", "--item names 'text'"),
        ("--by kind --reference neutral", "'question', 'statement'"),
        ("--by origin", "two conditions"),
        ("--by kind --one-speaker", "speakers are named"),
        ("--by kind --track intensity", "table of F0"),
        ("--by kind --speaker-reference mode", "--speaker-reference must"),
    ],
)
def test_errors_name_the_mend(tmp_path, options, message):
    assert message in command("compare", f0_table(tmp_path), *options.split(), "-o", tmp_path / "o")
    assert not (tmp_path / "o" / "report.html").exists()


def test_the_page_fits_and_text_stays_text(tmp_path, open_page):
    table, out = f0_table(tmp_path, 4, (MARKUP, "=1+1", "x" * 300)), tmp_path / "out"
    assert command("compare", table, "--by", "kind", "--rename", "s0=Ann", "-o", out) == 0
    assert ">Ann<" in (out / "figures" / "speakers.svg").read_text("utf-8")
    assert "\n=1+1" not in (out / "means.csv").read_text("utf-8")
    for width in 1200, 375:
        page = open_page(out / "report.html", width)
        assert not clipped(page)
    assert MARKUP in page.inner_text("#counts") and page.evaluate("window.ran") is None
    assert page.evaluate("[...document.images].filter(i => i.naturalWidth).length") == 5
    page.click(".hum")
    page.wait_for_function("() => player.duration > 0.3")
    assert not clipped(as_printed(page)) and not page.problems
