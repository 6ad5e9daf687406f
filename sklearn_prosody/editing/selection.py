"""Choosing the rows of a segment table by a condition."""

import difflib
from collections.abc import Collection, Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from .._utils.notices import listing, notify
from .._utils.types import Mask
from ..corpus.recording_reader import SEGMENT_COLUMNS
from ..corpus.units.hierarchy import PLACE_COLUMNS
from ..segments.speakers import SpeakerReferences, reference_columns
from ..segments.table import PITCH, as_table, has_times, segment_lengths
from ..segments.tracks import DEFAULT_MIN_VOICED
from .expression import Expression

# The columns of describe_segments, which are measured if a condition asks for them.
MEASURED = ("duration", "voiced_duration", "f0", "level", "coverage", "creak", "doubtful", "doubt")
# A corpus has each of these only if some recording gives it, which may be the last.
OPTIONAL = (*SEGMENT_COLUMNS, *PLACE_COLUMNS, *reference_columns())
# Where a command writes one of these, the user's column of that name becomes <name>_input.
RESULTS = (*MEASURED, "status", "template", "distance", "confidence", "prominence", "boundary")
MAX_VALUES = 12


def select_segments(
    table: Any, where: str, *, gaps: str = "longest", reference: str = "mean"
) -> pd.DataFrame:
    """Keep the rows that meet a condition, as the commands' ``--where`` does.

    Call :func:`add_speaker_f0` first, so that each speaker's usual pitch is that of all their
    speech, and not that of the selected rows.

    Parameters
    ----------
    table : DataFrame
        A segment table.
    where : str
        A condition such as ``"stress == 1 and phrase_final"``. It is never run as code. It may
        name the table's columns and, if the table has ``pitch``, those of
        :func:`describe_segments`.
    gaps, reference
        How those measures are taken, as in :func:`describe_segments`.

    Returns
    -------
    DataFrame
        The rows that meet the condition, with their index. A row is left out if the answer
        depends on a number that it lacks.

    See Also
    --------
    apply_corrections : Leave out or mend single tokens.

    Examples
    --------
    >>> table = pd.DataFrame({"label": ["ba", "na", "na"], "stress": [0, 1, 0]})
    >>> select_segments(table, "stress == 0 and startswith(label, 'n')")
      label  stress
    2    na       0
    """
    table, selection = as_table(table), Selection(where, gaps, reference)
    mask = selection.mask(table)
    selection.warn_of_absent_values()
    return table[mask]


class Selection:
    """Applies a condition to one table, or to a corpus in batches. With None it keeps every row."""

    def __init__(self, where: str | None, gaps: str = "longest", reference: str = "mean") -> None:
        self.where, self.gaps, self.reference = where, gaps, reference
        self._expression = None if where is None else Expression(where)
        self.names: list[str] = self._expression.names if self._expression else []
        self._start()

    def _start(self) -> None:
        self.n_rows = self.n_kept = self.n_unknown = 0
        self._values: dict[str, dict[Any, None]] = {name: {} for name in self.names}
        self._columns: list[str] | None = None

    def require_possible(self, columns: Collection[str]) -> None:
        """Refuse a misspelt name at once, given the columns that the table may come to have."""
        columns = [*columns, *MEASURED, *reference_columns()]
        self.require(columns + [name for name in self.names if name.endswith("_input")])

    def require(self, columns: Collection[str]) -> None:
        for name in (name for name in self.names if name not in columns):
            shown = [str(column) for column in dict.fromkeys(columns) if column != PITCH]
            spellings = {column.casefold(): column for column in shown}
            alike = difflib.get_close_matches(name.casefold(), spellings, 1, 0.75)
            mend = (
                f"If it is a value, put it in quotes: '{name}'. If it is a tier, add "
                f"--columns-from {name}."
            )
            if name in OPTIONAL:
                mend = "The annotations do not give it for this unit."
                mend = "Add --speaker or --metadata." if name.startswith("speaker") else mend
            elif alike:
                mend = f"Did you mean {spellings[alike[0]]}?"
            raise ValueError(
                f'The condition "{self.where}" names {name!r}, which is no column. {mend} The '
                f"columns are {listing(shown, 40)}."
            )

    def mask(self, table: pd.DataFrame) -> Mask:
        self.n_rows += len(table)
        if self._expression is None or not len(table):
            self.n_kept += len(table)
            return np.ones(len(table), bool)
        table = table.reset_index(drop=True)
        self.require(_offered(table))
        columns = {name: _column(table, name) for name in self.names if name in table}
        if wanted := [name for name in self.names if name not in table]:
            self.require([*table, *(measures := self._measures(table))])
            columns |= dict(measures[wanted].items())
        holds = self._expression.evaluate(columns)
        for name, values in self._values.items():
            if len(values) <= MAX_VALUES:
                values |= dict.fromkeys(columns[name].dropna().unique()[: MAX_VALUES + 1])
        self.n_kept += int(holds.sum())
        self.n_unknown += int(holds.isna().sum())
        return holds.to_numpy(bool, na_value=False)

    def filter(self, tables: Iterable[pd.DataFrame]) -> Iterator[pd.DataFrame]:
        """One pass over a corpus's batches. Call ``finish`` after the last pass."""
        self._start()
        for table in tables:
            lacking = set(self.names) - set(_offered(table))
            if lacking and lacking <= set(OPTIONAL):  # a second pass may yet bring them
                self._columns = _offered(table)
                yield table[:0]
            else:
                yield table[self.mask(table)]

    def finish(self, noun: str = "segments") -> None:
        """Say how many rows were kept. If none was, that is an error."""
        if self._expression is None:
            return
        if self._columns is not None:
            self.require(self._columns)
        unknown = (
            f" In {self.n_unknown:,}, a value that it needs is missing, so those are left out."
            * (self.n_unknown > 0)
        )
        if not self.n_kept:
            held = "".join(f" {self._held(name)}" for name in self.names)
            raise ValueError(
                f'None of the {self.n_rows:,} {noun} meets the condition "{self.where}".{unknown}'
                f"{held}"
            )
        self.warn_of_absent_values()
        print(f"{self.n_kept:,} of {self.n_rows:,} {noun} meet the condition.{unknown}")

    def warn_of_absent_values(self) -> None:
        """A misspelt value would otherwise change the selection in silence."""
        for (name, value), is_found in self._expression.found.items() if self._expression else ():
            if not is_found:
                notify(f"In no row is {name} {value!r}. {self._held(name)}")

    def _held(self, name: str) -> str:
        values = list(self._values[name])
        if not values:
            return f"{name} is empty."
        more = " and more" * (len(values) > MAX_VALUES)
        return f"{name} holds {listing(values[:MAX_VALUES])}{more}."

    def _measures(self, table: pd.DataFrame) -> pd.DataFrame:
        if PITCH not in table:
            return pd.DataFrame({"duration": segment_lengths(table)})
        # It brings scikit-learn, which the pitch command does without.
        from ..transformers.describe import describe_tracked

        read = SpeakerReferences(self.reference).resolve(table)[table[PITCH].notna()]
        whole = not has_times(table)
        measures = describe_tracked(read, whole, self.gaps, DEFAULT_MIN_VOICED, self.reference)
        return measures.reindex(table.index)


def _offered(table: pd.DataFrame) -> list[str]:
    return [*table, *(MEASURED if PITCH in table else ["duration"] * has_times(table))]


def _column(table: pd.DataFrame, name: str) -> pd.Series:
    """The user's own column is meant, also where a command's result has taken its name."""
    is_displaced = f"{name}_input" in table and name in RESULTS
    return table[f"{name}_input" if is_displaced else name]
