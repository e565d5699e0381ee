"""Our Longformer pass beside the model card's, on the same weights.

Each side has a process of its own, for its peak memory. They take turns on each input.
"""

import multiprocessing
import re
import statistics
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import torch

from gistmark_models.devices import resolve_device
from gistmark_models.scoring.loading import load_rater
from gistmark_models.scoring.results import CRITERIA
from tests.benchmarks.workload import show, timed
from tests.support.longformers import PublishedRecipe, longformer_from_roberta, roberta_tokenizer

_score = None


def run(workload):
    device = resolve_device("auto")
    print(f"Longformer on {device}, both scores: the card's recipe, then Gistmark")
    for window in 256, 512:
        with tempfile.TemporaryDirectory() as name, _process() as theirs, _process() as ours:
            for seed, criterion in enumerate(CRITERIA):
                longformer_from_roberta(window, seed).save_pretrained(Path(name, criterion))
            sides = theirs, ours
            for side in sides:
                side.submit(_load, Path(name), device, side is ours).result()
                side.submit(_measure, _of_length(workload, 500, 1)).result()
            for tokens, rounds in (500, 5), (1_000, 4), (4_000, 2):
                batches = [
                    _of_length(workload, tokens, 1 if device == "cpu" else 64)
                    for _ in range(rounds)
                ]
                results = [[s.submit(_measure, pairs).result() for s in sides] for pairs in batches]
                show(f"Window {window}, {tokens:,} tokens", _compared(results))


def _process():
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))


def _of_length(workload, tokens, count):
    """Each reading is repeated or cut to bring the whole input to about that many tokens."""
    tokenizer, pairs = roberta_tokenizer(), []
    while len(pairs) < count:
        [(summary, reading)] = workload.take(1)
        if (room := tokens - len(tokenizer(summary)["input_ids"]) - 1) > tokens / 2:
            token_ids = tokenizer(reading * 8, add_special_tokens=False)["input_ids"]
            pairs.append((summary, tokenizer.decode(token_ids[:room])))
    return pairs


def _load(folder, device, is_ours):
    global _score
    if is_ours:
        scorer = load_rater(folder, device)
        _score = lambda pairs: [[s.content, s.wording] for s in scorer.score(pairs)]  # noqa: E731
    else:
        recipe = PublishedRecipe.load(folder, device)
        _score = lambda pairs: [recipe.score(*pair) for pair in pairs]  # noqa: E731


def _measure(pairs):
    seconds, scores = timed(_score, pairs)
    # Unlike getrusage's figure, this one does not start from the parent's.
    peak = int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) * 1_024
    return seconds / len(pairs), scores, peak


def _compared(results):
    (their_times, their_scores, their_peaks), (our_times, our_scores, our_peaks) = (
        zip(*side, strict=True) for side in zip(*results, strict=True)
    )
    theirs, ours = statistics.mean(their_times), statistics.mean(our_times)
    difference = (torch.tensor(their_scores) - torch.tensor(our_scores)).abs().max()
    return (
        f"{theirs:.2f} s, {ours:.2f} s: {theirs / ours:.1f} times. Scores within {difference:.0e}. "
        f"Peak {max(their_peaks) / 1e9:.2f} GB, {max(our_peaks) / 1e9:.2f} GB"
    )
