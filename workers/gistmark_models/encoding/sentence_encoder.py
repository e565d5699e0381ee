"""Turn sentences into unit vectors with a pretrained encoder."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gistmark_models.batching import batches_by_width
from gistmark_models.devices import Device
from gistmark_models.encoding.export_cache import exported
from gistmark_models.encoding.tokens import load_tokenizer
from gistmark_models.pretrained import Pretrained

Vectors = NDArray[np.float32]
Encode = Callable[[Sequence[str]], Vectors]
Run = Callable[[Iterable[Sequence[NDArray[Any]]]], list[NDArray[np.float32]]]

# Every threshold on a cosine in scoring and summarising was set for these weights.
MINILM = Pretrained(
    name="sentence-transformers/all-MiniLM-L6-v2",
    revision="1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    sha256="53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db",
)

_LONGEST_TOKENS = 256
_PAD_TO = 4
_TOKEN_BUDGETS = {"cpu": 512, "cuda": 65_536}


class SentenceEncoder:
    def __init__(self, pretrained: Pretrained, device: Device, tuning: bytes = b"") -> None:
        self.folder = pretrained.verified_folder()
        self._tokenizer = load_tokenizer(self.folder)
        self._tokenizer.enable_truncation(_LONGEST_TOKENS)
        self._token_budget = _TOKEN_BUDGETS[device]
        if device == "cpu":
            from gistmark_models.encoding.openvino_graphs import Graph

            key = hashlib.sha256(pretrained.sha256.encode() + tuning).hexdigest()[:12]
            graphs = exported(key, f"{__package__}.pooled", self.folder, given=tuning)
            self._run: Run = Graph(graphs / "encoder.onnx").run
        else:
            self._run = in_torch(self.folder, device, tuning)

    def tokenize(self, sentences: Sequence[str]) -> list[list[int]]:
        return [encoding.ids for encoding in self._tokenizer.encode_batch_fast(sentences)]

    def encode(self, sentences: Sequence[str]) -> NDArray[np.float32]:
        """Return a row for each of one or more sentences."""
        token_ids = self.tokenize(sentences)
        batches = list(batches_by_width(list(map(len, token_ids)), self._token_budget, _PAD_TO))
        vectors = np.vstack(
            self._run(padded([token_ids[row] for row in rows], width) for width, rows in batches)
        )
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        return vectors[np.argsort([row for _, rows in batches for row in rows])]


def in_torch(folder: Path, device: Device, tuning: bytes = b"", dtype: str = "float16") -> Run:
    import torch

    from gistmark_models.encoding.pooled import PooledEncoder

    encoder = PooledEncoder(folder, tuning=tuning).to(device, getattr(torch, dtype)).eval()

    @torch.inference_mode()
    def run(batches: Iterable[Sequence[NDArray[Any]]]) -> list[NDArray[np.float32]]:
        outputs = [encoder(*(torch.from_numpy(a).to(device) for a in batch)) for batch in batches]
        return [output.cpu().numpy() for output in outputs]

    return run


def padded(rows: list[list[int]], width: int) -> tuple[NDArray[np.int64], NDArray[np.float32]]:
    token_ids = np.array([row + [0] * (width - len(row)) for row in rows], np.int64)
    mask = np.arange(width) < np.array([len(row) for row in rows])[:, None]
    return token_ids, mask.astype(np.float32)
