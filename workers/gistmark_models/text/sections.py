"""Read textbook sections with their books' own summaries, from JSON lines."""

from pathlib import Path

from pydantic import BaseModel, ValidationError

from gistmark_models.errors import InputError
from gistmark_models.text.files import read_text


class Paragraph(BaseModel):
    text: str


class Section(BaseModel):
    book: str = ""
    chapter: str = ""
    paragraphs: list[Paragraph]
    summary: list[str] = []

    @property
    def text(self) -> str:
        return "\n\n".join(paragraph.text for paragraph in self.paragraphs)


def read_sections(path: Path) -> list[Section]:
    sections = []
    for number, line in enumerate(read_text(path).split("\n"), start=1):
        try:
            sections += [Section.model_validate_json(line)] if line.strip() else []
        except ValidationError as error:
            problem = error.errors()[0]
            field = ".".join(map(str, problem["loc"]))
            raise InputError(f"{path}, line {number}: {field} {problem['msg']}.") from error
    return sections
