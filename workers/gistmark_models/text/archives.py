"""Open a zip in place, if what it declares is within bounds. xlsx and docx are zips too."""

import io
import zipfile
import zlib
from pathlib import Path

from gistmark_models.errors import InputError
from gistmark_models.text.files import File

MOST_FILES = 10_000
_ENCRYPTED = 0x1


def open_archive(file: File, most_bytes: int) -> zipfile.ZipFile:
    try:
        archive = zipfile.ZipFile(file if isinstance(file, Path) else io.BytesIO(file.content))
    except OSError as error:
        raise InputError(f"Cannot read {file}: {error.strerror or error}.") from error
    except (zipfile.BadZipFile, ValueError, NotImplementedError) as error:
        raise damaged(file) from error
    members = [member for member in archive.infolist() if not member.is_dir()]
    if len(members) > MOST_FILES:
        archive.close()
        raise InputError(f"{file} holds {len(members):,} files. The limit is {MOST_FILES:,}.")
    if sum(member.file_size for member in members) > most_bytes:
        archive.close()
        raise InputError(f"{file} unpacks to more than {most_bytes >> 20:,} MB.")
    return archive


def read_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    if member.flag_bits & _ENCRYPTED:
        raise InputError(f"{member.filename} has a password. Unpack the zip first.")
    # Only these two can be stopped at the declared size.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise InputError(f"{member.filename} is packed in a rare way. Unpack the zip first.")
    try:
        with archive.open(member) as stream:
            return stream.read(member.file_size)
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError, RuntimeError) as error:
        raise InputError(f"{member.filename} is damaged in the zip.") from error


def damaged(file: File) -> InputError:
    return InputError(f"{file} is damaged, has a password, or is not a {file.suffix.lower()} file.")
