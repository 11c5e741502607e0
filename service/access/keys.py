"""Create, list and revoke API keys, and find a key's role. The store holds only a digest of each key."""

import hashlib
import secrets
from typing import Any

from service.store import Store
from storage.operations import keys, state


def digest(key: str) -> str:
    """Return the hash under which a key is stored. Keys are long and random, so a slow hash would add nothing."""
    return hashlib.sha256(key.encode()).hexdigest()


def _add(connection: Any, role: str, name: str) -> dict[str, Any]:
    key = f"cascade_{secrets.token_hex(24)}"
    key_id = keys.add(connection, digest(key), role, name)
    return {"key_id": key_id, "role": role, "name": name, "key": key}


def create(store: Store, role: str, name: str = "") -> dict[str, Any]:
    """Create a key and return its record. This is the only time that the key itself is seen."""
    with store.write() as connection:
        return _add(connection, role, name)


def create_first(store: Store) -> str | None:
    """Create and return an admin key if there is no key at all. Otherwise return None."""
    if store.settings.admin_key or listed(store):
        return None
    with store.write() as connection:
        state.lock(connection)
        if keys.everything(connection):  # another process was first
            return None
        return _add(connection, "admin", "first key")["key"]


def listed(store: Store) -> list[dict[str, Any]]:
    """Return the records of the stored keys."""
    with store.connect() as connection:
        rows = keys.everything(connection)
    return [{"key_id": row.key_id, "role": row.role, "name": row.name, "created_at": row.created_at} for row in rows]


def revoke(store: Store, key_id: int) -> None:
    """Delete a key, which also ends its dashboard sessions."""
    with store.write() as connection:
        keys.remove(connection, key_id)


def roles(store: Store) -> dict[str, str]:
    """Return the role of every key by its digest. That includes the admin key of the settings."""
    with store.connect() as connection:
        by_digest = {row.digest: row.role for row in keys.everything(connection)}
    if store.settings.admin_key:
        by_digest[digest(store.settings.admin_key)] = "admin"
    return by_digest


class Keyring:
    """A worker's copy of the keys, read again whenever their revision moves."""

    def __init__(self, store: Store) -> None:
        self._store = store
        # The revision and the roles are one value, so that no thread sees one without the other.
        self._cached: tuple[int, dict[str, str]] = (-1, {})

    def role(self, key: str, revision: int) -> str | None:
        """Return the key's role at this revision of the keys, or None for an unknown key."""
        cached_revision, by_digest = self._cached
        if cached_revision != revision:
            by_digest = roles(self._store)
            self._cached = (revision, by_digest)
        return by_digest.get(digest(key))
