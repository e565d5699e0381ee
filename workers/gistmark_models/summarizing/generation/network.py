"""StructSum's decoder: word states joined with structure vectors, and a pointer over them."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor, nn

from gistmark_models.encoding.sentence_encoder import Vectors
from gistmark_models.errors import ModelLoadError
from gistmark_models.summarizing.folder import (
    GENERATOR,
    VOCABULARY,
    GeneratorConfig,
    SummarizerConfig,
)
from gistmark_models.summarizing.generation.backbone import Backbone
from gistmark_models.summarizing.generation.bilstm import BiLstmBackbone, max_pooled
from gistmark_models.summarizing.generation.passages import Passage
from gistmark_models.summarizing.generation.pointer import Pointer
from gistmark_models.summarizing.layers import OutlineLayers, is_within, stacked
from gistmark_models.summarizing.parts import Part
from gistmark_models.summarizing.structure import vector_width

_LEAST_CHANCE = 1e-12


class Generator(nn.Module):
    def __init__(self, config: SummarizerConfig, words: list[str] | None = None) -> None:
        """`words` is a BiLSTM's vocabulary."""
        super().__init__()
        self.config = settings = config.generator or GeneratorConfig()
        self.layers = OutlineLayers(config)
        structure_width = vector_width(config.width, config.structures)
        self.backbone: Backbone
        if settings.pretrained:
            from gistmark_models.summarizing.generation.t5 import T5Backbone

            self.backbone = T5Backbone(settings.pretrained.verified_folder(), structure_width)
            self.layers.requires_grad_(False)
        else:
            self.backbone = BiLstmBackbone(words or [], config.width, structure_width)
        widths = self.backbone.word_width + structure_width, self.backbone.state_width
        # There is little to copy from one language into another.
        self.pointer = None if settings.language else Pointer(*widths, config.width)

    @classmethod
    def load(cls, folder: Path, config: SummarizerConfig) -> "Generator":
        try:
            is_bilstm = config.backbone == "bilstm"
            words = json.loads((folder / VOCABULARY).read_bytes()) if is_bilstm else None
            generator = cls(config, words)
            generator.layers.load(folder)
            stored = load_file(folder / GENERATOR)
            generator.load_state_dict({name: stored[name] for name in generator._own()}, False)
        except (OSError, ValueError, KeyError, RuntimeError, SafetensorError) as error:
            raise ModelLoadError(f"{folder} is damaged ({type(error).__name__}).") from error
        return generator.eval()

    def save(self, folder: Path) -> None:
        self.layers.save(folder)
        halves = {name: each.detach().half() for name, each in self._own().items()}
        (folder / GENERATOR).write_bytes(save(halves))
        if isinstance(self.backbone, BiLstmBackbone):
            (folder / VOCABULARY).write_text(json.dumps(self.backbone.words))

    @torch.inference_mode()
    def states_of(self, part: Part) -> Vectors:
        return self.backbone.sentence_states([part], self.layers.weights)[0].cpu().numpy()

    def _own(self) -> dict[str, nn.Parameter]:
        trained = ((name, each) for name, each in self.named_parameters() if each.requires_grad)
        return {name: each for name, each in trained if not name.startswith("layers.")}


class Prediction(NamedTuple):
    """A row for each step that was wanted."""

    log_chances: Tensor
    overlap: Tensor
    """How much of the step's attention went where it had been before."""


class Decoding:
    """One run of the decoder, with a row for each passage at first."""

    def __init__(self, generator: Generator, passages: Sequence[Passage], prefix: str = "") -> None:
        self.backbone, self._pointer = backbone, pointer = generator.backbone, generator.pointer
        self.device = device = generator.layers.weights["salience_bias"].device
        prefix = prefix or generator.config.prefix
        self.sources = [backbone.source(passage.texts, prefix) for passage in passages]
        self.mask = is_within([len(source.ids) for source in self.sources], device)
        self.words = backbone.word_states(stacked([s.ids for s in self.sources], device), self.mask)
        parts = list(dict.fromkeys(passage.part for passage in passages))
        states = backbone.sentence_states(parts, generator.layers.weights)
        structure = generator.layers(states, parts)
        own_part = torch.tensor([parts.index(p.part) for p in passages], device=device)
        self.salience_logits = structure.salience_logits[own_part]
        pairs = zip(passages, self.sources, strict=True)
        self.columns = stacked([[p.columns[n] for n in s.sentences] for p, s in pairs], device)
        self._memory = torch.cat(
            [self.words, structure.vectors[own_part[:, None], self.columns]], -1
        )
        self._decoder = backbone.decoder(self._memory, self.mask)
        self._keys = pointer.keys(self._memory) if pointer else self._memory[..., :0]
        self._copy_ids = stacked([source.copy_ids for source in self.sources], device)
        self._size = backbone.size + max(len(source.unknown) for source in self.sources)
        self._context = max_pooled(self._memory, self.mask)
        self._coverage = torch.zeros(self.mask.shape, device=device)

    def advance(self, tokens: Tensor, wanted: Tensor) -> Prediction:
        """Take tokens, and predict what follows those that are `wanted`."""
        backbone, pointer = self.backbone, self._pointer
        tokens = tokens.masked_fill(tokens >= backbone.size, backbone.unknown_id)
        if pointer is None:
            states = self._decoder.advance(tokens, self._context)[wanted]
            return Prediction(backbone.logits(states, states).log_softmax(-1), states[:, 0] * 0)
        runs = [
            self._point(pointer, run)
            for run in tokens.split(1 if backbone.feeds_context else tokens.shape[1], 1)
        ]
        states, contexts, attention, overlap = (
            torch.cat(each, 1)[wanted] for each in zip(*runs, strict=True)
        )
        chances = pointer.mix(
            backbone.logits(states, contexts).float(),
            torch.cat([states, contexts], -1),
            attention,
            self._copy_ids[wanted.nonzero()[:, 0]],
            self._size,
        )
        return Prediction(chances.clamp(min=_LEAST_CHANCE).log(), overlap)

    def keep(self, rows: Tensor, are_sources_moved: bool) -> None:
        """Go on with these rows. What depends on the passage alone is moved only if need be."""
        self._decoder.keep(rows, are_sources_moved)
        self._context, self._coverage = self._context[rows], self._coverage[rows]
        if are_sources_moved:
            self._memory, self._keys = self._memory[rows], self._keys[rows]
            self.mask, self._copy_ids = self.mask[rows], self._copy_ids[rows]

    def _point(self, pointer: Pointer, tokens: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        states = self._decoder.advance(tokens, self._context)
        steps, overlaps = [], []
        for query in pointer.query(states).unbind(1):
            steps.append(pointer.attend(self._keys, query, self._coverage, self.mask))
            overlaps.append(torch.minimum(steps[-1], self._coverage).sum(-1))
            self._coverage = self._coverage + steps[-1]
        attention = torch.stack(steps, 1)
        contexts = attention @ self._memory
        self._context = contexts[:, -1]
        return states, contexts, attention, torch.stack(overlaps, 1)
