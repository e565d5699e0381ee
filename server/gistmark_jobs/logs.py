"""One log format for server and workers."""

import logging

from gistmark_jobs.settings import Settings


def configure_logging(settings: Settings) -> None:
    """Log to standard error. Libraries are heard only when they warn."""
    logging.basicConfig(format="%(asctime)s %(levelname)s %(name)s: %(message)s")
    for package in ("gistmark_server", "gistmark_workers"):
        logging.getLogger(package).setLevel(settings.log_level)
