"""Open the store for a command, and retrain a model that an earlier release left."""

from typing import TYPE_CHECKING

from cascade import console
from cascade_errors import MethodError

if TYPE_CHECKING:
    from service.store import Store


def open_store(retrain: bool = True) -> "Store":
    """Return the store that the environment names. SQLite upgrades itself; PostgreSQL waits for `cascade migrate`.

    A command that is about to replace the active version passes `retrain=False`.
    """
    from service import store as service

    store = service.open_store()
    if retrain and not store.is_postgres:
        try:
            retrain_old_model(store)
        except MethodError as error:  # the command may be the very one that mends the data
            console.note(f"Warning: {error}")
    return store


def retrain_old_model(store: "Store") -> int | None:
    """Retrain the active version if this release cannot read it. Returns the new version, if there is one."""
    from service.training import format_upgrade

    if not format_upgrade.is_due(store):
        return None
    console.note("An earlier release trained the active version. Training it again for this one.")
    try:
        with console.progress() as progress:
            return format_upgrade.retrain_active(store, progress)
    except MethodError as error:
        raise MethodError(f"the active version cannot be trained again ({error}); train another method") from None
