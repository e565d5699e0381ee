"""Read reviews with people's marks of which text explains which rating."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field

from gistmark_models.errors import InputError
from gistmark_models.text.json_lines import validated_lines
from gistmark_models.text.splitting import Span


class Opinion(BaseModel):
    span: Span
    category: str


class Judgement(BaseModel):
    span: Span
    aspect: str
    level: int = Field(ge=1, le=5)
    confidence: float = Field(default=1, ge=0, le=1)


class MarkedReview(BaseModel):
    text: str
    ratings: dict[str, float | None] = {}
    evidence: dict[str, list[Span]] = {}
    opinions: list[Opinion] = []
    judgements: list[Judgement] = []


def read_marked(
    path: Path, categories: Sequence[tuple[str, str]], lines: Literal["all", "odd", "even"] = "all"
) -> list[MarkedReview]:
    """`categories` pairs aspects with the categories of opinion that are evidence for them."""

    def is_wanted(number: int) -> bool:
        return lines != ("even" if number % 2 else "odd")

    reviews = []
    for number, review in validated_lines(path, MarkedReview, is_wanted):
        for opinion in review.opinions:
            for aspect, category in categories:
                if category == opinion.category:
                    review.evidence.setdefault(aspect, []).append(opinion.span)
        marked = [j.span for j in review.judgements] + [
            s for v in review.evidence.values() for s in v
        ]
        if not all(0 <= start < end <= len(review.text) for start, end in marked):
            raise InputError(f"{path}, line {number}: a span is empty or lies outside the text.")
        reviews.append(review)
    found = {opinion.category for review in reviews for opinion in review.opinions}
    if missing := [category for _, category in categories if category not in found]:
        raise InputError(
            f"{path} has no '{missing[0]}' opinion. It has: {', '.join(sorted(found))}."
        )
    return reviews
