import io
import textwrap
import zipfile

import docx
import pytest

from gistmark_models.errors import InputError
from gistmark_models.text.documents import read_document
from gistmark_models.text.files import Upload
from tests.support.examples import READING
from tests.support.files import pdf_of

PARAGRAPHS = READING.strip().split("\n\n")


def as_docx():
    document, content = docx.Document(), io.BytesIO()
    for paragraph in PARAGRAPHS[:-1]:
        document.add_paragraph(paragraph)
    document.add_table(1, 1).cell(0, 0).text = PARAGRAPHS[-1]
    document.save(content)
    return content.getvalue()


def as_html():
    body = "".join(f"<p>{textwrap.fill(p).replace('swarm', '<b>sw</b>arm')}" for p in PARAGRAPHS)
    return f"<title>Site</title><script>a = 1</script><nav>Home</nav>{body}".encode("utf-16")


@pytest.mark.parametrize(
    ("name", "make"),
    [("a.DOCX", as_docx), ("a.pdf", lambda: pdf_of(PARAGRAPHS)), ("a.htm", as_html)],
)
def test_each_format_gives_the_same_paragraphs(name, make):
    assert read_document(Upload(name, make())).split("\n\n") == PARAGRAPHS


def test_two_line_breaks_end_a_paragraph():
    assert read_document(Upload("a.html", b"One<br>two.<br>\n<br/>Three.")) == "One two.\n\nThree."


def test_what_cannot_be_read_is_refused_with_its_cause():
    swollen = io.BytesIO()
    with zipfile.ZipFile(swollen, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("word/document.xml", bytes(101 << 20))
    for name, content, cause in [
        ("a.pdf", pdf_of([]), "may be a scan"),
        ("a.pdf", pdf_of(PARAGRAPHS)[:500], "damaged"),
        ("a.docx", b"text", "is not a .docx file"),
        ("a.docx", swollen.getvalue(), "more than 100 MB"),
        ("a.doc", as_docx(), "not plain text"),
    ]:
        with pytest.raises(InputError, match=f"{name} .*{cause}"):
            read_document(Upload(name, content))


def test_an_exponent_does_not_run_into_its_base():
    document, content = docx.Document(), io.BytesIO()
    document.add_paragraph("About 10").add_run("-11").font.superscript = True
    document.save(content)
    for upload in Upload("a.docx", content.getvalue()), Upload("a.html", b"About 10<sup>-11</sup>"):
        assert read_document(upload) == "About 10⁻¹¹"
