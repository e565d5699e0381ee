"""Read a folder or zip with a file for each student, as an LMS's "download all" gives it."""

import os
import re
import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from bs4 import BeautifulSoup

from gistmark_models.errors import InputError
from gistmark_models.text.archives import MOST_FILES, open_archive, read_member
from gistmark_models.text.documents import DOCUMENT_SUFFIXES, read_document
from gistmark_models.text.files import File, Upload, encodable, read_text

_MOST_ARCHIVE_BYTES = 1 << 30
_MOST_FILE_BYTES = 50 << 20
_SYSTEM_FILES = ("__macosx", "thumbs.db", "desktop.ini")
_MOODLE = re.compile(r"(?P<student>.+?)_(?P<id>\d+)_assignsubmission_")
_CANVAS = re.compile(
    r"(?P<student>[^\W\d_][^_]*)_(?:LATE_)?(?P<id>\d+)_(?:\d+_.|(?:text|link)\.html$)"
)


class Submission(NamedTuple):
    student: str
    id: str
    file: str
    text: str
    problem: str
    """Why there is no text, if the file could not be read."""


class _Entry(NamedTuple):
    path: PurePosixPath
    size: int
    read: Callable[[], bytes]

    def load(self) -> Upload:
        if self.size > _MOST_FILE_BYTES:
            raise InputError(f"{self.path} is larger than {_MOST_FILE_BYTES >> 20} MB.")
        return Upload(str(self.path), self.read())


def read_submissions(path: Path) -> list[Submission]:
    if path.is_dir():
        return _read_all(path, list(_folder_entries(path)))
    with open_archive(path, _MOST_ARCHIVE_BYTES) as archive:
        return _read_all(path, list(_archive_entries(archive)))


def only_file(zipped: File, suffixes: tuple[str, ...]) -> Upload | None:
    """Return the zip's file, if it has only one and that ends in one of `suffixes`."""
    with open_archive(zipped, _MOST_ARCHIVE_BYTES) as archive:
        entries = list(_archive_entries(archive))
        if len(entries) == 1 and entries[0].path.suffix.lower() in suffixes:
            return entries[0].load()
    return None


def _read_all(path: Path, entries: list[_Entry]) -> list[Submission]:
    if not entries:
        raise InputError(f"{path} holds no submissions.")
    submissions = [_submission(entry) for entry in sorted(entries, key=lambda entry: entry.path)]
    if all(submission.problem for submission in submissions):
        problems = " ".join(submission.problem for submission in submissions[:3])
        raise InputError(f"No file in {path} can be read. {problems}")
    return submissions


def _submission(entry: _Entry) -> Submission:
    text = problem = ""
    try:
        if entry.path.suffix.lower() not in DOCUMENT_SUFFIXES:
            raise InputError(f"{entry.path} is not a txt, html, docx or pdf file.")
        file = entry.load()
        is_canvas_page = _CANVAS.match(entry.path.name) and entry.path.name.endswith("_text.html")
        text = read_document(_without_heading(file) if is_canvas_page else file).strip()
    except InputError as error:
        problem = str(error)
    return Submission(*_author(entry.path), str(entry.path), encodable(text), problem)


def _without_heading(page: Upload) -> Upload:
    """A heading that repeats the page's title is the platform's, and not the student's."""
    markup = BeautifulSoup(read_text(page), "html.parser")
    if markup.h1 and markup.title and markup.h1.text.split() == markup.title.text.split():
        markup.h1.decompose()
    return Upload(page.name, markup.encode())


def _author(path: PurePosixPath) -> tuple[str, str]:
    """Return a name and an id from an LMS's file name. Any other path stands for itself."""
    for match in (*map(_MOODLE.match, path.parts), _CANVAS.match(path.name)):
        if match:
            return match["student"], match["id"]
    return str(path).removesuffix(path.suffix), ""


def _archive_entries(archive: zipfile.ZipFile) -> Iterator[_Entry]:
    for member in archive.infolist():
        name = member.filename.replace("\\", "/")
        path = PurePosixPath(name)
        if not name.endswith("/") and not any(map(_is_hidden, path.parts)):
            yield _Entry(path, member.file_size, partial(read_member, archive, member))


def _folder_entries(folder: Path) -> Iterator[_Entry]:
    def refuse(error: OSError) -> None:
        raise InputError(f"Cannot read {error.filename}: {error.strerror}.")

    count = 0
    for parent, folders, files in os.walk(folder, onerror=refuse):
        folders[:] = [name for name in folders if not _is_hidden(name)]
        # A link to a folder is not followed, so it gets a row that says it was not read.
        links = [name for name in folders if Path(parent, name).is_symlink()]
        for path in (Path(parent, name) for name in files + links if not _is_hidden(name)):
            if (count := count + 1) > MOST_FILES:
                raise InputError(f"{folder} holds more than {MOST_FILES:,} files.")
            relative = PurePosixPath(encodable(path.relative_to(folder).as_posix()))
            size = path.stat().st_size if path.is_file() else 0
            yield _Entry(relative, size, partial(_read_file, path, relative))


def _read_file(path: Path, name: PurePosixPath) -> bytes:
    if not path.is_file():
        raise InputError(f"{name} is a broken link, or not an ordinary file.")
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror}.") from error


def _is_hidden(name: str) -> bool:
    """Word leaves `~$` files beside the documents that it has open."""
    return (name.startswith((".", "~$")) and name != "..") or name.lower() in _SYSTEM_FILES
