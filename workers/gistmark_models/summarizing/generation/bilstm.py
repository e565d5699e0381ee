"""The paper's backbone: BiLSTMs over words and sentences, and an LSTM decoder."""

import itertools
import re
from collections import Counter
from collections.abc import Iterable, Sequence

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from gistmark_models.summarizing.generation.backbone import Backbone, Source
from gistmark_models.summarizing.layers import is_within, stacked
from gistmark_models.summarizing.parts import Part
from gistmark_models.summarizing.structure import Weights

_TOKEN = re.compile(r"\w+(?:[.,']\w+)*|\S")
_SPACE_BEFORE_MARK = re.compile(r" (?=[.,;:!?](?: |$))")
_SPECIAL = ["<pad>", "<start>", "<end>", "<unknown>"]
_LONGEST_SENTENCE = 60
_DROPOUT = 0.3


def common_words(texts: Iterable[str], count: int) -> list[str]:
    counts = Counter(token for text in texts for token in _tokens(text))
    return _SPECIAL + [word for word, _ in counts.most_common(count)]


class BiLstmBackbone(Backbone):
    start_id, end_id, unknown_id = 1, 2, 3
    feeds_context = True

    def __init__(self, words: list[str], width: int, structure_width: int) -> None:
        """A width of 512 gives the paper's sizes."""
        super().__init__()
        self.words, self._ids = words, {word: number for number, word in enumerate(words)}
        self.size, self.word_width, self.state_width = len(words), width, width
        half, memory, embedded = width // 2, width + structure_width, min(width, 128)
        self.embedding = nn.Sequential(nn.Embedding(len(words), embedded), nn.Dropout(_DROPOUT))
        self.word_reader = _BiLstm(embedded, half)
        self.sentence_reader = _BiLstm(width, half)
        self.first_state = nn.Linear(memory, width)
        self.feed = nn.Linear(memory + embedded, embedded)
        self.cell = nn.LSTMCell(embedded, half)
        self.output = nn.Sequential(nn.Linear(half + memory, half), nn.Linear(half, len(words)))

    def source(self, sentences: Sequence[str], prefix: str) -> Source:
        placed = [(n, token) for n, text in enumerate(sentences) for token in _tokens(text)]
        tokens = [token for _, token in placed]
        unknown = [token for token in dict.fromkeys(tokens) if token not in self._ids]
        ids, copy_ids = self._numbered(tokens, []), self._numbered(tokens, unknown)
        return Source(ids, [number for number, _ in placed], copy_ids, unknown)

    def target(self, text: str, source: Source) -> list[int]:
        return [*self._numbered(_tokens(text), source.unknown), self.end_id]

    def text(self, ids: Sequence[int], source: Source) -> str:
        words = self.words + source.unknown
        return _SPACE_BEFORE_MARK.sub("", " ".join(words[each] for each in ids))

    def sentence_states(self, parts: Sequence[Part], weights: Weights) -> Tensor:
        device = self.feed.weight.device
        texts = itertools.chain.from_iterable(part.sentences for part in parts)
        ids = [self._numbered(_tokens(text)[:_LONGEST_SENTENCE] or [""], []) for text in texts]
        mask = is_within(list(map(len, ids)), device)
        pooled = max_pooled(self.word_states(stacked(ids, device), mask), mask)
        counts = [len(part) for part in parts]
        by_part = pad_sequence(list(pooled.split(counts)), batch_first=True)
        states: Tensor = self.sentence_reader(by_part, is_within(counts, device))
        return states

    def word_states(self, ids: Tensor, mask: Tensor) -> Tensor:
        states: Tensor = self.word_reader(self.embedding(ids), mask)
        return states

    def decoder(self, memory: Tensor, mask: Tensor) -> "_LstmDecoder":
        return _LstmDecoder(self, self.first_state(max_pooled(memory, mask)).relu())

    def logits(self, states: Tensor, contexts: Tensor) -> Tensor:
        logits: Tensor = self.output(torch.cat([states.chunk(2, -1)[0], contexts], -1))
        return logits

    def _numbered(self, tokens: Iterable[str], unknown: list[str]) -> list[int]:
        extra = {word: self.size + number for number, word in enumerate(unknown)}
        return [self._ids.get(token) or extra.get(token, self.unknown_id) for token in tokens]


class _LstmDecoder:
    """Its state is the hidden vector and the cell, side by side."""

    def __init__(self, backbone: BiLstmBackbone, state: Tensor) -> None:
        self._backbone, self._state = backbone, state

    def advance(self, tokens: Tensor, context: Tensor) -> Tensor:
        backbone = self._backbone
        fed = backbone.feed(torch.cat([context, backbone.embedding(tokens[:, 0])], -1))
        self._state = torch.cat(backbone.cell(fed, self._state.chunk(2, -1)), -1)
        return self._state[:, None]

    def keep(self, rows: Tensor, are_sources_moved: bool) -> None:
        self._state = self._state[rows]


class _BiLstm(nn.Module):
    """Two plain LSTMs, which on a CPU are several times faster than one over packed rows."""

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.ahead, self.back = (nn.LSTM(inputs, width, batch_first=True) for _ in range(2))

    def forward(self, inputs: Tensor, mask: Tensor) -> Tensor:
        steps = torch.arange(mask.shape[1], device=mask.device)
        mirrored = ((mask.sum(1, keepdim=True) - 1 - steps) % mask.shape[1])[..., None]
        back = self.back(inputs.take_along_dim(mirrored, 1))[0].take_along_dim(mirrored, 1)
        # Interleaved, so that a state's semantic and structural shares each have both directions.
        return torch.stack([self.ahead(inputs)[0], back], -1).flatten(-2)


def max_pooled(states: Tensor, mask: Tensor) -> Tensor:
    return states.masked_fill(~mask[..., None], -torch.inf).amax(1)


def _tokens(text: str) -> list[str]:
    return _TOKEN.findall(text.lower())
