"""Add the LTI tool's tables."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

_USER_TEXT = sa.Text().with_variant(sa.LargeBinary(), "postgresql")


def upgrade() -> None:
    about_platform = "issuer", "client_id", "auth_url", "token_url", "jwks_url", "audience"
    _create("lti_platforms", {"id": sa.Text}, dict.fromkeys(about_platform, _USER_TEXT))
    _create(
        "lti_deployments",
        {"platform_id": sa.Text, "deployment_id": _USER_TEXT},
        {"tenant": sa.Text},
        sa.ForeignKeyConstraint(["platform_id"], ["lti_platforms.id"], ondelete="CASCADE"),
    )
    _create("lti_invitations", {"digest": sa.Text}, {"tenant": sa.Text, "expires_at": sa.Double})
    _create("lti_keys", {"public_pem": sa.Text}, {"private_pem": sa.Text, "signs_from": sa.Double})
    _create("lti_nonces", {"nonce": sa.Text}, {"expires_at": sa.Double})
    _create(
        "activities",
        {"id": sa.Text},
        {"tenant": sa.Text, "platform_id": sa.Text, "course": sa.Text, "rules": sa.JSON},
        sa.Column("link", sa.Text),
        sa.Column("placement", sa.Text, unique=True),
        sa.Column("assignment_id", sa.Text),
        sa.Column("line_item", sa.JSON),
        sa.Column("deep_link", sa.JSON),
    )
    learner = {"activity_id": sa.Text, "learner_id": sa.Text}
    _create(
        "learners",
        learner,
        dict.fromkeys(("user_id", "name", "draft"), _USER_TEXT)
        | {"job_ids": sa.JSON, "submitted_at": sa.JSON}
        | {"awaits_release": sa.Boolean, "changed_at": sa.Double},
        sa.Column("teacher_grade", sa.JSON),
        sa.Column("release", sa.JSON),
        sa.ForeignKeyConstraint(["activity_id"], ["activities.id"]),
    )
    _create(
        "passbacks",
        learner,
        dict.fromkeys(("points", "maximum", "queued_at", "due_at", "leased_until"), sa.Double)
        | {"state": sa.Text, "tries": sa.Integer, "replaceable": sa.JSON}
        | {"is_forced": sa.Boolean, "problem": sa.Text}
        | {"submitted_at": sa.Double, "refusals": sa.Integer},
        sa.Column("found", sa.Double),
        sa.ForeignKeyConstraint([*learner], [f"learners.{c}" for c in learner], ondelete="CASCADE"),
    )
    awaits = sa.text("awaits_release")
    op.create_index("ix_lti_nonces_expires_at", "lti_nonces", ["expires_at"])
    op.create_index("ix_activities_course", "activities", ["course"])
    op.create_index("ix_learners_learner_id", "learners", ["learner_id"])
    op.create_index(
        "ix_learners_awaiting",
        "learners",
        ["activity_id"],
        sqlite_where=awaits,
        postgresql_where=awaits,
    )
    op.create_index("ix_passbacks_due", "passbacks", ["state", "due_at"])


def _create(table: str, key: dict[str, Any], required: dict[str, Any], *others: Any) -> None:
    op.create_table(
        table,
        *(sa.Column(name, kind, primary_key=True) for name, kind in key.items()),
        *(sa.Column(name, kind, nullable=False) for name, kind in required.items()),
        *others,
    )
