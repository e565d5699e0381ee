"""Translate from English with a T5 or Marian model, run by CTranslate2.

`python -m gistmark_models.summarizing.languages.translator FOLDER OUT` converts one.
"""

import json
import re
import sys
import unicodedata
from collections.abc import Sequence
from pathlib import Path

import ctranslate2
import psutil
import transformers

from gistmark_models.batching import Meter
from gistmark_models.devices import Device
from gistmark_models.encoding.export_cache import exported
from gistmark_models.errors import ModelLoadError
from gistmark_models.pretrained import quiet_transformers, snapshot
from gistmark_models.text.normalize import PLAIN_MARKS
from gistmark_models.workspace import digest_of

BEAMS = 4

_TOKENS_AT_ONCE = 1_024
_LONGEST_TOKENS = 400
_WORD = re.compile(r"""[^\s,.;:()"]+""")
_NAME = re.compile(r"X\d+Q")
_CONVERTED = "translator"


class Translator:
    def __init__(self, name: str, device: Device) -> None:
        """`name` is a folder, or a model on the hub with perhaps `@revision`."""
        quiet_transformers()
        self.name, self.folder = name, snapshot(name)
        try:
            self._config = json.loads((self.folder / "config.json").read_bytes())
            if self._config.get("model_type") not in ("t5", "marian"):
                raise ModelLoadError(f"The translator {name} is neither a T5 nor a Marian model.")
            self._tokenizer = transformers.AutoTokenizer.from_pretrained(
                self.folder, split_special_tokens=True
            )
        except (OSError, ValueError) as error:
            raise ModelLoadError(f"Cannot read the translator {name}.") from error
        files = [(path, path.stat().st_mtime) for path in sorted(self.folder.iterdir())]
        self._model = ctranslate2.Translator(
            str(exported(digest_of(files), __name__, self.folder) / _CONVERTED),
            device,
            compute_type="int8",
            intra_threads=len(psutil.Process().cpu_affinity()) if sys.platform == "linux" else 0,
        )

    def prefix(self, language: str) -> str:
        if self._config["model_type"] == "marian":
            return ""
        task = (self._config.get("task_specific_params") or {}).get(f"translation_en_to_{language}")
        if not task:
            raise ModelLoadError(f"{self.name} does not translate into '{language}'.")
        return str(task["prefix"])

    def candidates(
        self, texts: Sequence[str], language: str, beams: int = BEAMS
    ) -> list[list[str]]:
        """Return each text's translations, the likeliest first."""
        tokenizer, prefix = self._tokenizer, self.prefix(language)
        masks = [self._masked(text) for text in texts]
        encoded = [tokenizer.encode(prefix + text) for text, _ in masks]
        Meter.tokens += sum(map(len, encoded))
        results = self._model.translate_batch(
            [tokenizer.convert_ids_to_tokens(ids) for ids in encoded],
            beam_size=beams,
            num_hypotheses=beams,
            max_batch_size=_TOKENS_AT_ONCE,
            batch_type="tokens",
            max_decoding_length=_LONGEST_TOKENS,
            disable_unk=True,
        )
        return [
            [text for tokens in result.hypotheses if (text := self._unmasked(tokens, words))]
            for (_, words), result in zip(masks, results, strict=True)
        ]

    def _masked(self, text: str) -> tuple[str, dict[str, str]]:
        """A word with a sign that the model would drop or flatten travels under a made-up name."""
        words: dict[str, str] = {}

        def mask(word: re.Match[str]) -> str:
            is_known = self._tokenizer.unk_token_id not in self._tokenizer.encode(word[0])
            if is_known and unicodedata.is_normalized("NFKC", word[0]):
                return word[0]
            words[name := f"X{len(words) + 1}Q"] = word[0]
            return name

        return _WORD.sub(mask, text.translate(PLAIN_MARKS)), words

    def _unmasked(self, tokens: list[str], words: dict[str, str]) -> str:
        """Return nothing for text that was cut at the limit, or that lost a word."""
        text = str(self._tokenizer.decode(self._tokenizer.convert_tokens_to_ids(tokens))).strip()
        if len(tokens) >= _LONGEST_TOKENS or not all(name in text for name in words):
            return ""
        return _NAME.sub(lambda name: words.get(name[0], name[0]), text)


if __name__ == "__main__":
    quiet_transformers()
    converter = ctranslate2.converters.TransformersConverter(sys.argv[1])
    converter.convert(str(Path(sys.argv[2], _CONVERTED)), quantization="int8")
