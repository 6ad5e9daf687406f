"""report.html in a real browser."""

import base64
import html
import io
import json
import os
import re
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
import soundfile
from helpers import command, need, read_csv, write_tone

import sklearn_prosody as sp

# Runs in the page: presses every button, and leaves what it saw in the title.
PROBE = """<script>window.addEventListener("load", () => {
  const errors = [], played = [];
  window.onerror = message => errors.push(message);
  player.play = async () => played.push(player.src);
  const buttons = [...document.querySelectorAll("button")];
  buttons.forEach(button => button.click());
  // Waiting for decode() would race the browser's virtual clock.
  for (const image of document.images) if (!image.naturalWidth) errors.push(image.alt);
  document.title = JSON.stringify({
    errors,
    hacked: "hacked" in window,
    cards: [...document.querySelectorAll(".card h3")].map(title => title.textContent),
    allPlayed: buttons.every((button, i) => played[i] === button.dataset.sound),
    canPlay: player.canPlayType("audio/wav"),
    buttons: buttons.length,
    images: document.images.length,
    requests: performance.getEntriesByType("resource").length,
    overflow: document.documentElement.scrollWidth > window.innerWidth,
    text: document.body.innerText,
  });
})</script>"""


def in_browser(output, tmp_path, width=1200):
    browser = shutil.which("chromium") or shutil.which("chromium-browser")
    need(browser, "Chromium")
    page = tmp_path / "page.html"
    page.write_text(
        (output / "report.html").read_text("utf-8").replace("</body>", PROBE + "</body>"), "utf-8"
    )
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking".split()
    flags += "disable-component-update disable-sync dump-dom virtual-time-budget=20000".split()
    flags += [f"user-data-dir={tmp_path / 'profile'}", f"window-size={width},900"]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        flags.append("no-sandbox")
    done = subprocess.run(
        [browser, *(f"--{flag}" for flag in flags), page.as_uri()], capture_output=True, timeout=120
    )
    return json.loads(
        html.unescape(re.search(r"(?s)<title>(.*?)</title>", done.stdout.decode())[1])
    )


def sounds(output, kind):
    found = re.findall(
        rf'class="{kind}" data-sound="[^,]*,([^"]*)"', (output / "report.html").read_text("utf-8")
    )
    return [soundfile.read(io.BytesIO(base64.b64decode(sound))) for sound in found]


@pytest.mark.parametrize("width", [1200, 500])
def test_the_page_works_offline(fitted, tmp_path, width):
    seen = in_browser(fitted, tmp_path, width)
    assert seen["cards"] == read_csv(fitted / "templates.csv")["name"].tolist()
    assert (seen["errors"], seen["requests"], seen["images"], seen["overflow"]) == ([], 0, 5, False)
    assert seen["buttons"] >= 20
    assert seen["allPlayed"]
    assert seen["canPlay"]


def test_users_text_stays_text(hostile, tmp_path):
    seen = in_browser(hostile, tmp_path)
    assert not seen["hacked"]
    for text in (
        "<script>hacked=1</script>",
        "<img src=x onerror=hacked=1>",
        "</pre><b id=hacked>s01",
    ):
        assert text in seen["text"]


def test_a_hum_has_its_templates_shape(fitted):
    templates = read_csv(fitted / "templates.csv").filter(like="point").to_numpy()
    for sound, template in zip(sounds(fitted, "hum"), templates, strict=True):
        heard = np.log2(sp.track_pitch(*sound).f0) * 12
        expected = np.interp(np.linspace(0, 49, len(heard)), range(50), template)
        assert np.nanstd(heard - expected) < 0.25


def test_clusters_that_are_speakers_are_flagged(corpus_folder, tmp_path, capsys):
    options = ("--speaker", "folder", "--center", "none", "--k", "3", "--encoder", "none")
    assert command("templates", corpus_folder, *options, "-o", tmp_path) == 0
    assert "mostly separate speakers" in capsys.readouterr().out
    assert 'class="flag"' in (tmp_path / "report.html").read_text("utf-8")


def test_many_templates_speakers_and_long_segments_stay_under_10_mb(tmp_path):
    random = np.random.default_rng(0)
    write_tone(tmp_path / "a.wav", 12, lambda time: 200 + 50 * np.sin(time**1.5))
    starts = random.uniform(0, 7, 600)
    table = pd.DataFrame(
        {"audio": "a.wav", "start": starts, "end": starts + 5, "label": "x" * 30_000}
    )
    table.assign(speaker=range(600)).to_csv(tmp_path / "t.csv", index=False)
    assert (
        command(
            "templates", tmp_path / "t.csv", "--k", "60", "--encoder", "dct", "-o", tmp_path / "out"
        )
        == 0
    )
    assert 5e6 < (tmp_path / "out" / "report.html").stat().st_size < 10e6
