import re
import signal
import subprocess

import psutil
import pytest

from tests.support.examples import (
    CLASS_FILE,
    READING,
    READING_FILE,
    SUMMARIES,
    generated_summaries,
    rows_of,
)
from tests.support.stack import GISTMARK, environment, eventually, gistmark, is_running

SCORE = ("score", CLASS_FILE, "--source", READING_FILE)


def test_score_starts_its_own_stack_and_prints_a_table(scorer):
    printed = gistmark(*SCORE)
    [expected] = scorer.score([(SUMMARIES["thorough"], READING)])
    shown = re.search(r"thorough +(\S+) [a-z]+ +(\S+) [a-z]+ +\d of \d", printed.stdout).groups()
    assert [*map(float, shown)] == pytest.approx([expected.content, expected.wording], abs=0.011)
    assert re.search(r"blank +Not scored", printed.stdout)
    assert "Scored 6 of 7" in printed.stderr


def test_score_writes_every_row_with_its_columns(stack, scorer, tmp_path):
    file, out = tmp_path / "class.csv", tmp_path / "out.csv"
    file.write_text("Week 3\nID;status;Work\n007;late;=Bees dance\n008;;\n", encoding="utf-16")
    options = ("--text-column", "work", "--server", stack.address, "--out", out)
    gistmark("score", file, "--source", READING_FILE, *options)
    first, second = rows_of(out)
    [expected] = scorer.score([("=Bees dance", READING)])
    assert list(first.items())[:4] == [
        ("ID", "007"),
        ("input_status", "late"),
        ("Work", "'=Bees dance"),
        ("status", "scored"),
    ]
    assert float(first["content_score"]) == pytest.approx(expected.content, abs=0.005)
    assert first["model_revision"] == scorer.revision
    assert (second["status"], second["wording_score"]) == ("empty_text", "")


def test_a_students_text_cannot_style_the_terminal(stack, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    file = tmp_path / "class.csv"
    file.write_text("name,text\n[/b]\x1b[2J :smile: é,Bees dance.\n", encoding="utf-8")
    printed = gistmark("score", file, "--source", READING_FILE, "--server", stack.address)
    assert "[/b][2J :smile: ?" in printed.stdout


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--model", "nonesuch"], "neither a folder nor one of the models: course, default"),
        (["--model", CLASS_FILE.parent], "did not load"),
        (["--out", CLASS_FILE], "would overwrite an input"),
        (["--out", CLASS_FILE.parent / "missing" / "out.csv"], "a folder that exists"),
        (["--source", "missing.txt"], "Cannot read missing.txt"),
        (["--source", "/dev/null"], "READING_MISSING"),
        (["--timeout", "0"], "ran past --timeout"),
    ],
)
def test_score_names_what_is_wrong(options, cause):
    assert cause in gistmark(*SCORE, *options, status=1).stderr


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_command_leaves_no_process_and_no_text(tmp_path, stop):
    file, scratch = tmp_path / "class.csv", tmp_path / "scratch"
    scratch.mkdir()
    file.write_text("\n".join(["text", *generated_summaries(5_000)]))
    command = psutil.Popen(
        [GISTMARK, "score", file, "--source", READING_FILE],
        env=environment() | {"TMPDIR": str(scratch)},
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    eventually(lambda: len(command.children(recursive=True)) >= 2)
    workers = command.children(recursive=True)
    command.send_signal(stop)
    assert "Traceback" not in command.communicate(timeout=30)[1]
    assert command.returncode != 0
    eventually(lambda: not any(map(is_running, workers)), 2)
    assert list(scratch.glob("gistmark-*")) == []


def test_a_folder_with_a_models_name_is_not_passed_over(tmp_path, monkeypatch):
    (tmp_path / "longformer" / "content").mkdir(parents=True)
    monkeypatch.chdir(tmp_path)
    assert "Say ./longformer" in gistmark(*SCORE, "--model", "longformer", status=1).stderr
