"""Keys, and what one tenant can learn of another."""

import time
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest
from google.protobuf import descriptor_pool, message_factory
from google.rpc import error_details_pb2
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import (
    ProtoReflectionDescriptorDatabase,
)
from grpc_status import rpc_status

from gistmark import Assignment, Client, GistmarkError, Grade, Review, Summary
from gistmark.errors import typed_errors
from gistmark_server.authentication import FRESH_SECONDS
from tests.support.examples import CLASS_FILE, READING, READING_FILE
from tests.support.stack import Stack, gistmark


def new_key(stack, tenant):
    return gistmark("keys", "create", tenant, "--data-dir", stack.data_dir).stdout.strip()


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    with Stack(tmp_path_factory.mktemp("tenants"), "--no-worker", quota_items=2_000) as stack:
        stack.start_scripted_worker()
        stack.keys = {tenant: new_key(stack, tenant) for tenant in ("owner", "other")}
        time.sleep(FRESH_SECONDS)
        yield stack.wait_until_serving()


def every_method(channel):
    names = ProtoReflectionDescriptorDatabase(channel).get_services()
    services = map(descriptor_pool.Default().FindServiceByName, names)
    return {m.name: m for s in services if s.full_name.startswith("gistmark") for m in s.methods}


def answer(channel, method, fields, key=None, **headers):
    """Return the response, or the error's code and words."""
    request, response = map(
        message_factory.GetMessageClass, (method.input_type, method.output_type)
    )
    path = f"/{method.containing_service.full_name}/{method.name}"
    make = channel.unary_stream if method.server_streaming else channel.unary_unary
    call = make(path, request.SerializeToString, response.FromString)
    metadata = list(headers.items()) + [("authorization", f"Bearer {key}")] * bool(key)
    try:
        with typed_errors():
            reply = call(request(**fields), metadata=metadata, timeout=20)
            return list(reply) if method.server_streaming else reply
    except GistmarkError as error:
        return error.code, error.reason, error.message, error.metadata


def requests_about(job, reviews, reading, assignment, learner):
    """For every method, requests that name what a tenant has."""
    one = {"text": "four"}
    sources = [{"reading": reading}, {"assignment": assignment}]
    return {
        "ScoreSummary": [{"summary": one, **source} for source in sources],
        "CreateScoringJob": [{"summaries": [one], **source} for source in sources],
        "AddSummaries": [{"job": job, "offset": at, "summaries": [one]} for at in (0, 3)],
        "AddReviews": [{"job": name, "reviews": [one]} for name in (job, reviews)],
        "AddDocuments": [{"job": name, "documents": [one]} for name in (job, reviews)],
        "SummarizeReading": [{"reading": reading}],
        "GetReviewReport": [{"job": name} for name in (job, reviews)],
        "SuggestSummaries": [{"job": name} for name in (job, reviews)],
        "ListResults": [{"parent": job}],
        **{name: [{"name": job}] for name in ("GetJob", "WatchJob", "CancelJob", "DeleteJob")},
        "DeleteLearner": [{"learner_id": learner}],
        **{name: [{"name": reading}] for name in ("GetReading", "DeleteReading")},
        "CreateAssignment": [{"assignment": {"reading": reading}}],
        "UpdateAssignment": [{"assignment": {"name": assignment, "question": "Why?"}}],
        **{
            name: [{"name": assignment}]
            for name in ("GetAssignment", "DeleteAssignment", "CalibrateAssignment")
        },
        **{name: [{}] for name in ("ListJobs", "ListAssignments", "ListModels")},
        # These name nothing. The next test covers their texts and request ids.
        **{name: [{}] for name in ("CreateReading", "AnalyzeReview")},
        **{name: [{}] for name in ("CreateReviewJob", "CreateSummarizingJob")},
    }


def test_no_rpc_tells_another_tenants_things_from_things_that_do_not_exist(shared):
    with Client(shared.address, api_key=shared.keys["owner"]) as owner:
        reading = owner.create_reading(READING)
        assignment = owner.create_assignment(Assignment(reading=reading.name))
        summaries = [Summary(text="x" * n, learner_id="ada") for n in (1, 5, 9)]
        job = owner.wait(owner.submit(summaries, assignment).name)
        grades = [Grade(job=job.name, index=n, content=n) for n in range(3)]
        assignment = owner.calibrate(assignment.name, grades)
        reviews = owner.wait(owner.submit_reviews([Review(text="Good.")]).name)
        before = list(owner.jobs()), list(owner.results(job.name))

        names = job.name, reviews.name, reading.name, assignment.name
        real = requests_about(*names, "ada")
        invented = requests_about(*(name[:-32] + "0" * 32 for name in names), "nobody")
        with grpc.insecure_channel(shared.address) as channel:
            methods = every_method(channel)
            assert set(real) == set(methods)
            for name, method in methods.items():
                for theirs, nobodys in zip(real[name], invented[name], strict=True):
                    seen = answer(channel, method, theirs, shared.keys["other"])
                    assert seen == answer(channel, method, nobodys, shared.keys["other"]), name
                    assert isinstance(seen, tuple) or name == "ListModels" or not seen.ByteSize()
        assert (list(owner.jobs()), list(owner.results(job.name))) == before
        assert owner.get_assignment(assignment.name) == assignment
        assert owner.get_reading(reading.name) == reading


def test_equal_texts_and_request_ids_stay_apart(shared):
    owner, other = (Client(shared.address, api_key=key) for key in shared.keys.values())
    with owner, other:
        assert owner.create_reading("The same.").name != other.create_reading("The same.").name
        theirs = owner.score("four", READING, request_id="1")
        assert other.score("seven", READING, request_id="1").job != theirs.job
        own = other.create_assignment(Assignment(reading=other.create_reading(READING).name))
        with pytest.raises(GistmarkError, match="JOB_NOT_FOUND"):
            other.calibrate(own.name, [Grade(job=theirs.job, content=1)])


def test_every_rpc_needs_a_key_and_refuses_web_pages(shared):
    with grpc.insecure_channel(shared.address) as channel:
        for method in every_method(channel).values():
            for key in None, "gm_wrong", shared.keys["owner"][:-1]:
                assert answer(channel, method, {}, key)[1] == "INVALID_KEY"
            page = answer(channel, method, {}, shared.keys["owner"], origin="http://localhost:1")
            assert page[1] == "FOREIGN_ORIGIN"
    assert shared.metric("refusals_total", reason="invalid_key") > 0


def test_past_its_quota_a_tenant_is_told_when_to_retry_and_others_go_on(shared):
    owner, other = (Client(shared.address, api_key=key) for key in shared.keys.values())
    with owner, other:
        backlog = owner.submit(["sleep 0.05"] * 2_000, READING)
        with pytest.raises(GistmarkError, match="QUOTA_EXCEEDED") as caught:
            owner.submit(["four"] * 1_000, READING)
        assert caught.value.code == grpc.StatusCode.RESOURCE_EXHAUSTED
        retry = error_details_pb2.RetryInfo()
        assert rpc_status.from_call(caught.value.__cause__).details[1].Unpack(retry)
        assert retry.retry_delay.seconds == caught.value.retry_seconds == 10

        def refused(_):
            with pytest.raises(GistmarkError, match="QUOTA_EXCEEDED"):
                owner.submit(["x" * 1_000] * 1_000, READING)

        def growth_from_60_mb():
            before = shared.server.memory_info().rss
            list(pool.map(refused, range(60)))
            return shared.server.memory_info().rss - before

        # The allocator's growth levels off, and a leak's does not.
        with ThreadPoolExecutor(4) as pool:
            assert any(growth_from_60_mb() < 15e6 for _ in range(12))

        assert owner.score("four", READING).result.scores.content == 4
        assert other.wait(other.submit(["four"] * 30, READING).name).succeeded_count == 30
        assert owner.cancel_job(backlog.name).succeeded_count < 1_000
        assert owner.submit(["four"] * 1_000, READING).item_count == 1_000


def test_the_command_line_sends_its_key(shared):
    command = "score", CLASS_FILE, "--source", READING_FILE, "--server", shared.address
    assert "needs a valid key in GISTMARK_API_KEY" in gistmark(*command, status=1).stderr
    assert "Scored 6" in gistmark(*command, api_key=shared.keys["other"]).stderr


def test_a_revoked_key_stops_working_and_the_server_stays_closed(scripted_stack):
    stack = scripted_stack()
    key = new_key(stack, "school")
    assert key.encode() not in b"".join(path.read_bytes() for path in stack.data_dir.iterdir())
    time.sleep(FRESH_SECONDS)
    with Client(stack.address, api_key=key) as client:
        watch = client.watch(client.submit(["sleep 0.1"] * 200, READING).name)
        next(watch)
        listing = gistmark("keys", "list", data_dir=stack.data_dir).stdout
        id_, tenant, *_ = listing.splitlines()[-1].split()
        assert tenant == "school"
        gistmark("keys", "revoke", id_, data_dir=stack.data_dir)
        with pytest.raises(GistmarkError, match="INVALID_KEY"):
            list(watch)
    with pytest.raises(GistmarkError, match="INVALID_KEY"):
        stack.client.list_models()
    assert (
        "No key in use" in gistmark("keys", "revoke", id_, data_dir=stack.data_dir, status=1).stderr
    )
