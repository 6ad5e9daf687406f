"""The annotations that go with a table's recordings."""

import warnings
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

from ..corpus.companions import Companions
from ..corpus.paths import absolute
from ..corpus.problems import Failure, attempt, warned_of
from ..corpus.recording_reader import Recording
from ..corpus.units.segmentation import Segmentation
from ..io.audio.opening import is_path
from ..io.text import decoding, noting_doubts

MAX_SHOWN = 3


def annotated_recordings(
    sounds: Sequence[tuple[Any, int | None]], annotations: Any, encoding: str | None
) -> list[Recording]:
    """Each audio and channel, with the annotations beside it or in the folder ``annotations``."""
    paths = {audio: absolute(audio) for audio, _ in sounds if is_path(audio)}
    sounds = [(paths[audio] if is_path(audio) else audio, channel) for audio, channel in sounds]
    if annotations is False or not paths:
        return [Recording(audio, [], None, channel) for audio, channel in sounds]
    with decoding(encoding):
        found = Companions(paths.values(), [], None if annotations is True else annotations)
    warned_of(found.problems)
    return [
        Recording(audio, found.files[audio], None, channel, found.shared_tiers.get(audio, ()))
        if is_path(audio)
        else Recording(audio, [], None, channel)
        for audio, channel in sounds
    ]


def settled_options(
    recordings: Iterable[Recording], options: Segmentation, encoding: str | None
) -> Segmentation:
    """The options with the alphabet of the phones, which one recording alone may leave open."""
    annotated = (each for each in recordings if each.companions or each.shared_tiers)
    tiers = (attempt(each.tiers, 16_000) for each in annotated)
    # What is wrong with an annotation is told when it is read.
    with noting_doubts(encoding), suppress(ValueError):
        return options.settled(each for each in tiers if not isinstance(each, Failure))
    return options


def warn_of_troubles(troubles: Iterable[str | None]) -> None:
    if causes := list(dict.fromkeys(filter(None, troubles))):
        warnings.warn(
            "Recordings whose annotation could not be used are measured from the sound alone: "
            f"{len(causes):,}.\n" + "\n".join(causes[:MAX_SHOWN]),
            stacklevel=3,
        )
