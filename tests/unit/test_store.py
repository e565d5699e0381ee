"""The job store on real SQLite, driven step by step."""

import sqlite3
import tempfile
from collections import Counter
from contextlib import closing
from pathlib import Path

import hypothesis
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule
from sqlalchemy import event

from gistmark import Reason
from gistmark_jobs import (
    claims,
    erasure,
    lifecycle,
    lti_schema,
    presence,
    queries,
    scheduling,
    submissions,
)
from gistmark_jobs.database import Database
from gistmark_jobs.errors import StartupError
from gistmark_jobs.pacing import Pace
from gistmark_jobs.preparation import prepare
from gistmark_jobs.records import Ending, Failure, Kind, NewItem, NewJob, Queue, Source
from gistmark_jobs.settings import Settings

BLANK = Failure(Reason.EMPTY_TEXT, "No words.")


class Store(Database):
    def __init__(self, folder):
        self.settings = Settings(data_dir=folder, silence_seconds=1e6, max_attempts=1_000)
        prepare(self.settings)
        super().__init__(self.settings)
        self.pace = Pace()
        self.restart_worker()

    def restart_worker(self):
        self.write(
            presence.beat, presence.Worker(name="w", warming=False, serves=["default"]), None
        )

    def submit(self, texts, queue=Queue.BULK, tenant="a"):
        new = NewJob(
            tenant=tenant,
            request_id="",
            model="default",
            queue=queue,
            kind=Kind.SCORING,
            source=Source(reading_id=tenant, inline_text="Bees."),
            item_count=len(texts),
            items=[
                NewItem(text=text, learner_id=str(len(text)), failure=None if text else BLANK)
                for text in texts
            ],
        )
        return self.write(submissions.create_jobs, [new], dict.fromkeys(Queue, 10**6))[0].job

    def advance(self):
        done = self.write(scheduling.advance, self.settings, self.pace)
        return [batch_id for batch_id, _ in done.to_publish]

    def claim(self, batch_id):
        return self.write(claims.claim, batch_id, "w")

    def finish(self, claim, stamp=0, seconds=None):
        outcomes = [{"content": len(item.text), "wording": stamp} for item in claim.items]
        self.write(claims.finish, claim, outcomes, claims.Effort(revision="r", seconds=seconds))

    def outcomes(self, ref):
        return self.read(
            lambda c: [r.outcome for r in queries.iterate_results(c, queries.get_job(c, ref))]
        )


@pytest.fixture
def store(tmp_path):
    with closing(Store(tmp_path)) as store:
        yield store


def test_a_call_costs_no_more_after_many_others(store):
    steps = []

    @event.listens_for(store._engine, "checkout")
    def count(connection, *_):
        connection.set_progress_handler(lambda: steps.append(1), 10)

    def cost():
        steps.clear()
        job = store.submit(["One."], Queue.INTERACTIVE)
        for batch_id in store.advance():
            store.finish(store.claim(batch_id))
        assert store.outcomes(job.ref) != [None]
        return len(steps)

    costs = [cost() for _ in range(200)]
    assert sum(costs[-10:]) < 1.2 * sum(costs[10:20])


def test_migrations_build_the_schema(store):
    context = MigrationContext.configure
    assert store.read(lambda c: compare_metadata(context(c), lti_schema.metadata)) == []


def test_a_store_from_a_later_version_is_refused(store):
    with closing(sqlite3.connect(store.path)) as connection, connection:
        connection.execute("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(StartupError, match="newer Gistmark"):
        prepare(store.settings)


def test_only_a_few_batches_are_out_and_jobs_take_turns(store):
    large = store.submit(["x" * 500] * 1_000)
    first, _ = store.advance()
    assert store.advance() == []
    small = store.submit(["x"])
    claim = store.claim(first)
    assert {item.key[0] for item in claim.items} == {large.key}
    store.finish(claim)
    [third] = store.advance()
    assert [item.key for item in store.claim(third).items] == [(small.key, 0)]


def test_a_tenant_with_many_jobs_gets_no_more_turns(store):
    for _ in range(20):
        store.submit(["x"] * 5)
    first, _ = store.advance()
    other = store.submit(["x"], tenant="b")
    store.finish(store.claim(first))
    [third] = store.advance()
    assert store.claim(third).job_ids == [other.id]


def test_a_flood_of_waiting_calls_does_not_keep_another_tenants_out(store):
    for tenant in "aaaaaaaab":
        last = store.submit(["x"], Queue.INTERACTIVE, tenant)
    first, _ = store.advance()
    store.finish(store.claim(first), seconds=0.09)
    [third] = store.advance()
    assert last.id in store.claim(third).job_ids


def test_a_learner_deleted_in_mid_batch_gets_no_result(store):
    store.submit(["x"])
    store.finish(store.claim(*store.advance()), seconds=0.001)
    job = store.submit(["xx", "xxx"])
    claim = store.claim(*store.advance())
    assert store.write(erasure.delete_learner, "a", "2") == 1
    store.finish(claim)
    deleted, kept = store.outcomes(job.ref)
    assert (deleted.reason, kept["content"]) == (Reason.LEARNER_DELETED, 3)
    assert store.read(queries.get_job, job.ref).ending == Ending.SUCCEEDED


def test_waiting_calls_share_a_batch_once_the_model_is_known_to_be_fast(store):
    store.submit(["x"] * 2)
    for batch in store.advance():
        claim = store.claim(batch)
        assert len(claim.items) == 1
        store.finish(claim, seconds=0.001)
    for _ in range(5):
        store.submit(["x"], Queue.INTERACTIVE)
    [batch] = store.advance()
    assert len(store.claim(batch).items) == 5


@pytest.mark.parametrize(
    ("seconds_per_item", "after_a_call", "size"),
    [(0.004, False, 225), (0.004, True, 50), (2, False, 1), (1e-6, True, 1_024)],
)
def test_batches_are_sized_by_their_time(store, seconds_per_item, after_a_call, size):
    if after_a_call:
        store.submit(["x"], Queue.INTERACTIVE)
        store.finish(store.claim(*store.advance()))
    store.submit(["x" * 400] * 5_000)
    sizes = []
    for _ in range(8):
        claim = store.claim(store.advance()[0])
        store.finish(claim, seconds=seconds_per_item * len(claim.items))
        sizes.append(len(claim.items))
    assert sizes[-1] == pytest.approx(size, abs=1)
    assert sizes[1] <= 4


def test_a_long_run_of_bad_items_does_not_stall_a_job(store):
    job = store.submit([""] * 1_500 + ["x"])
    [batch] = store.advance()
    store.finish(store.claim(batch))
    assert store.read(queries.get_job, job.ref).ending == Ending.SUCCEEDED


class UnreliableDelivery(RuleBasedStateMachine):
    """Messages get lost or repeated, and workers die or finish late, in any order."""

    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.store = Store(Path(self.folder.name))
        self.jobs, self.messages, self.claims, self.first_seen = {}, [], [], {}
        self.cancelled = set()
        self.stamp = 0

    @rule(lengths=st.lists(st.sampled_from([0, 5, 900]), min_size=1), queue=st.sampled_from(Queue))
    def submit(self, lengths, queue):
        lengths = lengths if queue == Queue.BULK else lengths[:1]  # A waiting call has one item.
        self.jobs[self.store.submit(["x" * length for length in lengths], queue).ref] = lengths
        self.dispatch()

    @rule()
    def dispatch(self):
        self.messages += self.store.advance()

    @precondition(lambda self: self.messages)
    @rule(data=st.data())
    def deliver_perhaps_again(self, data):
        if claim := self.store.claim(data.draw(st.sampled_from(self.messages))):
            self.claims.append(claim)

    @precondition(lambda self: self.claims)
    @rule(data=st.data())
    def finish_perhaps_late(self, data):
        self.stamp += 1
        claim = self.claims.pop(data.draw(st.integers(0, len(self.claims) - 1)))
        self.store.finish(claim, self.stamp, seconds=0.01)

    @rule()
    def lose_worker_and_messages(self):
        self.messages.clear()
        self.store.restart_worker()

    @precondition(lambda self: self.jobs)
    @rule(data=st.data(), delete=st.booleans())
    def stop(self, data, delete):
        job = data.draw(st.sampled_from(list(self.jobs)))
        self.store.write(erasure.delete_job if delete else lifecycle.cancel_job, job)
        self.cancelled.add(job)
        if delete:
            del self.jobs[job]

    @invariant()
    def outcomes_never_change_and_are_counted_once(self):
        for job in self.jobs:
            outcomes = self.store.outcomes(job)
            for position, outcome in enumerate(outcomes):
                assert self.first_seen.get((job.id, position), outcome) == outcome
                if outcome:
                    self.first_seen[job.id, position] = outcome
            now = self.store.read(queries.get_job, job)
            assert now.succeeded_count == Counter(map(type, outcomes))[dict]
            assert now.failed_count == outcomes.count(BLANK)

    def teardown(self):
        with self.folder, closing(self.store):
            self.store.restart_worker()
            self.store.write(scheduling.distrust_broker)
            while self.store.read(scheduling.survey, self.store.settings).is_busy:
                for batch in self.store.advance():
                    self.store.finish(self.store.claim(batch))
            for job, lengths in self.jobs.items():
                assert self.store.read(queries.get_job, job).ending
                if job not in self.cancelled:
                    found = [0 if o == BLANK else o["content"] for o in self.store.outcomes(job)]
                    assert found == lengths


TestUnreliableDelivery = UnreliableDelivery.TestCase
TestUnreliableDelivery.settings = hypothesis.settings(max_examples=40, stateful_step_count=25)
