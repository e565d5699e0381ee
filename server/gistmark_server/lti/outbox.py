"""Released grades on their way to a gradebook."""

from collections.abc import Collection
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, func, insert, select, update

from gistmark_jobs.database import now
from gistmark_jobs.lti_schema import PassbackState, activities, learners, passbacks

LEASE_SECONDS = 120

# Moodle refuses a score that is not stamped a whole second later than the last.
_PAUSE_SECONDS = 1.1
_LONGEST_WAIT_SECONDS = 300
_MOST_REFUSALS = 12


class Passback(NamedTuple):
    activity_id: str
    learner_id: str
    points: float
    maximum: float
    submitted_at: float
    queued_at: float
    state: str = PassbackState.PENDING
    tries: int = 0
    refusals: int = 0
    due_at: float = 0
    leased_until: float = 0
    replaceable: Collection[float | None] = (None,)
    is_forced: bool = False
    found: float | None = None
    problem: str = ""

    @property
    def share(self) -> float:
        return self.points / self.maximum


class Parcel(NamedTuple):
    """A claimed passback, with its address."""

    passback: Passback
    platform_id: str
    line_item: dict[str, Any]
    user_id: str


class Outcome(NamedTuple):
    state: PassbackState
    """FAILED is a refusal, which counts only once it has been repeated."""
    problem: str = ""
    found: float | None = None
    may_have_landed: bool = False


def enqueue(
    connection: Connection,
    activity_id: str,
    learner_id: str,
    points: float,
    maximum: float,
    submitted_at: float,
) -> None:
    grade = {"points": points, "maximum": maximum, "submitted_at": submitted_at, "is_forced": False}
    if not _send_again(connection, _of(activity_id, learner_id), grade):
        new = Passback(activity_id, learner_id, points, maximum, submitted_at, now(connection))
        connection.execute(insert(passbacks), new._asdict())


def retry(connection: Connection, activity_id: str) -> None:
    is_stuck = passbacks.c.state.in_([PassbackState.FAILED, PassbackState.PENDING])
    _send_again(connection, (passbacks.c.activity_id == activity_id) & is_stuck, {})


def start_over(connection: Connection, activity_id: str) -> None:
    """The activity has a new gradebook column, in which nothing is ours."""
    _send_again(connection, passbacks.c.activity_id == activity_id, {"replaceable": [None]})


def force(connection: Connection, activity_id: str, learner_id: str) -> None:
    """Replace the grade that the teacher was shown, but not one that has been entered since."""
    held = _of(activity_id, learner_id) & (passbacks.c.state == PassbackState.HELD)
    if row := connection.execute(select(passbacks).where(held)).first():
        allowed = {"replaceable": [*row.replaceable, row.found], "is_forced": True}
        _send_again(connection, held, allowed)


def of_activity(
    connection: Connection, activity_id: str, learner_id: str | None = None
) -> dict[str, Passback]:
    which = _of(activity_id, learner_id) if learner_id else passbacks.c.activity_id == activity_id
    rows = connection.execute(select(passbacks).where(which))
    return {row.learner_id: Passback(*row) for row in rows}


def next_due(connection: Connection, busy_platforms: Collection[str]) -> Parcel | None:
    moment = now(connection)
    row = connection.execute(
        select(passbacks, activities.c.platform_id, activities.c.line_item, learners.c.user_id)
        .select_from(passbacks.join(learners).join(activities))
        .where(passbacks.c.state == PassbackState.PENDING, passbacks.c.due_at <= moment)
        .where(passbacks.c.leased_until <= moment, activities.c.line_item.is_not(None))
        .where(activities.c.platform_id.not_in(busy_platforms))
        .order_by(passbacks.c.due_at)
        .limit(1)
    ).first()
    return Parcel(Passback(*row[:-3]), *row[-3:]) if row else None


def claim(connection: Connection, busy_platforms: Collection[str]) -> Parcel | None:
    """The grade counts as ours from now on, as it may land without our hearing of it."""
    if not (parcel := next_due(connection, busy_platforms)):
        return None
    leased = parcel.passback._replace(leased_until=now(connection) + LEASE_SECONDS)
    connection.execute(
        update(passbacks).where(_of(leased.activity_id, leased.learner_id)),
        {
            "leased_until": leased.leased_until,
            "replaceable": [*{*leased.replaceable, leased.share}],
        },
    )
    return parcel._replace(passback=leased)


def settle(connection: Connection, claimed: Passback, outcome: Outcome) -> None:
    moment, tries, state = now(connection), claimed.tries + 1, outcome.state
    refusals = claimed.refusals + 1 if state == PassbackState.FAILED else 0
    if 0 < refusals < _MOST_REFUSALS:
        state = PassbackState.PENDING
    ours = _of(claimed.activity_id, claimed.learner_id)
    ours &= passbacks.c.leased_until == claimed.leased_until
    wait = min(2 ** min(claimed.tries, 10), _LONGEST_WAIT_SECONDS)
    # If another grade was released meanwhile, that one stays pending.
    connection.execute(
        update(passbacks).where(ours, passbacks.c.queued_at == claimed.queued_at),
        {"state": state, "tries": tries, "refusals": refusals, "due_at": moment + wait}
        | {"problem": outcome.problem, "found": outcome.found},
    )
    ending: dict[str, Any] = {"leased_until": moment + _PAUSE_SECONDS}
    # An equal grade that we never posted is a teacher's, and stays theirs.
    is_ours = outcome.may_have_landed or claimed.share in claimed.replaceable
    if state == PassbackState.DELIVERED and is_ours:
        ending["replaceable"] = [claimed.share]
    elif not outcome.may_have_landed:
        ending["replaceable"] = claimed.replaceable
    connection.execute(update(passbacks).where(ours), ending)


def backlog(connection: Connection) -> tuple[dict[str, int], float]:
    """Count undelivered grades by state, and give the age of the oldest that can be sent."""
    counts = {state.value: 0 for state in PassbackState if state != PassbackState.DELIVERED}
    states = select(passbacks.c.state, func.count()).where(passbacks.c.state.in_(counts))
    counts |= dict(connection.execute(states.group_by(passbacks.c.state)).all())
    oldest = connection.scalar(
        select(func.min(passbacks.c.queued_at))
        .join(activities, activities.c.id == passbacks.c.activity_id)
        .where(passbacks.c.state == PassbackState.PENDING, activities.c.line_item.is_not(None))
    )
    return counts, now(connection) - oldest if oldest else 0


def _of(activity_id: str, learner_id: str) -> ColumnElement[bool]:
    return (passbacks.c.activity_id == activity_id) & (passbacks.c.learner_id == learner_id)


def _send_again(connection: Connection, which: ColumnElement[bool], fields: dict[str, Any]) -> int:
    fresh = {"state": PassbackState.PENDING, "tries": 0, "refusals": 0, "due_at": 0}
    fresh |= {"problem": "", "queued_at": now(connection)}
    return connection.execute(update(passbacks).where(which), fresh | fields).rowcount
