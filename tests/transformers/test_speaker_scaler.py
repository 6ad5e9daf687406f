"""SpeakerScaler against scikit-learn's scaler, and its rules for known and new speakers."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn import config_context
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.compose import make_column_transformer
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, LeaveOneGroupOut, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import scale

import sklearn_prosody as sp

NAMES = ["a", "b", "c"]


def talkers(seed=0, n_rows=40):
    """Each speaker has a large offset and a gain; the mood moves column a by 3 deviations."""
    random, tables = np.random.default_rng(seed), []
    offsets = {"Ann": [0, 0, 0], "Bob": [90, -40, 0], "Cy": [-70, 0, 50], "Di": [200, 300, 100]}
    for number, (name, offset) in enumerate(offsets.items()):
        mood = np.arange(n_rows) % 2
        values = random.normal(size=(n_rows, 3)) + np.outer(mood, [3, 0, 0])
        table = pd.DataFrame(values * (1 + number) + offset, columns=NAMES)
        tables.append(table.assign(speaker=name, mood=np.array(["calm", "glad"])[mood]))
    return pd.concat(tables, ignore_index=True).sample(frac=1, random_state=0)


def test_each_speaker_is_standardised_alone():
    table = talkers()
    table.iloc[3, 1] = np.nan
    expected = table.groupby("speaker")[NAMES].transform(scale)
    scaler = sp.SpeakerScaler().set_output(transform="pandas")
    pd.testing.assert_frame_equal(scaler.fit_transform(table), expected)
    scaler.fit(table[table["speaker"] == "Ann"])  # the others are then new
    pd.testing.assert_frame_equal(scaler.transform(table.iloc[:, ::-1]), expected)
    polars = pl.DataFrame({name: column.tolist() for name, column in table.items()})
    np.testing.assert_allclose(sp.SpeakerScaler().fit_transform(polars), expected)


def test_a_known_speaker_keeps_what_fit_learned():
    table, later = talkers(), talkers(1)
    scaler = sp.SpeakerScaler().fit(table)
    known = table.groupby("speaker")[NAMES]
    mean, spread = (x.loc[later["speaker"]].to_numpy() for x in (known.mean(), known.std(ddof=0)))
    expected = (later[NAMES].to_numpy() - mean) / spread
    for rows in slice(None), slice(1), (later["mood"] == "glad").to_numpy():
        np.testing.assert_allclose(scaler.transform(later.iloc[rows]), expected[rows])


def test_a_namesake_is_refused_until_the_user_says_who_it_is():
    table = talkers()
    scaler = sp.SpeakerScaler().fit(table)
    other = talkers(1).query("speaker == 'Di'").assign(speaker="Ann")
    with pytest.raises(ValueError, match=r"speaker 'Ann' lie .* SpeakerScaler\(speakers="):
        scaler.transform(other)
    assert scaler.set_params(speakers="known").transform(other).min() > 50
    found = scaler.set_params(speakers="new").transform(pd.concat([other, table[:5]]))
    np.testing.assert_allclose(found[:40], scale(other[NAMES]))
    np.testing.assert_allclose(found[40:], sp.SpeakerScaler().fit_transform(table)[:5])


def test_what_cannot_be_scaled_is_nan():
    table = pd.DataFrame({"speaker": [1, 1, 1, 2, None], "x": [1, 3, np.nan, 5, 6], "flat": 0.1})
    with pytest.warns(match="'2' has a single row"), pytest.warns(match="no speaker"):
        scaler = sp.SpeakerScaler()
        found = scaler.fit_transform(table)
    expected = [[-1, 0], [1, 0], [np.nan, 0], [np.nan] * 2, [np.nan] * 2]
    np.testing.assert_allclose(found, expected, atol=1e-12)
    # A missing cell made the names 1.0 and 2.0, which are the same people as 1 and 2.
    assert scaler.transform(pd.DataFrame({"speaker": [1], "x": 4, "flat": 0.1}))[0, 0] == 2
    assert scaler.transform(table[:0]).shape == (0, 2)
    assert sp.SpeakerScaler().fit_transform(table[:0]).shape == (0, 2)


@pytest.mark.parametrize(
    ("X", "cause"),
    [
        (np.zeros((4, 3)), "needs a table with a 'speaker' column"),
        (talkers().drop(columns="speaker"), "no column 'speaker'"),
        (talkers().drop(columns=NAMES), "no numeric column"),
        (talkers().assign(a=np.inf), "infinity"),
    ],
)
def test_errors_name_the_cause(X, cause):
    with pytest.raises(ValueError, match=cause):
        sp.SpeakerScaler().fit(X)


def test_a_new_speaker_with_few_rows_is_told_of():
    with pytest.warns(UserWarning, match="'new' has fewer than 5 rows"):
        sp.SpeakerScaler().fit(talkers()).transform(talkers()[:2].assign(speaker="new"))


def test_times_and_labels_are_no_features():
    table = talkers()
    placed = table.assign(start=pd.Timedelta(0), end=1.5, word_id=3)
    assert list(sp.SpeakerScaler().fit(placed).get_feature_names_out()) == list(NAMES)
    labels = np.arange(len(table)) % 2
    with pytest.raises(ValueError, match="'angry' of X is the label"):
        sp.SpeakerScaler().fit(table.assign(angry=labels), labels)
    with pytest.warns(UserWarning, match="never changes within a speaker"):
        sp.SpeakerScaler().fit(table, table["speaker"] == table["speaker"].iloc[0])
    with pytest.raises(ValueError, match="For recordings, pass"):
        sp.SpeakerScaler(sp.ProsodyFeatures()).fit(["a.wav"])


def test_it_lets_a_classifier_hear_new_speakers():
    table, picker = talkers(), make_column_transformer(("passthrough", NAMES))
    options = {"groups": table["speaker"], "cv": LeaveOneGroupOut()}
    plain, scaled = (
        cross_val_score(make_pipeline(step, LogisticRegression()), table, table["mood"], **options)
        for step in (picker, sp.SpeakerScaler(picker))
    )
    assert plain.mean() < 0.7 < 0.88 < scaled.mean()


def test_search_and_save_with_prosody_features(corpus_folder, tmp_path):
    rows = sp.SwipePitch().transform(
        sp.read_corpus(corpus_folder, tier="planted", speaker="folder")
    )
    step = sp.SpeakerScaler(sp.ProsodyFeatures(annotations=corpus_folder))
    search = GridSearchCV(
        make_pipeline(step, SimpleImputer(keep_empty_features=True), LogisticRegression()),
        {"speakerscaler__transformer__groups": ["timing", "pitch"]},
        cv=LeaveOneGroupOut(),
    ).fit(rows, rows["label"], groups=rows["speaker"])
    assert search.best_params_ == {"speakerscaler__transformer__groups": "pitch"}
    assert search.best_score_ > 0.85
    sp.save_model(search, tmp_path / "model.npz")
    model = sp.load_model(tmp_path / "model.npz")
    np.testing.assert_array_equal(model.predict_proba(rows[:9]), search.predict_proba(rows[:9]))
    assert model[0].get_feature_names_out()[0] == "f0_median"


class Weighed(TransformerMixin, BaseEstimator):
    def fit(self, X, y=None, sample_weight=None):
        self.weights_ = sample_weight
        return self

    def transform(self, X):
        return X[NAMES]


def test_metadata_is_routed_and_a_frozen_step_stays_frozen():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(20, 3)), columns=NAMES)
    table, weights = table.assign(speaker=["a", "b"] * 10), np.arange(20.0)
    expected = sp.SpeakerScaler().fit_transform(table)
    for is_routed in False, True:
        with config_context(enable_metadata_routing=is_routed):
            frozen = FrozenEstimator(Weighed().fit(table, sample_weight="mine"))
            np.testing.assert_allclose(
                (step := sp.SpeakerScaler(frozen)).fit_transform(table), expected
            )
            assert (step.transformer_.weights_, step.n_features_in_) == ("mine", 4)
    with config_context(enable_metadata_routing=True):
        step = sp.SpeakerScaler(Weighed().set_fit_request(sample_weight=True))
        last = LogisticRegression().set_fit_request(sample_weight=True)
        model = make_pipeline(step, last).fit(table, weights > 9, sample_weight=weights)
        np.testing.assert_array_equal(model[0].transformer_.weights_, weights)
        with pytest.raises(ValueError, match="sample_weight"):
            sp.SpeakerScaler(Weighed()).fit(table, sample_weight=weights)


@pytest.mark.parametrize("as_classes", [False, True])
def test_fit_tells_of_a_label_that_differs_mostly_between_speakers(as_classes, recwarn):
    random, speakers = np.random.default_rng(0), np.arange(120) // 3
    table = pd.DataFrame({"a": random.normal(size=120), "speaker": speakers})
    for spread in 0, 2:
        scores = spread * random.normal(size=40)[speakers] + random.normal(size=120)
        recwarn.clear()
        sp.SpeakerScaler().fit(
            table, np.where(scores > 0, "good", "poor") if as_classes else scores
        )
        assert any("between speakers" in str(w.message) for w in recwarn) == bool(spread)
