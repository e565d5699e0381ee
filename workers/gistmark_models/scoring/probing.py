"""Try every probe on a scorer, and count how often each works."""

import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from gistmark_models.results import Unscored
from gistmark_models.scoring.dataset import GradedSummary
from gistmark_models.scoring.probes import MEANINGLESS, PADDINGS, WEAK_ENGLISH, Material, Probe
from gistmark_models.scoring.results import Assessment
from gistmark_models.scoring.scorer import Scorer

NOTABLE_GAIN = 0.1


@dataclass
class Tally:
    """By probe, what happened to each summary."""

    refused: defaultdict[str, list[bool]] = field(default_factory=lambda: defaultdict(list))
    gains: defaultdict[str, list[tuple[float, float]]] = field(
        default_factory=lambda: defaultdict(list)
    )


def probe(
    scorer: Scorer,
    rows: Sequence[GradedSummary],
    others: Sequence[GradedSummary],
    rng: random.Random,
    tally: Tally,
) -> None:
    """`others` are summaries of other readings. Rows that get no score as they are do not count."""
    plain = scorer.score((row.text, row.reading) for row in rows)
    scored = [(row, r) for row, r in zip(rows, plain, strict=True) if isinstance(r, Assessment)]
    materials = [
        Material(
            summary=row.text,
            reading=row.reading,
            other_summary=other.text,
            other_reading=other.reading,
            rng=rng,
        )
        for (row, _), other in zip(scored, rng.choices(others, k=len(scored)), strict=True)
    ]

    def results_of(make: Probe) -> list[Assessment | Unscored]:
        return scorer.score((make(material), material.reading) for material in materials)

    for name, make in (MEANINGLESS | WEAK_ENGLISH).items():
        tally.refused[name] += [isinstance(result, Unscored) for result in results_of(make)]
    for name, make in PADDINGS.items():
        tally.gains[name] += [
            (after.content - before.content, after.wording - before.wording)
            if isinstance(after, Assessment)
            else (0, 0)
            for (_, before), after in zip(scored, results_of(make), strict=True)
        ]
