"""The model versions that one process holds in memory, kept in step with the catalogue and the active version."""

import logging
import threading
import time
from typing import NamedTuple

from cachetools import LRUCache

from cascade_errors import InvalidError, NotFoundError
from evaluation.live import is_challenged
from service import background
from service.serving import fallback
from service.serving.loaded_model import LoadedModel
from service.serving.warm_up import warm_up
from service.store import Store
from service.training import artifact
from storage.data import items
from storage.evaluation import ab_tests
from storage.operations import state
from storage.operations.state import Revisions
from storage.versions import artifacts, model_versions
from storage.versions.artifact_format import ArtifactError

log = logging.getLogger(__name__)

_POLL_SECONDS = 0.25
_RETRY_SECONDS = 30  # before a version that could not be loaded is tried again
_CHEAP_FALLBACK_SECONDS = 0.05  # a fallback that is built faster than this is built anew for every request
_FALLBACK_LIFETIME = 50  # a slower one is kept for this many times its cost, so that building takes 2% of the time


class _CachedVersion:
    """One loaded version, which catches up with the catalogue when a request needs it to."""

    def __init__(self, store: Store, loaded: LoadedModel) -> None:
        self.version = loaded.version
        self._store = store
        self._loaded = loaded
        self._lock = threading.Lock()

    def at(self, revision: int) -> LoadedModel:
        """Return the model with the catalogue at this revision, or at a later one."""
        if self._loaded.revision < revision:
            with self._lock:
                if self._loaded.revision < revision:  # another thread may have caught up meanwhile
                    self._catch_up()
        return self._loaded

    def _catch_up(self) -> None:
        with self._store.snapshot() as connection:
            newest = state.read(connection).catalogue_revision
            changed = items.changed_since(connection, self._loaded.revision)
        self._loaded = self._loaded.with_changes(newest, changed)


class _Challenger(NamedTuple):
    test: ab_tests.Running
    cached: _CachedVersion


class _Fallback(NamedTuple):
    cached: _CachedVersion
    expires_at: float  # on the monotonic clock


class ModelCache:
    """Holds the active version, the challenger of a running A/B test, and the last other version that was asked for.

    With `warm`, each version is warmed up as it is loaded.
    """

    def __init__(self, store: Store, warm: bool = True) -> None:
        self._store = store
        self._warm = warm
        self._sync_lock = threading.Lock()
        self._others_lock = threading.Lock()
        self._fallback_lock = threading.Lock()
        self._generation: int | None = None  # changes when a backup is restored, and version numbers with it
        self._clear()

    def _clear(self) -> None:
        self._active: _CachedVersion | None = None
        self._challenger: _Challenger | None = None
        self._others = LRUCache[int, _CachedVersion](1)
        self._fallback: _Fallback | None = None
        self._retry_at: dict[int, float] = {}  # for versions that could not be loaded

    @property
    def has_model(self) -> bool:
        return self._active is not None

    def get(self, revisions: Revisions, version: int | None = None, user_id: str | None = None) -> LoadedModel:
        """Return the model that answers a request, at these revisions or later.

        That is the version asked for, else the user's version in an A/B test, else the active one, else the fallback.
        """
        if revisions.generation != self._generation:
            self.sync()
        cached = self._for_user(user_id) if version is None else self._by_number(version)
        return cached.at(revisions.catalogue)

    def _for_user(self, user_id: str | None) -> _CachedVersion:
        challenger = self._challenger  # read once, because `sync` may replace it at any time
        if challenger and user_id is not None:
            test = challenger.test
            if is_challenged(test.test_id, test.share, user_id):
                return challenger.cached
        return self._active or self._get_fallback()

    def _by_number(self, version: int) -> _CachedVersion:
        active = self._active
        if active and active.version == version:
            return active
        challenger = self._challenger
        if challenger and challenger.cached.version == version:
            return challenger.cached
        return self._get_other(version)

    def _get_other(self, version: int) -> _CachedVersion:
        """Return a version that is neither active nor a challenger, and load it if need be."""
        try:
            with self._store.connect() as connection:
                model_versions.get(connection, version)  # raises once the version has expired, even if it is loaded
            with self._others_lock:
                if version not in self._others:
                    self._others[version] = self._load(version)
                return self._others[version]
        except (ArtifactError, NotFoundError) as error:
            raise InvalidError(error.message, "model") from None

    def _get_fallback(self) -> _CachedVersion:
        with self._fallback_lock:
            kept = self._fallback
            started = time.monotonic()
            if kept and started < kept.expires_at:
                return kept.cached
            cached = _CachedVersion(self._store, fallback.build(self._store))
            cost = time.monotonic() - started
            lifetime = 0 if cost < _CHEAP_FALLBACK_SECONDS else _FALLBACK_LIFETIME * cost
            self._fallback = _Fallback(cached, started + lifetime)
            return cached

    def watch(self) -> None:
        """Keep in step from now on, in the background."""
        background.repeat(self.sync, _POLL_SECONDS, "cannot follow the active version")

    def sync(self) -> None:
        """Load the active version and any challenger, if they are not the ones in use. Requests go on meanwhile."""
        with self._sync_lock:
            generation, active_version, test = ab_tests.in_use(self._store)
            if generation != self._generation:
                self._clear()
            if self._challenger and self._challenger.test != test:
                self._challenger = None
            version_in_use = self._active.version if self._active else None
            if active_version is not None and active_version != version_in_use:
                self._switch_to(active_version)
            if test and not self._challenger:
                cached = self._try_load(test.challenger)
                if cached:
                    self._challenger = _Challenger(test, cached)
            self._generation = generation

    def _switch_to(self, active_version: int) -> None:
        if self._failed_recently(active_version):
            return
        with self._store.connect() as connection:
            rows = model_versions.everything(connection)
        choices = [active_version]
        if not self._active:
            # A process that starts on a damaged artifact falls back on the versions that were active before it.
            choices += [row.version for row in rows if row.version < active_version and not row.note]
        for version in choices:
            cached = self._try_load(version)
            if cached:
                self._active = cached
                self._fallback = None
                artifacts.prune_cache(self._store, {row.checksum for row in rows})
                return

    def _failed_recently(self, version: int) -> bool:
        return time.monotonic() < self._retry_at.get(version, 0)

    def _try_load(self, version: int) -> _CachedVersion | None:
        """Load a version, or log why it cannot be loaded and return None."""
        if self._failed_recently(version):
            return None
        try:
            return self._load(version)
        except (ArtifactError, OSError) as error:
            log.error("version %d cannot be served: %s", version, error)
            self._retry_at[version] = time.monotonic() + _RETRY_SECONDS
            return None

    def _load(self, version: int) -> _CachedVersion:
        with self._store.snapshot() as connection:
            row = model_versions.get(connection, version)
            revision = state.read(connection).catalogue_revision
        loaded = LoadedModel.of(version, row.method, artifact.load(self._store, row), row.snapshot)
        cached = _CachedVersion(self._store, loaded)
        if self._warm:
            warm_up(cached.at(revision))
        return cached
