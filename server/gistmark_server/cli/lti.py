"""`gistmark lti`."""

import sys
from typing import Annotated

import typer
from typer import Argument, Option

from gistmark_server.cli.parameters import DataDir
from gistmark_server.cli.store import check_tenant, opened_store
from gistmark_server.cli.terminal import CommandError, printable

app = typer.Typer(help="Connect learning platforms over LTI 1.3.", no_args_is_help=True)

Tenant = Annotated[str, Argument(metavar="TENANT", help="The school that it is for, new or not.")]


@app.command()
def invite(tenant: Tenant, data_dir: DataDir = None) -> None:
    """Print a link with which an LMS's administrator registers Gistmark, once."""
    from gistmark_server.lti import platforms

    check_tenant(tenant)
    base = _public_url()
    with opened_store(data_dir) as database:
        print(f"{base}/lti/register/{database.write(platforms.invite, tenant)}")
    print(f"It works once, within {platforms.INVITATION_DAYS} days.", file=sys.stderr)


@app.command()
def register(
    tenant: Tenant,
    issuer: Annotated[str, Option(metavar="URL", help="The platform's issuer, or platform id.")],
    client_id: Annotated[str, Option(metavar="ID", help="The id that it gave to Gistmark.")],
    deployment_id: Annotated[
        list[str], Option(metavar="ID", help="Repeatable. '*' takes all of this client's.")
    ],
    auth_url: Annotated[str, Option(metavar="URL", help="Its OpenID authentication address.")],
    token_url: Annotated[str, Option(metavar="URL", help="Its access token address.")],
    jwks_url: Annotated[str, Option(metavar="URL", help="Its public key set.")],
    data_dir: DataDir = None,
) -> None:
    """Register a platform by hand, and print what to enter there."""
    from gistmark_server.lti import platforms, registration

    check_tenant(tenant)
    base = _public_url()
    if not all(value.strip() for value in (issuer, client_id, *deployment_id)):
        raise CommandError("The issuer, the client id and a deployment id cannot be empty.")
    with opened_store(data_dir) as database:
        urls = (registration.checked_url(url.strip()) for url in (auth_url, token_url, jwks_url))
        platform = platforms.Platform(issuer.strip(), client_id.strip(), *urls)
        for id_ in map(str.strip, deployment_id):
            deployment = platforms.ANY_DEPLOYMENT if id_ == "*" else id_
            database.write(platforms.register, platform, deployment, tenant)
    print(f"Login URL                   {base}{registration.LOGIN_PATH}")
    print(f"Launch and deep link URL    {base}{registration.LAUNCH_PATH}")
    print(f"Key set URL                 {base}{registration.JWKS_PATH}")


@app.command("list")
def list_platforms(data_dir: DataDir = None) -> None:
    """List platforms and their deployments."""
    from tabulate import tabulate

    from gistmark_server.lti import platforms

    with opened_store(data_dir) as database:
        found = database.read(platforms.list_deployments)
    rows = [
        [printable(cell) for cell in (p.id, tenant, p.issuer, p.client_id, deployment or "*")]
        for p, deployment, tenant in found
    ]
    print(tabulate(rows, ["Id", "Tenant", "Issuer", "Client", "Deployment"], disable_numparse=True))


@app.command()
def remove(
    platform_id: Annotated[str, Argument(metavar="ID", help="As `lti list` shows it.")],
    data_dir: DataDir = None,
) -> None:
    """Shut a platform out. Its activities stay, and come back if it is registered again."""
    from gistmark_server.lti import platforms

    with opened_store(data_dir) as database:
        if not database.write(platforms.remove, printable(platform_id)):
            raise CommandError("No platform has that id. See: gistmark lti list")


@app.command()
def rotate_key(
    now: Annotated[
        bool, Option("--now", help="Withdraw the old key at once, as after a leak.")
    ] = False,
    data_dir: DataDir = None,
) -> None:
    """Publish a new signing key, which takes over in an hour."""
    from gistmark_server.lti import keys

    with opened_store(data_dir) as database:
        database.write(keys.rotate, at_once=now)


def _public_url() -> str:
    from gistmark_server.cli.options import settings_from

    if not (url := settings_from().public_url):
        raise CommandError("Set GISTMARK_PUBLIC_URL to the address that browsers will use.")
    return url
