"""The pretrained backbone: T5 for words, adapted at low rank, over the outliner's sentences."""

from collections.abc import Sequence
from pathlib import Path

import torch
import transformers
from torch import Tensor, nn
from transformers.cache_utils import DynamicCache, EncoderDecoderCache

from gistmark_models.encoding.tokens import load_tokenizer
from gistmark_models.errors import ModelLoadError
from gistmark_models.pretrained import quiet_transformers
from gistmark_models.summarizing.cues import cues_of, sentence_states
from gistmark_models.summarizing.generation.backbone import Backbone, Source
from gistmark_models.summarizing.layers import stacked
from gistmark_models.summarizing.parts import Part
from gistmark_models.summarizing.structure import Weights
from gistmark_models.text.normalize import normalize

_RANK = 16
_ADAPTED = ("q", "v", "o")
_LONGEST_SENTENCE = 160


class T5Backbone(Backbone):
    start_id, end_id, unknown_id = 0, 1, 2
    feeds_context = False

    def __init__(self, folder: Path, structure_width: int) -> None:
        super().__init__()
        quiet_transformers()
        if transformers.AutoConfig.from_pretrained(folder).model_type != "t5":
            raise ModelLoadError("The backbone must be a T5 model.")
        self._tokenizer = load_tokenizer(folder)
        self.t5 = transformers.T5ForConditionalGeneration.from_pretrained(
            folder, dtype=torch.float32, dropout_rate=0.0
        ).requires_grad_(False)
        self.size = self.t5.config.vocab_size
        self.word_width = self.state_width = self.t5.config.d_model
        for module in list(self.t5.modules()):
            for name in _ADAPTED:
                if isinstance(layer := getattr(module, name, None), nn.Linear):
                    setattr(module, name, _LowRank(layer))
        # It starts at zero, so that the decoder first sees the memory that it was trained on.
        self.structure_to_words = nn.Parameter(torch.zeros(structure_width, self.word_width))

    def source(self, sentences: Sequence[str], prefix: str) -> Source:
        pieces = [self._ids(text)[:_LONGEST_SENTENCE] for text in sentences]
        pieces[0][:0] = self._ids(prefix)
        pieces[-1].append(self.end_id)
        ids = [token for piece in pieces for token in piece]
        return Source(ids, [n for n, piece in enumerate(pieces) for _ in piece], ids, [])

    def target(self, text: str, source: Source) -> list[int]:
        return [*self._ids(text), self.end_id]

    def text(self, ids: Sequence[int], source: Source) -> str:
        return str(self._tokenizer.decode(list(ids))).strip()

    def sentence_states(self, parts: Sequence[Part], weights: Weights) -> Tensor:
        vectors = stacked([part.vectors for part in parts], self.t5.device)
        cues = stacked([cues_of(part) for part in parts], self.t5.device)
        states: Tensor = sentence_states(weights, vectors, cues)
        return states

    def word_states(self, ids: Tensor, mask: Tensor) -> Tensor:
        states: Tensor = self.t5.encoder(input_ids=ids, attention_mask=mask).last_hidden_state
        return states

    def decoder(self, memory: Tensor, mask: Tensor) -> "_T5Decoder":
        words, structure = memory.tensor_split([self.word_width], -1)
        joined = words + structure @ self.structure_to_words / max(1, structure.shape[-1]) ** 0.5
        return _T5Decoder(self.t5.decoder, joined, mask)

    def logits(self, states: Tensor, contexts: Tensor) -> Tensor:
        scale = self.state_width**-0.5 if self.t5.config.scale_decoder_outputs else 1
        logits: Tensor = self.t5.lm_head(states * scale)
        return logits

    def _ids(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(normalize(text), add_special_tokens=False).ids)


class _T5Decoder:
    def __init__(self, stack: nn.Module, memory: Tensor, mask: Tensor) -> None:
        self._stack, self._memory, self._mask = stack, memory, mask
        self._cache = EncoderDecoderCache(DynamicCache(), DynamicCache())

    def advance(self, tokens: Tensor, context: Tensor) -> Tensor:
        states: Tensor = self._stack(
            input_ids=tokens,
            encoder_hidden_states=self._memory,
            encoder_attention_mask=self._mask,
            cache=self._cache,
            use_cache=True,
        ).last_hidden_state
        return states

    def keep(self, rows: Tensor, are_sources_moved: bool) -> None:
        self._cache.self_attention_cache.batch_select_indices(rows)
        if are_sources_moved:
            self._cache.cross_attention_cache.batch_select_indices(rows)
            self._memory, self._mask = self._memory[rows], self._mask[rows]


class _LowRank(nn.Module):
    def __init__(self, frozen: nn.Linear) -> None:
        super().__init__()
        self.frozen = frozen
        self.down = nn.Parameter(torch.randn(frozen.in_features, _RANK) / frozen.in_features**0.5)
        self.up = nn.Parameter(torch.zeros(_RANK, frozen.out_features))
        # T5's weights differ a hundredfold in size, and one learning rate must suit them all.
        self._scale = float(frozen.weight.std()) * frozen.in_features**0.5 / _RANK**0.5

    def forward(self, inputs: Tensor) -> Tensor:
        outputs: Tensor = self.frozen(inputs) + inputs @ self.down @ (self.up * self._scale)
        return outputs
