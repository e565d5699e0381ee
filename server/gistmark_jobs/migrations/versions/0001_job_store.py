"""Create the job store."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

_USER_TEXT = sa.Text().with_variant(sa.LargeBinary(), "postgresql")
_SERIAL = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "tenants",
        sa.Column("name", sa.Text, primary_key=True),
        *_required(last_number=sa.BigInteger, dispatched_at=sa.Double),
    )
    op.create_table(
        "api_keys",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("tenant", sa.Text, sa.ForeignKey("tenants.name"), nullable=False),
        *_required(digest=sa.Text, note=_USER_TEXT, created_at=sa.Double),
        *_optional(revoked_at=sa.Double),
    )
    op.create_table(
        "readings",
        sa.Column("id", sa.Text, primary_key=True),
        *_required(tenant=sa.Text, registered=sa.Boolean, text=_USER_TEXT),
    )
    op.create_table(
        "assignments",
        sa.Column("id", sa.Text, primary_key=True),
        *_required(tenant=sa.Text, number=sa.BigInteger, fingerprint=sa.Text),
        sa.Column("reading_id", sa.Text, sa.ForeignKey("readings.id"), nullable=False, index=True),
        *_required(display_name=_USER_TEXT, question=_USER_TEXT, key_ideas=sa.JSON),
        *_required(model=sa.Text, model_revision=_USER_TEXT, calibrations=sa.JSON),
        sa.Index("ix_assignments_of_tenant", "tenant", "number"),
    )
    op.create_table(
        "jobs",
        sa.Column("key", _SERIAL, primary_key=True),
        sa.Column("id", sa.Text, nullable=False, unique=True),
        *_required(tenant=sa.Text, number=sa.BigInteger, request_id=_USER_TEXT),
        *_required(fingerprint=sa.Text, kind=sa.Text, model=sa.Text, queue=sa.Text),
        sa.Column("reading_id", sa.Text, sa.ForeignKey("readings.id"), index=True),
        *_optional(assignment_id=sa.Text),
        *_required(brief=sa.JSON, item_count=sa.Integer, received_count=sa.Integer),
        *_required(next_position=sa.Integer, succeeded_count=sa.Integer, failed_count=sa.Integer),
        sa.Column("created_at", sa.Double, nullable=False, index=True),
        *_required(dispatched_at=sa.Double),
        *_optional(ended_at=sa.Double, ending=sa.Text),
        *_optional(failure_reason=sa.Text, failure_message=sa.Text),
        sa.CheckConstraint("succeeded_count + failed_count <= received_count", name="counted_once"),
        sa.Index("ix_jobs_of_tenant", "tenant", "number"),
        sa.Index("ix_jobs_open", "queue", "tenant", "model", **_where("ended_at IS NULL")),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "batches",
        sa.Column("id", _SERIAL, primary_key=True),
        *_required(model=sa.Text, queue=sa.Text, job_keys=sa.JSON),
        *_required(start=sa.Integer, stop=sa.Integer, state=sa.Text, attempts=sa.Integer),
        *_optional(worker=sa.Text),
        *_required(published_at=sa.Double),
        *_optional(report=sa.JSON),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "items",
        *_item_key(),
        *_required(item_id=_USER_TEXT),
        *_optional(learner_id=_USER_TEXT),
        *_required(details=sa.JSON, text=_USER_TEXT),
        sa.Index("ix_items_of_learner", "learner_id", **_where("learner_id IS NOT NULL")),
    )
    op.create_table(
        "outcomes",
        *_item_key(),
        *_required(model_revision=sa.Text),
        *_optional(failure_reason=sa.Text, failure_message=sa.Text, result=sa.JSON),
    )
    op.create_table(
        "workers",
        sa.Column("name", sa.Text, primary_key=True),
        *_required(seen_at=sa.Double, state=sa.JSON),
    )


def _required(**types: Any) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=False) for name, kind in types.items()]


def _optional(**types: Any) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind) for name, kind in types.items()]


def _item_key() -> list[sa.Column[Any]]:
    job = sa.ForeignKey("jobs.key", ondelete="CASCADE")
    return [
        sa.Column("job_key", _SERIAL, job, primary_key=True),
        sa.Column("position", sa.Integer, primary_key=True),
    ]


def _where(condition: str) -> dict[str, Any]:
    return {"sqlite_where": sa.text(condition), "postgresql_where": sa.text(condition)}
