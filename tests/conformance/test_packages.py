"""What an integrator installs or generates."""

import subprocess
import sys

from tests.support.clients import TYPESCRIPT, node
from tests.support.examples import READING, ROOT, SUMMARIES
from tests.support.stack import environment, program


def test_the_python_client_installs_and_works_alone(stack, tmp_path):
    install = [sys.executable, "-m", "pip", "install", "--quiet", "--target", tmp_path]
    subprocess.run([*install, ROOT / "clients/python"], check=True)
    assert (tmp_path / "gistmark/py.typed").exists()
    assert not {"torch", "gistmark_server"} & {path.name for path in tmp_path.iterdir()}
    call = f"Client({stack.address!r}).score({SUMMARIES['short']!r}, {READING!r}).job"
    alone = [sys.executable, "-S", "-c", f"from gistmark import Client; print({call})"]
    bare = environment() | {"PYTHONPATH": str(tmp_path)}
    assert subprocess.check_output(alone, env=bare, cwd=tmp_path, text=True).startswith("jobs/")


def test_the_composer_package_is_valid():
    check = [program("composer"), "validate", "--strict", "--no-interaction"]
    assert subprocess.run(check, cwd=ROOT / "clients/php").returncode == 0


def test_generated_typescript_is_current(tmp_path):
    node()
    program("buf")
    generate = [program("npm"), "run", "generate", "--", "--output", tmp_path]
    subprocess.run(generate, cwd=TYPESCRIPT, check=True)

    def generated(root):
        return {path.name: path.read_text() for path in root.glob("src/gen/**/*.ts")}

    assert generated(tmp_path), "nothing was generated"
    assert generated(TYPESCRIPT) == generated(tmp_path), "run `make typescript-protos`"
