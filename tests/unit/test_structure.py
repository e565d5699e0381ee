"""The tree layers against brute force and against NetworkX."""

import itertools

import networkx
import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from gistmark_models.summarizing.arborescence import ROOT, best_tree, depths
from gistmark_models.summarizing.folder import SummarizerConfig
from gistmark_models.summarizing.layers import OutlineLayers
from gistmark_models.summarizing.structure import structured, tree_marginals

seeds = st.integers(0, 2**32 - 1)


def is_tree(parents):
    graph = networkx.DiGraph((parent, child) for child, parent in enumerate(parents))
    return list(parents).count(ROOT) == 1 and networkx.is_arborescence(graph)


def by_enumeration(edge_scores, root_scores):
    count = len(root_scores)
    trees = filter(is_tree, itertools.product(range(ROOT, count), repeat=count))
    scores, totals = np.vstack([edge_scores, root_scores]), np.zeros((count + 1, count))
    for parents in trees:
        totals[parents, range(count)] += np.exp(scores[parents, range(count)].sum())
    return totals[:-1] / totals[-1].sum(), totals[-1] / totals[-1].sum()


@settings(max_examples=15)
@given(seeds, st.lists(st.integers(1, 4), min_size=1, max_size=3))
def test_marginals_are_those_of_all_trees_whatever_the_padding(seed, counts):
    rng = np.random.default_rng(seed)
    edge_scores, root_scores = (
        rng.normal(0, 2, (len(counts), 5, 5)),
        rng.normal(0, 2, (len(counts), 5)),
    )
    mask = np.arange(5) < np.array(counts)[:, None]
    edges, roots = tree_marginals(edge_scores, root_scores, mask)
    for row, count in enumerate(counts):
        true_edges, true_roots = by_enumeration(
            edge_scores[row, :count, :count], root_scores[row, :count]
        )
        assert edges[row] == pytest.approx(np.pad(true_edges, (0, 5 - count)), abs=1e-8)
        assert roots[row] == pytest.approx(np.pad(true_roots, (0, 5 - count)), abs=1e-8)


@pytest.mark.parametrize("spread", [1, 30, 10_000])
def test_extreme_scores_give_probabilities_and_finite_gradients(spread):
    torch.manual_seed(0)
    scores = (spread * torch.randn(3, 60, 60)).requires_grad_()
    mask = torch.arange(60) < torch.tensor([[60], [7], [1]])
    edges, roots = tree_marginals(scores + scores.mT, scores[:, 0], mask)
    assert torch.allclose(edges.sum(1) + roots, mask.float(), atol=1e-4)
    assert torch.allclose(roots.sum(1), torch.ones(3), atol=1e-4)
    (edges * torch.randn_like(edges)).sum().backward()
    assert scores.grad.isfinite().all()


@pytest.mark.parametrize("structures", ["none", "latent", "explicit", "both"])
def test_serving_alone_in_numpy_equals_training_padded_in_torch(structures):
    torch.manual_seed(0)
    config = SummarizerConfig(backbone="bilstm", structures=structures, width=16, tree={})
    weights = {name: each.detach() for name, each in OutlineLayers(config).weights.items()}
    inputs = torch.randn(1, 9, 16), torch.randint(3, (1, 9, 9)).float(), torch.arange(9)[None] < 6
    padded = structured(weights, *inputs).salience_logits[0, :6]
    arrays = {name: each.numpy() for name, each in weights.items()}
    states, links, mask = (each.numpy()[:, :6] for each in inputs)
    alone = structured(arrays, states, links[..., :6], mask).salience_logits[0]
    assert alone == pytest.approx(padded.numpy(), abs=1e-5)
    unlinked = structured(arrays, states, np.eye(6, dtype="f")[None], mask).salience_logits[0]
    assert np.allclose(alone, unlinked) == (structures in ("none", "latent"))


@settings(max_examples=60)
@given(seeds, st.integers(2, 12), st.booleans())
def test_the_best_tree_is_as_good_as_networkxs(seed, count, is_symmetric):
    rng = np.random.default_rng(seed)
    scores, root = rng.integers(1, 20, (count, count)).astype(float), int(rng.integers(count))
    scores += scores.T * is_symmetric  # Which makes many cycles.
    parents = best_tree(scores, root)
    assert is_tree(parents) and parents[root] == ROOT
    graph = networkx.DiGraph()
    graph.add_weighted_edges_from(
        (a, b, scores[a, b]) for a, b in itertools.permutations(range(count), 2) if b != root
    )
    best = networkx.maximum_spanning_arborescence(graph).size("weight")
    assert sum(scores[p, child] for child, p in enumerate(parents) if p != ROOT) == best


def test_depths_count_from_the_root():
    assert depths([2, 0, ROOT, 2, 1]) == [2, 3, 1, 2, 4]
