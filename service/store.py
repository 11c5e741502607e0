"""What every use case works on: the database, with the settings."""

from service.settings import Settings
from storage.data.group_commit import RatingWriter
from storage.db.database import Database
from storage.schema import upgrade


class Store(Database):
    def __init__(self, settings: Settings) -> None:
        settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        super().__init__(settings.home, settings.database_url)
        self.settings = settings
        self.rating_writer = RatingWriter(self)


def open_store(settings: Settings | None = None) -> Store:
    """A store that is ready for use; an empty one sets itself up."""
    store = Store(settings or Settings.from_environment())
    upgrade.prepare(store)
    return store


def migrate() -> dict[str, str | None]:
    return {"found": upgrade.migrate(Store(Settings.from_environment())), "schema": upgrade.HEAD}
