"""Whether ``compare`` takes whole recordings for its tokens, where the user names no unit."""

import random
import statistics
import warnings
from pathlib import Path

from ..corpus.corpus import Corpus
from ..corpus.problems import Failure, attempt
from ..corpus.recording_reader import SEGMENT_COLUMNS
from ..corpus.units.hierarchy import PLACE_COLUMNS
from ..editing.corrections import Corrections
from ..editing.source import CorpusSource
from ..io.audio.opening import open_audio
from ..stats.conditions.question import Question

# A recording up to this long is taken for one utterance, which has one tune.
MAX_SECONDS = 10
N_MEASURED = 9


def compares_recordings(
    source: CorpusSource, corpus: Corpus, question: Question, corrections: Path | None
) -> bool:
    """True if the conditions are labels of whole utterances, and nothing asks for their parts.

    The mean of all syllables of a question says little about its tune.
    """
    cuts = source.unit, source.tier, source.phone_tier, source.vowels, source.columns_from
    if any(cuts) or corpus.has_own_times:
        return False
    labels = {*question.by, *filter(None, [question.item])}
    needed = labels if question.one_speaker else labels | {"speaker"}
    needed |= {*source.selection().names} & {*SEGMENT_COLUMNS, *PLACE_COLUMNS}
    if not needed <= set(corpus.rows):
        return False
    with warnings.catch_warnings(action="ignore"):  # they are told when the file is applied
        fixes = [] if corrections is None else Corrections(corrections, source.encoding).items
    return not any(fix.key.get("start") for fix in fixes) and _are_short(corpus)


def _are_short(corpus: Corpus) -> bool:
    sample = random.Random(0).sample(corpus.recordings, min(len(corpus.recordings), N_MEASURED))
    sounds = (attempt(open_audio, recording.audio) for recording in sample)
    seconds = [sound.duration for sound in sounds if not isinstance(sound, Failure)]
    return bool(seconds) and statistics.median(seconds) <= MAX_SECONDS
