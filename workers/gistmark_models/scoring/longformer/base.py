"""Make the Longformer that training starts from."""

import pickle
from pathlib import Path

import torch
import transformers
from transformers import LongformerConfig, LongformerForSequenceClassification

from gistmark_models.errors import ModelLoadError
from gistmark_models.pretrained import quiet_transformers

_TOKENS = 4_096
_POSITIONS = "embeddings.position_embeddings.weight"
_SHARED_SETTINGS = (
    *("vocab_size", "type_vocab_size", "pad_token_id", "bos_token_id", "eos_token_id"),
    *("hidden_size", "intermediate_size", "num_attention_heads", "hidden_act", "layer_norm_eps"),
    *("hidden_dropout_prob", "attention_probs_dropout_prob"),
)


def new_longformer(
    folder: Path, window: int, layers: int | None = None
) -> LongformerForSequenceClassification:
    """Put a new head on a Longformer, or on a RoBERTa made into one as Longformer itself was.

    RoBERTa's positions are repeated to 4,096, and its attention weights serve as the global ones.
    """
    quiet_transformers()
    try:
        source = transformers.AutoModel.from_pretrained(
            folder, trust_remote_code=False, weights_only=True
        )
    except (OSError, ValueError, pickle.UnpicklingError) as error:
        raise ModelLoadError(f"Cannot read the encoder in {folder}: {error}") from error
    if source.config.model_type not in ("longformer", "roberta"):
        raise ModelLoadError(f"{folder} is neither a Longformer nor a RoBERTa.")
    reserved = source.config.pad_token_id + 1
    layer_count = min(layers or source.config.num_hidden_layers, source.config.num_hidden_layers)
    config = LongformerConfig.from_dict(
        {name: getattr(source.config, name) for name in _SHARED_SETTINGS}
        | {
            "num_hidden_layers": layer_count,
            "attention_window": [window] * layer_count,
            "max_position_embeddings": _TOKENS + reserved,
            "num_labels": 1,
        }
    )
    model = LongformerForSequenceClassification(config)
    weights = source.state_dict()
    learned = weights[_POSITIONS][reserved:]
    weights[_POSITIONS] = torch.cat(
        [weights[_POSITIONS][:reserved], learned[torch.arange(_TOKENS) % len(learned)]]
    )
    model.longformer.load_state_dict(
        {
            name: weights[name if name in weights else name.replace("_global", "")]
            for name in model.longformer.state_dict()
        }
    )
    return model
