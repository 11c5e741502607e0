from dataclasses import replace

import numpy as np
import pytest

from cascade_errors import MethodError
from evaluation.experiments import design, experiment
from evaluation.experiments.splits import KINDS, Split
from evaluation.experiments.trial import run_trial
from evaluation.generators import drift
from models import registry
from models.core.method import Method, Model

DATA = drift.generate(users=40, items=120, per_step=5, steps=4, changes=[3])


def pairs(users, items):
    return set(zip(users.tolist(), items.tolist(), strict=True))


def cuts(kind, folds):
    return [Split(kind, folds, 0.2, 0).cut(DATA, fold) for fold in range(folds)]


def prepared(data=DATA, **settings):
    planned = design.plan([{"method": "popular"}, {"method": "trending"}], **settings)
    return planned, *experiment.prepare(data, planned)


class Witness(Model):
    histories: list
    model: Model

    def fold_in(self, history):
        self.histories.append(history)
        return self.model.fold_in(history)


@pytest.mark.parametrize("kind", KINDS)
def test_no_test_row_reaches_a_fit_or_a_history(kind):
    _, setup, batches = prepared(split=kind, folds=3)
    assert len(batches) == 3
    fitted_on, histories = [], []

    def fit(data, params, run):
        fitted_on.append(data)
        model = Witness([], registry.find("popular").fit(data, params, run))
        histories.append(model.histories)
        return model

    for fold in range(3):
        trial = run_trial(setup, Method("witness", "", fit), {}, fold)
        users = setup.users[trial.owners]
        tested = pairs(users, trial.items)
        assert tested
        assert not tested & pairs(fitted_on[fold].users, fitted_on[fold].items)
        for user, history in zip(np.unique(users), histories[fold], strict=True):
            assert not tested & {(user, item) for item in history.items}


def test_other_test_ratings_change_no_answer_of_the_default_method():
    _, setup, _ = prepared(split="last")
    reversed_ratings = np.where(setup.split.cut(DATA, 0).test, 6 - DATA.ratings, DATA.ratings)
    other = replace(DATA, ratings=reversed_ratings, likes=DATA.scale.likes(reversed_ratings))
    one, two = (run_trial(replace(setup, data=data), registry.find(registry.DEFAULT), {}, 0) for data in (DATA, other))
    assert (one.ratings != two.ratings).any()
    np.testing.assert_array_equal(one.answers.lists, two.answers.lists)
    np.testing.assert_array_equal(one.answers.predicted, two.answers.predicted)


def test_folds_test_every_row_once():
    tested = np.array([cut.test for cut in cuts("kfold", 5)])
    assert (tested.sum(axis=0) == 1).all()
    assert set(tested.sum(axis=1)) == {len(DATA) // 5}


def test_leave_one_out_takes_another_row_of_each_user_in_each_fold():
    first, second = cuts("leave-one-out", 2)
    assert DATA.users[first.test].tolist() == DATA.users[second.test].tolist() == list(range(DATA.n_users))
    assert not (first.test & second.test).any()


def test_splits_by_time_learn_nothing_of_the_future():
    for train, test in cuts("time", 3):
        assert DATA.times[train].max() < DATA.times[test].min()
    for train, test in cuts("last", 3):
        for user in range(DATA.n_users):
            assert DATA.times[train & (DATA.users == user)].max() < DATA.times[test & (DATA.users == user)].min()


def test_prequential_learns_a_steps_hold_out_at_the_next_step():
    steps = (DATA.times - DATA.times.min() // 86_400 * 86_400) // drift.STEP_SECONDS
    for step, (train, test) in enumerate(cuts("prequential", 4)):
        assert set(steps[test]) == {step}
        np.testing.assert_array_equal(train | test, steps <= step)
        assert train[steps < step].all()


def test_a_split_by_time_needs_timestamps_and_the_default_does_not():
    undated = replace(DATA, times=np.full(len(DATA), np.nan))
    with pytest.raises(MethodError, match="needs timestamps"):
        prepared(undated, split="time")
    assert prepared(undated)[1].split.kind == "holdout"


def test_processes_give_the_same_results(monkeypatch):
    planned, setup, batches = prepared(folds=2, max_users=25)
    assert len(setup.users) == 25
    found = []
    for threshold in (10**9, 0):
        monkeypatch.setattr(experiment, "_WORTH_PROCESSES", threshold)
        trials = experiment.trials(setup, planned, batches)
        found.append([experiment.Measured.of(trial).report(DATA.n_items)["metrics"] for trial in trials])
    assert found[0] == found[1]
    assert len({metrics["ndcg"] for metrics in found[0]}) == 4


def test_generated_tastes_change_at_the_set_step_only():
    data = drift.generate(users=100, items=600, per_step=30, steps=4, changes=[3])
    steps = np.argsort(np.argsort(data.times)) // (len(data) // 4)
    totals, counts = np.zeros((2, 4, 100, 6))
    np.add.at(totals, (steps, data.users, data.items % 6), data.ratings)
    np.add.at(counts, (steps, data.users, data.items % 6), 1)
    favourites = (totals / np.maximum(counts, 1)).argmax(axis=2)
    kept = (favourites[1:] == favourites[:-1]).mean(axis=1)
    assert min(kept[0], kept[2]) > 0.8 > 0.2 > kept[1]
