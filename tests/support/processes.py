"""Starting and ending the servers that tests talk to. Every HTTP server is started by `start_server`."""

import contextlib
import signal
import socket
import subprocess
import time

import httpx
import psutil


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_until(condition, what, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, f"waited {seconds} s until {what}"
        time.sleep(0.05)


def start_server(command, port, log, environment=None):
    """The process, once it answers on this loopback port. It runs in the folder of `log`, which takes its output."""
    with log.open("ab") as output:
        process = subprocess.Popen(command, cwd=log.parent, env=environment, stdout=output, stderr=output)
    try:
        with httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=60, trust_env=False) as client:
            wait_until(lambda: process.poll() is not None or _answers(client), f"{command[0]} answers")
        if process.poll() is not None:
            raise RuntimeError(f"The server did not start:\n{log.read_text()}")
    except BaseException:
        kill_with_children(process)
        raise
    return process


@contextlib.contextmanager
def running_server(command, port, log, environment=None):
    process = start_server(command, port, log, environment)
    try:
        yield process
    finally:
        kill_with_children(process)


def _answers(client):
    try:
        client.get("/")
    except httpx.TransportError:
        return False
    return True


def kill_with_children(process):
    """End a process and all that it started, with no chance to tidy up."""
    if process.poll() is not None:
        return
    process.send_signal(signal.SIGSTOP)  # so that it starts no more children
    for child in psutil.Process(process.pid).children(recursive=True):
        with contextlib.suppress(psutil.NoSuchProcess):
            child.kill()
    process.kill()
    process.wait()
