"""What is particular to the services over HTTP. The conformance suite has the rest."""

import json
import struct

import requests

from gistmark.v1.jobs_pb2 import Job
from tests.support.examples import READING


def post(stack, method, **options):
    return requests.post(f"{stack.web_url}/gistmark.v1.{method}", **options)


def test_calls_are_counted_with_those_over_grpc(stack):
    def counts():
        by_code = [stack.metric("requests_total", method="GetJob", code=c) for c in codes]
        return [*by_code, stack.metric("refusals_total", reason="foreign_origin")]

    codes = "NOT_FOUND", "PERMISSION_DENIED", "INVALID_ARGUMENT"
    before = counts()
    assert post(stack, "JobService/GetJob", json={"name": "jobs/1"}).status_code == 404
    assert post(stack, "JobService/GetJob", json={}, headers={"Origin": "null"}).status_code == 403
    assert '"nme"' in post(stack, "JobService/GetJob", json={"nme": "jobs/1"}).json()["message"]
    assert counts() == [count + 1 for count in before]


def test_a_form_or_an_oversized_body_is_refused(stack):
    assert post(stack, "JobService/ListJobs", data={"pageSize": 1}).status_code == 415
    reply = post(
        stack, "ReadingService/CreateReading", json={"reading": {"text": "a" * (17 << 20)}}
    )
    assert reply.json()["code"] == "resource_exhausted"


def test_a_watch_streams_in_binary_too(stack):
    name = stack.client.submit(["Scouts dance for a good site."], READING).name
    request = Job(name=name).SerializeToString()  # Its first field is the request's too.
    body = post(
        stack,
        "JobService/WatchJob",
        data=struct.pack(">BI", 0, len(request)) + request,
        headers={"Content-Type": "application/connect+proto"},
    ).content
    frames = []
    while body:
        length = struct.unpack(">BI", body[:5])[1]
        frames.append(body[5 : 5 + length])
        body = body[5 + length :]
    assert Job.FromString(frames[-2]) == stack.client.wait(name)
    assert "error" not in json.loads(frames[-1])
