"""What the estimators take as a segment table, and the settings under which they must work."""

import io
import warnings
from types import MappingProxyType, SimpleNamespace

import joblib
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import soundfile
from helpers import blobs, command, read_csv, sawtooth, write_tone
from sklearn.base import clone
from sklearn.pipeline import make_pipeline, make_union

import sklearn_prosody as sp
from sklearn_prosody._utils.arrays import pair_numbers
from sklearn_prosody.report.examples import Examples
from sklearn_prosody.segments.recording import pitch_settings, recordings_of
from sklearn_prosody.segments.table import recording_numbers, to_pandas
from sklearn_prosody.transformers import variables


def templates(**options):
    contours, clusterer = sp.SyllableContours(**options), sp.TemplateClusterer(2, random_state=0)
    return make_pipeline(sp.SwipePitch(), contours, clusterer)


def warned_once(call, *arguments):
    with pytest.warns(UserWarning, match="no start or no end.*row 'r3', 'r7'") as caught:
        result = call(*arguments)
    assert len(caught) == 1
    return result


@pytest.fixture
def holed(syllables):
    """Two rows lack a time; also the table without them, and where they are."""
    table = syllables.set_axis([f"r{i}" for i in range(len(syllables))])
    table["middle"] = (table["start"] + table["end"]) / 2
    table.loc["r3", ["start", "middle"]] = table.loc["r7", "end"] = np.nan
    is_hole = table.index.isin(["r3", "r7"])
    return table, table[~is_hole], is_hole


@pytest.mark.parametrize(
    "step",
    [
        sp.SyllableContours(center="speaker", scale="speaker"),
        sp.SyllableContours(landmarks="middle"),
        sp.SyllableContours(track="intensity"),
        sp.SpectrogramWindows(),
    ],
    ids=repr,
)
def test_a_row_with_no_times_costs_only_itself(holed, step):
    table, rest, is_hole = holed
    found = warned_once(clone(step).fit_transform, table)
    assert np.isnan(found[is_hole]).all()
    np.testing.assert_allclose(found[~is_hole], clone(step).fit_transform(rest), atol=1e-9)
    assert np.isnan(warned_once(clone(step).fit(rest).transform, table[is_hole])).all()


def test_a_row_with_no_times_is_marked(holed):
    table, rest, is_hole = holed
    model = warned_once(templates(center="speaker").fit, table)
    assert model[1].typical_duration_ == (rest["end"] - rest["start"]).median()
    assert (warned_once(model.predict, table)[is_hole] == -1).all()
    labelled = warned_once(sp.label_segments, model, table)
    assert labelled[is_hole][["status", "template"]].to_numpy().tolist() == [["no times", -1]] * 2
    pd.testing.assert_frame_equal(labelled[~is_hole], sp.label_segments(model, rest))
    described = warned_once(sp.describe_segments, table)[is_hole]
    assert described.drop(columns=["doubt", "doubtful"]).isna().all(axis=None)
    assert not described["doubtful"].any()
    assert sp.drop_unvoiced(table).index.equals(sp.drop_unvoiced(rest).index)
    assert len(warned_once(sp.find_syllables, table)) == len(sp.find_syllables(rest))


def test_an_empty_time_is_none_and_text_is_an_error(syllables):
    table = syllables[:3].astype({"start": object})
    for cell in None, pd.NA, "":
        table.loc[1, "start"] = cell
        with pytest.warns(UserWarning, match="row 1"):
            assert np.isnan(sp.SyllableContours().fit_transform(table)[1]).all()
    for cell in "0:01", np.inf:
        table.loc[1, "start"] = cell
        with pytest.raises(ValueError, match="start must be a number of seconds; row 1"):
            sp.SyllableContours().fit(table)


@pytest.fixture
def dialogue(tmp_path):
    """Two voices at once: 120 Hz on the left, and a softer 210 Hz on the right."""
    path = tmp_path / "both.wav"
    soundfile.write(path, np.c_[sawtooth(120), sawtooth(210) / 10], 16000)
    return pd.DataFrame({"audio": str(path), "start": 0.2, "end": 0.8, "channel": [0, 1, 0]})


def f0(table):
    return sp.describe_segments(table)["f0"].round().tolist()


@pytest.mark.parametrize("channels", [[0, 1, None], ["0", "1", ""], pd.array([0, 1, None])])
def test_each_row_is_tracked_on_its_channel(dialogue, channels, tmp_path):
    table = dialogue.assign(channel=channels)
    assert f0(sp.SwipePitch(channel=1).transform(table)) == [120, 210, 210]
    assert f0(sp.SwipePitch(channel=0, memory=str(tmp_path)).transform(table)) == [120, 210, 120]


def test_a_channel_is_a_recording_of_its_own(dialogue):
    assert recording_numbers(dialogue).tolist() == [0, 1, 0]
    assert [each.rows.tolist() for each in recordings_of(dialogue)] == [[0, 2], [1]]
    contours = sp.SyllableContours(center="recording").fit_transform(
        sp.SwipePitch().transform(dialogue)
    )
    np.testing.assert_allclose(contours, 0, atol=0.1)


def test_every_measure_is_of_the_rows_channel(dialogue):
    for table in dialogue, sp.SwipePitch().transform(dialogue):
        levels = sp.SyllableContours(center=None, track="intensity").fit_transform(table)
        np.testing.assert_allclose(levels[0] - levels[1], 20, atol=1)
    windows = sp.SpectrogramWindows().transform(dialogue)
    for row in 0, 1:
        alone = sp.SpectrogramWindows(channel=row).transform(dialogue.drop(columns="channel"))
        np.testing.assert_allclose(windows[row], alone[row], atol=1e-4)


def test_a_track_of_another_channel_is_made_again(dialogue):
    table = sp.SwipePitch().transform(dialogue)
    assert sp.SwipePitch().transform(table)["pitch"][1] is table["pitch"][1]
    swapped = table.assign(channel=[1, 0, 0])
    assert f0(swapped) == f0(sp.SwipePitch().transform(swapped)) == [210, 120, 120]
    contours = sp.SyllableContours(unit="hz", center=None).fit_transform(swapped)
    np.testing.assert_allclose(contours.mean(axis=1), [210, 120, 120], atol=1)
    assert pitch_settings(table).channel is None  # or a model would keep the first row's


def test_syllables_are_found_on_each_channel():
    voices = [sp.datasets.make_utterance(n_syllables=n, random_state=0) for n in (5, 3)]
    samples = np.zeros((max(len(voice.samples) for voice in voices), 2))
    for channel, voice in enumerate(voices):
        samples[: len(voice.samples), channel] = voice.samples
    audio = [(samples, voices[0].sample_rate)] * 2
    found = sp.find_syllables(pd.DataFrame({"audio": audio, "channel": [0, 1]}))
    assert found["channel"].tolist() == [0] * 5 + [1] * 3
    assert set(found["recording"]) == {"0"}


def test_the_report_plays_the_rows_channel(dialogue):
    def sound(rows, channel):
        return Examples(rows, np.zeros((1, 2)), channel, True).one(0, (0, 1))["sound"]

    row = pd.DataFrame({"audio": [str(dialogue["audio"][0])], "start": 0.2, "end": 0.8})
    assert sound(row.assign(channel=1), 0) == sound(row, 1) != sound(row, 0)


@pytest.mark.parametrize("cells", [["radio", "A", "A"], ["BBC", 4, 1], [True] * 3, [0.5, 1, 1]])
def test_a_channel_column_of_something_else_is_left_alone(dialogue, cells):
    with pytest.warns(UserWarning, match="does not choose the recordings' channels"):
        table = sp.SwipePitch(channel=0).transform(dialogue.assign(channel=cells))
    assert table["channel"].tolist() == cells
    with warnings.catch_warnings(action="error"):
        assert f0(table) == [120] * 3


@pytest.mark.parametrize(
    "call", [sp.SwipePitch().transform, sp.SpectrogramWindows().transform, sp.find_syllables]
)
def test_a_channel_that_is_not_there_names_the_column(dialogue, call):
    with pytest.raises(ValueError, match=r"both\.wav.*column 'channel', which counts from 0"):
        call(dialogue.assign(channel=[1, 2, 1]))


def test_scaled_f0_and_hertz_do_not_mix(syllables):
    scaled = syllables.assign(f0_unit="semitone")
    with pytest.raises(ValueError, match="fitted to F0 that was already scaled"):
        templates().fit(scaled).predict(syllables.drop(columns="pitch")[:5])
    with pytest.raises(ValueError, match="fitted to F0 in Hz"):
        sp.label_segments(templates().fit(syllables), scaled)
    with pytest.raises(ValueError, match="cannot be compared"):
        templates().fit(pd.concat([scaled, syllables]))
    described = sp.describe_segments(scaled)
    assert described["f0"].isna().all()
    assert described["level"].notna().any()


@pytest.mark.filterwarnings("ignore:.*already scaled")
@pytest.mark.parametrize("unit", ["hz", "z"])
def test_contours_with_no_times_get_no_duration(tmp_path, unit):
    shapes, source = blobs()[0], tmp_path / "f0.csv"
    values = 100 * 2 ** (shapes / 12) if unit == "hz" else shapes
    pd.DataFrame(values).add_prefix("f0_").to_csv(source, index=False)
    out = tmp_path / "out"
    assert command("templates", source, "--k", 3, "--encoder", "dct", "-o", out) == 0
    assert command("label", out / "model.npz", source, "-o", tmp_path / "new") == 0
    for path in out / "segments.csv", out / "templates.csv", tmp_path / "new" / "segments.csv":
        assert read_csv(path)["duration"].isna().all()
    labelled = read_csv(out / "segments.csv")
    assert labelled["voiced_duration"].isna().all()
    assert labelled["f0"].notna().all() if unit == "hz" else labelled["f0"].isna().all()
    page = (out / "report.html").read_text(encoding="utf-8")
    assert not any(text in page for text in ("voiced for", "0.00 s", "nan "))
    assert ("data:audio" in page) == (unit == "hz")
    assert np.isnan(sp.load_model(out / "model.npz")[1].typical_duration_)


class RowDataset:
    """What a Hugging Face IterableDataset offers."""

    def __init__(self, table):
        self.table, self.column_names = table, list(table)

    def __iter__(self):
        return iter(self.table.to_dict("records"))


class Dataset(RowDataset):
    """What a Hugging Face Dataset offers: it converts itself without decoding its audio."""

    def to_pandas(self):
        with_bytes = {}
        for path in self.table["audio"].unique():
            with open(path, "rb") as file:  # noqa: PTH123
                with_bytes[path] = {"bytes": file.read(), "path": "gone.wav"}
        return self.table.assign(audio=[with_bytes[path] for path in self.table["audio"]])


TABLES = {
    "polars": pl.from_pandas,
    "lazy polars": lambda table: pl.from_pandas(table).lazy(),
    "pyarrow": pa.Table.from_pandas,
    "Dataset": Dataset,
    "IterableDataset": RowDataset,
}


@pytest.fixture(scope="module")
def listed(corpus_folder):
    return sp.read_corpus(corpus_folder, speaker="folder")[["audio", "start", "end", "speaker"]]


@pytest.mark.parametrize("kind", TABLES)
def test_the_tables_of_other_libraries_are_taken(listed, kind):
    model = templates(center="speaker").fit(listed)
    loudness = sp.SyllableContours(track="intensity")
    calls = [
        model.predict,
        lambda X: clone(model).fit_predict(X),
        lambda X: sp.TemplatePipeline(clone(model).steps).fit(X).templates_,
        lambda X: sp.TemplatePipeline(make_pipeline(loudness, clone(model[2])).steps).fit_predict(
            X
        ),
        lambda X: sp.label_segments(model, X)["distance"],
        lambda X: sp.silhouette_scorer(model, X),
        lambda X: sp.describe_segments(X)["level"],
        lambda X: sp.add_speaker_f0(X)["speaker_f0"],
        lambda X: sp.drop_unvoiced(X)["start"],
        lambda X: sp.find_syllables(X)["nucleus"],
        lambda X: sp.compare_cluster_counts(X, [2], n_null=0, n_splits=0)["silhouette"],
        sp.SpectrogramWindows().fit_transform,
    ]
    for call in calls:
        np.testing.assert_allclose(call(TABLES[kind](listed)), call(listed))
    with pytest.raises(ValueError, match="X is a segment table"):
        sp.TemplateClusterer().fit(TABLES[kind](listed))


@pytest.mark.parametrize("make", [pl.DataFrame, pa.table])
def test_samples_inside_an_arrow_table(make):
    samples = np.c_[sawtooth(120), sawtooth(210)].T.tolist()
    table = make({"audio": [{"array": samples, "sampling_rate": 16000}] * 2, "channel": [0, 1]})
    assert f0(table) == [120, 210]


def test_polars_needs_no_pyarrow(listed, monkeypatch):
    def refuse(*arguments, **options):
        raise ModuleNotFoundError("pyarrow")

    table = pl.from_pandas(listed)
    monkeypatch.setattr(pl.DataFrame, "to_pandas", refuse)
    pd.testing.assert_frame_equal(to_pandas(table), listed, check_dtype=False)


@pytest.mark.parametrize("X", [None, "a.wav", ["a.wav"], np.zeros((9, 1)), iter("a"), b"RIFF", {}])
def test_what_is_no_table_is_not_converted(X):
    assert to_pandas(X) is None


LISTS = {
    "column of text": lambda paths: np.array(paths)[:, None],
    "column of objects": lambda paths: np.array(paths, object)[:, None],
    "generator": lambda paths: (path for path in paths),
    "generator of rows": lambda paths: ({"audio": path} for path in paths),
    "polars": pl.Series,
    "pyarrow": pa.array,
}


@pytest.mark.parametrize("kind", LISTS)
def test_any_list_of_recordings_is_taken(tmp_path, kind):
    paths = [str(write_tone(tmp_path / f"{hz}.wav", 0.3, hz)) for hz in (100, 110, 200, 220)]
    model, make = templates(center=None, segments="whole"), LISTS[kind]
    expected = clone(model).fit_predict(paths)
    assert model.fit(make(paths)).predict(make(paths)).tolist() == expected.tolist()
    assert sp.label_segments(model, make(paths))["template"].tolist() == expected.tolist()
    step = sp.SwipePitch().fit(X := make(paths))
    assert len(step.transform(X)) == 4
    assert len(sp.SpectrogramWindows(segments="whole").fit_transform(make(paths))) == 4
    branch = sp.SyllableContours(track="intensity", segments="whole", center=None)
    joined = make_pipeline(make_union(branch, clone(model[:2])), clone(model[2]))
    joined = sp.TemplatePipeline(joined.steps).fit(make(paths))
    assert sp.silhouette_scorer(joined, make(paths)) == sp.silhouette_scorer(joined, paths)


def test_a_used_up_generator_is_warned_of():
    with pytest.warns(UserWarning, match="read only once"):
        assert sp.SwipePitch().transform(iter([])).empty


def test_no_message_prints_a_recording(tmp_path, contours):
    sound = write_tone(tmp_path / "a.wav").read_bytes()
    clusterer = sp.TemplateClusterer(2).fit(contours)
    one = sound, io.BytesIO(sound), {"bytes": sound}, (sawtooth().tolist(), 16000)
    cases = [(sp.SwipePitch().transform, X) for X in one]
    for X in [sound], [{"bytes": sound}], pd.Series([sound]), pd.DataFrame({"audio": [sound]}):
        cases += [(clusterer.predict, X), (lambda X: sp.silhouette_scorer(clusterer, X), X)]
    for call, X in cases:
        with pytest.raises(ValueError, match=r"list|Pipeline") as caught:
            call(X)
        assert len(str(caught.value)) < 200
        assert "RIFF" not in str(caught.value)


@pytest.mark.parametrize("convert", [pd.DataFrame, pl.from_pandas, pa.Table.from_pandas])
def test_a_feature_named_pitch_leaves_a_matrix_a_matrix(convert):
    X, y = blobs()
    named = convert(pd.DataFrame(X, columns=["pitch", *(f"x{i}" for i in range(19))]))
    clusterer = sp.TemplateClusterer(3, random_state=0)
    expected = clone(clusterer).fit_predict(X)
    assert clusterer.fit_predict(named).tolist() == expected.tolist()
    assert sp.silhouette_scorer(clusterer, named) > 0.5
    assert sp.compare_cluster_counts(named, [3], n_null=0)["left_out"][0] == "rows"
    network = sp.OrthogonalAutoencoder(max_steps=2).fit(named, y, nuisance=np.arange(len(y)) % 2)
    assert len(network.transform(named)) == len(X)


def network_codes():
    X, y = blobs()
    options = {"max_steps": 5, "early_stopping": True, "random_state": 0}
    denoising = sp.StackedDenoisingAutoencoder(pretrain_steps=2, noise=0.1, dropout=0.1, **options)
    split = sp.OrthogonalAutoencoder(**options), sp.PaperBaseline(**options)
    codes = [model.fit(X, y, nuisance=np.arange(len(y)) % 2).transform(X) for model in split]
    return np.hstack([denoising.fit_transform(X), *codes])


def test_torchs_default_dtype_changes_nothing():
    import torch

    expected = network_codes()
    torch.set_default_dtype(torch.float64)
    try:
        np.testing.assert_array_equal(network_codes(), expected)
        assert torch.get_default_dtype() == torch.float64
    finally:
        torch.set_default_dtype(torch.float32)


def test_integers_of_32_bits_change_nothing(monkeypatch):
    expected, encode = network_codes(), variables._encode

    def narrow(*arguments):
        classes, codes = encode(*arguments)
        return classes, codes.astype(np.int32)

    monkeypatch.setattr(variables, "_encode", narrow)
    np.testing.assert_array_equal(network_codes(), expected)
    first, second = np.array([[0, 2**16, 0], [0, 0, 2**16 - 1]], np.int32)
    assert pair_numbers(first, second).tolist() == [0, 1, 2]


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_joblibs_multiprocessing_backend(listed, corpus_folder, tmp_path):
    pitch = sp.SwipePitch(n_jobs=2, memory=str(tmp_path))
    calls = [
        lambda: sp.describe_segments(pitch.transform(listed))["f0"],
        lambda: sp.SpectrogramWindows(n_jobs=2).transform(listed),
        lambda: sp.find_syllables(listed, pitch=sp.SwipePitch(n_jobs=2))["nucleus"],
        lambda: sp.read_corpus(corpus_folder, pitch=sp.SwipePitch(n_jobs=2))["start"],
    ]
    with joblib.parallel_config(backend="multiprocessing"):
        found = [call() for call in calls]
    for call, each in zip(calls, found, strict=True):
        np.testing.assert_array_equal(each, call())


def test_a_dataset_keeps_its_transform_and_the_names_of_its_classes(listed):
    class Transformed(Dataset):
        format = MappingProxyType({"type": "custom"})

        def __iter__(self):
            return (row | {"end": row["start"] + 0.05} for row in super().__iter__())

    for kind, length in (Dataset, 0.1), (Transformed, 0.05):
        given = kind(listed[:3].assign(end=listed["start"] + 0.1, mood=[1, 0, -1]))
        given.features = {"mood": SimpleNamespace(names=["calm", "angry"]), "start": object()}
        table = sp.read_corpus(given)
        np.testing.assert_allclose(table["end"] - table["start"], length)
        assert table["mood"].fillna("none").tolist() == ["angry", "calm", "none"]
