"""Coverage-guided fuzzing of one parser; anything but a ValueError is a finding.

pip install atheris praat-parselmouth
python tools/fuzz.py praat -max_total_time=600
"""

import io
import sys
import tempfile
import warnings
import zipfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import atheris
import pandas as pd
import parselmouth

TESTS = Path(__file__).parents[1] / "tests"
sys.path.append(str(TESTS))

import samples  # noqa: E402

# Not the whole package: numba cannot compile instrumented code.
with atheris.instrument_imports(
    include=["sklearn_prosody.io", "sklearn_prosody.corpus", "sklearn_prosody.persistence"]
):
    from sklearn_prosody import load_model, read_contours, read_pitch, read_tiers
    from sklearn_prosody.corpus.recording_list import list_recordings
    from sklearn_prosody.corpus.units.segmentation import Segmentation
    from sklearn_prosody.io.annotations.line_formats import load_shared
    from sklearn_prosody.io.annotations.reading import load_tiers

FOLDER = Path(tempfile.mkdtemp(dir="/dev/shm" if Path("/dev/shm").is_dir() else None))
MODEL = TESTS / "models" / "v1" / "mixture.npz"
# A reader, the suffix that it wants, and a file to start from.
Case = tuple[Callable[[Path], Any], str, bytes]


def praat_cases() -> list[Case]:
    cases = []
    for reader, text in (
        (read_tiers, samples.TEXTGRID),
        (read_pitch, samples.PITCH),
        (read_pitch, samples.PITCH_TIER),
    ):
        path = FOLDER / "seed"
        path.write_text(text)
        thing = parselmouth.read(str(path))
        for form in ["text", "short text", "binary"] + ["chronological text"] * (
            reader is read_tiers
        ):
            parselmouth.praat.call(thing, f"Save as {form} file", str(path))
            cases.append((reader, ".TextGrid", path.read_bytes()))
    return cases


def model_cases() -> list[Case]:
    """A checksum stops almost any change to the archive, so its members are changed too."""
    with zipfile.ZipFile(MODEL) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}

    def replacing(name: str) -> Callable[[Path], Any]:
        def load(path: Path) -> Any:
            packed = io.BytesIO()
            with zipfile.ZipFile(packed, "w") as archive:
                for key, content in (members | {name: path.read_bytes()}).items():
                    archive.writestr(key, content)
            path.write_bytes(packed.getvalue())
            return load_model(path)

        return load

    inner = [(replacing(name), ".npz", members[name]) for name in ("manifest.npy", "array0.npy")]
    return [(load_model, ".npz", MODEL.read_bytes()), *inner]


def text_cases(reader: Callable[[Path], Any], files: dict[str, str]) -> list[Case]:
    return [(reader, Path(name).suffix, text.encode()) for name, text in files.items()]


def read_syllables(path: Path) -> Any:
    """The labels go on to the alphabets, whose errors leave it to their caller to name the file."""
    tiers = load_tiers(path, recording="a.wav")
    with suppress(ValueError):
        return Segmentation().settled([tiers]).from_tiers(tiers)


def json_cases() -> list[Case]:
    files = {"a.json": samples.WHISPER, "b.json": samples.LINE_FORMATS["aligner.json"]}
    return text_cases(read_tiers, files)


def shared_cases() -> list[Case]:
    return text_cases(load_shared, samples.SHARED) + text_cases(read_tiers, samples.SHARED)


def aligner_cases() -> list[Case]:
    """All that aligners write, and the small formats beside it."""
    files = samples.LINE_FORMATS | {"a.tones": samples.TONES, "a.eaf": samples.EAF_OF_TWO}
    spreadsheet = text_cases(read_pitch, {"a.PitchTier": samples.HEADERLESS_PITCH_TIER})
    return json_cases() + shared_cases() + text_cases(read_syllables, files) + spreadsheet


def workbook_cases() -> list[Case]:
    """As with a model, the members are changed inside a sound archive."""
    book = io.BytesIO()
    pd.read_csv(io.StringIO(samples.SEGMENTS)).to_excel(book, index=False)
    with zipfile.ZipFile(book) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}

    def replacing(name: str) -> Callable[[Path], Any]:
        def read(path: Path) -> Any:
            changed = members | {name: path.read_bytes()}
            with zipfile.ZipFile(path, "w") as archive:
                for key, content in changed.items():
                    archive.writestr(key, content)
            return list_recordings(path)

        return read

    names = [name for name in members if name.startswith("xl/") and "theme" not in name]
    inner = [(replacing(name), ".xlsx", members[name]) for name in names]
    return [(list_recordings, ".xlsx", book.getvalue()), *inner]


PARSERS: dict[str, Callable[[], list[Case]]] = {
    "praat": praat_cases,
    "elan": lambda: [(read_tiers, ".eaf", samples.EAF.encode())],
    "labels": lambda: text_cases(read_tiers, samples.LINE_FORMATS | {"a.tones": samples.TONES}),
    "json": json_cases,
    "shared": shared_cases,
    "aligners": aligner_cases,
    "tables": lambda: (
        [(list_recordings, ".csv", samples.SEGMENTS.encode())]
        + [(list_recordings, ".tsv", b'audio\tend (ms)\tlabel\n\tms\t\na\t1\t"Go.\nb\t2\tNo."\n')]
        + [(read_contours, ".csv", b"id,point,f0\na,1,200\na,2,210\na,3,9\na,4,9\na,7,220\n")]
        + [(read_contours, ".csv", text.encode()) for text in samples.CONTOURS.values()]
    ),
    "workbooks": workbook_cases,
    "model": model_cases,
}


def main() -> None:
    cases, seeds = PARSERS[sys.argv[1]](), FOLDER / "seeds"
    seeds.mkdir()
    for number, (_, _, content) in enumerate(cases):
        (seeds / str(number)).write_bytes(bytes([number]) + content)
    warnings.simplefilter("ignore", UserWarning)

    def read(data: bytes) -> None:
        reader, suffix, _ = cases[sum(data[:1]) % len(cases)]
        (path := FOLDER / f"input{suffix}").write_bytes(data[1:])
        try:
            reader(path)
        except ValueError as error:
            # A clear error names the file; any other slipped out of a library.
            if str(path) not in str(error):
                raise

    atheris.Setup(
        [sys.argv[0], str(seeds), "-timeout=20", "-rss_limit_mb=2000", *sys.argv[2:]], read
    )
    atheris.Fuzz()


if __name__ == "__main__":
    main()
