"""Store, read and delete the options of placements. They are kept as the JSON that was put."""

from collections.abc import Mapping, Sequence
from typing import Any

from cascade_errors import InvalidError, NotFoundError
from service.placements.names import LABEL_DAYS, MAX_PLACEMENTS, check_name
from service.store import Store
from storage.evaluation import ab_tests
from storage.operations import placements, state
from storage.values import timestamps


def put(store: Store, name: str, options: Mapping[str, Any]) -> dict[str, Any]:
    """Create a placement or replace its options, and return it. A change ends an A/B test of its options."""
    check_name(name, "name")
    with store.write() as connection:
        state.lock(connection)
        stored = placements.options(connection, name)
        if stored is None and placements.count(connection) >= MAX_PLACEMENTS:
            raise InvalidError(f"there are {MAX_PLACEMENTS} placements already; delete one first", "name")
        if stored != options:
            placements.save(connection, name, options)
            ab_tests.end(connection, name)
    return _describe(name, options)


def get(store: Store, name: str) -> dict[str, Any]:
    """Return a placement, or raise NotFoundError."""
    with store.connect() as connection:
        return _describe(name, _options(connection, name))


def stored_options(store: Store, name: str) -> dict[str, Any] | None:
    """Return a placement's options, or None if the name is only a label."""
    with store.connect() as connection:
        return placements.options(connection, name)


def page(store: Store, n: int, offset: int) -> dict[str, Any]:
    """Return a page of placements in the order of their names, and all the labels in use."""
    with store.snapshot() as connection:
        rows, total = placements.page(connection, n, offset)
        labels = labels_in_use(connection)
    return {"items": [_describe(*row) for row in rows], "total": total, "labels": labels}


def delete(store: Store, name: str) -> None:
    """Delete a placement's options, and end an A/B test of them. Its results stay."""
    with store.write() as connection:
        state.lock(connection)
        _options(connection, name)
        placements.remove(connection, name)
        ab_tests.end(connection, name)


def labels_in_use(connection: Any) -> Sequence[str]:
    """Return the names without stored options that have had a list lately."""
    return placements.labels(connection, timestamps.today() - LABEL_DAYS)


def _options(connection: Any, name: str) -> dict[str, Any]:
    options = placements.options(connection, name)
    if options is None:
        raise NotFoundError(f"no placement {name!r} has stored options", "name")
    return options


def _describe(name: str, options: Mapping[str, Any]) -> dict[str, Any]:
    return {"name": name, **options}
