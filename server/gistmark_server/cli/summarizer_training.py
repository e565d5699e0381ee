"""`gistmark train summarizer` and `gistmark evaluate summarizer`."""

import dataclasses
from pathlib import Path

from gistmark_jobs.settings import Settings
from gistmark_models.encoding.sentence_encoder import MINILM, SentenceEncoder
from gistmark_models.summarizing import evaluation
from gistmark_models.summarizing.dataset import read_examples
from gistmark_models.summarizing.folder import CARD, STRUCTSUM, is_summarizer, summarizer_folder
from gistmark_models.summarizing.recipe import SummarizerRecipe
from gistmark_models.summarizing.results import Request
from gistmark_models.summarizing.summarizer import Summarizer
from gistmark_models.summarizing.tree_evaluation import tree_report
from gistmark_models.workspace import workspace
from gistmark_server.cli.options import chosen_device, settings_from
from gistmark_server.cli.terminal import CommandError, progress_bar


def translator_for(language: str) -> str:
    translators = settings_from().all_translators
    if language and language not in translators:
        raise CommandError(
            f"No model translates into '{language}'. The languages are: "
            f"{', '.join(sorted(translators))}. Add one in GISTMARK_TRANSLATORS."
        )
    return translators.get(language, "")


def train(
    data: Path,
    out: Path,
    recipe: SummarizerRecipe,
    trees: Path | None,
    most: int | None,
    device: str | None,
) -> None:
    from gistmark_models.summarizing.stages import Run
    from gistmark_models.summarizing.training import train_summarizer

    examples = read_examples(data, recipe.language, most)
    with_trees = read_examples(trees) if trees else []
    chosen = chosen_device(device)
    texts = [(each.prose.typed, each.summaries, each.translation) for each in examples]
    with workspace(out, recipe, texts) as unfinished:
        run = Run(
            examples=examples,
            recipe=recipe,
            unfinished=unfinished,
            encode=SentenceEncoder(MINILM, chosen).encode,
            device=chosen,
            progress=progress_bar,
        )
        train_summarizer(run, out, with_trees)
    choices = "".join(f"- {name}: {value}\n" for name, value in dataclasses.asdict(recipe).items())
    (out / CARD).write_text(
        f"# A Gistmark summariser\n\nTrained on {len(examples):,} readings from `{data.name}`. "
        f"Measure it on others with `gistmark evaluate summarizer`.\n\n{choices}",
        encoding="utf-8",
    )
    print(f"Wrote {out}. To use it: gistmark summarize READING --model {out.resolve()}")


def evaluate(
    data: Path, names: list[str] | None, asked: Request, most: int | None, device: str | None
) -> None:
    settings, language = settings_from(device=device), asked.language
    translator_for(language)
    examples = read_examples(data, language, most)
    has_summaries = all(each.summaries for each in examples)
    if language and not (has_summaries and all(each.foreign_summaries for each in examples)):
        raise CommandError(f"Every reading needs a summary in English, and one under '{language}'.")
    folders = {name: _folder(name, settings) for name in names or [settings.default_summarizer]}
    systems, reports = {}, []
    for name, folder in folders.items():
        model = Summarizer(folder, settings.device, settings.all_translators)
        ways = {name: dataclasses.replace(asked, abstractive=False)}
        if language:
            ways = {name if model.own_language else f"{name}, translated": asked}
        elif asked.abstractive:
            ways[f"{name}, abstractive"] = asked
        for label, request in ways.items() if has_summaries else ():
            with progress_bar(label) as show:
                systems[label] = evaluation.summaries_by(model, examples, request, show)
        if not language:
            reports.append(f"Outlines by {name}:\n\n{tree_report(model.outliner, examples)}")
    if language:
        reports = [
            evaluation.foreign_table(examples, systems, language, model.languages.similarity)
        ]
    elif systems:
        reports.insert(0, evaluation.english_table(examples, systems, asked.words))
    print(f"On {len(examples):,} readings, with 95% bootstrap intervals:", *reports, sep="\n\n")


def _folder(name: str, settings: Settings) -> Path:
    folder = settings.models.get(name, summarizer_folder(name))
    if not is_summarizer(folder):
        raise CommandError(f"'{name}' is neither `{STRUCTSUM.name}` nor a summariser's folder.")
    return folder
