"""`AssignmentService`."""

from typing import Any

from google.protobuf.empty_pb2 import Empty
from sqlalchemy import Connection

from gistmark.errors import Reason
from gistmark.v1 import assignments_pb2 as pb
from gistmark.v1.assignments_pb2_grpc import AssignmentServiceServicer
from gistmark_jobs import assignments, queries
from gistmark_jobs.errors import Refusal
from gistmark_jobs.records import Kind, Ref
from gistmark_server import grading, validation
from gistmark_server.backend import Service
from gistmark_server.calibration import evenly_spread
from gistmark_server.messages import ASSIGNMENTS, JOBS, READINGS, assignment_message
from gistmark_server.paging import Page

_CHANGEABLE = ("display_name", "question", "key_ideas", "model", "model_revision")
_LARGEST_PAGE = 100
_USUAL_SUGGESTIONS, _MOST_SUGGESTIONS = 10, 100


class AssignmentService(Service, AssignmentServiceServicer):
    async def CreateAssignment(
        self, request: pb.CreateAssignmentRequest, context: object
    ) -> pb.Assignment:
        created = await self.backend.write(
            assignments.create,
            self.ref(READINGS, request.assignment.reading),
            validation.checked_id("request_id", request.request_id),
            self._fields(request.assignment),
        )
        return assignment_message(created)

    async def GetAssignment(
        self, request: pb.GetAssignmentRequest, context: object
    ) -> pb.Assignment:
        ref = self.ref(ASSIGNMENTS, request.name)
        return assignment_message(await self.backend.read(assignments.get, ref))

    async def ListAssignments(
        self, request: pb.ListAssignmentsRequest, context: object
    ) -> pb.ListAssignmentsResponse:
        page = Page(ASSIGNMENTS, min(request.page_size, _LARGEST_PAGE), request.page_token)
        found = await self.backend.read(assignments.newest, self.tenant, page.start, page.size + 1)
        return pb.ListAssignmentsResponse(
            assignments=map(assignment_message, found[: page.size]),
            next_page_token=page.token(found[-1].number) if len(found) > page.size else "",
        )

    async def UpdateAssignment(
        self, request: pb.UpdateAssignmentRequest, context: object
    ) -> pb.Assignment:
        given = request.assignment
        names = request.update_mask.paths or [name for name in _CHANGEABLE if getattr(given, name)]
        if set(names) - set(_CHANGEABLE):
            raise Refusal(Reason.INVALID_ASSIGNMENT, f"Only {', '.join(_CHANGEABLE)} can change.")
        fields = {name: value for name, value in self._fields(given).items() if name in names}
        ref = self.ref(ASSIGNMENTS, given.name)
        return assignment_message(await self.backend.write(assignments.change, ref, fields))

    async def DeleteAssignment(self, request: pb.DeleteAssignmentRequest, context: object) -> Empty:
        await self.backend.write(assignments.remove, self.ref(ASSIGNMENTS, request.name))
        await self.backend.erase_log()
        return Empty()

    async def SuggestSummaries(
        self, request: pb.SuggestSummariesRequest, context: object
    ) -> pb.SuggestSummariesResponse:
        totals = await self.backend.read(_totals, self.ref(JOBS, request.job))
        count = min(request.count, _MOST_SUGGESTIONS) if request.count > 0 else _USUAL_SUGGESTIONS
        return pb.SuggestSummariesResponse(indexes=evenly_spread(totals, count))

    async def CalibrateAssignment(
        self, request: pb.CalibrateAssignmentRequest, context: object
    ) -> pb.Assignment:
        validation.check_request_size(request.grades)
        ref = self.ref(ASSIGNMENTS, request.name)
        fitted = await self.backend.read(grading.fit_to_grades, ref, request)
        return assignment_message(await self.backend.write(assignments.change, ref, fitted))

    def _fields(self, given: pb.Assignment) -> dict[str, Any]:
        return {
            "display_name": validation.checked_line("A name", given.display_name),
            "model": validation.checked_model(self.backend.settings, Kind.SCORING, given.model),
            "model_revision": validation.checked_id("model_revision", given.model_revision),
            **validation.checked_brief(given.question, given.key_ideas),
        }


def _totals(connection: Connection, ref: Ref) -> dict[int, float]:
    results = queries.iterate_results(connection, queries.get_job(connection, ref, Kind.SCORING))
    return {
        result.position: result.outcome["content"] + result.outcome["wording"]
        for result in results
        if isinstance(result.outcome, dict)
    }
