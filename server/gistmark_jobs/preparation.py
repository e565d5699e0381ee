"""Make the job store and the data folder ready for a server or a worker."""

import stat
from contextlib import closing
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from filelock import FileLock
from sqlalchemy import Connection
from sqlalchemy.exc import DBAPIError

from gistmark_jobs.celery_app import create_app, declare_queues
from gistmark_jobs.database import Database, StoreUnavailable
from gistmark_jobs.errors import StartupError
from gistmark_jobs.settings import Settings

_OUR_FILES = ("jobs.sqlite3", "broker.sqlite3", "prepare.lock", "server.lock")


def prepare(settings: Settings) -> None:
    """Create or upgrade the store and the queues, one process at a time."""
    folder = settings.data_dir
    place = "on PostgreSQL" if settings.database_url else f"in {folder}"
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(folder / "prepare.lock"), closing(Database(settings)) as database:
            if not settings.database_url:
                _create_privately(database.path)
            if not settings.broker_url:
                _create_privately(folder / "broker.sqlite3")
                with create_app(settings, settings.model_names) as app:
                    declare_queues(app)
            _close_to_others(folder)
            database.write(_migrate)
    except OSError as error:
        raise StartupError(f"Cannot use the data folder {folder}: {error.strerror}.") from error
    except (DBAPIError, StoreUnavailable) as error:
        cause = getattr(error, "orig", error)
        raise StartupError(f"Cannot open the job store {place}: {cause}.") from error
    except CommandError as error:
        raise StartupError(
            f"The job store {place} was written by a newer Gistmark ({error})."
        ) from error


def _create_privately(path: Path) -> None:
    """SQLite's logs inherit the mode. Closing a file that exists would drop our locks on it."""
    if not path.exists():
        path.touch(mode=0o600)


def _close_to_others(folder: Path) -> None:
    """A folder that holds other things too keeps its mode, and our files in it are closed."""
    everything = list(folder.iterdir())
    ours = [path for path in everything if path.name.startswith(_OUR_FILES)]
    for path in [folder] * (ours == everything) + ours:
        try:
            if (mode := stat.S_IMODE(path.stat().st_mode)) & 0o077:
                path.chmod(mode & 0o700)
        except (FileNotFoundError, PermissionError):
            continue  # A log that was just closed, or a volume that its host owns.


def _migrate(connection: Connection) -> None:
    config = Config(attributes={"connection": connection})
    scripts = Path(__file__).with_name("migrations")
    config.set_main_option("script_location", str(scripts).replace("%", "%%"))
    command.upgrade(config, "head")
