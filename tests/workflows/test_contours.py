"""The long table of ``contours``."""

import numpy as np
import pandas as pd
import pytest
import soundfile
from helpers import command, read_csv, sawtooth
from vowels import vowel_of_periods

import sklearn_prosody as sp


def glide(time):
    return 100 * 2**time


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """An octave a second, with a gap at 1 s; then silence."""
    folder, samples = tmp_path_factory.mktemp("glide"), np.r_[sawtooth(glide, 2), np.zeros(8000)]
    samples[15200:16800] = 0
    soundfile.write(folder / "a.wav", samples, 16000)
    rows = {
        "start": [0.1, 0.7, 1.4, 2.2],
        "end": [0.7, 1.4, 1.9, 2.4],
        "peak": [0.2, 1.3, None, 2.3],
    }
    pd.DataFrame({"audio": "a.wav", "speaker": "ann", "time": "past", **rows}).to_csv(
        folder / "a.csv", index=False
    )
    return folder / "a.csv"


def long_table(source, output, *options):
    assert command("contours", source, "-o", output, "-j", 1, *options) == 0
    return read_csv(output / "contours.csv")


def test_points_have_their_time_and_pitch(source, tmp_path):
    table = long_table(source, tmp_path, "--points", 21, "--gaps", "bridge", "--track", "intensity")
    assert table["token"].tolist() == np.repeat([1, 2, 3, 4], 21).tolist()
    assert table["point"].tolist() == list(range(21)) * 4
    assert set(table["time_input"]) == {"past"}
    silent, voiced = table[table["token"] == 4], table[table["token"] < 4]
    assert set(silent["status"]) == {"unvoiced"}
    assert silent[["time", "hz", "semitones", "bridged"]].isna().all(axis=None)
    np.testing.assert_allclose(voiced["hz"], glide(voiced["time"]), rtol=0.02)
    expected = 12 * np.log2(voiced["hz"] / voiced["speaker_f0"])
    np.testing.assert_allclose(voiced["semitones"], expected, atol=1e-3)
    bridged = voiced[voiced["bridged"].astype(bool)]
    assert len(bridged)
    assert bridged["time"].between(0.93, 1.07).all()
    assert voiced["intensity"][~voiced["time"].between(0.9, 1.1)].between(-15, -10).all()


def test_landmarks_fall_at_one_position(source, tmp_path, capsys):
    table = long_table(source, tmp_path, "--landmarks", "peak", "--gaps", "bridge", "--points", 200)
    assert "lack the landmark peak" in capsys.readouterr().err
    assert table.groupby("token")["status"].first().tolist() == ["ok", "ok", "no times", "unvoiced"]
    first, second = (own for _, own in table[table["status"] == "ok"].groupby("token"))
    at = [np.interp(own["peak"].iloc[0], own["time"], own["position"]) for own in (first, second)]
    assert at[0] == pytest.approx(at[1], abs=0.01)


def test_scaling_evens_out_ranges_and_the_table_reads_back(tmp_path):
    points = np.linspace(-1, 1, 9)
    rows = [
        [name, 0, 2, *(hz * 2 ** (points * half / 12))]
        for name, hz, half in [("a", 100, 2), ("b", 200, 6)]
    ]
    columns = ["speaker", "start", "end", *(f"f0_{i}" for i in range(1, 10))]
    pd.DataFrame(rows, columns=columns).to_csv(tmp_path / "f0.csv", index=False)
    table = long_table(tmp_path / "f0.csv", tmp_path / "out", "--scale", "speaker", "--points", 9)
    np.testing.assert_allclose(table["semitones"], np.tile(4 * points, 2), atol=0.02)
    again = sp.read_contours(tmp_path / "out" / "contours.csv")
    np.testing.assert_allclose(
        [track.f0 for track in again["pitch"]], [row[3:] for row in rows], rtol=1e-4
    )


def test_scaling_with_no_centre_leaves_the_height(tmp_path):
    points, voices = np.linspace(-1, 1, 9), [("a", 100, 6), ("b", 193, 2)]
    rows = pd.DataFrame([hz * 2 ** (points * half / 12) for _, hz, half in voices]).add_prefix(
        "f0_"
    )
    rows.assign(speaker=["a", "b"], start=0, end=2).to_csv(path := tmp_path / "f0.csv", index=False)
    table = long_table(path, tmp_path / "out", "--scale", "speaker", "--center", "none")
    semitones = table.groupby("speaker")["semitones"]
    np.testing.assert_allclose(100 * 2 ** (semitones.mean() / 12), [100, 193], rtol=1e-3)
    np.testing.assert_allclose(semitones.max() - semitones.min(), 8, atol=0.01)
    segments, options = sp.read_contours(path), {"scale": "speaker", "gaps": "longest"}
    recipe = sp.choose_recipe(segments, 2, center="none", **options)
    for step in sp.SyllableContours(center=None, **options), recipe.contours():
        np.testing.assert_allclose(
            step.fit_transform(segments).ravel(), table["semitones"], atol=1e-3
        )
    with pytest.raises(ValueError, match="height of the voice"):
        sp.SyllableContours(center=None, scale="range").fit(segments)


def test_a_part_keeps_its_points_though_most_tokens_have_no_voice_there(tmp_path):
    nasal, voiceless = sawtooth(glide, 0.3), np.r_[np.zeros(1152), sawtooth(glide, 0.3)[1152:]]
    tokens = [np.r_[np.zeros(1600), voiceless if n % 8 else nasal] for n in range(32)]
    soundfile.write(tmp_path / "a.wav", np.concatenate(tokens), 16000)
    starts = 0.1 + 0.4 * np.arange(32)
    rows = pd.DataFrame({"audio": "a.wav", "start": starts, "end": starts + 0.3})
    rows = rows.assign(rime=starts + 0.072, speaker=np.arange(32) // 8, kind=np.arange(32) % 2)
    rows.to_csv(path := tmp_path / "a.csv", index=False)
    table = long_table(path, tmp_path / "out", "--landmarks", "rime", "--points", 20)
    assert set(table["status"]) == {"ok"}
    hz, times = (table[name].to_numpy().reshape(32, 20) for name in ("hz", "time"))
    assert (times[0] < 0.172).sum() == 4 and not np.isnan(hz[::8]).any()
    assert (np.isnan(np.delete(hz, np.s_[::8], axis=0)) == (np.arange(20) < 4)).all()
    given = "--landmarks", "rime", "--points", 20, "--by", "kind", "--no-features", "-j", 1
    assert command("compare", path, *given, "-o", tmp_path / "compared") == 0
    assert read_csv(tmp_path / "compared/differences.csv")["p"].isna().tolist()[:5] == [1] * 4 + [0]
    for name in "means", "differences", "speakers":
        assert ">rime<" in (tmp_path / f"compared/figures/{name}.svg").read_text("utf-8")
    rows = sp.SwipePitch().transform(sp.read_corpus(path))
    model = sp.make_template_pipeline(rows, 2, encoder="none", landmarks="rime").fit(rows)
    assert sp.plotting.plot_templates(model).lines[-1].get_xdata()[0] == pytest.approx(
        0.2, abs=0.02
    )


def test_pitch_that_is_drawn_through_creak_is_bridged(tmp_path):
    creaky = [0.019, 0.013, 0.026, 0.016, 0.029, 0.021, 0.014]
    periods = [*1 / np.geomspace(210, 170, 35), *creaky, *1 / np.geomspace(170, 220, 35)]
    samples = vowel_of_periods(periods, np.repeat([1, 0.6, 1], [35, 7, 35]))
    soundfile.write(tmp_path / "a.wav", samples, 16000, "FLOAT")
    table = long_table(tmp_path / "a.wav", tmp_path / "out", "--unit", "file")
    assert not np.isnan(sp.track_pitch(samples, 16000).f0[60:140]).any()
    assert table["bridged"][table["time"].between(0.47, 0.54)].all()
    assert not table["bridged"][~table["time"].between(0.41, 0.6)].any()
