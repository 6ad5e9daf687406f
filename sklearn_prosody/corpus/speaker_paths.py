"""Who speaks in a recording, by its path or by a column."""

import os
import re

import pandas as pd

from .._utils.wording import listing
from ..io.audio.opening import is_path
from ..io.tables.cells import cell_text
from ..segments.table import add_columns, require_column


def names_column(rule: str | None, table: pd.DataFrame) -> bool:
    return isinstance(rule, str) and rule != "folder" and rule in table


def with_speakers(rows: pd.DataFrame, rule: str | None) -> pd.DataFrame:
    """Add the column ``speaker``, from the column that ``rule`` names or else from the paths."""
    if rule is None:
        return rows
    if names_column(rule, rows):
        names = rows[rule].map(cell_text, na_action="ignore")
        return rows if rule == "speaker" else add_columns(rows, {"speaker": names})
    mend = "speaker= reads speakers from file names, so name their column 'filename'."
    paths = require_column(rows, "audio" if "audio" in rows else "recording", mend)
    return add_columns(rows, {"speaker": speakers_from_paths(paths, rule)})


def speakers_from_paths(paths: pd.Series, rule: str) -> pd.Series:
    """Apply ``"folder"``, ``"folder:2"``, or a regular expression whose group is the speaker."""
    if not all(map(is_path, paths)):
        raise ValueError("speaker= reads paths, and this audio has none. Add a 'speaker' column.")
    if rule == "folder":
        _refuse_namesakes(paths)
    try:
        level = re.fullmatch(r"folder(?::([1-9]\d?))?", rule)
        pattern = re.compile(rf"([^/]*)(?:/[^/]*){{{level[1] or 1}}}$" if level else rule)
    except (re.error, TypeError) as error:
        raise ValueError(
            f"speaker must be 'folder' or a regular expression; {rule!r} is neither ({error})."
        ) from error

    def speaker_of(path: str) -> str:
        # The name first, then ever more of the path, so that folders above the corpus never win.
        parts = path.replace(os.sep, "/").split("/")
        for first in reversed(range(len(parts))):
            match = pattern.search("/".join(parts[first:]))
            if match and (
                name := match.groupdict().get("speaker") or match[min(1, pattern.groups)]
            ):
                return name
        raise ValueError(
            f"speaker={rule!r} does not match {path}. Use 'folder', a column's name, or a "
            r"regular expression such as '^(\d\d)' for the first two digits of the file's name."
        )

    return paths.map({path: speaker_of(path) for path in paths.unique()})


def _refuse_namesakes(paths: pd.Series) -> None:
    folders: dict[str, str] = {}
    for folder in dict.fromkeys(map(os.path.dirname, paths.unique())):
        name = folder.rpartition(os.sep)[2]
        if folders.setdefault(name, folder) != folder:
            raise ValueError(
                f"speaker='folder' would make one speaker of {listing([folders[name], folder])}. "
                "If the folder above names the speaker, use 'folder:2'. If these are one person, "
                "use 'folder:1'."
            )
