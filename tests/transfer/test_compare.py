"""placement-manage compare, between the real OpenStack Placement and an import of its database."""

import gzip
import json
import threading
from contextlib import contextmanager
from pathlib import Path
from wsgiref.simple_server import make_server

import pytest

from placement.api.filters import REQUEST_PARAMETERS, parse_request
from placement.api.parameters import Arguments
from placement.api.versions import VERSIONS
from placement.cmd import cloud
from placement.cmd.compare.access_log import reads_in
from placement.cmd.compare.deliberate import REASONS
from placement.cmd.compare.exchange import Answer, Exchange, Read
from placement.cmd.compare.fleet import Fleet
from placement.cmd.compare.judging import judge
from placement.objects.errors import BadInput
from tests.deployment.conftest import command, dead_port  # noqa: F401
from tests.deployment.programs import assert_refused
from tests.support.client import SHARES, uuid_of
from tests.support.service import Service
from tests.support.upstream import upstream_venv
from tests.transfer.legacy import import_into

ZONE, HOST = uuid_of("zone"), uuid_of("host 0")
SEARCH = "/allocation_candidates?"
DELIBERATE = {
    "/": "The newest version",
    SEARCH + "resources=VCPU:1&limit=1": "Order and number",
    SEARCH + "resources=VCPU:1&resources1=VCPU:1": "A class in two groups",
    SEARCH + "resources=DISK_GB:1&resources1=VCPU:1": "Pools",
    SEARCH + "resources=MEMORY_MB:1": "Capacity",
    f"/resource_providers/{HOST.upper()}": "Spellings of a UUID",
    "/resource_providers?name=HOST%200": "Name filters",
}


@pytest.fixture(scope="module")
def upstream(tmp_path_factory):
    url = f"sqlite:///{tmp_path_factory.mktemp('upstream')}/placement.db"
    with Service(url, {"placement_database": {"sqlite_synchronous": False}}, venv=upstream_venv()) as service:
        client = service.client
        for number in range(4):
            host = client.provider(f"host {number}", {"VCPU": 8 + number}, aggregates=[ZONE])
            client.provider(f"cell {number}", {"VCPU": 4}, parent=host)
        client.provider("odd ratio", {"MEMORY_MB": {"total": 100, "allocation_ratio": 1.15}})
        pool = client.pool("pool", {"DISK_GB": 100}, [ZONE])
        client.claim(uuid_of("vm"), {HOST: {"VCPU": 2}, pool: {"DISK_GB": 5}})
        for target in (*DELIBERATE, "/traits/CUSTOM_ABSENT"):
            client.get(target, version="1.36")
        yield service


@contextmanager
def serving(app):
    with make_server("127.0.0.1", 0, app) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@pytest.fixture
def compare(command, tmp_path, monkeypatch, dead_port):  # noqa: F811
    (tmp_path / "placement.conf").touch()
    for name, value in {"OS_AUTH_TYPE": "admin_token", "OS_TOKEN": "admin"}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{dead_port}")  # which must not be used
    monkeypatch.setenv("no_proxy", "none")
    cloud._region.cache_clear()
    return lambda *arguments: command("placement-manage", "compare", *arguments)


@pytest.fixture
def ours(upstream, sqlite_url, client_on):
    """A client of the import, whose `url` is served under a prefix and whose `methods` are those that arrived there."""
    import_into(sqlite_url, upstream.database_url)
    client = client_on(sqlite_url)
    client.methods = set()

    def under_a_prefix(environ, start_response):
        client.methods.add(environ["REQUEST_METHOD"])
        paths = {"SCRIPT_NAME": "/new", "PATH_INFO": environ["PATH_INFO"].removeprefix("/new")}
        return client.app(environ | paths, start_response)

    with serving(under_a_prefix) as url:
        client.url = f"{url}/new"
        yield client


def test_a_true_copy_differs_only_on_purpose(compare, upstream, ours):
    result = compare(upstream.url, ours.url + "/", "--access-log", upstream.log, "--json")
    report = json.loads(result.stdout)
    assert (result.returncode, report["unexplained"], ours.methods) == (0, [], {"GET"})
    logged = {
        finding["request"].removeprefix("GET "): reason
        for reason, findings in report["deliberate"].items()
        for finding in findings
        if finding["microversion"] == "1.36"
    }
    assert logged == DELIBERATE
    assert report["replayed"] > len(DELIBERATE)
    assert report["routes"]["/resource_providers/*/inventories"]["requests"] == 10
    assert report["routes"]["/allocations/*"]["old_median_ms"] > 0


def test_each_record_that_differs_is_named(compare, upstream, ours):
    ours.set_inventories(uuid_of("cell 1"), {"VCPU": 5})
    ours.set_traits(uuid_of("cell 2"), ["HW_NUMA_ROOT"])
    ours.release(uuid_of("vm"))
    ours.provider("extra")
    result = compare(upstream.url, ours.url)
    assert result.returncode == 3
    for expected in (
        "inventories.VCPU.total: old 4, new 5",
        f"GET /resource_providers/{uuid_of('cell 2')}/traits at 1.39",
        f"GET /allocations/{uuid_of('vm')}",
        "usages.VCPU: old 2, new 0",
        "Old median",
    ):
        assert expected in result.stdout


def test_it_fails_with_one_line_and_follows_no_redirect(compare, upstream, ours, dead_port):  # noqa: F811
    def answering(status, *headers):
        return serving(lambda _, start_response: start_response(status, list(headers)) and [])

    with answering("307 Moved", ("Location", ours.url)) as moved, answering("401 Unauthorized") as strict:
        for new_url, cause in {
            moved: "does not answer as a placement service does to an admin: 307",
            strict: "refuses the token",
            f"http://127.0.0.1:{dead_port}": f"127.0.0.1:{dead_port}",
            "http://user:hunter2@127.0.0.1": "no user",
            "127.0.0.1:8778": "http://HOST:PORT",
            upstream.url: "are the same",
        }.items():
            result = compare(upstream.url, new_url)
            assert_refused(result, cause)
            assert "hunter2" not in result.stderr
    assert not ours.methods


def test_a_dropped_request_is_a_finding_and_the_rest_is_still_compared(compare, upstream, ours):
    def dropping_one(environ, start_response):
        if environ["PATH_INFO"] == f"/resource_providers/{HOST}/traits":
            raise ConnectionAbortedError  # the server hangs up without a word
        return ours.app(environ, start_response)

    with serving(dropping_one) as url:
        result = compare(upstream.url, url, "--json")
    (finding,) = json.loads(result.stdout)["unexplained"]
    assert (result.returncode, finding["request"]) == (3, f"GET /resource_providers/{HOST}/traits")
    assert finding["difference"].endswith("new: no answer")


LOG = r"""
2026-08-01 10:00:00.1 7 INFO placement.requestlog [req-1 a b - -] 10.0.0.1 "GET /traits" status: 200 len: 9 microversion: 1.6
2026-08-01 10:00:00.2 7 INFO placement.requestlog [req-2 a b - -] 10.0.0.1 "GET /traits" status: 200 len: 9 microversion: 1.6
2026-08-01 10:00:00.3 7 INFO placement.requestlog [req-3 a b - -] 10.0.0.1 "PUT /traits/CUSTOM_A" status: 201 len: 0
{"message": "10.0.0.1 \"GET /placement/allocations/a\" status: 200 len: 9 microversion: 1.28", "levelname": "INFO"}
10.0.0.1 - - [01/Aug/2026:10:00:00 +0000] "GET /placement/usages?project_id=a%20b HTTP/1.1" 200 9 "-" "keystoneauth1"
[pid: 7|app: 0|req: 1/1] 10.0.0.1 () {66 vars in 1400 bytes} [Sat Aug  1] GET /v1/resource_classes => generated 9 bytes
10.0.0.1 - - [01/Aug/2026:10:00:00 +0000] "GET /placement HTTP/1.1" 200 9
10.0.0.1 - - [01/Aug/2026:10:00:00 +0000] "GET /compute/v2.1/usages HTTP/1.1" 200 9
10.0.0.1 - - [01/Aug/2026:10:00:00 +0000] "GET /placement/traits/%2e%2e/../identity/v3/users HTTP/1.1" 400 9
"""  # noqa: E501


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("log", LOG.encode()),
        ("log.gz", gzip.compress(LOG.encode())),
        ("windows.log", LOG.replace("\n", "\r\n").encode("utf-8-sig") + b"\xe9"),
    ],
    ids=["plain", "rotated", "windows"],
)
def test_the_gets_of_each_kind_of_log(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    assert reads_in(str(tmp_path / name), "http://old/v1", 38) == [
        ("/traits", 6),
        ("/allocations/a", 28),
        ("/usages?project_id=a%20b", 38),
        ("/resource_classes", 38),
        ("/", 38),
    ]


def test_a_log_that_gives_nothing_is_refused(tmp_path):
    (tmp_path / "wide.log").write_text(LOG, "utf-16")
    (tmp_path / "cut.gz").write_bytes(gzip.compress(LOG.encode())[:-20])
    for name, cause in {"wide.log": "no GET .* UTF-8", "cut.gz": "cannot be read", "absent": "No such file"}.items():
        with pytest.raises(BadInput, match=cause):
            reads_in(str(tmp_path / name), "http://old", 39)


@pytest.fixture
def fleet():
    """Host h has children a and b. It shares an aggregate with pool p, which host k does not."""
    roots = {"h": "h", "a": "h", "b": "h", "k": "k", "p": "p"}
    listing = [
        {"uuid": n, "root_provider_uuid": r, "parent_provider_uuid": r if r != n else None} for n, r in roots.items()
    ]
    made = Fleet(listing)
    for name, provider in made.providers.items():
        provider.inventories = {"DISK_GB" if name == "p" else "VCPU": {"total": 4}}
        provider.traits = {"p": [SHARES], "a": ["CUSTOM_A"], "k": ["CUSTOM_K"]}.get(name, [])
        provider.aggregates = [ZONE] if name in "hp" else []
    made.providers["b"].usages = {"VCPU": 3}
    return made


ONE, TWO = "resources=VCPU:2", "resources_1=VCPU:1&resources_2=VCPU:1&group_policy="
WITH_DISK = "resources=VCPU:2&resources_1=DISK_GB:1"


@pytest.mark.parametrize(
    ("query", "right", "wrong", "fault"),
    [
        (ONE, "a", "x", "unknown provider"),
        (ONE, "a", "b", "more than a provider can give"),
        (f"{ONE}&required=CUSTOM_A", "a", "h", "filter of a group"),
        (f"{ONE}&required=!CUSTOM_A", "h", "a", "filter of a group"),
        (f"{ONE}&member_of={ZONE}", "a", "k", "filter of a group"),
        (f"{ONE}&root_required=!CUSTOM_K", "a", "k", "one host"),
        (WITH_DISK, "ap", "kp", "one host"),
        (f"{TWO}none", "ab", "ak", "one host"),
        (f"{TWO}none&same_subtree=_1,_2", "ha", "ab", "same_subtree"),
        (f"{TWO}isolate", "ab", "aa", "group_policy"),
    ],
)
def test_a_candidate_is_tested_by_the_rules(fleet, query, right, wrong, fault):
    request = parse_request(Arguments(query, REQUEST_PARAMETERS, VERSIONS[39]))

    def fault_of(providers):
        held = {uuid: {"resources": {}} for uuid in providers}
        for uuid, group in zip(providers, request.groups, strict=True):
            ((name, amount),) = group.resources
            held[uuid]["resources"][name] = held[uuid]["resources"].get(name, 0) + amount
        mappings = {group.suffix: [uuid] for uuid, group in zip(providers, request.groups, strict=True)}
        return fleet.fault_of(request, {"allocations": held, "mappings": mappings})

    assert fault_of(right) is None
    assert fault in fault_of(wrong)


def answer(body, status=200):
    return Answer(status, {"content-type": "application/json"}, json.dumps(body))


def found(providers, amount=2, summarised=None):
    candidates = [{"allocations": {uuid: {"resources": {"VCPU": amount}}}} for uuid in providers]
    summaries = {uuid: {"resources": {}} for uuid in summarised or providers}
    return answer({"allocation_requests": candidates, "provider_summaries": summaries})


@pytest.mark.parametrize(
    ("limit", "old", "new", "says", "reason"),
    [
        ("&limit=2", found("ha"), found("hk"), "both have 1", "Order and number"),
        ("&limit=2", found("ha"), found("h"), "new has 1", None),
        ("&limit=2", found("ha"), found("hb"), "more than a provider can give", None),
        ("&limit=2", found("ha"), found("ha", 1), "other amounts", None),
        ("&limit=2", found("ha"), found("hh"), "repeats", None),
        ("&limit=3", found("ha"), found("hk"), "lacks a right one", None),
        ("&limit=2", found("ha"), found("hk", summarised="h"), "provider_summaries lack k", None),
        ("&required=%20!CUSTOM_K", found("ha"), found("h"), "lacks a right one", None),
        ("&required=%20!CUSTOM_K", found("hk"), found("h"), "new has 1", "Spaces in a query"),
        ("", found("ha"), found("hak"), "new has 3", None),
        ("", Answer(500), Answer(500), "new: 500", None),
        ("", Answer(0), found("h"), "old: no answer", None),
    ],
)
def test_a_limit_excuses_only_a_full_answer_of_right_candidates(fleet, limit, old, new, says, reason):
    difference = judge(Exchange(Read(SEARCH + ONE + limit, 29), old, new), fleet, 100)
    assert says in difference.what
    assert difference.reason == reason


@pytest.mark.parametrize(
    ("name", "new", "reason"),
    [
        ("startswith:CUSTOM_", answer({"traits": ["CUSTOM_A"]}), "Name filters"),
        ("startswith:CUSTOM_", answer({"traits": []}), None),
        ("startswith:CUSTOM_", answer({"errors": [{}]}, 400), None),
        ("in:CUSTOM_A,CUSTOMS", answer({"errors": [{}]}, 400), None),
        ("like:CUSTOM", answer({"errors": [{}]}, 400), "Malformed names"),
    ],
)
def test_a_lost_trait_is_not_taken_for_a_deliberate_difference(fleet, name, new, reason):
    seen = Exchange(Read(f"/traits?name={name}", 6), answer({"traits": ["CUSTOM_A", "CUSTOMS"]}), new)
    assert judge(seen, fleet, 100).reason == reason


def test_every_reason_is_a_term_of_the_manual():
    page = (Path(__file__).parents[2] / "docs/differences.rst").read_text()
    assert {*REASONS, *DELIBERATE.values()} <= set(page.splitlines())
