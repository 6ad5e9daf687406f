"""Scorers, templates, plots, labels and saving, where a model joins several branches."""

import numpy as np
import pandas as pd
import pytest
from helpers import blobs, command, read_csv
from matplotlib.figure import Figure
from sklearn import config_context, metrics
from sklearn.base import clone
from sklearn.cluster import KMeans
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import FeatureUnion, make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer, StandardScaler

import sklearn_prosody as sp

PITCH = sp.SyllableContours(12, center="speaker")
LOUDNESS = sp.SyllableContours(8, center="speaker", track="intensity")
COLUMNS = ["audio", "pitch", "start", "end", "speaker"]
# Each is lossless, so that a template must be its members' mean.
JOINS = {
    "contours": make_union(PITCH, LOUDNESS),
    "codes": FeatureUnion(
        [
            ("pitch", make_pipeline(PITCH, sp.DCTStylizer(12))),
            ("none", "drop"),
            ("loudness", make_pipeline(LOUDNESS, StandardScaler(), sp.PCAStylizer(8))),
        ],
        transformer_weights={"loudness": 0.2},
    ),
    "columns": make_column_transformer(
        (StandardScaler(), ["end"]),
        (make_pipeline(PITCH, sp.DCTStylizer(12)), COLUMNS),
        ("passthrough", ["start"]),
        (LOUDNESS, COLUMNS),
    ),
    "imputed": make_pipeline(make_union(PITCH, LOUDNESS), SimpleImputer(add_indicator=True)),
    "split again": make_pipeline(
        make_union(PITCH, LOUDNESS),
        make_column_transformer((sp.DCTStylizer(12), slice(0, 12)), remainder="passthrough"),
    ),
    "two codes": make_pipeline(
        make_union(PITCH, LOUDNESS), make_union(sp.PolynomialStylizer(2), sp.DCTStylizer(20))
    ),
}


def fitted(name, table):
    last = sp.TemplateClusterer(4, random_state=0)
    return make_pipeline(sp.SwipePitch(), clone(JOINS[name]), last).fit(table)


@pytest.mark.parametrize("output", ["default", "pandas"])
@pytest.mark.parametrize("name", JOINS)
def test_templates_scores_and_saving(name, output, syllables, tmp_path):
    contours = np.hstack([clone(step).fit_transform(syllables) for step in (PITCH, LOUDNESS)])
    with config_context(transform_output=output):
        model = fitted(name, syllables)
        labels = model.predict(syllables)
        means = pd.DataFrame(contours).groupby(labels).mean().to_numpy()
        np.testing.assert_allclose(sp.get_templates(model), means, atol=1e-4)
        errors = np.sqrt(((contours - means[labels]) ** 2).mean(axis=1))
        assert sp.neg_template_rmse_scorer(model, syllables) == pytest.approx(-errors.mean(), 1e-4)
        expected = metrics.silhouette_score(contours, labels)
        assert sp.silhouette_scorer(model, syllables) == pytest.approx(expected, abs=1e-5)
        labelled = sp.label_segments(model, syllables)
        np.testing.assert_array_equal(labelled["template"], labels)
        in_pitch = np.sqrt(((contours - means[labels])[:, :12] ** 2).mean(axis=1))
        np.testing.assert_allclose(labelled["distance"], in_pitch, atol=2e-4)
        sp.save_model(model, tmp_path / "model.npz")
        loaded = sp.load_model(tmp_path / "model.npz")
        np.testing.assert_array_equal(loaded.transform(syllables), model.transform(syllables))
        np.testing.assert_array_equal(sp.get_templates(loaded), sp.get_templates(model))
        np.testing.assert_array_equal(clone(loaded).fit_predict(syllables), labels)


@pytest.mark.parametrize("name", JOINS)
def test_plots_show_the_chosen_track(name, syllables):
    model = fitted(name, syllables)
    templates = sp.get_templates(model)
    for track, points, label in (None, slice(12), "Semitones"), ("intensity", slice(12, 20), "dB"):
        ax = sp.plotting.plot_templates(model, syllables, track=track, ax=Figure().subplots())
        np.testing.assert_allclose([line.get_ydata() for line in ax.lines], templates[:, points])
        assert label in ax.get_ylabel()
    assert sp.plotting.plot_codes(model, syllables, ax=Figure().subplots()).collections
    assert sp.plotting.plot_code_dimensions(model, syllables, ax=Figure().subplots()).lines
    with pytest.raises(ValueError, match="'pitch', 'intensity'"):
        sp.plotting.plot_templates(model, track="cpp")


@pytest.mark.parametrize("name", ["contours", "codes", "columns", "split again"])
def test_a_row_with_intensity_and_no_pitch_gets_no_template(name, syllables):
    syllables.loc[0, ["start", "end"]] = 0.0, 0.1
    model = fitted(name, syllables)
    assert np.flatnonzero(model.predict(syllables) == -1).tolist() == [0]
    assert model.predict(syllables[:1]).tolist() == [-1]
    assert sp.label_segments(model, syllables)["status"][0] == "unvoiced"
    assert sp.silhouette_scorer(model, syllables) == sp.silhouette_scorer(model, syllables[1:])


@pytest.mark.parametrize("holes", [[(3, 5, 8)], [(3, 0, 1)], [(3, 0, 4), (4, 0, 5), (5, 0, 6)]])
def test_gaps_inside_contours_are_still_refused(holes):
    X = blobs()[0]
    for row, first, stop in holes:
        X[row, first:stop] = np.nan
    with pytest.raises(ValueError, match=r"Row 3 of X is partly NaN.*SimpleImputer"):
        sp.TemplateClusterer(3).fit(X)
    model = make_pipeline(SimpleImputer(), sp.DCTStylizer(), KMeans(3)).fit(X)
    expected = metrics.silhouette_score(model[0].transform(X), model.predict(X))
    assert sp.silhouette_scorer(model, X) == pytest.approx(expected, abs=1e-5)


def test_a_missing_column_is_named(syllables):
    with pytest.raises(ValueError, match="the column 'speaker', and this table lacks it"):
        sp.silhouette_scorer(fitted("columns", syllables), syllables.drop(columns="speaker"))


def test_the_error_of_joined_codes(syllables):
    branches = [make_pipeline(clone(step), sp.DCTStylizer(3)) for step in (PITCH, LOUDNESS)]
    lengths = FunctionTransformer(lambda table: table[["end"]].to_numpy())
    for union in make_union(*branches), make_union(branches[0], lengths, branches[1]):
        union.fit(syllables)
        errors = [
            b[0].transform(syllables) - b[1].inverse_transform(b.transform(syllables))
            for b in branches
        ]
        expected = np.sqrt((np.hstack(errors) ** 2).mean(axis=1)).mean()
        assert sp.neg_rmse_scorer(union, syllables) == pytest.approx(-expected)


def test_a_column_transformer_picks_the_contours_from_a_wide_table():
    X, truth = blobs()
    table = pd.DataFrame(X).add_prefix("f0_").assign(speaker="a")
    picker = make_column_transformer((sp.DCTStylizer(20), list(table.columns[:20])))
    model = make_pipeline(picker, sp.TemplateClusterer(3, random_state=0)).fit(table)
    np.testing.assert_allclose(sp.get_templates(model)[1], X[truth == 1].mean(axis=0), atol=1e-5)
    assert sp.silhouette_scorer(model, table) == pytest.approx(
        metrics.silhouette_score(X, truth), 1e-5
    )


@pytest.mark.parametrize("name", ["codes", "columns"])
def test_label_streams_a_joined_model_over_new_speakers(name, corpus_folder, tmp_path, monkeypatch):
    table = sp.SwipePitch().transform(sp.read_corpus(corpus_folder, speaker="folder"))
    model = fitted(name, table.assign(speaker="other " + table["speaker"]))
    sp.save_model(model, tmp_path / "model.npz")
    monkeypatch.setattr("sklearn_prosody.workflows.runner.MAX_RECORDINGS", 1)
    options = corpus_folder, "--speaker", "folder", "-o", tmp_path
    assert command("label", tmp_path / "model.npz", *options) == 0
    found = read_csv(tmp_path / "segments.csv")
    np.testing.assert_array_equal(found["template"], model.predict(table))
    np.testing.assert_allclose(found["distance"], sp.label_segments(model, table)["distance"])
