"""What a version's artifact holds: the fitted model, and the catalogue and the users that its indexes refer to."""

from importlib import import_module
from typing import Any

from models.core.data import Bools, Floats
from models.core.parts import Part, from_plain
from models.methods.baselines.popularity import trend
from models.similarity.index import SimilarityIndex, fit_similarity_index
from models.training import Fitted
from service.serving.filters import index
from service.store import Store
from service.training.snapshot import Snapshot
from service.training.texts import Texts
from storage.versions import artifacts
from storage.versions.artifact_format import ArtifactError

_TREND_HALF_LIFE = 0.05  # a share of all ratings


class Artifact(Part):
    fitted: Fitted
    similarity_index: SimilarityIndex | None
    trend: Floats
    item_ids: Texts
    shown: Bools
    columns: list[index.Column]
    user_ids: Texts

    @classmethod
    def of(cls, fitted: Fitted, taken: Snapshot, seed: int) -> "Artifact":
        return cls(
            fitted,
            fit_similarity_index(fitted.model, taken.data, seed),
            trend(taken.data, _TREND_HALF_LIFE),
            Texts.of(taken.item_ids),
            taken.shown,
            index.build(enumerate(taken.data.item_attributes)),
            Texts.of(taken.user_ids),
        )


def load(store: Store, version: Any) -> Artifact:
    """The bundle of a row of the versions table."""
    if version.report.get("diverged"):
        raise ArtifactError(f"version {version.version} holds values that are not finite")
    import_module("models.registry")  # declares every method's parts; slow, so not at the top
    plain = artifacts.load(store, version.version, version.checksum)
    try:
        bundle = from_plain(plain)
    except (KeyError, TypeError):
        bundle = None
    if not isinstance(bundle, Artifact):
        raise ArtifactError(f"the artifact of version {version.version} is not one that this release can serve")
    return bundle
