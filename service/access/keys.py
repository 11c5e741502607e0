"""API keys."""

import hashlib
import secrets
from typing import Any

from service.store import Store
from storage.operations import keys, state


def digest(key: str) -> str:
    # Keys are long and random, so a slow hash would add nothing.
    return hashlib.sha256(key.encode()).hexdigest()


def _add(connection: Any, role: str, name: str) -> dict[str, Any]:
    key = f"cascade_{secrets.token_hex(24)}"
    return {"key_id": keys.add(connection, digest(key), role, name), "role": role, "name": name, "key": key}


def create(store: Store, role: str, name: str = "") -> dict[str, Any]:
    """The only time that the key itself is seen."""
    with store.write() as connection:
        return _add(connection, role, name)


def create_first(store: Store) -> str | None:
    """An admin key, if there is no key at all."""
    if store.settings.admin_key or listed(store):
        return None
    with store.write() as connection:
        state.lock(connection)
        return None if keys.everything(connection) else _add(connection, "admin", "first key")["key"]


def listed(store: Store) -> list[dict[str, Any]]:
    with store.connect() as connection:
        rows = keys.everything(connection)
    return [{"key_id": row.key_id, "role": row.role, "name": row.name, "created_at": row.created_at} for row in rows]


def revoke(store: Store, key_id: int) -> None:
    with store.write() as connection:
        keys.remove(connection, key_id)


def roles(store: Store) -> dict[str, str]:
    """By each key's digest."""
    with store.connect() as connection:
        stored = {row.digest: row.role for row in keys.everything(connection)}
    admin_key = store.settings.admin_key
    return stored | ({digest(admin_key): "admin"} if admin_key else {})


class Keyring:
    """A worker's copy of the keys, read again whenever their revision moves."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._roles: tuple[int, dict[str, str]] = (-1, {})

    def role(self, key: str, revision: int) -> str | None:
        known, held = self._roles
        if known != revision:
            held = roles(self._store)
            self._roles = revision, held
        return held.get(digest(key))
