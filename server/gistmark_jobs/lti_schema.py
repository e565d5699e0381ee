"""The tables of the LTI tool. Students' submitted text is not here, but in their jobs."""

import enum

from sqlalchemy import (
    Boolean,
    Column,
    Double,
    ForeignKey,
    ForeignKeyConstraint,
    Index,
    Integer,
    Table,
    Text,
)

from gistmark_jobs.schema import Json, UserText, metadata, only_where


class PassbackState(enum.StrEnum):
    PENDING = "pending"
    DELIVERED = "delivered"
    HELD = "held"
    FAILED = "failed"


platforms = Table(
    "lti_platforms",
    metadata,
    Column("id", Text, primary_key=True),  # A digest of the issuer and the client id.
    Column("issuer", UserText, nullable=False),
    Column("client_id", UserText, nullable=False),
    Column("auth_url", UserText, nullable=False),
    Column("token_url", UserText, nullable=False),
    Column("jwks_url", UserText, nullable=False),
    Column("audience", UserText, nullable=False),
)

deployments = Table(
    "lti_deployments",
    metadata,
    Column("platform_id", Text, ForeignKey(platforms.c.id, ondelete="CASCADE"), primary_key=True),
    Column("deployment_id", UserText, primary_key=True),  # Empty for all that have no row.
    Column("tenant", Text, nullable=False),
)

invitations = Table(
    "lti_invitations",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("tenant", Text, nullable=False),
    Column("expires_at", Double, nullable=False),
)

signing_keys = Table(
    "lti_keys",
    metadata,
    Column("public_pem", Text, primary_key=True),
    Column("private_pem", Text, nullable=False),
    Column("signs_from", Double, nullable=False),
)

used_nonces = Table(
    "lti_nonces",
    metadata,
    Column("nonce", Text, primary_key=True),
    Column("expires_at", Double, nullable=False, index=True),
)

activities = Table(
    "activities",
    metadata,
    Column("id", Text, primary_key=True),
    Column("tenant", Text, nullable=False),
    Column("platform_id", Text, nullable=False),
    Column("course", Text, nullable=False, index=True),  # Deployment and context, digested.
    Column("link", Text),  # A digest of the course and the link, once that has been launched.
    Column("placement", Text, unique=True),  # The same, with the activity that the link named.
    Column("assignment_id", Text),
    Column("rules", Json, nullable=False),
    Column("line_item", Json),
    Column("deep_link", Json),
)

learners = Table(
    "learners",
    metadata,
    Column("activity_id", Text, ForeignKey(activities.c.id), primary_key=True),
    Column("learner_id", Text, primary_key=True, index=True),
    Column("user_id", UserText, nullable=False),
    Column("name", UserText, nullable=False),
    Column("draft", UserText, nullable=False),
    Column("job_ids", Json, nullable=False),  # One for each attempt.
    Column("submitted_at", Json, nullable=False),  # Likewise.
    Column("teacher_grade", Json),
    Column("release", Json),
    Column("awaits_release", Boolean, nullable=False),
    Column("changed_at", Double, nullable=False),
    Index("ix_learners_awaiting", "activity_id", **only_where("awaits_release")),
)

# The outbox. A learner has one row, so a newer grade cannot be overtaken by an older one.
passbacks = Table(
    "passbacks",
    metadata,
    Column("activity_id", Text, primary_key=True),
    Column("learner_id", Text, primary_key=True),
    Column("points", Double, nullable=False),
    Column("maximum", Double, nullable=False),
    Column("submitted_at", Double, nullable=False),
    Column("queued_at", Double, nullable=False),
    Column("state", Text, nullable=False),
    Column("tries", Integer, nullable=False),
    Column("refusals", Integer, nullable=False),
    Column("due_at", Double, nullable=False),
    Column("leased_until", Double, nullable=False),
    # The shares of the maximum, or null for none, that the gradebook may hold by our doing.
    Column("replaceable", Json, nullable=False),
    Column("is_forced", Boolean, nullable=False),
    Column("found", Double),  # The share that was there instead.
    Column("problem", Text, nullable=False),
    ForeignKeyConstraint(
        ["activity_id", "learner_id"], list(learners.primary_key), ondelete="CASCADE"
    ),
    Index("ix_passbacks_due", "state", "due_at"),
)
