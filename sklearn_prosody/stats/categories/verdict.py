"""Whether a corpus's contours fall into categories that recur across its speakers."""

from dataclasses import dataclass
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist
from scipy.stats import chi2_contingency
from sklearn.base import clone
from sklearn.utils import check_random_state

from ..._utils.arrays import has_contour, sample_rows
from ..._utils.parallel import one_thread
from ..._utils.types import Floats, Ints, Mask, Seed
from ...segments.speakers import SpeakerReferences, speaker_names
from ...segments.table import has_times, is_scaled
from ...segments.tracks import with_pitch
from ...transformers.contours import SyllableContours
from ...transformers.describe import describe_tracked
from .valleys import Landscape

# For each number of rows, this is the evidence, in standard errors, that 1 in 200 simulated
# continua reach by chance. tools/calibrate_valleys.py prints these.
CALIBRATION = {30: 2.67, 60: 2.85, 120: 3.27, 250: 2.83, 500: 2.55, 1000: 2.48}
# Once one valley is sure, a further valley needs less evidence, because it is no longer the
# luckiest dip in a continuum. A valley with still less is only "possible". It can confirm what
# another speaker has shown, but on its own it leaves the count open.
FURTHER_VALLEY, POSSIBLE_VALLEY = 2.0, 1.5
# With fewer than MIN_ROWS, nothing is tested. With fewer than SURE_ROWS, six tones can be missed.
# So such a speaker is pooled with others, and such a pool is never called a continuum.
MIN_ROWS, SURE_ROWS = 20, 120
MAX_ROWS, MAX_SPEAKERS = 1_000, 8
# Fewer rows than this can line up by luck. They are too few to align a speaker's height and range,
# or to count as a possible peak.
MIN_GROUP_ROWS = 8
# A group with a larger share of the rows is no tracking error.
MAX_ERROR_SHARE = 1 / 8
# Two groups are variants of one category if who speaks explains this much of the choice of group.
VARIANT_SPLIT = 0.6


class VoiceEvidence(NamedTuple):
    """The test of one speaker, or of several pooled."""

    speaker: str | None
    n_rows: int
    n_peaks: int
    evidence: float
    needed: float
    valleys: list[Floats]


@dataclass(frozen=True, eq=False)
class CategoryTest:
    """What :func:`check_categories` found.

    Attributes
    ----------
    verdict : {"categories", "continuum", "unknown"}
        Whether the contours pile up around a few shapes, or change smoothly. It is ``"unknown"``
        if there are too few contours, the evidence falls just short, or the speakers disagree.
    k : int
        The number of categories. It is 1 for a continuum, and a guess if the verdict is unknown.
    reason : str
        The evidence, in a sentence.
    voices : list
        The tests behind the verdict: one for each speaker, or one for all of them together.
        :meth:`table` lists them, and ``plotting.plot_valleys`` draws them.
    """

    verdict: str
    k: int
    reason: str
    voices: list[VoiceEvidence]

    @property
    def may_be_more(self) -> bool:
        """Whether the contours are so few that there may be more than ``k`` categories."""
        return sum(voice.n_rows for voice in self.voices) < SURE_ROWS

    def table(self) -> pd.DataFrame:
        """Return a row for each voice tested.

        The columns are ``speaker`` (None for all together), ``n_rows``, ``n_peaks``,
        ``evidence`` for its surest valley in standard errors, and the evidence ``needed``.
        """
        return pd.DataFrame(self.voices, columns=VoiceEvidence._fields).drop(columns="valleys")


def needed_evidence(n_rows: int) -> float:
    return float(np.interp(np.log(n_rows), np.log(list(CALIBRATION)), list(CALIBRATION.values())))


def check_categories(
    table: Any,
    *,
    contours: SyllableContours | None = None,
    random_state: Seed = 0,
    n_jobs: int | None = None,
) -> CategoryTest:
    """Test whether contours form categories: peaks of density with valleys between them.

    Doubtful contours, and small groups that lie an octave from others, are left out. Speakers with
    120 contours or more are tested one by one, and a count must hold for most of them. Smaller
    speakers are pooled, and peaks that only go with the speaker count as one.

    Parameters
    ----------
    table : DataFrame
        A segment table. Pitch is tracked, with default settings, if it is not there yet.
    contours : SyllableContours, optional
        How to make the contours. If None, they are centred on the speaker if the table names
        speakers, and else on their own mean.
    random_state : int, RandomState or None, default=0
        The seed for the test's random choices.
    n_jobs : int, optional
        Recordings read at once; -1 for all cores. Follows ``joblib.parallel_config``.

    Returns
    -------
    CategoryTest
        With ``verdict``, ``k`` and ``reason``, and a ``table()`` of the evidence.

    See Also
    --------
    choose_recipe : Runs this test with and without pitch height, and chooses settings to match.

    Examples
    --------
    >>> from sklearn_prosody.datasets import make_contours
    >>> found = check_categories(make_contours("3 levels"))
    >>> found.verdict, found.k
    ('categories', 3)
    >>> check_categories(make_contours("peak timing")).verdict
    'continuum'
    """
    table = with_pitch(table, n_jobs)
    if contours is None:
        center = "speaker" if "speaker" in table else "contour"
        segments = "given" if has_times(table) else "whole"
        contours = SyllableContours(center=center, segments=segments)
    random = check_random_state(random_state)
    X, speakers = trusted_contours(table, contours, random)
    if len(X) < MIN_ROWS:
        reason = f"Only {len(X)} contours are free of doubt, and the test needs {MIN_ROWS}."
        return CategoryTest("unknown", 1, reason, [])
    has_height = contours.center != "contour"
    seeks_octaves = has_height and contours.is_in_semitones and not is_scaled(table)
    sizes = pd.Series(speakers).value_counts()
    large = sizes[sizes >= SURE_ROWS]
    with one_thread("blas"):
        if 2 * large.sum() <= len(X) or len(sizes) == 1:
            rows = _rows_of_largest(speakers, sizes, random)
            return _test_pool(
                X[rows], speakers[rows], contours.center == "speaker", seeks_octaves, random
            )
        landscapes = {}
        for name in sorted(large.index[:MAX_SPEAKERS]):
            own = X[speakers == name]
            own = own[sample_rows(len(own), MAX_ROWS, random)]
            landscapes[name] = cleaned_landscape(own, None, seeks_octaves, random)[0]
        return _test_each(landscapes)


def trusted_contours(
    table: pd.DataFrame, step: SyllableContours, random: np.random.RandomState
) -> tuple[Floats, np.ndarray]:
    """The contours that are not doubtful, and the speaker of each. A large table is sampled."""
    table = SpeakerReferences(step.reference).resolve(table)
    speakers = speaker_names(table) if "speaker" in table else np.full(len(table), "", object)
    speakers[pd.isna(speakers)] = ""
    if len(table) > 2 * MAX_ROWS * MAX_SPEAKERS:
        # The sample takes whole speakers, so that they can still be tested one by one.
        order = random.permutation(len(table))
        rows = order[pd.Series(speakers[order]).groupby(speakers[order]).cumcount() < 2 * MAX_ROWS]
        sizes = pd.Series(speakers[rows]).value_counts()
        kept = sizes.index[sizes.cumsum() <= 2 * MAX_ROWS * MAX_SPEAKERS]
        rows = np.sort(rows[pd.Series(speakers[rows]).isin(kept)])
        table, speakers = table.iloc[rows], speakers[rows]
    X = np.asarray(clone(step).fit_transform(table))
    if not has_contour(X).any():
        raise ValueError(
            f"None of the {len(table)} segments has a pitch contour. Check that the recordings "
            "hold voiced speech, the pitch range, and the times of the segments."
        )
    whole = step.segments == "whole"
    doubts = describe_tracked(table, whole, step.gaps, step.min_voiced, step.reference)
    is_trusted = has_contour(X) & ~doubts["doubtful"].to_numpy()
    return X[is_trusted], speakers[is_trusted]


def cleaned_landscape(
    X: Floats, speakers: Ints | None, seeks_octaves: bool, random: np.random.RandomState
) -> tuple[Landscape, Mask]:
    """Find the peaks after leaving out groups of octave errors. Also mark the rows that stay."""
    landscape, is_kept = Landscape(X, speakers, random), np.ones(len(X), bool)
    if seeks_octaves and (is_error := _octave_errors(landscape)).any():
        is_kept = ~is_error
        numbers = None if speakers is None else pd.factorize(speakers[is_kept])[0]
        landscape = Landscape(X[is_kept], numbers, random)
    return landscape, is_kept


def _octave_errors(landscape: Landscape) -> Mask:
    """Mark the small groups whose contours, moved an octave, mostly land among the others."""
    labels, points = landscape.labels(landscape.count(POSSIBLE_VALLEY)), landscape.unaligned
    is_small = np.bincount(labels) < MAX_ERROR_SHARE * len(labels)
    is_error, others = np.zeros(len(labels), bool), points[~is_small[labels]]
    if not is_small.any() or len(others) < MIN_ROWS:
        return is_error
    usual_gap = np.quantile(np.sort(cdist(others, others), axis=1)[:, 1], 0.95)
    for group in np.flatnonzero(is_small):
        own = points[labels == group]
        gaps = np.min(
            [cdist(own + up * landscape.up, others).min(axis=1) for up in (12, -12)], axis=0
        )
        is_error[labels == group] = np.median(gaps) < usual_gap
    return is_error


def _rows_of_largest(speakers: np.ndarray, sizes: pd.Series, random: np.random.RandomState) -> Ints:
    """Take whole speakers rather than a few rows of each, so that they can be aligned."""
    n_taken = int(sizes.cumsum().searchsorted(MAX_ROWS)) + 1
    rows = np.flatnonzero(pd.Series(speakers).isin(sizes.index[:n_taken]))
    return rows[sample_rows(len(rows), MAX_ROWS, random)]


def _voice(name: str | None, landscape: Landscape, shown: int = 2) -> VoiceEvidence:
    n_rows, evidence = len(landscape.points), landscape.evidence(2)
    needed = needed_evidence(n_rows)
    count = landscape.count(FURTHER_VALLEY) if evidence > needed else 1
    return VoiceEvidence(
        name, n_rows, count, evidence, needed, landscape.profiles(max(count, shown))
    )


def _test_pool(
    X: Floats,
    names: np.ndarray,
    can_align: bool,
    seeks_octaves: bool,
    random: np.random.RandomState,
) -> CategoryTest:
    speakers = pd.factorize(names)[0]
    is_aligned = can_align and speakers.any() and np.median(np.bincount(speakers)) >= MIN_GROUP_ROWS
    landscape, is_kept = cleaned_landscape(
        X, speakers if is_aligned else None, seeks_octaves, random
    )
    voice = _voice(None, landscape)
    n, n_peaks = voice.n_rows, voice.n_peaks
    surest = (
        f"the surest valley is {voice.evidence:.1f} standard errors deep, and categories need "
        f"{voice.needed:.1f}."
        if voice.evidence >= 0.05
        else "there is no valley."
    )

    def recurring(needed: float) -> int:
        return _count_recurring(landscape.labels(landscape.count(needed)), speakers[is_kept])

    def result(verdict: str, k: int, reason: str) -> CategoryTest:
        return CategoryTest(verdict, k, reason, [voice])

    k, guess = recurring(FURTHER_VALLEY), recurring(POSSIBLE_VALLEY)
    if n_peaks == 1 and n < SURE_ROWS:
        reason = (
            f"Among the {n} contours that are free of doubt, {surest} That is too few contours to "
            f"rule out categories, which takes {SURE_ROWS}."
        )
        return result("unknown", guess, reason)
    if n_peaks == 1 and voice.evidence > FURTHER_VALLEY:
        return result("unknown", k, f"The evidence of {n:,} contours falls just short: {surest}")
    if n_peaks == 1:
        return result("continuum", 1, f"Among {n:,} contours, {surest}")
    if k == 1:
        return result(
            "unknown",
            n_peaks,
            f"The speakers disagree: each keeps to their own of {n_peaks} peaks.",
        )
    sizes = np.bincount(landscape.labels(landscape.count(POSSIBLE_VALLEY)))
    if guess > k and np.sum(sizes >= MIN_GROUP_ROWS) > k:
        return result(
            "unknown",
            guess,
            f"There are at least {k}, and {n:,} contours leave it open whether there are more.",
        )
    reason = f"Among {n:,} contours, {surest}" + (n_peaks > 2) * (
        f" Further valleys need {FURTHER_VALLEY:g}, which gives {n_peaks} peaks in all."
    )
    variants = " Some of the peaks are different speakers' ways with one category." * (k < n_peaks)
    return result("categories", k, reason + variants)


def _count_recurring(labels: Ints, speakers: Ints) -> int:
    """Count the groups, taking as one any two that are different speakers' ways with a category."""
    counts = list(pd.crosstab(labels, speakers).to_numpy())
    while len(counts) > 1:
        pairs = combinations(range(len(counts)), 2)
        split, first, second = max((_speaker_split(counts[a], counts[b]), a, b) for a, b in pairs)
        if split < VARIANT_SPLIT:
            break
        counts[first] = counts[first] + counts.pop(second)
    return len(counts)


def _speaker_split(first: Ints, second: Ints) -> float:
    """How far the speaker decides between two groups, from 0 to 1; 0 unless it is sure."""
    table = np.array([first, second])[:, first + second > 0]
    if table.shape[1] < 2:
        return 0.0
    found = chi2_contingency(table, correction=False)
    return (found.statistic - found.dof) / (table.sum() - found.dof) if found.pvalue < 0.01 else 0.0


def _test_each(landscapes: dict[str, Landscape]) -> CategoryTest:
    voices = [_voice(name, landscape) for name, landscape in landscapes.items()]
    n, counts = len(voices), [voice.n_peaks for voice in voices]
    for k in sorted(set(counts) - {1}, key=lambda k: (-counts.count(k), -k)):
        agree = [
            count == k or (count < k and each.evidence(k) > POSSIBLE_VALLEY)
            for count, each in zip(counts, landscapes.values(), strict=True)
        ]
        if 2 * sum(agree) > n:
            voices = [
                _voice(name, each, k)._replace(n_peaks=k) if agrees else voice
                for (name, each), voice, agrees in zip(
                    landscapes.items(), voices, agree, strict=True
                )
            ]
            reason = f"Tested one by one, {sum(agree)} of {n} speakers have {k} separate peaks."
            return CategoryTest("categories", k, reason, voices)
    with_valleys = [f"{voice.n_peaks} for {voice.speaker}" for voice in voices if voice.n_peaks > 1]
    if 3 * len(with_valleys) >= n:
        rest = ", and one for the rest" * (len(with_valleys) < n)
        reason = f"The speakers disagree: the number of peaks is {', '.join(with_valleys)}{rest}."
        return CategoryTest("unknown", max(counts), reason, voices)
    reason = f"Tested one by one, {n - len(with_valleys)} of {n} speakers have no sure valley."
    return CategoryTest("continuum", 1, reason, voices)
