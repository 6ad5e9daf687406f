"""What is known of each row beside its features: a target and nuisances, of which some may lack."""

from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.utils.validation import column_or_1d

from .._utils.arrays import has_contour, is_blank
from .._utils.notices import listing, notify
from .._utils.types import Floats, Ints
from ..io.tables.dataframes import from_frame

MAX_CLASSES = 20_000
# With more distinct whole numbers than this, a nuisance may as well be an age as a site.
MAX_PLAIN_CODES = 10
SPEAKER_WORDS = ("speaker", "talker", "subject", "participant")


class Nuisance(NamedTuple):
    """Its distinct values in order, and each row's position among them: -1 where it is missing."""

    levels: np.ndarray
    codes: Ints
    is_number: bool

    @property
    def numbers(self) -> Floats:
        return np.append(self.levels.astype(float), np.nan)[self.codes]

    def of_rows(self, rows: Any) -> "Nuisance":
        return Nuisance(*keep_classes(self.levels, self.codes[rows]), self.is_number)


def encode_target(y: Any, n_rows: int, unlabelled: Any = "auto") -> tuple[np.ndarray, Ints]:
    """The classes, and each row's number among them; that is -1 for a row with no label.

    An empty or missing label is none. ``unlabelled`` says whether -1 is: see ``_is_a_mark``.
    """
    if unlabelled not in ("auto", -1, None):
        raise ValueError(f"unlabelled must be 'auto', -1 or None; got {unlabelled!r}.")
    if y is None:
        return np.array([]), np.full(n_rows, -1)
    # Left to NumPy, a list of text and -1 would turn into text alone.
    is_plain = isinstance(y, list | tuple) or pd.api.types.is_extension_array_dtype(y)
    values = column_or_1d(np.asarray(y, dtype=object if is_plain else None), warn=True)
    column = pd.Series(values, dtype=object)
    if unlabelled is not None and column.isin(["-1"]).any():
        raise ValueError(
            'y has the text "-1", which would be a class of its own. Mark unlabelled rows with '
            "the number -1 in an object array, or with None. If it is a class, set unlabelled=None."
        )
    is_empty, is_minus_one = is_blank(column), column.isin([-1]).to_numpy()
    if unlabelled == "auto" and is_minus_one.any():
        unlabelled = -1 if _is_a_mark(set(column[~is_empty & ~is_minus_one])) else None
    is_unlabelled = is_empty if unlabelled is None else is_empty | is_minus_one
    return _encode("y", values, is_unlabelled, n_rows)


def _is_a_mark(others: set[Any]) -> bool:
    """Whether -1, beside these other labels, marks unlabelled rows rather than being a class."""
    if not others or not all(isinstance(label, Real) for label in others):
        return True
    if others == {1} or min(others) < 0:
        return False
    mend = (
        "If -1 is a class, set unlabelled=None. If it marks rows with no label, set unlabelled=-1, "
        "or mark them with None or NaN."
    )
    if others <= {0, 1} or len(others) == 1:
        raise ValueError(
            f"y has the labels {listing([-1, *sorted(others)])}, so -1 could be a class or could "
            f"mark unlabelled rows. {mend}"
        )
    if 0 in others:  # scikit-learn's own convention, though a scale could begin at -1
        notify(f"The label -1 is taken to mark unlabelled rows. {mend}")
    return True


def likeliest_class(classes: np.ndarray, chances: Floats) -> np.ndarray:
    """For a row of NaN, a value that is no class, and of the classes' kind."""
    codes = np.where(has_contour(chances), chances.argmax(axis=1), -1)
    if (codes >= 0).all():
        return classes[codes]
    if classes.dtype.kind in "OU":
        return np.append(classes, "")[codes]
    return np.append(classes, np.nan if -1 in classes else -1)[codes]


def encode_numbers(y: Any, n_rows: int) -> Floats:
    """A target that is a number. It is NaN in a row with no label."""
    if y is None:
        return np.full(n_rows, np.nan)
    column = pd.Series(column_or_1d(np.asarray(y, dtype=object), warn=True), dtype=object)
    _check_length("y", column, n_rows)
    numbers = pd.to_numeric(column.mask(is_blank(column)), errors="coerce").to_numpy(float)
    if (is_wrong := ~np.isfinite(numbers) & ~is_blank(column)).any():
        raise ValueError(
            f"y must be finite numbers, and it has {column[is_wrong].iloc[0]!r}. Mark a row that "
            "has no label with NaN."
        )
    return numbers


def encode_nuisance(nuisance: Any, n_rows: int) -> dict[str, Nuisance]:
    """Each column by its name. One of floats is a number, and any other is classes."""
    if isinstance(nuisance, str):
        raise ValueError(
            f"nuisance takes the column itself, such as table[{nuisance!r}], not its name."
        )
    given = from_frame(nuisance)
    table = pd.DataFrame(nuisance if given is None else given)
    if table.shape[1] == 1 and table.columns[0] == 0:
        table.columns = ["nuisance"]
    return {str(name): _encode_column(str(name), column, n_rows) for name, column in table.items()}


def _encode_column(name: str, column: pd.Series, n_rows: int) -> Nuisance:
    title = "nuisance" if name == "nuisance" else f"nuisance {name!r}"
    kind = pd.api.types.infer_dtype(column[~is_blank(column)])
    if kind.startswith("mixed") and (words := _words_among_floats(column)):
        raise ValueError(
            f"{title} has both numbers and text, such as {words[0]!r}. Mark a value that is not "
            "known with NaN, or pass classes with .astype(str)."
        )
    is_number = kind in ("floating", "mixed-integer-float") and not names_speakers(name)
    levels, codes = _encode(title, column.to_numpy(object), is_blank(column), n_rows, is_number)
    if is_number and not np.isfinite(levels).all():
        raise ValueError(f"{title} has infinity. Mark a value that is not known with NaN.")
    if kind == "integer" and len(levels) > MAX_PLAIN_CODES and not names_speakers(name):
        raise ValueError(
            f"{title} has {len(levels)} distinct whole numbers. Is it a number, such as an age, or "
            "are these classes, such as speakers? Pass it with .astype(float) for a number, or "
            "with .astype(str) for classes."
        )
    return Nuisance(levels, codes, is_number)


def _words_among_floats(column: pd.Series) -> list[str]:
    cells = column[~is_blank(column)].unique()
    has_floats = any(isinstance(cell, float) for cell in cells)
    return [cell for cell in cells if has_floats and isinstance(cell, str)]


def names_speakers(column_name: str) -> bool:
    return column_name.lower().removesuffix("_id") in SPEAKER_WORDS


def _check_length(name: str, values: Any, n_rows: int) -> None:
    if len(values) != n_rows:
        raise ValueError(f"{name} must be one per row: X has {n_rows}, and it has {len(values)}.")


def _encode(
    name: str, values: np.ndarray, is_missing: np.ndarray, n_rows: int, is_number: bool = False
) -> tuple[np.ndarray, Ints]:
    _check_length(name, values, n_rows)
    codes = np.full(n_rows, -1)
    codes[~is_missing], classes = pd.factorize(values[~is_missing], sort=True)
    if is_number:
        return classes.astype(float), codes
    if any(isinstance(c, Real) and not float(c).is_integer() for c in classes):
        raise ValueError(
            f"Unknown label type: {name} is continuous, and must be classes. Bin it, for example "
            "with pandas.qcut(values, 4, labels=False). OrthogonalAutoencoderRegressor takes a "
            "target that is a number."
        )
    if len(classes) > MAX_CLASSES:
        raise ValueError(f"{name} has {len(classes)} classes, over the limit of {MAX_CLASSES}.")
    if classes.dtype == object and all(isinstance(c, Real | np.bool_) for c in classes):
        classes = np.array(classes.tolist())
    return classes, codes


def memberships(places: Floats) -> Floats:
    """A column for each whole number from 0. A place between two is shared, and -1 is in none."""
    return (1 - abs(places[:, None] - np.arange(np.ceil(places.max()) + 1))).clip(0)


def as_codes(name: str, values: Any, n_rows: int) -> Ints:
    """Number the distinct values of a column of any type."""
    column = np.asarray(values)
    if column.shape != (n_rows,):
        raise ValueError(f"{name} must be one per row, {n_rows}; got shape {column.shape}.")
    return pd.factorize(column, use_na_sentinel=False)[0]


def keep_classes(classes: np.ndarray, codes: Ints) -> tuple[np.ndarray, Ints]:
    """Drop the classes that no row has, and number the rest again."""
    used = np.unique(codes[codes >= 0])
    return classes[used], np.where(codes >= 0, used.searchsorted(codes), -1)
