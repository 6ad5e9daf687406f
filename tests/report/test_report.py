"""report.html in a real browser."""

import base64
import io
import json
import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
import soundfile
from browser import as_printed, clipped
from helpers import command, read_csv, write_tone

import sklearn_prosody as sp

STEM = "session_" * 8 + "take{}_" + "final_" * 12
PERSON = "a participant of the second wave, number {}, recorded in the quiet room"


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    """Long names that differ only in the middle, tones named by numbers, and some octave jumps."""
    folder, random, rows = tmp_path_factory.mktemp("awkward"), np.random.default_rng(0), []
    for row in range(90):
        f0 = 150 * 2 ** (np.linspace(-0.2, 0.2, 30) * (row % 3 - 1) + random.normal(0, 0.004, 30))
        f0[20:] *= 2 if row > 86 else 1
        token = {"recording": STEM.format(row), "speaker": PERSON.format(row % 2), "item": row % 45}
        token |= {"start": row, "end": row + 0.3, "tone": row % 3 + 1 if row < 9 else None}
        rows.append(token | {"lab": "A"} | {f"f0_{i + 1}": hz for i, hz in enumerate(f0)})
    pd.DataFrame(rows).to_csv(folder / "f0.csv", index=False)
    options = "--seeds", "tone", "--encoder", "none", "--rename", "tone 3=Rising"
    assert command("templates", folder / "f0.csv", *options, "-o", folder / "out") == 0
    return folder / "out"


@pytest.fixture(scope="module")
def awkward_page(awkward, open_page):
    """Shared by the tests that only read it."""
    return open_page(awkward / "report.html")


def svg_of(image):
    source = image.evaluate("image => image.currentSrc")
    return ElementTree.fromstring(base64.b64decode(source.partition(",")[2]))


def sounds(output, kind):
    found = re.findall(
        rf'class="{kind}" data-sound="[^,]*,([^"]*)"', (output / "report.html").read_text("utf-8")
    )
    return [soundfile.read(io.BytesIO(base64.b64decode(sound))) for sound in found]


@pytest.mark.parametrize("width", [1200, 375])
def test_the_page_works_offline(fitted, open_page, width):
    page = open_page(fitted / "report.html", width)
    names = read_csv(fitted / "templates.csv")["name"].tolist()
    assert page.locator(".card h3").all_inner_texts() == names
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 5
    assert page.locator("button").count() >= 20
    assert page.evaluate(
        """[...document.querySelectorAll("button")].every(button =>
          (button.click(), player.src == button.dataset.sound))"""
    )
    page.locator(".hum").first.click()
    page.wait_for_function("() => player.duration > 0.3")
    assert (page.problems, clipped(page)) == ([], [])


def test_users_text_stays_text(hostile, open_page):
    page = open_page(hostile / "report.html")
    assert not page.evaluate("'hacked' in window")
    for text in (
        "<script>hacked=1</script>",
        "<img src=x onerror=hacked=1>",
        "</pre><b id=hacked>s01",
    ):
        assert text in page.inner_text("body")
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")


@pytest.mark.parametrize("width", [375, 1200])
def test_long_names_show_where_they_differ(awkward_page, width):
    (page := awkward_page).set_viewport_size({"width": width, "height": 900})
    shown = page.locator(".card .examples li").all_inner_texts()
    assert len(shown) == 12
    for text in shown:
        assert f"take{re.search(r'([0-9]+).00–', text)[1]}_" in text
    speakers = page.locator(".tables section").first.locator("tbody th").all_inner_texts()
    assert [re.search(r"\d", name)[0] for name in speakers] == ["0", "1"]
    assert not clipped(page)


def test_nothing_is_clipped_in_print(awkward, open_page):
    page = as_printed(open_page(awkward / "report.html"))
    assert max(map(len, page.inner_text("#python").splitlines())) > 100
    assert not clipped(page)


def test_a_phone_shows_every_column_under_its_heading(fitted, open_page):
    page = open_page(fitted / "report.html", 375)
    cells = page.locator(".tables tbody tr").first.locator("td")
    headings = cells.evaluate_all("all => all.map(td => getComputedStyle(td, '::before').content)")
    names = ["Contours", *read_csv(fitted / "templates.csv")["name"]]
    # Firefox does not work out the value of a style.
    quoted = [f'"{name}"' for name in names]
    assert headings == (["attr(data-heading)"] * len(names) if page.is_firefox else quoted)
    assert cells.evaluate_all("all => all.map(td => td.dataset.heading)") == names
    assert page.locator("td").evaluate_all(
        "all => all.every(td => td.getBoundingClientRect().right <= 375)"
    )
    page.set_viewport_size({"width": 1200, "height": 900})
    page.locator(".tables thead").first.wait_for(state="visible")


def test_legends_can_be_read_on_a_phone(fitted, open_page):
    images = open_page(fitted / "report.html", 375).locator("img").all()
    for image in images:
        svg = svg_of(image)
        scale = image.bounding_box()["width"] / float(svg.get("viewBox").split()[2])
        texts = svg.findall(".//{*}text")
        sizes = [float(re.search(r"([\d.]+)px", text.get("style"))[1]) for text in texts]
        assert np.median(sizes) * scale > 11
        assert min(sizes) * scale > 9.5
    legend = " ".join(svg_of(images[0]).itertext())
    assert all(name in legend for name in read_csv(fitted / "templates.csv")["name"])


def test_a_doubtful_contour_shows_its_template_and_its_end(awkward, awkward_page):
    items = awkward_page.locator("ul.wide li").all()
    rows = read_csv(awkward / "segments.csv").query("doubtful")
    templates = read_csv(awkward / "templates.csv").filter(like="point").to_numpy()
    assert len(items) == len(rows) == 3
    for row in rows.itertuples():
        (item,) = [i for i in items if f"{row.start:.2f}–{row.end:.2f} s" in i.inner_text()]
        assert f"template {row.template}, " in item.inner_text()
        template, own = (
            np.array([point.split(",") for point in line.get_attribute("points").split()], float)
            for line in item.locator("polyline").all()
        )
        assert np.corrcoef(template[:, 1], templates[row.template])[0, 1] < -0.99
        assert own[-1, 0] == 200
        assert 0 < own[:, 1].min() < own[:, 1].max() < 100


def test_columns_with_no_table_are_named(awkward_page):
    text = awkward_page.inner_text("#uncounted")
    assert "item (45 values)" in text
    assert "only one value, or none: lab." in text


def test_templates_are_headed_by_names(awkward_page):
    page, names = awkward_page, ["tone 1", "tone 2", "Rising"]
    assert page.locator(".card h3").all_inner_texts() == names
    assert page.locator(".tables thead").first.locator("th").all_inner_texts()[2:] == names
    legend = " ".join(svg_of(page.locator("img").first).itertext())
    assert all(f"{name} (" in legend for name in names)


def test_each_button_has_a_name_of_its_own(fitted, open_page):
    page = open_page(fitted / "report.html")
    for row in read_csv(fitted / "templates.csv").itertuples():
        name = f"hum template {row.template}, {row.name}"
        assert page.get_by_role("button", name=name, exact=True).count() == 1
    names = page.locator("button").evaluate_all("all => all.map(button => button.ariaLabel)")
    assert len(set(names)) == len(names)


def test_a_hum_has_its_templates_shape(fitted):
    templates = read_csv(fitted / "templates.csv").filter(like="point").to_numpy()
    for sound, template in zip(sounds(fitted, "hum"), templates, strict=True):
        heard = np.log2(sp.track_pitch(*sound).f0) * 12
        expected = np.interp(np.linspace(0, 49, len(heard)), range(50), template)
        assert np.nanstd(heard - expected) < 0.25


def test_clusters_that_are_speakers_are_flagged(corpus_folder, tmp_path, capsys, no_figures):
    options = ("--speaker", "folder", "--center", "none", "--k", "3", "--encoder", "none")
    assert command("templates", corpus_folder, *options, "-o", tmp_path) == 0
    assert "mostly separate speakers" in capsys.readouterr().out
    assert 'class="flag"' in (tmp_path / "report.html").read_text("utf-8")


def test_a_large_run_stays_small_and_says_what_it_leaves_out(tmp_path, open_page):
    random = np.random.default_rng(0)
    write_tone(tmp_path / "a.wav", 12, lambda time: 200 + 50 * np.sin(time**1.5))
    starts = random.uniform(0, 7, 600)
    table = pd.DataFrame(
        {"audio": "a.wav", "start": starts, "end": starts + 5, "label": "x" * 30_000}
    )
    columns = {f"column{i}": random.integers(0, 24, 600) for i in range(10)}
    table.assign(speaker=range(600), **columns).to_csv(tmp_path / "t.csv", index=False)
    fit = "--k", 60, "--encoder", "dct", "--method", "kmeans", "-j", 1
    assert command("templates", tmp_path / "t.csv", *fit, "-o", tmp_path / "out") == 0
    assert 5e6 < (tmp_path / "out" / "report.html").stat().st_size < 12e6
    page = as_printed(open_page(tmp_path / "out" / "report.html"))
    text = page.inner_text("body")
    for said in (
        "36 of the 60 templates",
        "have no sound",
        "first 3 seconds",
        "560 more",
        "column9.",
    ):
        assert said in text
    assert not clipped(page)


@pytest.mark.parametrize(("seconds", "at"), [(6, 4.3), (40, 31.0)])
def test_the_clip_of_a_doubt_holds_the_doubt(tmp_path, no_figures, seconds, at):
    for n in range(3):
        write_tone(tmp_path / f"{n}.wav", seconds, lambda t, n=n: 140 + n * t / 4 + 5 * np.sin(t))
    times = np.arange(200 * seconds) / 200
    leap = sp.PitchTrack(times, 140 + 5 * np.sin(times) + 70 * (times > at))
    sp.write_pitch_tier(leap, tmp_path / "3.PitchTier")
    write_tone(tmp_path / "3.wav", seconds, lambda t: np.interp(t, times, leap.f0))
    options = "--unit", "file", "--k", 2, "--encoder", "none", "-j", 1
    assert command("templates", tmp_path, *options, "-o", tmp_path / "out") == 0
    assert read_csv(tmp_path / "out/segments.csv")["doubt"].tolist()[3] == "jump"
    heard = sp.track_pitch(*sounds(tmp_path / "out", "play")[-1]).f0
    assert min((heard < 160).mean(), (heard > 190).mean()) > 0.2
    page = (tmp_path / "out/review.html").read_text("utf-8")
    tokens = json.loads(re.search(r'type="application/json">(.*?)</script>', page)[1])["tokens"]
    [(first, last)] = [token["shown"] for token in tokens if token["doubt"]]
    assert first + 1 < at < last - 1


def test_a_playing_clip_stops_at_its_button(fitted, open_page):
    page = open_page(fitted / "report.html")
    page.evaluate("player.loop = true")
    for is_paused in False, True:
        page.locator(".play").first.click()
        assert page.locator(".playing").count() == (not is_paused)
    assert page.evaluate("player.paused")
