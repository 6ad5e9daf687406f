"""The recipe that the command chooses, and the templates, names and tones that come of it."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from helpers import command, read_csv, sawtooth, tracked
from scipy.stats import chi2_contingency
from sklearn import config_context
from sklearn.base import clone
from sklearn.cluster import AgglomerativeClustering, KMeans
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score
from sklearn.pipeline import Pipeline, make_pipeline

import sklearn_prosody as sp
from sklearn_prosody.datasets import make_contours

RANDOM = np.random.default_rng(0)


def table_of(semitones):
    """Contours of 20 points by three speakers, an octave apart."""
    tables = []
    for i, own in enumerate(np.split(semitones, 3)):
        spans = np.arange(len(own))[:, None] * 0.1 + [0, 0.1]
        tables.append(tracked(2 ** (own.ravel() / 12 + i + 6.5), spans.tolist(), speaker=str(i)))
    return pd.concat(tables, ignore_index=True)


def test_level_tones_are_found_as_categories():
    tones = np.tile(np.arange(3), 60)
    table = table_of(
        4 * tones[:, None]
        + RANDOM.normal(0, 0.4, (180, 1))
        + RANDOM.normal(0, 0.5, (180, 1)) * np.linspace(-1, 1, 20)
    )
    recipe = sp.choose_recipe(table, encoder="pca")
    assert (recipe.structure, recipe.k, recipe.center, recipe.method) == (
        "categories",
        3,
        "speaker",
        "tmm",
    )
    model = recipe.pipeline().fit(table)
    assert adjusted_rand_score(tones, model.predict(table)) == 1
    assert sorted(sp.name_templates(model)) == ["high level", "low level", "mid level"]


def test_a_continuum_is_called_one_and_gets_shape_templates():
    table = table_of(
        RANDOM.normal(size=(450, 3))
        * [4, 1.5, 1]
        @ np.polynomial.legendre.legvander(np.linspace(-1, 1, 20), 2).T
    )
    recipe = sp.choose_recipe(table, encoder="none")
    assert (recipe.structure, recipe.k, recipe.center, recipe.method) == (
        "continuum",
        6,
        "contour",
        "kmeans",
    )
    assert "continuum" in recipe.verdict()
    assert recipe.pipeline()[-1].trim > 0
    assert sp.compare_cluster_counts(table, contours=recipe.contours())["excess"].abs().max() < 0.1
    assert sp.choose_recipe(table[:30], encoder="som", k=6).pipeline()[-1].map_shape == (2, 3)


def test_names():
    time = np.linspace(0, 1, 30)
    shapes = {
        "rise": time,
        "late rise": time**4,
        "early fall": (1 - time) ** 4,
        "peak": np.sin(np.pi * time),
        "large dip": -np.sin(np.pi * time),
        "small dip": -0.5 * np.sin(np.pi * time),
        "level": 0.05 * time,
    }
    X = np.array([shape - shape.mean() for shape in shapes.values()])
    model = sp.TemplateClusterer(7).fit(X)
    assert np.take(sp.name_templates(model), model.labels_).tolist() == list(shapes)


def test_mandarin_tones(data):
    table = sp.read_corpus(data / "mandarin_tones" / "metadata.csv", unit="file")
    table = sp.SwipePitch().transform(table)
    model = sp.make_template_pipeline(table).fit(table)
    assert model[-1].n_clusters == 4
    assert adjusted_rand_score(table["tone"], model.predict(table)) > 0.94
    assert sp.choose_recipe(table[table["tone"].isin([1, 3])]).k == 2
    tones = sp.describe_tones(model, table).query("speaker == 'chenwang'")
    assert sorted(tones["chao"]) == ["212", "35", "53", "55"]


def test_running_speech_gets_balanced_shapes(timit):
    model = sp.make_template_pipeline(
        timit,
    ).fit(timit)
    labels = model.predict(timit)
    shares = np.bincount(labels[labels >= 0]) / (labels >= 0).sum()
    assert 0.05 < shares.min() < shares.max() < 0.35
    assert sp.shape_r2(model[:2].transform(timit), labels) > 0.65
    contours = model[:2].transform(timit)[labels >= 0]
    nearest = np.linalg.norm(contours[:, None] - sp.get_templates(model), axis=2).argmin(axis=1)
    assert (nearest == labels[labels >= 0]).mean() > 0.94
    again = sp.make_template_pipeline(timit, random_state=1).fit_predict(timit)
    assert adjusted_rand_score(labels, again) > 0.85


@pytest.mark.parametrize("speaker", ["yali", "gcin"])
def test_one_speakers_tones_are_four(data, speaker):
    table = sp.read_corpus(
        data / "mandarin_tones" / "audio" / speaker, unit="file", speaker="folder"
    )
    assert sp.choose_recipe(table).k == 4


def test_thirty_tokens_keep_their_height():
    table = make_contours("2 levels", 30, 3, random_state=1)
    recipe = sp.choose_recipe(table, encoder="pca")
    assert (recipe.center, recipe.k) == ("speaker", 2)
    assert adjusted_rand_score(table["tone"], recipe.pipeline().fit_predict(table)) == 1


def test_tones_are_scaled_by_the_speakers_range_and_stay_in_semitones():
    table = make_contours("tones in two ranges", 400, 2)
    model = sp.make_template_pipeline(table, encoder="none").fit(table)
    contours = pd.DataFrame(model[:2].transform(table))
    highs = contours[table["tone"] == 0].groupby(table["speaker"]).mean().mean(axis=1)
    np.testing.assert_allclose(highs, 4 - 0.375, atol=0.5)  # unscaled, 2.5 and 4.7
    assert sp.choose_recipe(table, center="speaker").contours().scale is None


@pytest.mark.parametrize("encoder", ["dct", "som"])
def test_a_template_is_its_members_mean_whatever_the_code_loses(encoder, tmp_path):
    table = make_contours("narrow peak timing", 100)
    model = sp.make_template_pipeline(table, 6, encoder=encoder, center="contour").fit(table)
    means = pd.DataFrame(model[:2].transform(table)).groupby(model.predict(table)).mean()
    sp.save_model(model, tmp_path / "model.npz")
    for each in model, sp.load_model(tmp_path / "model.npz"), clone(model).fit(table):
        np.testing.assert_allclose(sp.get_templates(each), means)
    plain = make_pipeline(*(step for _, step in model.steps))
    assert np.abs(sp.get_templates(plain) - means.to_numpy()).max() > 0.05
    np.testing.assert_allclose(sp.get_templates(plain, table), means)


def test_speakers_reach_the_mixture_with_and_without_routing():
    # Two speakers say the low tone with a rise, and two with a fall.
    random, time = np.random.default_rng(0), np.linspace(-1, 1, 20)
    tones, speakers = np.arange(480) // 4 % 3, np.arange(480) % 4
    slopes = np.where(tones == 0, 4 * (-1) ** speakers, 0) + random.normal(0, 0.3, 480)
    semitones = (
        np.c_[np.array([-4, 1, 3.5])[tones] + random.normal(0, 0.3, 480)] + np.c_[slopes] * time
    )
    rows = [
        tracked(150 * 2 ** (row / 12), speaker=str(s))
        for row, s in zip(semitones, speakers, strict=True)
    ]
    table = pd.concat(rows, ignore_index=True)
    for size in 480, 240:  # tested one by one, and pooled
        assert sp.choose_recipe(table[:size]).k == 3
    for is_routed in False, True:
        with config_context(enable_metadata_routing=is_routed):
            labels = sp.make_template_pipeline(table, encoder="pca").fit_predict(table)
        assert adjusted_rand_score(tones, labels) > 0.99


def test_names_of_many_levels_and_of_small_moves():
    time = np.linspace(-0.5, 0.5, 20)

    def names(shapes, center):
        rows = [tracked(150 * 2 ** (shape / 12), speaker_f0=150) for shape in shapes]
        steps = sp.SyllableContours(center=center), sp.TemplateClusterer(len(shapes))
        model = make_pipeline(*steps).fit(table := pd.concat(rows))
        return np.take(sp.name_templates(model), model.predict(table)).tolist()

    levels = [level + 0 * time for level in (6, 3, 0, -3, -6)]
    expected = ["very high", "high", "mid", "low", "very low"]
    assert names(levels, "speaker") == [f"{height} level" for height in expected]
    assert names([0.4 * time, 2 * time], "contour") == ["level", "rise"]
    assert names([20 * time, -3 * time], "contour") == ["rise", "fall"]


def test_chao_numbers_of_textbook_tones():
    points = {"55": [5, 5, 5], "35": [3, 3.6, 5], "214": [2, 1, 4], "51": [5, 3.2, 1]}
    time = np.linspace(-0.125, 1.125, 40).clip(0, 1)
    rows = [
        tracked(
            usual * 2 ** (step * np.interp(time, [0, 0.5, 1], levels) / 12),
            speaker=name,
            truth=chao,
        )
        for name, usual, step in (("low", 90, 1.5), ("high", 200, 3))
        for chao, levels in points.items()
        for _ in range(3)
    ]
    table = pd.concat(rows, ignore_index=True)
    model = sp.make_template_pipeline(
        table, 4, encoder="none", center="speaker", scale="speaker", method="ward"
    )
    tones = sp.describe_tones(model.fit(table), table).set_index(["speaker", "template"])
    found = tones.loc[list(zip(table["speaker"], model.predict(table), strict=True))]
    assert found["chao"].tolist() == table["truth"].tolist()
    ax = sp.plotting.plot_tone_chart(tones.reset_index(), "low")
    assert (sorted(text.get_text() for text in ax.texts), ax.get_title()) == (sorted(points), "low")
    with pytest.raises(ValueError, match="keep their height"):
        sp.describe_tones(
            model.set_params(syllablecontours__center="contour", syllablecontours__scale=None),
            table,
        )


def test_the_duration_of_a_file_is_that_of_its_voice():
    audio = np.r_[np.zeros(16000), sawtooth(seconds=0.3), np.zeros(8000)], 16000
    for table in sp.read_corpus([audio], unit="file"), [audio]:
        found = sp.describe_segments(table)[["duration", "voiced_duration"]]
        np.testing.assert_allclose(found, 0.3, atol=0.02)
    found = sp.describe_segments(pd.DataFrame({"audio": [audio], "start": 0.5, "end": 1.5}))
    np.testing.assert_allclose(found[["duration", "voiced_duration"]], [[1, 0.3]], atol=0.02)


def test_counts_by_condition_have_the_textbook_residuals():
    # Agresti's adjusted residuals: in a 2 by 2 table, each squared is Pearson's chi-square.
    templates, condition = (
        np.repeat([0, 1, 0, 1, -1, 0], [30, 10, 15, 25, 7, 3]),
        np.repeat([*"aabba", None], [30, 10, 15, 25, 7, 3]),
    )
    found, theirs = (
        sp.count_by_condition(templates, condition),
        chi2_contingency([[30, 10], [15, 25]], correction=False),
    )
    assert found["count"].tolist() == [30, 10, 15, 25]
    np.testing.assert_allclose(found["expected"], theirs.expected_freq.ravel())
    np.testing.assert_allclose(found["residual"], np.array([1, -1, -1, 1]) * theirs.statistic**0.5)


def test_the_command_writes_counts_and_a_tree(corpus_folder, tmp_path, capsys):
    options = corpus_folder / "syllables.csv", "--encoder", "none", "-o", tmp_path
    assert command("templates", *options, "--method", "average", "--k", "5") == 0
    assert re.search(r"there are (at least )?4\.", said := capsys.readouterr().out)
    assert "The 5 templates that were asked for are not those" in said
    segments, counts = (read_csv(tmp_path / f"{name}.csv") for name in ("segments", "counts"))
    found = counts.query("column == 'planted'").pivot(
        index="condition", columns="template", values="count"
    )
    np.testing.assert_array_equal(found, pd.crosstab(segments["planted"], segments["template"]))
    templates = read_csv(tmp_path / "templates.csv")
    np.testing.assert_allclose(
        templates["duration"], segments.groupby("template")["voiced_duration"].median(), atol=1e-4
    )
    figures = {path.stem for path in (tmp_path / "figures").iterdir()}
    assert figures == {"templates", "valleys", "dendrogram"}


def test_branches_that_are_not_the_categories_are_not_called_tones(tmp_path, capsys):
    table = make_contours("3 levels", 240, 1)
    wide = sp.SyllableContours(20, "hz", None).set_output(transform="pandas").fit_transform(table)
    wide.iloc[0] *= np.linspace(0.7, 1.6, 20)
    wide.iloc[1] *= np.linspace(1.6, 0.7, 20)
    wide.assign(speaker="a").to_csv(tmp_path / "f0.csv", index=False)
    for method, are_tones in ("average", False), ("tmm", True):
        options = "--method", method, "--encoder", "none", "-o", tmp_path / method
        assert command("templates", tmp_path / "f0.csv", *options) == 0
        said = capsys.readouterr().out
        assert ("Chao" in said, "not those categories" in said) == (are_tones, not are_tones)
    assert read_csv(tmp_path / "tmm" / "tones.csv")["count"].sum() == len(table)
    assert (tmp_path / "tmm" / "figures" / "tones.pdf").exists()


@pytest.mark.parametrize("dent", [0, 0.4])
def test_the_names_of_tones_fit_their_chao_numbers(dent):
    """Cantonese, with a consonant's fall at the start, and mostly high tokens."""
    time, expected = (
        np.linspace(0, 1, 20),
        {"55": "high level", "25": "high rise", "33": "mid level"},
    )
    expected |= {"21": "low fall", "23": "low rise", "22": "low level"}
    ends = [(5.2, 5.2), (1.9, 5.2), (3, 3), (2.1, 0.6), (1.8, 3.1), (2.1, 2.1)]
    shapes = [2 * np.interp(time, [0.2, 1], each) + dent * (time < 0.08) * 4 for each in ends]
    semitones = RANDOM.normal(np.repeat(shapes, [240, 12, 12, 12, 12, 12], axis=0), 0.05)
    rows = pd.DataFrame(150 * 2 ** (semitones / 12)).add_prefix("f0_")
    table = sp.read_contours(rows.assign(speaker="a", start=0, end=0.3))
    model = sp.make_template_pipeline(table, 6, encoder="none", center="speaker", method="ward")
    tones = sp.describe_tones(model.fit(table), table)
    names = tones["name"].str.replace("late ", "")
    assert dict(zip(tones["chao"], names, strict=True)) == expected


def test_a_template_pipeline_does_what_a_pipeline_does(syllables):
    def both(last):
        steps = [("contours", sp.SyllableContours()), ("last", last)]
        return [clone(kind(steps)) for kind in (sp.TemplatePipeline, Pipeline)]

    ours, theirs = both(AgglomerativeClustering(4))
    np.testing.assert_array_equal(
        labels := ours.fit_predict(syllables), theirs.fit_predict(syllables)
    )
    contours = sp.SyllableContours().fit_transform(syllables)
    np.testing.assert_allclose(sp.get_templates(ours)[2], contours[labels == 2].mean(axis=0))
    assert not hasattr(both(PCA(2))[0], "fit_predict")
    np.testing.assert_allclose(*(model.fit_transform(syllables) for model in both(PCA(2))))
    with config_context(enable_metadata_routing=True):
        for request in False, None, True, "who":
            last = sp.TemplateClusterer(4, "tmm", random_state=0).set_fit_request(speakers=request)
            ours, theirs = both(last)
            given = {"speakers" if request is True else request: syllables["speaker"]}
            theirs.fit(syllables, **given if request else {})
            np.testing.assert_array_equal(ours.fit_predict(syllables), theirs.predict(syllables))


def test_a_stray_template_moves_no_other_name_or_chao_number():
    table = sp.datasets.make_contours("3 levels", n_speakers=1)
    stray = replace(table["pitch"][0], f0=table["pitch"][0].f0 / 4)
    table.loc[0, "pitch"] = stray
    model = make_pipeline(
        sp.SyllableContours(center="speaker"), KMeans(4, random_state=0, n_init=9)
    )
    tones = sp.describe_tones(model.fit(table), table).query("count > 1")
    assert sorted(tones["chao"]) == ["11", "33", "55"]
    assert {"high level", "mid level"} < set(tones["name"])
