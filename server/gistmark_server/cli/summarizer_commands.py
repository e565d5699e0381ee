"""The options of `gistmark train summarizer` and `gistmark evaluate summarizer`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from gistmark_server.cli.model_commands import Epochs, Seed
from gistmark_server.cli.parameters import Abstractive, Device, Language, Words

Readings = Annotated[
    Path, Argument(metavar="DATA", help="Readings with their summaries, as JSON Lines.")
]
Most = Annotated[int | None, Option(min=1, metavar="N", help="Use only the first N readings.")]


def train(
    data: Readings,
    out: Annotated[Path, Option(metavar="DIR", help="A new folder, or an unfinished one.")],
    trees: Annotated[
        Path | None, Option(metavar="FILE", help="People's trees, to weigh the outline's cues.")
    ] = None,
    abstractive: Annotated[bool, Option(help="Train the decoder too.")] = True,
    backbone: Annotated[
        Literal["pretrained", "bilstm"], Option(help="MiniLM with T5, or the paper's BiLSTMs.")
    ] = "pretrained",
    structures: Annotated[
        Literal["none", "latent", "explicit", "both"], Option(help="The structure attention.")
    ] = "both",
    width: Annotated[
        int | None, Option(min=8, metavar="N", help="A sentence's state [default: 64, BiLSTM 512]")
    ] = None,
    source_words: Annotated[int, Option(min=20, metavar="N", help="What a BiLSTM reads.")] = 700,
    t5: Annotated[str, Option(metavar="NAME|DIR", help="The T5 to adapt.")] = "google-t5/t5-small",
    language: Language = "",
    method: Annotated[
        Literal["supervised", "multitask", "reinforced"], Option(help="For --language.")
    ] = "reinforced",
    epochs: Epochs = None,
    most: Most = None,
    seed: Seed = 0,
    device: Device = None,
) -> None:
    """Train a summariser. Repeat the command to resume it."""
    from gistmark_models.summarizing.recipe import SummarizerRecipe
    from gistmark_server.cli import summarizer_training

    recipe = SummarizerRecipe(
        backbone=backbone,
        structures=structures,
        width=width,
        abstractive=abstractive,
        t5=t5,
        source_words=source_words,
        epochs=epochs or 1,
        language=language,
        translator=summarizer_training.translator_for(language),
        method=method,
        seed=seed,
    )
    summarizer_training.train(data, out, recipe, trees, most, device)


def evaluate(
    data: Readings,
    models: Annotated[
        list[str] | None, Option("--model", metavar="NAME|DIR", help="Repeat to compare several.")
    ] = None,
    words: Words = 120,
    abstractive: Abstractive = False,
    language: Language = "",
    most: Most = None,
    device: Device = None,
) -> None:
    """Measure summaries against people's, and outlines against their trees."""
    from gistmark_models.summarizing.results import Request
    from gistmark_server.cli import summarizer_training

    summarizer_training.evaluate(
        data, models, Request("", words, abstractive, language), most, device
    )
