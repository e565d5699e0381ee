"""TLS, and what it takes to listen beyond loopback. Nothing here leaves loopback."""

import ssl
import stat
import urllib.error
import urllib.request

import pytest
import requests
import trustme

from gistmark import Client, GistmarkError, Tls
from gistmark.tls import credentials
from tests.support.stack import gistmark


@pytest.fixture
def pem(tmp_path):
    authority, stranger = trustme.CA(), trustme.CA()
    blobs = {"ca": authority.cert_pem}
    for name, issuer in ("server", authority), ("client", authority), ("stranger", stranger):
        leaf = issuer.issue_cert("127.0.0.1")
        blobs |= {name: leaf.cert_chain_pems[0], f"{name} key": leaf.private_key_pem}
    for name, blob in blobs.items():
        blob.write_to_path(tmp_path / name)
    return lambda name: tmp_path / name


def gets_in(stack, **options):
    with Client(stack.address, timeout=1, **options) as client:
        try:
            return bool(client.list_models().models)
        except GistmarkError:
            return False


def status(url, context=None, **headers):
    try:
        with urllib.request.urlopen(urllib.request.Request(url, headers=headers), context=context):
            return 200
    except urllib.error.HTTPError as error:
        return error.code


def test_tls_on_both_ports(new_stack, pem):
    stack = new_stack("--no-worker", tls_cert=pem("server"), tls_key=pem("server key"))
    assert gets_in(stack, tls=Tls(ca=pem("ca")))
    assert not gets_in(stack, tls=True)
    assert not gets_in(stack)
    assert status(stack.metrics_url, ssl.create_default_context(cafile=pem("ca"))) == 200


def test_mutual_tls_wants_a_certificate_from_its_authority(new_stack, pem):
    files = {"tls_cert": pem("server"), "tls_key": pem("server key"), "tls_client_ca": pem("ca")}
    stack = new_stack("--no-worker", **files)
    outcomes = {
        name: gets_in(stack, tls=Tls(ca=pem("ca"), cert=pem(name), key=pem(f"{name} key")))
        for name in ("client", "stranger")
    }
    assert outcomes == {"client": True, "stranger": False}
    assert not gets_in(stack, tls=Tls(ca=pem("ca")))
    over_http = f"{stack.web_url}/gistmark.v1.ModelService/ListModels"
    assert requests.post(over_http, json={}, verify=str(pem("ca"))).status_code == 403


def test_it_does_not_listen_beyond_loopback_without_tls_and_a_key(tmp_path, pem):
    def refusal(**settings):
        own = {"data_dir": tmp_path / "data", "port": 0, "http_port": 0}
        return gistmark("serve", "--host", "0.0.0.0", status=1, **own, **settings).stderr

    assert "needs TLS" in refusal()
    assert "no API key" in refusal(behind_tls_proxy=True)
    assert "no API key" in refusal(tls_cert=pem("server"), tls_key=pem("server key"))
    assert "key that fits" in refusal(tls_cert=pem("server"), tls_key=pem("client key"))


def test_behind_a_proxy_calls_need_a_key_and_metrics_a_token(new_stack, tmp_path):
    key = gistmark("keys", "create", "school", data_dir=tmp_path / "data").stdout.strip()
    stack = new_stack("--no-worker", behind_tls_proxy=True, metrics_token="secret")
    assert gets_in(stack, api_key=key)
    assert not gets_in(stack)
    assert status(stack.metrics_url) == status(stack.metrics_url, Authorization="Bearer x") == 403
    assert status(stack.metrics_url, Authorization="Bearer secret") == 200
    assert status(stack.metrics_url.replace("metrics", "livez")) == 200


def test_a_web_page_cannot_read_the_http_port(stack):
    assert status(stack.metrics_url) == 200
    assert status(stack.metrics_url, Origin="http://example.test") == 403
    assert status(stack.metrics_url, Host="example.test") == 400


def test_clients_encrypt_unless_the_server_is_on_loopback():
    plain = ["127.0.0.1:1", "localhost:1", "[::1]:1"]
    assert [credentials(address, None) for address in plain] == [None] * 3
    assert all(credentials(address, None) for address in ("localhost.example.test:1", "10.0.0.1:1"))


@pytest.mark.parametrize("is_shared", [False, True])
def test_an_open_data_folder_is_closed_unless_others_use_it(tmp_path, is_shared):
    folder = tmp_path / "data"
    folder.mkdir()
    folder.chmod(0o755)
    if is_shared:
        (folder / "notes.txt").touch()
    gistmark("keys", "list", data_dir=folder)
    assert stat.S_IMODE(folder.stat().st_mode) == (0o755 if is_shared else 0o700)
    assert {stat.S_IMODE(path.stat().st_mode) for path in folder.glob("*.sqlite3")} == {0o600}


def test_a_wrong_url_is_refused_without_showing_its_password(tmp_path):
    error = gistmark("worker", status=1, database_url="mysql://me:hunter2@127.0.0.1/x").stderr
    assert "must start with postgresql://" in error
    assert "hunter2" not in error
