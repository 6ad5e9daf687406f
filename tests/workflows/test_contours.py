"""The long table of ``contours``."""

import numpy as np
import pandas as pd
import pytest
import soundfile
from helpers import command, read_csv, sawtooth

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
