"""What the structure layers and the copy mechanism need of the network under them."""

import abc
from collections.abc import Sequence
from typing import NamedTuple, Protocol

from torch import Tensor, nn

from gistmark_models.summarizing.parts import Part
from gistmark_models.summarizing.structure import Weights


class Source(NamedTuple):
    ids: list[int]
    sentences: list[int]
    """For each token, which of the passage's sentences it is in."""
    copy_ids: list[int]
    """The same as `ids`, but that unknown words are numbered on from the vocabulary's end."""
    unknown: list[str]


class Decoder(Protocol):
    def advance(self, tokens: Tensor, context: Tensor) -> Tensor:
        """Take each row's next tokens, and return a state for each."""

    def keep(self, rows: Tensor, are_sources_moved: bool) -> None:
        """Go on with these rows only."""


class Backbone(nn.Module, abc.ABC):
    size: int
    start_id: int
    end_id: int
    unknown_id: int
    word_width: int
    state_width: int
    feeds_context: bool
    """If so, the decoder needs each step's context before it takes the next token."""

    @abc.abstractmethod
    def source(self, sentences: Sequence[str], prefix: str) -> Source: ...

    @abc.abstractmethod
    def target(self, text: str, source: Source) -> list[int]: ...

    @abc.abstractmethod
    def text(self, ids: Sequence[int], source: Source) -> str: ...

    @abc.abstractmethod
    def sentence_states(self, parts: Sequence[Part], weights: Weights) -> Tensor: ...

    @abc.abstractmethod
    def word_states(self, ids: Tensor, mask: Tensor) -> Tensor: ...

    @abc.abstractmethod
    def decoder(self, memory: Tensor, mask: Tensor) -> Decoder: ...

    @abc.abstractmethod
    def logits(self, states: Tensor, contexts: Tensor) -> Tensor: ...
