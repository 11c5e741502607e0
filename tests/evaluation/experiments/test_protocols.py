from dataclasses import replace

import numpy as np
import pytest

from cascade_errors import MethodError
from evaluation.experiments import design, experiment
from evaluation.experiments.trial import run_trial
from evaluation.generators import drift
from models import registry
from models.core.events import Events
from models.core.method import Method, Model
from models.validation.kinds import KINDS, make_fold
from models.validation.rows import Split
from tests.support.shop import shop

DATA = drift.generate(users=40, items=120, per_step=5, steps=4, changes=[3])


def pairs(users, items):
    return set(zip(users.tolist(), items.tolist(), strict=True))


def folds_of(kind, n_folds):
    split = Split(kind, n_folds, share=0.2, seed=0)
    return [make_fold(DATA, split, number).rows for number in range(n_folds)]


def plan(**settings):
    return design.plan([{"method": "popular"}, {"method": "trending"}], **settings)


class SpyModel(Model):
    """Notes every history that it is asked about."""

    histories: list
    model: Model

    def fold_in(self, history):
        self.histories.append(history)
        return self.model.fold_in(history)


@pytest.mark.parametrize("kind", KINDS)
def test_no_test_row_reaches_a_fit_or_a_history(kind):
    setup, batches = experiment.prepare(shop(), plan(split=kind, folds=3))
    assert len(batches) == 3
    fits = []

    def fit(data, params, run):
        spy = SpyModel([], registry.find("popular").fit(data, params, run))
        fits.append((data, spy))
        return spy

    for fold in range(3):
        trial = run_trial(setup, Method("spy", "", fit), {}, fold)
        learnt, spy = fits[fold]
        users = setup.users[trial.row_users]
        tested = pairs(users, trial.items)
        assert tested
        assert not tested & pairs(learnt.users, learnt.items)
        for user, history in zip(np.unique(users), spy.histories, strict=True):
            assert not tested & {(user, item) for item in history.items}


def test_other_test_ratings_change_no_answer_of_the_default_method():
    setup, _ = experiment.prepare(DATA, plan(split="last"))
    is_test = make_fold(DATA, setup.split).rows.test
    other_ratings = np.where(is_test, 6 - DATA.ratings, DATA.ratings)
    other_data = DATA.with_events(Events.of(DATA.scale.like, DATA.users, DATA.items, other_ratings, DATA.times))
    method = registry.find(registry.DEFAULT)
    one = run_trial(setup, method, {}, 0)
    other = run_trial(replace(setup, data=other_data), method, {}, 0)
    assert (one.ratings != other.ratings).any()
    np.testing.assert_array_equal(one.output.lists, other.output.lists)
    np.testing.assert_array_equal(one.output.predicted, other.output.predicted)


def test_folds_test_every_row_once():
    tested = np.array([fold.test for fold in folds_of("kfold", 5)])
    assert (tested.sum(axis=0) == 1).all()
    assert set(tested.sum(axis=1)) == {len(DATA) // 5}


def test_leave_one_out_takes_another_row_of_each_user_in_each_fold():
    first, second = folds_of("leave-one-out", 2)
    assert DATA.users[first.test].tolist() == DATA.users[second.test].tolist() == list(range(DATA.n_users))
    assert not (first.test & second.test).any()


def test_splits_by_time_learn_nothing_of_the_future():
    for train, _, test in folds_of("time", 3):
        assert DATA.times[train].max() < DATA.times[test].min()
    for train, _, test in folds_of("last", 3):
        for user in range(DATA.n_users):
            own = DATA.users == user
            assert DATA.times[train & own].max() < DATA.times[test & own].min()


def test_prequential_learns_a_steps_hold_out_at_the_next_step():
    first_midnight = DATA.times.min() // 86_400 * 86_400
    steps = (DATA.times - first_midnight) // drift.STEP_SECONDS
    for step, (train, _, test) in enumerate(folds_of("prequential", 4)):
        assert set(steps[test]) == {step}
        np.testing.assert_array_equal(train | test, steps <= step)
        assert train[steps < step].all()


def test_a_split_by_time_needs_timestamps_and_the_default_does_not():
    undated = DATA.with_events(Events.of(DATA.scale.like, DATA.users, DATA.items, DATA.ratings))
    with pytest.raises(MethodError, match="needs timestamps"):
        experiment.prepare(undated, plan(split="time"))
    setup, _ = experiment.prepare(undated, plan())
    assert setup.split.kind == "holdout"


def test_a_held_out_repeat_is_a_hit_only_when_repeats_are_scored():
    users = np.repeat(np.arange(4), 3)
    items = np.tile([0, 1, 0], 4)
    data = DATA.with_events(Events.of(DATA.scale.like, users, items, times=np.arange(12), strengths=0.5))
    setup, _ = experiment.prepare(data, plan(split="next-item", repeats=True, k=2))
    trial = run_trial(setup, registry.find("popular"), {}, 0)
    assert trial.ratios["hit_rate"].value() == 1
    assert trial.ratios["serendipity"].value() == 0
    with pytest.raises(MethodError, match="only with the option repeats"):
        experiment.prepare(data, plan(split="next-item"))


def test_processes_give_the_same_results(monkeypatch):
    planned = plan(folds=2, max_users=25)
    setup, batches = experiment.prepare(DATA, planned)
    assert len(setup.users) == 25

    def metrics_of_trials(min_work_for_processes):
        monkeypatch.setattr(experiment, "_MIN_WORK_FOR_PROCESSES", min_work_for_processes)
        trials = experiment.trials(setup, planned, batches)
        return [experiment.Totals.of(trial).report(DATA.n_items)["metrics"] for trial in trials]

    in_this_process = metrics_of_trials(10**9)
    in_other_processes = metrics_of_trials(0)
    assert in_this_process == in_other_processes
    assert len({metrics["ndcg"] for metrics in in_this_process}) == 4  # so a mix-up of trials would show


def test_generated_tastes_change_at_the_set_step_only():
    n_steps = 4
    n_item_profiles = 6
    data = drift.generate(users=100, items=600, per_step=30, steps=n_steps, changes=[3])
    time_ranks = np.argsort(np.argsort(data.times))
    steps = time_ranks // (len(data) // n_steps)

    # Find each user's best rated item profile in each step.
    cells = (steps, data.users, data.items % n_item_profiles)
    sums = np.zeros((n_steps, data.n_users, n_item_profiles))
    counts = np.zeros_like(sums)
    np.add.at(sums, cells, data.ratings)
    np.add.at(counts, cells, 1)
    favourites = (sums / np.maximum(counts, 1)).argmax(axis=2)

    kept_in_step_2, kept_in_step_3, kept_in_step_4 = (favourites[1:] == favourites[:-1]).mean(axis=1)
    assert kept_in_step_2 > 0.8
    assert kept_in_step_3 < 0.2
    assert kept_in_step_4 > 0.8
