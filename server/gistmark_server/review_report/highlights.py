"""Pick the sentences that a report quotes."""

import functools
import heapq
import re

from better_profanity import Profanity

from gistmark.v1.reviews_pb2 import Highlight

_SHOWN = 5
_KEPT = 300
_FEWEST_WORDS = 4
_DUPLICATE_OVERLAP = 0.5

_WORD = re.compile(r"[^\W_]+")
# Insults, threats, and remarks on a person's body, age, origin or mind, and contact details. It
# errs towards leaving a sentence out, which costs only a quotation.
_PERSONAL = re.compile(
    r"""\b(?:
        idiot\w*|moron\w*|imbecil\w*|stupid\w*|dumb\w*|fool\w*|jerk\w*|loser|creep\w*|clown|freak
      | psycho(?:path|tic)?|insane|crazy|lunatic|nuts?|nutjob|senile|demented|retard\w*|brain\w*
      | pathetic|incompetent|worthless|disgrace\w*|scum\w*|trash|garbage|evil|devil|satan|demon
      | witch|hag|cow|pig|troll|monster|snake|liar|fraud|nazi|douche\w*|weirdo|vile|suck\w*
      | ugly|fat|bald|smell[sy]|stink\w*|hot+|hot+ie|sexy|cute|gorgeous|attractive|handsome|looks
      | elderly|accent|foreign\w*|immigrant|gay|drunk\w*|alcoholic|disgust\w*|repulsive
      | die|died|dead|kill\w*|shot|burn|rot|punch\w*|slap\w*|fired?|retire|quit|deport\w*
      | (?:hate[ds]?|despise|loathe)\ (?:him|her|this\ (?:man|woman|guy|lady|prof\w*|teacher))
      | lazy|arrogant|slob|bigot\w*|racist|sexist|misogyn\w*|narcissis\w*|sadist\w*|bull(?:y|ies)
      | pompous|condescending|egotist\w*|egomaniac|maniac|hypocrit\w*|coward|pervert|prick|twit
      | clueless|ignorant|obnoxious|snob\w*|dimwit|buffoon|dinosaur|tyrant|heartless|spineless
      | (?:is|s|so|too|very|really)\ (?:old|a\ (?:tool|joke))|old\ (?:man|woman|lady|guy|bat)
      | human\ being
      | (?:awful|bad|horrible|terrible|worst|miserable|nasty)\ (?:person|man|woman)
      | waste\ of\ (?:space|oxygen|air|skin)|go\ back\ to
    )\b | \w[*#@$%]{2} | \w[*#@$]\w | (?:\d[\ .-]?){7}""",
    re.IGNORECASE | re.VERBOSE,
)


class Candidates:
    """The most telling sentences seen so far."""

    def __init__(self) -> None:
        self._heap: list[tuple[float, int, str, float]] = []
        self._held: set[str] = set()

    def offer(self, weight: float, text: str, review_index: int, rating: float) -> None:
        if len(self._heap) == _KEPT and weight <= self._heap[0][0]:
            return
        if text in self._held or _PERSONAL.search(text):
            return
        # "Great!" is quoted only if nobody said more.
        weight *= min(1, len(text.split()) / _FEWEST_WORDS) ** 2
        self._held.add(text)
        heapq.heappush(self._heap, (weight, review_index, text, rating))
        if len(self._heap) > _KEPT:
            self._held.remove(heapq.heappop(self._heap)[2])

    def best(self) -> list[Highlight]:
        chosen: list[tuple[set[str], Highlight]] = []
        for _, review_index, text, rating in sorted(self._heap, reverse=True):
            words = set(_WORD.findall(text.casefold()))
            is_new = all(
                len(words & other) <= _DUPLICATE_OVERLAP * min(len(words), len(other))
                for other, _ in chosen
            )
            if is_new and not _profanity().contains_profanity(text):
                chosen.append(
                    (words, Highlight(text=text, review_index=review_index, rating=rating))
                )
            if len(chosen) == _SHOWN:
                break
        return [highlight for _, highlight in chosen]


@functools.cache
def _profanity() -> Profanity:
    return Profanity()
