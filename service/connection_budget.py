"""Share one server's PostgreSQL connections among its processes."""

from cascade_errors import InvalidError
from service.settings import Settings
from storage.db.database import MOST_CONNECTIONS

_DEFAULT_BUDGET = 30
_FOR_JOBS = 5  # one for the job worker, and two for each of the two jobs that it may run at once
_FEWEST = 2  # a write that waits for a lock must leave a connection for reads


def of_web_worker(settings: Settings, workers: int, with_job_worker: bool) -> int:
    """Return how many connections each web worker may open. Raises InvalidError if the budget is set too low."""
    reserved = _FOR_JOBS if with_job_worker else 0
    needed = workers * _FEWEST + reserved
    budget = settings.database_connections or max(_DEFAULT_BUDGET, needed)
    if settings.database_url and budget < needed:
        raise InvalidError(f"must be at least {needed} with --workers {workers}", "CASCADE_DATABASE_CONNECTIONS")
    return min((budget - reserved) // workers, MOST_CONNECTIONS)
