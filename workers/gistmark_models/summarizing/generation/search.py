"""Beam search and sampling, for many passages at once."""

from collections import defaultdict
from typing import NamedTuple

import torch
from torch import Tensor

from gistmark_models.summarizing.generation.network import Decoding

_NEVER_TWICE = 4


class Candidate(NamedTuple):
    source: int
    tokens: tuple[int, ...] = ()
    log_chance: float = 0
    is_complete: bool = False

    @property
    def merit(self) -> float:
        return self.log_chance / (len(self.tokens) + 1)


@torch.no_grad()
def search(
    decoding: Decoding, beams: int, shortest: int, longest: int, *, sample: bool = False
) -> list[list[Candidate]]:
    """Return each passage's candidates, the best first. Lengths are in tokens."""
    backbone = decoding.backbone
    live = [Candidate(source) for source in range(len(decoding.sources))]
    found: list[list[Candidate]] = [[] for _ in live]
    for length in range(longest):
        last = [each.tokens[-1:] or (backbone.start_id,) for each in live]
        tokens = torch.tensor(last, device=decoding.device)
        log_chances = decoding.advance(tokens, tokens >= 0).log_chances
        log_chances[:, [0, backbone.start_id, backbone.unknown_id]] = -torch.inf
        if length < shortest:
            log_chances[:, backbone.end_id] = -torch.inf
        _forbid_repeats(log_chances, live)
        best = log_chances.exp().multinomial(1) if sample else log_chances.topk(beams + 1).indices
        options = defaultdict(list)
        for row, pairs in enumerate(
            zip(best.tolist(), log_chances.gather(1, best).tolist(), strict=True)
        ):
            for token, log_chance in zip(*pairs, strict=True):
                options[live[row].source].append((live[row].log_chance + log_chance, row, token))
        rows, longer = [], []
        for source, choices in options.items():
            going_on = []
            for rank, (total, row, token) in enumerate(sorted(choices, reverse=True)):
                if token != backbone.end_id:
                    going_on.append((row, Candidate(source, (*live[row].tokens, token), total)))
                elif rank < beams:
                    found[source].append(Candidate(source, live[row].tokens, total, True))
            if going_on and not _is_settled(found[source], going_on[0][1], beams):
                rows += [row for row, _ in going_on[:beams]]
                longer += [candidate for _, candidate in going_on[:beams]]
        are_moved = [each.source for each in longer] != [each.source for each in live]
        if not (live := longer):
            break
        decoding.keep(torch.tensor(rows, device=decoding.device), are_moved)
    for candidate in live:
        found[candidate.source].append(candidate)
    return [sorted(each, key=lambda c: (c.is_complete, c.merit), reverse=True) for each in found]


def _is_settled(found: list[Candidate], best_live: Candidate, beams: int) -> bool:
    if len(found) < beams:
        return False
    return beams == 1 or best_live.merit < max(each.merit for each in found)


def _forbid_repeats(log_chances: Tensor, live: list[Candidate]) -> None:
    run = _NEVER_TWICE - 1
    for row, (_, tokens, *_) in enumerate(live):
        ending = tokens[-run:]
        for at in range(run, len(tokens)):
            if tokens[at - run : at] == ending:
                log_chances[row, tokens[at]] = -torch.inf
