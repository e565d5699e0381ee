"""A learner's attempts with their results, and the grade that they come to."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from sqlalchemy import Connection

from gistmark.errors import Reason
from gistmark.v1.results_pb2 import ItemResult, Standing, SummaryScores
from gistmark_jobs import queries
from gistmark_jobs.lti_schema import PassbackState
from gistmark_server.classroom import learners
from gistmark_server.classroom.activities import Activity
from gistmark_server.classroom.learners import Learner
from gistmark_server.classroom.rules import Rules
from gistmark_server.lti import outbox
from gistmark_server.lti.outbox import Passback
from gistmark_server.messages import result_message

_JOBS_AT_ONCE = 1_000
_LEVEL_EDGES = 20, 50, 85
_NEAR_EDGE = 0.05
_MUCH_UNCOUNTED = 0.3
_SERVERS_FAULTS = Reason.MODEL_REVISION_CHANGED, Reason.MODEL_UNAVAILABLE, Reason.PROCESSING_FAILED


@dataclass(frozen=True)
class Attempt:
    number: int
    job_id: str
    text: str
    result: ItemResult
    submitted_at: float

    @property
    def scores(self) -> SummaryScores | None:
        return self.result.scores if self.result.HasField("scores") else None

    @property
    def is_waiting(self) -> bool:
        return self.result.WhichOneof("outcome") is None

    @property
    def can_be_scored_again(self) -> bool:
        return self.result.failure.reason in _SERVERS_FAULTS

    @property
    def levels(self) -> tuple[int, int] | None:
        scores = self.result.scores
        levels = scores.content_standing.level, scores.wording_standing.level
        return levels if all(levels) and not scores.provisional else None


@dataclass(frozen=True)
class Work:
    rules: Rules
    learner: Learner
    attempts: list[Attempt]
    """Those that have not expired or been deleted."""
    passback: Passback | None

    @property
    def is_waiting(self) -> bool:
        return any(attempt.is_waiting for attempt in self.attempts)

    @cached_property
    def counted(self) -> Attempt | None:
        if grade := self.learner.teacher_grade:
            return next((a for a in self.attempts if a.number == grade["attempt"]), None)
        if self.rules.counts == "last":
            return next((a for a in self.attempts if a.number == len(self.learner.job_ids)), None)
        return max(self.attempts, key=self._merit, default=None)

    @property
    def levels(self) -> tuple[int, int] | None:
        if grade := self.learner.teacher_grade:
            return grade["content"], grade["wording"]
        return self.counted.levels if self.counted else None

    @property
    def suggestion(self) -> float | None:
        """The teacher's points, or else the model's."""
        if self.exact_points is not None:
            return self.exact_points
        return self.rules.points(*self.levels) if self.levels else None

    @property
    def exact_points(self) -> float | None:
        """They follow a change of the maximum."""
        if not (grade := self.learner.teacher_grade) or grade["points"] is None:
            return None
        return round(grade["points"] * self.rules.maximum / grade["maximum"], 5)

    @property
    def to_release(self) -> float | None:
        """A released grade is reopened by the teacher or a new attempt, never by recalibration."""
        release, points = self.learner.release, self.suggestion
        if self.learner.teacher_grade and release:
            is_same = (release["points"], release["maximum"]) == (points, self.rules.maximum)
            return None if is_same else points
        if self.learner.teacher_grade:
            return points
        if points is None or not self.counted or self.is_waiting:
            return None
        if not release or not release["attempt_count"]:
            return points
        if self.counted.number <= release["attempt_count"]:
            return None
        is_better = points / self.rules.maximum > release["points"] / release["maximum"]
        return points if is_better or self.rules.counts == "last" else None

    @cached_property
    def concern(self) -> tuple[int, str] | None:
        """Why the teacher should look, and how soon, from 0."""
        if self.passback and self.passback.state in (PassbackState.HELD, PassbackState.FAILED):
            return 0, self.passback.problem
        if grade := self.learner.teacher_grade:
            is_new = grade["attempt_count"] < len(self.learner.job_ids)
            return (2, "Submitted again since you graded it.") if is_new else None
        if failed := [a for a in self.attempts if a.result.HasField("failure")]:
            which = f"Attempt {failed[-1].number} was not scored."
            return 1, f"{which} {failed[-1].result.failure.message}"
        if not (self.counted and (scores := self.counted.scores)):
            return None
        if not (levels := self.counted.levels):
            return 1, "Provisional: the model has not learnt from texts of this length."
        if self.learner.release and self.to_release is None:
            return None
        uncounted = sum(p.span.end - p.span.start for p in scores.feedback.uncounted_passages)
        if uncounted > _MUCH_UNCOUNTED * len(scores.feedback.text):
            return 3, "Much of it is pasted, repeated or unrelated."
        if abs(levels[0] - levels[1]) > 1:
            return 3, "Uncertain: Content and Wording are far apart."
        if _is_near_edge(scores.content_standing) or _is_near_edge(scores.wording_standing):
            return 3, "Uncertain: on the edge between two levels."
        return None

    def _merit(self, attempt: Attempt) -> tuple[float, bool, float, int]:
        raw = self.rules.weighted(attempt.result.scores.content, attempt.result.scores.wording)
        points = self.rules.points(*attempt.levels) if attempt.levels else -1
        return points, attempt.scores is not None, raw, attempt.number


def of_learner(connection: Connection, activity: Activity, learner_id: str) -> Work:
    learner = learners.get(connection, activity.id, learner_id)
    passback = outbox.of_activity(connection, activity.id, learner_id).get(learner_id)
    return Work(activity.rules, learner, _attempts(connection, [learner])[0], passback)


def of_class(connection: Connection, activity: Activity) -> list[Work]:
    """Those that most need the teacher come first, and those with nothing to show come last."""
    everyone = learners.of_activity(connection, activity.id)
    passbacks = outbox.of_activity(connection, activity.id)
    works = [
        Work(activity.rules, learner, attempts, passbacks.get(learner.learner_id))
        for learner, attempts in zip(everyone, _attempts(connection, everyone), strict=True)
    ]
    works.sort(key=lambda work: (work.learner.name.casefold(), work.learner.learner_id))
    return sorted(works, key=lambda w: w.concern[0] if w.concern else 9 + (not w.attempts))


def _attempts(connection: Connection, everyone: Sequence[Learner]) -> list[list[Attempt]]:
    ids = [job_id for learner in everyone for job_id in learner.job_ids]
    found = {}
    for start in range(0, len(ids), _JOBS_AT_ONCE):
        jobs = queries.jobs_by_id(connection, ids[start : start + _JOBS_AT_ONCE])
        for id_, result in queries.first_results(connection, list(jobs.values())).items():
            found[id_] = result.text, result_message(result)
    return [
        [
            Attempt(n + 1, id_, *found[id_], one.submitted_at[n])
            for n, id_ in enumerate(one.job_ids)
            if id_ in found
        ]
        for one in everyone
    ]


def _is_near_edge(standing: Standing) -> bool:
    if standing.HasField("calibrated_score"):  # On the scale of levels, whose edges are halves.
        score = standing.calibrated_score
        return 1 < score < 4 and abs(score % 1 - 0.5) < _NEAR_EDGE
    return any(standing.percentile in (edge - 1, edge) for edge in _LEVEL_EDGES)
