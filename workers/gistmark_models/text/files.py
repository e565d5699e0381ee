"""Read a text file as an editor or a spreadsheet saved it."""

import gzip
import zlib
from dataclasses import dataclass
from pathlib import Path, PurePath

from bs4 import UnicodeDammit

from gistmark_models.errors import InputError


@dataclass(frozen=True)
class Upload:
    """A file that is held in memory, with as much of `Path` as the readers use."""

    name: str
    content: bytes

    @property
    def suffix(self) -> str:
        return PurePath(self.name).suffix

    def read_bytes(self) -> bytes:
        return self.content

    def __str__(self) -> str:
        return self.name


File = Path | Upload


def read_text(path: File) -> str:
    """Decode UTF-8, Windows-1252, or any Unicode form that has a byte-order mark."""
    try:
        content = path.read_bytes()
        # An upload is never unpacked, as it could swell past any limit.
        if isinstance(path, Path) and path.suffix == ".gz":
            content = gzip.decompress(content)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(
            f"Cannot read {path}: {getattr(error, 'strerror', None) or error}."
        ) from error
    text = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    if "\0" in text or text.startswith(("%PDF-", "{\\rtf")):
        raise InputError(f"{path} is not plain text. Save it as UTF-8 text or CSV.")
    return text


def encodable(text: str) -> str:
    """Replace halves of surrogate pairs, which can be neither sent nor saved."""
    return text.encode(errors="replace").decode()
