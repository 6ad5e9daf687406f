"""The annotations that go with a table's recordings."""

import warnings
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

from ..corpus.companions import Companions
from ..corpus.paths import absolute
from ..corpus.problems import Failure, attempt, warned_of
from ..corpus.recording import Recording
from ..corpus.segmentation import Segmentation
from ..io.audio import is_path
from ..io.text import decoding, noting_doubts

MAX_SHOWN = 3


def annotated_recordings(
    sounds: Sequence[tuple[Any, int | None]],
    options: Segmentation,
    annotations: Any,
    encoding: str | None,
) -> tuple[list[Recording], Segmentation, str | None]:
    """Each audio and channel with its annotations; and the options, with their alphabet settled."""
    paths = {audio: absolute(audio) for audio, _ in sounds if is_path(audio)}
    if annotations is False or not paths:
        return [Recording(audio, [], None, channel) for audio, channel in sounds], options, encoding
    with decoding(encoding):
        found = Companions(paths.values(), [], None if annotations is True else annotations)
    warned_of(found.problems)
    recordings = [
        Recording(path, found.files[path], None, channel, found.shared_tiers.get(path, ()))
        if is_path(audio) and (path := paths[audio])
        else Recording(audio, [], None, channel)
        for audio, channel in sounds
    ]
    tiers = (attempt(each.tiers, 16_000) for each in recordings)
    # What is wrong with an annotation is told when it is read.
    with noting_doubts(encoding), suppress(ValueError):
        options = options.settled(each for each in tiers if not isinstance(each, Failure))
    return recordings, options, encoding


def warn_of_troubles(troubles: Iterable[str | None]) -> None:
    if causes := list(dict.fromkeys(filter(None, troubles))):
        warnings.warn(
            f"Recordings whose annotation could not be used are measured from the sound alone: "
            f"{len(causes):,}. To leave out all annotations, set annotations=False.\n"
            + "\n".join(causes[:MAX_SHOWN]),
            stacklevel=3,
        )
