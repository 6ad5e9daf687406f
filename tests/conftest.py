import importlib.util
import os
import warnings
from pathlib import Path

import matplotlib
import pytest

import sklearn_prosody as sp

matplotlib.use("Agg")


def need(is_there, what):
    """Skip on a bare machine; fail in CI, which installs everything."""
    if not is_there:
        (pytest.fail if os.environ.get("SKLEARN_PROSODY_NO_SKIP") else pytest.skip)(f"needs {what}")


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
