"""How a teacher wants an activity to be graded."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, Field, model_validator

Points = Annotated[float, Field(ge=0, le=10_000, allow_inf_nan=False)]


class Rules(BaseModel, frozen=True):
    content_percent: int = Field(default=60, ge=0, le=100)
    level_points: tuple[Points, Points, Points, Points] = (40, 60, 80, 100)
    attempts: int = Field(default=3, ge=1, le=20)
    counts: Literal["best", "last"] = "best"
    shows_ideas: bool = False
    is_automatic: bool = False

    @property
    def maximum(self) -> float:
        return self.level_points[-1]

    def weighted(self, content: float, wording: float) -> float:
        return (self.content_percent * content + (100 - self.content_percent) * wording) / 100

    def points(self, content_level: int, wording_level: int) -> float:
        earned = self.level_points[content_level - 1], self.level_points[wording_level - 1]
        return min(round(self.weighted(*earned), 2), self.maximum)

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        if list(self.level_points) != sorted(self.level_points) or not self.maximum:
            raise ValueError("A higher level cannot earn fewer points, or the highest none.")
        return self
