"""Figures for a journal: their size, their text, their lines, their panels and their names."""

import re
from xml.etree import ElementTree

import numpy as np
import pytest
from helpers import blobs, command
from matplotlib import image, pyplot, rcParams
from sklearn.pipeline import make_pipeline

import sklearn_prosody as sp
from sklearn_prosody.plotting import FigureStyle, plot_dendrogram, plot_templates, save_figure
from sklearn_prosody.plotting.style import line_style, told_apart

X = blobs()[0]


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


@pytest.fixture(scope="module")
def model():
    return sp.TemplateClusterer(3, "ward").fit(X)


def texts_in(path):
    return [text.text for text in ElementTree.parse(path).findall(".//{*}text")]


def width_in_mm(pdf):
    return float(re.search(rb"MediaBox \[ 0 0 ([\d.]+)", pdf.read_bytes())[1]) / 72 * 25.4


@pytest.mark.parametrize("width", [60, 170])
def test_files_have_the_width_and_real_text(model, tmp_path, width, monkeypatch):
    monkeypatch.setitem(rcParams, "savefig.bbox", "tight")
    names = {"rise": r"_L+H* $\x$ ʃ˥", "Normalised time": r"Time in $ or $\y"}
    with FigureStyle(width, font_size=7, names=names):
        ax = plot_templates(model, X)
    pdf, svg = (save_figure(ax, tmp_path / f"a.{kind}") for kind in ("pdf", "svg"))
    assert width_in_mm(pdf) == pytest.approx(width)
    assert b"/CIDFontType2" in pdf.read_bytes()
    assert b"/Type3" not in pdf.read_bytes()
    assert {r"_L+H* $\x$ ʃ˥ (50%)", "1 fall (33%)", r"Time in $ or $\y"} <= set(texts_in(svg))
    assert set(re.findall(r"font(?:-size)?: ([\d.]+)px", svg.read_text("utf-8"))) == {"7"}
    drawn = ax.figure.get_tightbbox()
    assert drawn.x0 >= 0 and drawn.x1 <= width / 25.4
    assert save_figure(ax.figure, tmp_path / "b.pdf").read_bytes()[:4] == b"%PDF"


@pytest.mark.parametrize("plot", [plot_templates, plot_dendrogram])
def test_lines_differ_with_no_colour(model, plot, tmp_path):
    with FigureStyle(85, colour=False):
        ax = plot(model)
    pixels = image.imread(save_figure(ax, tmp_path / "a.png", dpi=60))[..., :3]
    assert np.ptp(pixels, axis=2).max() == 0
    svg = save_figure(ax, tmp_path / "a.svg").read_text("utf-8")
    assert len(set(re.findall(r"stroke-dasharray: ([\d.,]+)", svg[svg.index("legend_1") :]))) == 2


def test_forty_lines_differ_in_more_than_colour():
    assert len({(s["linestyle"], s.get("marker")) for s in map(line_style, range(40))}) == 40


def test_each_panel_has_its_speakers_own_means(syllables):
    model = make_pipeline(sp.SyllableContours(), sp.TemplateClusterer(2, random_state=0))
    labels, contours = model.fit_predict(syllables), model[0].transform(syllables)
    with FigureStyle(170, names={"s02": "Bob"}):
        panels = plot_templates(model, syllables, by="speaker").figure.axes
    assert [panel.get_title() for panel in panels] == ["s01", "Bob", "s03"]
    assert len({panel.get_ylim() for panel in panels}) == 1
    for panel, (_, rows) in zip(panels, syllables.groupby("speaker").indices.items(), strict=True):
        means = [contours[rows][labels[rows] == k].mean(axis=0) for k in (0, 1)]
        np.testing.assert_allclose([line.get_ydata() for line in panel.lines], means, atol=1e-5)


def test_panels_stay_inside_the_callers_axes(model):
    figure, (other, ax) = pyplot.subplots(1, 2, figsize=(9, 4))
    place = ax.get_position().padded(1e-9)
    assert plot_templates(model, X, by=["a", None, "b"] * 40, ax=ax) is ax
    panels = [panel for panel in figure.axes if panel is not other]
    assert [panel.get_title() for panel in panels] == ["a", "b", "(none)"]
    assert all(place.count_contains(panel.get_position().corners()) == 4 for panel in panels)
    assert figure.get_size_inches().tolist() == [9, 4]


def test_a_style_ends_with_its_block(model):
    size = rcParams["font.size"]
    with FigureStyle(85, font_size=6):
        with FigureStyle(100):
            pass
        assert plot_templates(model).figure.get_figwidth() == pytest.approx(85 / 25.4)
    assert (rcParams["font.size"], plot_templates(model).figure.get_figwidth()) == (size, 6)


def test_shortened_names_stay_different():
    names = [f"{'a' * 50}{i}{'b' * 50}{j}{'c' * 50}" for i in range(12) for j in range(3)]
    short = told_apart([*names, "Ann"], 20)
    assert (len(set(short)), short[-1]) == (37, "Ann")
    assert max(map(len, short)) < 45


def test_a_letter_that_no_font_has_is_told_once(model, tmp_path):
    ax = plot_templates(model, names=["\U00016fe4\U00018b00", "b", "c"])
    with pytest.warns(UserWarning, match="No installed font") as caught:
        save_figure(ax, tmp_path / "a.pdf")
    assert len(caught) == 1


def test_a_letter_comes_from_a_font_that_has_it(model, tmp_path, recwarn):
    ax = plot_templates(model, names=["\u210a", "b", "c"])  # not in DejaVu Sans, but in STIX
    save_figure(ax, tmp_path / "a.pdf")
    assert len(ax.get_legend().texts[0].get_fontfamily()) > 1
    assert not recwarn


def test_mistakes_are_named(model, tmp_path):
    for mistake, said in [
        (lambda: FigureStyle(3.3), "from 40 to 1,000 millimetres"),
        (lambda: FigureStyle(font="No Such Face"), "No font is called"),
        (lambda: FigureStyle(names=["a"]), "must be a dict"),
        (lambda: plot_templates(model, by="speaker"), "needs X"),
        (lambda: plot_templates(model, X, by="speaker"), "no column 'speaker'"),
        (lambda: plot_templates(model, X, by=range(120)), "at most 48"),
        (lambda: plot_templates(model, names=["a"]), "each of 3 templates"),
        (lambda: save_figure(plot_templates(model), tmp_path / "a.doc"), "must end in"),
    ]:
        with pytest.raises(ValueError, match=said):
            mistake()


def test_the_command_takes_the_same_options(corpus_folder, tmp_path, capsys):
    run = "templates", corpus_folder, "--speaker", "folder", "--k", "2", "--encoder", "none"
    run += "--center", "contour", "-o", tmp_path
    assert "OLD=NEW" in command(*run, "--rename", "s01")
    assert "--panels names 'sex'" in command(*run, "--panels", "sex")
    style = "--figure-width", "85", "--no-colour", "--rename", "s01=Ann", "--rename", "s9=Bob"
    assert command(*run, *style, "--panels", "speaker") == 0
    assert "Nothing is called 's9'" in capsys.readouterr().err
    assert {"Ann", "s02", "s03"} <= set(texts_in(tmp_path / "figures" / "panels.svg"))
    for pdf in (tmp_path / "figures").glob("*.pdf"):
        assert width_in_mm(pdf) == pytest.approx(85)
        inks = set(re.findall(r": #(..)(..)(..)", pdf.with_suffix(".svg").read_text("utf-8")))
        assert all(len(set(ink)) == 1 for ink in inks)
