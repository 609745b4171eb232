"""The OpenAPI document: that it is valid, and that the service does as it says."""

import os

import schemathesis
from hypothesis import HealthCheck, Phase, given, seed, settings
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from placement.api.routes import OPERATIONS
from tests.operations.fleet import ZONE
from tests.support.client import Client, claim_body, uuid_of

CHECKS = [not_a_server_error, status_code_conformance, content_type_conformance, response_schema_conformance]
CALLER = {"X-Auth-Token": "admin", "X-Roles": "admin,service", "OpenStack-API-Version": "placement 1.102"}
# Raise it for a longer run.
EXAMPLES = int(os.environ.get("PLACEMENT_FUZZ_EXAMPLES", "4"))
HOST = uuid_of("host")


def schema_of(client):
    return schemathesis.openapi.from_wsgi("/openapi.json", client.app)


def test_the_document_is_valid_and_has_every_operation(sqlite_client):
    schema = schemathesis.openapi.from_dict(sqlite_client.read("/openapi.json"))
    schema.validate()
    described = [result.ok() for result in schema.get_all_operations()]
    assert {(one.method.upper(), one.path) for one in described} == {(op.method, op.path) for op in OPERATIONS}
    names = {one.definition.raw["operationId"] for one in described}
    assert len(names) == len(OPERATIONS)
    assert all(one.definition.raw["summary"] for one in described)


def test_the_document_has_the_limits_that_are_enforced_and_the_version_of_each_part(sqlite_client):
    document = sqlite_client.read("/openapi.json")
    provider = document["components"]["schemas"]["NewProvider"]["properties"]
    longest = provider["name"]["maxLength"]
    assert sqlite_client.post("/resource_providers", {"name": "x" * longest}).status_code == 200
    assert sqlite_client.post("/resource_providers", {"name": "x" * (longest + 1)}).status_code == 400
    assert provider["parent_provider_uuid"]["x-since"] == "1.14"
    search = document["paths"]["/allocation_candidates"]["get"]
    assert search["x-since"] == "1.10"
    assert {one["name"]: one.get("x-since") for one in search["parameters"]}["same_subtree"] == "1.36"
    assert document["paths"]["/healthcheck"]["get"]["security"] == []


def test_the_document_names_the_prefix_that_it_is_served_under(sqlite_client):
    def prefixed(environ, start_response):
        return sqlite_client.app(environ | {"SCRIPT_NAME": "/placement"}, start_response)

    assert Client(prefixed).read("/openapi.json")["servers"] == [{"url": "/placement"}]
    assert sqlite_client.read("/openapi.json")["servers"] == [{"url": "/"}]


def test_every_kind_of_answer_is_as_described(sqlite_fleet):
    """Random requests seldom succeed, so these give each operation that has an answer one that does."""
    schema, tried = schema_of(sqlite_fleet), set()
    fields = {"uuid": HOST, "resource_class": "VCPU", "consumer_uuid": uuid_of("job"), "name": "VCPU"}
    rule = {"workloads": ["web", "web"], "policy": "soft-affinity"}
    owner = {key: claim_body({})[key] for key in ("project_id", "user_id", "consumer_type")}
    queries = {
        "/usages": {"project_id": "lab"},
        "/resource_providers": {"expand": "inventories,usages,traits,aggregates", "limit": 4},
        "/consumers": {"limit": 1},
        "/headroom": {"resources": "VCPU:1"},
        "/allocation_candidates": {"resources": "VCPU:1", "explain": "true", "order": "pack"},
    }

    def check(method, path, body=None, status=None):
        sent = {"body": body, "media_type": "application/json"} if body else {"query": queries.get(path)}
        used = {name: value for name, value in fields.items() if f"{{{name}}}" in path}
        case = schema[path][method].Case(path_parameters=used, headers=CALLER, **sent)
        response = case.call_and_validate(checks=CHECKS)
        assert response.status_code in ([status] if status else [200, 201]), (method, path, response.text)
        tried.add((method, path))

    def current(**body):
        return body | {"resource_provider_generation": sqlite_fleet.generation(HOST)}

    provider = "/resource_providers/{uuid}"
    check("PUT", "/affinity_rules/{name}", rule)
    check("PUT", "/scopes/{name}", {"aggregates": [ZONE]})
    check("POST", "/resource_providers", {"name": "new"})
    check("PUT", provider, {"name": "renamed"})
    check("PUT", provider + "/inventories", current(inventories={"VCPU": {"total": 9}}))
    check("POST", provider + "/inventories", {"resource_class": "PCPU", "total": 1})
    check("PUT", provider + "/inventories/{resource_class}", current(total=10))
    check("PUT", provider + "/aggregates", current(aggregates=[ZONE]))
    check("PUT", provider + "/traits", current(traits=["CUSTOM_FAST"]))
    check("POST", "/placements", {"request": "resources=VCPU:1", "consumers": [uuid_of("a")], **owner})
    check("POST", "/placements", {"request": "resources=VCPU:99", "consumers": [uuid_of("b")], **owner}, 409)
    check("POST", "/drain_plans", {"hosts": [HOST]})
    for operation in OPERATIONS:
        if operation.method == "GET" and operation.answer:
            check("GET", operation.path)
    assert tried == {(operation.method, operation.path) for operation in OPERATIONS if operation.answer}


def test_generated_requests_get_described_answers(fleet, engine_name):
    assert fuzz(fleet, engine_name, GenerationMode.POSITIVE) >= {200, 201, 204}


def test_generated_bad_requests_get_described_answers(sqlite_fleet):
    assert 400 in fuzz(sqlite_fleet, "bad", GenerationMode.NEGATIVE)


def fuzz(client, seed_text, mode):
    """Check each operation's answers, and return the statuses that were seen."""
    statuses = set()
    # Deletions come last, so that the others meet a provider that exists.
    operations = [result.ok() for result in schema_of(client).get_all_operations()]
    for operation in sorted(operations, key=lambda operation: operation.method.upper() == "DELETE"):
        if mode is GenerationMode.NEGATIVE and not (operation.query or operation.body):
            continue

        @seed(seed_text)
        @settings(
            max_examples=EXAMPLES,
            deadline=None,
            database=None,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        )
        @given(case=operation.as_strategy(generation_mode=mode, headers=CALLER, **known_path(operation)))
        def exchange(case):
            statuses.add(case.call_and_validate(checks=CHECKS).status_code)

        exchange()
    assert not statuses & {401, 403, 406}
    return statuses


def known_path(operation):
    return {"path_parameters": {"uuid": HOST}} if "{uuid}" in operation.path else {}
