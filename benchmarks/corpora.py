"""Corpora of any length, made of links to the recordings of timit_sample."""

from pathlib import Path

import soundfile
import soxr
from common import data_folder

SAMPLE_HOURS = 0.137


def many_files(folder: Path, hours: float) -> Path:
    """Three-second sentences with their phones and words; each copy has speakers of its own."""
    for copy in range(round(hours / SAMPLE_HOURS)):
        for path in data_folder("timit_sample").glob("*/*"):
            link = folder / f"{copy}-{path.parent.name}" / path.name
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(path.resolve())
    return folder


def one_file(path: Path, hours: float, rate: int) -> Path:
    """Audiobook speech, end to end."""
    sources = sorted(data_folder("librispeech_mfa").glob("*/*.flac"))
    clips = [soxr.resample(*soundfile.read(source, dtype="float32"), rate) for source in sources]
    with soundfile.SoundFile(path, "w", rate, 1) as file:
        while (missing := round(hours * 3600 * rate) - file.frames) > 0:
            file.write(clips[0][:missing])
            clips.append(clips.pop(0))
    return path
