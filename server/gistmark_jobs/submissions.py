"""Accept jobs and their chunks, each at most once and within its tenant's quota."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, func, insert, select, update

from gistmark.errors import Reason
from gistmark_jobs import assignments, lifecycle, queries, readings, tenants
from gistmark_jobs.database import now
from gistmark_jobs.errors import Refusal, request_id_reused
from gistmark_jobs.records import Brief, Job, Kind, NewItem, NewJob, Queue, Ref, digest, new_id
from gistmark_jobs.schema import items, jobs

Quotas = Mapping[Queue, int]

_RETRY_SECONDS = {Queue.INTERACTIVE: 1, Queue.BULK: 10}
_ADD_JOBS = insert(jobs).returning(jobs.c.id, jobs.c.key)
_ADD_ITEMS = insert(items)
_BACKLOG = select(func.sum(queries.UNFINISHED)).where(
    queries.IS_OPEN, jobs.c.queue == bindparam("queue"), jobs.c.tenant == bindparam("tenant")
)


class Accepted(NamedTuple):
    job: Job
    is_new: bool


def create_jobs(
    connection: Connection, requests: Sequence[NewJob], quotas: Quotas
) -> list[Accepted | Refusal]:
    """Calls that arrive together share these few statements, and one wait for the disk."""
    ids = [new_id(new.tenant, new.request_id) for new in requests]
    known = queries.jobs_by_id(connection, ids)
    intake = _Intake(connection, quotas)
    created: dict[str, NewJob] = {}
    answers: list[tuple[str, bool] | Refusal] = []
    for id_, new in zip(ids, requests, strict=True):
        source = new.source
        what = new.kind, new.model, new.queue, source.assignment_id, source.reading_id, source.brief
        fingerprint = digest(what, new.item_count, _content(new.items))
        if earlier := known.get(id_):
            is_same = earlier.fingerprint == fingerprint
            answers.append((id_, False) if is_same else request_id_reused())
            continue
        try:
            known[id_] = intake.admit(new, id_, fingerprint)
            created[id_] = new
            answers.append((id_, True))
        except Refusal as refusal:
            answers.append(refusal)
    if created:
        known |= _store(connection, [known[id_] for id_ in created], created)
    return [a if isinstance(a, Refusal) else Accepted(known[a[0]], a[1]) for a in answers]


def add_items(
    connection: Connection,
    ref: Ref,
    kind: Kind,
    offset: int,
    chunk: Sequence[NewItem],
    quotas: Quotas,
) -> Accepted:
    job = queries.get_job(connection, ref, kind)
    end = offset + len(chunk)
    if offset != job.received_count:
        if offset < 0 or not _is_stored(connection, job, offset, chunk):
            raise Refusal(
                Reason.CHUNK_MISMATCH,
                f"The job has {job.received_count} items. A chunk must start there, "
                "or repeat exactly what was sent before.",
                received_count=str(job.received_count),
            )
        return Accepted(job, False)
    if end > job.item_count:
        raise Refusal(
            Reason.INVALID_ITEM_COUNT,
            f"That makes {end} items in a job that was created for {job.item_count}.",
        )
    if job.failure:
        raise Refusal(job.failure.reason, job.failure.message, job=f"jobs/{job.id}")
    _Intake(connection, quotas).reserve(job.tenant, Queue(job.queue), len(chunk))
    connection.execute(update(jobs).where(jobs.c.key == job.key), {"received_count": end})
    _append(connection, [(job.key, offset, chunk)])
    return Accepted(queries.get_job(connection, ref), True)


class _Intake:
    """Checks new jobs, and asks the store about each tenant and reading only once."""

    def __init__(self, connection: Connection, quotas: Quotas) -> None:
        self._connection, self._quotas = connection, quotas
        self._backlogs: dict[tuple[str, Queue], int] = {}
        self._checked: set[tuple[Ref, bool]] = set()

    def admit(self, new: NewJob, id_: str, fingerprint: str) -> Job:
        source = new.source
        model, reading_id, brief = new.model, source.reading_id, source.brief
        if source.assignment_id is not None:
            found = assignments.get(self._connection, Ref(new.tenant, source.assignment_id))
            model, reading_id = found.model, found.reading_id
            brief = Brief(question=found.question, key_ideas=found.key_ideas)
        reading = Ref(new.tenant, source.reading_id or "")
        is_unchecked = (reading, bool(source.inline_text)) not in self._checked
        if is_unchecked and source.reading_id is not None and not source.inline_text:
            readings.check_registered(self._connection, reading)
        self.reserve(new.tenant, new.queue, len(new.items))
        if is_unchecked and source.inline_text:
            readings.keep(self._connection, reading, source.inline_text)
        if source.reading_id is not None:
            self._checked.add((reading, bool(source.inline_text)))
        return Job(
            key=0,
            id=id_,
            tenant=new.tenant,
            number=0,
            request_id=new.request_id,
            fingerprint=fingerprint,
            kind=new.kind,
            model=model,
            queue=new.queue,
            reading_id=reading_id,
            assignment_id=source.assignment_id,
            brief=brief,
            item_count=new.item_count,
            received_count=len(new.items),
            created_at=now(self._connection),
        )

    def reserve(self, tenant: str, queue: Queue, count: int) -> None:
        if (backlog := self._backlogs.get((tenant, queue))) is None:
            backlog = self._connection.scalar(_BACKLOG, {"tenant": tenant, "queue": queue}) or 0
        self._backlogs[tenant, queue] = backlog
        # A request larger than the whole quota gets in when nothing else waits, or it never would.
        if backlog and backlog + count > self._quotas[queue]:
            raise Refusal(
                Reason.QUOTA_EXCEEDED,
                f"You have {backlog:,} items waiting, and may have {self._quotas[queue]:,}.",
                limit=str(self._quotas[queue]),
                retry_seconds=str(_RETRY_SECONDS[queue]),
            )
        self._backlogs[tenant, queue] += count


def _store(
    connection: Connection, admitted: list[Job], requests: Mapping[str, NewJob]
) -> dict[str, Job]:
    stored: dict[str, Job] = {}
    for tenant in {job.tenant for job in admitted}:
        own = [job for job in admitted if job.tenant == tenant]
        numbers = tenants.take_numbers(connection, tenant, len(own))
        stored |= {job.id: job._replace(number=n) for job, n in zip(own, numbers, strict=True)}
    rows = [dict(zip(Job._fields[1:], job[1:], strict=True)) for job in stored.values()]
    for id_, key in connection.execute(_ADD_JOBS, rows).all():
        stored[id_] = stored[id_]._replace(key=key)
    if _append(connection, [(job.key, 0, requests[id_].items) for id_, job in stored.items()]):
        return queries.jobs_by_id(connection, stored)
    return stored


def _append(connection: Connection, chunks: Iterable[tuple[int, int, Sequence[NewItem]]]) -> bool:
    """Each chunk comes with its job's key and its offset. Return whether any item was bad."""
    placed = {
        (job_key, position): item
        for job_key, offset, chunk in chunks
        for position, item in enumerate(chunk, start=offset)
    }
    rows = [
        {
            "job_key": job_key,
            "position": position,
            "item_id": item.item_id,
            "learner_id": item.learner_id or None,
            "text": item.text,
            "details": item.details,
        }
        for (job_key, position), item in placed.items()
    ]
    if rows:
        connection.execute(_ADD_ITEMS, rows)
    failures = {key: item.failure for key, item in placed.items() if item.failure}
    return bool(lifecycle.store_outcomes(connection, failures, ""))


def _content(chunk: Iterable[Any]) -> list[tuple[object, ...]]:
    return [(item.text, item.item_id, item.learner_id, item.details) for item in chunk]


def _is_stored(connection: Connection, job: Job, offset: int, chunk: Sequence[NewItem]) -> bool:
    return _content(queries.iterate_results(connection, job, offset, len(chunk))) == _content(chunk)
