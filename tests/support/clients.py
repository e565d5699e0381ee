"""Every client behind one interface: a list of steps in, and a list of outcomes out.

A step is `call`, `score`, `summarize` or `job` with its arguments. The libraries run them in a
driver of their own language. For grpcurl and curl, most are written out here.
"""

import functools
import json
import subprocess
import sys
import time

import grpc
from filelock import FileLock
from pydantic.alias_generators import to_camel

from tests.support.examples import ROOT
from tests.support.stack import program

DRIVERS = ROOT / "tests/conformance/drivers"
TYPESCRIPT = ROOT / "clients/typescript"
LIBRARIES = "python", "python-async", "typescript", "php"
CLIENTS = *LIBRARIES, "grpcurl", "curl"


@functools.cache
def node():
    """Return the program, once the package is built."""
    npm, built = program("npm"), TYPESCRIPT / "dist/index.js"
    sources = TYPESCRIPT / "package-lock.json", *TYPESCRIPT.glob("src/**/*.ts")
    with FileLock(TYPESCRIPT / "build/lock"):
        if not built.exists() or any(s.stat().st_mtime > built.stat().st_mtime for s in sources):
            subprocess.run([npm, "ci", "--no-audit", "--silent"], cwd=TYPESCRIPT, check=True)
    return program("node")


def php():
    """`-n` leaves out every extension that is not built in."""
    return [program("php"), "-n", "-d", "error_reporting=-1", "-d", "display_errors=stderr"]


def run_steps(client, stack, steps, *, key=None, ca=None, timeout=60):
    plan = {"address": stack.address, "url": stack.web_url, "key": key, "ca": ca and str(ca)}
    plan |= {"timeout": timeout, "steps": steps}
    if client not in LIBRARIES:
        return [_Tool(client, plan).run(*step) for step in steps]
    command = {
        "python": lambda: [sys.executable, DRIVERS / "driver.py"],
        "python-async": lambda: [sys.executable, DRIVERS / "driver.py", "async"],
        "typescript": lambda: [node(), DRIVERS / "driver.mjs"],
        "php": lambda: [*php(), DRIVERS / "driver.php"],
    }[client]()
    done = subprocess.run(command, input=json.dumps(plan), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert client.startswith("python") or not done.stderr, done.stderr
    return json.loads(done.stdout)


class _Refused(Exception):
    pass


class _Tool:
    def __init__(self, name, plan):
        self._send, self._plan = getattr(self, f"_{name}"), plan

    def run(self, step, *arguments):
        try:
            return getattr(self, step)(*arguments)
        except _Refused as refused:
            status, info = refused.args
            seconds = info.get("metadata", {}).get("retry_seconds")
            return {"error": [status, info.get("reason", ""), seconds and float(seconds)]}

    def call(self, method, request):
        self._send(method, request)
        return {}

    def score(self, text, reading):
        request = {"summary": {"text": text}, "readingText": reading}
        feedback = self._send("ScoringService/ScoreSummary", request)["result"]["scores"][
            "feedback"
        ]
        texts = {"inSummary": feedback["text"], "inReading": reading}
        return [
            [whole[p[side]["start"] : p[side]["end"]] for side, whole in texts.items()]
            for p in feedback["copiedPassages"]
        ]

    def job(self, texts, reading):
        started = time.perf_counter()
        summaries = [{"text": text, "itemId": str(n)} for n, text in enumerate(texts)]
        request = {"summaries": summaries, "readingText": reading}
        job = self._send("ScoringService/CreateScoringJob", request)
        while not job.get("endTime"):
            time.sleep(0.2)
            job = self._send("JobService/GetJob", {"name": job["name"]})
        results, request = [], {"parent": job["name"], "pageSize": 1_000}
        while request.get("pageToken") != "":
            page = self._send("JobService/ListResults", request)
            request["pageToken"] = page["nextPageToken"]
            results += [
                [r["itemId"], r["failure"]["reason"] if "failure" in r else r["scores"]["content"]]
                for r in page["results"]
            ]
        return {"state": job["state"], "results": results, "seconds": time.perf_counter() - started}

    def _run(self, command, request):
        if self._plan["key"]:
            command[1:1] = "-H", f"authorization: Bearer {self._plan['key']}"
        return subprocess.run(command, input=json.dumps(request), capture_output=True, text=True)

    def _curl(self, method, request):
        trust = ["--cacert", self._plan["ca"]] if self._plan["ca"] else []
        command = [program("curl"), "--silent", "--fail-with-body", *trust, "--json", "@-"]
        done = self._run([*command, f"{self._plan['url']}/gistmark.v1.{method}"], request)
        reply = json.loads(done.stdout)
        if done.returncode:
            raise _Refused(reply["code"].upper(), reply["details"][0]["debug"])
        return reply

    def _grpcurl(self, method, request):
        trust = ["-cacert", self._plan["ca"]] if self._plan["ca"] else ["-plaintext"]
        command = [program("grpcurl"), *trust, "-emit-defaults", "-format-error", "-d", "@"]
        done = self._run([*command, self._plan["address"], f"gistmark.v1.{method}"], request)
        if done.returncode:
            status = json.loads(done.stderr or done.stdout)
            name = next(code.name for code in grpc.StatusCode if code.value[0] == status["code"])
            raise _Refused(name, status["details"][0])
        return json.loads(done.stdout, object_hook=lambda o: {to_camel(k): o[k] for k in o})
