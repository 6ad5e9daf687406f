"""Timing and data for the benchmarks. Times are CPU seconds on one thread, warm."""

import os
import sys
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import sklearn_prosody as sp


def data_folder(name: str) -> Path:
    if "SKLEARN_PROSODY_DATA" not in os.environ:
        sys.exit("Set SKLEARN_PROSODY_DATA to the folder of data sets; see docs/benchmarks.md.")
    return Path(os.environ["SKLEARN_PROSODY_DATA"]) / name


def timed(function: Callable[[], Any], repeats: int = 1) -> tuple[Any, float]:
    """The result, and the least CPU time of ``repeats`` calls."""
    times = []
    with threadpool_limits(1):
        for _ in range(repeats):
            start = time.process_time()
            result = function()
            times.append(time.process_time() - start)
    return result, min(times)


def import_pysptk() -> Any:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "pkg_resources")
        import pysptk
    return pysptk


def show(title: str, rows: Any, digits: int = 2) -> None:
    table = pd.DataFrame(rows).round(digits)
    print(f"\n{title}\n\n{table.to_markdown(index=False, missingval='')}", flush=True)


def paper_sized_contours(n_rows: int = 74_284) -> np.ndarray:
    """Real contours in semitones, mixed in pairs to the number of TIMIT's."""
    sources = [
        data_folder("emodb") / "syllables.csv",
        *map(data_folder, ["timit_sample", "librispeech_mfa"]),
    ]
    real = np.concatenate(
        [sp.SyllableContours().fit_transform(sp.drop_unvoiced(sp.read_corpus(s))) for s in sources]
    )
    random = np.random.default_rng(0)
    first, second = real[random.integers(len(real), size=(2, n_rows))]
    return first + 0.2 * second
