import pytest

from tests.limits.requests import SEARCH_STEPS, build_fleet
from tests.stress.node import Node, migrate
from tests.support.databases import SQLite

# A worker that passes either cap answers 500 or dies, and both fail a test.
_CAPS = """
import resource
resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
"""


@pytest.fixture(scope="package")
def capped():
    """placement-api with one worker, which has 1 GiB and 60 s of processor time in all."""
    config = {"placement": {"max_search_steps": SEARCH_STEPS}}
    with SQLite() as engine, Node(migrate(engine.create_database()), config, workers=1, prelude=_CAPS) as node:
        build_fleet(node.client)
        node.client.version = "1.101"
        workers = node.worker_processes()
        yield node
        assert node.worker_processes() == workers
        assert "Traceback" not in node.log.read_text()
