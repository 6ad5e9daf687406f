"""compare with two columns, a number, a covariate, panels, a window, and a table of tiers."""

import html
import re

import numpy as np
import pandas as pd
import pytest
from helpers import command, read_csv

import sklearn_prosody as sp

HOSTILE = "__import__('os').abort()"


@pytest.fixture
def table(tmp_path):
    """Focus adds 2 semitones, or 5 in tone 2. A year takes 0.2 away, and a second adds 10."""
    random = np.random.default_rng(0)
    speaker, tone, focus, word = np.indices((14, 3, 2, 4)).reshape(4, -1)
    rows = pd.DataFrame({"speaker": [f"s{n}" for n in speaker], "tone": tone + 1, "word": word})
    rows = rows.assign(focus=np.where(focus, "narrow", "broad"), age=6 + 2 * speaker)
    rows = rows.assign(recording=rows["speaker"], start=1.0 * rows.index, chao=tone * 20 + 15)
    rows["end"] = rows["start"] + 0.3 + 0.1 * focus + random.uniform(0, 0.2, len(rows))
    semitones = focus * (2 + 3 * (tone == 1)) + rows.eval("10 * (end - start) - 0.2 * age")
    semitones += random.normal(0, 0.3, 14)[speaker]
    values = semitones.to_numpy()[:, None] + random.normal(0, 0.3, (len(rows), 10))
    rows[HOSTILE] = rows["focus"]
    rows.join(pd.DataFrame(200 * 2 ** (values / 12)).add_prefix("f0_")).to_csv(
        tmp_path / "f0.csv", index=False
    )
    return tmp_path / "f0.csv"


def compare(table, *options):
    out = table.parent / "out"
    assert command("compare", table, "--center", "none", *options, "-o", out) == 0
    page = html.unescape((out / "report.html").read_text("utf-8"))
    names = {}
    exec(re.search(r'(?s)id="python">(.*?)</pre>', page)[1], names)
    return {path.stem: read_csv(path) for path in out.glob("*.csv")}, page, names


def sizes(effects):
    return effects.groupby("coefficient")["estimate"].mean()


def test_two_columns_give_main_effects_and_their_interaction_before_the_pairs(table):
    found, page, script = compare(table, "--by", "tone", "--by", "focus", "--reference", "broad")
    effects = sizes(found["effects"])
    assert effects["narrow - broad"] == pytest.approx(4, abs=0.2)
    assert effects["(2 - 1):(narrow - broad)"] == pytest.approx(3, abs=0.4)
    assert page.index('id="effect_stretches"') < page.index('id="stretches"')
    assert "depends on tone, focus and the interaction of tone and focus" in page
    pairs = found["differences"][["a", "b"]].drop_duplicates().to_numpy().tolist()
    assert pairs == [[f"{n} / narrow", f"{n} / broad"] for n in (1, 2, 3)]
    assert np.allclose(script["effects"]["p"][50:], found["effects"]["p"])
    assert {"feature_effects", "component_effects", "effect_stretches"} <= set(found)


def test_a_number_gives_a_slope_and_is_drawn_at_three_values(table, tmp_path):
    found, _, script = compare(table, "--by", "age")
    assert "differences" not in found and found["effects"]["p"].max() < 0.001
    assert (slope := sizes(found["effects"])["age"]) == pytest.approx(-0.2, abs=0.03)
    means = found["means"].groupby("condition", sort=False)["mean"].mean()
    assert means.index.tolist() == ["age 8", "age 20", "age 30"]
    assert means.diff()[1:].tolist() == pytest.approx([12 * slope, 10 * slope])
    assert ">age 20<" in (tmp_path / "out/figures/means.svg").read_text("utf-8")
    assert np.allclose(script["effects"]["p"][50:], found["effects"]["p"])


def test_a_covariate_adjusts_the_means_and_the_pairs(table, no_figures):
    found, page, script = compare(table, "--by", "focus", "--covariate", "duration")
    assert sizes(found["effects"]).tolist() == pytest.approx([10, 3], abs=1)
    broad, narrow = found["means"]["mean"].to_numpy().reshape(2, -1)
    assert np.allclose(found["differences"]["difference"], broad - narrow)
    assert (narrow - broad).mean() == pytest.approx(3, abs=0.15)
    assert "with 'duration' held constant" in page
    assert np.allclose(script["effects"]["p"][50:], found["effects"]["p"])


def test_each_panel_is_tested_by_itself(table, tmp_path):
    found, _, script = compare(table, "--by", "focus", "--panels", "tone", "--item", "word")
    by_panel = found["differences"].groupby("panel")
    assert by_panel["difference"].mean().tolist() == pytest.approx([-3, -6, -3], abs=0.3)
    for tone, own in by_panel:
        assert np.allclose(own["t"], script["differences"][tone]["t"])
        assert (own["p"].to_numpy() > 2.5 * script["differences"][tone]["p"]).all()
    assert ">tone 2<" in (tmp_path / "out/figures/means.svg").read_text("utf-8")


def test_all_panels_are_drawn_at_the_same_value_of_a_covariate(table, no_figures):
    found, *_ = compare(table, "--by", "tone", "--panels", "focus", "--covariate", "duration")
    means = found["means"].query("condition == 1").groupby("panel")["mean"].mean()
    assert means["narrow"] - means["broad"] == pytest.approx(2, abs=0.3)


def test_a_reference_may_be_a_number(table, no_figures):
    found, page, script = compare(
        table, "--by", "tone", "--by", "focus", "--reference", "2 / broad"
    )
    assert np.allclose(script["differences"]["p"], found["differences"]["p"])
    assert "(tone 1 − 2) × (narrow − broad)" in page


def test_a_panel_that_lacks_a_condition_is_named(table, no_figures):
    where = "--where", "tone > 1 or focus == 'broad'"
    found, page, _ = compare(table, "--by", "focus", "--panels", "tone", *where)
    assert set(found["differences"]["panel"]) == {2, 3} and "'tone 1: narrow'" in page


def test_a_columns_name_is_never_run(table, no_figures):
    found, _, script = compare(table, "--by", HOSTILE, "--by", "chao:label")
    assert HOSTILE in set(found["effects"]["term"]) & set(script["effects"]["term"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--by chao", "chao:label or chao:number"),
        ("--by focus:number", "no column of numbers"),
        ("--by focus --covariate focus", "named twice"),
        ("--by focus --panels height", "--panels names 'height'"),
        ("--by tone --panels chao", "No panel has two conditions"),
        ("--by age:number --reference 8", "must be a label"),
        ("--by focus --window 0 100", "seconds"),
        ("--by focus --window 0.1 0", "end after it starts"),
    ],
)
def test_errors_name_the_mend(table, options, message):
    assert message in command("compare", table, *options.split(), "-o", table.parent / "out")


def test_a_window_is_in_milliseconds(table, tmp_path):
    found, page, script = compare(table, "--by", "focus", "--window", "0.05", "0.25", "--points", 5)
    assert found["differences"]["ms"].tolist() == [50, 100, 150, 200, 250]
    assert "from 50 ms to 250 ms" in page and "from 50 to 250 ms after each segment's start" in page
    assert ">Time (ms)<" in (tmp_path / "out/figures/means.svg").read_text("utf-8")
    assert np.allclose(script["differences"]["p"], found["differences"]["p"])
    assert command("contours", table, "--window", "-0.1", "0.2", "--points", 4, "-o", tmp_path) == 0
    points = read_csv(tmp_path / "contours.csv").query("token == 2")
    assert points["ms"].tolist() == [-100, 0, 100, 200]
    assert points["time"].tolist() == pytest.approx([0.9, 1, 1.1, 1.2])
    assert points["hz"].isna().tolist()[::2] == [True, False]


def test_a_table_of_tiers_serves_as_the_annotations(tmp_path):
    sp.datasets.write_corpus(corpus := tmp_path / "corpus", 2, 2)
    expected, features = sp.read_corpus(corpus), sp.ProsodyFeatures("timing")
    timing = features.transform(sp.read_corpus(corpus, unit="file"))
    tiers = []
    for path in sorted(corpus.rglob("*.TextGrid")):
        tiers.append(
            sp.read_tiers(path).assign(audio=path.with_suffix(".wav").relative_to(tmp_path))
        )
        path.unlink()
    pd.concat(tiers).rename(columns=str.title).to_csv(path := tmp_path / "tiers.csv", index=False)
    pd.testing.assert_frame_equal(sp.read_corpus(corpus, annotations=path), expected)
    files = sp.read_corpus(corpus, unit="file", annotations=path)
    np.testing.assert_allclose(features.transform(files), timing)
    assert command("measure", corpus, "--annotations", path, "-o", tmp_path / "out", "-j", 1) == 0
    pd.concat(tiers[1:]).to_csv(path, index=False)
    with pytest.warns(UserWarning, match="It has no annotation in"):
        sp.read_corpus(corpus, annotations=path)
