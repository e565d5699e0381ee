"""Make a data folder ready for a server or a worker."""

from contextlib import closing
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from filelock import FileLock
from sqlalchemy import Connection
from sqlalchemy.exc import DBAPIError

from gistmark_jobs.celery_app import create_app, declare_queues
from gistmark_jobs.database import Database
from gistmark_jobs.errors import StartupError
from gistmark_jobs.settings import Settings


def prepare_data_folder(settings: Settings) -> None:
    """Create or upgrade the store and the queues, one process at a time."""
    folder = settings.data_dir
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(folder / "prepare.lock"), closing(Database(settings)) as database:
            # The folder may be an open one that existed. SQLite's logs inherit this mode.
            database.path.touch(mode=0o600)
            database.write(_migrate)
            with create_app(settings) as app:
                declare_queues(app)
    except OSError as error:
        raise StartupError(f"Cannot use the data folder {folder}: {error.strerror}.") from error
    except DBAPIError as error:
        raise StartupError(f"Cannot open the databases in {folder}: {error.orig}.") from error
    except CommandError as error:
        raise StartupError(
            f"The job store in {folder} was written by a newer Gistmark ({error})."
        ) from error


def _migrate(connection: Connection) -> None:
    config = Config(attributes={"connection": connection})
    scripts = Path(__file__).with_name("migrations")
    config.set_main_option("script_location", str(scripts).replace("%", "%%"))
    command.upgrade(config, "head")
