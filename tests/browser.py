"""Pages in a real browser."""

import importlib.util
import shutil
from contextlib import contextmanager
from pathlib import Path

from helpers import need

PAPER_WIDTH = 718  # of A4 inside margins of 10 mm, in pixels
# The text of each element that runs off the page, or that hides a part of what it holds.
CLIPPED = """() => [...document.querySelectorAll("body *:not(svg *)")].filter(element => {
  const box = element.getBoundingClientRect();
  const hides = getComputedStyle(element).overflowX != "visible"
    && element.scrollWidth > element.clientWidth + 1 && !element.matches("input, select, svg");
  return box.width && (hides || box.right > document.documentElement.clientWidth + 1);
}).map(element => `${element.tagName}: ${element.textContent.trim().slice(0, 60)}`)"""
# The words of the tables that do not stand on one line.
BROKEN = """() => [...document.querySelectorAll("th, td")].flatMap(cell => {
  const texts = document.createTreeWalker(cell, NodeFilter.SHOW_TEXT), broken = [];
  for (let text; (text = texts.nextNode()); ) {
    for (const word of text.data.matchAll(/[\\p{L}\\d]+/gu)) {
      const range = new Range();
      range.setStart(text, word.index);
      range.setEnd(text, word.index + word[0].length);
      if (new Set([...range.getClientRects()].map(box => box.top)).size > 1) broken.push(word[0]);
    }
  }
  return broken;
})"""

PROGRAMS = {"chromium": ("chromium", "chromium-browser"), "firefox": ("firefox-esr", "firefox")}
# Firefox tells Playwright of no download, so the file is taken where the page hands it over.
SAVED = """async () => {
  const make = URL.createObjectURL;
  const file = new Promise(found => (URL.createObjectURL = blob => (found(blob), make(blob))));
  document.getElementById("download").click();
  URL.createObjectURL = make;
  return [...new Uint8Array(await (await file).arrayBuffer())];
}"""


@contextmanager
def pages_in(name):
    """Lend a function that opens a file, with storage of its own unless it is ``beside`` a page.

    A page's ``problems`` are its script errors, its console's errors and its requests for anything
    but itself.
    """
    program = next(filter(None, map(shutil.which, PROGRAMS[name])), None)
    need(program and importlib.util.find_spec("playwright"), f"{name} and Playwright")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        is_firefox = name == "firefox"
        channel = "moz-firefox" if is_firefox else None  # the ordinary build, not Playwright's
        browser = getattr(playwright, name).launch(executable_path=program, channel=channel)

        def open_page(path, width=1200, beside=None):
            size = {"width": width, "height": 900}
            context = beside.context if beside else browser.new_context(viewport=size, offline=True)
            page, address, problems = context.new_page(), Path(path).resolve().as_uri(), []
            own = address, "data:", "blob:"
            page.problems, page.is_firefox = problems, is_firefox
            page.on("pageerror", lambda error: problems.append(str(error)))
            page.on("console", lambda line: line.type == "error" and problems.append(line.text))
            page.on("request", lambda sent: sent.url.startswith(own) or problems.append(sent.url))
            page.goto(address)
            return page

        yield open_page
        browser.close()


def download(page, path):
    if page.is_firefox:
        path.write_bytes(bytes(page.evaluate(SAVED)))
    else:
        with page.expect_download() as started:
            page.click("#download")
        started.value.save_as(path)
    return path


def broken_words(page):
    return page.evaluate(BROKEN)


def clipped(page):
    return page.evaluate(CLIPPED)


def as_printed(page):
    page.set_viewport_size({"width": PAPER_WIDTH, "height": 1000})
    page.emulate_media(media="print")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    return page
