"""Group sequences so that little work goes to padding."""

import math
from collections.abc import Iterator, Sequence


class Meter:
    """Every encoder's input passes through here, so this is where it is counted."""

    tokens = 0


def batches_by_tokens(lengths: Sequence[int], token_budget: int) -> Iterator[list[int]]:
    """Yield indices, longest first, in batches whose padded size is within the budget.

    A sequence longer than the budget is a batch of its own.
    """
    Meter.tokens += sum(lengths)
    order = sorted(range(len(lengths)), key=lambda index: -lengths[index])
    start = 0
    while start < len(order):
        size = max(1, token_budget // lengths[order[start]])
        yield order[start : start + size]
        start += size


def batches_by_width(
    lengths: Sequence[int], token_budget: int, pad_to: int | None
) -> Iterator[tuple[int, list[int]]]:
    """Yield each batch's padded width with its indices.

    With `pad_to`, each sequence is padded to its own next multiple of that, whoever shares its
    batch. Sums then run in the same order, which keeps low-precision results repeatable.
    """
    groups: dict[int, list[int]] = {}
    for index, length in enumerate(lengths):
        groups.setdefault(math.ceil(length / pad_to) * pad_to if pad_to else 0, []).append(index)
    for width, group in sorted(groups.items(), reverse=True):
        widths = [max(width, lengths[index]) for index in group]
        for members in batches_by_tokens(widths, token_budget):
            yield widths[members[0]], [group[member] for member in members]
