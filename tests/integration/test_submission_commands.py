import pytest

from gistmark_models.text.tables import read_table
from tests.support.examples import READING_FILE, SUMMARIES, rows_of
from tests.support.files import csv_of, docx_of, pdf_of, zip_of
from tests.support.stack import gistmark

TEXT = SUMMARIES["short"]


def test_each_kind_of_submission_scores_alike_and_a_scan_fails_alone(stack, tmp_path):
    file, out = tmp_path / "class.zip", tmp_path / "out.xlsx"
    readable = {"001.txt": TEXT, "002.docx": docx_of(TEXT), "003.pdf": pdf_of([TEXT])}
    file.write_bytes(zip_of(readable | {"004.html": TEXT, "005.pdf": pdf_of([]), "006.txt": ""}))
    options = ("--source", READING_FILE, "--server", stack.address, "--out", out)
    assert "005.pdf has no text, so it may be a scan" in gistmark("score", file, *options).stderr
    table = read_table(out, ["status"])
    assert table.column(["student"]) == [f"00{n}" for n in range(1, 7)]
    assert table.column(["status"]) == [*["scored"] * 4, "unreadable_file", "empty_text"]
    first, *others = map(float, table.column(["content_score"])[:4])
    assert others == pytest.approx([first] * 3, abs=0.005)


def test_a_quiz_export_is_scored_with_a_word_on_its_column_and_ids(stack, tmp_path):
    file, out = tmp_path / "quiz.csv", tmp_path / "out.csv"
    file.write_bytes(csv_of([["ID", "Response 1"], ["007", TEXT], ["008", "-"]]))
    options = ("--source", READING_FILE, "--server", stack.address, "--out", out)
    notes = gistmark("score", file, *options).stderr
    assert "Reading the column 'Response 1'" in notes and "ids such as 007" in notes
    assert [row["status"] for row in rows_of(out)] == ["scored", "empty_text"]


def test_scores_are_not_written_among_the_submissions(tmp_path):
    (tmp_path / "a.txt").write_text(TEXT)
    options = ("--source", READING_FILE, "--out", tmp_path / "a.txt")
    assert "Put it outside" in gistmark("score", tmp_path, *options, status=1).stderr
