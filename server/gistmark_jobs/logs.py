"""One log format for server and workers."""

import logging
import traceback
from typing import Any

from pythonjsonlogger.json import JsonFormatter

from gistmark_jobs.settings import Settings


class _WithoutErrorText(logging.Formatter):
    def formatException(self, exc_info: Any) -> str:
        """An exception's own message could quote a student, so only its type and place show."""
        kind, _, frames = exc_info
        return "".join(traceback.format_tb(frames)) + getattr(kind, "__name__", "")


class _Json(_WithoutErrorText, JsonFormatter):
    pass


def configure_logging(settings: Settings) -> None:
    """Log to standard error. Libraries are heard only when they warn."""
    handler = logging.StreamHandler()
    fields = "%(levelname)s %(name)s: %(message)s"
    handler.setFormatter(
        _Json(fields, timestamp=True, rename_fields={"levelname": "level", "name": "logger"})
        if settings.log_format == "json"
        else _WithoutErrorText(f"%(asctime)s {fields}")
    )
    logging.basicConfig(handlers=[handler])
    logging.captureWarnings(True)
    logging.raiseExceptions = False  # A full disk must not be reported on the full disk.
    for package in ("gistmark_server", "gistmark_workers"):
        logging.getLogger(package).setLevel(settings.log_level)
