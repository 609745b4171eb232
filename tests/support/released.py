"""The last release of this project, from the repository's history."""

import subprocess
import tempfile
from pathlib import Path

from tests.support.upstream import CACHE, ensure_venv

COMMIT = "e72b9c9"
_ROOT = Path(__file__).parents[2]


def _git(*arguments):
    return subprocess.run(["git", *arguments], cwd=_ROOT, check=True, stdout=subprocess.PIPE, text=True).stdout


def released_file(path):
    return _git("show", f"{COMMIT}:{path}")


def released_venv():
    """For `Service(url, venv=released_venv())`."""
    archive = CACHE / f"released-{COMMIT}.tar.gz"
    if not archive.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as folder:  # so that a parallel test never sees half a file
            _git("archive", "--prefix=released/", f"--output={folder}/{archive.name}", COMMIT)
            Path(folder, archive.name).replace(archive)
    return ensure_venv("released", [f"butterfly-placement[mysql] @ {archive.as_uri()}"])
