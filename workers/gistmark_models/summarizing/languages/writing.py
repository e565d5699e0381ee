"""Write a summary's lines in another language by translating them."""

import functools
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor

from gistmark_models.devices import Device
from gistmark_models.summarizing.drafting import Choice, Writer
from gistmark_models.summarizing.languages.similarity import Similarity
from gistmark_models.summarizing.languages.translator import Translator
from gistmark_models.summarizing.results import Line


class Languages:
    def __init__(self, translators: Mapping[str, str], device: Device) -> None:
        # It loads in the background, while the first translator does.
        self._similarity = ThreadPoolExecutor(1).submit(Similarity, device)
        self._device = device
        self._names = translators
        # Languages that name the same model share it.
        self._translator = functools.cache(lambda name: Translator(name, device))

    @property
    def similarity(self) -> Similarity:
        if self._similarity.exception():  # A download that failed may work now.
            self._similarity = ThreadPoolExecutor(1).submit(Similarity, self._device)
        return self._similarity.result()

    def translator(self, language: str) -> Translator:
        return self._translator(self._names[language])

    def translated(
        self, write: Writer, language: str, choices: Sequence[Choice]
    ) -> list[Line | None]:
        english = [line.english if line else "" for line in write(choices)]
        found = self.translator(language).candidates(english, language)
        best = self.similarity.best(found, english, language)
        return [
            Line(row, text, source) if text else None
            for (_, row), text, source in zip(choices, best, english, strict=True)
        ]
