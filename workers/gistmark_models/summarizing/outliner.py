"""Give each sentence of a reading its salience and its parent."""

import functools
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load_file

from gistmark_models.encoding.sentence_encoder import Encode, Vectors
from gistmark_models.errors import ModelLoadError
from gistmark_models.summarizing.arborescence import ROOT
from gistmark_models.summarizing.coreference import Entities
from gistmark_models.summarizing.cues import cues_of, sentence_states
from gistmark_models.summarizing.folder import OUTLINER, read_config
from gistmark_models.summarizing.parts import Part, parts_of
from gistmark_models.summarizing.structure import Structure, structured
from gistmark_models.summarizing.trees import guided_tree
from gistmark_models.text.prose import Prose


class Outline:
    def __init__(
        self, prose: Prose, parts: list[Part], structures: list[Structure], tree: dict[str, float]
    ) -> None:
        self.prose, self.parts, self.structures = prose, parts, structures
        self.vectors = np.vstack([part.vectors for part in parts])
        logits = np.concatenate([structure.salience_logits for structure in structures])
        self.salience: NDArray[np.float64] = np.exp(-np.logaddexp(0, -logits.astype(np.float64)))
        self._tree = tree

    @functools.cached_property
    def parents(self) -> list[int]:
        """The root of the first part is the parent of the other parts' roots."""
        parents: list[int] = []
        for part, structure in zip(self.parts, self.structures, strict=True):
            top = parents.index(ROOT) if parents else ROOT
            tree = guided_tree(part, structure, self._tree)
            parents += [top if parent == ROOT else part.rows[parent] for parent in tree]
        return parents


class Outliner:
    def __init__(
        self, folder: Path, encode: Encode, states_of: Callable[[Part], Vectors] | None = None
    ) -> None:
        """`states_of` is for a backbone other than the sentence encoder."""
        self.config = read_config(folder)
        try:
            self._weights = load_file(folder / OUTLINER)
        except (OSError, SafetensorError) as error:
            raise ModelLoadError(f"Cannot read {folder / OUTLINER}: {error}.") from error
        self.encode = encode
        self._states_of = states_of or (
            lambda part: sentence_states(self._weights, part.vectors, cues_of(part))
        )

    def outline(self, prose: Prose, entities: Entities | None = None) -> Outline:
        return self.outline_of_parts(prose, parts_of(prose, self.encode, entities))

    def outline_of_parts(self, prose: Prose, parts: list[Part]) -> Outline:
        return Outline(prose, parts, [self.structure(part) for part in parts], self.config.tree)

    def structure(self, part: Part) -> Structure:
        everything = np.ones((1, len(part)), bool)
        batch = structured(self._weights, self._states_of(part)[None], part.links[None], everything)
        return Structure(*(array[0] for array in batch))
