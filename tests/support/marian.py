"""A tiny Marian translator with random weights, which writes nothing but scraps of English."""

import io
import json

import sentencepiece
import torch
import transformers

from tests.support.examples import READING


def save_babbling_marian(folder):
    folder.mkdir()
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(READING.splitlines()),
        model_writer=model,
        vocab_size=150,
        character_coverage=1.0,
        minloglevel=2,
    )
    processor = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
    pieces = ["</s>", "<unk>", *map(processor.id_to_piece, range(3, 150)), "<pad>"]
    (folder / "vocab.json").write_text(json.dumps({piece: n for n, piece in enumerate(pieces)}))
    for side in "source", "target":
        (folder / f"{side}.spm").write_bytes(model.getvalue())
    torch.manual_seed(0)
    sizes = {"layers": 1, "attention_heads": 2, "ffn_dim": 32}
    config = transformers.MarianConfig(
        vocab_size=len(pieces),
        d_model=32,
        pad_token_id=len(pieces) - 1,
        decoder_start_token_id=len(pieces) - 1,
        **{f"{side}_{name}": n for side in ("encoder", "decoder") for name, n in sizes.items()},
    )
    transformers.MarianMTModel(config).save_pretrained(folder)
    return folder
