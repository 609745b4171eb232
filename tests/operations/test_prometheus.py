"""The alert rules and the dashboard in etc/, under a real Prometheus."""

import contextlib
import json
import math
import re
import shutil
import subprocess

import httpx
import pytest
import yaml

from tests.deployment.programs import ROOT
from tests.operations.fleet import ZONE, build_fleet
from tests.operations.scraping import put_scope
from tests.stress.node import Node, migrate
from tests.stress.outages import drop_connections
from tests.support.client import uuid_of
from tests.support.databases import PostgreSQL
from tests.support.processes import free_port, running_server, wait_until
from tests.support.service import write_config

RULES = ROOT / "etc/prometheus/placement-alerts.yml"
DASHBOARD = json.loads((ROOT / "etc/grafana/placement.json").read_text())
pytestmark = pytest.mark.skipif(not shutil.which("promtool"), reason="Prometheus is not installed")

_SEARCHES = 'placement_requests_total{method="GET", route="/allocation_candidates", status="200"}'
_CLAIM_TIMES = 'placement_request_seconds_bucket{method="PUT", route="/allocations/{consumer_uuid}", le="%s"}'


def _room(prefix, labels=""):
    labels = f'{{resource_class="DISK_GB"{labels}}}'
    return {
        f"placement_{prefix}_capacity{labels}": ("100+0", "100+0"),
        f"placement_{prefix}_free{labels}": ("11+0", "9+0"),
    }


# For each alert, its series just short of the threshold and just past it, as a start and a step for each minute.
SERIES = {
    "PlacementDown": {'up{job="placement"}': ("1+0", "0+0")},
    "PlacementDatabaseDown": {"placement_database_up": ("1+0", "0+0")},
    "PlacementServerErrors": {_SEARCHES: ("0+1000", "0+1000"), _SEARCHES.replace("200", "503"): ("0+9", "0+11")},
    "PlacementSlow": {
        _CLAIM_TIMES % "1.0": ("0+96", "0+94"),
        _CLAIM_TIMES % "5.0": ("0+100", "0+100"),
        _CLAIM_TIMES % "+Inf": ("0+100", "0+100"),
    },
    "PlacementEmptySearches": {_SEARCHES: ("0+100", "0+100"), "placement_empty_searches_total": ("0+24", "0+26")},
    "PlacementFleetFull": _room("resource"),
    "PlacementAggregateFull": _room("aggregate", ', aggregate="a"'),
    "PlacementPoolFull": _room("pool", ', pool="p"'),
    "PlacementOvercommitted": {"placement_resource_overcommitted_providers": ("0+0", "1+0")},
}


def rules():
    return [rule for group in yaml.safe_load(RULES.read_text())["groups"] for rule in group["rules"]]


def promtool(*arguments):
    result = subprocess.run(["promtool", *arguments], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


def test_each_alert_fires_past_its_threshold_and_not_before(tmp_path):
    promtool("check", "rules", RULES)
    page, cases = (ROOT / "docs/monitoring.rst").read_text(), []
    for name in (rule["alert"] for rule in rules()):
        assert f"``{name}``" in page
        for fires in (False, True):
            firing = 'count by (alertname) (ALERTS{alertstate="firing"})'
            expected = [{"labels": f'{{alertname="{name}"}}', "value": 1}] if fires else []
            series = [{"series": key, "values": f"{values[fires]}x70"} for key, values in SERIES[name].items()]
            check = {"expr": firing, "eval_time": "65m", "exp_samples": expected}
            cases.append({"name": name, "interval": "1m", "input_series": series, "promql_expr_test": [check]})
    (tmp_path / "cases.yml").write_text(yaml.safe_dump({"rule_files": [str(RULES)], "tests": cases}))
    promtool("test", "rules", tmp_path / "cases.yml")


@contextlib.contextmanager
def prometheus(folder, target):
    """Set up as the manual says, but hurried. It yields a function that gives a query's values."""
    block = re.search(r"^ +rule_files:\n(.+\n)+", (ROOT / "docs/monitoring.rst").read_text(), re.M)[0]
    config = yaml.safe_load(block) | {"global": {"scrape_interval": "500ms", "evaluation_interval": "500ms"}}
    config["scrape_configs"][0]["static_configs"] = [{"targets": [target]}]
    (folder / "prometheus.yml").write_text(yaml.safe_dump(config))
    (folder / RULES.name).write_text(re.sub(r"for: \w+", "for: 500ms", RULES.read_text()))
    port = free_port()
    address = f"127.0.0.1:{port}"

    def values(query):
        with contextlib.suppress(httpx.TransportError):
            response = httpx.get(f"http://{address}/api/v1/query", params={"query": query}, trust_env=False)
            if response.status_code != 503:  # it is starting
                assert response.is_success, response.text
                found = [float(series["value"][1]) for series in response.json()["data"]["result"]]
                return [value for value in found if math.isfinite(value)]
        return []

    options = ["--config.file=prometheus.yml", "--storage.tsdb.path=data", f"--web.listen-address={address}"]
    with running_server(["prometheus", *options, "--log.level=warn"], port, folder / "prometheus.log"):
        yield values


def test_prometheus_fills_the_dashboard_and_alerts_when_the_database_stops(tmp_path):
    queries = [target["expr"] for panel in DASHBOARD["panels"] for target in panel["targets"]]
    queries = [query.replace("$job", "placement").replace("$__rate_interval", "1m") for query in queries]
    # And the series that each rule selects: a misspelt name or route would keep an alert silent for ever.
    selector = r'(?:up|placement_\w+)(?:\{(?:[^"}]|"[^"]*")*\})?'
    queries += [found for rule in rules() for found in re.findall(selector, rule["expr"]) if "5.." not in found]
    alert = 'ALERTS{alertname="PlacementDatabaseDown", alertstate="firing"}'
    with contextlib.ExitStack() as stack:
        server = stack.enter_context(PostgreSQL())
        node = stack.enter_context(contextlib.closing(Node(migrate(server.create_database()), workers=1)))
        write_config(node.folder, node.database_url, {"metrics": {"scope": "zones"}}, {"placement:metrics": "@"})
        values = stack.enter_context(prometheus(tmp_path, f"127.0.0.1:{node.port}"))
        node.start()
        client = build_fleet(node.client)
        put_scope(client, "zones", [ZONE])
        drop_connections(server)  # for a retry
        assert client.candidates("resources=VCPU:1") and not client.candidates("resources=VCPU:99")
        assert client.try_claim(uuid_of("big"), {uuid_of("flat"): {"VCPU": 99}}).status_code == 409
        for query in queries:
            wait_until(lambda query=query: values(query), f"there is data for {query}", 60)
        assert values('placement_resource_free{resource_class="VCPU"}') == [12]
        assert values(alert) == []
        server.stop()
        wait_until(lambda: values(alert), "the alert fires", 60)
        server.start()
        wait_until(lambda: not values(alert), "the alert ends", 60)
