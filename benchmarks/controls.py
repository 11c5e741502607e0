"""What diversity and exploration cost and gain on data folders, and how well personal similarity is found.

python -m benchmarks.controls FOLDER...
"""

import argparse
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from benchmarks.deployment import print_table
from benchmarks.folders import Folder, read_folder
from benchmarks.quality import count_items, judged_users, mean_ndcg
from evaluation.generators import music
from models import registry, training
from models.core.data import Dataset, Floats, History, Ints, Scale
from models.core.method import Run
from models.similarity.personal_metric import fit_personal_metric
from service.serving import lists
from service.serving.loaded_model import LoadedModel
from service.serving.options import Options
from service.serving.targets import ListTarget
from service.training.artifact import Artifact
from service.training.snapshot import Snapshot

SETTINGS = {
    "Plain": Options(),
    "`diversity=0.3`": Options(diversity=0.3),
    "`diversity=0.6`": Options(diversity=0.6),
    "`diversity=0.9`": Options(diversity=0.9),
    "`explore=0.1`": Options(explore=0.1),
    "`explore=0.3`": Options(explore=0.3),
}
SUBSETS = [("tempo",), ("year",), ("energy",), ("acousticness",), ("energy", "tempo"), ("acousticness", "year")]
NEWCOMERS = 200
LISTENERS = 120
REPORT_NOISE = 0.1


def train_and_load(data: Dataset) -> LoadedModel:
    """Fit the default method and prepare it for serving, without a store."""
    fitted = training.fit(registry.find(registry.DEFAULT), data, {}, Run())
    item_ids = [str(item) for item in range(data.n_items)]
    snapshot = Snapshot(data, user_ids=[], item_ids=item_ids, shown=np.ones(data.n_items, bool), summary={})
    artifact = Artifact.of(fitted, snapshot, 0)
    return LoadedModel.of(1, registry.DEFAULT, artifact, {"scale": None, "last_deletion": 0, "catalogue_revision": 0})


def trade_offs(folder: Folder) -> dict[str, dict[str, float]]:
    """Return four columns of figures, with a row for each of `SETTINGS`."""
    held = folder.held_out()
    train = folder.dataset(~held)
    test = folder.dataset(held)
    loaded = train_and_load(train)
    assert loaded.taste
    quality = {}
    items_shown = {}
    variety = {}
    picks_served = {}
    newcomers = unrelated_picks(loaded)
    for name, options in SETTINGS.items():
        by_user = {user: listed(loaded, train.history(user), options, str(user)) for user in judged_users(train, test)}
        quality[name] = mean_ndcg(by_user, test)
        items_shown[name] = count_items(by_user)
        cosines = [mean_cosine(loaded.taste.take(items)) for items in by_user.values()]
        variety[name] = 1 - float(np.mean(cosines))
        picks_served[name] = float(np.mean([serves_each(loaded, picks, options) for picks in newcomers]))
    return {
        f"{folder.name}: nDCG@10": quality,
        f"{folder.name}: items shown": items_shown,
        f"{folder.name}: variety": variety,
        f"{folder.name}: three picks": picks_served,
    }


def listed(loaded: LoadedModel, history: History, options: Options, name: str = "") -> Ints:
    """Return the list that the service would make for this history."""
    target = ListTarget(name, loaded.model.fold_in(history), left_out=[history.items], likes=history.liked)
    return lists.page(loaded, target, options).listed.items


def unrelated_picks(loaded: LoadedModel) -> list[Ints]:
    """Draw sets of three of the 500 most liked items, and keep those whose items are far apart in the taste space."""
    assert loaded.taste
    random = np.random.default_rng(0)
    well_liked = np.argsort(-loaded.popularity)[:500]
    kept = []
    for _ in range(100 * NEWCOMERS):
        picks = random.choice(well_liked, 3, replace=False)
        vectors = loaded.taste.take(picks)
        if np.triu(vectors @ vectors.T, 1).max() < 0.2:
            kept.append(picks)
    return kept[:NEWCOMERS]


def serves_each(loaded: LoadedModel, picks: Ints, options: Options) -> bool:
    """Return whether the list has, for each pick, an item that is in the top 30 of that pick and of no other."""
    scale = loaded.scale.for_models
    alone = np.array([listed(loaded, History.of(scale, [pick]), Options(n=30)) for pick in picks])
    together = listed(loaded, History.of(scale, picks, times=np.arange(len(picks))), options)
    is_owed_to = np.array([np.isin(together, own) for own in alone])
    return bool((is_owed_to & (is_owed_to.sum(axis=0) == 1)).any(axis=1).all())


def mean_cosine(unit_vectors: Floats) -> float:
    """Return the mean cosine over all pairs of the vectors."""
    cosines = unit_vectors @ unit_vectors.T
    return float(cosines[np.triu_indices(len(cosines), 1)].mean())


class ListenerResult(NamedTuple):
    """How well one listener's own similarity was found."""

    subset_found: bool
    personal_top_10: float  # the mean true similarity of the ten nearest tracks, by their personal metric
    common_top_10: float  # the same by the similarity that everyone gets


def personal_similarity() -> dict[str, dict[str, float]]:
    """Return a column of means over simulated listeners, for each number of reports that they make."""
    data = music_dataset()
    loaded = train_and_load(data)
    random = np.random.default_rng(0)
    columns = {}
    for n_reports in (5, 10, 20, 50):
        results = []
        for listener in range(LISTENERS):
            subset = SUBSETS[listener % len(SUBSETS)]
            results.append(simulate_listener(loaded, data.item_attributes, subset, n_reports, random))
        means = ListenerResult(*np.mean(results, axis=0))
        columns[f"{n_reports} reports"] = {
            "Share whose subset is found": means.subset_found,
            "True similarity of their own top 10": means.personal_top_10,
            "Of the common top 10": means.common_top_10,
        }
    return columns


def music_dataset() -> Dataset:
    """Return the demo's ratings and tracks."""
    generated = music.generate()
    indexes = {item["item_id"]: index for index, item in enumerate(generated.items)}
    user_ids, users = np.unique([row["user_id"] for row in generated.ratings], return_inverse=True)
    items = [indexes[row["item_id"]] for row in generated.ratings]
    ratings = [row["rating"] for row in generated.ratings]
    tracks = [item["attributes"] for item in generated.items]
    return Dataset.of(Scale(), users, items, ratings, user_attributes=[{}] * len(user_ids), item_attributes=tracks)


def simulate_listener(
    loaded: LoadedModel, tracks: Any, subset: tuple[str, ...], n_reports: int, random: np.random.Generator
) -> ListenerResult:
    """The listener judges by a hidden subset of attributes, and reports exp(−distance) with noise on random pairs."""
    assert loaded.taste
    assert loaded.similarity_index
    n_tracks = len(tracks)
    points = np.array([[track[name] for name in subset] for track in tracks], float)
    points /= points.std(axis=0) * np.sqrt(len(subset))

    def true_similarity(one: Any, other: Any) -> Floats:
        return np.exp(-np.linalg.norm(points[one] - points[other], axis=1))

    first, second = random.integers(n_tracks, size=(2, n_reports))
    query = int(random.integers(n_tracks))
    reported = true_similarity(first, second) + random.normal(0, REPORT_NOISE, n_reports)
    metric = fit_personal_metric(loaded.similarity_index.embeddings, first, second, reported.clip(0, 1))

    def true_similarity_of_top_10(scores: Floats) -> float:
        others = np.delete(np.arange(n_tracks), query)
        nearest = others[np.argsort(-scores[others])[:10]]
        return float(true_similarity(nearest, query).mean())

    query_vector = loaded.taste.take(np.array([query]))[0]
    common = loaded.taste.similarities(query_vector, n_tracks)
    personal = metric.similarities(query, n_tracks) if metric else common
    subset_found = bool(metric and tuple(metric.names) == subset)
    return ListenerResult(subset_found, true_similarity_of_top_10(personal), true_similarity_of_top_10(common))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path)
    columns = {}
    for path in parser.parse_args().folders:
        columns |= trade_offs(read_folder(path))
    if columns:
        print_table(columns)
    print_table(personal_similarity())


if __name__ == "__main__":
    main()
