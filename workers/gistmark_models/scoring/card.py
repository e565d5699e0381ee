"""Write the card that says what a trained scorer has seen."""

import dataclasses
import statistics
from collections.abc import Sequence
from pathlib import Path

from gistmark_models.scoring.dataset import GradedSummary
from gistmark_models.scoring.folder import CARD_FILE, ScorerConfig
from gistmark_models.scoring.recipe import Recipe


def write_card(
    folder: Path, config: ScorerConfig, recipe: Recipe, graded: Sequence[GradedSummary]
) -> None:
    words = [len(row.text.split()) for row in graded]
    lines = [
        "# Summary scorer",
        "",
        "Gives a summary Content and Wording scores. Made by `gistmark train scorer`.",
        "",
        "## Data",
        "",
        f"{len(graded):,} summaries of {len({row.reading for row in graded})} reading(s), from "
        f"{min(words)} to {max(words)} words long (median {statistics.median(words):.0f}).",
        "",
        "| Score | Mean | Standard deviation | Minimum | Maximum |",
        "|---|---|---|---|---|",
        *(
            f"| {name} | {' | '.join(f'{value:.2f}' for value in scale.model_dump().values())} |"
            for name, scale in config.scales.items()
        ),
        "",
        "## Recipe",
        "",
        *(f"- {name}: `{value}`" for name, value in dataclasses.asdict(recipe).items()),
        "",
        "## Limits",
        "",
        "Training holds nothing out. To measure the error on unseen readings, run",
        "`gistmark evaluate scorer` with the same data and options.",
    ]
    (folder / CARD_FILE).write_text("\n".join(lines) + "\n", encoding="utf-8")
