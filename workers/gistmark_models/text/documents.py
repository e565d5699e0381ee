"""Read a document's text, with a blank line between its paragraphs."""

import io
import re
import statistics
from collections.abc import Iterator

from bs4 import BeautifulSoup

from gistmark_models.errors import InputError
from gistmark_models.text.archives import damaged, open_archive
from gistmark_models.text.files import File, encodable, read_text
from gistmark_models.text.normalize import raised

_HTML_SUFFIXES = (".html", ".htm", ".xhtml")
DOCUMENT_SUFFIXES = (".txt", ".md", *_HTML_SUFFIXES, ".docx", ".pdf")

_MOST_UNPACKED_BYTES = 100 << 20
_MOST_PAGES = 500
_ONLY_PICTURES = "has no text, so it may be a scan. Run text recognition on it first."
_SHORT_LINE = 0.85
_ENDS_SENTENCE = re.compile(r"[.!?:]\W{0,2}$")
_BLOCKS = "p,div,li,h1,h2,h3,h4,h5,h6,blockquote,pre,tr,section,article,dt,dd,figcaption"


def read_document(file: File) -> str:
    """Take text, HTML, docx or PDF, by the file's name."""
    suffix = file.suffix.lower()
    if suffix in _HTML_SUFFIXES:
        paragraphs = _html_paragraphs(file)
    elif suffix in (".docx", ".pdf"):
        if suffix == ".docx":
            open_archive(file, _MOST_UNPACKED_BYTES).close()
        content = io.BytesIO(file.read_bytes())
        try:
            paragraphs = list((_pdf_paragraphs if suffix == ".pdf" else _docx_paragraphs)(content))
        except InputError as error:
            raise InputError(f"{file} {error}") from None
        except Exception as error:  # A damaged file can make either parser raise anything.
            raise damaged(file) from error
    else:
        return read_text(file)
    return "\n\n".join(filter(None, (" ".join(text.split()) for text in paragraphs)))


def _html_paragraphs(file: File) -> list[str]:
    page = BeautifulSoup(read_text(file), "html.parser")
    for hidden in page.select("title,nav,noscript"):
        hidden.decompose()
    if page.img and not page.get_text().strip():
        raise InputError(f"{file} {_ONLY_PICTURES}")
    for exponent in page.select("sup"):
        exponent.string = raised(exponent.get_text())
    for block in page.select(_BLOCKS):
        block.insert(0, "\0")
        block.append("\0")
    for gap in page.select("br,td,th"):
        gap.insert_after("\1" if gap.name == "br" else " ")
    return [part.replace("\1", " ") for part in re.split(r"\0|\x01\s*\x01", page.get_text())]


def _docx_paragraphs(content: io.BytesIO) -> Iterator[str]:
    import docx

    document = docx.Document(content).element
    for run in document.xpath("//w:r[w:rPr/w:vertAlign/@w:val='superscript']/w:t"):
        run.text = raised(run.text or "")
    # This takes in tables too, which `paragraphs` leaves out.
    texts = [paragraph.text for paragraph in document.xpath("//w:p[not(ancestor::w:p)]")]
    if not "".join(texts).strip() and document.xpath("//w:t[normalize-space()]"):
        raise InputError("has text only in text boxes or tracked changes. Save it as a PDF.")
    if not "".join(texts).strip() and document.xpath("//w:drawing | //w:pict"):
        raise InputError(_ONLY_PICTURES)
    yield from texts


def _pdf_paragraphs(content: io.BytesIO) -> Iterator[str]:
    """A PDF has only lines. A short one ends a paragraph, unless a sentence runs on from it."""
    import pypdf

    pages = pypdf.PdfReader(content).pages
    if len(pages) > _MOST_PAGES:
        raise InputError(f"has more than {_MOST_PAGES} pages.")
    lines = [
        s for page in pages for line in page.extract_text().splitlines() if (s := line.strip())
    ]
    if not lines:
        raise InputError(_ONLY_PICTURES)
    width, paragraph = statistics.median_high(map(len, lines)), ""
    for line, following in zip(lines, [*lines[1:], ""], strict=True):
        is_word_broken = line.endswith("-") and line[-2:-1].isalpha() and following[:1].islower()
        paragraph += line[:-1] if is_word_broken else f"{line} "
        is_heading = len(line) < width / 2 and not following[:1].islower()
        is_last = len(line) < _SHORT_LINE * width and _ENDS_SENTENCE.search(line)
        if is_heading or is_last or not following:
            yield encodable(paragraph)
            paragraph = ""
