"""Builds and installs the plug-in as an operator would, but beside nova's environment, which other tests share."""

import shutil
import subprocess
import sys
from pathlib import Path

from uv import find_uv_bin

_SOURCE = Path(__file__).parents[2] / "nova-plugin"
# With no index, an installation that wanted any other package would fail.
_OFFLINE = ["--quiet", "--python", sys.executable, "--no-index", "--no-build-isolation", "--no-cache"]


def build_wheel(folder):
    subprocess.run([find_uv_bin(), "build", *_OFFLINE, "--wheel", "--out-dir", folder, _copy_to(folder)], check=True)
    (wheel,) = folder.glob("*.whl")
    return wheel


def git_url(folder):
    """The plug-in's address in a new repository that is laid out like ours."""
    _copy_to(folder)
    git = ["git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.org"]
    for command in (["init", "--quiet"], ["add", "."], ["commit", "--quiet", "--message=Add the plug-in"]):
        subprocess.run([*git, *command], check=True)
    return f"git+{folder.as_uri()}#subdirectory={_SOURCE.name}"


def install(requirement, target):
    subprocess.run([find_uv_bin(), "pip", "install", *_OFFLINE, "--target", target, requirement], check=True)
    return target


def _copy_to(folder):
    return shutil.copytree(_SOURCE, folder / _SOURCE.name, ignore=shutil.ignore_patterns("build", "__pycache__", ".*"))
