"""The job store's tables. Every change needs a migration; a test compares the two.

Times are seconds since the epoch, by the database's clock.
"""

from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    CheckConstraint,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TypeDecorator,
    select,
    text,
)


class _Utf8(TypeDecorator[str]):
    impl = LargeBinary
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: object) -> bytes | None:
        return None if value is None else value.encode()

    def process_result_value(self, value: bytes | None, dialect: object) -> str | None:
        return None if value is None else value.decode()


# PostgreSQL's text cannot hold NUL, which users' text can.
UserText = Text().with_variant(_Utf8(), "postgresql")
Serial = BigInteger().with_variant(Integer(), "sqlite")
Json = JSON(none_as_null=True)


def only_where(condition: str) -> dict[str, Any]:
    return {"sqlite_where": text(condition), "postgresql_where": text(condition)}


metadata = MetaData()

tenants = Table(
    "tenants",
    metadata,
    Column("name", Text, primary_key=True),
    # Numbers its jobs and assignments, so that page tokens tell nothing of other tenants.
    Column("last_number", BigInteger, nullable=False, default=0),
    Column("dispatched_at", Double, nullable=False, default=0),
)

api_keys = Table(
    "api_keys",
    metadata,
    Column("id", Text, primary_key=True),
    Column("tenant", Text, ForeignKey("tenants.name"), nullable=False),
    Column("digest", Text, nullable=False),
    Column("note", UserText, nullable=False),
    Column("created_at", Double, nullable=False),
    Column("revoked_at", Double),
)

readings = Table(
    "readings",
    metadata,
    Column("id", Text, primary_key=True),  # A digest of the tenant and the text.
    Column("tenant", Text, nullable=False),
    Column("registered", Boolean, nullable=False),  # If not, it goes with its last user.
    Column("text", UserText, nullable=False),
)

assignments = Table(
    "assignments",
    metadata,
    Column("id", Text, primary_key=True),
    Column("tenant", Text, nullable=False),
    Column("number", BigInteger, nullable=False),
    Column("fingerprint", Text, nullable=False),
    Column("reading_id", Text, ForeignKey("readings.id"), nullable=False, index=True),
    Column("display_name", UserText, nullable=False),
    Column("question", UserText, nullable=False),
    Column("key_ideas", Json, nullable=False),
    Column("model", Text, nullable=False),
    Column("model_revision", UserText, nullable=False),
    Column("calibrations", Json, nullable=False),
    Index("ix_assignments_of_tenant", "tenant", "number"),
)

jobs = Table(
    "jobs",
    metadata,
    Column("key", Serial, primary_key=True),
    Column("id", Text, nullable=False, unique=True),  # With a request id, a digest of that.
    Column("tenant", Text, nullable=False),
    Column("number", BigInteger, nullable=False),
    Column("request_id", UserText, nullable=False),
    Column("fingerprint", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("model", Text, nullable=False),
    Column("queue", Text, nullable=False),
    Column("reading_id", Text, ForeignKey("readings.id"), index=True),
    Column("assignment_id", Text),
    Column("brief", Json, nullable=False),
    Column("item_count", Integer, nullable=False),
    Column("received_count", Integer, nullable=False),
    Column("next_position", Integer, nullable=False),  # The first item not yet batched.
    Column("succeeded_count", Integer, nullable=False),
    Column("failed_count", Integer, nullable=False),
    Column("created_at", Double, nullable=False, index=True),
    Column("dispatched_at", Double, nullable=False),
    Column("ended_at", Double),
    Column("ending", Text),
    Column("failure_reason", Text),
    Column("failure_message", Text),
    CheckConstraint("succeeded_count + failed_count <= received_count", name="counted_once"),
    Index("ix_jobs_of_tenant", "tenant", "number"),
    Index("ix_jobs_open", "queue", "tenant", "model", **only_where("ended_at IS NULL")),
    sqlite_autoincrement=True,
)

# A batch's row lives only while its work does. Ids are never reused, so a late message or a
# worker that wakes from a freeze finds nothing to act on.
batches = Table(
    "batches",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("model", Text, nullable=False),
    Column("queue", Text, nullable=False),
    # It holds these jobs' items from `start` up to `stop`, less any that have an outcome.
    Column("job_keys", Json, nullable=False),
    Column("start", Integer, nullable=False),
    Column("stop", Integer, nullable=False),
    Column("state", Text, nullable=False),
    Column("attempts", Integer, nullable=False),
    Column("worker", Text),
    Column("published_at", Double, nullable=False),
    Column("report", Json),
    sqlite_autoincrement=True,
)

items = Table(
    "items",
    metadata,
    Column("job_key", Serial, ForeignKey("jobs.key", ondelete="CASCADE"), primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("item_id", UserText, nullable=False),
    Column("learner_id", UserText),
    Column("details", Json, nullable=False),
    Column("text", UserText, nullable=False),
    Index("ix_items_of_learner", "learner_id", **only_where("learner_id IS NOT NULL")),
)

# Its primary key is what keeps a result from being stored twice.
outcomes = Table(
    "outcomes",
    metadata,
    Column("job_key", Serial, ForeignKey("jobs.key", ondelete="CASCADE"), primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("model_revision", Text, nullable=False),
    Column("failure_reason", Text),
    Column("failure_message", Text),
    Column("result", Json),
)

workers = Table(
    "workers",
    metadata,
    Column("name", Text, primary_key=True),
    Column("seen_at", Double, nullable=False),
    Column("state", Json, nullable=False),
)

ITS_OUTCOME = (outcomes.c.job_key == items.c.job_key) & (outcomes.c.position == items.c.position)
# As a join, PostgreSQL would read all of a new job's outcomes for each item, taking them for few.
IS_WAITING = select(outcomes.c.position).where(ITS_OUTCOME).scalar_subquery().is_(None)
