"""The files in deploy/, on a real Prometheus."""

import json
import math
import re
import shutil
import subprocess
import urllib.parse
import urllib.request
from contextlib import suppress

import trustme
import yaml

from gistmark import Client, GistmarkError, Tls
from tests.support.backends import Prometheus
from tests.support.examples import READING, ROOT, SUMMARIES
from tests.support.stack import eventually, program

DEPLOY = ROOT / "deploy"
RULES = yaml.safe_load((DEPLOY / "alerts.yml").read_text())["groups"][0]["rules"]


def test_each_alert_fires_and_stays_quiet_as_its_tests_say_and_has_a_runbook_entry():
    subprocess.run([program("promtool"), "test", "rules", DEPLOY / "alerts_test.yml"], check=True)
    alerts = {rule["alert"] for rule in RULES}
    for path in DEPLOY / "alerts_test.yml", ROOT / "docs/runbook.md":
        assert set(re.findall(r"Gistmark[A-Z]\w+", path.read_text())) == alerts


def test_every_dashboard_query_and_alerted_metric_has_data(new_stack, tmp_path):
    secrets, authority = tmp_path / "secrets", trustme.CA()
    secrets.mkdir()
    authority.cert_pem.write_to_path(secrets / "ca.pem")
    own = secrets / "server.pem"
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(own)
    (secrets / "metrics-token").write_text("secret")
    stack = new_stack(tls_cert=own, tls_key=own, metrics_token="secret")
    config = (DEPLOY / "prometheus.yml").read_text().replace("15s", "500ms")
    target = urllib.parse.urlsplit(stack.metrics_url).netloc
    (tmp_path / "prometheus.yml").write_text(config.replace("server:9464", target))
    shutil.copy(DEPLOY / "alerts.yml", tmp_path)

    panels = json.loads((DEPLOY / "grafana/dashboard.json").read_text())["panels"]
    queries = {t["expr"].replace("$__rate_interval", "1m") for p in panels for t in p["targets"]}
    queries |= {m for r in RULES for m in re.findall(r"gistmark_\w+(?:\{.*?\})?", r["expr"])}
    with (
        Prometheus(tmp_path / "prometheus.yml") as prometheus,
        Client(stack.address, tls=Tls(ca=secrets / "ca.pem"), timeout=240) as client,
    ):

        def has_data(query):
            path = "/api/v1/query?" + urllib.parse.urlencode({"query": query})
            with urllib.request.urlopen(f"http://127.0.0.1:{prometheus.port}{path}") as response:
                series = json.load(response)["data"]["result"]
            return any(not math.isnan(float(one["value"][1])) for one in series)

        def all_have_data():
            client.score(SUMMARIES["short"], READING)
            with suppress(GistmarkError):
                client.score("", READING)
            queries.difference_update([query for query in queries if has_data(query)])
            return not queries

        client.score(SUMMARIES["short"], READING)
        with suppress(AssertionError):
            eventually(all_have_data, 40)
        assert queries == set()
        for name in "tokens_total", "models_loaded", "worker_memory_bytes":
            assert has_data(f"gistmark_{name} > 0")
