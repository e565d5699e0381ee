"""The wheel, outside the checkout."""

import io
import os
import subprocess
import sys
import sysconfig
import tomllib
import venv

import pytest
import requests

from tests.support import stack as stacks
from tests.support.examples import CLASS_FILE, READING_FILE, REVIEWS_FILE, ROOT, rows_of


def pip(*arguments):
    subprocess.run([sys.executable, "-m", "pip", "--quiet", *map(str, arguments)], check=True)


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    pip("wheel", "--no-deps", "--wheel-dir", folder, ROOT)
    return next(folder.glob("*.whl"))


@pytest.fixture
def python(wheel, tmp_path, monkeypatch):
    """An empty environment but for the wheel, whose `gistmark` the tests then run."""
    venv.create(tmp_path / "env")
    python = tmp_path / "env/bin/python"
    pip("--python", python, "install", "--no-deps", "--no-compile", wheel)
    monkeypatch.setattr(stacks, "GISTMARK", python.with_name("gistmark"))
    monkeypatch.chdir(tmp_path)
    return python


def test_the_wheel_has_the_models_and_they_work_offline_once_fetched(python, monkeypatch):
    # A path is lent without its own .pth files, so the checkout stays out of reach.
    [packages] = python.parents[1].glob("lib/*/site-packages")
    (packages / "lent.pth").write_text(sysconfig.get_path("purelib"))
    stacks.gistmark("fetch", "--no-languages")
    monkeypatch.setitem(os.environ, "HF_HUB_OFFLINE", "1")
    stacks.gistmark("score", CLASS_FILE, "--source", READING_FILE, "--out", "scores.csv")
    assert rows_of(python.parents[2] / "scores.csv")[0]["status"] == "scored"
    assert "difficulty" in stacks.gistmark("reviews", REVIEWS_FILE).stdout
    assert "scout" in stacks.gistmark("summarize", READING_FILE, "--abstractive").stdout


def test_a_server_runs_without_torch(python, new_stack):
    needs = ROOT / "deploy/server-requirements.txt"
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert set(needs.read_text().splitlines()[1:]) < set(project["dependencies"])
    pip("--python", python, "install", "--no-compile", "--no-warn-conflicts", "-r", needs)
    assert subprocess.run([python, "-c", "import torch"], capture_output=True).returncode
    stack = new_stack("--no-worker")
    stack.start_scripted_worker()
    assert stack.client.score("four", "A reading.").result.scores.content == 4
    upload = {"file": ("reading.html", io.BytesIO(b"<p>Bees <b>dance</b>.</p>"))}
    own = {"Origin": stack.web_url}
    page = requests.post(stack.web_url, {"text": "four"}, files=upload, headers=own, timeout=30)
    assert "Bees dance." in page.text
