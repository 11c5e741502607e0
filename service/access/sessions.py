"""Sessions of the dashboard. The browser holds a random token, and the store a digest of it with an admin key.

So a session works on every replica and ends with its key, and neither the cookie nor the store gives the key away.
"""

import hmac
import secrets

from service.access import keys
from service.store import Store
from storage.operations import sessions
from storage.values import timestamps

SECONDS = 12 * 3600


def new_token() -> str:
    return secrets.token_urlsafe(32)


def _bind(token: str, text: str) -> str:
    return hmac.new(token.encode(), text.encode(), "sha256").hexdigest()


def _possible(store: Store, token: str) -> list[str]:
    return [_bind(token, digest) for digest, role in keys.roles(store).items() if role == "admin"]


def sign_in(store: Store, key: str) -> str | None:
    """The new session's token, if this is an admin key."""
    if keys.roles(store).get(keys.digest(key)) != "admin":
        return None
    token = new_token()
    with store.write() as connection:
        sessions.add(connection, _bind(token, keys.digest(key)), timestamps.now() + SECONDS * timestamps.SECOND)
    return token


def is_open(store: Store, token: str) -> bool:
    digests = _possible(store, token)
    with store.connect() as connection:
        return sessions.any_open(connection, digests)


def sign_out(store: Store, token: str) -> None:
    digests = _possible(store, token)
    with store.write() as connection:
        sessions.remove(connection, digests)


def form_token(token: str) -> str:
    """What a form must send back. Another site can make a browser post, but cannot read this."""
    return _bind(token, "form")
