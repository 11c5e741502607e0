"""Sessions of the dashboard.

The browser holds a random token. The store holds an HMAC of the admin key's digest, keyed with that token. So a
session works on every replica and ends with its key, and neither the cookie nor the store gives the key away.
"""

import hmac
import secrets

from service.access import keys
from service.store import Store
from storage.operations import sessions
from storage.values import timestamps

SECONDS = 12 * 3600


def new_token() -> str:
    """Return a random token for a browser's cookie."""
    return secrets.token_urlsafe(32)


def _hmac(token: str, text: str) -> str:
    return hmac.new(token.encode(), text.encode(), "sha256").hexdigest()


def _session_digests(store: Store, token: str) -> list[str]:
    """Return what the store would hold for this token, under each admin key that could have signed in."""
    return [_hmac(token, digest) for digest, role in keys.roles(store).items() if role == "admin"]


def sign_in(store: Store, key: str) -> str | None:
    """Open a session and return its token, or return None if this is not an admin key."""
    key_digest = keys.digest(key)
    if keys.roles(store).get(key_digest) != "admin":
        return None
    token = new_token()
    expires_at = timestamps.now() + SECONDS * timestamps.SECOND
    with store.write() as connection:
        sessions.add(connection, _hmac(token, key_digest), expires_at)
    return token


def is_open(store: Store, token: str) -> bool:
    """Return whether the token has a session that has not expired, and whose key is still valid."""
    digests = _session_digests(store, token)
    with store.connect() as connection:
        return sessions.any_open(connection, digests)


def sign_out(store: Store, token: str) -> None:
    """End the token's session."""
    digests = _session_digests(store, token)
    with store.write() as connection:
        sessions.remove(connection, digests)


def form_token(token: str) -> str:
    """Return the CSRF token that a form must send back. Another site can make a browser post, but cannot read this."""
    return _hmac(token, "form")
