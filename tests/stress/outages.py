"""Things that go wrong with a database server that a test has started."""

import contextlib
import signal
import time

import psutil
import sqlalchemy as sa


def crash(server, down_for=1):
    server.kill()
    time.sleep(down_for)
    server.start()


def drop_connections(server):
    if server.name == "postgresql":
        server.execute("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname LIKE 'placement%'")
        return
    for (number,) in server.execute("SELECT id FROM information_schema.processlist WHERE db LIKE 'placement%'"):
        with contextlib.suppress(sa.exc.OperationalError):  # it has ended since
            server.execute(f"KILL {number}")


@contextlib.contextmanager
def frozen(server):
    """Its kernel still accepts connections and acknowledges packets."""
    server.process.send_signal(signal.SIGSTOP)
    processes = [server.process, *psutil.Process(server.process.pid).children(recursive=True)]
    _signal_all(processes, signal.SIGSTOP)
    try:
        yield
    finally:
        _signal_all(processes, signal.SIGCONT)


def _signal_all(processes, number):
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            process.send_signal(number)


def kill_workers(node, count=None):
    _signal_all(node.worker_processes()[:count], signal.SIGKILL)


def assert_away(response):
    assert response.status_code == 503, response.text
    assert int(response.headers["retry-after"]) > 0
