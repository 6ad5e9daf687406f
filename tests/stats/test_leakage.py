"""audit_leakage and its scorer, on planted leaks."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import sklearn_prosody as sp
from sklearn_prosody.stats.leakage.audit import _judge, corrected_tests
from sklearn_prosody.stats.leakage.cases import make_cases
from sklearn_prosody.stats.leakage.p_value import count_renamings, shuffled_classes
from sklearn_prosody.stats.leakage.probes import PROBES

SPEAKER = np.repeat(np.arange(40), 12)
SEX = SPEAKER % 2


@pytest.fixture
def noise():
    return np.random.default_rng(0).normal(size=(480, 3))


def audit(Z, nuisance=SEX, level="row", **options):
    found = sp.audit_leakage(Z, nuisance, **{"groups": SPEAKER, "n_splits": 3} | options)
    return found[found["level"] == level].set_index("probe")


def test_a_planted_non_linear_leak_is_caught(noise):
    noise[:, 1] = np.abs(noise[:, 1]) * np.sign(noise[:, 0]) * (2 * SEX - 1)
    found = audit(noise)
    assert found["verdict"].eq("leak").to_dict() == {"linear": False, "mlp": True, "trees": True}
    assert found["balanced_accuracy"].tolist() == pytest.approx([0.5, 0.97, 0.97], abs=0.08)


@pytest.mark.filterwarnings("ignore:Each class of who is one group")
def test_knowing_the_speaker_is_no_leak_if_speakers_are_held_out(noise):
    Z = np.random.default_rng(1).normal(size=(40, 3))[SPEAKER] + 0.02 * noise
    assert not audit(Z)["verdict"].eq("leak").any()
    assert audit(Z, groups=None).loc["trees", "balanced_accuracy"] > 0.95
    as_nuisance = audit(
        Z, pd.DataFrame({"sex": SEX, "who": SPEAKER.astype(str)}), probes=["linear"]
    )
    assert as_nuisance[["nuisance", "chance", "verdict"]].to_numpy().tolist() == [
        ["sex", 0.5, "none found"],
        ["who", 0.025, "leak"],
    ]


def test_pooling_a_speakers_rows_lays_a_faint_leak_bare(noise):
    Z = noise[:, :1] + 0.5 * SEX[:, None]
    rows, speakers = (
        audit(Z, level=level, probes=["linear"]).iloc[0] for level in ("row", "group")
    )
    assert rows["balanced_accuracy"] < 0.63
    assert speakers["auc"] > 0.8
    assert speakers["n"] == 40


def test_the_floor_is_what_the_target_alone_reveals(noise):
    y = np.where(np.arange(480) % 4 == 0, 1 - SEX, SEX)
    found = audit(5 * y[:, None] + noise, y=y, probes=["linear"]).iloc[0]
    assert found["floor"] == pytest.approx(0.75)
    assert found["low"] > found["chance"]
    assert found["verdict"] != "leak"


def test_a_rare_class_missing_values_and_nan_rows(noise):
    rare = pd.Series(np.where(SPEAKER < 4, "F", "M")).mask(np.arange(480) % 7 == 0)
    Z = noise[:, :1] + 2 * (SPEAKER < 4)[:, None]
    Z[1] = np.nan
    found = audit(Z, rare, probes=["linear"]).iloc[0]
    assert found["n"] == rare.notna().sum() - 1
    assert found["balanced_accuracy"] == pytest.approx(0.84, abs=0.1)  # the best possible, Φ(1)
    assert found["low"] < found["balanced_accuracy"] < found["high"]


def voices(speaker, seed, n_features=4):
    random = np.random.default_rng(seed)
    offsets = random.normal(size=(speaker.max() + 1, n_features))
    return offsets[speaker] + random.normal(size=(len(speaker), n_features))


def least_p(Z, nuisance, groups, y=None):
    tests = corrected_tests(make_cases(Z, nuisance, y, groups), PROBES, np.random.RandomState(0))
    return min(p for test in tests for p in test.by_probe.values())


def test_of_all_ways_to_halve_eight_clean_speakers_one_is_called_a_leak():
    """That is what an exact test does, whatever the features."""
    speaker = SPEAKER[:96]
    Z = voices(speaker, 0)
    halves = [np.isin(speaker, [0, *others]) for others in combinations(range(1, 8), 3)]
    assert sum(least_p(Z, half, speaker) < 0.05 for half in halves) == 1


@pytest.mark.parametrize("kind", ["few rows", "sessions", "target"])
def test_false_alarms_are_rare_where_speakers_are_not_alike(kind):
    n_alarms = 0
    for seed in range(40):
        speaker = np.arange(12).repeat([2, 30, 30] * 4 if kind == "few rows" else 12)
        Z, nuisance, y = voices(speaker, seed), speaker % 3 == 0, None
        if kind == "sessions":
            nuisance = np.arange(144) % 2
            Z += voices(2 * speaker + nuisance, seed + 100)
        elif kind == "target":
            y = nuisance ^ (np.random.default_rng(seed).random(144) < 0.2)
            Z += 5 * y[:, None]
        n_alarms += least_p(Z, nuisance, speaker, y) < 0.05
    assert n_alarms <= 3


def test_leaks_in_spread_within_speakers_among_many_classes_and_beyond_the_target(noise):
    Z, session = voices(SPEAKER, 1, 3), np.arange(480) % 2
    y = SEX ^ (np.arange(480) % 4 == 0)
    assert least_p(Z + 2 * noise * SEX[:, None], SEX, SPEAKER) < 0.01
    assert least_p(5 * Z + 4 * session[:, None], session, SPEAKER) < 0.01
    assert least_p(Z + (SPEAKER % 10)[:, None], SPEAKER % 10, SPEAKER) < 0.01
    assert least_p(Z, SPEAKER.astype(str), np.arange(480) // 4) < 0.01
    assert least_p(noise + (20 * y + SEX)[:, None], SEX, SPEAKER, y) < 0.01


@pytest.mark.parametrize(("n_speakers", "p"), [(4, 2 / 6), (6, 2 / 20)])
def test_too_few_speakers_are_inconclusive_however_plain_the_leak(noise, n_speakers, p):
    rows = n_speakers > SPEAKER
    with pytest.warns(UserWarning, match=f"with {n_speakers} groups.*four speakers each"):
        found = audit(noise[rows] + 9 * SEX[rows, None], SEX[rows], groups=SPEAKER[rows])
    assert found["balanced_accuracy"].min() > 0.9
    assert set(found["verdict"]) == {"inconclusive"}
    assert found.loc["linear", "p"] == pytest.approx(p)


def test_eight_speakers_settle_one_nuisance_but_not_two(noise):
    Z, options = noise[:96] + 9 * SEX[:96, None], {"groups": SPEAKER[:96], "probes": "linear"}
    found = audit(Z, SEX[:96], **options).iloc[0]
    assert (found["verdict"], found["p"]) == ("leak", 2 / 70)
    assert audit(noise[:96], SEX[:96], **options).iloc[0]["verdict"] == "none found"
    both = pd.DataFrame({"sex": SEX, "site": SPEAKER // 2 % 2})[:96]
    with pytest.warns(UserWarning, match="correction for 2 nuisances"):
        assert set(audit(Z, both, **options)["verdict"]) == {"inconclusive"}


@pytest.mark.parametrize("y", [SEX, 2 * SEX + np.arange(480) % 2])
def test_a_target_that_settles_the_nuisance_is_inconclusive(noise, y):
    with pytest.warns(UserWarning, match="y all but settles"):
        found = audit(noise + 5 * SEX[:, None], y=y, probes="linear")
    assert found["verdict"].tolist() == ["inconclusive"]


AGE = np.random.default_rng(5).uniform(6, 60, 40)[SPEAKER]


@pytest.mark.parametrize("shape", ["straight", "U-shaped"])
def test_a_number_is_audited_beside_classes(noise, shape):
    noise[:, 0] += (AGE if shape == "straight" else 2 * abs(AGE - 33)) / 5
    found = audit(noise, pd.DataFrame({"age": AGE, "sex": SEX}), probes="mlp").set_index("nuisance")
    assert found["verdict"].to_dict() == {"age": "leak", "sex": "none found"}
    assert found["chance"].tolist() == pytest.approx([1 / 3, 1 / 2])
    assert np.isnan(found.loc["sex", "r"])
    assert (found.loc["age", "r"] > 0.8) == (shape == "straight")


def test_training_speakers_numbers_are_cut_where_the_audited_ones_are(noise):
    Z, new = noise + AGE[:, None] / 5, SPEAKER < 12
    train = Z[~new], AGE[~new].round()
    found = audit(Z[new], AGE[new], groups=SPEAKER[new], train=train, probes="linear").iloc[0]
    assert found["verdict"] == "leak"
    assert found["balanced_accuracy"] > 0.75


@pytest.mark.parametrize("kind", ["of the speaker", "of the row", "beside a score"])
def test_false_alarms_are_rare_for_a_number(kind):
    n_alarms, speaker = 0, np.arange(24).repeat(6)
    for seed in range(40):
        random, Z, y = np.random.default_rng(seed), voices(speaker, seed + 100), None
        number = random.exponential(size=24)[speaker] + (kind == "of the row") * random.random(144)
        if kind == "beside a score":
            y = number + random.normal(size=144)
            Z += 10 * y[:, None]
        n_alarms += least_p(Z, number, speaker, y) < 0.05
    assert n_alarms <= 3


def test_how_each_speakers_scores_vary_is_no_leak():
    speaker, lowest = np.arange(100).repeat(20), []
    for seed in range(6):
        random = np.random.default_rng(seed)
        age = random.exponential(size=100)[speaker]
        y = age + random.normal(size=2000)  # the oldest speakers have only high scores
        lowest.append(least_p(voices(speaker, seed + 100) + 5 * y[:, None], age, speaker, y))
    assert np.sum(np.array(lowest) < 0.05) <= 1


def test_a_leak_is_found_beyond_a_score(noise):
    y = AGE / 20 + noise[:, 2]
    assert least_p(noise[:, :2] + (10 * y + AGE / 10)[:, None], AGE, SPEAKER, y) < 0.01


def test_the_scorer_takes_a_number(noise):
    table = pd.DataFrame({"a": noise[:, 0], "b": AGE, "age": AGE, "speaker": SPEAKER})
    scorer = sp.make_leakage_scorer("age", probes=["linear"])
    models = (make_column_transformer(("passthrough", [name])).fit(table) for name in "ab")
    assert [scorer(model, table) for model in models] == pytest.approx([-1 / 3, -1], abs=0.1)


def test_constant_features_leak_nothing():
    assert least_p(np.full((480, 2), 0.1), SEX, SPEAKER, np.arange(480) % 3) == 1


def test_shuffles_keep_to_groups_and_strata():
    random, alike = np.random.RandomState(0), np.zeros(8, int)
    classes, cells = np.arange(8) % 2, np.arange(8)
    crossed = shuffled_classes(classes, cells // 2, alike, 999, random)
    assert (len(crossed), count_renamings(crossed)) == (2**4, 2)
    assert (crossed[:, ::2] != crossed[:, 1::2]).all()
    layered = shuffled_classes(classes, cells, cells // 4, 999, random)
    assert len(layered) == 6 * 6
    assert (layered[:, :4].sum(axis=1) == 2).all()


def test_training_speakers_teach_the_probes_what_a_few_cannot():
    speaker = np.arange(408).repeat(3)
    Z, sex, new = voices(speaker, 0, 100), np.array(["F", "M"])[speaker % 2], speaker < 8
    Z += 0.5 * (sex == "F")[:, None]
    options = {"groups": speaker[new], "probes": "linear"}
    alone = audit(Z[new], sex[new], **options).iloc[0]
    taught = audit(Z[new], sex[new], train=(Z[~new], sex[~new]), **options).iloc[0]
    assert taught["balanced_accuracy"] > max(0.85, alone["balanced_accuracy"] + 0.1)
    assert (taught["verdict"], taught["n"]) == ("leak", 24)


def test_a_train_that_does_not_fit(noise):
    with pytest.raises(ValueError, match="must be a pair"):
        audit(noise, train=noise)
    with pytest.raises(ValueError, match="have 2 columns, and Z has 3"):
        audit(noise, train=(noise[:, :2], SEX))
    with pytest.raises(ValueError, match="no column 'site'"):
        audit(
            noise,
            pd.DataFrame({"sex": SEX, "site": SEX}),
            train=(noise, pd.DataFrame({"sex": SEX})),
        )
    with pytest.warns(UserWarning, match="spelled alike"):
        audit(noise, train=(noise, SEX + 2), probes="linear")


def test_auc_is_scikit_learns(noise):
    score = noise[:, 0] + SEX
    found = _judge(np.c_[-score, score], SEX, SPEAKER, np.random.RandomState(0))
    assert found["auc"] == pytest.approx(roc_auc_score(SEX, score))


@pytest.mark.parametrize(
    ("nuisance", "message"),
    [
        (SPEAKER == 0, "one group alone"),
        (0 * SEX, "1 distinct value"),
        (["unknown", *SPEAKER[1:] * 1.0], "both numbers and text, such as 'unknown'"),
        (SPEAKER, r"40 distinct whole numbers.*astype\(float\).*astype\(str\)"),
        (np.where(SEX, np.inf, 0.5), "infinity"),
        (SEX[1:], "one per row"),
        ("sex", "column itself"),
    ],
)
def test_errors(noise, nuisance, message):
    with pytest.raises(ValueError, match=message):
        audit(noise, nuisance)


def take(X, column=0):
    return np.asarray(X)[:, [column]]


def test_the_scorer_reads_a_table_or_asks_for_routing(noise):
    y = np.arange(480) // 2 % 2
    X = np.c_[y, SEX] + 0.1 * noise[:, :2]
    scorer = sp.make_leakage_scorer("sex", probes=["linear"])
    table = pd.DataFrame(X, columns=["a", "b"]).assign(sex=SEX, speaker=SPEAKER)
    on_table = make_pipeline(make_column_transformer(("passthrough", ["b"])), LogisticRegression())
    assert scorer(on_table.fit(table, y), table) == -1

    pipe = make_pipeline(FunctionTransformer(take), LogisticRegression())
    grid = {"functiontransformer__kw_args": [{"column": 0}, {"column": 1}]}
    search = GridSearchCV(
        pipe,
        grid,
        scoring={"accuracy": "accuracy", "leak": scorer},
        refit="leak",
        cv=KFold(2),
        error_score="raise",
    )
    with pytest.raises(ValueError, match="enable_metadata_routing"):
        search.fit(X, y)
    with config_context(enable_metadata_routing=True):
        scores = search.fit(X, y, nuisance=table[["speaker", "sex"]]).cv_results_["mean_test_leak"]
    assert scores == pytest.approx([-0.5, -1], abs=0.08)


def test_a_speaker_nuisance_is_judged_on_other_recordings():
    """Here the features tell the recording, and nothing of who speaks in a new one."""
    random, recording = np.random.default_rng(0), np.arange(40).repeat(8)
    table = pd.DataFrame(np.eye(40)[recording] + random.normal(0, 0.01, (320, 40))).add_prefix("z")
    table = table.assign(audio=recording.astype(str), speaker=recording % 2)
    model = make_column_transformer(("passthrough", [f"z{i}" for i in range(40)])).fit(table)
    scorer = sp.make_leakage_scorer("speaker", probes=["linear"])
    assert scorer(model, table) > -0.7
    with pytest.warns(UserWarning, match="one class of speaker"):
        assert scorer(model, table[table["speaker"] == 0]) == -1


@pytest.mark.parametrize("blank", [-1, None, np.nan, ""])
def test_accuracy_leaves_out_unlabelled_rows(blank):
    model = LogisticRegression().fit([[0], [1]], ["a", "b"])
    X, y = [[0], [1], [1], [0], [1]], ["a", "b", "a", blank, blank]
    assert sp.accuracy_scorer(model, X, y) == 2 / 3
    assert sp.accuracy_scorer(model, X, y, [1, 1, 6, 9, 9]) == 0.25
    with pytest.warns(UserWarning, match="spelled alike"):
        assert sp.accuracy_scorer(model, X[:2], ["A", "B"]) == 0
