import contextlib

import pytest

from tests.support.databases import ENGINES


@pytest.fixture(scope="package")
def _breakable_servers():
    with contextlib.ExitStack() as stack:
        yield stack, {}


@pytest.fixture
def server(_breakable_servers, engine_name):
    """A server with stock settings, which a test may stop or kill."""
    stack, servers = _breakable_servers
    if reason := ENGINES[engine_name].missing():
        pytest.skip(reason)
    if engine_name not in servers:
        servers[engine_name] = stack.enter_context(ENGINES[engine_name](durable=True))
    server = servers[engine_name]
    if engine_name != "sqlite" and server.process.poll() is not None:
        server.start()
    return server
