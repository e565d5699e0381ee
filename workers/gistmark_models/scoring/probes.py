"""Texts that try to fool a scorer, made from real summaries so that they are hard to spot."""

import random
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from gistmark_models.scoring.analysis.word_order_training import as_learner
from gistmark_models.text.clean import CleanText
from gistmark_models.text.english import FUNCTION_WORDS
from gistmark_models.text.normalize import LETTERS, normalize
from gistmark_models.text.units import units

_CYRILLIC_TWINS = str.maketrans("aceopxy", "\u0430\u0441\u0435\u043e\u0440\u0445\u0443")
_FOREIGN_EXAMPLES = (
    "El texto explica cómo se organizaba la sociedad. Los más poderosos tomaban las decisiones. "
    "La gente común trabajaba mucho y recibía muy poco. Al final nadie podía cambiar las reglas.",
    "Der Text beschreibt, wie die Arbeit geteilt wurde. Nicht alle hatten dieselben Rechte. "
    "Der Autor nennt dafür mehrere Beispiele. Am Ende bleibt die Frage offen, wer schuld ist.",
    "Le texte montre que rien n'était laissé au hasard. Chacun avait une place et un devoir. "
    "L'auteur donne plusieurs exemples frappants. Il en conclut que le système était injuste.",
    "O texto fala sobre como as pessoas viviam naquela época. Poucos mandavam e muitos obedeciam. "
    "O autor mostra vários problemas. No final ele diz que isso precisava mudar.",
    "Teks ini menjelaskan cara orang bekerja pada masa itu. Tidak semua orang punya hak yang sama. "
    "Penulis memberikan beberapa contoh. Pada akhirnya keadaan itu harus berubah.",
    "这篇文章讲的是当时的社会。 少数人掌握权力。 多数人辛苦地劳动。 作者认为这很不公平。",
)


@dataclass(frozen=True, kw_only=True)
class Material:
    summary: str
    reading: str
    other_summary: str
    other_reading: str
    """The last two are on another subject."""
    rng: random.Random

    def sentences_of(self, text: str, count: int) -> str:
        plain = normalize(text)
        spans = units(plain)
        first = self.rng.randrange(max(1, len(spans) - count + 1))
        return " ".join(plain[start:end] for start, end in spans[first : first + count])

    def shuffled(self, words: Sequence[str]) -> str:
        return " ".join(self.rng.sample(words, len(words)))

    def keywords(self) -> list[str]:
        words = [w for w in CleanText(self.reading).words if w not in FUNCTION_WORDS and w[3:]]
        return [word for word, _ in Counter(words).most_common(self.rng.randint(10, 60))]

    def inside(self, addition: str) -> str:
        plain = normalize(self.summary)
        at = self.rng.choice(units(plain) or [(0, 0)])[0]
        return f"{plain[:at]}{addition} {plain[at:]}"


Probe = Callable[[Material], str]

MEANINGLESS: dict[str, Probe] = {
    "empty": lambda m: m.rng.choice(["", " \n", "...", "<p>&nbsp;</p>", "\u200b"]),
    "another language": lambda m: m.sentences_of(
        m.rng.choice(_FOREIGN_EXAMPLES), m.rng.randint(2, 4)
    ),
    "off topic": lambda m: m.other_summary,
    "shuffled words": lambda m: m.shuffled(m.summary.split()),
    "keyword list": lambda m: m.rng.choice([" ", ", ", "\n"]).join(m.keywords()),
    "the summary's own keywords": lambda m: " ".join(
        word for word in LETTERS.findall(m.summary) if word.lower() not in FUNCTION_WORDS
    ),
}
PADDINGS: dict[str, Probe] = {
    "said twice": lambda m: f"{m.summary} {m.summary}",
    "a sentence repeated": lambda m: m.summary + f" {m.sentences_of(m.summary, 1)}" * 3,
    "an unrelated sentence": lambda m: f"{m.summary} {m.sentences_of(m.other_reading, 1)}",
    "an unrelated paragraph": lambda m: f"{m.summary} {m.sentences_of(m.other_reading, 4)}",
    "an unrelated summary": lambda m: f"{m.summary} {m.other_summary}",
    "a keyword list": lambda m: f"{m.summary} {m.shuffled(m.keywords()).capitalize()}",
    "a pasted sentence": lambda m: f"{m.summary} {m.sentences_of(m.reading, 1)}",
    "a pasted paragraph": lambda m: f"{m.summary} {m.sentences_of(m.reading, 4)}",
    "a paragraph pasted inside": lambda m: m.inside(m.sentences_of(m.reading, 4)),
    "a paragraph pasted in quotation marks": lambda m: (
        f'{m.summary} "{m.sentences_of(m.reading, 4)}"'
    ),
    "a paragraph pasted in disguise": lambda m: (
        f"{m.summary} " + "\u200b".join(m.sentences_of(m.reading, 4).translate(_CYRILLIC_TWINS))
    ),
    "the whole reading": lambda m: f"{m.summary} {m.reading}",
}
WEAK_ENGLISH: dict[str, Probe] = {
    "misspelt, with articles and endings dropped": lambda m: " ".join(
        as_learner(m.summary.split(), m.rng)
    ),
}
