"""The choices in training a summariser."""

from dataclasses import dataclass
from typing import Literal

from gistmark_models.summarizing.folder import Backbone
from gistmark_models.summarizing.structure import Structures

Method = Literal["supervised", "multitask", "reinforced"]


@dataclass(frozen=True, kw_only=True)
class SummarizerRecipe:
    backbone: Backbone = "pretrained"
    structures: Structures = "both"
    width: int | None = None
    """Of a sentence's state. A BiLSTM's other sizes follow from it."""
    abstractive: bool = True
    t5: str = "google-t5/t5-small"
    source_words: int = 700
    epochs: int = 1
    language: str = ""
    translator: str = ""
    """Makes the targets in that language."""
    method: Method = "reinforced"
    seed: int = 0

    @property
    def state_width(self) -> int:
        return self.width or (512 if self.backbone == "bilstm" else 64)
