"""The limits on requests, and the checks made before anything is stored."""

import math
import re
from collections.abc import Sequence, Sized
from dataclasses import replace

from gistmark.errors import Reason
from gistmark.v1.models_pb2 import Limits
from gistmark.v1.readings_pb2 import Document, SummaryOptions
from gistmark.v1.reviews_pb2 import Review
from gistmark.v1.scoring_pb2 import Summary
from gistmark_jobs.errors import Refusal
from gistmark_jobs.records import Brief, Failure, Kind, NewItem
from gistmark_jobs.settings import BUILT_IN_MODELS, Settings

LIMITS = Limits(
    text_characters=20_000,
    reading_characters=400_000,
    id_characters=256,
    job_items=100_000,
    request_items=10_000,
    request_bytes=16 << 20,
    key_ideas=20,
    idea_characters=1_000,
    summary_words=1_000,
    mentions=20_000,
)

_LETTER_OR_DIGIT = re.compile(r"[^\W_]")


def checked_reading(text: str) -> str:
    if len(text) > LIMITS.reading_characters:
        raise over_limit(Reason.READING_TOO_LONG, "A reading", LIMITS.reading_characters)
    if not _LETTER_OR_DIGIT.search(text):
        raise Refusal(Reason.READING_MISSING, "The reading is missing or has no words.")
    return text


def checked_id(field: str, value: str) -> str:
    if len(value) > LIMITS.id_characters:
        raise over_limit(Reason.ID_TOO_LONG, field, LIMITS.id_characters)
    return value


def checked_line(subject: str, text: str) -> str:
    if len(text) > LIMITS.idea_characters:
        raise over_limit(Reason.INVALID_ASSIGNMENT, subject, LIMITS.idea_characters)
    return text


def checked_brief(question: str, key_ideas: Sequence[str]) -> Brief:
    if len(key_ideas) > LIMITS.key_ideas:
        raise over_limit(Reason.INVALID_ASSIGNMENT, "A reading", LIMITS.key_ideas, "key ideas")
    if not all(map(_LETTER_OR_DIGIT.search, key_ideas)):
        raise Refusal(Reason.INVALID_ASSIGNMENT, "A key idea has no words.")
    return Brief(
        question=checked_line("A question", question),
        key_ideas=[checked_line("A key idea", idea) for idea in key_ideas],
    )


def checked_model(settings: Settings, kind: Kind, name: str) -> str:
    if not name:
        return settings.default_models[kind]
    # Only a worker can tell a folder's kind, so it has the last word on those.
    names = [n for n in settings.model_names if n in settings.models or BUILT_IN_MODELS[n] == kind]
    if name not in names:
        raise Refusal(
            Reason.MODEL_NOT_FOUND,
            f"No {kind} model has that name. The models are: {', '.join(names)}.",
        )
    return name


def check_request_size(items: Sized) -> None:
    if len(items) > LIMITS.request_items:
        raise over_limit(Reason.TOO_MANY_ITEMS, "One request", LIMITS.request_items, "items")


def checked_items(items: Sequence[Summary] | Sequence[Review]) -> list[NewItem]:
    """A bad text marks its own item. A bad id refuses them all, as it could not be echoed."""
    check_request_size(items)
    return [
        NewItem(
            text=item.text,
            item_id=checked_id("item_id", item.item_id),
            learner_id=checked_id("learner_id", item.learner_id),
            details=_review_details(item) if isinstance(item, Review) else {},
            failure=_text_failure(item.text),
        )
        for item in items
    ]


def checked_options(settings: Settings, options: SummaryOptions) -> Brief:
    if not 0 <= options.words <= LIMITS.summary_words:
        raise Refusal(
            Reason.INVALID_OPTIONS,
            f"A summary can have from 1 to {LIMITS.summary_words:,} words.",
            limit=str(LIMITS.summary_words),
        )
    if len(options.question) > LIMITS.idea_characters:
        raise over_limit(Reason.INVALID_OPTIONS, "A question", LIMITS.idea_characters)
    language = options.language.strip().lower().replace("_", "-").partition("-")[0] or "en"
    if language not in settings.languages:
        offered = ", ".join(settings.languages)
        raise Refusal(
            Reason.LANGUAGE_NOT_OFFERED,
            f"No model writes that language. The languages are: {offered}.",
            languages=offered,
        )
    brief = Brief(
        abstractive=options.abstractive,
        language="" if language == "en" else language,
        question=options.question,
    )
    return brief | Brief(words=options.words) if options.words else brief


def checked_documents(documents: Sequence[Document]) -> list[NewItem]:
    check_request_size(documents)
    return [_document_item(document) for document in documents]


def over_limit(reason: Reason, subject: str, limit: int, unit: str = "characters") -> Refusal:
    return Refusal(reason, f"{subject} can have at most {limit:,} {unit}.", limit=str(limit))


def _document_item(document: Document) -> NewItem:
    item = NewItem(text=document.text, item_id=checked_id("item_id", document.item_id))
    try:
        length = len(checked_reading(item.text))
        if sum(len(entity.mentions) or 1 for entity in document.entities) > LIMITS.mentions:
            raise over_limit(Reason.INVALID_OPTIONS, "A reading", LIMITS.mentions, "mentions")
        entities = [[[m.start, m.end] for m in entity.mentions] for entity in document.entities]
        if not all(0 <= start < end <= length for places in entities for start, end in places):
            raise Refusal(Reason.INVALID_OPTIONS, "A mention's span is not within the reading.")
    except Refusal as refusal:
        return replace(item, failure=Failure(refusal.reason, str(refusal)))
    return replace(item, details={"entities": entities})


def _review_details(review: Review) -> dict[str, object]:
    ratings = review.actual_ratings.items()
    return {
        "group": checked_id("group", review.group),
        "actual": {aspect: rating for aspect, rating in sorted(ratings) if math.isfinite(rating)},
    }


def _text_failure(text: str) -> Failure | None:
    if len(text) > LIMITS.text_characters:
        refusal = over_limit(Reason.TEXT_TOO_LONG, "A text", LIMITS.text_characters)
        return Failure(refusal.reason, str(refusal))
    if not _LETTER_OR_DIGIT.search(text):
        return Failure(Reason.EMPTY_TEXT, "The text has no words.")
    return None
