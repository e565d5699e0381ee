"""`gistmark keys`."""

import re
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from gistmark_server.cli.parameters import DataDir
from gistmark_server.cli.terminal import CommandError, printable

if TYPE_CHECKING:
    from gistmark_jobs.database import Database

app = typer.Typer(help="Manage tenants' API keys.", no_args_is_help=True)


@app.command()
def create(
    tenant: Annotated[str, Argument(metavar="TENANT", help="A school or platform, new or not.")],
    note: Annotated[str, Option(metavar="TEXT", help="What the key is for.")] = "",
    data_dir: DataDir = None,
) -> None:
    """Print a new key. Once there is one, every call needs a key."""
    from gistmark_jobs import tenants
    from gistmark_jobs.settings import NAME_PATTERN

    if not re.fullmatch(NAME_PATTERN, tenant):
        raise CommandError("A tenant's name is up to 63 letters, digits, '.', '_' and '-'.")
    with _store(data_dir) as database:
        print(database.write(tenants.create_key, tenant, printable(note)))
    print("Only its digest is stored, so it cannot be shown again.", file=sys.stderr)


@app.command("list")
def list_keys(data_dir: DataDir = None) -> None:
    """List keys by id and tenant."""
    from tabulate import tabulate

    from gistmark_jobs import tenants

    with _store(data_dir) as database:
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
    with _store(data_dir) as database:
        if not database.write(tenants.revoke_key, id_):
            raise CommandError(f"No key in use has the id '{id_}'. See: gistmark keys list")


@contextmanager
def _store(data_dir: Path | None) -> Iterator["Database"]:
    from gistmark_jobs.database import Database
    from gistmark_jobs.preparation import prepare
    from gistmark_server.cli.options import reported_errors, settings_from

    settings = settings_from(data_dir=data_dir)
    with reported_errors():
        prepare(settings)
        with closing(Database(settings)) as database:
            yield database


def _day(seconds: float | None) -> str:
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%d}" if seconds else ""
