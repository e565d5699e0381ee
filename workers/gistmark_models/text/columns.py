"""Tell a column by its name, or by the form that a platform's export gives it."""

import re
from collections.abc import Sequence

from gistmark_models.errors import InputError
from gistmark_models.text.files import File
from gistmark_models.text.markup import without_markup

_MOODLE_ANSWER = re.compile(r"response\d+|onlinetext")
_CANVAS_QUESTION = re.compile(r"\s*\d+: ")
_CANVAS_POINTS = re.compile(r"\s*\d+(?:[.,]\d+)?\s*")
# Google Forms in four languages, Microsoft Forms, and Moodle's Feedback.
_FORM_COLUMNS = (
    *("Timestamp", "Zeitstempel", "Horodateur", "Marca temporal"),
    *("Completion time", "User full name"),
)
_SET_BY_TEACHER = re.compile(r"(?:question|rightanswer|prompt|reading|source)(?:\d+|text)?")
_LETTER = re.compile(r"[^\W\d_]")
_SENTENCE_WORDS = 5
_LEAST_SENTENCE_SHARE = 0.1
_SAMPLE_CELLS, _SAMPLE_CHARACTERS = 500, 2_000


class UsualNames(tuple[str, ...]):
    """What a column of students' writing tends to be called. An export's own name will do too."""


def named(header: Sequence[str], names: Sequence[str]) -> list[int]:
    wanted = {_fold(name) for name in names}
    return [index for index, cell in enumerate(header) if _fold(cell) in wanted]


def is_header(cells: Sequence[str], names: Sequence[str]) -> bool:
    if named(cells, names):
        return True
    return isinstance(names, UsualNames) and (bool(_quiz_answers(cells)) or _is_form(cells))


def find_column(
    path: File, header: Sequence[str], rows: Sequence[Sequence[str]], names: Sequence[str]
) -> int:
    """Return the one column that `names` can mean, or say which ones it could."""
    found = named(header, names[:1])
    if not found:
        found = named(header, names)
        if isinstance(names, UsualNames):
            found = _plausible(header, rows, found)
    if not found:
        raise missing_column(path, names, header)
    if len(found) > 1:
        candidates = ", ".join(f"'{header[index]}'" for index in found)
        raise InputError(
            f"{path} has several columns that could be '{names[0]}': {candidates}. "
            "Rename one, or name the text column with --text-column."
        )
    return found[0]


def missing_column(path: File, names: Sequence[str], header: Sequence[str]) -> InputError:
    found = ", ".join(f"'{cell[:200]}'" for cell in header[:30])
    hint = " Name the text column with --text-column." if isinstance(names, UsualNames) else ""
    return InputError(
        f"{path} has no column named {' or '.join(repr(name) for name in names)}. "
        + (f"Its first row has: {found}.{hint}" if found else "Its first row is empty.")
    )


def _plausible(header: Sequence[str], rows: Sequence[Sequence[str]], usual: list[int]) -> list[int]:
    """A usual name always stays in. Any other column drops out if it holds no sentences."""
    quiz = _quiz_answers(header)
    if quiz:
        others = quiz
    elif _is_form(header):
        others = [i for i, name in enumerate(header) if not _SET_BY_TEACHER.fullmatch(_fold(name))]
    else:
        return usual
    written = [index for index in others if _has_sentences([row[index] for row in rows])]
    return sorted({*usual, *(written or quiz)})


def _quiz_answers(header: Sequence[str]) -> list[int]:
    return [
        index
        for index, (name, following) in enumerate(zip(header, [*header[1:], ""], strict=False))
        if _MOODLE_ANSWER.fullmatch(_fold(name))
        or (_CANVAS_QUESTION.match(name) and _CANVAS_POINTS.fullmatch(following))
    ]


def _is_form(header: Sequence[str]) -> bool:
    """A form's columns bear its questions, so only its own first columns are known."""
    return bool(named(header, _FORM_COLUMNS)) and sum(map(_has_letter, header)) > 1


def _has_sentences(cells: Sequence[str]) -> bool:
    answers = [cell for cell in cells if _has_letter(cell)]
    sample = answers[:: 1 + len(answers) // _SAMPLE_CELLS]
    sentences = sum(
        sum(map(_has_letter, without_markup(cell)[:_SAMPLE_CHARACTERS].split())) >= _SENTENCE_WORDS
        for cell in sample
    )
    return sentences > 0 and sentences >= _LEAST_SENTENCE_SHARE * len(sample)


def _has_letter(text: str) -> bool:
    return bool(_LETTER.search(text))


def _fold(name: str) -> str:
    return re.sub(r"[\s_\"-]+", "", name).casefold()
