import pytest

from tests.operations.fleet import build_fleet


@pytest.fixture
def fleet(client):
    """A client at 1.101 of the fleet that `build_fleet` describes."""
    return build_fleet(client)


@pytest.fixture
def sqlite_fleet(sqlite_client):
    return build_fleet(sqlite_client)
