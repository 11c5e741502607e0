"""What diversity and exploration cost and gain on data folders, and how well personal similarity is found.

python -m benchmarks.controls FOLDER...
"""

import argparse
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.deployment import print_table
from benchmarks.folders import Folder, read_folder
from benchmarks.quality import judged_users, mean_ndcg
from evaluation.generators import music
from models import registry, training
from models.core.data import Dataset, Scale
from models.core.method import Run
from models.similarity.personal_metric import fit_personal_metric
from service.serving import lists
from service.serving.loaded_model import LoadedModel
from service.serving.options import Options
from service.serving.recommender import subject_of
from service.training.artifact import Artifact
from service.training.snapshot import Snapshot

SETTINGS = {
    "Plain": Options(),
    **{f"`diversity={value}`": Options(diversity=value) for value in (0.3, 0.6, 0.9)},
    **{f"`explore={value}`": Options(explore=value) for value in (0.1, 0.3)},
}
SUBSETS = [("tempo",), ("year",), ("energy",), ("acousticness",), ("energy", "tempo"), ("acousticness", "year")]
LISTENERS, NOISE = 120, 0.1


def serve(data: Dataset) -> LoadedModel:
    fitted = training.fit(registry.find(registry.DEFAULT), data, {}, Run())
    taken = Snapshot(data, [], [str(item) for item in range(data.n_items)], np.ones(data.n_items, bool), {})
    return LoadedModel.of(1, "", Artifact.of(fitted, taken, 0), {"scale": None, "taken_at": 0, "catalogue_revision": 0})


def trade_offs(folder: Folder) -> dict[str, dict[str, float]]:
    held = folder.held_out()
    train, test = folder.dataset(~held), folder.dataset(held)
    loaded, quality, coverage, spread = serve(train), {}, {}, {}
    assert loaded.taste
    for name, options in SETTINGS.items():
        shown = {
            user: lists.page(loaded, subject_of(loaded, str(user), train.history(user)), options).listed.items
            for user in judged_users(train, test)
        }
        quality[name], coverage[name] = mean_ndcg(shown, test), len(np.unique(np.concatenate(list(shown.values()))))
        cosines = (np.triu(vectors @ vectors.T, 1).sum() / 45 for vectors in map(loaded.taste.take, shown.values()))
        spread[name] = 1 - float(np.mean(list(cosines)))  # a list of ten has 45 pairs
    return {
        f"{folder.name}: nDCG@10": quality,
        f"{folder.name}: items shown": coverage,
        f"{folder.name}: spread": spread,
    }


def personal_similarity() -> dict[str, dict[str, float]]:
    """Each listener judges by one hidden subset, and reports exp(−distance) with noise on random pairs of tracks."""
    generated, random = music.generate(), np.random.default_rng(0)
    tracks: list[Any] = [item["attributes"] for item in generated.items]
    indexes = {item["item_id"]: index for index, item in enumerate(generated.items)}
    users = np.unique([row["user_id"] for row in generated.ratings], return_inverse=True)[1]
    items = [indexes[row["item_id"]] for row in generated.ratings]
    ratings = [row["rating"] for row in generated.ratings]
    loaded = serve(
        Dataset.of(Scale(), users, items, ratings, user_attributes=[{}] * (users.max() + 1), item_attributes=tracks)
    )
    assert loaded.taste
    assert loaded.similarity_index
    results = {}
    for reports in (5, 10, 20, 50):
        outcomes = []
        for listener in range(LISTENERS):
            hidden = SUBSETS[listener % len(SUBSETS)]
            points = np.array([[track[name] for name in hidden] for track in tracks], float)
            points /= points.std(axis=0) * np.sqrt(len(hidden))
            (first, second), query = random.integers(len(tracks), size=(2, reports)), int(random.integers(len(tracks)))
            said = np.exp(-np.linalg.norm(points[first] - points[second], axis=1)) + random.normal(0, NOISE, reports)
            sense = fit_personal_metric(loaded.similarity_index.embeddings, first, second, said.clip(0, 1))
            truth = np.delete(np.exp(-np.linalg.norm(points - points[query], axis=1)), query)
            common = loaded.taste.similarities(loaded.taste.take(np.array([query]))[0], len(tracks))
            own = sense.similarities(query, len(tracks)) if sense else common
            felt = (truth[np.argsort(-np.delete(scores, query))[:10]].mean() for scores in (own, common))
            outcomes.append((bool(sense and tuple(sense.names) == hidden), *felt))
        names = ("Share whose subset is found", "True similarity of their own top 10", "Of the common top 10")
        results[f"{reports} reports"] = dict(zip(names, np.mean(outcomes, axis=0), strict=True))
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path)
    columns = {}
    for folder in map(read_folder, parser.parse_args().folders):
        columns |= trade_offs(folder)
    if columns:
        print_table(columns)
    print_table(personal_similarity())


if __name__ == "__main__":
    main()
