"""The best tree, by Chu-Liu-Edmonds.

NetworkX takes seconds for the complete graph of one section, and the fast packages are GPL.
"""

import numpy as np
from numpy.typing import NDArray

ROOT = -1


def best_tree(scores: NDArray[np.float64], root: int) -> NDArray[np.int64]:
    """Return each node's parent. `scores[parent, child]` must be finite."""
    scores = np.where(np.eye(len(scores), dtype=bool), -np.inf, scores)
    parents: NDArray[np.int64] = scores.argmax(axis=0)
    parents[root] = ROOT
    if not len(cycle := np.array(_cycle(parents.tolist()))):
        return parents
    # The cycle becomes one last node. An arc into it is worth what it gains on the one it breaks.
    rest = np.setdiff1d(np.arange(len(scores)), cycle)
    entering = scores[np.ix_(rest, cycle)] - scores[parents[cycle], cycle]
    leaving = scores[np.ix_(cycle, rest)]
    smaller = np.pad(scores[np.ix_(rest, rest)], (0, 1))
    smaller[:-1, -1], smaller[-1, :-1] = entering.max(axis=1), leaving.max(axis=0)
    *found, way_in = best_tree(smaller, int(rest.searchsorted(root)))
    for node, parent, way_out in zip(rest, found, leaving.argmax(axis=0), strict=True):
        if node != root:
            parents[node] = rest[parent] if parent < len(rest) else cycle[way_out]
    parents[cycle[entering[way_in].argmax()]] = rest[way_in]
    return parents


def depths(parents: list[int]) -> list[int]:
    """The root's depth is 1."""
    found = {ROOT: 0}
    for node in range(len(parents)):
        path = [node]
        while path[-1] not in found:
            path.append(parents[path[-1]])
        found |= {each: found[path[-1]] + steps for steps, each in enumerate(reversed(path))}
    return [found[node] for node in range(len(parents))]


def _cycle(parents: list[int]) -> list[int]:
    seen = {ROOT}
    for node in range(len(parents)):
        path = []
        while node not in seen:
            seen.add(node)
            path.append(node)
            node = parents[node]
        if node in path:
            return path[path.index(node) :]
    return []
