"""How a run read, corrected and selected its segments: in words, and as Python."""

import numpy as np

from .._utils.wording import counted
from ..editing.correction_file import EXCLUDE, RELABEL
from ..editing.prepared import PreparedSegments
from ..segments.tracks import PITCH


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
        lines.append(f"pitch = sp.{loaded.pitch!r}")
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


def preparing_script(loaded: PreparedSegments) -> list[str]:
    """Lines of Python that give ``table`` as ``segments``."""
    return reading_script(loaded) + choosing_script(loaded)


def _arguments(**given: str | None) -> str:
    defaults = (None, "auto", "longest", "mean", PITCH)
    return "".join(f", {name}={value!r}" for name, value in given.items() if value not in defaults)
