"""From a folder, files or a CSV to the segment table."""

import warnings
from collections.abc import Collection
from typing import Any

import pandas as pd

from .._utils.checks import listing
from .._utils.types import FilePath
from ..features.swipe_pitch import SwipePitch
from .corpus import Corpus
from .segmentation import Segmentation


def read_corpus(
    source: Any,
    *,
    unit: str = "syllable",
    tier: str | None = None,
    metadata: Any = None,
    speaker: str | None = None,
    vowels: str | Collection[str] | None = None,
    phone_tier: str | None = None,
    annotations: FilePath | None = None,
    pitch: SwipePitch | None = None,
) -> pd.DataFrame:
    """Read a corpus as a table with one row per segment.

    Parameters
    ----------
    source : path-like, list of path-like or DataFrame
        A folder, searched recursively; audio files; or a table with an ``audio`` column of
        paths, which in a CSV are relative to it. Annotations are found beside the audio, by stem.
    unit : {"syllable", "vowel", "rhyme", "file"}, default="syllable"
        Syllables are the table's own ``start`` and ``end``, else a syllable tier, else built
        from a phone tier, else detected in the sound. Vowels and rhymes are taken from the
        phone tier or, with no annotations, are the table's own times. ``"file"`` gives whole
        recordings.
    tier : str, optional
        Take this tier's labelled intervals instead; ``""`` for formats with no tier names.
    metadata : path-like or DataFrame, optional
        Columns to add, with one row per recording (column ``audio``) or per ``speaker``.
    speaker : str, optional
        ``"folder"``, or a regular expression whose first group is the speaker; it is tried on
        the file's name, then on ever more of its path. Without it, a ``speaker`` column or tier
        names such as ``Ann - phones`` are used. Speakers are never guessed.
    vowels : list of str or "monophthongs", optional
        The labels that count as vowels: needed for alphabets other than ARPAbet, TIMIT and IPA,
        and a filter for ``unit="vowel"``. ``"monophthongs"`` is :data:`MONOPHTHONGS`.
    phone_tier : str, optional
        The phone tier's name, if it is not a usual one.
    annotations : path-like, optional
        A folder tree that mirrors the recordings', if the annotations are not beside them.
    pitch : SwipePitch, optional
        The settings, ``n_jobs`` and progress bar with which to detect syllables.

    Returns
    -------
    DataFrame
        ``audio`` (absolute path), ``start`` and ``end`` (seconds), and ``origin``: ``"table"``,
        ``"tier"``, ``"phones"``, ``"detected"`` or ``"file"``. Where they are known, also
        ``label``, ``word``, ``nucleus``, ``stress``, ``speaker`` and the user's columns. Tracks
        made to detect syllables, and those of Praat Pitch and PitchTier files beside the audio,
        are in ``pitch``.
    """
    options = Segmentation(unit, tier, vowels, phone_tier)
    corpus = Corpus(source, options, metadata, speaker, annotations)
    results = []
    for found in corpus.read(pitch or SwipePitch()):
        if found.error is not None:
            raise found.error
        results.append(found)
    corpus.warn_of_unused_tiers(results)
    pairs = zip(corpus.recordings, results, strict=True)
    if empty := [recording.audio for recording, found in pairs if recording.gave_nothing(found)]:
        warnings.warn(
            f"No segments were found in {listing(empty, 3)}, so they have no row.", stacklevel=2
        )
    return corpus.assemble(range(len(results)), results)
