"""Build the published input: the summary, a separator, then as much of the reading as fits.

Texts are not cleaned up. Line breaks and quotes are tokens to this model, and move its scores.
"""

import functools
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from gistmark_models.encoding.tokens import for_user_text
from gistmark_models.results import Unscored
from gistmark_models.text.normalize import WORD
from gistmark_models.text.sentences import centralities, sentence_starts

_SPECIAL_TOKENS = 3
_CACHED_READINGS = 32
# Below this share of the input, what is left of a reading is too little to score against.
_LEAST_READING_SHARE = 1 / 16


@dataclass(frozen=True, kw_only=True)
class TokenSequence:
    token_ids: NDArray[np.int64]
    global_count: int
    """This many tokens at the start, through the separator, have global attention."""
    reading_fraction: float = 1.0


class _Reading:
    def __init__(self, text: str, tokenizer: Tokenizer) -> None:
        encoding = tokenizer.encode(text, add_special_tokens=False)
        self.token_ids = np.array(encoding.ids, np.int64)
        self._text = text
        self._token_starts = np.array([start for start, _ in encoding.offsets])

    def shortened(self, room: int) -> NDArray[np.int64]:
        """Keep the most central sentences that fit, whole and in their order."""
        if len(self.token_ids) <= room:
            return self.token_ids
        tokens, sentence_ends = self._by_centrality
        fitting = sentence_ends[(sentence_ends > 0) & (sentence_ends <= room)]
        # If not even one sentence fits, the start of one is better than no reading.
        return self.token_ids[np.sort(tokens[: fitting[-1] if len(fitting) else room])]

    @functools.cached_property
    def _by_centrality(self) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Token positions from the most central sentence to the least, and where each ends."""
        starts = sentence_starts(self._text)
        ends = [*starts[1:], None]
        scores = centralities([self._text[a:b] for a, b in zip(starts, ends, strict=True)])
        # Ties are broken evenly over the text, so that they never cost the ending alone.
        spread = np.arange(len(starts)) * 0.618034 % 1
        sentence_ranks = np.lexsort((spread, -scores.round(9))).argsort()
        token_ranks = sentence_ranks[np.searchsorted(starts, self._token_starts, "right") - 1]
        return token_ranks.argsort(kind="stable"), np.bincount(token_ranks).cumsum()


class SequenceBuilder:
    def __init__(self, tokenizer: Tokenizer, max_tokens: int) -> None:
        self._tokenizer = for_user_text(tokenizer)
        self._start, self._separator = tokenizer.encode("").ids
        self._max_tokens = max_tokens
        self._reading = functools.lru_cache(_CACHED_READINGS)(
            lambda text: _Reading(text, tokenizer)
        )

    def build(self, summary: str, reading_text: str) -> TokenSequence | Unscored:
        if not WORD.search(summary):
            return Unscored.EMPTY_TEXT
        summary_ids = self._tokenizer.encode(summary, add_special_tokens=False).ids
        reading = self._reading(reading_text)
        room = self._max_tokens - _SPECIAL_TOKENS - len(summary_ids)
        if room < min(len(reading.token_ids), self._max_tokens * _LEAST_READING_SHARE):
            return Unscored.TEXT_TOO_LONG
        kept = reading.shortened(room)
        global_part = [self._start, *summary_ids, self._separator]
        return TokenSequence(
            token_ids=np.concatenate([global_part, kept, [self._separator]]),
            global_count=len(global_part),
            reading_fraction=len(kept) / len(reading.token_ids) if reading_text else 1.0,
        )
