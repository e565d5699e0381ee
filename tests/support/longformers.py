"""Longformers to stand in for the published weights, and the published way to run them."""

import functools

import torch
import transformers

from gistmark_models.pretrained import quiet_transformers
from gistmark_models.scoring.longformer.base import new_longformer
from gistmark_models.scoring.longformer.published import download

ROBERTA = "FacebookAI/roberta-base"
TINY = {
    "hidden_size": 32,
    "intermediate_size": 48,
    "num_attention_heads": 4,
    "num_hidden_layers": 2,
    "attention_window": 16,
    "initializer_range": 0.2,  # Large enough that every token moves the score.
}


@functools.cache
def roberta_tokenizer():
    return transformers.AutoTokenizer.from_pretrained(ROBERTA)


def random_longformer(**settings):
    """Longformer-base's shape, unless the settings say otherwise."""
    quiet_transformers()
    base = {"vocab_size": 50_265, "max_position_embeddings": 4_098, "type_vocab_size": 1}
    config = transformers.LongformerConfig(**base | settings, num_labels=1)
    model = transformers.LongformerForSequenceClassification(config).eval()
    for name, bias in model.named_parameters():
        if name.endswith("bias"):  # They start at zero, which would hide one that is left out.
            torch.nn.init.normal_(bias, std=config.initializer_range)
    return model


def longformer_from_roberta(window, seed=0):
    """Real activations, with global projections that differ from the local ones."""
    torch.manual_seed(seed)
    model = new_longformer(download(ROBERTA), window).eval()
    for name, weight in model.named_parameters():
        if "_global" in name:
            weight.data += 0.01 * torch.randn_like(weight)
    return model


def save_tiny_pair(folder):
    """Content is saved as published, in a bare `.bin`. Wording has safetensors and a tokenizer."""
    torch.manual_seed(0)
    content, wording = (random_longformer(**TINY, max_position_embeddings=1_026) for _ in range(2))
    content.config.save_pretrained(folder / "content")
    torch.save(content.state_dict(), folder / "content" / "pytorch_model.bin")
    wording.save_pretrained(folder / "wording")
    roberta_tokenizer().save_pretrained(folder / "wording")
    return folder


class PublishedRecipe:
    """One summary a call, through each model in `transformers`, as the model card describes."""

    def __init__(self, models):
        self._models = models

    @classmethod
    def load(cls, folder, device="cpu"):
        quiet_transformers()
        load = transformers.LongformerForSequenceClassification.from_pretrained
        return cls([load(folder / name).to(device) for name in ("content", "wording")])

    def score(self, summary, reading):
        tokenizer = roberta_tokenizer()
        token_ids = tokenizer(summary + tokenizer.sep_token + reading)["input_ids"]
        global_count = token_ids.index(tokenizer.sep_token_id) + 1
        return [reference_logit(model, token_ids, global_count) for model in self._models]


@torch.inference_mode()
def reference_logit(model, token_ids, global_count):
    inputs = torch.as_tensor(token_ids, device=model.device)[None]
    is_global = torch.zeros_like(inputs)
    is_global[0, :global_count] = 1
    return model(inputs, global_attention_mask=is_global).logits.item()
