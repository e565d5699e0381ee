"""The parts of the LTI tool that depend on time or on arithmetic."""

import time
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from gistmark.v1.results_pb2 import Feedback
from gistmark_jobs import erasure
from gistmark_jobs.database import Database
from gistmark_jobs.lti_schema import PassbackState
from gistmark_jobs.preparation import prepare
from gistmark_jobs.settings import Settings
from gistmark_server.classroom import activities, learners
from gistmark_server.classroom.rules import Rules
from gistmark_server.lti import keys, outbox, platforms
from gistmark_server.lti.errors import LtiError
from gistmark_server.lti.launches import Launch, is_teacher
from gistmark_server.pages.highlights import summary_pieces
from tests.support.simulated_lms import ROLE

LAUNCH = Launch(
    platform=platforms.Platform("issuer", "client", "", "", ""),
    **dict.fromkeys(("deployment_id", "user_id", "name", "context_id", "link_id"), "1"),
    is_teacher=False,
    chosen_activity="",
    line_item={"lineitem": "", "scope": []},
    deep_link=None,
)
DELIVERED = outbox.Outcome(PassbackState.DELIVERED, may_have_landed=True)


@pytest.fixture
def store(tmp_path):
    prepare(settings := Settings(data_dir=tmp_path))
    with closing(Database(settings)) as database:
        yield database


@pytest.fixture
def wait(monkeypatch):
    def pass_time(seconds):
        later = time.time() + seconds
        monkeypatch.setattr(time, "time", lambda: later)

    return pass_time


@pytest.fixture
def learner(store):
    activity = store.write(activities.for_launch, "school", LAUNCH)
    store.write(learners.enrol, activity, LAUNCH)
    return activity.id, LAUNCH.learner_id


def test_a_key_is_published_before_it_signs_and_for_a_day_after(store, wait):
    store.write(keys.ensure)
    store.write(keys.rotate, at_once=False)
    early = store.read(keys.load)
    token, [new] = early.signer("visit").dumps("who"), early.others
    wait(3601)
    assert store.read(keys.load) == keys.Keys(new, [early.current])
    assert store.read(keys.load).signer("visit").loads(token) == "who"
    wait(24 * 3600)
    assert store.read(keys.load) == keys.Keys(new, [])


def test_an_invitation_expires(store, wait):
    token = store.write(platforms.invite, "school")
    wait(7 * 24 * 3600 + 1)
    with pytest.raises(LtiError, match="expired"):
        store.write(platforms.take_invitation, token)


def test_a_newer_grade_waits_for_the_one_in_flight_or_for_its_lease(store, learner, wait):
    store.write(outbox.enqueue, *learner, 1, 10, 0)
    first = store.write(outbox.claim, []).passback
    wait(1)
    store.write(outbox.enqueue, *learner, 2, 10, 0)
    assert store.write(outbox.claim, []) is None
    wait(outbox.LEASE_SECONDS)
    second = store.write(outbox.claim, []).passback
    assert (second.points, set(second.replaceable)) == (2, {None, 0.1})
    store.write(outbox.settle, first, DELIVERED)
    assert store.read(outbox.backlog)[0]["pending"] == 1
    store.write(outbox.settle, second, DELIVERED)
    assert store.read(outbox.backlog) == ({"pending": 0, "held": 0, "failed": 0}, 0)


def test_twelve_refusals_in_a_row_end_the_tries_and_an_outage_does_not(store, learner, wait):
    store.write(outbox.enqueue, *learner, 1, 10, 0)
    for state in [PassbackState.PENDING] * 30 + [PassbackState.FAILED] * 20:
        if parcel := store.write(outbox.claim, []):
            store.write(outbox.settle, parcel.passback, outbox.Outcome(state))
        wait(301)
    [passback] = store.read(outbox.of_activity, *learner).values()
    assert (passback.state, passback.tries, passback.replaceable) == ("failed", 42, [None])


def test_learners_expire_once_their_grades_are_out_and_go_only_with_their_tenant(
    store, learner, wait
):
    store.write(outbox.enqueue, *learner, 1, 10, 0)
    store.write(erasure.delete_learner, "another school", LAUNCH.learner_id)
    wait(100)
    assert store.write(erasure.expire_learners, 50) == 0
    store.write(outbox.settle, store.write(outbox.claim, []).passback, DELIVERED)
    assert [store.write(erasure.expire_learners, seconds) for seconds in (200, 50)] == [0, 1]


@pytest.mark.parametrize(
    ("roles", "expected"),
    [
        (["membership#Learner", "institution/person#Administrator"], False),
        (["membership#Learner", "membership/Instructor#TeachingAssistant"], False),
        (["membership/Instructor#TeachingAssistant"], True),
        (["system/person#Administrator"], True),
        (["institution/person#Student"], False),
    ],
)
def test_the_role_in_the_course_decides(roles, expected):
    assert is_teacher([ROLE + role for role in roles]) == expected


def test_a_public_address_is_an_origin_and_counts_as_exposed():
    settings = Settings(public_url="HTTPS://Tool.Example:443/")
    assert (settings.public_url, settings.is_exposed) == ("https://tool.example", True)
    for wrong in "http://tool.example", "https://tool.example/path", "tool.example":
        with pytest.raises(ValidationError):
            Settings(public_url=wrong)


@given(st.lists(st.floats(0.01, 10_000), min_size=4, max_size=4), st.integers(0, 100))
def test_a_higher_level_never_earns_less_or_more_than_the_maximum(points, percent):
    rules = Rules(level_points=sorted(points), content_percent=percent)
    earned = [rules.points(*levels) for levels in ((1, 1), (1, 2), (3, 2), (3, 4), (4, 4))]
    assert earned == sorted(earned)
    assert 0 <= rules.maximum - earned[-1] <= 0.0051


@given(st.data(), st.text(max_size=30))
def test_highlights_cover_just_their_spans_and_lose_no_text(data, text):
    ends = st.integers(0, len(text))
    spans = data.draw(st.lists(st.tuples(ends, ends).map(sorted), max_size=4))
    passages = [{"in_summary": {"start": start, "end": end}} for start, end in spans]
    pieces = summary_pieces(Feedback(text=text, copied_passages=passages))
    assert [(c, "copied" in piece.kinds) for piece in pieces for c in piece.text] == [
        (c, any(start <= n < end for start, end in spans)) for n, c in enumerate(text)
    ]
