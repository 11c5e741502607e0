"""The averages and the bias baseline, against sums by hand."""

import numpy as np
import pytest

from tests.support.cases import fit, history, indexes, table

DATA = table([[5, 3, None], [4, None, None], [3, 1, None]])


@pytest.mark.parametrize(
    ("name", "expected"),
    [("global-average", [3.2, 3.2, 3.2]), ("user-average", [2.5, 2.5, 2.5]), ("item-average", [4, 2, 3.2])],
)
def test_averages(name, expected):
    profile = fit(name, DATA).model.fold_in(history({0: 4, 1: 1}))
    assert profile.predict(indexes(0, 1, 2)) == pytest.approx(expected)


def test_a_user_without_ratings_has_the_global_average():
    assert fit("user-average", DATA).model.fold_in(history({0: np.nan})).predict(indexes(1)) == pytest.approx(3.2)


def test_baseline_is_the_ridge_regression_on_users_and_items():
    design = np.hstack([np.eye(3)[DATA.users], np.eye(3)[DATA.items]])
    penalties = np.diag([2, 2, 2, 3, 3, 3])
    biases = np.linalg.solve(design.T @ design + penalties, design.T @ (DATA.ratings - 3.2))
    user_biases, item_biases = np.split(biases, 2)
    model = fit("baseline", DATA, user_regularisation=2, item_regularisation=3).model
    ratings = model.fold_in(DATA.history(2)).predict(indexes(0, 1, 2))
    assert ratings == pytest.approx(3.2 + user_biases[2] + item_biases, 1e-4)
