"""Cached virtual environments for programs that cannot share ours."""

import fcntl
import os
import subprocess
import sys
from pathlib import Path

from uv import find_uv_bin

# It also imports as `placement`, so it cannot be installed beside us.
UPSTREAM_PACKAGES = ["openstack-placement==16.0.0", "gunicorn", "psycopg2-binary", "pymysql"]
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "butterfly-placement")


def ensure_venv(name, packages):
    """The folder of an environment that holds `packages`. It is built once, and again if they change."""
    CACHE.mkdir(parents=True, exist_ok=True)
    venv = CACHE / name
    record = venv / "installed.txt"
    wanted = "\n".join([sys.version, *packages])
    with (CACHE / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (record.exists() and record.read_text() == wanted):
            _uv("venv", "--clear", "--python", sys.executable, venv)
            _uv("pip", "install", "--python", venv / "bin/python", *packages)
            record.write_text(wanted)
    return venv


def upstream_venv():
    """OpenStack Placement, for `Service(url, venv=upstream_venv())`."""
    return ensure_venv("upstream", UPSTREAM_PACKAGES)


def _uv(*arguments):
    subprocess.run([find_uv_bin(), "--quiet", *arguments], check=True, cwd=CACHE)
