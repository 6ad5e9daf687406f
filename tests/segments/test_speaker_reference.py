"""Whose pitch a contour is measured from, and that it does not depend on the other rows."""

import numpy as np
import pandas as pd
import pytest
from helpers import tracked

import sklearn_prosody as sp


def contour(table, **options):
    return sp.SyllableContours(**options).fit_transform(table)


def speaker(low, name):
    """Two seconds at ``low`` Hz, then one an octave up."""
    f0 = np.r_[np.full(400, low), np.full(200, 2 * low)]
    return tracked(f0, [(0, 2), (2, 3)], speaker=name)


def tokens(levels, usual=150.0, name="01", seed=0):
    """A recording of 0.3 s for each level, in semitones from the usual pitch."""
    random = np.random.default_rng(seed)
    f0 = usual * 2 ** ((np.c_[levels] + random.normal(0, 0.05, (len(levels), 60))) / 12)
    return pd.concat([tracked(row, speaker=name) for row in f0], ignore_index=True)


@pytest.fixture
def step():
    return sp.SyllableContours(center="speaker").fit(tokens([6, -6] * 30))


@pytest.mark.parametrize(("reference", "low"), [("mean", -4), ("median", 0)])
def test_centres(reference, low):
    table = pd.concat([speaker(100.0, "a"), speaker(210.0, "b")])
    expected = np.tile([low, low + 12], 2)
    np.testing.assert_allclose(contour(table), 0, atol=1e-9)
    for center in "speaker", "recording":
        found = contour(table, center=center, reference=reference)
        np.testing.assert_allclose(found[:, 0], expected, atol=1e-9)
    scaled = contour(table, center="speaker", scale="range", reference=reference)
    np.testing.assert_allclose(scaled[:, 0], expected / 12, atol=1e-9)
    for rows in table, table.drop(columns="speaker"), sp.add_speaker_f0(table):
        levels = sp.describe_segments(rows, reference=reference)["level"]
        np.testing.assert_allclose(levels, expected, atol=1e-9)


def test_the_default_keeps_two_levels_apart_across_speakers():
    table = pd.concat(
        [tokens([3] * 11 + [-3] * 9, name="a"), tokens([3] * 9 + [-3] * 11, 220, "b")]
    )
    is_high = np.r_[np.arange(20) < 11, np.arange(20) < 9]
    assert np.ptp(contour(table, center="speaker")[is_high]) < 1
    assert np.ptp(contour(table, center="speaker", reference="median")[is_high]) > 5


def test_add_speaker_f0_is_numpys_mean_median_and_range_of_log_pitch():
    f0 = np.random.default_rng(0).uniform(80, 300, 1000)
    table = tracked(f0, speaker="a")
    found = sp.add_speaker_f0(table).iloc[0]
    low, median, high = np.quantile(np.log2(f0), [0.05, 0.5, 0.95])
    assert found["speaker_f0"] == pytest.approx(2 ** np.log2(f0).mean())
    assert found["speaker_range"] == pytest.approx(12 * (high - low))
    assert found["speaker_median"] == pytest.approx(2**median)
    assert sp.add_speaker_f0(table, reference="median")["speaker_f0"][0] == found["speaker_median"]


@pytest.mark.filterwarnings("ignore:.*taken to be the same person")
def test_a_known_speakers_new_tokens_read_the_same_alone_and_in_any_batch(step):
    new = tokens([6, -6] * 10, seed=1)
    together = step.transform(new)
    np.testing.assert_allclose(together.mean(axis=1), [6, -6] * 10, atol=0.1)
    for rows in [0], [1], [0, 2]:
        np.testing.assert_array_equal(step.transform(new.iloc[rows]), together[rows])


def test_one_condition_or_a_namesake_must_be_settled(step):
    highs, namesake = tokens([6] * 40, seed=1), tokens([6, -6] * 30, 210, seed=2)
    for table in highs, namesake:
        with pytest.raises(ValueError, match=r"'01' lie \d.\d semitones above.*\"known\".*\"new\""):
            step.transform(table)
    np.testing.assert_allclose(step.set_params(speakers="known").transform(highs), 6, atol=0.3)
    found = step.set_params(speakers="new").transform(namesake)
    np.testing.assert_allclose(found.mean(axis=1), [6, -6] * 30, atol=0.1)


def test_a_doubtful_namesake_is_warned_of(step):
    with pytest.warns(UserWarning, match="taken to be the same person"):
        step.transform(tokens([6, -6] * 5, 200, seed=2))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("speakers", ["auto", "known", "new"])
def test_the_recordings_of_fit_keep_their_reference(step, speakers):
    highs = tokens([6, -6] * 30)[::2]
    np.testing.assert_allclose(step.set_params(speakers=speakers).transform(highs), 6, atol=0.3)


def test_a_new_person_with_little_speech_is_warned_of(step):
    with pytest.warns(UserWarning, match="'01' are taken to be someone new"):
        step.set_params(speakers="new").transform(tokens([6, -6] * 3, seed=1))


def test_the_column_comes_first_and_is_what_fit_learns(step):
    table = tokens([6], 300, seed=1)
    assert step.transform(table.assign(speaker_f0=150)).mean() == pytest.approx(18, abs=0.1)
    whole = sp.add_speaker_f0(tokens([6, -6] * 10))
    fitted = sp.SyllableContours(center="speaker").fit(whole[::2])
    assert fitted.speaker_references_["01"] == tuple(whole[["speaker_f0", "speaker_range"]].iloc[0])


def test_references_can_be_carried_from_a_model_or_a_table(syllables):
    old, new = syllables[:170], syllables[170:]
    for reference in "mean", "median":
        step = sp.SyllableContours(center="speaker", reference=reference).fit(old)
        usual = step.speaker_references_["s03"][0]
        expected = contour(new, center=None) - 12 * np.log2(usual / 100)
        np.testing.assert_allclose(step.transform(new), expected)
        for known in step, sp.add_speaker_f0(old):
            np.testing.assert_allclose(
                step.transform(sp.add_speaker_f0(new, known=known)), expected
            )
        assert sp.add_speaker_f0(new[:1], known=step)["speaker_f0"].tolist() == [usual]
    with pytest.raises(ValueError, match="holds no speaker's reference"):
        sp.add_speaker_f0(new, known=sp.SyllableContours().fit(old))


def test_too_little_speech_or_no_name_costs_only_those_rows(syllables):
    syllables.loc[0, "speaker"], syllables.loc[1, "speaker"] = "brief", None
    message = "NaN: 2.*'brief' needs 1 s.*missing in row 1"
    with pytest.warns(UserWarning, match=message):
        model = sp.make_template_pipeline(syllables, 4, encoder="dct").fit(syllables)
    with pytest.warns(UserWarning, match=message):
        assert np.flatnonzero(model.predict(syllables) == -1).tolist() == [0, 1]
    with pytest.warns(UserWarning, match=message):
        assert sp.add_speaker_f0(syllables)["speaker_f0"].isna().sum() == 2
    assert sp.label_segments(model, syllables)["status"][:3].tolist() == [
        "too little speech"
    ] * 2 + ["ok"]


def test_a_number_is_the_same_speaker_as_a_float():
    step = sp.SyllableContours(center="speaker").fit(tokens([6, -6] * 30, name=1))
    highs = tokens([6, -6] * 30, name=1.0)[::2]
    np.testing.assert_allclose(step.transform(highs), 6, atol=0.3)


def test_the_reference_of_intensity_travels_and_a_change_of_level_stops_nothing(syllables):
    step = sp.SyllableContours(center="speaker", track="intensity").fit(syllables[:60])
    expected = step.transform(syllables)[-1:]
    np.testing.assert_allclose(
        step.transform(sp.add_speaker_f0(syllables, track="intensity")[-1:]), expected
    )
    quieter = syllables[:10].assign(audio=[(syllables["audio"][0][0] / 100, 16000)] * 10)
    with pytest.warns(UserWarning, match="dB below the intensity"):
        assert step.transform(quieter).mean() < -35
