"""Coverage-guided fuzzing of the sound readers; anything but a ValueError is a finding.

pip install atheris
python tools/fuzz_audio.py -max_total_time=600
"""

import sys
import tempfile
from pathlib import Path

import atheris
import numpy as np

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from media_files import MEDIA, encode

with atheris.instrument_imports(include=["sklearn_prosody.io"]):
    from sklearn_prosody.io.audio.opening import open_audio, read_excerpt


def seeds() -> list[bytes]:
    tone = 0.3 * np.sin(np.arange(4000) / 9)
    files = {name: encode(tone, 32000, *kind) for name, kind in MEDIA.items() if "opus" not in name}
    opus = [encode(tone, 16000, container, "libopus") for container in ("ogg", "webm")]
    piped = [encode(tone, 16000, *kind, piped=True) for kind in (("flac",) * 2, MEDIA["mp3.mp3"])]
    video = encode(np.c_[tone, tone], 16000, "mp4", "aac", video=True)
    return [*files.values(), *opus, *piped, video, files["mp3.mp3"] * 2, opus[0] * 2]


def main() -> None:
    folder = Path(tempfile.mkdtemp(dir="/dev/shm" if Path("/dev/shm").is_dir() else None))
    (folder / "seeds").mkdir()
    for number, content in enumerate(seeds()):
        (folder / "seeds" / str(number)).write_bytes(content)

    def read(data: bytes) -> None:
        (path := folder / "input").write_bytes(data)
        try:
            next(iter(open_audio(path).read()))
            read_excerpt(str(path), 4 * (len(data) % 2), 5, None)
        except ValueError as error:
            # A clear error names the file; any other slipped out of a library.
            if str(path) not in str(error):
                raise

    options = ["-timeout=60", "-rss_limit_mb=2000", *sys.argv[1:]]
    atheris.Setup([sys.argv[0], str(folder / "seeds"), *options], read)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
