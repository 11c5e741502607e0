"""Items and users, which have the same calls."""

from typing import Any

import marshmallow as ma
from marshmallow import fields

from api.http.blueprint import Blueprint
from api.http.context import store
from api.http.fields import Attributes, Id, Paging, about, page_of
from service.data import entities


class UserBody(ma.Schema):
    attributes = Attributes(**about("Numbers, categories, text, tag lists and numeric vectors, by name."))


class ItemBody(UserBody):
    hidden = fields.Boolean(**about("A hidden item is never listed."))


class User(UserBody):
    user_id = Id(required=True)


class Item(ItemBody):
    item_id = Id(required=True)


class UpsertOptions(ma.Schema):
    replace = fields.Boolean(load_default=False, **about("A row's `attributes` replace all the stored ones."))


class UpsertReceipt(ma.Schema):
    received = fields.Integer(required=True)
    changed = fields.Integer(required=True)


def _resource(
    name: str, schema: type[ma.Schema], body: type[ma.Schema], example_id: str, example_attributes: dict[str, Any]
) -> Blueprint:
    """Return the routes of `items` or of `users`. `schema` describes a whole row, and `body` one without its id."""
    blueprint = Blueprint(name, __name__, description=f"{name.title()} and their attributes.")
    kind = entities.KINDS[name]
    singular = name.removesuffix("s")
    example = {"attributes": example_attributes}
    collection_path = f"/{name}"
    member_path = f"/{name}/<id:{kind.id_field}>"

    @blueprint.call("POST", collection_path, "write", f"upsert_{name}")
    @blueprint.batch(schema, example=[{kind.id_field: example_id, **example}])
    @blueprint.arguments(UpsertOptions, location="query")
    @blueprint.response(200, UpsertReceipt)
    def upsert(rows: list[dict[str, Any]], options: dict[str, bool]) -> Any:
        """Create or update a batch

        Either all the rows are stored or none is. A field or an attribute that a row leaves out stays as it is, and a
        null removes an attribute.
        """
        return entities.upsert(store(), kind, rows, **options)

    @blueprint.call("PATCH", collection_path, "write", f"patch_{name}")
    @blueprint.batch(schema, example=[{kind.id_field: example_id, **example}])
    @blueprint.response(200, UpsertReceipt)
    def patch_batch(rows: list[dict[str, Any]]) -> Any:
        """Change some attributes of a batch

        Nothing is created: if any id is unknown, the answer is 404 and no row is stored. A null removes an attribute.
        """
        return entities.patch_batch(store(), kind, rows)

    @blueprint.call("GET", collection_path, "read", f"list_{name}")
    @blueprint.arguments(Paging, location="query")
    @blueprint.response(200, page_of(schema))
    def page(paging: dict[str, Any]) -> Any:
        """List them in the order of their ids"""
        return entities.page(store(), kind, **paging)

    @blueprint.call("GET", member_path, "read", f"get_{singular}")
    @blueprint.response(200, schema)
    def get(**path: str) -> Any:
        """Read one"""
        return entities.get(store(), kind, path[kind.id_field])

    @blueprint.call("PUT", member_path, "write", f"put_{singular}")
    @blueprint.arguments(body, example=example)
    @blueprint.response(200, schema)
    def put(given: dict[str, Any], **path: str) -> Any:
        """Create or replace one"""
        return entities.replace(store(), kind, path[kind.id_field], given)

    @blueprint.call("PATCH", member_path, "write", f"patch_{singular}")
    @blueprint.arguments(body, example=example)
    @blueprint.response(200, schema)
    def patch(given: dict[str, Any], **path: str) -> Any:
        """Change some attributes of one

        A null removes an attribute.
        """
        return entities.patch(store(), kind, path[kind.id_field], given)

    @blueprint.call("DELETE", member_path, "write", f"delete_{singular}")
    @blueprint.response(204)
    def delete(**path: str) -> None:
        """Delete one"""
        entities.delete(store(), kind, path[kind.id_field])

    return blueprint


items = _resource("items", Item, ItemBody, "mug", {"title": "Blue mug", "price": 9.25})
users = _resource("users", User, UserBody, "ann", {"country": "fr"})
