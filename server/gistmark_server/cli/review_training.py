"""`gistmark train reviews` and `gistmark evaluate reviews`."""

import random
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal

from gistmark_models.reviews import report
from gistmark_models.reviews.evaluation import (
    RatingError,
    Results,
    level_accuracies,
    rating_error,
    span_agreement,
)
from gistmark_models.reviews.evidence import read_marked
from gistmark_models.reviews.folder import folder_of, is_review_model
from gistmark_models.reviews.model import ReviewModel
from gistmark_models.reviews.survey import read_survey
from gistmark_models.reviews.training import ReviewRecipe, train_review_model
from gistmark_models.workspace import workspace
from gistmark_server.cli.options import chosen_device, named_values, settings_from
from gistmark_server.cli.terminal import CommandError, check_destination, progress_bar

Columns = Mapping[str, Sequence[float | None]]

_HELD_OUT_SHARE = 0.1
_MOST_HELD_OUT = 5_000


def train(
    file: Path,
    out: Path,
    recipe: ReviewRecipe,
    aspects: str,
    from_tags: list[str] | None,
    text_columns: list[str] | None,
    device: str | None,
) -> None:
    survey = read_survey(file, text_columns)
    ratings = {name: survey.ratings(name) for name in map(str.strip, aspects.split(","))}
    for name, tags in named_values("--from-tags", "ASPECT=TAG;TAG", from_tags):
        ratings[name] = survey.tag_ratings(tags)
    count = len(survey.texts)
    held_out = survey.test_rows() or random.Random(recipe.seed).sample(
        range(count), min(round(count * _HELD_OUT_SHARE), _MOST_HELD_OUT)
    )
    seen = sorted(set(range(count)) - set(held_out))
    chosen = chosen_device(device)
    with workspace(out):
        with progress_bar(f"Training on {len(seen):,} reviews") as show:
            texts = [survey.texts[row] for row in seen]
            train_review_model(texts, _rows(ratings, seen), recipe, chosen, show).save(out)
        model = ReviewModel.load(out, chosen)
        results = model.analyze([survey.texts[row] for row in held_out])
        errors = _rating_errors(model, results, _rows(ratings, held_out))
        table = report.rating_table(errors)
        report.write_card(out, recipe, len(seen), table)
    print(f"On {len(held_out):,} held-out rows:\n\n{table}")
    if useless := [name for name, e in errors.items() if e and e.rmse >= e.rmse_of_mean]:
        print(f"\nThe model is no better than the mean on {', '.join(useless)}. Do not rely on it.")
    print(f"\nWrote {out}. To use it: gistmark reviews FILE --model {out.resolve()}")


def evaluate(
    file: Path,
    model_name: str | None,
    categories: list[str] | None,
    lines: Literal["all", "odd", "even"],
    plot: Path | None,
    text_columns: list[str] | None,
    device: str | None,
) -> None:
    if plot:
        check_destination(plot, file)
    settings = settings_from(device=device)
    name = model_name or settings.default_review_model
    path = settings.models.get(name, folder_of(name))
    if not is_review_model(path):
        raise CommandError(f"'{name}' is neither `course` nor the folder of a review model.")
    model = ReviewModel.load(path, settings.device)
    aspects = list(model.scales)
    reviews = []
    if ".jsonl" in file.suffixes:
        pairs = named_values("--category", "ASPECT=CATEGORY", categories)
        reviews = read_marked(file, pairs, lines)
        results = model.analyze([review.text for review in reviews])
        ratings: Columns = {a: [review.ratings.get(a) for review in reviews] for a in aspects}
    elif categories or lines != "all":
        raise CommandError("--category and --lines go with a .jsonl file.")
    else:
        survey = read_survey(file, text_columns)
        rows = survey.test_rows() or range(len(survey.texts))
        results = model.analyze([survey.texts[row] for row in rows])
        ratings = _rows(
            {a: survey.ratings(a) for a in aspects if survey.table.has_column([a])}, rows
        )
    spans, levels = {}, {}
    for column, aspect in enumerate(aspects if reviews else []):
        spans[aspect] = span_agreement(results, column, reviews, aspect)
        if accuracies := level_accuracies(results, column, reviews, aspect):
            levels[aspect] = accuracies
    tables = (
        report.rating_table(_rating_errors(model, results, ratings)),
        report.span_table(spans),
        report.level_table(levels),
    )
    if not any(tables):
        raise CommandError(f"{file} has no rating or mark for any of: {', '.join(aspects)}.")
    print("\n\n".join(filter(None, tables)))
    if plot and not levels:
        raise CommandError("--plot needs five-level judgements, and the file has none.")
    if plot:
        report.plot_levels(levels, plot)


def _rows(columns: Columns, rows: Sequence[int]) -> Columns:
    return {aspect: [column[row] for row in rows] for aspect, column in columns.items()}


def _rating_errors(
    model: ReviewModel, results: Results, ratings: Columns
) -> dict[str, RatingError | None]:
    return {
        aspect: rating_error(results, column, ratings[aspect], scale.mean)
        for column, (aspect, scale) in enumerate(model.scales.items())
        if aspect in ratings
    }
