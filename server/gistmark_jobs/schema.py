"""The job store's tables. Every change needs a migration; a test compares the two.

Times are seconds since the epoch.
"""

from sqlalchemy import (
    JSON,
    Boolean,
    CheckConstraint,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    MetaData,
    Table,
    Text,
    text,
)

metadata = MetaData()

readings = Table(
    "readings",
    metadata,
    Column("id", Text, primary_key=True),  # A digest of the text.
    Column("registered", Boolean, nullable=False),  # If not, it goes with its last job.
    Column("text", Text, nullable=False),
)

jobs = Table(
    "jobs",
    metadata,
    Column("key", Integer, primary_key=True),
    Column("id", Text, nullable=False, unique=True),
    Column("request_id", Text, unique=True),
    Column("fingerprint", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("model", Text, nullable=False),
    Column("queue", Text, nullable=False),
    Column("reading_id", Text, ForeignKey("readings.id"), index=True),
    Column("item_count", Integer, nullable=False),
    Column("received_count", Integer, nullable=False, default=0),
    Column("next_position", Integer, nullable=False, default=0),  # First item not yet batched.
    Column("succeeded_count", Integer, nullable=False, default=0),
    Column("failed_count", Integer, nullable=False, default=0),
    Column("created_at", Double, nullable=False),
    Column("dispatched_at", Double, nullable=False, default=0),
    Column("ended_at", Double),
    Column("ending", Text),
    Column("failure_reason", Text),
    Column("failure_message", Text),
    CheckConstraint("succeeded_count + failed_count <= received_count", name="counted_once"),
    Index("ix_jobs_open", "key", sqlite_where=text("ended_at IS NULL")),
    sqlite_autoincrement=True,
)

# A batch's row lives only while its work does. Ids are never reused, so a late message or a
# worker that wakes from a freeze finds nothing to act on.
batches = Table(
    "batches",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("model", Text, nullable=False),
    Column("queue", Text, nullable=False),
    Column("state", Text, nullable=False),
    Column("attempts", Integer, nullable=False, default=0),
    Column("worker", Text),
    Column("published_at", Double, nullable=False, default=0),
    Column("report", JSON(none_as_null=True)),
    sqlite_autoincrement=True,
)

items = Table(
    "items",
    metadata,
    Column("job_key", Integer, ForeignKey("jobs.key", ondelete="CASCADE"), primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("item_id", Text, nullable=False),
    Column("learner_id", Text, nullable=False),
    Column("details", JSON, nullable=False),
    Column("batch_id", Integer, ForeignKey("batches.id")),  # Set only while in flight.
    Column("model_revision", Text, nullable=False, default=""),
    Column("result", JSON(none_as_null=True)),
    Column("failure_reason", Text),
    Column("failure_message", Text),
    Column("text", Text, nullable=False),
    Index("ix_items_in_flight", "batch_id", sqlite_where=text("batch_id IS NOT NULL")),
)

workers = Table(
    "workers",
    metadata,
    Column("name", Text, primary_key=True),
    Column("seen_at", Double, nullable=False),
    Column("warming", Boolean, nullable=False),
    Column("models", JSON, nullable=False),
    Column("unfinished_loads", JSON, nullable=False),
)
