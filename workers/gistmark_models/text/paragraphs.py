"""Find a reading's paragraphs and headings, whether or not its lines were wrapped."""

import itertools
import re
from dataclasses import dataclass

from gistmark_models.text.splitting import Span

_LINE = re.compile(r"[^\s\u2060](?:[^\n\r]*[^\s\u2060])?")
_ENDS_SENTENCE = re.compile(r"[.!?:][\W\d]{0,5}$")
_WRAPPED_WIDTHS = range(50, 130)
_LONGEST_HEADING_WORDS = 10


@dataclass(frozen=True)
class Layout:
    paragraphs: list[Span]
    headings: list[Span]


def layout_of(text: str) -> Layout:
    lines = list(_LINE.finditer(text))
    runs_on = [len(m[0]) in _WRAPPED_WIDTHS and not _ENDS_SENTENCE.search(m[0][-8:]) for m in lines]
    gaps = [text[one.end() : other.start()] for one, other in itertools.pairwise(lines)]
    is_blank = [max(gap.count("\n"), gap.count("\r")) > 1 for gap in gaps]
    # In wrapped text with blank lines, a full stop at the end of a line is chance.
    only_blank_lines = any(is_blank) and 3 * sum(runs_on) > len(lines)
    blocks = [line.span() for line in lines[:1]]
    for line, after_blank, continues in zip(lines[1:], is_blank, runs_on, strict=False):
        if not after_blank and (only_blank_lines or continues or line[0][0].islower()):
            blocks[-1] = blocks[-1][0], line.end()
        else:
            blocks.append(line.span())
    headings = {block for block in blocks if _is_heading(text[slice(*block)])}
    paragraphs = [block for block in blocks if block not in headings]
    return Layout(paragraphs, sorted(headings)) if paragraphs else Layout(blocks, [])


def _is_heading(block: str) -> bool:
    is_short = len(block.split(maxsplit=_LONGEST_HEADING_WORDS)) <= _LONGEST_HEADING_WORDS
    return is_short and not _ENDS_SENTENCE.search(block)
