"""plot_recording and show draw what is in the recording, at its time."""

from itertools import pairwise
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
import soundfile
from helpers import annotated, command, even_tier, sawtooth, write_tone
from matplotlib import pyplot
from matplotlib.figure import Figure

import sklearn_prosody as sp
from sklearn_prosody.io.annotations.tiers import Interval, Tier
from sklearn_prosody.plotting import FigureStyle, plot_recording

LABELS = ["t͡ʃʰæ̃˥˩", "你好", r"$\x$", "<b>&"]


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


@pytest.fixture
def path(tmp_path):
    points = [Interval(time, time, label) for time, label in [(0, "%H"), (0.7, "L+H*"), (2, "L%")]]
    return annotated(tmp_path, even_tier("words", LABELS, 0.5), Tier("tones", points, True))


def panels_of(ax):
    return {panel.get_label(): panel for panel in ax.figure.axes}


def labels_of(ax):
    return {text.get_text(): text for text in panels_of(ax)["tiers"].texts}


def marked(ax, label):
    paths = [p for each in ax.collections if each.get_label() == label for p in each.get_paths()]
    return [(path.vertices[:, 0].min(), path.vertices[:, 0].max()) for path in paths]


def test_the_pitch_is_that_of_the_whole_recording():
    samples, ax = sawtooth(lambda time: 120 + 60 * time, 2), Figure().subplots()
    assert plot_recording((samples, 16000), 0.5, 1.5, ax=ax) is ax
    times, f0 = ax.lines[0].get_data()
    np.testing.assert_allclose(f0, 120 + 60 * times, rtol=0.01)
    track = sp.track_pitch(samples, 16000)
    np.testing.assert_array_equal(f0, track.f0[np.isin(track.times, times)])
    assert {panel.get_xlim() for panel in ax.figure.axes} == {(0.5, 1.5)}


@pytest.mark.parametrize("stretch", [(None, None), (139.5, 141)])
def test_a_beep_in_a_long_file_lies_at_its_time_and_frequency(tmp_path, stretch):
    samples = np.zeros(150 * 8000)
    samples[140 * 8000 :][:4000] = 0.5 * np.sin(2 * np.pi * 1500 * np.arange(4000) / 8000)
    soundfile.write(tmp_path / "a.wav", samples, 8000)
    panels = panels_of(plot_recording(tmp_path / "a.wav", *stretch, hide="pitch"))
    outline = panels["waveform"].collections[0].get_paths()[0].vertices
    assert len(outline) < 4100
    loud, tolerance = outline[abs(outline[:, 1]) > 0.3, 0], 0.002 if stretch[0] else 0.1
    assert (loud.min(), loud.max()) == pytest.approx((140, 140.5), abs=tolerance)
    picture = panels["spectrogram"].images[0]
    levels, (left, right, low, high) = picture.get_array(), picture.get_extent()
    row = levels.sum(axis=1).argmax()
    assert low + (high - low) * (row + 0.5) / len(levels) == pytest.approx(1.5)
    dark = left + (right - left) * np.flatnonzero(levels[row] > levels.max() - 6) / levels.shape[1]
    assert (dark.min(), dark.max()) == pytest.approx((140, 140.5), abs=tolerance + 0.002)
    assert panels["spectrogram"].get_ylim() == (0, 4)


def test_creak_is_marked_where_the_track_has_it(path):
    times = np.arange(200) / 100
    creak = np.where((times > 1.195) & (times < 1.495), 0.9, 0.2)
    ax = plot_recording(
        path, pitch=sp.PitchTrack(times, 200 + 0 * times, creak=creak), unit="semitone"
    )
    np.testing.assert_allclose(marked(ax, "creak"), [(1.195, 1.495)])
    assert set(ax.lines[0].get_ydata()) == {12}
    assert not marked(plot_recording(path, pitch=sp.PitchTrack(times, 200 + 0 * times)), "creak")


def test_labels_lie_in_their_intervals_and_on_their_points(path):
    with FigureStyle(85, names={"words": "Words"}):
        labels = labels_of(ax := plot_recording(path))
    tiers = panels_of(ax)["tiers"]
    assert [text.get_text() for text in tiers.get_yticklabels()] == ["Words", "tones"]
    times = [labels[label].get_position()[0] for label in [*LABELS, "L+H*"]]
    assert times == pytest.approx([0.25, 0.75, 1.25, 1.75, 0.7])
    assert 0 < labels["%H"].get_position()[0] < 0.2 < 1.8 < labels["L%"].get_position()[0] < 2


def test_crowded_labels_never_overlap_and_are_counted(path):
    edges = np.linspace(0, 1, 41) ** 2 * 2
    table = pd.DataFrame({"start": edges[:-1], "end": edges[1:], "label": "word"})
    with FigureStyle(120), pytest.warns(UserWarning, match="no room"):
        tiers = panels_of(plot_recording(path, annotations=table))["tiers"]
    tiers.figure.draw_without_rendering()
    boxes = [text.get_window_extent() for text in tiers.texts]
    assert 10 < len(boxes) < 40
    assert all(left.x1 <= right.x0 for left, right in pairwise(boxes))
    assert f"no room: {40 - len(boxes)}." in tiers.get_xlabel()


def test_a_row_is_shown_with_its_own_pitch_and_channel(tmp_path):
    soundfile.write(tmp_path / "a.wav", np.c_[sawtooth(110), sawtooth(220)], 16000)
    rows = pd.DataFrame({"audio": tmp_path / "a.wav", "start": 0.4, "end": 0.6, "channel": [0, 1]})
    ax = plot_recording(rows.iloc[1])
    assert ax.get_xlim() == pytest.approx((0.25, 0.75))
    np.testing.assert_allclose(marked(ax, "_highlight"), [(0.4, 0.6)])
    np.testing.assert_allclose(ax.lines[0].get_ydata(), 220, rtol=0.01)
    own = rows.assign(pitch=sp.PitchTrack([0.45, 0.5], [90, 95]))
    assert plot_recording(own[:1]).lines[0].get_ydata().tolist() == [90, 95]


def test_of_a_corpus_only_this_recordings_rows_are_drawn(corpus_folder):
    table = sp.read_corpus(corpus_folder)
    own = table[table["audio"] == table["audio"].iloc[-1]]
    ax = plot_recording(own, tiers=[], highlight=table)
    np.testing.assert_allclose(marked(ax, "_highlight"), own[["start", "end"]])
    assert [text.get_text() for text in panels_of(ax)["tiers"].texts] == own["label"].tolist()
    with pytest.raises(ValueError, match="this table has 12"):
        plot_recording(table)


def test_a_corrected_pitch_file_is_drawn(path):
    times = np.arange(1, 199) / 100
    sp.write_pitch_tier(sp.PitchTrack(times, 300 + 0 * times), path.with_suffix(".PitchTier"))
    with pytest.warns(UserWarning, match="outside the pitch range: 198"):
        ax = plot_recording(path, pitch_range=(100, 200))
    assert np.nanmedian(ax.lines[0].get_ydata()) == pytest.approx(300)


@pytest.mark.parametrize("samples", [np.zeros(8000), np.ones(3, np.int16)])
def test_silence_and_scraps_are_drawn(samples):
    ax = plot_recording(samples, sample_rate=16000)
    ax.figure.draw_without_rendering()
    assert np.isnan(ax.lines[0].get_ydata()).all()


def test_mistakes_are_named(path):
    for options, said in [
        ({"start": 5}, "lasts 2 s"),
        ({"start": 1, "end": 0.5}, "nothing from 1 to 0.5"),
        ({"tiers": "phones"}, "no tier 'phones', only 'words', 'tones'"),
        ({"hide": "formants"}, "hide must be one of"),
        ({"pitch_range": (200, 100)}, "a low and a high"),
        ({"annotations": path}, "not a known kind of annotation"),
    ]:
        with pytest.raises(ValueError, match=said):
            plot_recording(path, **options)


def shown(*arguments):
    assert command("show", *arguments) == 0
    return {text.text for text in ElementTree.parse(arguments[-1]).findall(".//{*}text")}


def test_show_writes_labels_as_text_and_keeps_an_edited_figure(path, tmp_path):
    figure = tmp_path / "new" / "a.svg"
    assert {*LABELS, "L+H*", "$1 or $2"} <= shown(path, "--title", "$1 or $2", "-o", figure)
    texts = shown(path, "--from", "0.5", "--to", "1", "--tier", "words", "-o", figure)
    assert texts & {*LABELS, "L+H*"} == {"你好"}
    figure.write_text("edited")
    assert "--overwrite" in command("show", path, "-o", figure)
    assert figure.read_text() == "edited"


def test_show_finds_annotations_elsewhere(path, tmp_path):
    other, figure = write_tone(tmp_path / "far" / "away" / "a.wav", 2), tmp_path / "a.svg"
    for place in path.with_suffix(".TextGrid"), tmp_path:
        assert "你好" in shown(other, "--annotations", place, "-o", figure)
    assert "is a folder" in command("show", tmp_path, "-o", figure)


def test_a_file_of_segments_gives_a_tier(path, tmp_path):
    other = tmp_path / "other.wav"
    write_tone(other, 1, lambda time: 100 + time)
    rows = pd.DataFrame({"audio": [path, other], "start": 0.1, "end": 0.5, "word": ["mine", "no"]})
    rows.to_csv(table := tmp_path / "words.csv", index=False)
    tiers = plot_recording(path, annotations=table, hide="pitch").figure.axes[-1]
    assert [text.get_text() for text in (*tiers.get_yticklabels(), *tiers.texts)] == [
        "words",
        "mine",
    ]
    rows[1:].to_csv(table, index=False)
    with pytest.raises(ValueError, match="no row of this recording"):
        plot_recording(path, annotations=table)


def test_show_shades_the_selected_segments(path, tmp_path, monkeypatch):
    figures = []

    def keep(figure, path, dpi):
        figures.append(figure)

    monkeypatch.setattr("sklearn_prosody.workflows.show.save_figure", keep)
    options = "--tier", "words", "--columns-from", "tones", "--where", "tones == 'L+H*'"
    assert command("show", path, *options, "-o", tmp_path / "a.png") == 0
    np.testing.assert_allclose(marked(figures[0].axes[0], "_highlight"), [(0.5, 1)])


def test_show_draws_several_tables_and_selects_among_the_first(path, tmp_path, monkeypatch):
    figures = []
    monkeypatch.setattr(
        "sklearn_prosody.workflows.show.save_figure", lambda f, *_, dpi: figures.append(f)
    )
    rows = pd.DataFrame({"audio": path, "start": [0, 1], "end": [1, 2], "tone": ["H", "L"]})
    rows.assign(stress=[0, 1]).to_csv(table := tmp_path / "rows.csv", index=False)
    options = "--annotations", table, "--annotations", path.with_suffix(".TextGrid")
    assert command("show", path, *options, "--where", "stress == 1", "-o", tmp_path / "a.png") == 0
    ax = figures[0].axes[0]
    np.testing.assert_allclose(marked(ax, "_highlight"), [(1, 2)])
    names = [text.get_text() for text in panels_of(ax)["tiers"].get_yticklabels()]
    assert names == ["tone", "stress", "words", "tones"]
    assert labels_of(ax)["L"].get_position()[0] == pytest.approx(1.5)
