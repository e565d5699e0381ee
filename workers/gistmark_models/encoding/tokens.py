"""Set a tokenizer up for text that users typed."""

from pathlib import Path

from tokenizers import Tokenizer


def for_user_text(tokenizer: Tokenizer) -> Tokenizer:
    """Nothing is cut or padded, and a typed "[SEP]" or "</s>" stays text."""
    tokenizer.no_truncation()
    tokenizer.no_padding()
    tokenizer.encode_special_tokens = True
    return tokenizer


def load_tokenizer(folder: Path) -> Tokenizer:
    return for_user_text(Tokenizer.from_file(str(folder / "tokenizer.json")))
