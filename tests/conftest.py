import importlib.util
import os
import shutil
import sys
import warnings
from pathlib import Path
from types import SimpleNamespace

import matplotlib
import pytest
from browser import PROGRAMS, pages_in
from helpers import command, need

import sklearn_prosody as sp

matplotlib.use("Agg")


def pytest_configure():
    """Each core has a worker already, which reads this when it starts."""
    os.environ.setdefault("OMP_NUM_THREADS", "1")


@pytest.fixture(scope="session")
def data():
    folder = os.environ.get("SKLEARN_PROSODY_DATA", "")
    need(folder and Path(folder).is_dir(), "SKLEARN_PROSODY_DATA")
    return Path(folder)


@pytest.fixture(scope="session")
def pysptk():
    need(importlib.util.find_spec("pysptk"), "pysptk")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return importlib.import_module("pysptk")


@pytest.fixture(scope="session")
def praat():
    need(importlib.util.find_spec("parselmouth"), "praat-parselmouth")
    return importlib.import_module("parselmouth")


@pytest.fixture(scope="module", params=PROGRAMS)
def open_page(request):
    """``open_page(path, width=1200, beside=None)`` gives a Playwright page, in each browser."""
    with pages_in(request.param) as opener:
        yield opener


@pytest.fixture
def no_figures(monkeypatch):
    """Leave a report's figures blank and unwritten, as they take most of a small run's time."""
    names = "templates", "means", "effects", "differences", "components", "scores"
    blank = dict.fromkeys(names, SimpleNamespace(wide="", narrow="", width=1))
    for name in "comparison.page.comparison_figures", "templates.page.write_figures":
        monkeypatch.setattr(f"sklearn_prosody.report.{name}", lambda *_: blank)


@pytest.fixture(scope="session")
def corpus_folder(tmp_path_factory):
    return sp.datasets.write_corpus(tmp_path_factory.mktemp("corpus"), 3, 4)


@pytest.fixture(scope="session")
def _syllables():
    return sp.SwipePitch().transform(sp.datasets.make_corpus(3, 6))


@pytest.fixture
def syllables(_syllables):
    """180 tracked synthetic syllables of three speakers, with their planted templates."""
    return _syllables.copy()


@pytest.fixture
def contours(syllables):
    return sp.SyllableContours().fit_transform(syllables)


@pytest.fixture(scope="session")
def timit(data):
    return sp.SwipePitch().transform(sp.read_corpus(data / "timit_sample", speaker="folder"))


@pytest.fixture(scope="session")
def fitted(corpus_folder, tmp_path_factory):
    """The output of ``templates`` on the synthetic corpus."""
    output = tmp_path_factory.mktemp("fitted")
    assert command("templates", corpus_folder, "--speaker", "folder", "--k", "4", "-o", output) == 0
    return output


@pytest.fixture(scope="session")
def hostile(corpus_folder, tmp_path_factory):
    """The same, where every name and label looks like code or a formula."""
    folder = tmp_path_factory.mktemp("hostile") / "<img src=x onerror=hacked=1>"
    table = sp.read_corpus(shutil.copytree(corpus_folder, folder) / "syllables.csv")
    texts = ["<script>hacked=1</script>", "=1+1", "@SUM(A1)", '"><svg onload=hacked=1>', r"$\x$"]
    table["label"] = table["=mood"] = texts * 24
    table["speaker"] = "</pre><b id=hacked>" + table["speaker"]
    table.drop(columns="origin").to_csv(folder / "t.csv", index=False)
    assert command("templates", folder / "t.csv", "--encoder", "pca", "-o", folder / "out") == 0
    return folder / "out"


@pytest.fixture(autouse=True)
def _close_figures():
    """pyplot warns of many open figures, which would fail whichever test opens the next."""
    yield
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")
