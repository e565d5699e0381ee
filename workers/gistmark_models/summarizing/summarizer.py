"""Outline readings and summarise them."""

import functools
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from gistmark_models.devices import resolve_device
from gistmark_models.encoding.sentence_encoder import MINILM, SentenceEncoder
from gistmark_models.errors import InputError, ModelLoadError
from gistmark_models.results import Scale, Unscored
from gistmark_models.summarizing.coreference import entities_at
from gistmark_models.summarizing.drafting import Draft, Writer, copied, fill
from gistmark_models.summarizing.folder import STRUCTSUM, is_summarizer, read_config, revision_of
from gistmark_models.summarizing.outliner import Outliner
from gistmark_models.summarizing.results import ReadingSummary, Request
from gistmark_models.summarizing.selection import key_sentences, ranked
from gistmark_models.text.english import FUNCTION_WORDS
from gistmark_models.text.language import is_foreign
from gistmark_models.text.normalize import normalize
from gistmark_models.text.prose import Prose
from gistmark_models.workspace import digest_of

if TYPE_CHECKING:
    from gistmark_models.summarizing.generation.network import Generator
    from gistmark_models.summarizing.languages.writing import Languages

# English prose has about twice this share of function words, which saves asking the detector.
_PLAINLY_ENGLISH = 0.25

Result = ReadingSummary | Unscored


class Summarizer:
    """Use it from one thread at a time. What writes new text is loaded when first needed."""

    def __init__(
        self,
        folder: Path = STRUCTSUM,
        device: str = "auto",
        translators: Mapping[str, str] | None = None,
    ) -> None:
        """`translators` gives each language a translation model, or a summariser's folder."""
        self.device = resolve_device(device)
        self.scales: dict[str, Scale] = {}
        self.config = read_config(folder)
        self._folder, self._translators = folder, dict(translators or {})
        self._direct: dict[str, Summarizer] = {}
        folders = map(Path, self._translators.values())
        self.revision = digest_of(
            revision_of(folder),
            sorted(self._translators.items()),
            sorted(revision_of(each) for each in folders if is_summarizer(each)),
        )
        states_of = self.generator.states_of if self.config.backbone == "bilstm" else None
        self.outliner = Outliner(folder, SentenceEncoder(MINILM, self.device).encode, states_of)

    @property
    def own_language(self) -> str:
        """What its decoder writes, if not English."""
        return self.config.generator.language if self.config.generator else ""

    @functools.cached_property
    def generator(self) -> "Generator":
        from gistmark_models.summarizing.generation.network import Generator

        return Generator.load(self._folder, self.config).requires_grad_(False).to(self.device)

    @functools.cached_property
    def languages(self) -> "Languages":
        from gistmark_models.summarizing.languages.writing import Languages

        return Languages(self._translators, self.device)

    def load_writers(self, languages: Iterable[str]) -> None:
        """Load now what would wait for its first use."""
        asked = Request("The class is about bees.")
        self.summarize([replace(asked, language=language) for language in languages])
        if self.config.generator:
            self.summarize([replace(asked, abstractive=True, language=self.own_language)])

    def summarize(
        self, requests: Sequence[Request], cut: Sequence[Prose] | None = None
    ) -> list[Result]:
        """`cut` has the readings of a caller who has its own sentences."""
        alike = defaultdict(list)
        for number, request in enumerate(requests):
            alike[request.abstractive, request.language].append(number)
        results: dict[int, Result] = {}
        for (abstractive, language), numbers in alike.items():
            own = self._for(language)
            drafts = {n: own._draft(requests[n], cut[n] if cut else None) for n in numbers}
            own._write([d for d in drafts.values() if isinstance(d, Draft)], abstractive, language)
            results |= {n: _result(d) if isinstance(d, Draft) else d for n, d in drafts.items()}
        return [results[number] for number in range(len(requests))]

    def _for(self, language: str) -> "Summarizer":
        if language in ("", self.own_language):
            return self
        if language not in self._translators:
            offered = ", ".join(sorted(self._translators)) or "none"
            raise ModelLoadError(f"No model writes '{language}'. The languages are: {offered}.")
        if not is_summarizer(folder := Path(self._translators[language])):
            return self
        if language not in self._direct:
            direct = Summarizer(folder, self.device)
            if direct.own_language != language:
                raise ModelLoadError(f"{folder} was not trained to write '{language}'.")
            self._direct[language] = direct
        return self._direct[language]

    def _draft(self, request: Request, prose: Prose | None) -> Draft | Unscored:
        try:
            prose = prose or Prose(request.text)
        except InputError:
            return Unscored.READING_MISSING
        words = prose.clean.words
        if sum(word in FUNCTION_WORDS for word in words) < _PLAINLY_ENGLISH * len(words):
            sample = " ".join(map(prose.text_of, range(0, len(prose), 1 + len(prose) // 10)))
            if is_foreign(sample, "en", ()):
                return Unscored.UNSUPPORTED_LANGUAGE
        entities = entities_at(request.entities, prose.spans) if request.entities else None
        outline = self.outliner.outline(prose, entities)
        question = normalize(request.question)
        asked = self.outliner.encode([question])[0] if question else None
        merits = prose, outline.vectors, outline.salience, asked
        return Draft(outline, ranked(*merits), request.words, key_sentences(*merits))

    def _write(self, drafts: list[Draft], abstractive: bool, language: str) -> None:
        write: Writer = copied
        is_direct = bool(language) and language == self.own_language
        if is_direct or abstractive:
            from gistmark_models.summarizing.generation import writing

            if is_direct:
                write = functools.partial(writing.in_own_language, self.generator)
            elif self.own_language or not self.config.generator:
                raise ModelLoadError("This model was not trained to write new English sentences.")
            elif self.config.backbone == "pretrained":
                write = functools.partial(writing.rewritten, self.generator)
            elif language:
                raise ModelLoadError("A BiLSTM's own sentences cannot be translated.")
            else:
                for draft in drafts:
                    draft.lines += writing.at_once(self.generator, draft, self.outliner.encode)
        if language and not is_direct:
            write = functools.partial(self.languages.translated, write, language)
        fill([draft for draft in drafts if not draft.lines], write)


def _result(draft: Draft) -> Result:
    if not draft.lines:
        return Unscored.TRANSLATION_FAILED
    outline = draft.outline
    return ReadingSummary(
        spans=outline.prose.spans,
        sentences=list(map(outline.prose.text_of, range(len(outline.prose)))),
        paragraphs=outline.prose.paragraphs.tolist(),
        parents=outline.parents,
        salience=outline.salience.round(4).tolist(),
        key_sentences=draft.key_sentences,
        lines=sorted(draft.lines, key=lambda line: line.source),
    )
