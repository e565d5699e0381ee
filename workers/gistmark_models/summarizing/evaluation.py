"""Measure summaries against people's: in English, or in another language."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike
from sacrebleu.metrics.chrf import CHRF
from tabulate import tabulate

from gistmark_models.schedule import OnStep
from gistmark_models.summarizing import baselines, rouge
from gistmark_models.summarizing.copying import copies, novel_share, runs_of
from gistmark_models.summarizing.dataset import Example
from gistmark_models.summarizing.generation.faithfulness import has_only_facts_of
from gistmark_models.summarizing.languages.similarity import Similarity
from gistmark_models.summarizing.results import ReadingSummary, Request
from gistmark_models.summarizing.selection import enough
from gistmark_models.summarizing.summarizer import Summarizer
from gistmark_models.text.normalize import WORD

Summaries = Sequence[Sequence[str]]
"""For each reading, a summary's sentences."""

_ROUGE = {"rouge1": "ROUGE-1", "rouge2": "ROUGE-2", "rougeL": "ROUGE-L"}
_RESAMPLES = 2_000
_AT_ONCE = 32


def summaries_by(
    model: Summarizer, examples: Sequence[Example], asked: Request, on_step: OnStep
) -> Summaries:
    """A reading that gets no summary counts as an empty one."""
    found = []
    for start in range(0, len(examples), _AT_ONCE):
        cut = [example.prose for example in examples[start : start + _AT_ONCE]]
        found += model.summarize([replace(asked, text=prose.typed) for prose in cut], cut)
        on_step(len(found), len(examples))
    return [[line.text for line in r.lines] if isinstance(r, ReadingSummary) else [] for r in found]


def english_table(examples: Sequence[Example], systems: Mapping[str, Summaries], words: int) -> str:
    readings = [example.prose for example in examples]
    chosen = {
        "Lead-3": [baselines.opening(prose)[:3] for prose in readings],
        "Opening": [enough(baselines.opening(prose), prose, words) for prose in readings],
        "LexRank": [enough(baselines.lexrank(prose), prose, words) for prose in readings],
    }
    simple = {
        name: [list(map(p.text_of, sorted(r))) for p, r in zip(readings, rows, strict=True)]
        for name, rows in chosen.items()
    }
    rows = [
        {"Summaries": name}
        | _with_intervals(_rouges([each.summaries for each in examples], summaries, ""))
        | _copying(examples, summaries)
        for name, summaries in (simple | dict(systems)).items()
    ]
    return tabulate(rows, "keys", "github", disable_numparse=True)


def foreign_table(
    examples: Sequence[Example],
    systems: Mapping[str, Summaries],
    language: str,
    similarity: Similarity,
) -> str:
    references, chrf = [example.foreign_summaries for example in examples], CHRF()
    rows, first = [], None
    for name, summaries in systems.items():
        texts = [" ".join(summary) for summary in summaries]
        scores = _rouges(references, summaries, language)
        pairs = zip(texts, references, strict=True)
        scores["chrF"] = [chrf.sentence_score(text, own).score for text, own in pairs]
        scores["Reward"] = list(100 * similarity(texts, [each.summaries[0] for each in examples]))
        first = first or scores["ROUGE-1"]
        scores["ROUGE-1 over the first row"] = list(np.subtract(scores["ROUGE-1"], first))
        words = [WORD.findall(text.lower()) for text in texts]
        rows.append(
            {"Summaries": name}
            | _with_intervals(scores)
            | {
                "Words": f"{np.mean(list(map(len, words))):.0f}",
                "Missing": f"{np.mean([not each for each in words]):.1%}",
                "Repeating": f"{np.mean(list(map(_repeats_itself, texts))):.1%}",
            }
        )
    return tabulate(rows, "keys", "github", disable_numparse=True)


def interval(values: ArrayLike) -> tuple[float, float]:
    """Return the 95% bootstrap interval of the mean."""
    found = np.asarray(values)
    means = np.random.default_rng(0).choice(found, (_RESAMPLES, len(found))).mean(axis=1)
    low, high = np.percentile(means, [2.5, 97.5])
    return float(low), float(high)


def _rouges(references: Summaries, summaries: Summaries, language: str) -> dict[str, list[float]]:
    """Of several references, the best match counts."""
    scorer = rouge.scorer(list(_ROUGE), language)
    scores = [
        scorer.score_multi(own, " ".join(summary))
        for own, summary in zip(references, summaries, strict=True)
    ]
    return {name: [100 * each[kind].fmeasure for each in scores] for kind, name in _ROUGE.items()}


def _with_intervals(scores: Mapping[str, Sequence[float]]) -> dict[str, str]:
    return {
        name: "{:.1f} ({:.1f} to {:.1f})".format(float(np.mean(values)), *interval(values))
        for name, values in scores.items()
    }


def _copying(examples: Sequence[Example], summaries: Summaries) -> dict[str, str]:
    readings = [list(map(each.prose.text_of, range(len(each.prose)))) for each in examples]
    pairs = list(zip(summaries, readings, strict=True))
    novel = [np.mean([novel_share(*pair, length) for pair in pairs]) for length in (1, 2, 3)]
    copied = [list(copies(*pair)) for pair in pairs]
    used = [len({row for _, row in c}) / len(r) for c, r in zip(copied, readings, strict=True)]
    invented = sum(not has_only_facts_of(s, reading) for own, reading in pairs for s in own)
    return {
        "Words": f"{np.mean([len(' '.join(summary).split()) for summary in summaries]):.0f}",
        "Novel 1, 2, 3-grams": ", ".join(f"{share:.1%}" for share in novel),
        "With joins": f"{np.mean([novel_share([' '.join(s)], r, 3) for s, r in pairs]):.1%}",
        "Quoted whole": f"{np.mean([s in r for own, r in pairs for s in own] or [False]):.0%}",
        "Copy length": f"{np.mean([n for n, _ in itertools.chain(*copied)] or [0]):.1f}",
        "Source coverage": f"{np.mean(used):.1%}",
        "Invented numbers, names": str(invented),
    }


def _repeats_itself(text: str) -> bool:
    runs = list(runs_of(text, 3))
    return len(set(runs)) < len(runs)
