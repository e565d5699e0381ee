import os
import struct

import pytest

from gistmark_models.errors import InputError
from gistmark_models.text.tables import TEXT_COLUMNS, read_table
from tests.support.files import docx_of, pdf_of, zip_of

SUMMARY = "Scouts look for a hollow, and dance to tell the others."


@pytest.fixture(params=["folder", "zip"])
def read(request, tmp_path):
    def read(files):
        path = tmp_path / f"class.{request.param}"
        if request.param == "zip":
            path.write_bytes(zip_of(files))
        else:
            for name, content in files.items():
                (path / name).parent.mkdir(parents=True, exist_ok=True)
                (path / name).write_bytes(content)
        return read_table(path, TEXT_COLUMNS)

    return read


def test_every_submission_has_a_row_and_no_system_file_does(read):
    page, text = f"<body><p>{SUMMARY}</p>".encode(), SUMMARY.encode("utf-16")
    submissions = [
        ("007", "", "007.txt", text),
        ("Student Å", "12", "Student Å_12_assignsubmission_file_/my_1_2_x.docx", docx_of(SUMMARY)),
        ("Student Å", "12", "Student Å_12_assignsubmission_onlinetext_/onlinetext.html", page),
        ("Student B", "13", "Week 3/Student B_13_assignsubmission_file_x.TXT", text),
        ("studentc", "14", "studentc_14_456_x.pdf", pdf_of([SUMMARY])),
        ("studentd", "15", "studentd_LATE_15_457_x.txt", text),
        ("studente", "16", "studente_16_text.html", b"<title>A: E</title><h1>A: E</h1>" + page),
    ]
    litter = dict.fromkeys(["__MACOSX/a.txt", ".DS_Store", ".git/a.txt", "~$x.docx"], b"x")
    table = read({name: content for *_, name, content in submissions} | litter)
    assert table.header == ["student", "id", "file", "text", "problem"]
    assert table.rows == [[*names, SUMMARY, ""] for *names, _ in submissions]
    assert not table.unreadable


@pytest.mark.parametrize(
    ("name", "make", "cause"),
    [
        ("b.pdf", lambda: pdf_of([]), "may be a scan"),
        ("b.docx", lambda: docx_of("", has_picture=True), "may be a scan"),
        ("b.html", lambda: b"<p><img src='a.png'></p>", "may be a scan"),
        ("b.docx", lambda: b"PK", "is damaged"),
        ("b.jpg", lambda: b"x", "is not a txt, html, docx or pdf"),
        ("b.txt", lambda: bytes(51 << 20), "larger than 50 MB"),
    ],
)
def test_an_unreadable_file_fails_alone_and_is_not_an_empty_one(read, name, make, cause):
    table = read({"a.txt": SUMMARY.encode(), name: make(), "c.txt": b""})
    assert table.column(TEXT_COLUMNS) == [SUMMARY, "", ""]
    assert list(table.unreadable) == [1]
    assert table.unreadable[1].startswith(name) and cause in table.unreadable[1]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({".DS_Store": b""}, "holds no submissions"),
        ({"a.jpg": b""}, r"No file in .* can be read\. a\.jpg"),
        ({f"{n}.txt": b"" for n in range(10_001)}, "10,000"),
    ],
)
def test_names_what_is_wrong_with_the_whole(read, files, cause):
    with pytest.raises(InputError, match=cause):
        read(files)


def declaring(size, tmp_path):
    content = bytearray(zip_of({"a.txt": SUMMARY, "b.txt": SUMMARY}))
    struct.pack_into("<I", content, content.rindex(b"PK\1\2") + 24, size)
    (tmp_path / "a.zip").write_bytes(content)
    return tmp_path / "a.zip"


def test_an_archive_is_refused_on_its_declared_size(tmp_path):
    with pytest.raises(InputError, match="unpacks to more than 1,024 MB"):
        read_table(declaring(2 << 30, tmp_path), TEXT_COLUMNS)


def test_a_file_longer_than_declared_is_damaged_and_not_cut(tmp_path):
    table = read_table(declaring(5, tmp_path), TEXT_COLUMNS)
    assert table.unreadable == {1: "b.txt is damaged in the zip."}


def test_links_and_pipes_neither_vanish_nor_block(tmp_path):
    (tmp_path / "a.txt").write_text(SUMMARY)
    (tmp_path / "b.txt").symlink_to("missing.txt")
    os.mkfifo(tmp_path / "c.txt")
    assert list(read_table(tmp_path, TEXT_COLUMNS).unreadable) == [1, 2]
