"""What each signal, and each device of the ranker, is worth to the cascade. Prints a Markdown table.

python -m benchmarks.ablation FOLDER...

A folder is one of `benchmarks.quality` or of `benchmarks.tasks`. Only its training rows are used. For each row of the
table one network is fitted anew for every question, and scored on users or on a time that it did not learn from.

The score is how much likelier than chance the network finds the hits, in nats. It is far less noisy than nDCG. A cell
is its change in percent, as a mean over the questions, so a negative one says that the part helps.
"""

import argparse
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.special import log_softmax
from threadpoolctl import threadpool_limits

from benchmarks.folders import read_folder
from benchmarks.tasks import read_task
from models.core.data import Dataset, Floats
from models.methods.cascade.question import Question
from models.methods.cascade.ranker import Ranker
from models.methods.cascade.signal_models import SignalFitter
from models.methods.cascade.training.fitting import CASCADE
from models.methods.cascade.training.folds import build_folds
from models.methods.cascade.training.lists import CandidateList
from models.methods.cascade.training.ranker_fit import NOISE, Ensemble, fit_member, noisy_inputs, prior_ranker
from models.validation.splits import choose_split

MAX_LISTS = 2400  # of each question

Networks = dict[Question, Ranker]


def training_rows(path: Path) -> Dataset:
    if (path / "task.json").exists():
        return read_task(path).data
    folder = read_folder(path)
    return folder.dataset(~folder.held_out())


def measure(data: Dataset) -> dict[str, float]:
    """Return the change of the score, in percent, for each row of the table."""
    fitter = SignalFitter.of(data, {param.name: param.default for param in CASCADE.params}, seed=0)
    split = choose_split(data)
    folds = build_folds(data, fitter, split)
    signals = folds[0].kinds

    # Where the folds are cut at different times, the newest is scored, so that luck in the older ones does not pay.
    by_time = split == "time" and len(folds) > 2
    if by_time:
        learned = _sample([one for fold in folds[2:] for one in fold.lists])
        scored = _sample(folds[0].lists)
    else:
        lists = [one for fold in folds for one in fold.lists]
        learned = _sample([one for one in lists if one.user % 3])
        scored = _sample([one for one in lists if not one.user % 3])
    prior = prior_ranker(signals, learned)
    noise = np.float32(NOISE) * noisy_inputs(signals, prior)

    def fit(
        prior: Ranker = prior, lists: list[CandidateList] = learned, noise: Floats = noise, seed: int = 0
    ) -> Networks:
        return fit_member(prior, lists, noise * (prior.inverse_std > 0), split == "time", (seed, 0))

    def variants() -> Iterator[tuple[str, Networks]]:
        for name in (signal.name for signal in signals):
            kept = np.array([not label.startswith(f"{name}:") for label in prior.inputs])
            yield f"Without `{name}`", fit(replace(prior, inverse_std=prior.inverse_std * kept))
        yield "Without noise", fit(noise=0 * noise)
        if by_time:
            yield "With one earlier time, not three", fit(lists=folds[2].lists)
        shared = fit(lists=[one._replace(question=Question.LATER) for one in learned])
        yield "With one ranker for all questions", shared
        other = fit(seed=1)
        yield "With another seed", other
        members = (full, other, fit(seed=2))
        yield "With three networks, not one", {key: Ensemble([one[key] for one in members]).mean() for key in full}

    full = fit()
    score = _scorer(scored)
    baseline = score(full)
    return {row: 100 * float(np.mean(score(networks) / baseline - 1)) for row, networks in variants()}


def _sample(lists: list[CandidateList]) -> list[CandidateList]:
    sample = []
    for question in Question:
        own = [one for one in lists if one.question == question]
        sample += own[:: 1 + len(own) // MAX_LISTS]
    return sample


def _scorer(lists: list[CandidateList]) -> Callable[[Networks], Floats]:
    """Return a function that gives the score for each question that has enough of the lists."""
    by_question = {question: [one for one in lists if one.question == question] for question in Question}

    def gain(network: Ranker, one: CandidateList) -> float:
        over_chance = log_softmax(network.score(one.inputs) - one.penalties) + np.log(len(one.hits))
        return over_chance[one.hits].sum() / one.n_wanted**0.5

    def score(networks: Networks) -> Floats:
        asked = {question: own for question, own in by_question.items() if len(own) >= 200}
        return np.array([sum(gain(networks[question], one) for one in own) for question, own in asked.items()])

    return score


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    with threadpool_limits(1, "blas"):
        columns = {path.name: measure(training_rows(path)) for path in parser.parse_args().folders}
    print("| |", " | ".join(columns), "|")
    print("|---" + "|---:" * len(columns) + "|")
    for row in dict.fromkeys(row for column in sorted(columns.values(), key=len, reverse=True) for row in column):
        cells = [f"{column[row]:+.1f}" if row in column else "" for column in columns.values()]
        print(f"| {row} |", " | ".join(cells), "|")


if __name__ == "__main__":
    main()
