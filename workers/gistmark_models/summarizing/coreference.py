"""Guess which sentences mention the same thing, from repeated nouns, names and pronouns."""

import bisect
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from gistmark_models.text.english import FUNCTION_WORDS
from gistmark_models.text.splitting import Span

Entities = list[set[int]]
"""For each thing that is mentioned, the rows of the sentences that mention it."""

_TOKEN = re.compile(r"[^\W_]+|[^\w\s-]")
_BEFORE_NOUNS = frozenset(
    {"the", "a", "an", "this", "these", "those", "his", "her", "its", "their", "our", "my", "your"}
    | {"of", "in", "each", "every"}
)
_PERSONS = {
    pronoun: person
    for person, forms in {
        "I": "i me my myself",
        "we": "we us our ourselves",
        "you": "you your yourself",
        "he": "he him his himself",
        "she": "she her herself",
    }.items()
    for pronoun in forms.split()
}
_POINTING_BACK = frozenset({"it", "its", "they", "their", "them", "this", "these", "such"})
_OPENING_WORDS = 4


def find_entities(sentences: Sequence[str]) -> Entities:
    tokenized = [_TOKEN.findall(sentence) for sentence in sentences]
    nouns = {noun for tokens in tokenized for noun in _evident_nouns(tokens)}
    mentions: defaultdict[str, set[int]] = defaultdict(set)
    subject = name = ""
    for row, tokens in enumerate(tokenized):
        lowered = [token.lower() for token in tokens]
        heads = list(_heads(tokens, nouns))
        keys = [head.lower() for head in heads]
        persons = {_PERSONS[word] for word in lowered if word in _PERSONS}
        names = [head.lower() for head in heads if head[0].isupper()]
        if persons & {"he", "she"} and name and not names:
            keys.insert(0, name)
        if subject and _POINTING_BACK.intersection(lowered[:_OPENING_WORDS]):
            keys.insert(0, subject)
        for key in (*keys, *persons):
            mentions[key].add(row)
        subject, name = keys[0] if keys else "", names[0] if names else name
    return [rows for rows in mentions.values() if len(rows) > 1]


def entities_at(mentions: Iterable[Iterable[Span]], sentences: Sequence[Span]) -> Entities:
    """Take a caller's entities, each a list of places in the reading."""
    ends = [end for _, end in sentences[:-1]]
    return [{bisect.bisect(ends, start) for start, _ in places} for places in mentions]


def shared_mentions(entities: Entities, rows: Sequence[int]) -> NDArray[np.float32]:
    """Count, for each pair of these sentences, the entities that both mention."""
    columns = {row: column for column, row in enumerate(rows)}
    links = np.zeros((len(rows), len(rows)), np.float32)
    for entity in entities:
        if len(here := [columns[row] for row in entity if row in columns]) > 1:
            links[np.ix_(here, here)] += 1
    np.fill_diagonal(links, 0)
    return links


def _evident_nouns(tokens: list[str]) -> Iterator[str]:
    """Yield names, and the words that end a short phrase after a determiner."""
    for at, token in enumerate(tokens[1:], start=1):
        before = [word.lower() for word in tokens[max(0, at - 2) : at]]
        is_last = at + 1 == len(tokens) or not _is_content(tokens[at + 1])
        is_introduced = before[-1] in _BEFORE_NOUNS or (
            before[0] in _BEFORE_NOUNS and _is_content(before[-1]) and not token.endswith("ed")
        )
        is_name = token[0].isupper() and before[-1].isalnum()
        if _is_content(token) and (is_name or (is_last and is_introduced)):
            yield token.lower()


def _heads(tokens: list[str], nouns: set[str]) -> Iterator[str]:
    """Of nouns in a row, only the last says what is meant."""
    is_noun = [_is_content(token) and token.lower() in nouns for token in tokens] + [False]
    return (token for at, token in enumerate(tokens) if is_noun[at] and not is_noun[at + 1])


def _is_content(token: str) -> bool:
    return len(token) > 2 and token.isalpha() and token.lower() not in FUNCTION_WORDS
