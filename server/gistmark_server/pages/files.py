"""Uploads and downloads, through the command line's readers. They need no model."""

import asyncio
import multiprocessing
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import TypeVar

from starlette.datastructures import FormData, UploadFile

from gistmark_models.errors import InputError
from gistmark_models.reviews.survey import Survey, read_survey
from gistmark_models.text.documents import read_document
from gistmark_models.text.files import Upload
from gistmark_models.text.table_output import table_bytes
from gistmark_server.pages.errors import PageError

__all__ = ["Survey", "table_bytes", "uploaded_reading", "uploaded_survey"]

Content = TypeVar("Content")


async def uploaded_reading(form: FormData) -> str | None:
    return await _read(form, read_document)


async def uploaded_survey(
    form: FormData, text_columns: Sequence[str], group_column: str
) -> tuple[Survey, list[str]] | None:
    """Return it with each review's group."""

    def read(file: Upload) -> tuple[Survey, list[str]]:
        survey = _survey_in(file, text_columns)
        groups = survey.table.column([group_column]) if group_column else [""] * len(survey.texts)
        return survey, groups

    return await _read(form, read)


def _survey_in(file: Upload, text_columns: Sequence[str]) -> Survey:
    if file.suffix.lower() not in (".xlsx", ".xlsm", ".zip"):
        return read_survey(file, text_columns)
    # openpyxl imports numpy, and can parse for seconds. Neither belongs in the serving process.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as reader:
        return reader.submit(read_survey, file, text_columns).result()


async def _read(form: FormData, read: Callable[[Upload], Content]) -> Content | None:
    file = form.get("file")
    if not isinstance(file, UploadFile) or not file.filename:
        return None
    try:
        return await asyncio.to_thread(read, Upload(file.filename[-100:], await file.read()))
    except InputError as error:
        raise PageError(400, str(error).replace("with --text-column", "below")) from error
