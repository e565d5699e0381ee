"""What students and teachers do, as calls to the services."""

from collections.abc import Sequence
from contextlib import suppress

from sqlalchemy import Connection

from gistmark.errors import Reason
from gistmark.v1 import assignments_pb2 as pb
from gistmark.v1.readings_pb2 import (
    CreateReadingRequest,
    CreateSummarizingJobRequest,
    Document,
    Reading,
    SummaryOptions,
)
from gistmark.v1.results_pb2 import Interval, ReadingSummary
from gistmark.v1.scoring_pb2 import CreateScoringJobRequest, Summary
from gistmark_jobs.errors import Refusal
from gistmark_jobs.records import digest
from gistmark_server.backend import Backend
from gistmark_server.classroom import activities, learners, work
from gistmark_server.classroom.activities import Activity, Task
from gistmark_server.classroom.learners import NotAllowed
from gistmark_server.messages import ASSIGNMENTS, CRITERIA, JOBS
from gistmark_server.services.local import LocalServices
from gistmark_server.validation import checked_items

GRADES_TO_CALIBRATE = 5

_SCALE_OF_LEVELS = Interval(low=0.5, high=4.5)  # Its quarters round to 1, 2, 3 and 4.
_STUDENT_SECONDS = 5
_TEACHER_SECONDS = 30


class Classroom:
    def __init__(self, backend: Backend, activity: Activity) -> None:
        self._backend, self._activity = backend, activity
        self._services = LocalServices(backend)
        self._assignment = f"{ASSIGNMENTS}{activity.assignment_id}"

    async def outline(self, reading: str, question: str) -> ReadingSummary | None:
        """Return None if no worker answers in time."""
        request = CreateSummarizingJobRequest(
            documents=[Document(text=reading)], options=SummaryOptions(question=question)
        )
        job = await self._services.readings.CreateSummarizingJob(request, None)
        result = await self._services.take_result(job, _TEACHER_SECONDS)
        if result.failure.reason == Reason.UNSUPPORTED_LANGUAGE:
            raise NotAllowed("The reading does not seem to be in English, which Gistmark needs.")
        return result.reading if result.HasField("reading") else None

    async def set_task(
        self, old: Task | None, title: str, reading: str, question: str, ideas: Sequence[str]
    ) -> None:
        service = self._services.assignments
        wanted = pb.Assignment(display_name=title, question=question, key_ideas=ideas)
        if old and old.reading == reading:
            wanted.name = self._assignment
            change = pb.UpdateAssignmentRequest(assignment=wanted)
            change.update_mask.paths.extend(["display_name", "question", "key_ideas"])
            await service.UpdateAssignment(change, None)
            return
        request = CreateReadingRequest(reading=Reading(text=reading))
        wanted.reading = (await self._services.readings.CreateReading(request, None)).name
        new = await service.CreateAssignment(pb.CreateAssignmentRequest(assignment=wanted), None)
        await self._backend.write(self._take_assignment, new.name, is_replacing=bool(old))
        if old:
            await service.DeleteAssignment(pb.DeleteAssignmentRequest(name=self._assignment), None)

    async def submit(self, learner_id: str, number: int, text: str) -> None:
        """Sending the same attempt twice, as a double click does, is one submission."""
        if failure := checked_items([Summary(text=text)])[0].failure:
            raise NotAllowed(failure.message)
        one = await self._backend.read(work.of_learner, self._activity, learner_id)
        if not any((a.number, a.text) == (number, text) for a in one.attempts):
            learners.check_attempt(self._activity, one.learner, number)
            job_id = await self._score(learner_id, text, number)
            await self._backend.write(
                learners.add_attempt, self._activity, learner_id, number, job_id
            )
            with suppress(Refusal):  # It is stored, even if this server is stopping.
                await self._services.wait(JOBS + job_id, _STUDENT_SECONDS)

    async def recalibrate(self) -> None:
        """Fit the suggestions to the levels that the teacher has given."""
        request = pb.CalibrateAssignmentRequest(
            name=self._assignment, content_scale=_SCALE_OF_LEVELS, wording_scale=_SCALE_OF_LEVELS
        )
        graded = [
            (one.counted.job_id, one.learner.teacher_grade)
            for one in await self._backend.read(work.of_class, self._activity)
            if one.learner.teacher_grade and one.counted and one.counted.scores
        ]
        varied = [name for name in CRITERIA if len({grade[name] for _, grade in graded}) > 1]
        if varied and len(graded) >= GRADES_TO_CALIBRATE:
            for job_id, grade in graded:
                request.grades.add(job=JOBS + job_id, **{name: grade[name] for name in varied})
        # Grades that fit no line, such as those of identical texts, leave things as they are.
        with suppress(Refusal):
            await self._services.assignments.CalibrateAssignment(request, None)

    async def score_again(self) -> None:
        """Retry what the server failed on. After a change of model, the whole class is redone."""
        works = await self._backend.read(work.of_class, self._activity)
        reasons = {attempt.result.failure.reason for one in works for attempt in one.attempts}
        if is_new_model := Reason.MODEL_REVISION_CHANGED in reasons:
            unpin = pb.UpdateAssignmentRequest(assignment=pb.Assignment(name=self._assignment))
            unpin.update_mask.paths.append("model_revision")
            await self._services.assignments.UpdateAssignment(unpin, None)
        attempts = [(one.learner.learner_id, a) for one in works for a in one.attempts]
        # The failed ones go last, so that the offer to score again outlasts an interruption.
        attempts.sort(key=lambda pair: pair[1].can_be_scored_again)
        # A new model's grades wait for the teacher, as they are not calibrated at first.
        awaits, new = self._activity.rules.is_automatic and not is_new_model, None
        for learner_id, attempt in attempts:
            if is_new_model or attempt.can_be_scored_again:
                new = await self._score(learner_id, attempt.text, old := attempt.job_id)
                await self._backend.write(self._replace_job, learner_id, old, new, awaits)
                await self._services.delete(JOBS + old)
        if new:
            await self._services.wait(JOBS + new, _TEACHER_SECONDS)
            await self.recalibrate()

    async def _score(self, learner_id: str, text: str, occasion: object) -> str:
        request = CreateScoringJobRequest(
            summaries=[Summary(text=text, learner_id=learner_id)],
            assignment=self._assignment,
            request_id=digest(self._assignment, learner_id, occasion, text),
        )
        job = await self._services.scoring.CreateScoringJob(request, None)
        return job.name.removeprefix(JOBS)

    def _take_assignment(self, connection: Connection, name: str, *, is_replacing: bool) -> None:
        if is_replacing and learners.have_submitted(connection, self._activity.id):
            raise NotAllowed("The reading cannot change once a student has submitted.")
        activities.change(connection, self._activity, assignment_id=name.removeprefix(ASSIGNMENTS))

    def _replace_job(
        self, connection: Connection, learner_id: str, old: str, new: str, awaits_release: bool
    ) -> None:
        learner = learners.get(connection, self._activity.id, learner_id)
        learners.change(
            connection,
            self._activity.id,
            learner_id,
            job_ids=[new if job_id == old else job_id for job_id in learner.job_ids],
            awaits_release=awaits_release,
        )
