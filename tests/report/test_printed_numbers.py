"""Each number in a report, against the tables beside it."""

import html
import re

import numpy as np
import pandas as pd
import pytest
from browser import as_printed, broken_words, clipped
from helpers import command, read_csv

from sklearn_prosody.report.comparison.prose import p_text

WORDS = "surprised disgusted interrogative exclamatory".split()


def write_study(folder, levels=WORDS, n_speakers=8, scaled=False):
    """Each condition ends higher than the one before. The last speaker marks no peak."""
    random = np.random.default_rng(0)
    speaker, kind, item = np.indices((n_speakers, len(levels), 4)).reshape(3, -1)
    semitones = speaker[:, None] + random.normal(0, 0.4, (len(kind), 10))
    semitones += np.outer(kind, np.linspace(0, 1.2, 10) ** 2)
    table = pd.DataFrame(semitones / 3 if scaled else 100 * 2 ** (semitones / 12))
    starts = kind * 4.0 + item
    table = table.add_prefix("f0_st_" if scaled else "f0_").assign(
        recording=[f"r{n}" for n in speaker],
        speaker=[f"s{n}" for n in speaker],
        kind=np.array(levels)[kind],
        word=item,
        side=np.where(speaker == 0, "alone", np.where(speaker % 2, "odd", "even")),
        start=starts,
        end=starts + 0.5,
        peak=np.where(speaker == n_speakers - 1, np.nan, starts + 0.2),
    )
    table.to_csv(folder / "f0.csv", index=False)
    return folder / "f0.csv"


def text_of(markup):
    return html.unescape(re.sub(r"<[^>]+>", "", markup)).strip()


def cells(page, name):
    table = re.search(rf'(?s)<table id="{name}">.*?<tbody>(.*?)</tbody>', page)
    rows = re.findall(r"(?s)<tr.*?</tr>", table[1]) if table else []
    return [list(map(text_of, re.findall(r"(?s)<t[hd].*?</t[hd]>", row))) for row in rows]


def shows(text, value):
    """Whether the text is the value, correctly rounded to as many decimals as it has."""
    if text.startswith("<"):
        return value < float(text[1:])
    if text == "–":
        return np.isnan(value)
    digits = text.replace("−", "-").replace(",", "").removesuffix("%")
    value *= 100 if text.endswith("%") else 1
    return abs(float(digits) - value) <= 0.5001 * 10 ** -len(digits.partition(".")[2])


def assert_result(texts, row):
    difference, interval, effect, p = texts
    printed = difference, *interval.split(" to "), effect, p
    values = row.difference, row.low, row.high, row.effect_size, row.p
    assert all(map(shows, printed, values)), (printed, values)


def said(pattern, text):
    return [
        int(n.replace(",", "")) for n in re.search(pattern.replace("#", r"([\d,]+)"), text).groups()
    ]


@pytest.mark.parametrize(
    "options",
    [
        "--by kind",
        "--by kind --reference surprised --scale speaker --points 20",
        "--by kind --item word --center none",
        "--by kind --landmarks peak --where word<3",
        "--by kind --by word --center contour",
        "--by side --center none",
        "--by kind --where speaker=='s1'",
    ],
)
def test_the_numbers_of_a_comparison(tmp_path, no_figures, options):
    assert command("compare", write_study(tmp_path), *options.split(), "-o", tmp_path) == 0
    page = (tmp_path / "report.html").read_text("utf-8")
    text, tokens = text_of(page), read_csv(tmp_path / "tokens.csv")
    differences, stretches = (read_csv(tmp_path / f"{n}.csv") for n in ("differences", "stretches"))
    last = differences["point"].max()
    for printed, row in zip(cells(page, "stretches"), stretches.itertuples(), strict=True):
        pair = differences[(differences["a"] == row.a) & (differences["b"] == row.b)]
        inside = pair[pair["point"].between(row.first, row.last)]
        assert (
            row.p == inside["p"].min() and abs(row.difference) == inside["difference"].abs().max()
        )
        assert printed[0] == f"{row.a} − {row.b}" and shows(printed[2], row.peak / last)
        ends = re.findall(r"\d+%", printed[1])
        assert shows(ends[0], row.first / last) and shows(ends[-1], row.last / last)
        assert_result(printed[3:], row)
    assert (stretches["last"] - stretches["first"] + 1).sum() == (differences["p"] < 0.05).sum()
    for kind in "component", "feature":
        found = read_csv(tmp_path / f"{kind}_differences.csv").query("p < 0.05")
        rows = {(getattr(r, kind), f"{r.a} − {r.b}"): r for r in found.itertuples()}
        for name, pair, *numbers in cells(page, f"{kind}s"):
            assert_result(numbers, rows.pop((name.split()[0], pair)))
        assert not rows
    by = re.findall(r"--by (\w+)", options)
    effects = read_csv(tmp_path / "effect_stretches.csv").itertuples() if by[1:] else []
    for (*_, size, band, p), row in zip(cells(page, "effect_stretches"), effects, strict=True):
        assert all(
            map(shows, [size, *band.split(" to "), p], [row.estimate, row.low, row.high, row.p])
        )
    tokens["condition"] = tokens[by].astype(str).agg(" / ".join, axis=1)
    used = tokens[tokens["status"] == "ok"]
    for name, *numbers in cells(page, "counts"):
        own = used[used["condition"] == name]
        counts = [len(own), *[own["speaker"].nunique()] * (used["speaker"].nunique() > 1)]
        counts += [own["word"].nunique()] * ("--item" in options) + [own["doubtful"].sum()]
        assert list(map(int, numbers)) == [*counts, (tokens["condition"] == name).sum() - len(own)]
    assert len(cells(page, "counts")) == used["condition"].nunique()
    lowest = differences.groupby(["a", "b"])["p"].min().dropna()
    if 0 < (lowest < 0.05).sum() < len(lowest):
        assert said("Of the # pairs of conditions tested, #", text) == [
            len(lowest),
            sum(lowest < 0.05),
        ]
    n_compared = len({level for pair in lowest.index for level in pair}) - (
        "--reference" in options
    )
    assert said("At each point, # condition", text) == [n_compared]
    assert len(lowest) == 1 or said("for the # pairs by Bonferroni", text) == [len(lowest)]
    assert said("we read # segments .* by # speaker", text) == [
        len(tokens),
        tokens["speaker"].nunique(),
    ]
    assert said("resampled to # points", text) == [last + 1]
    assert ("relative to 100 Hz" in text) == ("--center none" in options)
    if "--landmarks" in options:
        assert said("That left # of the # speakers, as no segment of 's7'", text) == [7, 8]
        assert said("like these #", text) == [used["speaker"].nunique()]
    if "side" in by:
        assert "Not tested, for lack of speakers: alone − even; alone − odd." in text


@pytest.mark.parametrize(
    ("options", "scaled"),
    [
        ("--k 4 --encoder dct --center speaker", False),
        ("--k 40 --encoder none --center none", True),
        ("--k 3 --encoder pca --landmarks peak --scale speaker --where word>0", False),
    ],
)
def test_the_numbers_of_the_templates(tmp_path, no_figures, options, scaled):
    source = write_study(tmp_path, scaled=scaled)
    assert command("templates", source, *options.split(), "--method", "kmeans", "-o", tmp_path) == 0
    page = (tmp_path / "report.html").read_text("utf-8")
    text, templates = text_of(page), read_csv(tmp_path / "templates.csv")
    segments, counts = read_csv(tmp_path / "segments.csv"), read_csv(tmp_path / "counts.csv")
    used = segments[segments["status"] == "ok"]
    cards = re.findall(
        r"(?s)<h3>([^<]*)</h3>\s*</header>.*?<b>(\d+%)</b>, (\d+) .*?for (\d+) ms", page
    )
    for (name, share, count, ms), row in zip(cards, templates.itertuples(), strict=True):
        assert (name, int(count)) == (row.name, (used["template"] == row.template).sum())
        assert shows(share, int(count) / len(used)) and shows(ms, 1000 * row.duration)
    assert said("templates#\\s+contours#", text) == [len(templates), len(used)]
    assert said("we read # segments", text) == [len(segments)]
    assert said("grouped into # templates", text) == [len(templates)]
    if n_codes := used.filter(like="code").shape[1]:
        assert said("reduced to # numbers", text) == [n_codes]
    if len(templates) < 8:
        shown = re.findall(r"<td[^>]*>(\d+) <small>(.*?)</small>", page)
        counts = counts[counts["column"].isin(re.findall(r"<h3>(\w+) <small>link", page))]
        assert sorted(int(count) for count, _ in shown) == sorted(counts["count"])
        residuals = sorted(float(residual) for _, residual in shown)
        np.testing.assert_allclose(residuals, sorted(counts["residual"].fillna(0)), atol=0.051)
    assert "100 Hz" not in text and ("in semitones" in text) != scaled
    assert "Using sklearn-prosody 0" in text and "Pedregosa, F." in text
    assert ("That left 7 of the 8 speakers" in text) == ("--landmarks" in options)


@pytest.mark.parametrize(
    ("p", "text"),
    [(0.00597, "= 0.006"), (0.0497, "= 0.0497"), (0.049996, "= 0.049996"), (0.0009, "< 0.001")],
)
def test_a_p_is_rounded_and_stays_a_finding(p, text):
    assert p_text(p) == text


def test_a_condition_with_one_speaker_is_not_tested(tmp_path, no_figures):
    options = "--by", "side", "--where", "side != 'even'"
    assert command("compare", write_study(tmp_path), *options, "-o", tmp_path) == 0
    text = text_of((tmp_path / "report.html").read_text("utf-8"))
    assert text.count("Not tested") == 4 and "found to differ" not in text


def test_figures_hold_every_condition_and_every_pair_that_differs(tmp_path):
    levels = [f"c{n:02}" for n in range(30)]
    source = write_study(tmp_path, levels)
    assert command("compare", source, "--by", "kind", "--reference", "c15", "-o", tmp_path) == 0
    for name in "means", "differences", "speakers", "scores":
        drawn = (tmp_path / f"figures/{name}.svg").read_text("utf-8")
        assert set(re.findall(r"\bc\d\d(?=<| −)", drawn)) == set(levels)


def test_names_stay_whole_on_a_phone_and_on_paper(tmp_path, no_figures, open_page):
    names = [f"{word} with an incredulous reading of the sentence" for word in WORDS]
    source = write_study(tmp_path, names)
    assert command("compare", source, "--by", "kind", "-o", tmp_path / "a") == 0
    assert (
        command("templates", source, "--seeds", "kind", "--encoder", "none", "-o", tmp_path / "b")
        == 0
    )
    for folder in "ab":
        page = open_page(tmp_path / folder / "report.html", 375)
        for shown in page, as_printed(open_page(tmp_path / folder / "report.html")):
            assert not broken_words(shown)
            assert set(clipped(shown)) <= {"IMG: "}  # these figures are blank
        tables = " ".join(page.locator("table").all_text_contents())
        assert "…" not in tables and all(name in tables for name in names)
