"""No request, however wrong, gets a 5xx or damages the database."""

from collections import Counter
from random import Random

from placement.api.routes import OPERATIONS
from placement.api.versions import LATEST, VERSIONS
from tests.limits.arbitrary import SPARE, SPARE_NAME, Arbitrary, body_shape, build_fleet
from tests.stress.node import faults_in
from tests.stress.run import IS_LONG, SEED
from tests.support.client import error_of

# From nearly always right, so that a request gets as far as the database, to seldom right.
_ODDNESS = (0, 0.03, 0.1, 0.25)


def _inputs(engine_name, wanted):
    """Each wanted operation at each of its versions. The engines get different requests."""
    random = Random(f"{SEED} {engine_name}")
    tries = 20 if IS_LONG else 2 if engine_name == "sqlite" else 1
    for version in VERSIONS.values():
        for operation in OPERATIONS:
            if operation.since in version:
                for _ in range(tries * wanted(operation, version)):
                    yield operation, version, Arbitrary(random, random.choice(_ODDNESS))


def _send(client, operation, version, target, body=None):
    response = client.request(operation.method, target, body, version=version.text)
    context = f"{operation.method} {target[:2000]} at {version.text}: {body} -> {response.text[:500]}"
    assert response.status_code < 500, context
    assert response.is_success or error_of(response)["detail"], context
    return operation.method, operation.path, response.is_success


def _assert_reached_both_outcomes(outcomes):
    print(f"\n{outcomes.total()} requests, {sum(n for key, n in outcomes.items() if key[2])} accepted")
    one_sided = [key for key in outcomes if (*key[:2], not key[2]) not in outcomes]
    assert not one_sided, f"always or never accepted: {one_sided}"


def test_every_body_at_every_microversion(client, database_url, engine_name):
    build_fleet(client)
    outcomes = Counter()

    def wanted(operation, version):
        if not body_shape(operation, version):
            return 0
        # As many tries for an operation that few versions have as for the others.
        having = [one for one in VERSIONS.values() if operation.since in one and body_shape(operation, one)]
        return len(VERSIONS) // len(having)

    for operation, version, arbitrary in _inputs(engine_name, wanted):
        if operation.body_until:
            client.create_custom("resource_classes", [SPARE_NAME])  # it may have been renamed
        arbitrary.generation = client.generation(SPARE)
        body = arbitrary.body(body_shape(operation, version))
        outcomes[_send(client, operation, version, arbitrary.path(operation), body)] += 1
    _assert_reached_both_outcomes(outcomes)
    assert faults_in(database_url) == []


def test_every_query_at_every_microversion(client, engine_name):
    build_fleet(client)
    outcomes = Counter()

    def wanted(operation, version):
        return bool(operation.parameters) * (30 if version.minor > 39 else 2)

    for operation, version, arbitrary in _inputs(engine_name, wanted):
        target = f"{operation.path}?{arbitrary.query(operation.parameters, version)}"
        outcomes[_send(client, operation, version, target)] += 1
    _assert_reached_both_outcomes(outcomes)


def test_any_text_in_a_path(client, engine_name):
    build_fleet(client)
    arbitrary = Arbitrary(Random(f"{SEED} {engine_name}"), oddness=1)
    for operation in OPERATIONS:
        for _ in range(60 if IS_LONG else 6) if "{" in operation.path and not operation.body else ():
            _send(client, operation, LATEST, arbitrary.path(operation))
