"""keys create, list and revoke."""

import click

from cascade import console
from service.access.roles import ROLES


@click.group()
def keys() -> None:
    """Create, list and revoke API keys."""


@keys.command()
@click.option("--role", type=click.Choice(ROLES), required=True)
@click.option("--name", default="", help="A reminder of who holds it.")
@console.json_option
def create(role: str, name: str, as_json: bool) -> None:
    """Print a new key, once: only its hash is stored."""
    from service.access import keys as service

    created = service.create(console.store(), role, name)
    if as_json:
        console.print_json(created)
    else:
        console.note(f"Key {created['key_id']}, with the {role} role. It will not be shown again.")
        click.echo(created["key"])


@keys.command("list")
@console.json_option
def list_(as_json: bool) -> None:
    """List the keys."""
    from service.access import keys as service
    from storage.values.timestamps import to_iso

    listed = [key | {"created_at": to_iso(key["created_at"])} for key in service.listed(console.store())]
    if as_json:
        console.print_json({"items": listed})
    else:
        console.print_table(("Key", "Role", "Name", "Created"), (list(key.values()) for key in listed))


@keys.command()
@click.argument("key_id", type=console.NUMBER)
def revoke(key_id: int) -> None:
    """Revoke a key, on every worker at once."""
    from service.access import keys as service

    service.revoke(console.store(), key_id)
    click.echo(f"Key {key_id} is revoked.")
