"""What each group of signals, and level 1, does to the cascade's nDCG@10. Prints two Markdown tables.

python -m benchmarks.ablation FOLDER...

It uses only the training rows of the quality benchmark. For each row of a table the ranker is fitted anew, and each
validation user is scored by a network that did not learn from them: first on their rated candidates, then on items
whose ratings were hidden.
"""

import argparse
from pathlib import Path

import numpy as np

from benchmarks.folders import Folder, read_folder
from models.core.data import Bools, Floats
from models.features.content import fit_content
from models.methods.cascade.gate import gated_ndcg
from models.methods.cascade.signals.collaborative import fit_ease
from models.methods.cascade.signals.signal_models import fit_signal_models
from models.methods.cascade.training.batches import CandidateList
from models.methods.cascade.training.calibration import RATED_RANKER, UNRATED_RANKER, fit_levels
from models.methods.cascade.training.fitting import UNRATED_FOLDS
from models.methods.cascade.training.folds import build_fold, build_unrated_fold
from models.methods.cascade.training.ranker_fit import RankerSettings
from models.methods.cascade.training.tuning import GAMMAS, PENALTIES
from models.numerics.svm import Boundaries
from models.validation.holdout import make_holdout

USERS = 1500
SEED = 0
GROUPS = {  # how the names of each group's signals start
    "EASE": ("ease",),
    "sequence": ("sequence",),
    "affinity": ("affinity",),
    "taste space and SVM score": ("taste", "svm", "nearest like"),
    "content": ("content:", "content clarity", "predicted popularity"),
    "content neighbours": ("content neighbours",),
    "description": ("described",),
    "popularity and audience": ("popularity", "audience"),
    "trend and age": ("trend", "age"),
    "timing": ("timing",),
    "predicted rating": ("rating",),
    "facts about the user": ("user",),
}

Column = dict[str, float]  # one data set's nDCG@10 for each row of a table


def measure(folder: Folder) -> tuple[Column, Column]:
    """Return the data set's figures for rated items and for unrated ones."""
    data = folder.dataset(~folder.held_out())
    holdout = make_holdout(data, SEED, USERS)
    if holdout is None:
        raise SystemExit(f"{folder.name} has too few users to validate on")
    svms = Boundaries.none(nu=0.8, gamma=GAMMAS[0])
    content = fit_content(data.item_attributes)
    features = content.encode(data.item_attributes)
    ease_graph = fit_ease(holdout.train, features, PENALTIES[0])
    models = fit_signal_models(holdout.train, content, features, ease_graph, SEED)
    fold = build_fold(models, svms, data.scale, holdout.cases())
    unrated_folds = [build_unrated_fold(data, content, features, svms, SEED, part) for part in range(UNRATED_FOLDS)]
    return ablate([fold.rated], RATED_RANKER), ablate(unrated_folds, UNRATED_RANKER)


def ablate(folds: list[list[CandidateList]], settings: RankerSettings) -> Column:
    """Return the nDCG@10 of both levels, of the ranker alone, and of the ranker without each group of its signals."""
    levels, batch, held_out_scores = fit_levels(folds, settings, SEED)
    accept_all = np.ones_like(batch.hits)

    def mean_ndcg(scores: Floats, accepted: Bools) -> float:
        return float(gated_ndcg(scores, accepted, batch.hits, batch.n_later_likes).mean())

    column = {
        "Both levels": mean_ndcg(held_out_scores, levels.gate.accepts(batch.svm_scores, batch.n_likes)),
        "Level 2 alone": mean_ndcg(held_out_scores, accept_all),
    }
    for group, prefixes in GROUPS.items():
        kept = np.array([not name.startswith(prefixes) for name in settings.signal_names])
        if not kept.all():
            refitted = fit_levels([with_only(kept, fold) for fold in folds], settings, SEED)
            column[f"Level 2 without {group}"] = mean_ndcg(refitted.held_out_scores, accept_all)
    return column


def with_only(kept: Bools, fold: list[CandidateList]) -> list[CandidateList]:
    """Return the fold with all the other signals set to zero."""
    return [candidates._replace(signals=candidates.signals * kept) for candidates in fold]


def print_table(title: str, columns: dict[str, Column]) -> None:
    print(f"\n| {title} |", " | ".join(columns), "|")
    print("|---" * (len(columns) + 1) + "|")
    first_column = next(iter(columns.values()))
    for row in first_column:
        cells = [f"{column[row]:.4f}" for column in columns.values()]
        print(f"| {row} |", " | ".join(cells), "|")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    rated = {}
    unrated = {}
    for path in parser.parse_args().folders:
        rated[path.name], unrated[path.name] = measure(read_folder(path))
    print_table("Rated items", rated)
    print_table("Unrated items", unrated)


if __name__ == "__main__":
    main()
