"""The step that standardises any features within each speaker."""

import math
import zlib
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn import get_config
from sklearn.base import MetaEstimatorMixin, TransformerMixin, clone
from sklearn.pipeline import Pipeline
from sklearn.utils import Tags, check_array
from sklearn.utils.metadata_routing import MetadataRouter, process_routing
from sklearn.utils.validation import check_is_fitted

from .._utils.arrays import group_rows, object_array
from .._utils.checks import check_option
from .._utils.notices import listing, notify
from .._utils.types import Floats, Ints
from ..segments.speakers import SPEAKER_RULES, check_same_person, require_speakers, speaker_codes
from ..segments.steps import TableStep
from ..segments.table import require_column, to_pandas

# A spread this small beside the mean is the rounding of a constant.
ROUNDING = 1e-12
# A condition that makes up a tenth of a speaker's rows can lie this many standard deviations from
# their mean, and no further. Rows beyond that, in this share of the columns, are someone else's.
MAX_CONDITION_GAP, DIFFERING_SHARE = 3.0, 0.02
# Fewer new rows may all be outliers.
MIN_ROWS_TO_DOUBT = 3
# Fewer rows give a poor mean and deviation. Two always become -1 and 1, whatever they hold.
MIN_SURE_ROWS = 5
# A label that owes more of its variance to the speaker is predicted worse after scaling.
MAX_BETWEEN_SHARE = 1 / 3
# These say whose a row is and where it lies, and so are no features.
NOT_FEATURES = ["speaker", "start", "end", "nucleus", "channel", "word_id", "phrase_id"]


class SpeakerScaler(MetaEstimatorMixin, TransformerMixin, TableStep):
    """Standardise each column within each speaker of the table's ``speaker`` column.

    It takes away what is usual for the voice and its microphone, and leaves how each row differs
    from that. A speaker whom ``fit`` saw keeps the mean and the standard deviation of ``fit``.
    **A new speaker is standardised by their own rows in the call**, whose labels are not needed.
    So pass all of a new speaker's rows at once, in about the mix of conditions that ``fit`` had.

    Parameters
    ----------
    transformer : estimator, optional
        What makes the features from the table, such as :class:`ProsodyFeatures`. A clone of it is
        fitted. If None, the features are the table's numeric columns, so leave out numeric labels.
        ``speaker``, ``start``, ``end``, ``nucleus``, ``channel``, ``word_id`` and ``phrase_id``
        do not count as features.
    speakers : {"auto", "known", "new"}, default="auto"
        Who speaks in new rows that bear a name which ``fit`` saw. With ``"known"`` it is the same
        person, and with ``"new"`` it is someone else. ``"auto"`` is ``"known"``, but raises an
        error if the new rows plainly disagree with those of ``fit``.

    Attributes
    ----------
    transformer_ : estimator or None
        The fitted clone.
    columns_ : list or None
        With no transformer, the columns that are standardised.
    n_features_in_ : int
        The number of the table's columns in ``fit``.
    speakers_ : list of str
        Those who had at least two rows in ``fit``.
    means_, scales_ : ndarray of shape (n_speakers, n_features)
        Each one's mean and standard deviation, in the features' own units.
    typical_scale_ : ndarray of shape (n_features,)
        The median of the speakers' standard deviations. It stands in for one that is 0.
    speaker_rows_ : list of ndarray
        Fingerprints of the rows from which each speaker was learned.

    See Also
    --------
    ProsodyFeatures : Named features of recordings or segments.
    SyllableContours : Centres contours on the speaker, by the same rules.

    References
    ----------
    Lobanov (1971). Classification of Russian vowels spoken by different speakers. Journal of the
    Acoustical Society of America, 49.

    Examples
    --------
    >>> table = pd.DataFrame({"speaker": ["Ann", "Ann", "Bob", "Bob"], "f0": [200, 240, 90, 110]})
    >>> SpeakerScaler().fit_transform(table).ravel()
    array([-1.,  1., -1.,  1.])
    """

    def __init__(self, transformer: Any = None, *, speakers: str = "auto") -> None:
        self.transformer = transformer
        self.speakers = speakers

    def fit(self, X: Any, y: Any = None, **params: Any) -> Self:
        """Fit the transformer, which gets ``y`` and ``params``, and learn each speaker's scale."""
        self._fit(X, y, params)
        return self

    def fit_transform(self, X: Any, y: Any = None, **params: Any) -> Floats:
        """Fit, and return the standardised features. They are made only once."""
        return self._scale(*self._fit(X, y, params))

    def transform(self, X: Any, **params: Any) -> Floats:
        """Standardise the features of each row. ``params`` are routed to the transformer.

        Returns
        -------
        ndarray of shape (n_rows, n_features)
            In standard deviations from the speaker's mean. NaN stays NaN. A row with no speaker,
            or the only row of a new speaker, is all NaN, with a warning.
        """
        check_is_fitted(self)
        table = self._table(X)
        if not len(table):
            return np.empty((0, len(self.typical_scale_)))
        if self.transformer_ is not None:
            own = process_routing(self, "transform", **params).step.transform if params else {}
            return self._scale(table, _as_matrix(self.transformer_.transform(table, **own), table))
        for name in self.columns_ or ():
            require_column(table, name, "It was one of the features in fit.")
        return self._scale(table, _as_matrix(table[self.columns_], table))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """The names of the transformer's output, or of the table's numeric columns."""
        check_is_fitted(self)
        if self.transformer_ is None:
            return object_array([str(name) for name in self.columns_ or ()])
        if hasattr(self.transformer_, "get_feature_names_out"):
            return self.transformer_.get_feature_names_out(input_features)
        return object_array([f"x{i}" for i in range(len(self.typical_scale_))])

    def get_metadata_routing(self) -> MetadataRouter:
        """Say that the transformer gets what it asks for, as it would in a ``Pipeline``."""
        return Pipeline([("step", self.transformer)]).get_metadata_routing()

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _table(self, X: Any) -> pd.DataFrame:
        check_option("speakers", self.speakers, SPEAKER_RULES)
        if (table := to_pandas(X)) is None:
            mend = (
                "Wrap the step that makes the features, as in SpeakerScaler(ProsodyFeatures()), "
                "or pass pandas.DataFrame(features).assign(speaker=names)."
                if self.transformer is None
                else 'For recordings, pass pandas.DataFrame({"audio": paths, "speaker": names}).'
            )
            raise ValueError(
                f"SpeakerScaler needs a table with a 'speaker' column; got {type(X).__name__}. "
                + mend
            )
        require_speakers(table)
        return table

    def _fit(self, X: Any, y: Any, params: dict[str, Any]) -> tuple[pd.DataFrame, Floats]:
        table = self._table(X)
        self.transformer_ = None if self.transformer is None else clone(self.transformer)
        self.columns_: list[Any] | None = None
        self.n_features_in_ = table.shape[1]
        if params and self.transformer is None:
            raise TypeError(f"SpeakerScaler has no transformer to take {listing(params)}.")
        if self.transformer_ is not None:
            prefix = "" if get_config()["enable_metadata_routing"] else "step__"
            named = {prefix + name: value for name, value in params.items()}
            features = Pipeline([("step", self.transformer_)]).fit_transform(table, y, **named)
        elif (features := _numeric_columns(table)).shape[1]:
            self.columns_ = features.columns.tolist()
        else:
            raise ValueError(
                f"X has no numeric column to standardise, only {listing(table.columns)}. To make "
                "features from recordings, use SpeakerScaler(ProsodyFeatures())."
            )
        values = _as_matrix(features, table)
        if y is not None and (labels := np.asarray(y)).shape == (len(table),):
            _check_labels(labels, table, self.columns_ or [])
        turns = {name: values[rows] for name, rows in _turns(table).items() if len(rows) > 1}
        self.speakers_ = list(turns)
        self.speaker_rows_ = [_fingerprints(own) for own in turns.values()]
        moments = np.reshape([_moments(own) for own in turns.values()], (-1, 2, values.shape[1]))
        self.means_, self.scales_ = moments[:, 0], moments[:, 1]
        spreads = pd.DataFrame(self.scales_).where(self.scales_ > 0)
        self.typical_scale_ = spreads.median().fillna(1).to_numpy(float)
        return table, values

    def _scale(self, table: pd.DataFrame, values: Floats) -> Floats:
        if values.shape[1] != len(self.typical_scale_):
            raise ValueError(
                f"The transformer gave {values.shape[1]} features, and {len(self.typical_scale_)} "
                "in fit. It must give the same columns each time."
            )
        scaled, counts = np.full(values.shape, np.nan), {}
        known = {name: number for number, name in enumerate(self.speakers_)}
        for name, rows in _turns(table).items():
            if (number := known.get(name)) is not None:
                moments = self.means_[number], self.scales_[number]
                scaled[rows] = self._standardised(values[rows], *moments)
                if self.speakers == "known":
                    continue
                rows = rows[~np.isin(_fingerprints(values[rows]), self.speaker_rows_[number])]
                if self.speakers == "auto":
                    self._check_same_person(number, values[rows])
                    continue
            scaled[rows] = self._standardised(values[rows], *_moments(values[rows]))
            counts[name] = len(rows)
        _warn_of_no_scale(table, [name for name, count in counts.items() if count == 1])
        least = min([MIN_SURE_ROWS, *map(len, self.speaker_rows_)])
        if few := [name for name, count in counts.items() if 1 < count < least]:
            notify(
                f"New speaker {listing(few)} has fewer than {least} rows, which show poorly what "
                "is usual for them. Pass all of a new speaker's rows in one call."
            )
        return scaled

    def _standardised(self, values: Floats, mean: Floats, scale: Floats) -> Floats:
        return (values - mean) / np.where(scale == 0, self.typical_scale_, scale)

    def _check_same_person(self, number: int, values: Floats) -> None:
        counts = np.count_nonzero(~np.isnan(values), axis=0)
        usable = (counts >= MIN_ROWS_TO_DOUBT) & (self.scales_[number] > 0)
        if not usable.any():
            return
        gaps = np.nanmedian(values[:, usable], axis=0) - self.means_[number, usable]
        # From a few rows, a speaker's own spread may be far too small.
        gaps /= np.maximum(self.scales_[number], self.typical_scale_)[usable]
        column = abs(gaps).argsort()[-math.ceil(DIFFERING_SHARE * len(gaps))]
        error = math.sqrt(1 / counts[usable][column] + 1 / len(self.speaker_rows_[number]))
        finding = (
            f"The new rows of speaker {self.speakers_[number]!r} lie {abs(gaps[column]):.1f} "
            "standard deviations from the features that the model learned for that name."
        )
        check_same_person(finding, "SpeakerScaler", abs(gaps[column]) - MAX_CONDITION_GAP, error)


def _numeric_columns(table: pd.DataFrame) -> pd.DataFrame:
    return table.drop(columns=NOT_FEATURES, errors="ignore").select_dtypes("number")


def _check_labels(labels: np.ndarray, table: pd.DataFrame, columns: list[Any]) -> None:
    """Either mistake would give a score that looks real."""
    if pd.Series(labels).nunique() < 2:
        return
    if same := [name for name in columns if table[name].tolist() == labels.tolist()]:
        raise ValueError(
            f"The column {listing(same)} of X is the label y, and would be taken for a feature. "
            "Drop it from X."
        )
    values = pd.Series(labels).infer_objects().dropna()
    values = (
        values.to_frame() if values.dtype.kind in "fiu" else pd.get_dummies(values, dtype=float)
    )
    speakers = values.groupby(speaker_codes(table)[0][values.index])
    if (n_free := len(values) - speakers.ngroups) == 0:
        return
    # Variances, and not sums of squares, as a few rows a speaker differ between speakers by chance.
    within = np.square(values - speakers.transform("mean")).to_numpy().sum() / n_free
    if (share := 1 - within / values.var().sum()) > MAX_BETWEEN_SHARE:
        how = f"differs between speakers, who account for {share:.0%} of its variance"
        notify(
            f"The label {how if within else 'never changes within a speaker'}, so SpeakerScaler "
            "removes the very differences that would predict it. Use StandardScaler in its place."
        )


def _as_matrix(features: Any, table: pd.DataFrame) -> Floats:
    if isinstance(features, pd.DataFrame):  # whose names may be numbers and text at once
        features = features.to_numpy(float, na_value=np.nan)
    options = {"ensure_all_finite": "allow-nan", "ensure_min_samples": 0, "input_name": "features"}
    values = check_array(features, dtype=np.float64, order="C", **options)
    if len(values) != len(table):
        raise ValueError(
            f"The transformer gave {len(values)} rows for the table's {len(table)}. It must give "
            "one for each."
        )
    return values


def _turns(table: pd.DataFrame) -> dict[str, Ints]:
    """The positions of each speaker's rows."""
    codes, names = speaker_codes(table)
    return dict(zip(names, group_rows(codes + 1)[1:], strict=True))


def _moments(values: Floats) -> tuple[Floats, Floats]:
    """Each column's mean and standard deviation; NaN where it has fewer than two values."""
    counts = np.count_nonzero(~np.isnan(values), axis=0)
    counts = np.where(counts > 1, counts, np.nan)
    values = np.sort(values, axis=0)  # so that the order of the rows changes no digit
    mean = np.nansum(values, axis=0) / counts
    scale = np.sqrt(np.nansum((values - mean) ** 2, axis=0) / counts)
    return mean, np.where(scale <= ROUNDING * abs(mean), 0, scale)


def _fingerprints(values: Floats) -> np.ndarray:
    plain = np.nan_to_num(values, nan=np.inf).astype(np.float32)
    return np.array([zlib.crc32(row.tobytes()) for row in plain], np.uint32)


def _warn_of_no_scale(table: pd.DataFrame, alone: list[str]) -> None:
    if alone:
        notify(
            f"Speaker {listing(alone)} has a single row, which gets NaN: it cannot show what is "
            "usual for them. Pass all of a new speaker's rows in one call, or in fit."
        )
    if (is_unnamed := table["speaker"].isna().to_numpy()).any():
        notify(f"Rows with no speaker get NaN: row {listing(table.index[is_unnamed])}. Fill it in.")
