"""Read readings with their summaries, trees or translations, from JSON Lines."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from pydantic import AliasChoices, BaseModel, Field, TypeAdapter, ValidationError

from gistmark_models.errors import InputError
from gistmark_models.summarizing.coreference import Entities
from gistmark_models.text.json_lines import validated_lines
from gistmark_models.text.normalize import as_shown
from gistmark_models.text.prose import Prose
from gistmark_models.text.sections import Paragraph

_TEXTS: TypeAdapter[str | list[str]] = TypeAdapter(str | list[str])


class _Sentence(BaseModel):
    text: str
    new_paragraph: bool = False


class _Record(BaseModel, extra="allow"):
    text: str = Field("", validation_alias=AliasChoices("text", "article"))
    paragraphs: list[str | Paragraph] = []
    sentences: list[str | _Sentence] = []
    summary: str | list[str] = ""
    summaries: str | list[str] = Field([], validation_alias=AliasChoices("en", "human_summaries"))
    heads: list[int] | None = None
    coref: list[list[tuple[int, int, int]]] | None = None


@dataclass(frozen=True)
class Example:
    prose: Prose
    summaries: list[str]
    """In English. Each is a whole summary."""
    foreign_summaries: list[str]
    translation: str
    parents: list[int] | None
    entities: Entities | None


def read_examples(path: Path, language: str = "", most: int | None = None) -> list[Example]:
    examples = []
    for number, record in itertools.islice(validated_lines(path, _Record), most):
        try:
            examples.append(_example(record, language))
        except InputError as error:
            raise InputError(f"{path}, line {number}: {error}") from error
    if not examples:
        raise InputError(f"{path} has no readings.")
    return examples


def _example(record: _Record, language: str) -> Example:
    prose = _prose(record)
    if record.heads is not None and (
        not len(record.heads) == len(record.sentences) == len(prose)
        or not all(-1 <= head < len(prose) for head in record.heads)
    ):
        raise InputError("heads must give each of the sentences a parent, or -1.")
    extra = record.model_extra or {}
    try:
        foreign, *translations = (
            _listed(_TEXTS.validate_python(extra.get(key) or []))
            for key in (language, f"text_{language}", f"abstract_mt_{language}")
        )
    except ValidationError as error:
        raise InputError(f"The fields in '{language}' must be text, or lists of it.") from error
    return Example(
        prose,
        _listed(" ".join(_listed(record.summary))) + _listed(record.summaries),
        foreign,
        " ".join(translations[0] or translations[1]),
        record.heads,
        None if record.coref is None else [{row for row, _, _ in each} for each in record.coref],
    )


def _prose(record: _Record) -> Prose:
    if not record.sentences:
        paragraphs = (each if isinstance(each, str) else each.text for each in record.paragraphs)
        return Prose(record.text or "\n\n".join(paragraphs))
    text, spans = "", []
    for gap, sentence in _with_gaps(record):
        if sentence:
            text += gap + sentence
            spans.append((len(text) - len(sentence), len(text)))
    return Prose(text, spans)


def _with_gaps(record: _Record) -> Iterator[tuple[str, str]]:
    for each in record.sentences:
        sentence = _Sentence(text=each) if isinstance(each, str) else each
        yield "\n\n" if sentence.new_paragraph else " ", sentence.text.strip()


def _listed(texts: str | list[str]) -> list[str]:
    return list(filter(None, map(as_shown, [texts] if isinstance(texts, str) else texts)))
