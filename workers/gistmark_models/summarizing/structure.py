"""StructSum's latent and explicit attention over sentences, and the salience head.

The same functions take torch tensors in training and NumPy arrays in serving, which spares
a worker that only outlines or scores from importing torch.
"""

import math
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from array_api_compat import array_namespace, device

Array = Any
Weights = Mapping[str, Array]
Structures = Literal["none", "latent", "explicit", "both"]

# No arc is taken to be less likely than this, in logs, which keeps the Laplacian invertible.
_LEAST_SCORE = -20.0
_LINK_SMOOTHING = 0.005
_SEMANTIC_SHARE = 300 / 512


class Structure(NamedTuple):
    """Axes are readings, then sentences. In `edges`, parents come before children."""

    vectors: Array
    salience_logits: Array
    edges: Array
    roots: Array


def tree_marginals(edge_scores: Array, root_scores: Array, mask: Array) -> tuple[Array, Array]:
    """Return each arc's and each root's probability over all trees with one root.

    `mask` is true for real sentences, which come first.
    """
    xp = array_namespace(edge_scores)
    eye = xp.eye(mask.shape[1], dtype=xp.bool, device=device(mask))
    is_arc = mask[:, :, None] & mask[:, None, :] & ~eye
    edges = xp.where(is_arc, xp.astype(edge_scores, xp.float64), -math.inf)
    # A tree has one way into each sentence, and one root, so these shifts cancel.
    best_parent = xp.where(xp.any(is_arc, axis=1), xp.max(edges, axis=1), 0.0)
    roots = xp.where(mask, xp.astype(root_scores, xp.float64) - best_parent, -math.inf)
    roots = roots - xp.max(roots, axis=1, keepdims=True)
    edges = xp.exp(xp.clip(edges - best_parent[:, None, :], min=_LEAST_SCORE)) * is_arc
    roots = xp.exp(xp.clip(roots, min=_LEAST_SCORE)) * mask
    laplacian = eye * (xp.sum(edges, axis=1) + ~mask)[:, None, :] - edges
    inverse = xp.linalg.inv(xp.concat([roots[:, None, :], laplacian[:, 1:]], axis=1))
    is_later = ~eye[0]
    through_child = (xp.linalg.diagonal(inverse) * is_later)[:, None, :]
    marginals = edges * (through_child - inverse.mT * is_later[:, None]), roots * inverse[:, :, 0]
    edges, roots = (xp.astype(xp.clip(each, 0.0, 1.0), edge_scores.dtype) for each in marginals)
    return edges, roots


def structured(weights: Weights, states: Array, links: Array, mask: Array) -> Structure:
    """`links` counts the entities that each pair of sentences shares."""
    xp = array_namespace(states)
    vectors = [states[..., :0]]
    if "root_score_weight" in weights:
        latent, edges, roots = _latent(weights, states, mask)
        vectors.append(latent)
    else:
        edges, roots = tree_marginals(links * 0, links[:, 0] * 0, mask)
    if "linked_weight" in weights:
        vectors.append(_explicit(weights, states, links, mask))
    joined = xp.concat(vectors, axis=-1)
    hidden = relu(linear(weights, "hidden", xp.concat([states, joined], axis=-1)))
    return Structure(joined, linear(weights, "salience", hidden)[..., 0], edges, roots)


def layer_sizes(width: int, structures: Structures) -> dict[str, tuple[int, int]]:
    """Return each linear layer's inputs and outputs. A width of 512 gives the paper's."""
    semantic = round(width * _SEMANTIC_SHARE)
    structural = width - semantic
    sizes = {"hidden": (width + vector_width(width, structures), width), "salience": (width, 1)}
    if structures in ("latent", "both"):
        sizes |= dict.fromkeys(("parent", "child", "arc"), (structural, structural))
        sizes |= {"root_score": (structural, 1), "root": (1, semantic)}
        sizes["latent"] = 3 * semantic, semantic
    if structures in ("explicit", "both"):
        sizes |= {"linked": (width, structural), "explicit": (structural, semantic)}
    return sizes


def vector_width(width: int, structures: Structures) -> int:
    return round(width * _SEMANTIC_SHARE) * {"none": 0, "both": 2}.get(structures, 1)


def linear(weights: Weights, name: str, inputs: Array) -> Array:
    return inputs @ weights[f"{name}_weight"] + weights[f"{name}_bias"]


def relu(inputs: Array) -> Array:
    return inputs * (inputs > 0)


def _latent(weights: Weights, states: Array, mask: Array) -> tuple[Array, Array, Array]:
    xp = array_namespace(states)
    split = weights["latent_bias"].shape[0]
    semantic, structural = states[..., :split], states[..., split:]
    parents, children = (xp.tanh(linear(weights, name, structural)) for name in ("parent", "child"))
    edges, roots = tree_marginals(
        linear(weights, "arc", parents) @ children.mT,
        linear(weights, "root_score", structural)[..., 0],
        mask,
    )
    above = roots[..., None] * weights["root_weight"] + edges.mT @ semantic
    contexts = xp.concat([semantic, above, edges @ semantic], axis=-1)
    return relu(linear(weights, "latent", contexts)), edges, roots


def _explicit(weights: Weights, states: Array, links: Array, mask: Array) -> Array:
    xp = array_namespace(states)
    attention = (links + _LINK_SMOOTHING) * mask[:, None, :]
    attention = attention / xp.sum(attention, axis=-1, keepdims=True)
    return relu(linear(weights, "explicit", attention @ xp.tanh(linear(weights, "linked", states))))
