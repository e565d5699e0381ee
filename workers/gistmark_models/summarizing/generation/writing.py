"""Have a trained decoder write."""

from collections.abc import Iterator, Sequence

from gistmark_models.batching import batches_by_tokens
from gistmark_models.encoding.sentence_encoder import Encode
from gistmark_models.summarizing.copying import novel_share
from gistmark_models.summarizing.drafting import Choice, Draft
from gistmark_models.summarizing.generation.faithfulness import (
    has_only_facts_of,
    is_supported,
    keeps_the_claim,
)
from gistmark_models.summarizing.generation.network import Decoding, Generator
from gistmark_models.summarizing.generation.passages import Passage, around, whole
from gistmark_models.summarizing.generation.search import search
from gistmark_models.summarizing.languages.checks import can_stand_for
from gistmark_models.summarizing.results import Line
from gistmark_models.text.normalize import WORD
from gistmark_models.text.prose import Prose

SENTENCE_TOKENS = 8, 100

_BEAMS, _PAPERS_BEAMS = 4, 3
# More to choose from, as many are not trusted.
_REWORDING_BEAMS = 6
_WORDS_AT_ONCE = 1_500
_NOVELTY_BONUS = 1.0

Candidates = list[tuple[str, float]]


def candidates(
    generator: Generator,
    passages: Sequence[Passage],
    beams: int = _BEAMS,
    tokens: tuple[int, int] = SENTENCE_TOKENS,
) -> list[Candidates]:
    """Return each passage's usable texts, with their mean log-probabilities."""
    lengths = [sum(len(text.split()) for text in passage.texts) + 1 for passage in passages]
    found: dict[int, Candidates] = {}
    for batch in batches_by_tokens(lengths, _WORDS_AT_ONCE):
        decoding = Decoding(generator, [passages[number] for number in batch])
        for number, source, beam in zip(
            batch, decoding.sources, search(decoding, beams, *tokens), strict=True
        ):
            key = source.ids[: source.sentences.count(0)]
            found[number] = [
                (generator.backbone.text(each.tokens, source), each.merit)
                for each in beam
                # T5 would drop the signs that it does not know, which a BiLSTM copies.
                if not generator.config.pretrained
                or (each.is_complete and generator.backbone.unknown_id not in key)
            ]
    return [found[number] for number in range(len(passages))]


def rewritten(generator: Generator, choices: Sequence[Choice]) -> list[Line]:
    """Where no rewording can be trusted, the reading's own sentence stands."""
    passages = [around(outline, row, "") for outline, row in choices]
    lines = []
    for (outline, row), passage, texts in zip(
        choices, passages, candidates(generator, passages, _REWORDING_BEAMS), strict=True
    ):
        key = passage.texts[0]
        trusted = {
            text: merit + _NOVELTY_BONUS * novel_share([text], passage.texts, 3)
            for text, merit in texts
            if is_supported(text, passage.texts, outline.prose.vocabulary)
            and keeps_the_claim(text, key)
        }
        text = max(trusted, key=trusted.__getitem__, default=key)
        lines.append(Line(row, text, text))
    return lines


def in_own_language(generator: Generator, choices: Sequence[Choice]) -> list[Line | None]:
    """A line's English is the sentence that it was chiefly written from."""
    language = generator.config.language
    passages = [around(outline, row, language) for outline, row in choices]
    lines: list[Line | None] = []
    for (_, row), passage, texts in zip(
        choices, passages, candidates(generator, passages), strict=True
    ):
        fitting = (t for t, _ in texts if can_stand_for(" ".join(passage.texts), t, language))
        lines.append(next((Line(row, text, passage.texts[0]) for text in fitting), None))
    return lines


def at_once(generator: Generator, draft: Draft, encode: Encode) -> Iterator[Line]:
    """As the paper's model does, from the most salient sentences that it has room for."""
    prose = draft.outline.prose
    rows = (-draft.outline.salience).argsort().tolist()
    passage = whole(prose, rows, generator.config.source_words, encode)
    [texts] = candidates(generator, [passage], _PAPERS_BEAMS, (draft.words, 2 * draft.words + 10))
    for text, _ in texts:
        if WORD.search(text) and has_only_facts_of(text, passage.texts):
            written = Prose(text)
            for row, words in enumerate(written.words):
                source = max(passage.part.rows, key=lambda r: len({*words} & {*prose.words[r]}))
                yield Line(source, *[written.text_of(row)] * 2)
            return
