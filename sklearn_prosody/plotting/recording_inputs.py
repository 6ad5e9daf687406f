"""What `plot_recording` is given, turned into a stretch of sound and its tiers."""

import os
from typing import Any

import pandas as pd

from .._utils.checks import check_number
from .._utils.notices import listing, notify
from ..corpus.companions import Companions
from ..corpus.paths import absolute
from ..corpus.tier_tables import is_table_file, rows_by_recording, table_tiers, tiers_of
from ..dsp.sound import Sound
from ..io.annotations.pitch_files import PITCH_SUFFIXES
from ..io.annotations.reading import ANNOTATION_SUFFIXES, load_tiers
from ..io.annotations.tiers import Tier
from ..io.audio.opening import audio_key, is_path
from ..io.files import decoding
from ..io.tables.dataframes import as_pandas, from_frame
from ..segments.recording import Recording
from ..segments.table import recording_numbers

MAX_TIERS = 30


def as_rows(audio: Any) -> pd.DataFrame | None:
    """The rows of one recording, if these were given in its place."""
    if isinstance(audio, pd.Series) and "audio" in audio.index:
        return audio.to_frame().T.infer_objects()
    if (table := from_frame(audio)) is not None and (
        n_found := len(set(recording_numbers(table)))
    ) != 1:
        raise ValueError(
            f"plot_recording draws one recording, and this table has {n_found:,}. Pass one row, "
            "such as table.iloc[0], or the rows of one recording."
        )
    return table


def own_rows(table: Any, audio: Any, name: str) -> pd.DataFrame:
    """Of a table of several recordings, the rows of this one."""
    table = as_pandas(table, name)
    if "audio" not in table or len(set(map(audio_key, table["audio"]))) < 2:
        return table
    return table[_is_of(table, audio)]


def _is_of(table: pd.DataFrame, audio: Any) -> list[bool]:
    def key(each: Any) -> Any:
        return absolute(each) if is_path(each) else audio_key(each)

    return [key(each) == key(audio) for each in table["audio"]]


def stretch_of(sound: Sound, start: float | None, end: float | None) -> tuple[float, float]:
    """An end beyond the recording's is taken as its end."""
    start, end = 0.0 if start is None else start, sound.duration if end is None else end
    check_number("The start", start, 0, unit="seconds")
    check_number("The end", end, 0, unit="seconds")
    if start >= min(end, sound.duration):
        raise ValueError(
            f"There is nothing from {start:g} to {end:g} s. {sound.name} lasts "
            f"{sound.duration:g} s: give a start before its end, and an end after the start."
        )
    return float(start), float(min(end, sound.duration))


def holds_tiers(tiers: Any) -> bool:
    is_file = isinstance(tiers, str) and tiers.lower().endswith(ANNOTATION_SUFFIXES)
    is_read = isinstance(tiers, list) and all(isinstance(tier, Tier) for tier in tiers)
    return is_file or is_read or isinstance(tiers, os.PathLike) or from_frame(tiers) is not None


def find_annotations(recording: Recording, annotations: Any, encoding: str | None) -> None:
    """Give it its pitch files, and the annotations in the named file or folder, or beside it."""
    own = (
        [os.fspath(annotations)] if is_path(annotations) and not is_table_file(annotations) else []
    )
    tree = own.pop() if own and os.path.isdir(own[0]) else None  # noqa: PTH112
    if own and not os.path.isfile(own[0]):  # noqa: PTH113
        raise FileNotFoundError(f"There is no annotation file or folder {own[0]}. Check the path.")
    paths = [absolute(recording.audio)] if is_path(recording.audio) else []
    with decoding(encoding):
        Companions(paths, [], tree).attach([recording], encoding)
    if own:
        recording.companions, recording.shared_tiers = own + recording.files(PITCH_SUFFIXES), ()


def found_tiers(recording: Recording, annotations: Any) -> list[Tier]:
    if isinstance(annotations, list):  # the command has read them
        return annotations
    if is_table_file(annotations):
        with decoding(recording.encoding):
            return table_tiers(table_rows(annotations, recording.audio), annotations)
    if annotations is None or is_path(annotations):
        found = recording.read_tiers(recording.sound)
        if not found and annotations is not None and recording.companions:
            load_tiers(recording.companions[0])  # it says what is wrong with the file
        return found
    return tiers_of(own_rows(annotations, recording.audio, "annotations"))


def table_rows(path: Any, audio: Any) -> pd.DataFrame:
    """This recording's rows in a file of segments."""
    if (rows := rows_by_recording(path).get(is_path(audio) and absolute(audio))) is None:
        raise ValueError(f"{path} has no row of this recording. Check its column audio.")
    return rows


def chosen_tiers(found: list[Tier], names: Any) -> list[Tier]:
    if names is None:
        if len(found) > MAX_TIERS:
            notify(
                f"Only the first {MAX_TIERS} of {len(found)} tiers are drawn. Name those to show."
            )
        return found[:MAX_TIERS]
    by_name = {tier.name: tier for tier in reversed(found)}
    names = [names] if isinstance(names, str) else list(names)
    if missing := [name for name in names if name not in by_name]:
        known = f"only {listing(tier.name for tier in found)}" if found else "as none were found"
        raise ValueError(f"The recording has no tier {listing(missing)}, {known}.")
    return [by_name[name] for name in names]
