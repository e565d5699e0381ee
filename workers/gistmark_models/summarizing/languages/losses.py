"""Dou, Kumar and Tsvetkov's losses: translation and distillation, then the bilingual reward."""

from collections.abc import Iterator, Sequence

import torch
from torch import Tensor, nn

from gistmark_models.fitting import Losses
from gistmark_models.summarizing.generation.losses import Pair, in_chunks, likelihood, targets_of
from gistmark_models.summarizing.generation.network import Decoding, Generator
from gistmark_models.summarizing.generation.search import Candidate, search
from gistmark_models.summarizing.generation.writing import SENTENCE_TOKENS
from gistmark_models.summarizing.languages.checks import is_in
from gistmark_models.summarizing.languages.similarity import Similarity

_SMOOTHING = 0.1
_LIKELIHOOD_SHARE = 0.002
_TEACHER_FLOOR = 1e-6
_CHUNK = 4


def salience_head(width: int) -> nn.Module:
    return nn.Sequential(nn.Linear(width, width), nn.ReLU(), nn.Linear(width, 1), nn.LogSigmoid())


def distillation_loss(head: nn.Module, decoding: Decoding) -> Tensor:
    """Each token's predicted salience should be what the outliner gives its sentence."""
    teacher = decoding.salience_logits.detach().sigmoid().gather(1, decoding.columns)
    errors: Tensor = head(decoding.words)[..., 0] - (teacher + _TEACHER_FLOOR).log()
    return errors[decoding.mask].square().mean()


def supervised_losses(
    generator: Generator,
    pairs: Sequence[Pair],
    translations: Sequence[Pair] = (),
    translation_prefix: str = "",
    head: nn.Module | None = None,
) -> Losses:
    """With `translations` and `head`, each step also translates and distils."""

    def losses(rows: list[int], step: int) -> Iterator[Tensor]:
        parallel = [translations[row % len(translations)] for row in rows[::2] if translations]
        for some, prefix in ([pairs[row] for row in rows], ""), (parallel, translation_prefix):
            for chunk in in_chunks(some, _CHUNK):
                decoding = Decoding(generator, [pair.passage for pair in chunk], prefix)
                found = likelihood(decoding, targets_of(decoding, chunk))
                loss = torch.lerp(found.surprise, found.smoothing, _SMOOTHING).mean()
                if head and not prefix:
                    loss = loss + distillation_loss(head, decoding)
                yield loss * len(chunk) / len(rows)

    return losses


def reinforced_losses(
    generator: Generator, pairs: Sequence[Pair], similarity: Similarity
) -> Losses:
    """Self-critical policy gradient: a sample is made likelier if it beats the greedy text."""
    backbone, language = generator.backbone, generator.config.language

    def attempt(some: list[Pair], sample: bool) -> tuple[list[Candidate], Tensor]:
        with torch.no_grad():
            decoding = Decoding(generator, [pair.passage for pair in some])
        found = [beam[0] for beam in search(decoding, 1, *SENTENCE_TOKENS, sample=sample)]
        texts = [backbone.text(each.tokens, decoding.sources[each.source]) for each in found]
        rewards = torch.from_numpy(similarity(texts, [pair.english for pair in some]))
        # The reward alone would teach the model to answer in English.
        counts = [
            is_in(language, text, " ".join(pair.passage.texts))
            for text, pair in zip(texts, some, strict=True)
        ]
        return found, rewards * torch.tensor(counts)

    def losses(rows: list[int], step: int) -> Iterator[Tensor]:
        some = [pairs[row] for row in rows]
        (samples, rewards), (_, baselines) = attempt(some, True), attempt(some, False)
        for start in range(0, len(some), _CHUNK):
            own = slice(start, start + _CHUNK)
            decoding = Decoding(generator, [pair.passage for pair in some[own]])
            references = targets_of(decoding, some[own])
            sampled = [
                [*each.tokens, *[backbone.end_id] * each.is_complete] for each in samples[own]
            ]
            decoding.keep(torch.arange(len(sampled), device=decoding.device).repeat(2), True)
            of_samples, of_references = likelihood(decoding, sampled + references).surprise.chunk(2)
            advantages = (rewards - baselines)[own].to(decoding.device)
            mixed = torch.lerp(advantages * of_samples, of_references, _LIKELIHOOD_SHARE)
            yield mixed.sum() / len(rows)

    return losses
