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


@contextmanager
def chromium_pages():
    """Lend a function that opens a file, each time with storage of its own.

    A page's ``problems`` are its script errors, its console's errors and its requests for anything
    but itself, none of which is let through.
    """
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    need(program and importlib.util.find_spec("playwright"), "Chromium and Playwright")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program)

        def open_page(path, width=1200):
            page = browser.new_context(
                viewport={"width": width, "height": 900}, offline=True
            ).new_page()
            address, problems = Path(path).resolve().as_uri(), []
            own = address, "data:", "blob:"
            page.problems = problems
            page.on("pageerror", lambda error: problems.append(str(error)))
            page.on("console", lambda line: line.type == "error" and problems.append(line.text))
            page.on("request", lambda sent: sent.url.startswith(own) or problems.append(sent.url))
            page.goto(address)
            return page

        yield open_page
        browser.close()


def clipped(page):
    return page.evaluate(CLIPPED)


def as_printed(page):
    page.set_viewport_size({"width": PAPER_WIDTH, "height": 1000})
    page.emulate_media(media="print")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    return page
