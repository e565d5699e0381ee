"""The same cases for every client, against real servers."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import trustme

from gistmark import Assignment, Client, Reason, Tls
from gistmark.v1.scoring_pb2 import CreateScoringJobRequest
from gistmark_server.statuses import STATUS_CODES
from tests.support.clients import CLIENTS, LIBRARIES, node, run_steps
from tests.support.examples import READING, SUMMARIES
from tests.support.stack import Stack, eventually, gistmark

SCORE, CREATE = "ScoringService/ScoreSummary", "ScoringService/CreateScoringJob"
SUMMARIZE = "ReadingService/SummarizeReading"
# These take a fault, a race or a header that no client sends. The services' own tests cause them.
NOT_CAUSED_HERE = {
    *("FOREIGN_ORIGIN", "INTERNAL", "LEARNER_DELETED", "MODEL_UNAVAILABLE", "PROCESSING_FAILED"),
    *("SHUTTING_DOWN", "STORE_UNAVAILABLE", "TRANSLATION_FAILED"),
}


@pytest.fixture(scope="module")
def secure(tmp_path_factory):
    """TLS and keys, with a scripted worker for the default model only."""
    folder, authority = tmp_path_factory.mktemp("secure"), trustme.CA()
    own, ca = folder / "server.pem", folder / "ca.pem"
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(own)
    authority.cert_pem.write_to_path(ca)
    settings = {"tls_cert": own, "tls_key": own, "max_wait_seconds": 0.3, "quota_items": 10_000}
    stack = Stack(folder, "--no-worker", **settings)
    stack.key, stack.full_key = (
        gistmark("keys", "create", name, data_dir=stack.data_dir).stdout.strip() for name in "ab"
    )
    with stack, Client(stack.address, api_key=stack.full_key, tls=Tls(ca=ca)) as full:
        stack.ca = ca
        stack.start_scripted_worker(worker_models='["default"]')
        full.submit(["unserved"] * 10_000, "A reading.", model="longformer")
        yield stack


def scoring(text=SUMMARIES["short"], **fields):
    source = {} if {"reading", "assignment"} & set(fields) else {"readingText": READING}
    return SCORE, {"summary": {"text": text}} | source | fields


@pytest.fixture(scope="module")
def wrong_calls(stack):
    client = stack.client
    reading = client.create_reading(f"{READING} For conformance.").name
    pinned = client.create_assignment(Assignment(reading=reading, model_revision="withdrawn")).name
    open_request = CreateScoringJobRequest(reading=reading, item_count=2)
    uploading, cancelled = (client._scoring.CreateScoringJob(open_request).name for _ in range(2))
    client.cancel_job(cancelled)
    client.score(SUMMARIES["vague"], READING, request_id="conformance")
    one = [{"text": "One."}]
    return {
        "EMPTY_TEXT": scoring(" "),
        "TEXT_TOO_LONG": scoring("é" * 20_001),
        "UNSUPPORTED_LANGUAGE": scoring(
            "Die Bienen suchen im Frühling zusammen ein neues Zuhause."
        ),
        "NOT_SENTENCES": scoring("bees trees swarm scout hive " * 5),
        "OFF_TOPIC": scoring(
            "The central bank raised its interest rates again to fight inflation."
        ),
        "READING_MISSING": scoring(readingText="…"),
        "READING_TOO_LONG": scoring(readingText="a" * 400_001),
        "ID_TOO_LONG": scoring(requestId="7" * 257),
        "INVALID_ASSIGNMENT": scoring(keyIdeas=["?"]),
        "MODEL_NOT_FOUND": scoring(model="other"),
        "READING_NOT_FOUND": scoring(reading="readings/other"),
        "ASSIGNMENT_NOT_FOUND": scoring(assignment="assignments/other"),
        "MODEL_REVISION_CHANGED": scoring(assignment=pinned),
        "REQUEST_ID_REUSED": scoring(requestId="conformance"),
        "TOO_MANY_ITEMS": (CREATE, {"reading": reading, "itemCount": 100_001}),
        "INVALID_ITEM_COUNT": (CREATE, {"reading": reading}),
        "CHUNK_MISMATCH": (
            "ScoringService/AddSummaries",
            {"job": uploading, "offset": 1, "summaries": one},
        ),
        "JOB_CANCELLED": ("ScoringService/AddSummaries", {"job": cancelled, "summaries": one}),
        "WRONG_KIND": ("ReviewService/GetReviewReport", {"job": cancelled}),
        "JOB_NOT_FOUND": ("JobService/GetJob", {"name": "jobs/other"}),
        "INVALID_PAGE": ("JobService/ListJobs", {"pageSize": -1}),
        "INVALID_OPTIONS": (SUMMARIZE, {"reading": reading, "options": {"words": 1_001}}),
        "LANGUAGE_NOT_OFFERED": (SUMMARIZE, {"reading": reading, "options": {"language": "tlh"}}),
        "LEARNER_MISSING": ("JobService/DeleteLearner", {}),
        "INVALID_GRADES": (
            "AssignmentService/CalibrateAssignment",
            {"name": pinned, "grades": [{"job": cancelled}]},
        ),
    }


def failure(reason, retry_seconds=None):
    return {"error": [STATUS_CODES[Reason(reason)].name, reason, retry_seconds]}


@pytest.mark.parametrize("client", CLIENTS)
def test_spans_fit_the_languages_strings(stack, client):
    passage = "the café 🐝 by the naïve scouts' 𝒽ollow tree was chosen"  # noqa: RUF001
    reading = f"👩‍👩‍👧 Ångström, e\u0301. {READING} In the end {passage} for winter."
    summary = f"😀 {SUMMARIES['short']} Señor 🌲 says {passage}!"
    assert run_steps(client, stack, [["score", summary, reading]]) == [[[passage, passage]]]


@pytest.mark.parametrize("client", LIBRARIES)
def test_a_summarys_lines_are_found_in_the_reading(stack, client):
    reading = f"The café 🐝 sells 𝒽oney to the naïve. {READING}"  # noqa: RUF001
    expected = [
        line.text for line in stack.client.summarize(reading, words=30).result.reading.lines
    ]
    assert len(expected) > 1
    assert run_steps(client, stack, [["summarize", reading, 30]]) == [[expected, expected]]


@pytest.mark.parametrize("client", CLIENTS)
def test_each_error_keeps_its_status_and_reason(stack, secure, wrong_calls, client):
    outcomes = run_steps(client, stack, [["call", *call] for call in wrong_calls.values()])
    assert outcomes == [failure(reason) for reason in wrong_calls]

    unserved = ["call", *scoring(model="longformer")]
    over = ["call", CREATE, {"summaries": [{"text": "One."}], "readingText": READING}]
    assert run_steps(client, secure, [unserved, over], key=secure.full_key, ca=secure.ca) == [
        failure("WAIT_TIMED_OUT"),
        failure("QUOTA_EXCEEDED", 10),
    ]
    assert run_steps(client, secure, [over], key="wrong", ca=secure.ca) == [failure("INVALID_KEY")]
    caused = {*wrong_calls, "WAIT_TIMED_OUT", "QUOTA_EXCEEDED", "INVALID_KEY"}
    assert set(Reason) - caused == NOT_CAUSED_HERE


@pytest.mark.parametrize("client", CLIENTS)
def test_a_job_of_10_000_comes_back_whole_and_in_order(secure, client):
    texts = [f"é😀 {'x' * (number % 700)}" if number % 999 else "" for number in range(10_000)]
    [done] = run_steps(client, secure, [["job", texts, READING]], key=secure.key, ca=secure.ca)
    assert done["state"] == "JOB_STATE_SUCCEEDED"
    assert done["results"] == [[str(n), len(text) or "EMPTY_TEXT"] for n, text in enumerate(texts)]


@pytest.mark.parametrize("client", LIBRARIES)
def test_deadlines_hold_and_an_unknown_authority_is_not_trusted(secure, tmp_path, client):
    late = {"error": ["DEADLINE_EXCEEDED", "", None]}
    step = ["job", ["sleep 0.7"], READING, 0.2]
    assert run_steps(client, secure, [step], key=secure.key, ca=secure.ca) == [late]
    trustme.CA().cert_pem.write_to_path(other := tmp_path / "other.pem")
    step = ["call", "ModelService/ListModels", {}]
    assert run_steps(client, secure, [step], key=secure.key, ca=other, timeout=0.5) == [late]


@pytest.mark.parametrize("stop", ["kill", "terminate"])
def test_waits_outlast_a_restart_and_nothing_is_submitted_twice(new_stack, stop):
    node()
    stack = new_stack("--no-worker", drain_seconds=0.5)
    steps = ["job", ["four"], READING], ["score", "a call that waits", READING]
    with ThreadPoolExecutor(2 * len(LIBRARIES)) as pool:
        runs = [[pool.submit(run_steps, c, stack, [step]) for step in steps] for c in LIBRARIES]
        eventually(lambda: len(list(stack.client.jobs())) == 2 * len(LIBRARIES))
        time.sleep(0.3)
        getattr(stack.server, stop)()
        stack.server.wait(30)
        stack.start().start_scripted_worker()
        for job, call in runs:
            assert (job.result()[0]["results"], call.result()) == ([["0", 4]], [[]])
    assert len(list(stack.client.jobs())) == 2 * len(LIBRARIES)
