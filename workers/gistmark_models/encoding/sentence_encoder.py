"""Turn sentences into unit vectors with a pretrained encoder."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from gistmark_models.batching import batches_by_width
from gistmark_models.devices import Device
from gistmark_models.encoding.export_cache import exported
from gistmark_models.pretrained import Pretrained

Run = Callable[[Iterable[Sequence[NDArray[Any]]]], list[NDArray[np.float32]]]

_LONGEST_TOKENS = 256
_PAD_TO = 4
_TOKEN_BUDGETS = {"cpu": 512, "cuda": 65_536}


class SentenceEncoder:
    def __init__(self, pretrained: Pretrained, device: Device) -> None:
        folder = pretrained.verified_folder()
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.enable_truncation(_LONGEST_TOKENS)
        self._tokenizer.no_padding()
        self._tokenizer.encode_special_tokens = True  # A typed "[SEP]" stays text.
        self._token_budget = _TOKEN_BUDGETS[device]
        if device == "cpu":
            from gistmark_models.encoding.openvino_graphs import Graph

            graphs = exported(pretrained.sha256[:12], f"{__package__}.pooled", folder)
            self._run: Run = Graph(graphs / "encoder.onnx").run
        else:
            self._run = in_half_precision(folder, device)

    def encode(self, sentences: Sequence[str]) -> NDArray[np.float32]:
        """Return a row for each of one or more sentences."""
        token_ids = [encoding.ids for encoding in self._tokenizer.encode_batch_fast(sentences)]
        batches = list(batches_by_width(list(map(len, token_ids)), self._token_budget, _PAD_TO))
        vectors = np.vstack(
            self._run(_padded([token_ids[row] for row in rows], width) for width, rows in batches)
        )
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        return vectors[np.argsort([row for _, rows in batches for row in rows])]


def in_half_precision(folder: Path, device: Device) -> Run:
    import torch

    from gistmark_models.encoding.pooled import PooledEncoder

    encoder = PooledEncoder(folder).to(device, torch.float16).eval()

    @torch.inference_mode()
    def run(batches: Iterable[Sequence[NDArray[Any]]]) -> list[NDArray[np.float32]]:
        outputs = [encoder(*(torch.from_numpy(a).to(device) for a in batch)) for batch in batches]
        return [output.cpu().numpy() for output in outputs]

    return run


def _padded(rows: list[list[int]], width: int) -> tuple[NDArray[np.int64], NDArray[np.float32]]:
    token_ids = np.array([row + [0] * (width - len(row)) for row in rows], np.int64)
    mask = np.arange(width) < np.array([len(row) for row in rows])[:, None]
    return token_ids, mask.astype(np.float32)
