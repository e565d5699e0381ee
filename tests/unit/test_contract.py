import re
import subprocess
import sys

from gistmark import AsyncClient, Client, Reason
from gistmark_jobs.settings import Settings
from gistmark_server.cli.connect import Credentials
from gistmark_server.statuses import STATUS_CODES
from tests.support.examples import ROOT
from tests.support.stack import program


def test_buf_finds_nothing():
    for command in (["lint"], ["format", "--diff", "--exit-code"]):
        assert subprocess.run([program("buf"), *command], cwd=ROOT).returncode == 0


def test_generated_code_is_current(tmp_path):
    make = ["make", "--old-file=.venv/.installed", "protos", f"PROTOS_OUT={tmp_path}"]
    subprocess.run([*make, f"REFERENCE_OUT={tmp_path}/reference.md"], cwd=ROOT, check=True)
    assert (tmp_path / "reference.md").read_text() == (ROOT / "docs/reference.md").read_text()

    def generated(root):
        return {path.name: path.read_text() for path in root.glob("gistmark/v1/*_pb2*")}

    assert generated(tmp_path), "nothing was generated"
    assert generated(ROOT / "clients/python") == generated(tmp_path), "run `make protos`"


def test_every_reason_is_documented_with_its_status():
    manual = (ROOT / "docs/api.md").read_text()
    documented = dict(re.findall(r"^\| `([A-Z_]+)` \| `([A-Z_]+)` \|", manual, re.MULTILINE))
    assert documented == {reason.value: STATUS_CODES[reason].name for reason in Reason}


def test_every_setting_is_documented():
    documented = re.findall(r"^\| `GISTMARK_(\w+)`", (ROOT / "docs/settings.md").read_text(), re.M)
    assert {name.lower() for name in documented} == {
        *Settings.model_fields,
        *Credentials.model_fields,
    }


def test_both_clients_have_the_same_methods():
    def methods(client):
        return {name for name in vars(client) if not name.startswith("_")}

    assert methods(AsyncClient) == methods(Client)


def test_serving_imports_no_model_runtime():
    script = (
        "import sys, gistmark_server.cli.main, gistmark_server.cli.serve;"
        "print(sorted({'numpy', 'openvino', 'torch'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"
