"""Files as office programs and platforms save them, made in memory."""

import csv
import io
import textwrap
import zipfile

import docx
import openpyxl
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure


def csv_of(rows, delimiter=","):
    content = io.StringIO()
    csv.writer(content, delimiter=delimiter).writerows(rows)
    return content.getvalue().encode("utf-8-sig")


def xlsx_of(hidden=(), **sheets):
    """A cell is a value, or a value and its number format."""
    book, content = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        sheet.sheet_state = "hidden" if title in hidden else "visible"
        for row, cells in enumerate(rows, start=1):
            for column, cell in enumerate(cells, start=1):
                value, number_format = cell if isinstance(cell, tuple) else (cell, "General")
                sheet.cell(row, column, value).number_format = number_format
    book.save(content)
    return content.getvalue()


def docx_of(text, *, has_picture=False):
    document, content = docx.Document(), io.BytesIO()
    document.add_paragraph(text)
    if has_picture:
        picture = io.BytesIO()
        Figure((1, 1)).savefig(picture, format="png")
        document.add_picture(picture)
    document.save(content)
    return content.getvalue()


def pdf_of(paragraphs):
    content, figure = io.BytesIO(), Figure((8, 11))
    lines = [line for paragraph in paragraphs for line in textwrap.wrap(paragraph, 100)]
    for number, line in enumerate(lines):
        figure.text(0.05, 0.95 - number / 50, line, size=8)
    with PdfPages(content) as pages:
        pages.savefig(figure)
    return content.getvalue()


def zip_of(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, member in files.items():
            archive.writestr(name, member)
    return content.getvalue()


def unzipped(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}
