import datetime
import json
import subprocess
import sys

import openpyxl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from gistmark_models.errors import InputError
from gistmark_models.scoring.dataset import read_graded
from gistmark_models.text.files import Upload
from gistmark_models.text.table_output import write_table
from gistmark_models.text.tables import TEXT_COLUMNS, read_table
from tests.support.files import csv_of, unzipped, xlsx_of, zip_of


def table_in(name, content):
    return read_table(Upload(name, content), TEXT_COLUMNS)


@pytest.mark.parametrize(
    ("cell", "shown"),
    [
        (7.0, "7"),
        ("007", "007"),
        ((7, "000"), "007"),
        ((712, '"S"000\\-00'), "S007-12"),
        (123456789012345, "123456789012345"),
        (0.1 + 0.2, "0.3"),
        ((-3.5, "0.00"), "-3.50"),
        ((3.5, "0"), "3.5"),
        ((1200, "#,##0"), "1200"),
        ((0.85, "0%"), "85%"),
        (True, "TRUE"),
        ((datetime.datetime(2026, 3, 1), "d/m/yy"), "2026-03-01"),
        ((datetime.datetime(2026, 3, 1, 9, 30), "d/m/yy h:mm"), "2026-03-01 09:30:00"),
        ("one_x000D_\ntwo", "one\r\ntwo"),
        ("=Bees dance", "=Bees dance"),
    ],
)
def test_a_cell_reads_as_excel_shows_it(cell, shown):
    assert table_in("a.xlsx", xlsx_of(A=[["id", "text"], [cell, "x"]])).rows == [[shown, "x"]]


def test_a_formula_gives_its_result_and_a_wrong_dimension_loses_no_row():
    parts = unzipped(xlsx_of(A=[["id", "text"], ["=3+4", "x"], [8, "y"]]))
    name = "xl/worksheets/sheet1.xml"
    parts[name] = parts[name].replace(b"<v></v>", b"<v>7</v>").replace(b"A1:B3", b"A1:A1")
    assert table_in("a.xlsx", zip_of(parts)).rows == [["7", "x"], ["8", "y"]]


def test_the_sheet_with_the_column_is_read():
    rows = [["Summary"], [], ["id", "Text"], [1, "a"], [], ["id", "Text"], [2, None, "late"]]
    cover = [["Summary"], ["Students", 2]]
    content = xlsx_of(["Old"], Cover=cover, Old=rows, Blank=[["id", "text"]], Class=rows)
    table = table_in("a.XLSX", content)
    assert (table.rows, table.line_numbers) == ([["1", "a", ""], ["2", "", "late"]], [4, 7])


def test_json_lines_keep_every_key_and_each_numbers_spelling():
    content = b'{"id": "007", "text": "a", "n": 1.50}\r\n\n{"text": null, "tags": [1, {"b": true}]}'
    table = table_in("a.jsonl", content)
    assert table.header == ["id", "text", "n", "tags"]
    assert table.rows == [["007", "a", "1.50", ""], ["", "", "", '[1, {"b": true}]']]


def test_a_zipped_table_is_a_table():
    content = zip_of({"Form.csv": csv_of([["text"], ["a"]]), "__MACOSX/._Form.csv": b""})
    table = table_in("Form.csv.zip", content)
    assert (table.rows, table.path.name) == ([["a"]], "Form.csv.zip")


@pytest.mark.parametrize(
    ("name", "make", "cause"),
    [
        ("a.xlsx", lambda: xlsx_of(A=[["text"], ["a"]], B=[["text"], ["b"]]), "sheets.*'A', 'B'"),
        ("a.xlsx", lambda: xlsx_of(A=[["id", "work"]]), "no column named.*'id', 'work'"),
        ("a.xlsx", lambda: zip_of({"a.xml": bytes(51 << 20)}), "unpacks to more than 50 MB"),
        ("a.xlsx", lambda: zip_of({"a.xml": b""}), "is not a .xlsx file"),
        ("a.xlsx", lambda: b"text\na", "is not a .xlsx file"),
        ("a.xls", lambda: b"", "Save it as xlsx or CSV"),
        ("a.jsonl", lambda: b'{"text": "a"}\n{"text": ', "line 2 is not JSON"),
        ("a.json", lambda: b'[{"text": "a"}]', "line 1 is not a JSON object"),
        ("a.jsonl", lambda: b'{"text": "a", "text": "b"}', "the key 'text' twice"),
        ("a.zip", lambda: zip_of({"a.txt": b"a"}), "must hold one table"),
    ],
)
def test_names_what_is_wrong(name, make, cause):
    with pytest.raises(InputError, match=cause):
        table_in(name, make())


def test_training_data_may_mix_formats(tmp_path):
    rows = [["reading_id", "text", "content", "wording"], [7, "Bees fly.", 3.25, 2]]
    (tmp_path / "summaries.xlsx").write_bytes(xlsx_of(A=rows))
    (tmp_path / "readings.jsonl").write_text('{"reading_id": 7, "text": "Bees fly far away."}')
    [row] = read_graded(tmp_path)
    assert (row.text, row.reading, row.scores) == ("Bees fly.", "Bees fly far away.", (3.25, 2))


def test_written_xlsx_has_text_and_numbers_but_no_formula(tmp_path):
    texts = ["007", "=1+1", "#N/A", "- a bullet", "1e5", "12345678901234567"]
    write_table(tmp_path / "out.xlsx", [[*texts, "-0.50"]])
    [cells] = openpyxl.load_workbook(tmp_path / "out.xlsx").active.rows
    assert [(c.value, c.data_type) for c in cells] == [*((t, "s") for t in texts), (-0.5, "n")]


def test_a_cell_too_long_for_excel_is_not_cut(tmp_path):
    with pytest.raises(InputError, match=r"Row 2 \('007'\).*out\.csv"):
        write_table(tmp_path / "out.xlsx", [["id", "text"], ["007", "a" * 40_000]])


def test_an_uploaded_workbook_brings_no_numpy_into_the_server(tmp_path):
    (tmp_path / "a.xlsx").write_bytes(xlsx_of(A=[["comments"], ["Good."]]))
    code = """
import asyncio, sys
from starlette.datastructures import FormData, UploadFile
from gistmark_server.pages.files import uploaded_survey
form = FormData(file=UploadFile(open(sys.argv[1], "rb"), filename="a.xlsx"))
survey, _ = asyncio.run(uploaded_survey(form, [], ""))
print(survey.texts, "numpy" in sys.modules)
"""
    printed = subprocess.check_output([sys.executable, "-c", code, tmp_path / "a.xlsx"], text=True)
    assert printed == "['Good.'] False\n"


CELLS = st.text('ab =+-"<&,\t\n\r\x1b\u2028é😀', max_size=8) | st.text("-.0017", max_size=18)


@given(st.lists(CELLS, max_size=8))
@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
def test_every_format_gives_the_same_cells(tmp_path, texts):
    header, rows = ["id", "text"], [[f"{n:03}", text] for n, text in enumerate(texts)]
    write_table(tmp_path / "a.xlsx", [header, *rows])
    lines = (json.dumps(dict(zip(header, row, strict=True)), ensure_ascii=False) for row in rows)
    assert read_table(tmp_path / "a.xlsx", TEXT_COLUMNS).rows == rows
    assert table_in("a.jsonl", "\n".join(lines).encode()).rows == rows
    assert table_in("a.csv", csv_of([header, *rows])).rows == rows
