"""Compressed sound and video: read whole, on time, in little memory, and from nowhere else."""

import io
import struct
import subprocess
import sys
import tracemalloc

import numpy as np
import pandas as pd
import pytest
import soundfile
import soxr
from helpers import sawtooth, write_tone
from media_files import MEDIA, REFUSALS, encode
from scipy.signal import correlate

import sklearn_prosody as sp
from sklearn_prosody.io.audio.opening import open_audio, read_excerpt

RATE = 48000
MP3 = MEDIA["mp3.mp3"]
# These record the encoder's delay, or have none.
ON_TIME = "aac.m4a alac.m4a aac.mp4 pcm.mov opus.webm flac.mkv opus.opus opus.ogg mp3.mp3".split()


def noise(seconds, rate=RATE, seed=0):
    """Below 2 kHz, so that any codec keeps its shape."""
    low = np.random.default_rng(seed).normal(0, 0.1, round(seconds * 4000))
    return soxr.resample(low, 4000, rate).astype(np.float32)


def timed_copy(samples, rate, name):
    """At low rates FFmpeg puts a wrong delay in an MP3's header, so LAME itself writes those."""
    if name != "mp3.mp3":
        return encode(samples, rate, *MEDIA[name])
    soundfile.write(file := io.BytesIO(), samples, rate, format="MP3")
    return file.getvalue()


def test_a_tag_that_is_not_unicode_does_no_harm(tmp_path):
    tagged = encode(noise(1), RATE, *MP3)
    assert b"Lavf" in tagged[:60]
    assert len(read(save(tmp_path / "a.mp3", tagged.replace(b"Lavf", b"caf\xe9", 1)))) == RATE


def read(audio, rate=None):
    sound = open_audio(audio)
    samples = sound.samples(rate or sound.sample_rate)
    assert rate or len(samples) == sound.n_samples
    return samples


def place(piece, whole):
    """The sample of ``whole`` at which ``piece`` starts."""
    return correlate(whole, piece).argmax() - len(piece) + 1


def save(path, contents):
    path.write_bytes(contents)
    return path


def test_a_folder_of_phone_recordings_and_videos_is_read(tmp_path):
    tone = sawtooth(rate=RATE)
    for name, kind in MEDIA.items():
        video = name.endswith(("mp4", "mov", "mkv", "avi"))
        save(
            tmp_path / (name.replace(".", "-") + name[name.rfind(".") :]).upper(),
            encode(tone, RATE, *kind, video=video),
        )
    write_tone(tmp_path / "plain.wav")
    table = sp.SwipePitch().transform(sp.read_corpus(tmp_path, unit="file"))
    n = len(MEDIA) + 1
    assert table["end"].tolist() == pytest.approx([1] * n, abs=0.06)
    assert [np.nanmedian(track.f0) for track in table["pitch"]] == pytest.approx([150] * n, abs=0.5)


@pytest.mark.parametrize("name", MEDIA)
def test_the_contents_decide_and_not_the_name(tmp_path, name):
    contents = encode(noise(1), RATE, *MEDIA[name])
    expected = read(save(tmp_path / name, contents))
    for audio in contents, save(tmp_path / "x.wav", contents), save(tmp_path / "x.mp3", contents):
        np.testing.assert_array_equal(read(audio), expected)


@pytest.mark.parametrize("rate", [16000, 48000])
@pytest.mark.parametrize("name", ON_TIME)
def test_a_copy_keeps_the_times_of_its_wav(tmp_path, name, rate):
    original = noise(8.01, rate)
    copy = read(save(tmp_path / name, timed_copy(original, rate, name)), rate)
    for start in 0, 7 * rate:
        assert abs(place(original[start : start + rate], copy) - start) <= 0.001 * rate
    assert len(copy) == pytest.approx(len(original), abs=0.002 * rate)


@pytest.mark.parametrize("name", ["aac.m4a", "mp3.mp3", "opus.opus"])
def test_the_voice_in_a_copy_starts_and_stops_within_10_ms(tmp_path, name):
    words = np.tile(np.r_[np.zeros(4000), sawtooth(150, 0.3), np.zeros(4000)], 8)
    words += noise(len(words) / 16000, 16000) / 30
    copy = save(tmp_path / name, timed_copy(words, 16000, name))
    expected, found = (
        track.times[np.flatnonzero(np.diff(np.isnan(track.f0)))]
        for track in sp.SwipePitch().transform([(words, 16000), copy])["pitch"]
    )
    assert len(expected) == 16
    np.testing.assert_allclose(found, expected, atol=0.0101)


@pytest.mark.parametrize("silence", [0, 3])
@pytest.mark.parametrize(
    "name", ["mp3.mp3", "x.flac", "opus.webm", "opus.opus", "aac.aac", "wma.wma"]
)
def test_a_file_written_to_a_pipe_is_read_to_its_end(tmp_path, name, silence):
    sound = np.r_[np.zeros(silence * RATE), noise(0.3) * 5, sawtooth(150, 6, RATE) / 9]
    sound = np.r_[sound, noise(1, seed=1)]
    kind = MEDIA.get(name, ("flac", "flac"))
    found = read(save(tmp_path / name, encode(sound, RATE, *kind, piped=True)))
    assert len(found) == pytest.approx(len(sound), abs=0.06 * RATE)
    assert place(sound[-RATE:], found) == pytest.approx(len(sound) - RATE, abs=0.05 * RATE)


@pytest.mark.parametrize("n_frames", [0, 20, 5000, 0xFFFFFFFF])
def test_a_wrong_length_in_a_whole_mp3_is_ignored(n_frames):
    data = bytearray(encode(noise(3), RATE, *MP3))
    struct.pack_into(">I", data, data.index(b"Xing") + 8, n_frames)
    assert len(read(data)) == pytest.approx(3 * RATE, abs=0.03 * RATE)


@pytest.mark.parametrize("tags", ["none", "ffmpeg", "cover"])
@pytest.mark.parametrize("seconds", [0.2, 4])
def test_joined_mp3s_keep_their_times(tags, seconds):
    first, second = noise(5), noise(seconds, seed=1)
    files = [encode(each, RATE, *MP3, id3v2_version="0") for each in (first, second)]
    if tags == "ffmpeg":
        files = [encode(each, RATE, *MP3) for each in (first, second)]
    if tags == "cover":
        cover = b"ID3\3\0\0\0\2\0\0" + np.random.default_rng(0).bytes(1 << 15)
        files = [cover + file + b"TAG".ljust(128) for file in files]
    found = read(b"".join(files))
    assert (len(found), place(second, found)) == (len(first) + len(second), len(first))


def test_joined_mp3s_may_be_piped_and_differ_in_rate_and_channels():
    second = np.c_[noise(2, 22050, 1), noise(2, 22050, 1)]
    found = read(encode(noise(2), RATE, *MP3, piped=True) + encode(second, 22050, *MP3, piped=True))
    assert place(noise(2, seed=1), found) == pytest.approx(2 * RATE, abs=0.1 * RATE)
    assert len(found) == pytest.approx(4 * RATE, abs=0.15 * RATE)


@pytest.mark.parametrize("subtype", ["VORBIS", "OPUS"])
def test_joined_ogg_files_are_read_whole(tmp_path, subtype):
    for seed in 0, 1:
        soundfile.write(tmp_path / f"{seed}.ogg", noise(2, seed=seed), RATE, subtype)
    found = read((tmp_path / "0.ogg").read_bytes() + (tmp_path / "1.ogg").read_bytes())
    assert place(noise(2, seed=1), found) == pytest.approx(2 * RATE, abs=0.01 * RATE)
    assert len(found) == pytest.approx(4 * RATE, abs=0.01 * RATE)


@pytest.mark.parametrize("kind", ["zeros", "text", "picture"])
def test_what_follows_an_mp3_is_no_damage(kind):
    picture = np.random.default_rng(0).bytes(200_000)
    footer = struct.pack("<8s4I8x", b"APETAGEX", 2000, len(picture) + 32, 1, 0)
    tail = {"zeros": bytes(3000), "text": b"LYRICSBEGIN la la", "picture": picture + footer}[kind]
    found = read(encode(noise(1), RATE, *MP3) + tail + b"TAG".ljust(128))
    assert len(found) == pytest.approx(RATE, abs=1152)


@pytest.mark.parametrize("stop", [20_000, None])
def test_an_mp3_that_was_only_partly_downloaded_is_an_error(stop):
    data = np.frombuffer(encode(noise(6), RATE, *MP3), np.uint8).copy()
    data[10_000:stop] = 0
    with pytest.raises(ValueError, match="truncated or damaged"):
        read(data.tobytes())


@pytest.mark.parametrize("between", [b"", b"TAG".ljust(128)])
def test_bare_mp3s_join(between):
    first, second = (
        encode(noise(2, rate, rate), rate, *MP3, piped=True, id3v2_version="0")
        for rate in (RATE, 32000)
    )
    assert len(read(first + between + second)) == pytest.approx(4 * RATE, abs=0.15 * RATE)


def test_a_long_variable_rate_mp3_reads_as_if_at_once(tmp_path):
    tone = 0.5 * np.sin(2 * np.pi * 200 * np.arange(2_200_000) / 16000)
    path = save(tmp_path / "a.mp3", encode(tone, 16000, *MP3))
    np.testing.assert_allclose(read(path), soundfile.read(path)[0], atol=1e-4)


@pytest.mark.parametrize("share", [0.05, 0.67, 0.97])
@pytest.mark.parametrize("name", sorted(set(MEDIA) - {"ac3.ac3", "mp2.mp2"}))
def test_a_truncated_file_is_an_error(tmp_path, name, share):
    # The index of this one comes first, so that what is left of it opens.
    options = {"movflags": "frag_keyframe+empty_moov"} if name == "aac.mp4" else {}
    data = encode(noise(6), RATE, *MEDIA[name], **options)
    with pytest.raises(ValueError, match=f"{name} (is truncated|cannot be read)"):
        read(save(tmp_path / name, data[: int(len(data) * share)]))


def test_a_truncated_piped_flac_is_an_error():
    data = encode(noise(3), RATE, "flac", "flac", piped=True)
    with pytest.raises(ValueError, match="truncated"):
        read(data[: len(data) * 2 // 3])


@pytest.mark.parametrize("name", ["mp3.mp3", "aac.m4a", "aac.aac"])
def test_frames_that_cannot_be_decoded_are_not_skipped(name):
    data = bytearray(encode(noise(6), RATE, *MEDIA[name]))
    data[8000:11000] = b"\x55" * 3000
    with pytest.raises(ValueError, match="damaged"):
        read(data)


def test_a_gap_in_a_recording_is_silence():
    sound = noise(4)
    found = read(encode(sound, RATE, *MEDIA["opus.webm"], gap=(2 * RATE, 1.5)))
    assert place(sound[-RATE:], found) == pytest.approx(4.5 * RATE, abs=0.002 * RATE)


def test_a_clock_that_creeps_adds_no_silence():
    data = encode(noise(6), RATE, "mp4", "alac", use_editlist="0")
    at = data.index(b"mdhd") + 16  # its ticks in a second
    assert len(read(data[:at] + struct.pack(">I", 46000) + data[at + 4 :])) == 6 * RATE


def test_a_video_needs_one_sound_track(tmp_path):
    mute = save(tmp_path / "a.mp4", encode(noise(1), RATE, "mp4", "aac", video=True, tracks=0))
    with pytest.raises(ValueError, match=r"a\.mp4 has no sound track"):
        read(mute)
    with pytest.raises(ValueError, match="has 2 sound tracks"):
        read(encode(noise(1), RATE, "asf", "wmav2", tracks=2))
    assert len(read(encode(noise(1), RATE, "mp4", "alac", tracks=2))) == RATE  # the first is marked


@pytest.mark.parametrize("n_channels", [2, 6, 8, 16])
def test_channels_stay_apart(n_channels):
    sound = np.column_stack([noise(1, seed=seed) for seed in range(n_channels)])
    data = encode(sound, RATE, "matroska", "pcm_s24le")
    for channel in 0, n_channels - 1:
        found = open_audio(data, channel=channel).samples(RATE)
        np.testing.assert_allclose(found, sound[:, channel], atol=1e-5)


def test_a_flipped_channel_does_not_cancel():
    found = read(encode(np.c_[noise(1), -noise(1)], RATE, *MEDIA["alac.m4a"]))
    np.testing.assert_allclose(abs(found), abs(noise(1)), atol=1e-4)


@pytest.mark.parametrize("name", MEDIA)
def test_an_excerpt_is_that_stretch_of_the_whole(tmp_path, name):
    path = save(tmp_path / name, encode(noise(12), RATE, *MEDIA[name]))
    whole = read(path)
    for start in 0.5, 9:
        piece = read_excerpt(str(path), start, start + 1, None).samples(RATE)
        assert len(piece) == RATE
        assert place(piece, whole) == pytest.approx(start * RATE, abs=0.01 * RATE)


def test_a_format_whose_tracks_may_begin_anywhere_is_refused():
    with pytest.raises(ValueError, match="convert it to WAV"):
        read(encode(noise(1), RATE, "flv", "aac"))


def test_a_playlist_is_not_followed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save(tmp_path / "real.aac", encode(noise(1), RATE, *MEDIA["aac.aac"]))
    for text in (
        "ffconcat version 1.0\nfile real.aac\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nreal.aac\n#EXT-X-ENDLIST\n",
    ):
        for name in "list.m4a", "list.m3u8":
            with pytest.raises(ValueError, match="cannot be read as audio"):
                read(save(tmp_path / name, text.encode()))


@pytest.mark.skipif(sys.platform == "win32", reason="names cannot hold a colon")
def test_a_name_is_never_a_protocol(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save(tmp_path / "concat:a.m4a", encode(noise(1), RATE, *MEDIA["alac.m4a"]))
    assert len(read("concat:a.m4a")) == RATE


def test_memory_does_not_grow_with_length(tmp_path):
    path = save(tmp_path / "a.m4a", encode(np.zeros(600 * 16000), 16000, *MEDIA["alac.m4a"]))
    tracemalloc.start()
    length = sum(map(len, open_audio(path).read()))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert length == 600 * 16000
    assert peak < length  # a quarter of what the samples take


def test_wav_and_flac_do_not_load_pyav(tmp_path):
    paths = [str(write_tone(tmp_path / name)) for name in ("a.wav", "a.flac")]
    code = (
        "import sys; from sklearn_prosody.io.audio.opening import open_audio;"
        "[open_audio(path).samples(8000) for path in sys.argv[1:]]; assert 'av' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code, *paths], check=True)


@pytest.mark.skipif(sys.platform != "linux", reason="caps memory through /proc and setrlimit")
def test_absurd_claims_are_refused_under_a_cap_on_memory_and_time(tmp_path):
    write_tone(tmp_path / "tone.wav")
    short, pcm = noise(0.1), ("matroska", "pcm_s16le")
    m4a = encode(short, RATE, *MEDIA["alac.m4a"])
    at = m4a.index(b"stsz") + 8
    # Matroska's element for the number of channels is 9F.
    wide = encode(short, RATE, *pcm).replace(b"\x9f\x81\x01", b"\x9f\x81\x64")
    jump = {"gap": (RATE // 20, 50 * 3600)}
    files = {
        "long.webm": (encode(short, RATE, *MEDIA["opus.webm"], **jump), "limit of 48 hours"),
        "piped.webm": (encode(short, RATE, *MEDIA["opus.webm"], True, **jump), "limit of 48 hours"),
        "slow.mka": (encode(short, 100, *pcm), "sample rate must be"),
        "fast.mka": (encode(short, 2_000_000, *pcm), "sample rate must be"),
        "wide.mka": (wide, "channels must be"),
        "many.m4a": (m4a[:at] + struct.pack(">II", 1, 2**31 - 1) + m4a[at + 8 :], "no samples"),
        "many.mp3": (encode(short[:100], RATE, *MP3) * 10_001, "over 10,000 files"),
    }
    for name, (contents, _) in files.items():
        save(tmp_path / name, contents)
    calls = [f"sp.SwipePitch().transform([{name!r}])" for name in files]
    lines = subprocess.check_output(
        [sys.executable, "-c", REFUSALS, *calls], cwd=tmp_path, text=True
    )
    for line, (name, (_, message)) in zip(lines.splitlines(), files.items(), strict=True):
        assert name in line
        assert message in line


@pytest.mark.parametrize("name", ["aac.mp4", "pcm.mov", "flac.mkv"])
def test_times_count_from_a_videos_first_picture(tmp_path, name):
    original = noise(6)
    path = save(tmp_path / name, encode(original, RATE, *MEDIA[name], video=True, gap=(-RATE, 0.5)))
    assert place(original[RATE : 2 * RATE], read(path)) / RATE == pytest.approx(1.5, abs=0.025)
    late = round(4.5 * RATE)
    excerpt = read_excerpt(path, 4.5, 5, None).samples(RATE)
    assert abs(place(excerpt, read(path)) - late) <= 0.002 * RATE
    # On the video's clock; and on that of its sound, as Praat sees it once it is saved by itself.
    for start, duration in (1.5, 6.5), (1.0, 6.0):
        word = pd.DataFrame({"tier": ["words"], "start": start, "end": start + 1, "label": "a"})
        sp.write_tiers(word, path.with_suffix(".TextGrid"), duration=duration)
        assert sp.read_corpus(path, unit="word")["start"][0] == pytest.approx(1.5, abs=0.025)
