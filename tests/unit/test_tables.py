import csv
import io

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from gistmark_models.errors import InputError
from gistmark_models.text.table_output import write_table
from gistmark_models.text.tables import TEXT_COLUMNS, read_table

TEXTS = ["Bees dance, then fly; “café” talk.", 'She said "go"\nand left.', "Naïve scouts"]


def saved(tmp_path, content, encoding="utf-8"):
    path = tmp_path / "class.csv"
    path.write_bytes(content.encode(encoding))
    return path


def delimited(rows, delimiter=","):
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=delimiter).writerows(rows)
    return buffer.getvalue()


def texts_in(path):
    return read_table(path, TEXT_COLUMNS).column(TEXT_COLUMNS)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("delimiter", ",;\t|")
@pytest.mark.parametrize("above", [[], [["Summary"], []], [["Summary", ""], ["", ""]]])
def test_reads_files_as_people_save_them(tmp_path, encoding, delimiter, above):
    rows = [*above, ["ID", " TEXT "], ["007", TEXTS[0]], [], ["", ""], ["8", TEXTS[1]]]
    path = saved(tmp_path, delimited([*rows, ["9", TEXTS[2]]], delimiter), encoding)
    table = read_table(path, TEXT_COLUMNS)
    assert table.column(TEXT_COLUMNS) == TEXTS
    assert table.column(["id"]) == ["007", "8", "9"]


def test_one_column_needs_no_quotes_and_keeps_an_empty_answer(tmp_path):
    path = saved(tmp_path, 'text\nBees dance, then fly; fast.\n""\n\n"Quoted, too"\n')
    assert texts_in(path) == ["Bees dance, then fly; fast.", "", "Quoted, too"]


def test_a_typed_row_may_open_with_a_quotation(tmp_path):
    path = saved(tmp_path, 'id\ttext\n1\t"Bees dance," it says.\n2\tThey fly.\n')
    assert texts_in(path) == ['"Bees dance," it says.', "They fly."]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (",type,text\n0,quiz,a\n1,essay,b\n", ["a", "b"]),
        ("summary,type,\na,text,x\nb,answer,y\n", ["a", "b"]),
        ("text\na\nSummary, bees fly\nb, c\n", ["a", "Summary, bees fly", "b, c"]),
        ("summary\nAnswer, bees fly\na\nb\n", ["Answer, bees fly", "a", "b"]),
        ("Summary\n\nText\na\n", ["a"]),
    ],
)
def test_the_header_is_neither_a_title_nor_a_students_row(tmp_path, content, expected):
    assert texts_in(saved(tmp_path, content)) == expected


def test_text_beats_its_synonyms(tmp_path):
    assert texts_in(saved(tmp_path, "summary,text\na,b\n")) == ["b"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("id;comment\n1;x\n", "no column named 'text'.*'id', 'comment'"),
        ("answer,summary\nx,y\n", "several columns.*'answer', 'summary'"),
        ("id,text\n1,bees, and more\n", "line 2: 3 cells under 2 columns"),
        ('id,text\n1,"never closed\n2,second\n', "line 2: a double quote is never closed"),
        ('id,text\n1,"never closed\n2,he said "hi" too\n', "line 2: a double quote"),
        ('name,text,note\n"Doe, J","Bees" fly,\n', "line 2: a double quote"),
        ("PK\x03\x04\x00\x00", "not plain text"),
        ("", "no column named"),
    ],
)
def test_names_what_is_wrong(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        texts_in(saved(tmp_path, content))


def test_numbers_take_decimal_commas_and_refuse_the_rest(tmp_path):
    table = read_table(saved(tmp_path, "text;good;bad\na;-0,5;1\nb;1.25;nan\n"), TEXT_COLUMNS)
    assert table.numbers(["good"]) == [-0.5, 1.25]
    with pytest.raises(InputError, match="line 3: bad 'nan' is not a number"):
        table.numbers(["bad"])


def test_no_written_cell_is_a_formula_and_numbers_stay_numbers(tmp_path):
    formulas = ["=1+1", "+SUM(A1)", "-2+3", "@A1", "\t=1", "- a bullet"]
    harmless = ["-0.55", "-1,5", "-1e-05", "-", "007", "a=b"]
    path = tmp_path / "out.csv"
    write_table(path, [formulas, harmless])
    with path.open(encoding="utf-8-sig", newline="") as file:
        assert list(csv.reader(file)) == [[f"'{cell}" for cell in formulas], harmless]


@given(
    texts=st.lists(st.text(st.sampled_from('ab ,;\t|"\n\r\u2028é😀'), max_size=12), max_size=6),
    delimiter=st.sampled_from(",;\t|"),
)
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
def test_any_well_formed_table_reads_back(tmp_path, texts, delimiter):
    content = delimited([["id", "text"], *enumerate(texts)], delimiter)
    assert texts_in(saved(tmp_path, content)) == texts
