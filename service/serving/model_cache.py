"""The model versions that one process holds, kept up with the catalogue and the active version."""

import logging
import threading
import time

from cachetools import LRUCache

from cascade_errors import CascadeError, InvalidError, NotFoundError
from evaluation.live import is_challenged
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

_POLL = 0.25  # seconds
_RETRY = 30


class _Slot:
    """One version, brought up to a catalogue revision on demand."""

    def __init__(self, store: Store, loaded: LoadedModel) -> None:
        self._store, self.loaded, self._lock = store, loaded, threading.Lock()

    def at(self, revision: int) -> LoadedModel:
        if self.loaded.revision < revision:
            with self._lock:
                if self.loaded.revision < revision:
                    with self._store.snapshot() as connection:
                        newest = state.read(connection).catalogue_revision
                        changed = items.changed_since(connection, self.loaded.revision)
                    self.loaded = self.loaded.advanced(newest, changed)
        return self.loaded


class ModelCache:
    def __init__(self, store: Store, warm: bool = True) -> None:
        self._store, self._warm = store, warm
        self._syncing, self._loading, self._counting = threading.Lock(), threading.Lock(), threading.Lock()
        self._generation: int | None = None
        self._forget()

    def _forget(self) -> None:
        self._active: _Slot | None = None
        self._test: tuple[ab_tests.Running, _Slot] | None = None
        self._others = LRUCache[int, _Slot](1)
        self._fallback: tuple[_Slot, float] | None = None
        self._retry_at: dict[int, float] = {}  # for versions that could not be loaded

    @property
    def has_model(self) -> bool:
        return self._active is not None

    def get(self, revisions: Revisions, version: int | None = None, user_id: str | None = None) -> LoadedModel:
        """The version asked for, else the user's in an A/B test, else the active one; at these revisions or later."""
        if revisions.generation != self._generation:
            self.sync()
        slot, test = self._active, self._test
        if version is None:
            if test and user_id is not None and is_challenged(test[0].test_id, test[0].share, user_id):
                slot = test[1]
        elif not (slot and slot.loaded.version == version):
            slot = test[1] if test and test[0].challenger == version else self._other(version)
        return (slot or self._until_trained()).at(revisions.catalogue)

    def sync(self) -> None:
        """Load the active version and any challenger, if they are not the ones in use. Requests go on meanwhile."""
        with self._syncing:
            generation, wanted, test = ab_tests.in_use(self._store)
            if generation != self._generation:
                self._forget()
            if self._test and self._test[0] != test:
                self._test = None
            if wanted is not None and not (self._active and self._active.loaded.version == wanted):
                self._change_to(wanted)
            if test and not self._test and (slot := self._try(test.challenger)):
                self._test = test, slot
            self._generation = generation

    def _change_to(self, wanted: int) -> None:
        if time.monotonic() < self._retry_at.get(wanted, 0):
            return
        with self._store.connect() as connection:
            kept = model_versions.everything(connection)
        # A process that starts on a damaged artifact falls back on the versions that were active before it.
        earlier = [] if self._active else [row.version for row in kept if row.version < wanted and not row.note]
        for version in (wanted, *earlier):
            if slot := self._try(version):
                self._active, self._fallback = slot, None
                artifacts.prune_cache(self._store, {row.checksum for row in kept})
                return

    def _try(self, version: int) -> _Slot | None:
        if time.monotonic() >= self._retry_at.get(version, 0):
            try:
                return self._load(version)
            except (ArtifactError, OSError) as error:
                log.error("version %d cannot be served: %s", version, error)
                self._retry_at[version] = time.monotonic() + _RETRY
        return None

    def watch(self) -> None:
        """Keep in step from now on, in the background."""
        threading.Thread(target=self._watch, daemon=True).start()

    def _watch(self) -> None:
        while True:
            try:
                self.sync()
            except Exception as error:
                log.warning("cannot follow the active version: %s", error, exc_info=not isinstance(error, CascadeError))
                time.sleep(2)
            time.sleep(_POLL)

    def _other(self, version: int) -> _Slot:
        try:
            with self._store.connect() as connection:
                model_versions.get(connection, version)  # an expired version stops serving too
            with self._loading:
                if version not in self._others:
                    self._others[version] = self._load(version)
                return self._others[version]
        except (ArtifactError, NotFoundError) as error:
            raise InvalidError(error.message, "model") from None

    def _load(self, version: int) -> _Slot:
        with self._store.snapshot() as connection:
            row, revision = model_versions.get(connection, version), state.read(connection).catalogue_revision
        slot = _Slot(self._store, LoadedModel.of(version, row.method, artifact.load(self._store, row), row.snapshot))
        if self._warm:
            warm_up(slot.at(revision))
        return slot

    def _until_trained(self) -> _Slot:
        with self._counting:
            held, started = self._fallback, time.monotonic()
            if held is None or started >= held[1]:
                slot = _Slot(self._store, fallback.build(self._store))
                took = time.monotonic() - started
                # Counts that are cheap are always current. Others are kept long enough to cost 2% of the time.
                held = self._fallback = slot, started + (0 if took < 0.05 else 50 * took)
            return held[0]
