"""Run the commands of docs/tutorial.md, and put their pictures in docs/images.

It needs Playwright and Chromium.
"""

import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

DOCS = Path(__file__).parents[1] / "docs"
WIDTH, HEIGHT = 1000, 760
# Each picture's page, and the element of it that is shown.
SCREENSHOTS = {
    "templates": ("results/figures/templates.svg", "svg"),
    "valleys": ("results/figures/valleys.svg", "svg"),
    "review": ("results/review.html", "body"),
    "means": ("comparison/figures/means.svg", "svg"),
    "differences": ("comparison/figures/differences.svg", "svg"),
}


def run_commands(folder: Path) -> None:
    page = (DOCS / "tutorial.md").read_text("utf-8")
    for line in re.findall(r"(?m)^\$ sklearn-prosody (.*)", page):
        command = [sys.executable, "-m", "sklearn_prosody", *shlex.split(line)]
        subprocess.run(command, cwd=folder, check=True)


def take_screenshots(folder: Path) -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": WIDTH, "height": HEIGHT}, device_scale_factor=2)
        for name, (path, element) in SCREENSHOTS.items():
            page.goto((folder / path).as_uri(), wait_until="networkidle")
            page.locator(element).first.screenshot(path=folder / f"{name}.png")
        browser.close()


def keep_pictures(folder: Path) -> None:
    """Fewer pixels and colours keep the repository small."""
    for name in "recording", *SCREENSHOTS:
        picture = Image.open(folder / f"{name}.png").convert("RGB")
        picture.thumbnail((WIDTH, 2 * WIDTH), Image.Resampling.LANCZOS)
        small = picture.quantize(method=Image.Quantize.FASTOCTREE)
        small.save(DOCS / "images" / f"tutorial-{name}.png", optimize=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for step in run_commands, take_screenshots, keep_pictures:
            step(Path(scratch))
