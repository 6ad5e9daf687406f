"""A target or a nuisance that is a number."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.metrics import r2_score
from sklearn.model_selection import cross_val_score
from sklearn.svm import SVC, SVR

import sklearn_prosody as sp
from sklearn_prosody.plotting import plot_codes

QUICK = {"hidden_layer_sizes": (32,), "max_steps": 300, "learning_rate": 0.01, "random_state": 0}


def learners(seed):
    """A score, an age and a sex, mixed into 20 features. Age also acts along a curve."""
    random = np.random.default_rng(seed)
    (score, age), sex = random.normal(size=(2, 600)), random.integers(2, size=600)
    mixing = np.random.default_rng(0).normal(size=(4, 20))
    X = np.c_[score, age, age**2 / 2, 2 * sex] @ mixing + random.normal(0, 0.5, (600, 20))
    return X, 500 + 40 * score, pd.DataFrame({"age": 40 + 10 * age, "sex": np.array([*"FM"])[sex]})


X, SCORE, PEOPLE = learners(1)
NEW_X, NEW_SCORE, NEW_PEOPLE = learners(2)


def age_read(Z):
    return cross_val_score(SVR(), Z, NEW_PEOPLE["age"] / 10).mean()


def test_a_score_is_kept_while_a_number_and_a_class_go():
    model = sp.OrthogonalAutoencoderRegressor(**QUICK).fit(X, SCORE, nuisance=PEOPLE)
    assert model.score(NEW_X, NEW_SCORE) > 0.93
    assert age_read(NEW_X) > 0.9
    assert age_read(Z := model.transform(NEW_X)) < 0.1
    assert cross_val_score(SVC(), Z, NEW_PEOPLE["sex"]).mean() < 0.6
    assert np.mean(((model.reconstruct(NEW_X) - NEW_X) / NEW_X.std(axis=0)) ** 2) < 0.4


def test_the_classifier_removes_a_number():
    model = sp.OrthogonalAutoencoder(**QUICK).fit(X, SCORE > 500, nuisance=PEOPLE["age"])
    assert model.score(NEW_X, NEW_SCORE > 500) > 0.9
    assert age_read(model.transform(NEW_X)) < 0.1


def test_most_scores_and_some_ages_may_be_missing():
    few = np.where(np.arange(600) % 20, np.nan, SCORE)
    age = PEOPLE["age"].mask(np.arange(600) % 7 == 0)
    model = sp.OrthogonalAutoencoderRegressor(**QUICK).fit(X, few, nuisance=age)
    linear = LinearRegression().fit(X[::20], SCORE[::20])
    assert model.score(NEW_X, NEW_SCORE) > linear.score(NEW_X, NEW_SCORE)
    assert model.score(X, few) == pytest.approx(r2_score(SCORE[::20], model.predict(X[::20])))


def test_the_units_of_the_score_and_of_the_age_change_nothing():
    model = sp.OrthogonalAutoencoderRegressor(**QUICK | {"max_steps": 20})
    usual = model.fit(X, SCORE, nuisance=PEOPLE["age"]).predict(NEW_X)
    other = model.fit(X, SCORE / 100 - 9, nuisance=12 * PEOPLE["age"]).predict(NEW_X)
    np.testing.assert_allclose(other, usual / 100 - 9, atol=1e-3)


@pytest.mark.parametrize("make", [sp.OrthogonalAutoencoder, sp.OrthogonalAutoencoderRegressor])
def test_many_whole_numbers_must_be_told_to_be_a_number_or_classes(make):
    years, model = PEOPLE["age"].astype(int), make(**QUICK | {"max_steps": 5})
    with pytest.raises(ValueError, match=r"'age' has \d+ distinct.*astype\(float\).*astype\(str\)"):
        model.fit(X, SCORE > 500, nuisance=years)
    for kind, count in (float, 4), (str, years.nunique()):
        model.fit(X, SCORE > 500, nuisance=years.astype(kind))
        assert len(model.nuisance_classes_["age"]) == count


def test_each_model_refuses_the_others_target():
    with pytest.raises(ValueError, match="OrthogonalAutoencoderRegressor takes"):
        sp.OrthogonalAutoencoder().fit(X, SCORE, nuisance=PEOPLE)
    with pytest.raises(ValueError, match=r"y must be finite numbers, and it has '[FM]'"):
        sp.OrthogonalAutoencoderRegressor().fit(X, PEOPLE["sex"], nuisance=PEOPLE["age"])


def test_its_codes_can_be_drawn():
    model = sp.OrthogonalAutoencoderRegressor(**QUICK | {"max_steps": 5})
    dots = plot_codes(model.fit(X, SCORE, nuisance=PEOPLE), X).collections[0].get_offsets()
    np.testing.assert_allclose(dots, model.transform(X)[:, :2])


def test_unlabelled_rows_get_no_guessed_score_unless_asked():
    few = np.where(np.arange(len(X)) < 60, SCORE, np.nan)
    model = sp.OrthogonalAutoencoderRegressor(**QUICK).fit(X, few, nuisance=PEOPLE)
    assert model.teacher_ is None
    assert model.score(NEW_X, NEW_SCORE) > 0.8
    assert model.set_params(teacher="labels").fit(X, few, nuisance=PEOPLE).teacher_ == "labels"
    with pytest.raises(ValueError, match="regressor has no accuracy"):
        sp.accuracy_scorer(model, X, few)
