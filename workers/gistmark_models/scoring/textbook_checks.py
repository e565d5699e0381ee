"""Check feedback and Content where the right answer is known: textbooks' own summaries."""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from tabulate import tabulate

from gistmark_models.errors import InputError
from gistmark_models.scoring.results import Assessment, Submission, Use
from gistmark_models.scoring.scorer import Scorer
from gistmark_models.text.normalize import normalize
from gistmark_models.text.sections import Section
from gistmark_models.text.units import units

_FEWEST_SENTENCES = 4
_SAME_IDEA = 0.45
_OTHER_IDEA = 0.2
_MOST_DELETIONS = 3

Findings = Iterator[tuple[str, bool]]


def textbook_report(scorer: Scorer, sections: Sequence[Section], most: int) -> str:
    rng = random.Random(0)
    usable = [s for s in sections if len(_sentences(" ".join(s.summary))) >= _FEWEST_SENTENCES]
    if len(usable) < 2:
        raise InputError(f"Two sections need summaries of {_FEWEST_SENTENCES} sentences or more.")
    found: defaultdict[str, list[bool]] = defaultdict(list)
    scores = []
    for section in rng.sample(usable, min(most, len(usable))):
        summary = _sentences(" ".join(section.summary))
        if whole := _assess(scorer, summary, section):
            scores.append(whole.standings["content"].percentile if whole.standings else 0)
            for check, holds in (
                *_deletions(scorer, section, summary, whole),
                *_teachers_ideas(scorer, section, summary),
                *_other_sections(scorer, section, whole, usable, rng),
                *_breadth(scorer, section, summary),
            ):
                found[check].append(holds)
    rows = [[check, len(each), np.mean(each)] for check, each in sorted(found.items())]
    tenth, median, ninetieth = np.percentile(scores or [0], [10, 50, 90])
    return (
        f"{len(scores)} summaries were scored. Their Content percentiles have a median of "
        f"{median:.0f}, and four fifths lie from {tenth:.0f} to {ninetieth:.0f}.\n\n"
        + tabulate(rows, ["Check", "Cases", "Holds"], "github", ".1%")
    )


def _deletions(scorer: Scorer, section: Section, summary: list[str], whole: Assessment) -> Findings:
    text = whole.feedback.text
    for number, idea in enumerate(whole.feedback.key_ideas):
        yield "A chosen idea is covered by the book's summary", idea.covered_by is not None
        if idea.covered_by:
            start, end = idea.covered_by
            if without := _assess(scorer, [text[:start], text[end:]], section):
                is_missed = without.feedback.key_ideas[number].covered_by is None
                yield "A chosen idea is missed once its sentence is deleted", is_missed


def _teachers_ideas(scorer: Scorer, section: Section, summary: list[str]) -> Findings:
    """Shared words, which the scorer does not go by, pair an idea with its one sentence."""
    reading = _sentences(section.text)
    vectorizer = TfidfVectorizer(stop_words="english", sublinear_tf=True).fit(reading + summary)
    shared = (vectorizer.transform(summary) @ vectorizer.transform(reading).T).toarray()
    pairs = [
        (row, reading[column])
        for row, column in enumerate(shared.argmax(axis=1))
        if shared[row, column] >= _SAME_IDEA and np.sort(shared[:, column])[-2] < _OTHER_IDEA
    ]
    for row, idea in pairs[:_MOST_DELETIONS]:
        with_it = _assess(scorer, summary, section, [idea])
        without = _assess(scorer, summary[:row] + summary[row + 1 :], section, [idea])
        # A sentence that the book repeats word for word is pasted, and rightly covers nothing.
        if with_it and without and _pasted(with_it) == _pasted(without):
            is_covered, stays = (r.feedback.key_ideas[0].covered_by for r in (with_it, without))
            yield "A given idea is covered while its sentence is there", is_covered is not None
            yield "A given idea is missed once its sentence is deleted", stays is None


def _other_sections(
    scorer: Scorer,
    section: Section,
    whole: Assessment,
    sections: Sequence[Section],
    rng: random.Random,
) -> Findings:
    for place, is_near in ("chapter", True), ("book", False):
        others = [
            s
            for s in sections
            if s is not section
            and s.book == section.book
            and (s.chapter == section.chapter) == is_near
        ]
        if others:
            other = _assess(scorer, rng.choice(others).summary, section)
            subject = f"Another section's summary, from the same {place},"
            yield (
                f"{subject} scores lower or not at all",
                not other or other.content < whole.content,
            )
            if whole.standings:
                is_low = not other or other.standings["content"].percentile < 50
                yield f"{subject} is under the median or refused", is_low


def _breadth(scorer: Scorer, section: Section, summary: list[str]) -> Findings:
    """Two halves of about one length: every other sentence, and a run that stays on one part."""
    half = len(summary) // 2
    broad, narrow = summary[::2][:half], summary[-half:]
    lengths = [len(" ".join(part).split()) for part in (broad, narrow)]
    one, other = (_assess(scorer, part, section) for part in (broad, narrow))
    if one and other and max(lengths) < 1.15 * min(lengths):
        covered = [sum(bool(i.covered_by) for i in r.feedback.key_ideas) for r in (one, other)]
        if covered[0] != covered[1]:
            agrees = (covered[0] > covered[1]) == (one.content > other.content)
            yield "Of two halves of one length, the one with more ideas scores higher", agrees


def _assess(
    scorer: Scorer, sentences: Sequence[str], section: Section, ideas: Sequence[str] = ()
) -> Assessment | None:
    [result] = scorer.score([Submission(" ".join(sentences), section.text, key_ideas=ideas)])
    return result if isinstance(result, Assessment) else None


def _pasted(result: Assessment) -> int:
    return sum(end - start for (start, end), use in result.feedback.uncounted if use == Use.PASTED)


def _sentences(text: str) -> list[str]:
    plain = normalize(text)
    return [plain[start:end] for start, end in units(plain)]
