"""What `plot_recording` is given, turned into a stretch of sound and its tiers."""

import os
from pathlib import Path
from typing import Any

import pandas as pd

from .._utils.checks import check_number
from .._utils.notices import listing, notify, plain_text
from ..corpus.companions import Companions
from ..corpus.paths import absolute
from ..corpus.recording_list import list_recordings
from ..dsp.sound import Sound
from ..io.annotations.pitch_files import PITCH_SUFFIXES
from ..io.annotations.reading import ANNOTATION_SUFFIXES, load_tiers
from ..io.annotations.tiers import Interval, Tier
from ..io.audio.opening import audio_key, is_path
from ..io.files import decoding, suffix_of
from ..io.tables.dataframes import as_pandas, from_frame
from ..io.tables.reading import TABLE_SUFFIXES
from ..segments.recording import Recording
from ..segments.table import has_times, recording_numbers, segment_times

MAX_TIERS = 30
LABEL_COLUMNS = ("label", "phone", "syllable", "word", "text")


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
            return _table_tiers(annotations, recording.audio)
    if annotations is None or is_path(annotations):
        found = recording.read_tiers(recording.sound)
        if not found and annotations is not None and recording.companions:
            load_tiers(recording.companions[0])  # it says what is wrong with the file
        return found
    return tiers_of(own_rows(annotations, recording.audio, "annotations"))


def is_table_file(annotations: Any) -> bool:
    suffixes = {*TABLE_SUFFIXES} - {*ANNOTATION_SUFFIXES}
    return is_path(annotations) and suffix_of(os.fspath(annotations)) in suffixes


def table_rows(path: Any, audio: Any) -> pd.DataFrame:
    """This recording's rows in a file of segments."""
    rows = list_recordings(path)[0]
    if not has_times(rows):
        raise ValueError(f"{path} has no columns start and end, so it holds no tier to draw.")
    if (rows := rows[_is_of(rows, audio)]).empty:
        raise ValueError(f"{path} has no row of this recording. Check its column audio.")
    return rows


def _table_tiers(path: Any, audio: Any) -> list[Tier]:
    """A tier with the file's name; or, if no column holds the labels, a tier for each column."""
    rows = table_rows(path, audio)
    others = rows.columns.drop(["audio", "start", "end", "speaker", "channel"], errors="ignore")
    if len(others) and not {*LABEL_COLUMNS, "tier"} & set(others):
        return [tier for n in others for tier in tiers_of(rows.assign(tier=n, label=rows[n]))]
    labels = next((rows[name] for name in LABEL_COLUMNS if name in rows), "")
    return tiers_of(rows.assign(tier=rows.get("tier", Path(path).stem), label=labels))


def tiers_of(table: pd.DataFrame) -> list[Tier]:
    """With no column ``tier``, the rows are one tier with no name."""
    cells = table.reindex(columns=["tier", "label"]).to_numpy(object).T
    texts = [["" if pd.isna(cell) else plain_text(cell) for cell in column] for column in cells]
    by_name: dict[str, list[Interval]] = {}
    for name, label, start, end in zip(*texts, *segment_times(table, points=True), strict=True):
        by_name.setdefault(name, []).append(Interval(start, end, label))
    return [Tier(name, intervals) for name, intervals in by_name.items()]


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
