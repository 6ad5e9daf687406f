"""scikit-learn's conventions, and the rule for rows with no contour, on every estimator."""

import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from helpers import blobs
from sklearn import config_context
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import sklearn_prosody as sp

CONTOUR_ESTIMATORS = [
    sp.DCTStylizer(2),
    sp.PolynomialStylizer(2),
    sp.SplineStylizer(2),
    sp.PCAStylizer(2),
    sp.TemplateClusterer(3, random_state=0),
    sp.TemplateClusterer(3, "gmm", random_state=0),
    sp.TemplateClusterer(3, "tmm", random_state=0),
    sp.TemplateClusterer(3, "ward", random_state=0),
    sp.TemplateClusterer(3, balance=True, trim=0.02, random_state=0),
    sp.SOMClusterer((1, 3), random_state=0),
    sp.SOMClusterer((2, 2), topology="hexagonal", random_state=0),
    sp.StackedDenoisingAutoencoder(
        2, 3, hidden_layer_sizes=(8,), max_steps=20, pretrain_steps=2, random_state=0
    ),
]
SPLIT = {"hidden_layer_sizes": (8,), "max_steps": 60, "learning_rate": 0.03, "random_state": 0}
LABELLED_ESTIMATORS = [
    sp.OrthogonalAutoencoder(**SPLIT),
    sp.OrthogonalAutoencoderRegressor(**SPLIT),
    sp.PaperBaseline("dsn", **SPLIT),
    sp.SeededTemplates(),
]
TABLE_STEPS = [
    sp.SpectrogramWindows(),
    sp.SwipePitch(),
    sp.SyllableContours(),
    sp.SyllableContours(center="speaker"),
    sp.SyllableContours(center="speaker", scale="speaker", reference="median"),
    sp.SyllableContours(center="recording"),
    sp.SyllableContours(center="speaker", track="intensity"),
    sp.SyllableContours(center="speaker", track="h1_h2"),
    sp.ProsodyFeatures(),
    sp.SpeakerScaler(sp.ProsodyFeatures("pitch")),
    sp.PitchTokenizer(8, n_stages=2, random_state=0),
]


def expected_failures(estimator):
    if isinstance(estimator, sp.StackedDenoisingAutoencoder):
        reason = "Repeating a row changes the batches, and so the path of stochastic descent."
        return {"check_sample_weight_equivalence_on_dense_data": reason}
    if hasattr(estimator, "transform_nuisance"):
        return {"check_supervised_y_no_nan": "NaN marks an unlabelled row."}
    return {}


@pytest.mark.filterwarnings("ignore:.*removes nothing")
@parametrize_with_checks(
    CONTOUR_ESTIMATORS + LABELLED_ESTIMATORS, expected_failed_checks=expected_failures
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("estimator", CONTOUR_ESTIMATORS, ids=repr)
def test_rows_of_nan_are_left_out_and_kept_in_place(estimator):
    X = blobs()[0]
    holed = np.insert(X, [0, 50], np.nan, axis=0)
    is_hole = np.isnan(holed[:, 0])
    clean, fitted = clone(estimator).fit(X), clone(estimator).fit(holed)
    if hasattr(fitted, "transform"):
        assert np.isnan(fitted.transform(holed)[is_hole]).all()
        assert np.isnan(fitted.transform(holed[is_hole])).all()
        np.testing.assert_allclose(fitted.transform(holed)[~is_hole], clean.transform(X))
    if hasattr(fitted, "inverse_transform"):
        assert np.isnan(fitted.inverse_transform(fitted.transform(holed))[is_hole]).all()
    if hasattr(fitted, "predict"):
        np.testing.assert_array_equal(fitted.predict(holed), np.insert(clean.labels_, [0, 50], -1))
        np.testing.assert_array_equal(fitted.labels_, fitted.predict(holed))
        assert fitted.predict(holed[is_hole]).tolist() == [-1, -1]
        assert fitted.score(holed) == pytest.approx(clean.score(X))
        with pytest.raises(ValueError, match="no voiced speech"):
            clone(estimator).fit(holed[is_hole])
    holed[3, 3] = np.nan
    with pytest.raises(ValueError, match="Row 3 of X is partly NaN"):
        clone(estimator).fit(holed)


@pytest.mark.parametrize("estimator", CONTOUR_ESTIMATORS + LABELLED_ESTIMATORS, ids=repr)
def test_any_subset_of_rows_and_none(estimator):
    X, y = blobs()
    X[1] = np.nan
    nuisance = {"nuisance": np.arange(120) % 2} if hasattr(estimator, "transform_nuisance") else {}
    fitted = clone(estimator).fit(X, y, **nuisance)
    names = "transform", "predict", "predict_proba", "transform_nuisance", "reconstruct"
    for method in (getattr(fitted, name) for name in names if hasattr(fitted, name)):
        expected = method(X)
        assert np.isnan(expected[1]).all() or expected[1] == -1
        for rows in slice(0), slice(1), slice(1, 2), slice(50, 70):
            found = method(X[rows])
            assert (found.shape, found.dtype) == (expected[rows].shape, expected.dtype)
            np.testing.assert_allclose(found, expected[rows], atol=1e-9)


def values(output):
    if isinstance(output, pd.DataFrame) and "pitch" in output:
        return np.array([np.nansum(track.f0) for track in output["pitch"]])
    return np.asarray(output)


@pytest.mark.parametrize("step", TABLE_STEPS, ids=repr)
class TestTableSteps:
    @pytest.fixture
    def table(self, step, syllables):
        table = syllables[::3].set_axis(range(100, 40, -1))
        return table.drop(columns="pitch") if isinstance(step, sp.SwipePitch) else table

    def test_clone_pickle_and_set_params(self, step, table):
        fitted = clone(step).fit(table)
        assert not [name for name in vars(clone(fitted)) if name.endswith("_")]
        assert type(step)().set_params(**step.get_params()).get_params() == step.get_params()
        copy = pickle.loads(pickle.dumps(fitted))
        np.testing.assert_array_equal(
            values(copy.transform(table)), values(fitted.transform(table))
        )

    def test_input_is_left_untouched(self, step, table):
        before = table.copy()
        clone(step).fit_transform(table)
        assert table.drop(columns="audio").equals(before.drop(columns="audio"))
        assert all(a is b for a, b in zip(table["audio"], before["audio"], strict=True))

    def test_any_order_of_rows_and_columns(self, step, table):
        order = np.random.default_rng(0).permutation(len(table))
        shuffled = table.iloc[order, ::-1].assign(extra=1)
        expected = values(clone(step).fit_transform(table))[order]
        np.testing.assert_array_equal(values(clone(step).fit_transform(shuffled)), expected)
        np.testing.assert_array_equal(values(clone(step).fit(table).transform(shuffled)), expected)

    def test_names_and_pandas_output(self, step, table):
        fitted = clone(step).set_output(transform="pandas").fit(table)
        output = fitted.transform(table)
        assert list(output.columns) == list(fitted.get_feature_names_out())
        assert output.index.equals(table.index)

    def test_a_row_does_not_depend_on_the_others(self, step, table):
        is_seen = table["recording"].str[-1] < "5"
        fitted = clone(step).fit(table[is_seen])
        expected = values(fitted.transform(table))
        for rows in [0], [19], [19, 39, 59], np.flatnonzero(~is_seen), np.flatnonzero(is_seen):
            np.testing.assert_array_equal(
                values(fitted.transform(table.iloc[rows])), expected[rows]
            )

    def test_no_rows(self, step, table):
        assert len(clone(step).fit(table).transform(table[:0])) == 0


def test_a_pipeline_with_pandas_output_finds_columns_by_name(syllables):
    steps = (
        sp.SwipePitch(),
        sp.SyllableContours(),
        sp.DCTStylizer(),
        sp.TemplateClusterer(4, random_state=0),
    )
    expected = make_pipeline(*steps).fit_predict(syllables)
    with config_context(transform_output="pandas"):
        pipe = clone(make_pipeline(*steps)).fit(syllables)
        np.testing.assert_array_equal(pipe.predict(syllables.iloc[:, ::-1]), expected)
        assert sp.get_templates(pipe).shape == (4, 50)
        assert sp.silhouette_scorer(pipe, syllables) > 0.3


@pytest.mark.parametrize("output", ["pandas", "polars"])
@pytest.mark.parametrize("encoder", ["sda", "som"])
def test_the_default_pipeline_under_any_output_setting(syllables, output, encoder):
    def run():
        model = sp.make_template_pipeline(syllables, encoder=encoder)
        if encoder == "sda":
            model.set_params(stackeddenoisingautoencoder__max_steps=50)
        labelled = sp.label_segments(model.fit(syllables), syllables)
        assert model.predict(syllables[:0]).shape == (0,)
        return model.predict(syllables), labelled["distance"], sp.neg_rmse_scorer(model, syllables)

    expected = run()
    with config_context(transform_output=output):
        for ours, theirs in zip(run(), expected, strict=True):
            np.testing.assert_allclose(ours, theirs, atol=1e-3)


@pytest.mark.parametrize("last", [CONTOUR_ESTIMATORS[i] for i in (4, 9, 11)], ids=repr)
def test_a_search_scores_the_same_under_metadata_routing(syllables, last):
    def scores():
        pipe = make_pipeline(sp.SwipePitch(), sp.SyllableContours(), sp.DCTStylizer(), clone(last))
        search = GridSearchCV(
            pipe, {"dctstylizer__n_components": [3]}, cv=GroupKFold(2), error_score="raise"
        )
        return search.fit(syllables, groups=syllables["speaker"]).best_score_

    expected = scores()
    with config_context(enable_metadata_routing=True):
        assert scores() == expected > 0


@pytest.mark.filterwarnings("ignore:No segments were found")
@pytest.mark.parametrize("center", ["speaker", "recording", "contour"])
def test_a_silent_request_gives_no_rows(syllables, center):
    model = sp.make_template_pipeline(syllables, 4, encoder="pca", center=center).fit(syllables)
    silence = [(np.zeros(16000), 16000)]
    for table in sp.find_syllables(silence), sp.read_corpus(silence):
        assert model.predict(table).shape == (0,)
        assert model.transform(table).shape == (0, 4)
        assert "code4" in sp.label_segments(model, table)
        assert sp.describe_segments(table).empty


def test_unfitted_contours(syllables):
    with pytest.raises(NotFittedError):
        sp.SyllableContours().transform(syllables)


def test_names_load_lazily_and_quietly():
    code = (
        "import sys; sys.modules.update(setuptools=None, pkg_resources=None, pysptk=None)\n"
        "import sklearn_prosody as sp\n"
        "assert not {'sklearn', 'numba', 'pandas'} & set(sys.modules)\n"
        "[getattr(sp, name) for name in sp.__all__ if name != 'plotting']\n"
        "assert not {'torch', 'matplotlib'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-W", "error", "-c", code], check=True)
