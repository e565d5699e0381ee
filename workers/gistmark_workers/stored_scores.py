"""A scorer's result as it is stored: the fields of the `SummaryScores` message."""

import math
from typing import Any

from gistmark.errors import Reason
from gistmark_jobs.records import Failure, Outcome
from gistmark_models.scoring.results import Assessment, Feedback, Scores, Standing
from gistmark_models.text.splitting import Span

_DECIMALS = 4


def stored_scores(scores: Scores) -> Outcome:
    if not math.isfinite(scores.content + scores.wording):
        return Failure(Reason.PROCESSING_FAILED, "The model's score was not a number.")
    stored: dict[str, Any] = {
        "content": round(scores.content, _DECIMALS),
        "wording": round(scores.wording, _DECIMALS),
        "reading_fraction": round(scores.reading_fraction, _DECIMALS),
    }
    if isinstance(scores, Assessment):
        stored |= {f"{name}_standing": _standing(s) for name, s in scores.standings.items()}
        stored["reference_group"] = scores.reference_group
        stored["provisional"] = scores.is_provisional
        stored["feedback"] = _feedback(scores.feedback)
    return stored


def _standing(standing: Standing) -> dict[str, Any]:
    low, high = (round(end, _DECIMALS) for end in standing.interval)
    return {
        "percentile": standing.percentile,
        "level": int(standing.level or 0),
        "interval": {"low": low, "high": high},
    }


def _feedback(feedback: Feedback) -> dict[str, Any]:
    return {
        "text": feedback.text,
        "key_ideas": [
            {
                "text": idea.text,
                "paragraph": idea.paragraph,
                "paragraph_span": _span(idea.paragraph_span),
                "covered": idea.covered_by is not None,
                "covered_by": idea.covered_by and _span(idea.covered_by),
            }
            for idea in feedback.key_ideas
        ],
        "copied_passages": [
            {"in_summary": _span(passage.in_summary), "in_reading": _span(passage.in_reading)}
            for passage in feedback.copied
        ],
        "uncounted_passages": [
            {"span": _span(span), "reason": use.name} for span, use in feedback.uncounted
        ],
        "next_step": feedback.next_step,
    }


def _span(span: Span) -> dict[str, int]:
    return {"start": span[0], "end": span[1]}
