"""Open Longformer checkpoints in `transformers` format."""

import hashlib
import pickle
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import torch
import transformers
from safetensors import SafetensorError
from transformers import LongformerForSequenceClassification, PreTrainedTokenizerBase

from gistmark_models.errors import ModelLoadError
from gistmark_models.pretrained import quiet_transformers
from gistmark_models.scoring.longformer.published import WEIGHT_FILES

_TOKENIZER_FILES = ("tokenizer.json", "vocab.json")
# Longformer shares this vocabulary, and its checkpoints are often saved without one.
_ROBERTA, _ROBERTA_TOKENS = "FacebookAI/roberta-base", 50_265


def load_model(folder: Path) -> LongformerForSequenceClassification:
    quiet_transformers()
    if not (folder / "config.json").is_file():
        raise ModelLoadError(f"{folder} is not a checkpoint: it has no config.json.")
    try:
        config = transformers.AutoConfig.from_pretrained(folder, trust_remote_code=False)
        if config.model_type != "longformer" or config.num_labels != 1:
            raise ModelLoadError(f"{folder} is not a Longformer with one output.")
        loaded: Any = LongformerForSequenceClassification.from_pretrained(
            folder, config=config, dtype=torch.float32, weights_only=True, output_loading_info=True
        )
    except pickle.UnpicklingError as error:
        raise ModelLoadError(f"The weights in {folder} hold more than tensors.") from error
    except (OSError, RuntimeError, SafetensorError, ValueError) as error:
        raise ModelLoadError(f"Cannot read the checkpoint in {folder}: {error}") from error
    model: LongformerForSequenceClassification = loaded[0]
    # `transformers` fills gaps with random numbers, which would pass for scores.
    if missing := sorted(loaded[1]["missing_keys"]):
        raise ModelLoadError(f"{folder} lacks {len(missing)} weights, such as {missing[0]}.")
    return model


def load_tokenizer(folder: Path, vocabulary_size: int) -> PreTrainedTokenizerBase:
    has_own = any((folder / file).is_file() for file in _TOKENIZER_FILES)
    if not has_own and vocabulary_size != _ROBERTA_TOKENS:
        raise ModelLoadError(f"{folder} has no tokenizer, and its vocabulary is not RoBERTa's.")
    source = folder if has_own else _ROBERTA
    try:
        return transformers.AutoTokenizer.from_pretrained(source, trust_remote_code=False)
    except (OSError, ValueError) as error:
        raise ModelLoadError(f"Cannot load the tokenizer of {source}: {error}") from error


def max_tokens(config: transformers.LongformerConfig) -> int:
    """Positions are numbered from just after the padding token's id."""
    return int(config.max_position_embeddings - (config.pad_token_id or 0) - 1)


def revision_of(folders: Iterable[Path]) -> str:
    digest = hashlib.sha256()
    for folder in folders:
        for pattern in ("config.json", *WEIGHT_FILES):
            for path in sorted(folder.glob(pattern)):
                with path.open("rb") as file:
                    digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:12]
