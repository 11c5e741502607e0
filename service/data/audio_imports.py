"""Import a folder of audio files as items. This module needs the `audio` extra."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import orjson
from threadpoolctl import threadpool_limits

from cascade_errors import InvalidError
from models.numerics.parallel import blocks, parallel_map
from service.audio import analysis
from service.data import attribute_updates
from service.data.attribute_updates import BATCH_ROWS, Update
from service.jobs.progress import Progress
from service.store import Store
from service.training import cluster
from storage.data import audio_files, items
from storage.files.audio.folder import AudioFile, AudioFolder, scan
from storage.values.attributes import encode_attributes

_FILES_PER_COMMIT = 200  # the most work that an interruption loses

Analysed = tuple[AudioFile, dict[str, Any]]  # a file, and its attributes


def import_audio(store: Store, root: Path, progress: Progress) -> dict[str, Any]:
    """Store an item for each audio file that is new or has changed, and return the counts.

    `problems` says, for each file that cannot be used, why not. Other files are stored all the same.
    """
    progress(0, "looking for files")
    folder = scan(root)
    if not folder.files and not folder.problems:
        raise InvalidError(f"{root} holds no WAV, FLAC, OGG or MP3 file")
    outdated = _outdated(store, list(folder.files.values()))

    imported = 0
    changed = 0
    with cluster.on_cluster(store.settings), threadpool_limits(1):
        for batch in _analysed_batches(folder, outdated, progress):
            changed += _store(store, batch)
            imported += len(batch)
    return {
        "imported": imported,
        "changed": changed,
        "unchanged_files": len(folder.files) - len(outdated),
        "other_files": folder.other_files,
        "rejected": len(folder.problems),
        "problems": dict(sorted(folder.problems.items())),
    }


def _outdated(store: Store, files: Sequence[AudioFile]) -> list[AudioFile]:
    """Return the files that are new or have changed, or whose item has lost its vectors."""
    outdated = []
    for start, end in blocks(len(files), BATCH_ROWS):
        item_ids = [file.item_id for file in files[start:end]]
        with store.snapshot() as connection:
            fingerprints = audio_files.fingerprints_of(connection, item_ids)
            stored = items.attributes_of(connection, item_ids)
        for file in files[start:end]:
            attributes = orjson.loads(stored.get(file.item_id, "{}"))
            has_vectors = all(name in attributes for name in analysis.VECTORS)
            if not has_vectors or fingerprints.get(file.item_id) != _fingerprint(file):
                outdated.append(file)
    return outdated


def _fingerprint(file: AudioFile) -> str:
    return f"{analysis.VERSION}:{file.fingerprint}"


def _analysed_batches(folder: AudioFolder, files: Sequence[AudioFile], progress: Progress) -> Iterator[list[Analysed]]:
    """Yield the usable files with their attributes, and note the others as the folder's problems."""
    results = parallel_map(analysis.analyse, ((file.path,) for file in files))
    batch = []
    for done, (file, result) in enumerate(zip(files, results, strict=True), 1):
        progress(done / len(files), f"analysed {done:,} of {len(files):,} files")
        if result.problem:
            folder.reject(file.path, result.problem)
        else:
            batch.append((file, result.attributes))
        if len(batch) == _FILES_PER_COMMIT:
            yield batch
            batch = []
    if batch:
        yield batch


def _store(store: Store, batch: Sequence[Analysed]) -> int:
    """Store the attributes and the files' fingerprints together. Return the number of items that changed."""
    updates = [Update(file.item_id, encode_attributes(attributes)) for file, attributes in batch]
    names = {name for _, attributes in batch for name in attributes}
    with store.write() as connection:
        items.lock(connection)
        types = attribute_updates.stored_types(connection, items, names)
        changed = attribute_updates.apply(connection, items, updates, types)
        audio_files.record(connection, {file.item_id: _fingerprint(file) for file, _ in batch})
    return changed
