"""Read a text file as an editor or a spreadsheet saved it."""

import gzip
import zlib
from pathlib import Path

from bs4 import UnicodeDammit

from gistmark_models.errors import InputError


def read_text(path: Path) -> str:
    """Decode UTF-8, Windows-1252, or any Unicode form that has a byte-order mark."""
    try:
        content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(
            f"Cannot read {path}: {getattr(error, 'strerror', None) or error}."
        ) from error
    text = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    if "\0" in text or text.startswith(("%PDF-", "{\\rtf")):
        raise InputError(f"{path} is not plain text. Save it as UTF-8 text or CSV.")
    return text
