"""Resynthesis, checked by tracking the result."""

import numpy as np
import pytest
from helpers import cents
from sklearn.pipeline import make_pipeline

import sklearn_prosody as sp


def fit(syllables, **options):
    steps = sp.SwipePitch(), sp.SyllableContours(**options), sp.DCTStylizer(3)
    return make_pipeline(*steps, sp.TemplateClusterer(4, random_state=0)).fit(syllables)


@pytest.mark.parametrize(
    "options",
    [{}, {"center": "speaker", "unit": "erb", "scale": "speaker"}, {"center": None, "unit": "hz"}],
)
def test_a_stylised_track_has_the_codes_contours(syllables, options):
    model, rows = fit(syllables, **options), sp.add_speaker_f0(syllables)[60:70]
    expected = model[2].inverse_transform(model[:3].transform(rows))
    found = model[1].transform(rows.assign(pitch=sp.stylize_pitch(model, rows)))
    np.testing.assert_allclose(found, expected, atol=0.005 * np.ptp(expected))


def test_chosen_templates_are_heard(syllables, praat, tmp_path):
    model, rows = fit(syllables), syllables[60:70]
    chosen = (model.predict(rows) + 1) % 4
    track = sp.stylize_pitch(model, rows, chosen)
    samples, rate = sp.resynthesize(rows["audio"].iloc[0], track)
    heard = sp.track_pitch(samples, rate)
    assert np.nanmedian(np.abs(cents(heard.f0, track.f0))) < 15
    np.testing.assert_array_equal(model.predict(rows.assign(pitch=heard)), chosen)
    sp.write_pitch_tier(track, tmp_path / "a.PitchTier")
    np.testing.assert_array_equal(
        model.predict(rows.assign(pitch=sp.read_pitch(tmp_path / "a.PitchTier"))), chosen
    )


def test_rows_left_alone_and_errors(syllables):
    model, rows = fit(syllables), syllables[:10]
    np.testing.assert_array_equal(sp.stylize_pitch(model, rows, [-1] * 10).f0, rows["pitch"][0].f0)
    with pytest.raises(ValueError, match="one recording"):
        sp.stylize_pitch(model, syllables)
    with pytest.raises(ValueError, match="from -1 to 3"):
        sp.stylize_pitch(model, rows, [4] * 10)


def test_what_cannot_be_resynthesised(syllables, praat):
    audio, level = syllables["audio"][0], sp.PitchTrack([0], [100])
    cases = {
        "times in seconds": lambda: sp.resynthesize(audio, sp.PitchTrack([200, 900], [100, 120])),
        r"PitchTrack\(times, f0\)": lambda: sp.resynthesize(audio, level.f0),
        "Praat needs 0.050 s": lambda: sp.resynthesize((audio[0][:400], 16000), level),
        "call its decode": lambda: sp.stylize_pitch(sp.PitchTokenizer(), syllables[:10]),
    }
    for message, call in cases.items():
        with pytest.raises(ValueError, match=message):
            call()


def test_codes_of_ones_own_choice_come_back_as_hertz(syllables):
    model, rows = fit(syllables), syllables[60:70]
    codes = model[:3].transform(rows)
    own = sp.stylize_pitch(model, rows)
    np.testing.assert_allclose(sp.stylize_pitch(model, rows, codes).f0, own.f0)
    mirrored = rows.assign(pitch=sp.stylize_pitch(model, rows, -codes))
    np.testing.assert_allclose(model[:3].transform(mirrored), -codes, atol=0.15)
    with pytest.raises(ValueError, match=r"must have shape \(10, 3\)"):
        sp.stylize_pitch(model, rows, codes[:, :2])
