"""For the commands that work on the job store directly."""

import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from gistmark_server.cli.terminal import CommandError

if TYPE_CHECKING:
    from gistmark_jobs.database import Database


@contextmanager
def opened_store(data_dir: Path | None) -> Iterator["Database"]:
    from gistmark_jobs.database import Database
    from gistmark_jobs.preparation import prepare
    from gistmark_server.cli.options import reported_errors, settings_from

    settings = settings_from(data_dir=data_dir)
    with reported_errors():
        prepare(settings)
        with closing(Database(settings)) as database:
            yield database


def check_tenant(name: str) -> None:
    from gistmark_jobs.settings import NAME_PATTERN

    if not re.fullmatch(NAME_PATTERN, name):
        raise CommandError("A tenant's name is up to 63 letters, digits, '.', '_' and '-'.")
