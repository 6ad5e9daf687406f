"""The synthesiser's truth, checked with Praat."""

import numpy as np
import pytest
from helpers import cents

import sklearn_prosody as sp
from sklearn_prosody.datasets import Voice, make_utterance, make_voice, make_vowel


@pytest.mark.parametrize("group", ["male", "female", "child"])
def test_praat_hears_the_stated_pitch(praat, group):
    spoken = make_utterance(make_voice(group, random_state=0), random_state=0)
    pitch = praat.Sound(spoken.samples, 16000).to_pitch(0.005)
    heard = np.array([pitch.get_value_at_time(time) for time in spoken.pitch.times])
    assert np.nanmedian(np.abs(cents(heard, spoken.pitch.f0))) < 10
    assert np.mean(np.isnan(heard) == np.isnan(spoken.pitch.f0)) > 0.88


@pytest.mark.parametrize(("vowel", "formants"), [("IY", (280, 2280)), ("AA", (740, 1120))])
def test_praat_hears_the_stated_formants(praat, vowel, formants):
    found = praat.Sound(make_vowel(100, 0.5, vowel, snr=None, random_state=0).samples, 16000)
    found = found.to_formant_burg(maximum_formant=5000)
    assert [found.get_value_at_time(n, 0.25) for n in (1, 2)] == pytest.approx(formants, rel=0.12)


def test_h1_minus_h2_rises_from_tense_to_breathy():
    def h1_h2(quality):
        samples = make_vowel(
            100, voice=Voice(jitter=0).with_quality(quality), random_state=0
        ).samples
        spectrum = np.abs(np.fft.rfft(samples))
        return 20 * np.log10(spectrum[100] / spectrum[200])

    assert h1_h2("tense") + 2 < h1_h2("modal") < h1_h2("breathy") - 2


def test_one_seed_one_corpus_in_memory_and_on_disk(corpus_folder):
    made, read = sp.datasets.make_corpus(3, 4), sp.read_corpus(corpus_folder / "syllables.csv")
    columns = ["start", "end", "label", "planted", "speaker", "quality"]
    assert made[columns].to_numpy().tolist() == read[columns].to_numpy().tolist()
    assert (
        sp.read_corpus(corpus_folder, tier="planted")["label"].tolist() == made["planted"].tolist()
    )
    assert not made["start"].equals(sp.datasets.make_corpus(3, 4, random_state=1)["start"])


def test_bad_options_are_named_before_anything_is_written(tmp_path):
    cases = {
        "groups must be a list": lambda: sp.datasets.make_corpus(groups="male"),
        "qualities must be a list": lambda: sp.datasets.make_corpus(qualities=[]),
        "Each of tiers": lambda: sp.datasets.write_corpus(tmp_path, tiers=["tones"]),
        "f0 must be a number .* got 0": lambda: make_vowel([100, 0]),
        "The voice's f0": lambda: make_utterance(Voice(f0=-1)),
    }
    for message, call in cases.items():
        with pytest.raises(ValueError, match=message):
            call()
    assert not list(tmp_path.iterdir())
