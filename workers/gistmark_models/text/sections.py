"""Read textbook sections with their books' own summaries, from JSON lines."""

from pathlib import Path

from pydantic import BaseModel

from gistmark_models.text.json_lines import validated_lines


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
    return [section for _, section in validated_lines(path, Section)]
