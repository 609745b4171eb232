"""The folder in which one service's workers pool their counters, when none is configured."""

import fcntl
import hashlib
import os
import shutil
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from oslo_config import cfg


def claim_default(conf: cfg.ConfigOpts) -> Path:
    """Hold this service's folder until the process ends, and remove those that no process holds."""
    parent = Path(tempfile.gettempdir(), f"placement-metrics-{os.getuid()}")
    parent.mkdir(mode=0o700, exist_ok=True)
    if parent.lstat().st_uid != os.getuid():
        raise PermissionError(f"{parent} belongs to another user")
    folder = parent / _identity(conf)
    turn = _lock(parent, fcntl.LOCK_EX)  # or another start-up could remove the folder before it is marked
    try:
        folder.mkdir(exist_ok=True)
        _lock(folder, fcntl.LOCK_SH)  # marks it as in use, for systemd-tmpfiles too
        for other in parent.iterdir():
            with suppress(OSError):
                os.close(_lock(other, fcntl.LOCK_EX | fcntl.LOCK_NB))
                shutil.rmtree(other)
    finally:
        os.close(turn)
    return folder


def _identity(conf: cfg.ConfigOpts) -> str:
    """What a server's processes have in common, whether they load the application before or after forking."""
    database = conf.placement_database.connection
    shared = os.uname().nodename, os.getpgrp(), sys.argv, conf.config_file, database
    return hashlib.sha256(ascii(shared).encode()).hexdigest()[:16]


def _lock(folder: Path, how: int) -> int:
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        fcntl.flock(descriptor, how)
    except OSError:
        os.close(descriptor)
        raise
    return descriptor
