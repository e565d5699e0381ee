"""Find a reading's paragraphs and headings, whether or not its lines were wrapped."""

import itertools
import re
from dataclasses import dataclass

from gistmark_models.text.splitting import Span

_LINE = re.compile(r"[^\s\u2060](?:[^\n\r]*[^\s\u2060])?")
_ENDS_SENTENCE = re.compile(r"[.!?:][\W\d]{0,5}$")
_WRAPPED_WIDTHS = range(50, 130)
_FULL_LINE = 0.7
_BULLET = re.compile(r"[-*+\u2022\u2013]\s")
_LONGEST_HEADING_WORDS = 10
_MOST_HEADINGS_IN_A_ROW = 2


@dataclass(frozen=True)
class Layout:
    paragraphs: list[Span]
    headings: list[Span]


def layout_of(text: str) -> Layout:
    lines = list(_LINE.finditer(text))
    widest = max((len(line[0]) for line in lines), default=0)
    widths = range(min(_WRAPPED_WIDTHS.start, round(_FULL_LINE * widest)), _WRAPPED_WIDTHS.stop)
    runs_on = [len(m[0]) in widths and not _ENDS_SENTENCE.search(m[0][-8:]) for m in lines]
    gaps = [text[one.end() : other.start()] for one, other in itertools.pairwise(lines)]
    is_blank = [max(gap.count("\n"), gap.count("\r")) > 1 for gap in gaps]
    # In wrapped text with blank lines, a full stop at the end of a line is chance.
    only_blank_lines = any(is_blank) and 3 * sum(runs_on) > len(lines)
    blocks = [line.span() for line in lines[:1]]
    for line, after_blank, continues in zip(lines[1:], is_blank, runs_on, strict=False):
        goes_on = only_blank_lines or continues or line[0][0].islower()
        if goes_on and not after_blank and not _BULLET.match(line[0]):
            blocks[-1] = blocks[-1][0], line.end()
        else:
            blocks.append(line.span())
    runs = itertools.groupby(blocks, lambda block: _is_heading(text[slice(*block)]))
    short = (list(run) for is_short, run in runs if is_short)
    # More short lines in a row are notes, verse or a list.
    headings = {block for run in short if len(run) <= _MOST_HEADINGS_IN_A_ROW for block in run}
    paragraphs = [block for block in blocks if block not in headings]
    return Layout(paragraphs, sorted(headings)) if paragraphs else Layout(blocks, [])


def _is_heading(block: str) -> bool:
    is_short = len(block.split(maxsplit=_LONGEST_HEADING_WORDS)) <= _LONGEST_HEADING_WORDS
    return is_short and not _ENDS_SENTENCE.search(block) and not _BULLET.match(block)
