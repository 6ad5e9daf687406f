"""Reading who speaks from a recording's path."""

import os
import re

import pandas as pd


def speakers_from_paths(paths: pd.Series, rule: str) -> pd.Series:
    """Apply ``"folder"`` or a regular expression, whose first group, if any, is the speaker."""
    try:
        pattern = re.compile(r"([^/]*)/[^/]*$" if rule == "folder" else rule)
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
            f"speaker={rule!r} does not match {path}. Use 'folder', or a regular expression "
            r"such as '^(\d\d)' for the first two digits of the file's name."
        )

    return paths.map({path: speaker_of(path) for path in paths.unique()})
