"""The commands that create, list and revoke API keys."""

import click

from cascade import console, stores
from cascade.options import NUMBER, json_option
from service.access.roles import ROLES


@click.group()
def keys() -> None:
    """Create, list and revoke API keys."""


@keys.command()
@click.option("--role", type=click.Choice(ROLES), required=True, help="Each role includes those before it.")
@click.option("--name", default="", help="A reminder of who holds it.")
@json_option
def create(role: str, name: str, as_json: bool) -> None:
    """Print a new key, once: only its hash is stored."""
    from service.access import keys as service

    created = service.create(stores.open_store(), role, name)
    if as_json:
        console.print_json(created)
    else:
        console.note(f"Key {created['key_id']}, with the {role} role. It will not be shown again.")
        click.echo(created["key"])


@keys.command("list")
@json_option
def list_(as_json: bool) -> None:
    """List the keys."""
    from service.access import keys as service
    from storage.values.timestamps import to_iso

    stored = service.listed(stores.open_store())
    listed = [key | {"created_at": to_iso(key["created_at"])} for key in stored]
    if as_json:
        console.print_json({"items": listed})
    else:
        console.print_table(("Key", "Role", "Name", "Created"), (list(key.values()) for key in listed))


@keys.command()
@click.argument("key_id", type=NUMBER)
def revoke(key_id: int) -> None:
    """Revoke a key, on every worker at once."""
    from service.access import keys as service

    service.revoke(stores.open_store(), key_id)
    click.echo(f"Key {key_id} is revoked.")
