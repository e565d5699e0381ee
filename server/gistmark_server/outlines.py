"""Cut a reading's outline down to what a person can take in."""

from dataclasses import dataclass, field

from gistmark.v1.results_pb2 import ReadingSummary

_SHOWN_PER_KEY_IDEA = 2


@dataclass
class Branch:
    text: str
    paragraph: int
    is_key_idea: bool
    children: list["Branch"] = field(default_factory=list)


def main_branches(reading: ReadingSummary) -> Branch:
    """Keep the root, the key ideas and other salient sentences.

    Each hangs from its nearest ancestor that matters more, which turns long chains into siblings.
    """
    sentences = reading.sentences
    merits = [(each.parent < 0, each.is_key_idea, each.salience) for each in sentences]
    by_merit = sorted(range(len(sentences)), key=merits.__getitem__, reverse=True)
    count = 1 + _SHOWN_PER_KEY_IDEA * sum(sentence.is_key_idea for sentence in sentences)
    kept = {
        row: Branch(sentences[row].text, sentences[row].paragraph, sentences[row].is_key_idea)
        for row in sorted(by_merit[:count])
    }
    for row, branch in kept.items():
        above = sentences[row].parent
        while above >= 0 and merits[above] <= merits[row]:
            above = sentences[above].parent
        if above >= 0:
            kept[above].children.append(branch)
    return kept[by_merit[0]]
