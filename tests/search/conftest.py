import os

import pytest

from tests.search.mirror import Mirror

# PLACEMENT_TEST_ROUNDS=20 tries twenty times as many random fleets.
ROUNDS = int(os.environ.get("PLACEMENT_TEST_ROUNDS", "1"))


def pytest_generate_tests(metafunc):
    if "seed" in metafunc.fixturenames:
        marker = metafunc.definition.get_closest_marker("fleets")
        metafunc.parametrize("seed", range((marker.args[0] if marker else 1) * ROUNDS))


@pytest.fixture
def mirror(client, seed, request):
    """A random fleet. The test's name is its seed, so each test, engine and number has its own."""
    return Mirror(client, request.node.name)
