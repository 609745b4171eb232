import pytest

from tests.transfer.legacy import Legacy


@pytest.fixture
def legacy(make_database):
    """A tidy upstream database on SQLite, which lets any untidy row in."""
    return Legacy(make_database("sqlite")).with_a_tidy_fleet()
