"""What a version's artifact holds: the fitted model, and the catalogue and the users that its indexes refer to."""

from importlib import import_module
from typing import Any

from models.core.data import Bools, Floats
from models.core.parts import Part, from_plain
from models.methods.baselines.popularity import trend
from models.similarity.index import SimilarityIndex, fit_similarity_index
from models.training import Fitted
from service.serving.filters import index
from service.serving.search import index as search_index
from service.store import Store
from service.training.snapshot import Snapshot
from service.training.texts import Texts
from service.training.versions import has_old_format
from storage.versions import artifacts
from storage.versions.artifact_format import ArtifactError

_TREND_HALF_LIFE = 0.05  # a share of all ratings


class Artifact(Part):
    """Everything that a web worker needs to serve one version."""

    fitted: Fitted
    similarity_index: SimilarityIndex | None
    trend: Floats  # for the list of trending items
    item_ids: Texts
    shown: Bools
    columns: list[index.Column]  # for filters
    terms: search_index.TermIndex
    user_ids: Texts

    @classmethod
    def of(cls, fitted: Fitted, source: Snapshot, seed: int) -> "Artifact":
        """Complete a fitted method with the indexes that every version carries."""
        return cls(
            fitted=fitted,
            similarity_index=fit_similarity_index(fitted.model, source.data, seed),
            trend=trend(source.data, _TREND_HALF_LIFE),
            item_ids=Texts.of(source.item_ids),
            shown=source.shown,
            columns=index.build(enumerate(source.data.item_attributes), source.item_ids),
            terms=search_index.build(enumerate(source.data.item_attributes)),
            user_ids=Texts.of(source.user_ids),
        )


def load(store: Store, row: Any) -> Artifact:
    """Load the artifact of a row of the versions table. Raises ArtifactError if it cannot be served."""
    if has_old_format(row):
        raise ArtifactError(f"an earlier release trained version {row.version}; activating it trains it again")
    if row.report.get("diverged"):
        raise ArtifactError(f"version {row.version} holds values that are not finite")
    import_module("models.registry")  # declares every method's parts; slow, so not at the top
    plain = artifacts.load(store, row.version, row.checksum)
    try:
        artifact = from_plain(plain)
    except (KeyError, TypeError):  # it names a part or a field that this release does not have
        artifact = None
    if not isinstance(artifact, Artifact):
        raise ArtifactError(f"the artifact of version {row.version} is not one that this release can serve")
    return artifact
