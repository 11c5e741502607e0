"""What each group of signals, and level 1, does to the cascade's nDCG@10. Prints two Markdown tables.

python -m benchmarks.ablation FOLDER...

It uses only the training rows of the quality benchmark. For each row of a table the blend is fitted anew, and each
validation user is scored by a network that did not learn from them: first on their rated candidates, then on items
whose ratings were hidden.
"""

import argparse
from pathlib import Path

import numpy as np

from benchmarks.folders import Folder, read_folder
from models.features.content import fit_content
from models.methods.cascade.gate import gains
from models.methods.cascade.ranker import Plan
from models.methods.cascade.signals.collaborative import fit_ease
from models.methods.cascade.signals.signal_models import fit_evidence
from models.methods.cascade.training.calibration import RATED, UNRATED, fit_levels
from models.methods.cascade.training.fitting import UNRATED_ROUNDS
from models.methods.cascade.training.folds import Attempt, rehearse, rehearse_unrated
from models.methods.cascade.training.tuning import GAMMAS, PENALTIES
from models.numerics.svm import Boundaries
from models.validation.holdout import make_holdout

USERS = 1500
SEED = 0
GROUPS = {
    "EASE": ("ease",),
    "sequence": ("sequence",),
    "affinity": ("affinity",),
    "taste space and SVM score": ("taste", "svm", "nearest like"),
    "content": ("content", "appeal"),
    "kin": ("kin",),
    "description": ("described",),
    "popularity and audience": ("popularity", "audience"),
    "trend and age": ("trend", "age"),
    "timing": ("timing",),
    "predicted rating": ("rating",),
    "facts about the user": ("user",),
}


def measure(folder: Folder) -> tuple[dict[str, float], dict[str, float]]:
    data = folder.dataset(~folder.held_out())
    if (holdout := make_holdout(data, SEED, USERS)) is None:
        raise SystemExit(f"{folder.name} has too few users to validate on")
    train, svms, content = holdout.train, Boundaries.none(0.8, GAMMAS[0]), fit_content(data.item_attributes)
    features = content.encode(data.item_attributes)
    evidence = fit_evidence(train, content, features, fit_ease(train, features, PENALTIES[0]), SEED)
    rounds = [rehearse_unrated(data, content, features, svms, SEED, part) for part in range(UNRATED_ROUNDS)]
    return ablate([rehearse(evidence, svms, data.scale, holdout.cases()).rated], RATED), ablate(rounds, UNRATED)


def ablate(groups: list[list[Attempt]], plan: Plan) -> dict[str, float]:
    levels, trial, scores = fit_levels(groups, plan, SEED)
    lists, everything = trial.lists, np.ones_like(trial.lists.hits)
    rows = {
        "Both levels": (scores, levels.gate.verdicts(trial.fits, trial.likes)),
        "Level 2 alone": (scores, everything),
    }
    for name, prefixes in GROUPS.items():
        kept = np.array([not signal.startswith(prefixes) for signal in plan.names], np.float32)
        if not kept.all():
            without = [[attempt._replace(signals=attempt.signals * kept) for attempt in group] for group in groups]
            rows[f"Level 2 without {name}"] = fit_levels(without, plan, SEED)[2], everything
    return {name: float(gains(*row, lists.hits, lists.wanted).mean()) for name, row in rows.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    paths = parser.parse_args().folders
    tables = zip(*(measure(read_folder(path)) for path in paths), strict=True)
    for title, columns in zip(("Rated items", "Unrated items"), tables, strict=True):
        print(f"\n| {title} |", " | ".join(path.name for path in paths), "|")
        print("|---" * (len(paths) + 1) + "|")
        for row in columns[0]:
            print(f"| {row} |", " | ".join(f"{column[row]:.4f}" for column in columns), "|")


if __name__ == "__main__":
    main()
