"""Text files in the encodings that Praat, ELAN, aligners and spreadsheets write."""

from stat import S_ISREG

from charset_normalizer import from_bytes

from .._utils.types import FilePath
from .files import file_status

ENCODINGS = ["utf_8", "utf_16", "cp1252"]
MAX_TEXT_BYTES = 1 << 30


class NotTextError(ValueError):
    pass


def read_bytes(path: FilePath) -> bytes:
    status = file_status(path)
    if status is None or not S_ISREG(status.st_mode):
        raise FileNotFoundError(f"There is no file {path}. Check the path.")
    if status.st_size > MAX_TEXT_BYTES:
        raise ValueError(f"{path} is over the limit of {MAX_TEXT_BYTES >> 30} GiB. Split it.")
    with open(path, "rb", buffering=0) as file:  # noqa: PTH123  (a Path costs more than the read)
        return file.read()


def decode(data: bytes, path: FilePath) -> str:
    """Decode with the first of ``ENCODINGS`` that fits, and end every line with a newline."""
    # Phonetic symbols look like noise to the detector, so its ranking is not used.
    matches = from_bytes(
        data,
        steps=1,
        chunk_size=64,
        threshold=100,
        cp_isolation=ENCODINGS,
        preemptive_behaviour=False,
    )
    fits = {name: match for match in matches for name in match.could_be_from_charset}
    text = next((str(fits[name]) for name in ENCODINGS if name in fits), "\0")
    if "\0" in text:
        raise NotTextError(f"{path} is not text in a known encoding. Save it as UTF-8.")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: FilePath) -> str:
    return decode(read_bytes(path), path)
