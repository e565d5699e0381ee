"""Runs the conformance suite's steps with the Python client. `async` picks `AsyncClient`."""

import asyncio
import inspect
import json
import sys
import time

from google.protobuf import descriptor_pool, json_format, message_factory

from gistmark import AsyncClient, Client, GistmarkError, JobState, Summary, Tls


async def value(result):
    if inspect.isasyncgen(result):
        return [item async for item in result]
    return await result if inspect.isawaitable(result) else result


def cut(text, span):
    return text[span.start : span.end]


async def call(client, method, request):
    service, name = method.split("/")
    described = descriptor_pool.Default().FindMethodByName(f"gistmark.v1.{service}.{name}")
    message = json_format.ParseDict(
        request, message_factory.GetMessageClass(described.input_type)()
    )
    stub = next(s for s in vars(client).values() if type(s).__name__ == f"{service}Stub")
    await value(client._call(getattr(stub, name), message))
    return {}


async def score(client, text, reading):
    feedback = (await value(client.score(text, reading))).result.scores.feedback
    passages = feedback.copied_passages
    return [[cut(feedback.text, p.in_summary), cut(reading, p.in_reading)] for p in passages]


async def summarize(client, text, words):
    job = await value(client.submit_readings([text], words=words))
    await value(client.wait(job.name))
    [in_job] = await value(client.results(job.name))
    alone = (await value(client.summarize(text, words=words))).result
    return [
        [cut(r.text, r.sentences[line.sentence].span) for line in r.lines]
        for r in (in_job.reading, alone.reading)
    ]


async def job(client, texts, reading, seconds=None):
    started = time.perf_counter()
    summaries = [Summary(text=text, item_id=str(n)) for n, text in enumerate(texts)]
    name = (await value(client.submit(summaries, reading))).name
    ended = await value(client.wait(name, timeout=seconds))
    results = await value(client.results(name))
    return {
        "state": JobState.Name(ended.state),
        "results": [[r.item_id, r.failure.reason or r.scores.content] for r in results],
        "seconds": time.perf_counter() - started,
    }


async def main(plan):
    kind = AsyncClient if "async" in sys.argv else Client
    tls = Tls(ca=plan["ca"]) if plan["ca"] else None
    client = kind(plan["address"], api_key=plan["key"], tls=tls, timeout=plan["timeout"])
    outcomes = []
    for name, *arguments in plan["steps"]:
        try:
            outcomes.append(await globals()[name](client, *arguments))
        except GistmarkError as error:
            outcomes.append({"error": [error.code.name, error.reason, error.retry_seconds]})
    await value(client.close())
    print(json.dumps(outcomes))


asyncio.run(main(json.load(sys.stdin)))
