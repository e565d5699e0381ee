"""The published way to score: two Longformer-base passes in `transformers`, one summary a call.

Weights are random, which changes nothing about the time.
"""

import torch
import transformers


class PublishedRecipe:
    def __init__(self, window=256):
        transformers.logging.set_verbosity_error()
        self._tokenizer = transformers.AutoTokenizer.from_pretrained("FacebookAI/roberta-base")
        config = transformers.LongformerConfig(
            vocab_size=50_265,
            max_position_embeddings=4_098,
            type_vocab_size=1,
            attention_window=window,
            num_labels=1,
        )
        self._models = [
            transformers.LongformerForSequenceClassification(config).eval() for _ in range(2)
        ]

    @torch.inference_mode()
    def score(self, summary, reading):
        separator = self._tokenizer.sep_token
        inputs = self._tokenizer(summary + separator + reading, return_tensors="pt")
        summary_end = inputs["input_ids"][0].tolist().index(self._tokenizer.sep_token_id)
        is_global = torch.zeros_like(inputs["input_ids"])
        is_global[0, : summary_end + 1] = 1
        return [
            model(**inputs, global_attention_mask=is_global).logits.item() for model in self._models
        ]
