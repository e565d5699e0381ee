"""Turn the latent structure into one tree, helped by a few cues of place and subject."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from gistmark_models.summarizing.arborescence import ROOT, best_tree
from gistmark_models.summarizing.parts import Part
from gistmark_models.summarizing.structure import Structure

Cues = dict[str, NDArray[np.float64]]

_FLOOR = 1e-6
_PENALTY = 1e-3


def latent_tree(structure: Structure) -> NDArray[np.int64]:
    """As published: the likeliest root, and the tree with the greatest sum of marginals."""
    return best_tree(structure.edges.astype(np.float64), int(structure.roots.argmax()))


def guided_tree(
    part: Part, structure: Structure, weights: Mapping[str, float]
) -> NDArray[np.int64]:
    if not weights:
        return latent_tree(structure)
    arcs, roots = (
        np.sum([weights[name] * cue for name, cue in cues.items()], axis=0)
        for cues in (_arc_cues(part, structure), _root_cues(part, structure))
    )
    return best_tree(arcs, int(roots.argmax()))


def fit_weights(known: Sequence[tuple[Part, Structure, Sequence[int]]]) -> dict[str, float]:
    """Make each sentence's true parent, and each true root, likely among its rivals."""
    arcs, roots = [], []
    for part, structure, parents in known:
        arc_cues, root_cues = _arc_cues(part, structure), _root_cues(part, structure)
        stacked = np.stack(list(arc_cues.values()), axis=-1)
        for child, parent in enumerate(parents):
            if parent == ROOT:
                roots.append((np.stack(list(root_cues.values()), axis=-1), child))
            else:
                arcs.append((np.delete(stacked[:, child], child, 0), parent - (parent > child)))
    found = [*_likeliest(arcs), *_likeliest(roots)]
    return {
        name: round(weight, 3) for name, weight in zip(arc_cues | root_cues, found, strict=True)
    }


def _arc_cues(part: Part, structure: Structure) -> Cues:
    rows = np.arange(len(part))
    back = rows - rows[:, None]
    opens = part.opens_paragraph
    together = part.paragraphs[:, None] == part.paragraphs
    cues = {
        "latent": np.log(structure.edges + _FLOOR),
        "previous": back == 1,
        "later": back < 0,
        "distance": np.log1p(abs(back)),
        "same_paragraph": together,
        "parent_opens_paragraph": opens[:, None],
        "both_open_paragraphs": opens[:, None] & opens,
        "likeness": part.vectors @ part.vectors.T,
        "shared_mentions": np.log1p(part.links),
        "parent_salience": structure.salience_logits[:, None],
    }
    return {name: np.broadcast_to(cue, back.shape).astype(np.float64) for name, cue in cues.items()}


def _root_cues(part: Part, structure: Structure) -> Cues:
    return {
        "root_latent": np.log(structure.roots + _FLOOR),
        "root_place": np.log1p(np.arange(len(part))),
        "root_salience": structure.salience_logits,
    }


def _likeliest(choices: Sequence[tuple[NDArray[np.float64], int]]) -> list[float]:
    from scipy.optimize import minimize

    options = np.vstack([rivals for rivals, _ in choices])
    sizes = [len(rivals) for rivals, _ in choices]
    starts = np.cumsum([0, *sizes[:-1]])
    chosen = np.mean([rivals[right] for rivals, right in choices], axis=0)

    def loss(weights: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        scores = options @ weights
        totals = np.logaddexp.reduceat(scores, starts)
        expected = np.exp(scores - totals.repeat(sizes)) @ options / len(choices)
        value = totals.mean() - chosen @ weights + _PENALTY * weights @ weights
        return value, expected - chosen + 2 * _PENALTY * weights

    return list(map(float, minimize(loss, np.zeros(len(chosen)), jac=True).x))
