"""Text-to-speech sentences for the voicing network, labelled where three trackers agree."""

import numpy as np
import parselmouth
import pysptk
import soxr
import spoken_sentences
from scipy.ndimage import binary_erosion
from voicing_sounds import Random, between
from voicing_voices import PER_MS, Clip

from sklearn_prosody import track_pitch
from sklearn_prosody.dsp.pitch.salience import RATE

HOP_MS, EDGE_MS = 5, 15


def label(sentence: spoken_sentences.Sentence) -> Clip:
    samples, rate = sentence.samples.astype(float), spoken_sentences.RATE
    times = np.arange(len(samples) * 1000 // rate) / 1000
    praat = parselmouth.Sound(samples, rate).to_pitch_ac(HOP_MS / 1000, 60, pitch_ceiling=500)
    rapt = pysptk.rapt(np.float32(samples * 32767), rate, rate * HOP_MS // 1000, 60, 500)
    swipe = track_pitch(samples, rate, method="classic", fmax=500, threshold=0.2)
    tracks = (
        (praat.xs(), praat.selected_array["frequency"]),
        (np.arange(len(rapt)) * HOP_MS / 1000, rapt),
        (swipe.times, np.nan_to_num(swipe.f0)),
    )
    votes = np.array([f0[((at[1:] + at[:-1]) / 2).searchsorted(times)] for at, f0 in tracks])
    middle = np.median(votes, axis=0)
    agreeing = np.sum(np.abs(votes - middle) < 0.06 * middle, axis=0)
    is_voiced = (agreeing >= 2) & (agreeing == np.count_nonzero(votes, axis=0))
    # Trackers also agree to leave out creak and the last weak periods, so only a gap that is
    # quiet or hissing is surely unvoiced.
    low = soxr.resample(samples, rate, 2000)[: 2 * len(times)] ** 2
    power = np.convolve(np.resize(low, 2 * len(times)), np.hanning(50), "same")[::2]
    is_silent = ~votes.any(axis=0) & (power < np.quantile(power, 0.9) / 100)
    # Their windows smear the ends of a voiced stretch, which only the synthesiser knows exactly.
    is_voiced = binary_erosion(is_voiced, iterations=EDGE_MS)
    pitch = np.select([is_voiced, is_silent], [middle, 0], np.nan)
    creak = np.where(binary_erosion(agreeing == 3, iterations=15) | is_silent, 0, np.nan)
    return Clip(samples[: len(times) * rate // 1000], np.c_[pitch, creak, 0 * times])


def replayed(random: Random, labelled: Clip) -> Clip:
    """Played slower or faster, a sentence is that of a larger or a smaller person."""
    usual = np.nanmedian(np.where(labelled.truth[:, 0] > 0, labelled.truth[:, 0], np.nan))
    speed = between(random, max(0.6, 72 / usual), 1.3)
    samples = soxr.resample(labelled.samples, spoken_sentences.RATE * speed, RATE)
    rows = (np.arange(len(samples) // PER_MS) * speed).astype(int)
    truth = labelled.truth[rows.clip(max=len(labelled.truth) - 1)] * [speed, 1, 1]
    return Clip(samples[: len(truth) * PER_MS], truth)
