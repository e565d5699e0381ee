"""Match a teacher's grades with the stored scores of the same summaries."""

from typing import Any

from sqlalchemy import Connection

from gistmark.errors import Reason
from gistmark.v1.assignments_pb2 import CalibrateAssignmentRequest, Grade
from gistmark_jobs import assignments, queries
from gistmark_jobs.assignments import Assignment
from gistmark_jobs.errors import Refusal
from gistmark_jobs.records import Kind, Ref
from gistmark_server.calibration import calibrate, noise_of
from gistmark_server.messages import CRITERIA, JOBS


def fit_to_grades(
    connection: Connection, ref: Ref, request: CalibrateAssignmentRequest
) -> dict[str, Any]:
    """Return the assignment's new fields."""
    assignment = assignments.get(connection, ref)
    # A summary that was graded twice counts once, with its later grade.
    grades = {(grade.job, grade.index): grade for grade in request.grades}.values()
    scored = [(grade, _scores(connection, assignment, grade)) for grade in grades]
    calibrations = {}
    for name in CRITERIA:
        if pairs := [(getattr(g, name), scores) for g, scores in scored if g.HasField(name)]:
            standings = (scores.get(f"{name}_standing") for _, scores in pairs)
            widths = [s["interval"]["high"] - s["interval"]["low"] for s in standings if s]
            ends = getattr(request, f"{name}_scale")
            calibrations[name] = calibrate(
                name,
                [scores[name] for _, scores in pairs],
                [grade for grade, _ in pairs],
                noise_of(widths),
                (ends.low, ends.high) if ends.low or ends.high else None,
            )._asdict()
    if scored and not calibrations:
        raise Refusal(Reason.INVALID_GRADES, "No grade has a content or a wording value.")
    return {
        "calibrations": calibrations,
        "model": assignment.model,
        "model_revision": assignment.model_revision,
    }


def _scores(connection: Connection, assignment: Assignment, grade: Grade) -> dict[str, Any]:
    job = queries.get_job(connection, Ref.parse(assignment.tenant, JOBS, grade.job), Kind.SCORING)
    result = next(queries.iterate_results(connection, job, grade.index, 1), None)
    if not result or not isinstance(result.outcome, dict):
        problem = "has no scores"
    elif job.assignment_id != assignment.id:
        problem = "was not scored for this assignment"
    elif result.model_revision != assignment.model_revision:
        problem = "was scored by another revision of the model"
    else:
        return result.outcome
    raise Refusal(Reason.INVALID_GRADES, f"Item {grade.index} of {grade.job} {problem}.")
