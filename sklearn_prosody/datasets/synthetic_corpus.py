"""A synthetic corpus, in memory or on disk."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
import soundfile
from sklearn.utils import check_random_state

from .._utils.checks import check_integer
from .._utils.types import FilePath, Seed
from ..io.annotations.praat import write_textgrid
from ..io.files import replacing
from ..io.tables.writing import write_table
from .language import GROUPS, QUALITIES, VOWELS, make_voice
from .utterance import Utterance, check_names, make_utterance


def make_corpus(
    n_speakers: int = 6,
    n_utterances: int = 9,
    *,
    groups: Sequence[str] = tuple(GROUPS),
    qualities: Sequence[str] = tuple(QUALITIES),
    random_state: Seed = 0,
    **utterance: Any,
) -> pd.DataFrame:
    """Synthesise a corpus in memory, as a segment table with one row per syllable.

    Parameters
    ----------
    n_speakers : int, default=6
        They are named ``s01``, ``s02`` and so on.
    n_utterances : int, default=9
        The number of recordings of each speaker.
    groups : sequence of str, default=("male", "female", "child")
        The kinds of speaker, which the speakers take in turn.
    qualities : sequence of str, default=("tense", "modal", "breathy")
        The voice qualities, which each speaker's utterances take in turn.
    random_state : int, RandomState or None, default=0
        The same number gives the same corpus.
    **utterance
        Options of :func:`make_utterance`.

    Returns
    -------
    DataFrame
        A row for each syllable. ``audio`` holds ``(samples, sample_rate)``, and ``recording`` its
        name. ``start``, ``end`` and ``nucleus`` (the middle of the vowel) are in seconds, and
        ``label`` lists the phones. The other columns say what was synthesised: ``planted`` (the
        pitch shape), ``vowel``, ``speaker``, ``group`` and ``quality``.

    See Also
    --------
    write_corpus : The same corpus, as files.
    make_contours : Pitch contours with no sound.

    Examples
    --------
    >>> make_corpus(2, 1, n_syllables=3)["group"].tolist()
    ['male', 'male', 'male', 'female', 'female', 'female']
    """
    rows = []
    for name, facts, spoken in _speak(
        n_speakers, n_utterances, groups, qualities, random_state, utterance
    ):
        audio = spoken.samples, spoken.sample_rate
        rows += _syllable_rows(audio, spoken, facts | {"recording": name})
    return pd.DataFrame(rows)


def write_corpus(
    folder: FilePath,
    n_speakers: int = 6,
    n_utterances: int = 9,
    *,
    groups: Sequence[str] = tuple(GROUPS),
    qualities: Sequence[str] = tuple(QUALITIES),
    tiers: Sequence[str] = ("words", "phones", "syllables", "planted"),
    random_state: Seed = 0,
    **utterance: Any,
) -> Path:
    """Write the corpus of :func:`make_corpus` as WAV files and TextGrids.

    Each speaker gets a subfolder. ``metadata.csv`` has a row for each recording, and
    ``syllables.csv`` is the table that :func:`make_corpus` returns.

    Parameters
    ----------
    folder : path-like
        It is made if need be. Files of the same names are replaced.
    n_speakers, n_utterances, groups, qualities
        As in :func:`make_corpus`.
    tiers : sequence of str, default=("words", "phones", "syllables", "planted")
        The tiers of each TextGrid; see :class:`Utterance`. With none, no TextGrids are written.
    random_state : int, RandomState or None, default=0
        The same number gives the same corpus.
    **utterance
        Options of :func:`make_utterance`.

    Returns
    -------
    Path
        The folder, to pass to :func:`~sklearn_prosody.read_corpus`.

    See Also
    --------
    make_corpus : The same corpus, in memory.

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     sorted(path.name for path in write_corpus(folder, 1, 1).rglob("*.*"))
    ['metadata.csv', 's01_01.TextGrid', 's01_01.wav', 'syllables.csv']
    """
    folder, rows = Path(folder), []
    described: list[dict[str, str]] = []
    for stem, facts, spoken in _speak(
        n_speakers, n_utterances, groups, qualities, random_state, utterance
    ):
        name = f"{stem}.wav"
        if tiers:
            check_names("tiers", tiers, spoken.tiers)
            duration = len(spoken.samples) / spoken.sample_rate
            path = folder / f"{stem}.TextGrid"
            write_textgrid(path, [spoken.tiers[tier] for tier in tiers], duration)
        with replacing(folder / name) as partial:
            soundfile.write(partial, spoken.samples, spoken.sample_rate)
        described.append({"audio": name, **facts})
        rows += _syllable_rows(name, spoken, facts)
    write_table(pd.DataFrame(described), folder / "metadata.csv")
    write_table(pd.DataFrame(rows), folder / "syllables.csv")
    return folder


def _speak(
    n_speakers: int,
    n_utterances: int,
    groups: Sequence[str],
    qualities: Sequence[str],
    random_state: Seed,
    options: dict[str, Any],
) -> Iterator[tuple[str, dict[str, str], Utterance]]:
    check_integer("n_speakers", n_speakers, 1)
    check_integer("n_utterances", n_utterances, 1)
    check_names("groups", groups, GROUPS)
    check_names("qualities", qualities, QUALITIES)
    random = check_random_state(random_state)
    for number in range(n_speakers):
        group = groups[number % len(groups)]
        voice = make_voice(group, random_state=random)
        for turn in range(n_utterances):
            quality = qualities[turn % len(qualities)]
            facts = {"speaker": f"s{number + 1:02}", "group": group, "quality": quality}
            name = f"{facts['speaker']}/{facts['speaker']}_{turn + 1:02}"
            yield (
                name,
                facts,
                make_utterance(voice.with_quality(quality), random_state=random, **options),
            )


def _syllable_rows(audio: Any, spoken: Utterance, facts: dict[str, str]) -> list[dict[str, Any]]:
    syllables, planted, phones = (
        spoken.tiers[n].intervals for n in ("syllables", "planted", "phones")
    )
    vowels = [phone for phone in phones if phone.label in VOWELS]
    return [
        {
            "audio": audio,
            **syllable._asdict(),
            "nucleus": (vowel.start + vowel.end) / 2,
            "planted": template.label,
            "vowel": vowel.label,
            **facts,
        }
        for syllable, template, vowel in zip(syllables, planted, vowels, strict=True)
    ]
