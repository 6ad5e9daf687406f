"""Audio files: formats, damage, limits, and what must not change the result."""

import gc
import struct
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
import samples
import soundfile
import soxr
from helpers import cents, sawtooth, write_tone
from media_files import REFUSALS
from sklearn.pipeline import make_pipeline

import sklearn_prosody as sp

FORMATS = {
    "a.wav": 8000,
    "b.flac": 22050,
    "c.ogg": 44100,
    "d.mp3": 48000,
    "e.aiff": 96000,
    "f.au": 11025,
    "g.caf": 32000,
    "h.w64": 16000,
    "i.nist": 16000,
}


def test_formats_and_rates_mix_in_one_corpus(tmp_path):
    for name, rate in FORMATS.items():
        write_tone(tmp_path / name, rate=rate)
    table = sp.SwipePitch().transform(sp.read_corpus(tmp_path, unit="file"))
    assert table["end"].tolist() == pytest.approx([1] * 9, abs=0.06)
    assert [np.nanmedian(track.f0) for track in table["pitch"]] == pytest.approx([150] * 9, abs=0.3)


@pytest.mark.parametrize("name", FORMATS)
def test_a_truncated_file_is_reported_not_half_used(tmp_path, name):
    path = write_tone(tmp_path / name, 6, lambda time: 150 + 30 * np.sin(7 * time), FORMATS[name])
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with pytest.raises(ValueError, match=f"{name} (is truncated|cannot be read)"):
        sp.SwipePitch().transform([path])


@pytest.mark.parametrize("size", [0xFFFFFFFF, 0x7FFFF000])
def test_a_wav_written_to_a_pipe_is_whole(tmp_path, size):
    path = write_tone(tmp_path / "a.wav")
    data = path.read_bytes()
    path.write_bytes(data[:40] + struct.pack("<I", size) + data[44:])
    assert sp.read_corpus(path, unit="file")["end"][0] == 1


def test_a_speaker_on_each_channel_and_a_mix_that_cancels(tmp_path):
    low, high = sawtooth(120), sawtooth(210)
    soundfile.write(tmp_path / "two.wav", np.c_[low, high], 16000)
    soundfile.write(tmp_path / "flipped.wav", np.c_[low, -low], 16000)
    tracks = sp.SwipePitch(channel=1).transform([tmp_path / "two.wav"])["pitch"].tolist()
    tracks += sp.SwipePitch().transform([tmp_path / "flipped.wav"])["pitch"].tolist()
    assert [np.nanmedian(track.f0) for track in tracks] == pytest.approx([210, 120], abs=0.3)


@pytest.mark.parametrize("seed", range(6))
def test_pitch_is_unchanged_by_gain_polarity_rate_and_leading_silence(seed):
    random = np.random.RandomState(seed)
    voice = sp.datasets.make_voice(["male", "female", "child"][seed % 3], random_state=random)
    speech = sp.datasets.make_utterance(
        voice, snr=random.uniform(15, 40), random_state=random
    ).samples
    expected, rate = sp.track_pitch(speech, 16000).f0, random.choice([8000, 22050, 44100, 48000])
    frames = random.randint(1, 400)
    changed = {
        "gain": (sp.track_pitch(-speech * 10 ** random.uniform(-4, 4), 16000).f0, 1),
        "rate": (
            sp.track_pitch(soxr.resample(speech, 16000, rate), rate).f0[: len(expected)],
            0.99,
        ),
        "silence": (sp.track_pitch(np.pad(speech, (80 * frames, 0)), 16000).f0[frames:], 0.97),
    }
    for name, (found, agreement) in changed.items():
        assert np.mean(np.isnan(found) == np.isnan(expected)) >= agreement, name
        assert np.nanmedian(np.abs(cents(found, expected))) < (5 if name == "silence" else 0.2), (
            name
        )


@pytest.mark.parametrize("seed", range(6))
def test_rows_in_equal_rows_out(syllables, seed):
    random = np.random.default_rng(seed)
    model = make_pipeline(
        sp.SwipePitch(), sp.SyllableContours(), sp.DCTStylizer(), sp.TemplateClusterer(4)
    ).fit(syllables)
    table = syllables.iloc[random.integers(len(syllables), size=random.integers(1, 40))]
    table = table.assign(end=table["start"] + random.choice([0, 0.01, 0.1, 0.2], len(table)))
    alone = [model.predict(table[i : i + 1])[0] for i in range(len(table))]
    labelled = sp.label_segments(model, table)
    assert model.predict(table).tolist() == alone == labelled["template"].tolist()
    assert labelled.index.equals(table.index)
    assert (
        len(sp.SpectrogramWindows().transform(table))
        == len(sp.describe_segments(table))
        == len(table)
    )


def test_many_files_leave_nothing_behind(tmp_path):
    paths = [write_tone(tmp_path / f"{i}.wav", 0.1 + i / 1000) for i in range(200)]
    sp.SwipePitch().transform(paths[:5])
    tracemalloc.start()
    for path in paths:
        sp.SwipePitch().transform([path])
    gc.collect()
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert held < 500_000


@pytest.mark.skipif(sys.platform != "linux", reason="caps memory through /proc and setrlimit")
def test_absurd_claims_are_refused_under_a_cap_on_memory_and_time(tmp_path):
    wav = write_tone(tmp_path / "tone.wav").read_bytes()
    flac = bytearray(write_tone(tmp_path / "tone.flac").read_bytes())
    flac[21:26] = bytes([flac[21] | 15]) + b"\xff" * 4  # its count of samples: 50 days
    entities = "".join(f'<!ENTITY e{i + 1} "{f"&e{i};" * 10}">' for i in range(12))
    files = {
        "long.wav": wav[:40] + struct.pack("<I", 2_000_000_000) + wav[44:],
        "slow.wav": wav[:24] + struct.pack("<I", 1) + wav[28:],
        "fast.wav": wav[:24] + struct.pack("<I", 2_000_000_000) + wav[28:],
        "wide.wav": wav[:22] + struct.pack("<H", 1000) + wav[24:],
        "long.flac": bytes(flac),
        "a.TextGrid": samples.TEXTGRID.replace("size = 2", "size = 99999999999999").encode(),
        "a.eaf": f'<!DOCTYPE x [<!ENTITY e0 "ha">{entities}]><x>&e12;</x>'.encode(),
        "a.Pitch": samples.PITCH.replace("\n2\n0.01", "\n9999999999\n0.01").encode(),
        "a.PitchTier": samples.PITCH_TIER.replace("0.9\t", "9e8\t").encode(),
    }
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(3 << 30)
    expected = {
        "sp.SwipePitch().transform(['long.wav'])": "truncated",
        "sp.SwipePitch().transform(['slow.wav'])": "sample rate must be",
        "sp.SwipePitch().transform(['fast.wav'])": "sample rate must be",
        "sp.SwipePitch().transform(['wide.wav'])": "channels must be",
        "sp.SwipePitch().transform(['long.flac'])": "over the limit of 48 hours",
        "sp.read_tiers('a.TextGrid')": "not a whole Praat file",
        "sp.read_tiers('a.eaf')": "XML entities",
        "sp.read_pitch('a.Pitch')": "ends too soon",
        "sp.read_pitch('a.PitchTier')": "Split it",
        "sp.read_corpus('huge.csv')": "over the limit",
        "sp.SwipePitch(hop=1e-9).transform(['tone.wav'])": "hop must be",
        "sp.SwipePitch(fmin=0.001).transform(['tone.wav'])": "fmin must be",
        "sp.SyllableContours(10**10).fit([])": "n_points must be",
        "sp.SpectrogramWindows(10**9).fit([])": "n_frames must be",
        "sp.SOMClusterer((10**4, 10**4)).fit([[0.0]])": "map_shape must be",
        "sp.OrthogonalAutoencoder(10**9).fit([[0.0]])": "n_components must be",
    }
    lines = subprocess.check_output(
        [sys.executable, "-c", REFUSALS, *expected], cwd=tmp_path, text=True
    )
    for line, message in zip(lines.splitlines(), expected.values(), strict=True):
        assert message in line
