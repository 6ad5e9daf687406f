"""What both reports say of a run's segments, pitch and choices: in words, and as Python."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from .._utils.notices import counted, listing
from ..dsp.pitch.settings import PitchSettings
from ..editing.correction_file import EXCLUDE, RELABEL
from ..editing.source import PreparedSegments
from ..editing.statuses import EXCLUDED, NO_REFERENCE, NO_TIMES, UNLABELLED, UNREADABLE, UNVOICED
from ..segments.table import PITCH, SEGMENTATION, UNTIMED, recording_numbers
from ..transformers.pitch import SwipePitch

ORIGINS = {
    "table": "from the table",
    "tier": "from a tier",
    "phones": "built from phones",
    "pauses": "between annotated pauses",
    "detected": "detected in the sound",
    "file": "whole recordings",
    UNTIMED: "from a table with no times",
}
TRACKERS = {
    "robust": "a variant of SWIPE′ (Camacho 2007) in which a neural network judges the voicing and "
    "the octave",
    "classic": "SWIPE′ (Camacho 2007)",
    "pysptk": "pysptk's SWIPE′ (Camacho 2007)",
}
STRETCHES = {"longest": "longest voiced stretch", "bridge": "F0, bridged across unvoiced gaps,"}
CENTERS = {
    "speaker": "relative to the speaker's {reference}",
    "recording": "relative to the recording's {reference}",
    "contour": "centred on their own mean",
    "none": "relative to 100 Hz",
}
LEFT_OUT = {
    UNVOICED: "had too little voicing (25 ms or less)",
    UNREADABLE: "lay in a recording that could not be read",
    NO_TIMES: "lacked a start, an end or a landmark",
    NO_REFERENCE: "had no speaker with enough speech to centre on",
    EXCLUDED: "were excluded by the corrections",
    UNLABELLED: "lacked a condition, a speaker or an item",
}


def left_out(statuses: pd.Series) -> dict[str, int]:
    """How many segments got no result, by what is said of them."""
    counts = statuses.value_counts()
    return {why: counts[name] for name, why in LEFT_OUT.items() if name in counts}


def shown_of(most: int, total: int, what: str, table: str) -> Iterator[str]:
    """A sentence on a limit of the page, if the run reached it."""
    if total > most:
        yield f"The page shows {most:,} of the {total:,} {what}. All are in {table}.csv."


def describe_table(table: pd.DataFrame) -> str:
    """Such as "1,246 syllables (detected in the sound) in 80 recordings by 4 speakers"."""
    origins, kind = table["origin"].value_counts(), table.attrs.get(SEGMENTATION, {})
    kinds = [ORIGINS[o] if len(origins) == 1 else f"{n:,} {ORIGINS[o]}" for o, n in origins.items()]
    if "tier" in kind:
        kinds = [f"from the tier “{kind['tier']}”"]
    # A table does not say what its own times are the times of.
    unit = "segment" if "table" in origins else kind.get("unit", "segment")
    text = f"{counted(len(table), unit)} ({', '.join(kinds)})"
    if list(origins.index) == ["file"]:
        text = counted(len(table), "whole recording")
    elif "audio" in table or "recording" in table:
        text += f" in {counted(recording_numbers(table).max() + 1, 'recording')}"
    if "speaker" in table:
        text += f" by {counted(table['speaker'].nunique(), 'speaker')}"
    return text


def tracking(table: pd.DataFrame, pitch: PitchSettings) -> list[str]:
    """The sentences on where the F0 came from."""
    is_ours = [track.settings is not None for track in set(table["pitch"].dropna())]
    sentences = []
    if any(is_ours):
        sentences.append(
            f"F0 was tracked every {pitch.hop * 1000:g} ms between {pitch.fmin:g} and "
            f"{pitch.fmax:g} Hz with {TRACKERS[pitch.method]}."
        )
    if any(is_ours) and pitch.method == "robust":
        sentences.append("Short stretches of creak with no measurable F0 were interpolated.")
    if not all(is_ours):
        sentences.append(f"F0 was measured beforehand{' for some recordings' * any(is_ours)}.")
    return sentences


def alignment(landmarks: list[str] | None, scale: str) -> list[str]:
    """The sentences on landmarks, and on the speakers' ranges."""
    sentences = []
    if landmarks:
        sentences.append(
            f"Time was warped piecewise linearly, so that {listing(landmarks)} fell at the same "
            "place in every contour."
        )
    if scale != "none":
        sentences.append(
            "Each speaker's range (5th to 95th percentile) was scaled to the speakers' mean range."
        )
    return sentences


def choice_sentences(loaded: PreparedSegments) -> list[str]:
    """Sentences on the selection and the corrections."""
    sentences, counts = [], loaded.counts
    if loaded.source.where is not None:
        sentences.append(
            f"Of the corpus's {len(loaded.as_read):,} segments, {loaded.is_selected.sum():,} met "
            f"the condition “{loaded.source.where}” and were selected."
        )
    if loaded.corrections:
        in_part = any(np.isfinite(item.stretch).any() for item in loaded.corrections.items)
        sentences.append(
            f"On review of {counted(counts['checked'], 'segment')}, we excluded "
            f"{counts[EXCLUDE]:,}, relabelled {counts[RELABEL]:,}, and shifted the F0 of "
            f"{counts['octave']:,} by an octave{', wholly or in part' * in_part}."
        )
    if sentences and loaded.referenced:
        sentences.append(
            "Each speaker's usual pitch was measured beforehand, from all their segments."
        )
    return sentences


def reading_script(loaded: PreparedSegments) -> list[str]:
    """Lines of Python that give ``as_read`` as ``segments``, less any unreadable recording."""
    source = loaded.source
    options = "".join(f", {name}={value!r}" for name, value in source.options().items())
    lines = ["import sklearn_prosody as sp", ""]
    if "f0_unit" in loaded.as_read and source.holds_contours():
        lines.append(f"segments = sp.read_contours({str(source.path)!r}{options})")
    else:
        lines.append(f"pitch = sp.{SwipePitch.from_settings(loaded.source.settings)!r}")
        lines.append(f"segments = sp.read_corpus({str(source.path)!r}{options}, pitch=pitch)")
        lines.append("segments = pitch.transform(segments)")
    for track in loaded.referenced if source.where is not None or loaded.corrections else ():
        given = _arguments(reference=loaded.reference, track=track)
        lines.append(f"segments = sp.add_speaker_f0(segments{given})")
    return lines


def choosing_script(
    loaded: PreparedSegments, name: str = "segments", correct: bool = True
) -> list[str]:
    """Lines that make ``table`` of ``segments``, under this name."""
    lines, origin = [], "segments"
    if correct and loaded.corrections:
        given = _arguments(encoding=loaded.source.encoding)
        lines.append(f"{name} = sp.apply_corrections(segments, {loaded.corrections.name!r}{given})")
        origin = name
    if loaded.source.where is not None:
        given = _arguments(gaps=loaded.gaps, reference=loaded.reference)
        lines.append(f"{name} = sp.select_segments({origin}, {loaded.source.where!r}{given})")
    return lines


def _arguments(**given: str | None) -> str:
    defaults = (None, "auto", "longest", "mean", PITCH)
    return "".join(f", {name}={value!r}" for name, value in given.items() if value not in defaults)
