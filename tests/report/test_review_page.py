"""review.html in a real browser, and the run that applies its download."""

import base64
import html
import io
import json
import re

import numpy as np
import pandas as pd
import pytest
import soundfile
from browser import as_printed, clipped, download
from helpers import command, read_csv, sawtooth

import sklearn_prosody as sp
from sklearn_prosody.report.review import page as review
from sklearn_prosody.report.review.page import disagreeing, margins

pytestmark = pytest.mark.usefixtures("no_figures")

MARKUP = '</script><img src=x onerror="alert(1)">'
SHAPES = {"=rise": lambda t: 3 * t, MARKUP: lambda t: -3 * t, "H, 高": lambda t: 3 + 0 * t}
MISLABELLED, HALVED = 4, 7


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """Thirty tokens of three tones. One has a wrong label, and one lies an octave too low."""
    folder, rng, rows = tmp_path_factory.mktemp("review"), np.random.default_rng(0), []
    for speaker, usual in ("ann", 220), ("<b>bob", 180):
        parts, name = [], f"{usual} & 'co'.wav"
        for i, (tone, shape) in enumerate([*SHAPES.items()] * 5):
            base = usual * 2 ** (rng.normal(0, 0.02) - (len(rows) == HALVED))
            parts += [sawtooth(lambda t, b=base, s=shape: b * 2 ** (s(t / 0.15 - 1) / 12), 0.3)]
            parts += [np.zeros(1600)]
            tone = "=rise" if len(rows) == MISLABELLED else tone
            rows.append((name, round(0.4 * i, 1), round(0.4 * i + 0.3, 1), speaker, tone, MARKUP))
        soundfile.write(folder / name, np.concatenate(parts), 16000)
    table = pd.DataFrame(rows, columns=["audio", "start", "end", "speaker", "tone", "label"])
    table.to_csv(folder / "tokens.csv", index=False)
    return folder / "tokens.csv"


def run(source, output, *options):
    fit = "--k", 3, "--encoder", "dct", "--center", "contour", "--method", "kmeans", "-j", 1
    assert command("templates", source, "-o", output, *fit, *options) == 0
    return read_csv(output / "segments.csv")


def data_of(output):
    page = (output / "review.html").read_text("utf-8")
    return json.loads(re.search(r'type="application/json">(.*?)</script>', page)[1])


def choose(page, row):
    name = f"{row['recording']}, {row['start']:.2f} s"
    page.locator("#list button").filter(has_text=name).click()
    assert page.inner_text("#name") == name


def test_three_corrections_change_exactly_three_tokens(source, tmp_path, open_page):
    output = tmp_path / "out"
    before = run(source, output)
    page = open_page(output / "review.html")
    assert "All 30 tokens are here" in page.inner_text("#scope")
    assert page.locator("#list li").count() == 30
    tokens = data_of(output)["tokens"]
    listed = [tokens[i]["margin"] for i in data_of(output)["views"][0]["tokens"]]
    assert listed == sorted(listed)
    other = (before["template"][20] + 1) % 3
    for row, keys in (HALVED, "u"), (20, str(other)), (11, "x"), (0, "k"), (1, "xz"):
        choose(page, before.iloc[row])
        page.keyboard.type(keys)
    page.reload()
    assert page.inner_text("#tally").startswith("4 checked, 3 corrected")
    corrections = download(page, tmp_path / "corrections.csv")

    after = run(source, output, "--corrections", corrections)
    differs = (after[before.columns].ne(before) & before.notna()).any(axis=1)
    assert differs[differs].index.tolist() == [HALVED, 11, 20]
    assert after["f0"][HALVED] == pytest.approx(2 * before["f0"][HALVED], abs=0.02)
    assert (after["status"][11], after["template"][11]) == ("excluded", -1)
    assert after["template"][20] == other
    report = html.unescape((output / "report.html").read_text("utf-8"))
    assert "review of 4 segments, we excluded 1, relabelled 1, and shifted the F0 of 1" in report

    assert "A contour was made for 29 segments" in report
    assert "too little voicing" not in report

    names = {}
    exec(re.search(r'(?s)<pre id="python">(.*?)</pre>', report)[1], names)
    assert names["labelled"]["template"].tolist() == after["template"].drop(11).tolist()
    contours = pd.DataFrame(names["model"][:2].transform(names["segments"]))
    means = contours.groupby(names["labelled"]["template"].to_numpy()).mean()
    np.testing.assert_allclose(
        read_csv(output / "templates.csv").filter(like="point"), means, atol=1e-3
    )
    labels = tmp_path / "labels"
    assert (
        command("label", output / "model.npz", source, "-o", labels, "--corrections", corrections)
        == 0
    )
    pd.testing.assert_frame_equal(read_csv(labels / "segments.csv"), after)

    page.reload()  # the new page holds what was applied, once
    assert page.inner_text("#tally") == "4 checked, 3 corrected; 0 not yet applied"
    again = download(page, tmp_path / "again.csv")
    assert sorted(again.read_bytes().splitlines()) == sorted(corrections.read_bytes().splitlines())
    assert not page.problems


@pytest.fixture(scope="module")
def output(source):
    run(source, source.parent / "out", "--review-by", "tone")
    return source.parent / "out"


def test_a_label_and_a_stretch_are_corrected(source, output, tmp_path, open_page):
    page, segments = open_page(output / "review.html"), sp.read_corpus(source)
    page.select_option("#view", label="Template disagrees with tone (1)")
    assert page.inner_text("#name").endswith(f"{segments['start'][MISLABELLED]:.2f} s")
    page.keyboard.press("l")
    page.keyboard.type('=a "b", x\n')
    box = page.locator("#signal").bounding_box()
    page.mouse.move(box["x"] + (box["width"] + 38) / 2, box["y"] + 200)  # the token's middle
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] - 20, box["y"] + 200)
    page.mouse.up()
    page.keyboard.press("d")
    segments = sp.SwipePitch().fit_transform(segments)
    corrections = download(page, tmp_path / "corrections.csv")
    assert "'=a" in corrections.read_text("utf-8")
    row = sp.apply_corrections(segments, corrections).iloc[MISLABELLED]
    assert row["tone"] == '=a "b", x'
    moved = row["pitch"].times[row["pitch"].f0 < 0.6 * segments["pitch"][MISLABELLED].f0]
    assert [moved.min(), moved.max()] == pytest.approx([1.75, 1.9], abs=0.02)
    assert not page.problems


def test_the_sound_and_its_spectrogram_are_the_tokens(output, open_page):
    page = open_page(output / "review.html")
    choose(page, row := read_csv(output / "segments.csv").iloc[2])
    page.wait_for_function("player.duration > 0", polling=50)
    sound = base64.b64decode(page.evaluate("player.src").partition(",")[2])
    samples, rate = soundfile.read(io.BytesIO(sound))
    assert len(samples) / rate == pytest.approx(0.3, abs=0.001)
    assert np.nanmedian(sp.track_pitch(samples, rate).f0) == pytest.approx(row["f0"], rel=0.01)
    top, ink = page.evaluate("""() => {
      const [top, picture] = Object.entries(pictures).find(([name]) => name != "wide");
      return [+top, [...picture.getContext("2d").getImageData(200, 0, 1, picture.height).data]];
    }""")
    darkness = np.array(ink[3::4])[::-1]
    assert (darkness.argmax() + 0.5) / len(darkness) * top == pytest.approx(row["f0"], rel=0.03)


def test_text_stays_text_and_nothing_is_cut_off(output, open_page):
    page = open_page(output / "review.html", width=375)
    assert MARKUP in page.inner_text("#about")
    assert MARKUP in page.locator("#levels option").evaluate_all("all => all.map(o => o.value)")
    assert not page.locator("img, b").count()
    assert not clipped(page)
    assert not clipped(as_printed(page))
    assert not page.problems


def test_a_large_table_of_f0_is_reviewed_in_rounds(tmp_path, monkeypatch, open_page):
    monkeypatch.setattr(review, "DATA_BYTES", 25_000)
    values = 150 * 2 ** np.random.default_rng(0).normal(0, 0.2, (60, 5))
    table = pd.DataFrame(values.round(1), columns=[f"f0_{i}" for i in range(1, 6)])
    table.to_csv(tmp_path / "f0.csv", index=False)
    run(tmp_path / "f0.csv", tmp_path / "a")
    page, first = open_page(tmp_path / "a" / "review.html"), data_of(tmp_path / "a")["tokens"]
    assert f"and leaves out {60 - len(first)}" in page.inner_text("#scope")
    row = int(page.inner_text("#name").removeprefix("Contour ")) - 1
    page.keyboard.type("x" + "k" * (len(first) - 1))
    corrections = download(page, tmp_path / "corrections.csv")
    table[::-1].to_csv(tmp_path / "f0.csv", index=False)  # no column names a token
    after = run(tmp_path / "f0.csv", tmp_path / "b", "--corrections", corrections, "--refit")
    assert after.index[after["status"] == "excluded"].tolist() == [59 - row]
    second = data_of(tmp_path / "b")
    again = {t["key"][2] for t in first} & {t["key"][2] for t in second["tokens"]}
    assert again == {first[0]["key"][2]}  # only the corrected one, so that it can be undone
    assert len(second["applied"]) == len(first)
    assert not page.problems


def test_thirty_long_tokens_fit_and_the_page_stays_small(tmp_path):
    samples = sawtooth(lambda time: 150 + 30 * np.sin(time), 30, 8000)
    soundfile.write(tmp_path / "a.wav", samples, 8000)
    starts = np.arange(60) / 12
    table = pd.DataFrame({"audio": "a.wav", "start": starts, "end": starts + 25})
    table.assign(label="高" * 50_000).to_csv(tmp_path / "a.csv", index=False)
    run(tmp_path / "a.csv", tmp_path / "out")
    tokens = data_of(tmp_path / "out")["tokens"]
    assert 30 <= len(tokens) < 60
    assert all(token["sound"] and token["isCut"] for token in tokens)
    assert (tmp_path / "out" / "review.html").stat().st_size < 20e6


def test_a_token_with_no_times_cannot_exclude_its_recording(source, tmp_path, open_page):
    table = pd.read_csv(source)
    table.loc[3, ["start", "end"]] = np.nan
    table.to_csv(source.parent / "untimed.csv", index=False)
    run(source.parent / "untimed.csv", tmp_path)
    page = open_page(tmp_path / "review.html")
    page.select_option("#view", label="No contour (1)")
    page.keyboard.type("xkla\n")
    assert page.inner_text("#tally").startswith("0 checked")
    assert not page.problems


def test_margins_and_disagreement():
    contours, labels = np.array([[0.0], [1], [3], [np.nan]]), np.array([0, 0, 0, -1])
    np.testing.assert_allclose(
        margins(contours, np.array([[0.0], [2]]), labels), [1, 0, -0.5, np.nan]
    )
    # Two labels share template 0, and label c has two templates. Only the last pair is odd.
    labelled = pd.DataFrame({"template": [0, 0, 0, 0, 0, 1, 1, 2, 2, 2, -1, 1, 1]})
    found = disagreeing(pd.Series([*"aaabbccccca", None, "a"]), labelled, is_seeds=False)
    assert np.flatnonzero(found).tolist() == [12]


def test_the_page_opens_on_what_is_unchecked_and_explains_a_doubt(
    source, output, tmp_path, open_page
):
    page, before = open_page(output / "review.html"), read_csv(output / "segments.csv")
    choose(page, before.iloc[HALVED])
    assert "doubtful: octave, as its pitch seems to be an octave off" in page.inner_text("#result")
    page.keyboard.type("uk")
    run(source, tmp_path, "--corrections", download(page, tmp_path / "c.csv"))
    page = open_page(tmp_path / "review.html")
    assert page.inner_text("#view option:checked").startswith("Not yet checked")
    assert page.locator("#list li").count() == 29 and not any(
        page.locator("#list .choice").all_inner_texts()
    )


def test_a_clip_can_be_stopped(output, open_page):
    page = open_page(output / "review.html")
    page.evaluate("player.loop = true")
    for stop in "c", "Escape":
        page.keyboard.press("c")
        assert page.locator(".playing").count() == 1
        page.keyboard.press(stop)
        assert page.evaluate("player.paused") and not page.locator(".playing").count()


def test_keys_correct_only_when_they_are_meant_to(output, open_page):
    page = open_page(output / "review.html")
    page.focus("#view")
    page.keyboard.type("Doubtful", delay=20)
    assert page.inner_text("#view option:checked").startswith("Doubtful")
    assert page.inner_text("#tally").startswith("0 checked")
    page.keyboard.type("\nx")
    assert page.inner_text("#tally").startswith("1 checked")
    page.evaluate("() => { window.n = 0; URL.createObjectURL = () => (n++, 'data:,') }")
    page.focus("#download")
    page.keyboard.type("\n  ")
    assert page.evaluate("n") == 1


def test_a_label_and_then_a_click_on_a_template_both_count(output, open_page):
    page, row = open_page(output / "review.html"), read_csv(output / "segments.csv").iloc[0]
    choose(page, row)
    page.keyboard.type("lnew")
    page.locator("#templates button svg").nth((row["template"] + 1) % 3).click(force=True, delay=50)
    choose(page, row)
    assert re.fullmatch("tone → new; template → .+", page.inner_text("#choice"))


def test_no_page_has_sound_or_its_controls_if_so_asked(source, output, tmp_path, open_page):
    run(source, tmp_path, "--no-sound")
    given = "--by", "tone", "--no-features", "-j", 1
    for name, options in ("with", ()), ("without", ["--no-sound"]):
        assert command("compare", source, *given, *options, "-o", tmp_path / name) == 0
    for path in output / "review.html", output / "report.html", tmp_path / "with/report.html":
        assert "holds excerpts of the speakers' voices" in path.read_text("utf-8")
    for path in *tmp_path.glob("*.html"), tmp_path / "without/report.html":
        assert not re.search('data-sound="|"sound":|holds excerpts', path.read_text("utf-8"))
    page = open_page(tmp_path / "review.html")
    assert not re.search("Play|context|Hum", page.inner_text("body"))
    page.keyboard.type(" chk")
    assert page.inner_text("#tally").startswith("1 checked") and not page.problems
