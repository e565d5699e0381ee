"""The headers imitate each platform's export. None came from a running platform."""

import pytest

from gistmark_models.errors import InputError
from gistmark_models.reviews.survey import read_survey
from gistmark_models.text.files import Upload
from gistmark_models.text.tables import TEXT_COLUMNS, read_table
from tests.support.files import csv_of, xlsx_of

SUMMARY = "Scouts look for a hollow, and dance to tell the others."
QUESTION = "Summarise how a swarm of bees chooses its home."
WHEN = "Monday, 4 January 2027, 10:00 AM"
EXPORTS = {
    "moodle quiz": [
        *(("Surname", "A"), ("Started on", WHEN), ("Question 1", QUESTION)),
        *(("Response 1", SUMMARY), ("Question 2", QUESTION), ("Response 2", "True")),
    ],
    "moodle worksheet": [
        *(("Identifier", "Participant 7"), ("Status", "Submitted for grading - 2 days late")),
        *(("Online text", SUMMARY), ("Feedback comments", QUESTION)),
    ],
    "canvas quiz": [
        *(("name", "A"), ("id", "007"), ("122: Who decides?", "Scouts"), ("1.0", "1.0")),
        *((f"123: {QUESTION}", SUMMARY), ("1.0", "0.0"), ("n correct", "1")),
    ],
    "google form": [
        *(("Timestamp", "2027/01/04 10:00:00 AM GMT+1"), ("Your name", "A B C")),
        *(("What did you write?", "Essay"), (QUESTION, SUMMARY)),
    ],
}


def texts_in(columns, names=TEXT_COLUMNS):
    return read_table(Upload("a.csv", csv_of(zip(*columns, strict=True))), names).column(names)


@pytest.mark.parametrize("export", EXPORTS)
@pytest.mark.parametrize("name", ["a.csv", "a.xlsx"])
def test_an_export_needs_no_option_and_keeps_its_columns(export, name):
    header, row = map(list, zip(*EXPORTS[export], strict=True))
    rows = [["2027: Bees"], header, row, ["-"] * len(row)]
    file = Upload(name, csv_of(rows, ";") if name == "a.csv" else xlsx_of(A=rows))
    table = read_table(file, TEXT_COLUMNS)
    assert table.column(TEXT_COLUMNS) == [SUMMARY, "-"]
    assert (table.header, table.rows[0]) == (header, row)
    assert read_survey(file).texts == [SUMMARY, ""]


@pytest.mark.parametrize(
    ("export", "extra", "candidates"),
    [
        ("moodle quiz", [("Response 3", SUMMARY)], "'Response 1', 'Response 3'"),
        ("canvas quiz", [("124: Why?", SUMMARY), ("1.0", "")], f"'123: {QUESTION}', '124: Why?'"),
        ("google form", [("Why?", SUMMARY)], f"'{QUESTION}', 'Why?'"),
        ("google form", [("Answer", "yes")], f"'{QUESTION}', 'Answer'"),
    ],
)
def test_two_plausible_columns_are_listed_and_either_can_be_named(export, extra, candidates):
    columns = EXPORTS[export] + extra
    with pytest.raises(InputError, match="several columns") as refusal:
        texts_in(columns)
    assert f": {candidates}." in str(refusal.value)
    assert texts_in(columns, [extra[0][0]]) == [extra[0][1]]


def test_a_named_column_is_never_replaced_by_a_guess():
    with pytest.raises(InputError, match="no column named 'work'"):
        texts_in(EXPORTS["moodle quiz"], ["work"])


def test_an_unknown_table_is_not_guessed_at():
    with pytest.raises(InputError, match=r"'id', 'notes'.*--text-column"):
        texts_in([("id", "1"), ("notes", SUMMARY)])


def test_reviews_lose_their_html():
    word = "<!--[if gte mso 9]><xml><w:View>Normal</w:View></xml><![endif]-->"
    style = "<style><!-- p {margin: 0} --></style>"
    cells = [f"{word}{style}<p>Fair &amp; <b>clear</b>.<o:p></o:p></p>", "<p><br></p>", "<p>-</p>"]
    file = Upload("a.csv", csv_of([["id", "comments"], *enumerate([*cells, "I <3 it"])]))
    assert read_survey(file).texts == ["Fair & clear.", "", "", "I <3 it"]
