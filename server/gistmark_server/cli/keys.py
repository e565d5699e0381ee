"""`gistmark keys`."""

import sys
from datetime import UTC, datetime
from typing import Annotated

import typer
from typer import Argument, Option

from gistmark_server.cli.parameters import DataDir
from gistmark_server.cli.store import check_tenant, opened_store
from gistmark_server.cli.terminal import CommandError, printable

app = typer.Typer(help="Manage tenants' API keys.", no_args_is_help=True)


@app.command()
def create(
    tenant: Annotated[str, Argument(metavar="TENANT", help="A school or platform, new or not.")],
    note: Annotated[str, Option(metavar="TEXT", help="What the key is for.")] = "",
    data_dir: DataDir = None,
) -> None:
    """Print a new key. Once there is one, every call needs a key."""
    from gistmark_jobs import tenants

    check_tenant(tenant)
    with opened_store(data_dir) as database:
        print(database.write(tenants.create_key, tenant, printable(note)))
    print("Only its digest is stored, so it cannot be shown again.", file=sys.stderr)


@app.command("list")
def list_keys(data_dir: DataDir = None) -> None:
    """List keys by id and tenant."""
    from tabulate import tabulate

    from gistmark_jobs import tenants

    with opened_store(data_dir) as database:
        keys = database.read(tenants.list_keys)
    rows = [[k.id, k.tenant, _day(k.created_at), _day(k.revoked_at), k.note] for k in keys]
    print(tabulate(rows, ["Id", "Tenant", "Created", "Revoked", "Note"], disable_numparse=True))


@app.command()
def revoke(
    key_id: Annotated[str, Argument(metavar="ID", help="As `keys list` shows it, or the key.")],
    data_dir: DataDir = None,
) -> None:
    """Stop a key from working, on every server within a second or two."""
    from gistmark_jobs import tenants

    id_ = printable(key_id).removeprefix("gm_").partition("_")[0]
    with opened_store(data_dir) as database:
        if not database.write(tenants.revoke_key, id_):
            raise CommandError(f"No key in use has the id '{id_}'. See: gistmark keys list")


def _day(seconds: float | None) -> str:
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%d}" if seconds else ""
