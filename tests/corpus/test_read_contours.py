import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.decomposition import PCA

import sklearn_prosody as sp

EXPECTED = [[100, 110, 120, 130, 140], [200, 190, 180, 170, 160]]


def read(tmp_path, text, **options):
    (tmp_path / "f0.csv").write_text(text)
    return sp.read_contours(tmp_path / "f0.csv", **options)


def contours(table, **options):
    return sp.SyllableContours(5, "hz", None, **options).fit_transform(table)


def long(header, line):
    rows = [
        line.format(
            name=name,
            i=i,
            n=i + 1,
            s=i / 20,
            ms=i * 50,
            at=start + i / 20,
            start=start,
            end=start + 0.2,
            f0=f0,
        )
        for name, start, values in zip(("03", "3"), (1, 2), EXPECTED, strict=True)
        for i, f0 in enumerate(values)
    ]
    return "\n".join([header, *rows])


@pytest.mark.parametrize(
    "text",
    [
        long("filename,time,f0", "{name},{s},{f0}"),
        long("ID\tTime \tPitch", "{name}\t{ms}\t{f0}"),
        long("token;point;F0", "{name};{n};{f0},0"),
        long("file,start,end,time,f0", "a,{start},{end},{at},{f0}"),
        long("file,start,end,step,stepnumber,f0", "a,{start},{end},{s},{n},{f0}"),
        long("file,start,end,time,f0", "a,{start}000,{start}200,{ms},{f0}"),
        long("My study\n\nfilename,time,f0,f1,f2,f3,f4", "{name},{s},{f0},1,2,3,4"),
        "id,f0_1,f0_2,f0_3,f0_4,f0_5\na,100,110,120,130,140\nb,200,190,180,170,160",
        "id,0,25,50,75,100\na,100,110,120,130,140\nb,200,190,180,170,160",
        "t1,t2,t3,t4,t5,start,end\n100,110,120,130,140,1,1.2\n200,190,180,170,160,2,2.2",
        "pitch10,pitch2,pitch4,pitch6,pitch8,db1,db2,db3,db4\n140,100,110,120,130,1,2,3,4\n160,200,190,180,170,1,2,3,4",
    ],
)
def test_long_and_wide_forms(tmp_path, text):
    np.testing.assert_allclose(contours(read(tmp_path, text)), EXPECTED, atol=1e-3)


def test_a_word_that_comes_twice_is_two_contours(tmp_path):
    rows = [f"a,{word},{i / 10},100" for i, word in enumerate(["ma"] * 3 + ["ba"] * 3 + ["ma"] * 3)]
    table = read(tmp_path, "\n".join(["filename,word,time,f0", *rows]))
    assert table[["word", "start"]].to_numpy().tolist() == [["ma", 0], ["ba", 0.3], ["ma", 0.6]]


def test_semitones_by_their_name_and_time_in_per_cent(tmp_path):
    table = read(tmp_path, "time,f0_st\n0,85\n50,88\n100,91")
    np.testing.assert_allclose(sp.SyllableContours(3).fit_transform(table), [[-3, 0, 3]], atol=1e-6)
    assert table["end"][0] == 1


def test_rows_in_any_order_and_constant_columns_kept(tmp_path):
    header, *rows = long("speaker,time,f0,sex,frame_db", "{name},{s},{f0},F,{n}").split("\n")
    table = read(tmp_path, "\n".join([header, *rows[4::-1], *rows[5:]]))
    np.testing.assert_allclose(contours(table), EXPECTED)
    assert table[["speaker", "sex"]].to_numpy().tolist() == [["03", "F"], ["3", "F"]]
    assert "frame_db" not in table


@pytest.mark.parametrize("missing", ["", "0", "NA", "--undefined--", "-1", "nan"])
def test_no_pitch(tmp_path, missing):
    table = read(tmp_path, long("id,time,f0", "{name},{s},{f0}").replace(",120", f",{missing}"))
    assert np.isnan(table["pitch"][0].f0).tolist() == [False, False, True, False, False]
    np.testing.assert_allclose(contours(table, gaps="bridge"), EXPECTED)


def test_scaled_values_come_back_as_they_were(tmp_path):
    with pytest.warns(UserWarning, match="already scaled"):
        table = read(tmp_path, "f0_1,f0_2,f0_3,f0_4\n-1.5,0,0.5,2")
    np.testing.assert_allclose(
        sp.SyllableContours(4, center=None).fit_transform(table), [[-1.5, 0, 0.5, 2]], atol=1e-5
    )


def test_named_columns_speakers_and_metadata(tmp_path):
    text = long("filename,word,when,mine", "s{name}_x,w,{s},{f0}")
    facts = pd.DataFrame({"speaker": ["03", "3"], "age": [20, 30]})
    table = read(
        tmp_path, text, f0="mine", time="when", by=["filename"], speaker=r"s(\d+)", metadata=facts
    )
    np.testing.assert_allclose(contours(table), EXPECTED)
    assert table["age"].tolist() == [20, 30]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (long("who,time,f0", "{name},{s},{f0}"), "rows 2 and 7 .* by="),
        (long("id,time,f0", "{name},{n},{f0}"), "points or ms"),
        (long("id,when,f0", "{name},{s},{f0}"), "no column of times"),
        (long("id,time,f0", "{name},{s},{f0} Hz"), "row 2: f0 is '100 Hz'"),
        (long("id,start,end,time,f0", "{name},{start},{end},0.{n},{f0}"), "do not lie between"),
        (long("id,time,f0", "{name},{s},0"), "holds no pitch"),
        ("time,f0_st\n0,0\n0.1,10\n0.2,11\n0.3,0", "0 may be a value"),
        ("db1,db2,db3,db4\n60,61,62,63", "no column 'f0'"),
        ("t1,t2,t3,t4,x1,x2,x3,x4\n" + ",".join("7" * 8), "more than one series"),
        ("id,time\n1,2", "no column 'f0'"),
        (long("id,time,f0", "{name}_{i},{s},{f0}"), "row 2, is a contour of one"),
        ("t1,t2,t3,t4\n" + "90,91,92,93\n" * 2 + "180,182,184,186", "row 4, is the total"),
    ],
)
def test_ambiguous_tables(tmp_path, text, message):
    with pytest.raises(ValueError, match=message):
        read(tmp_path, text)


@pytest.mark.filterwarnings("ignore:.*already scaled")
@pytest.mark.parametrize(
    ("name", "n_rows"),
    [
        ("pmy_scripted_noun_phrases", 2278),
        ("pmy_spontaneous_phrases", 321),
        ("zag_scripted_tone_syllables", 212),
    ],
)
def test_kalands_tables(data, name, n_rows):
    path = data / "kaland_contours" / f"{name}.csv"
    raw = pd.read_csv(path, encoding="utf-16" if name.startswith("zag") else "utf-8")
    step = sp.SyllableContours(20, "semitone" if "spontaneous" in name else "hz", None)
    found = step.fit_transform(sp.read_contours(path))
    assert len(found) == n_rows
    np.testing.assert_allclose(found.ravel(), raw["f0"], atol=1e-6)


def test_gubians_functional_pca(data):
    folder = data / "gubian_diphthong_hiatus"
    table = sp.read_contours(folder / "contours.csv").merge(pd.read_csv(folder / "DH_data_FDA.csv"))
    table = table.assign(start=0.0, l_end=table["ldur"] / 1000)
    scores = PCA(2).fit_transform(sp.SyllableContours(landmarks="l_end").fit_transform(table))
    correlations = np.abs(np.corrcoef(scores.T, table[["f0_s1", "f0_s2"]].T).diagonal(2))
    print(correlations)
    assert (correlations >= [0.98, 0.92]).all()


def frames(header, line, kept):
    rows = [line.format(name=n, i=i, n=i + 1, s=i / 100, ms=i * 10) for n in kept for i in kept[n]]
    return "\n".join([header, *rows])


@pytest.mark.parametrize(
    ("header", "line"),
    [
        ("id,time,f0", "{name},{s},200"),
        ("id,time,f0", "{name},{ms},200"),
        ("id,point,f0", "{name},{n},200"),
        ("id,start,end,time,f0", "{name},1,1.2,{s},200"),
    ],
)
def test_rows_left_out_are_unvoiced(tmp_path, header, line):
    kept = {"a": [*range(5), *range(11, 20)], "b": [0, 1, 3, *range(5, 20)], "c": [0, 19]}
    kept |= {name: range(20) for name in "def"}
    for track, voiced in zip(
        read(tmp_path, frames(header, line, kept))["pitch"], kept.values(), strict=True
    ):
        assert np.flatnonzero(np.isfinite(track.f0)).tolist() == list(voiced)
        np.testing.assert_allclose(np.diff(track.times), track.hop)


@pytest.mark.parametrize(("clock", "cell"), [("time", "{s}"), ("point", "{n}")])
def test_rows_left_out_at_the_ends_are_unvoiced(tmp_path, clock, cell):
    kept = {"a": range(5, 15), "b": range(20), "c": range(20)}
    table = read(tmp_path, frames(f"id,start,end,{clock},f0", f"{{name}},0,0.2,{cell},200", kept))
    assert np.flatnonzero(np.isfinite(table["pitch"][0].f0)).tolist() == list(kept["a"])
    assert len(table["pitch"][0].f0) >= 20


def test_uneven_targets_have_no_holes(tmp_path):
    table = read(tmp_path, "time,f0\n0,200\n0.04,220\n0.21,180\n0.3,190\n0.62,150")
    assert np.isfinite(table["pitch"][0].f0).all()


def wide(bounds, header="start,end"):
    return "\n".join([f"{header},t1,t2,t3,t4", *(f"{b},200,210,220,230" for b in bounds)])


@pytest.mark.filterwarnings("ignore:.*may be seconds or milliseconds")
@pytest.mark.parametrize(
    ("text", "durations"),
    [
        (wide(["0,45"]), [45]),
        (wide(["1,1.2", "2,47"]), [0.2, 45]),
        (wide(["1000,1200", "2000,2300"]), [0.2, 0.3]),
        (wide(["0,45"], "start_ms,end_ms"), [0.045]),
        (wide(["0,300"], "Start (s),End (s)"), [300]),
        (wide(["0,300"]).replace("t4\n", "t4\nms,ms,Hz,Hz,Hz,Hz\n"), [0.3]),
        ("start,end,time,f0\n" + "\n".join(f"0,45,{i / 2},200" for i in range(90)), [45]),
    ],
    ids=range(7),
)
def test_the_unit_of_start_and_end(tmp_path, text, durations):
    table = read(tmp_path, text)
    np.testing.assert_allclose(table["end"] - table["start"], durations)
    assert set(table["origin"]) == {"table"}


def test_doubtful_bounds_are_never_guessed_in_silence(tmp_path):
    with pytest.warns(UserWarning, match="lasts 45.* taken as seconds"):
        read(tmp_path, wide(["0,45"]))
    with pytest.raises(ValueError, match="'start_ms' and 'end_ms'"):
        read(tmp_path, wide(["0,300"]))
    assert read(tmp_path, wide(["0,300"]), time_unit="s")["end"][0] == 300
    with pytest.warns(UserWarning, match="steps of 15.* taken as ms"):
        read(tmp_path, "time,f0\n0,200\n15,210\n30,220")
    assert read(tmp_path, "time_s,f0\n0,200\n15,210\n30,220")["end"][0] == pytest.approx(30)


@pytest.mark.parametrize("text", [wide(["a"], "id"), long("id,point,f0", "{name},{n},{f0}")])
def test_a_table_with_no_times_is_marked(tmp_path, text):
    assert read(tmp_path, text)[["start", "end", "origin"]].iloc[0].tolist() == [0, 1, "untimed"]


def test_semitones_from_one_hertz_or_a_low_voice(tmp_path):
    text = "time,f0\n0,80\n0.1,88\n0.2,95"
    with pytest.raises(ValueError, match=r"'f0_hz' or 'f0_st'.* unit='hz'"):
        read(tmp_path, text)
    for table in (
        read(tmp_path, text, unit="hz"),
        read(tmp_path, text.replace("f0", "f0_hz")),
        read(tmp_path, text.replace("f0", "f0\ns,Hz")),
        read(tmp_path, "f0_hz_1,f0_hz_2,f0_hz_3,f0_hz_4\n80,85,90,95"),
        read(tmp_path, text + "\n0.3,125"),
    ):
        assert (table["f0_unit"][0], table["pitch"][0].f0[0]) == ("hz", 80)
    assert read(tmp_path, text.replace("f0", "f0\ns,st"))["f0_unit"][0] == "semitone"


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("Total,,,1,1500", "row 12, is a contour of one"),
        ("3,2,2.2,,150", "row 12, has no time"),
        ("3,2,2.2,1e308,150", "row 12. (time is '1e.308'|has no time)"),
        ("3,2,2.2,0.2,150", "row 12, repeats a time"),
        ("3,2,2.2,7,150", "row 12, has a time outside"),
        ("3,2,2.2,0,21,150", "row 12, has more cells"),
        ("x,3,,0,150\nx,3,,0.1,150", "row 12, begins a contour with no start, or no end"),
        ("x,3,4,0,150\nx,3,4,0.1,150\nx,3,4,0,170\nx,3,4,0.1,170", "row 12, begins two contours"),
    ],
)
def test_a_bad_row_of_a_long_table_costs_only_itself(tmp_path, row, message):
    text = long("id,start,end,time,f0", "{name},{start},{end},{s},{f0}")
    with pytest.warns(UserWarning, match=message):
        table = read(tmp_path, f"{text}\n{row}")
    np.testing.assert_allclose(contours(table), EXPECTED, atol=1e-3)


def test_a_bad_cell_costs_only_itself(tmp_path):
    text = long("id,tone,time,f0", "{name},H,{s},{f0}")
    with pytest.warns(UserWarning, match="row 4: f0 is '#DIV/0!'"):
        table = read(tmp_path, text.replace(",120", ",#DIV/0!"))
    assert np.isnan(table["pitch"][0].f0).tolist() == [False, False, True, False, False]
    with pytest.warns(UserWarning, match="row 2: tone differs"):
        assert read(tmp_path, text.replace("H", "", 1))["tone"].tolist() == ["H", "H"]
    with pytest.warns(UserWarning, match="row 3, begins a contour with no start"):
        assert read(tmp_path, wide(["0,1", "2,1", "3,4"]))["start"].tolist() == [0, 3]
    with pytest.warns(UserWarning, match="row 4, is the total"):
        assert len(read(tmp_path, wide("ab", "id") + "\nTotal,400,420,440,460")) == 2


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pa.table])
def test_tables_in_memory(make):
    ids, f0 = ["03"] * 5 + ["3"] * 5, np.ravel(EXPECTED)
    table = sp.read_contours(make({"ID": ids, "Time": np.tile(np.arange(5) / 20, 2), "F0": f0}))
    np.testing.assert_allclose(contours(table), EXPECTED)
    assert table["id"].tolist() == ["03", "3"]
    table = sp.read_contours(make({f"f0_{i}": v for i, v in enumerate(np.transpose(EXPECTED))}))
    np.testing.assert_allclose(contours(table), EXPECTED, atol=1e-3)


def test_a_named_encoding(tmp_path):
    (tmp_path / "f0.csv").write_bytes(wide(["声调"], "label").encode("gbk"))
    assert sp.read_contours(tmp_path / "f0.csv", encoding="gbk")["label"][0] == "声调"
    with pytest.warns(UserWarning, match="name the encoding"):
        sp.read_contours(tmp_path / "f0.csv")
