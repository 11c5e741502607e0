"""What every use case works on: the database, with the settings."""

from typing import Any

from service.settings import Settings
from storage.data.group_commit import RatingWriter
from storage.db.database import MOST_CONNECTIONS, Database
from storage.schema import upgrade


class Store(Database):
    """One process's connections to the database, with the settings that use cases consult."""

    def __init__(self, settings: Settings) -> None:
        settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        connections = min(settings.database_connections or MOST_CONNECTIONS, MOST_CONNECTIONS)
        super().__init__(settings.home, settings.database_url, settings.schema, connections)
        self.settings = settings
        self.rating_writer = RatingWriter(self)


def open_store(settings: Settings | None = None) -> Store:
    """Return a store whose schema is current. An empty one sets itself up, and SQLite upgrades its schema."""
    store = Store(settings or Settings.from_environment())
    upgrade.prepare(store)
    return store


def migrate(store: Store) -> dict[str, Any]:
    """Upgrade the schema on either database. Returns the revision that was found, and the one that holds now."""
    return {"found": upgrade.migrate(store), "schema": upgrade.HEAD}
