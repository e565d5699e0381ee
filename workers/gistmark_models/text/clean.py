"""One spelling for texts that look alike, with a way back to what was typed."""

import functools
import unicodedata

import numpy as np
import regex

from gistmark_models.text.look_alikes import in_latin
from gistmark_models.text.normalize import PLAIN_MARKS, WORD
from gistmark_models.text.splitting import Span

_UNSEEN = regex.compile(r"[\p{Default_Ignorable_Code_Point}\p{Mn}\p{Me}\p{Cc}\p{Cf}]")
_INVISIBLE = regex.compile(r"\p{Default_Ignorable_Code_Point}")
_BLANKS = "\u115f\u1160\u2800\u3164\uffa0"
# Within ASCII too, some characters pass for others.
_SAME_SHAPE = str.maketrans("i10", "llo")


class CleanText:
    """The text on one line, without accents, invisible characters, look-alikes or curly quotes."""

    def __init__(self, typed: str) -> None:
        self._typed = typed
        pieces = list(map(_plain, typed))
        spaced = "".join(pieces)
        is_space = np.frombuffer(spaced.encode("utf-32-le", "replace"), np.uint32) == ord(" ")
        is_kept = ~(is_space & np.append(True, is_space[:-1]))
        self._origins = np.repeat(np.arange(len(typed)), list(map(len, pieces)))[is_kept]
        self.text = in_latin(" ".join(spaced.split()))
        matches = list(WORD.finditer(self.text))
        self.words = [match[0].lower() for match in matches]
        self.starts = np.array([match.start() for match in matches], np.int64)
        self.ends = np.array([match.end() for match in matches], np.int64)

    def typed_span(self, span: Span) -> Span:
        end = int(self._origins[span[1] - 1]) + 1
        while end < len(self._typed) and unicodedata.combining(self._typed[end]):
            end += 1
        return int(self._origins[span[0]]), end

    def clean_span(self, typed: Span) -> Span:
        start, end = self._origins.searchsorted(typed).clip(max=len(self.text)).tolist()
        return start, end

    def span_of_words(self, first: int, end: int) -> Span:
        return int(self.starts[first]), int(self.ends[end - 1])

    def words_in(self, span: Span) -> slice:
        first, end = self.starts.searchsorted(span).tolist()
        return slice(first, end)


def undisguised(text: str) -> str:
    """Undo invisible characters and look-alikes, and leave all else."""
    return in_latin(_INVISIBLE.sub("", text))


def shape_of(word: str) -> str:
    """Return a key that is the same for lower-case words that look the same."""
    return word.translate(_SAME_SHAPE)


@functools.lru_cache(4_096)
def _plain(character: str) -> str:
    if character.isspace() or character in _BLANKS:
        return " "
    return _UNSEEN.sub("", unicodedata.normalize("NFKD", character.translate(PLAIN_MARKS)))
