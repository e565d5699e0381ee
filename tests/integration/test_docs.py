import re
import subprocess
import sys

import pytest

from tests.support.clients import DRIVERS, TYPESCRIPT, node, php
from tests.support.examples import ROOT
from tests.support.stack import program

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
# Of the shell examples, these are the calls. The others start or configure something.
_BLOCK = r"```(python|ts|php|ruby|sh(?=\n(?:grp)?curl))\n(.*?)```"
EXAMPLES = [
    pytest.param(language, code, id=f"{page.name}-{language}")
    for page in PAGES
    for language, code in re.findall(_BLOCK, page.read_text(), re.DOTALL)
]


def command_for(language, code, folder):
    match language:
        case "python":
            return [sys.executable, "-c", code]
        case "sh":
            name = code.split()[0]
            return ["sh", "-ec", code.replace(name, program(name), 1)]
        case "php":
            (folder / "vendor").mkdir()
            (folder / "vendor/autoload.php").symlink_to(DRIVERS / "autoload.php")
            (folder / "example.php").write_text(code)
            return [*php(), "example.php"]
        case "ruby":
            program("grpc_ruby_plugin")
            subprocess.run([program("buf"), "generate", "--output", folder], cwd=ROOT, check=True)
            return [program("ruby"), "-I", "generated/ruby", "-e", code]
        case "ts":
            runtime, installed = node(), TYPESCRIPT / "node_modules"
            (folder / "node_modules").mkdir()
            (folder / "node_modules/gistmark").symlink_to(TYPESCRIPT)
            (folder / "example.mts").write_text(code)
            options = "--strict", "--skipLibCheck", "--module", "nodenext", "example.mts"
            subprocess.run([installed / ".bin/tsc", *options], cwd=folder, check=True)
            return [runtime, "example.mjs"]


@pytest.mark.parametrize(("language", "code"), EXAMPLES)
def test_examples_run(stack, tmp_path, language, code):
    code = code.replace("127.0.0.1:50051", stack.address)
    command = command_for(language, code.replace("http://127.0.0.1:9464", stack.web_url), tmp_path)
    assert re.search(r"\d\.\d", subprocess.check_output(command, cwd=tmp_path, text=True))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https:|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
