"""Measure outlines: how deep they are, and how they agree with people's trees and coreference."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from tabulate import tabulate

from gistmark_models.summarizing.arborescence import depths
from gistmark_models.summarizing.coreference import shared_mentions
from gistmark_models.summarizing.dataset import Example
from gistmark_models.summarizing.outliner import Outline, Outliner

_DEPTH_BANDS = {"1 to 2": 2, "3": 3, "4": 4, "5 to 9": 9, "10 or more": np.inf}


def tree_report(outliner: Outliner, examples: Sequence[Example]) -> str:
    outlines = [outliner.outline(example.prose) for example in examples]
    trees = {
        "Previous sentence": [list(range(-1, len(each.prose) - 1)) for each in examples],
        "Purely latent": [
            Outline(each.prose, each.parts, each.structures, {}).parents for each in outlines
        ],
        "Outline": [outline.parents for outline in outlines],
    }
    if is_marked := all(example.parents for example in examples):
        trees["People's"] = [example.parents or [] for example in examples]
    rows = []
    for name, found in trees.items():
        deepest = [max(depths(parents)) for parents in found]
        bands = Counter(next(b for b, most in _DEPTH_BANDS.items() if d <= most) for d in deepest)
        row = {"Trees": name, "Mean depth": f"{np.mean(deepest):.1f}"}
        row |= {band: f"{bands[band] / len(found):.0%}" for band in _DEPTH_BANDS}
        if is_marked:
            right = np.concatenate(found) == np.concatenate(trees["People's"])
            row["Attached correctly"] = f"{right.mean():.1%}"
        rows.append(row)
    table = tabulate(rows, "keys", "github", disable_numparse=True)
    has_coreference = all(example.entities is not None for example in examples)
    return f"{table}\n\n{_links(outlines, examples)}" if has_coreference else table


def _links(outlines: Sequence[Outline], examples: Sequence[Example]) -> str:
    pairs = [
        (part.links.ravel() > 0, shared_mentions(example.entities or [], part.rows).ravel() > 0)
        for outline, example in zip(outlines, examples, strict=True)
        for part in outline.parts
    ]
    guessed, marked = (np.concatenate(side) for side in zip(*pairs, strict=True))
    right = (guessed & marked).sum()
    return (
        f"Sentence pairs that share an entity: precision {right / max(1, guessed.sum()):.1%}, "
        f"recall {right / max(1, marked.sum()):.1%}. People linked {marked.mean():.1%} of pairs."
    )
