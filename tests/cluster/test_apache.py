"""The sample for Apache's mod_wsgi, with Debian's packages and an installation made with Debian's Python."""

import os
import pwd
import shutil
import tempfile
from pathlib import Path

import pytest
from uv import find_uv_bin

from tests.deployment.programs import ETC, ROOT, serving
from tests.deployment.test_servers import assert_takes_the_longest_urls_of_nova, succeed
from tests.support.databases import free_port
from tests.support.service import write_config

APACHE, MODULES = Path("/usr/sbin/apache2"), Path("/usr/lib/apache2/modules")
USER = pwd.getpwuid(os.getuid()).pw_name if os.getuid() else "nobody"
AROUND_THE_SAMPLE = """
ServerName 127.0.0.1
ServerRoot {folder}
PidFile apache.pid
ErrorLog /dev/stderr
User {user}
Group #{group}
WSGISocketPrefix {folder}/wsgi
LoadModule mpm_event_module {modules}/mod_mpm_event.so
LoadModule authz_core_module {modules}/mod_authz_core.so
LoadModule wsgi_module {modules}/mod_wsgi.so
"""


@pytest.fixture
def folder():
    """Unlike pytest's own folders, one that Apache's unprivileged workers can enter."""
    with tempfile.TemporaryDirectory(prefix="placement-apache-") as name:
        shutil.chown(name, USER)
        yield Path(name)


@pytest.mark.skipif(not (MODULES / "mod_wsgi.so").exists(), reason="needs apache2-bin and libapache2-mod-wsgi-py3")
def test_the_sample_serves_the_longest_urls(folder):
    home, port = folder / "venv", free_port()
    succeed(find_uv_bin(), "venv", "--python", "/usr/bin/python3", home)
    succeed(find_uv_bin(), "pip", "install", "--python", home / "bin/python", ROOT)
    (library,) = home.glob("lib/python3.*")
    write_config(folder, f"sqlite:///{folder}/placement.db", {"placement_database": {"sync_on_startup": True}})
    sample = (ETC / "apache.conf").read_text()
    for old, new in {
        "/opt/placement/lib/python3.11": library,
        "/opt/placement": home,
        "Listen 8778": f"Listen 127.0.0.1:{port}",
        ":8778": f":{port}",
        "user=placement": f"user={USER}",
    }.items():
        sample = sample.replace(old, str(new))
    around = AROUND_THE_SAMPLE.format(folder=folder, user=USER, group=pwd.getpwnam(USER).pw_gid, modules=MODULES)
    (folder / "apache.conf").write_text(around + sample)

    with serving(folder, port, APACHE, "-f", folder / "apache.conf", "-DNO_DETACH") as client:
        assert_takes_the_longest_urls_of_nova(client)
        assert client.get("/healthcheck").headers["connection"] == "close"
        assert client.get("/metrics").status_code == 200
