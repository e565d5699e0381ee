"""Every call, page and command, small and large. Calls use a model that costs nothing."""

import csv
import tempfile
from contextlib import closing
from pathlib import Path

from tabulate import tabulate

from gistmark import Assignment, Grade, Summary
from tests.benchmarks.workload import timed
from tests.support.deployment import Deployment
from tests.support.examples import READING, generated_summaries
from tests.support.pages import Tool, register
from tests.support.simulated_lms import Moodle
from tests.support.stack import gistmark
from tests.support.visitors import Visitor

SIZES = 1, 30, 100_000


def run(workload):
    for stack in "default", "postgresql-redis":
        with tempfile.TemporaryDirectory() as folder, Deployment(Path(folder), stack) as deployment:
            deployment.add_worker()
            deployment.add_server().wait_until_serving()
            client = deployment.client()
            _table(f"Milliseconds, {stack}", {size: dict(_calls(client, size)) for size in SIZES})
    with tempfile.TemporaryDirectory() as folder, Tool(Path(folder)) as tool:
        tool.wait_until_serving()
        _table("Milliseconds, pages", {size: _pages(tool, size) for size in (1, 30, 300)})
    with tempfile.TemporaryDirectory() as folder:
        found = {size: dict(_commands(Path(folder), workload, size)) for size in SIZES[:2]}
        _table("Milliseconds, from cold", found)


def _table(title, by_size):
    rows = [[name, *(each.get(name) for each in by_size.values())] for name in by_size[30]]
    print(tabulate(rows, [title, *(f"{size:,} items" for size in by_size)], floatfmt=",.0f"), "\n")


def _calls(client, size):
    found = []

    def call(method, *arguments, whole=lambda result: result):
        seconds, result = timed(lambda: whole(getattr(client, method)(*arguments)))
        found.append((method, 1_000 * seconds))
        return result

    reading = call("create_reading", f"{size}. {(READING * 300)[: max(2_000, 4 * size - 10)]}")
    assignment = call("create_assignment", Assignment(reading=reading.name))
    summaries = [
        Summary(text=f"{n} {READING[: 100 + n * 37 % 500]}", learner_id=f"{size}-{n % 5_000}")
        for n in range(size)
    ]
    job = call("submit", summaries, assignment).name
    call("wait", job)
    call("score", READING[:300], assignment)
    call("results", job, whole=list)
    call("suggest_summaries", job)
    if size >= 10:
        call("calibrate", assignment.name, [Grade(job=job, index=n, content=n) for n in range(10)])
    call("update_assignment", Assignment(name=assignment.name, question="Why?"))
    for method in "jobs", "assignments":
        call(method, whole=list)
    call("list_models")
    call("delete_learner", f"{size}-{min(size, 2)}")
    for methods, name in (
        (("get_job", "cancel_job", "delete_job"), job),
        (("get_assignment", "delete_assignment"), assignment.name),
        (("get_reading", "delete_reading"), reading.name),
    ):
        for method in methods:
            call(method, name)
    return found


def _pages(tool, size):
    found = {}

    def visit(name, action, *arguments):
        seconds, visitor = timed(action, *arguments)
        assert visitor.reply.ok, visitor.text
        found[name] = 1_000 * seconds
        return visitor

    with closing(Moodle(tool.url)) as lms:
        register(tool, lms)
        teacher = visit("Set-up, in two steps", Visitor(lms, "teacher").launch().set_up)
        for number, text in enumerate(generated_summaries(size, seed=size)):
            student = visit("A student's launch", Visitor(lms, f"student-{number}").launch)
            visit("Submitting, to feedback", student.submit, text[:600])
        visit("Outline", teacher.open, "/outline")
        visit("Class as CSV", lambda: teacher.rows() and teacher)
        visit("Class", teacher.open)
        visit("A student's work", teacher.follow, teacher.page.select_one(".students a").text)
    return found


def _commands(folder, workload, size):
    pairs, out = workload.take(size), folder / "out"
    (reading := folder / "reading.txt").write_text(pairs[0][1], encoding="utf-8")
    for name, texts in ("class", [text for text, _ in pairs]), ("survey", workload.reviews[:size]):
        with (folder / f"{name}.csv").open("w", encoding="utf-8", newline="") as table:
            csv.writer(table).writerows([["text"], *([text] for text in texts)])
    commands = {
        "--help": [],
        "keys": ["create", "school", "--data-dir", folder / "data"],
        "score": [folder / "class.csv", "--source", reading, "--out", out],
        "reviews": [folder / "survey.csv", "--out", out],
        "summarize": [*[reading] * size, "--out", out],
    }
    for name, arguments in commands.items():
        yield f"gistmark {name}", 1_000 * timed(gistmark, name, *arguments)[0]
