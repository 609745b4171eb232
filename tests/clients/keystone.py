"""A real Keystone on loopback, with the accounts that a deployment tool would make."""

import contextlib
import os
import subprocess

import httpx

from tests.support.client import succeeded
from tests.support.processes import free_port, running_server
from tests.support.upstream import ensure_venv

DEFAULT_DOMAIN = {"id": "default"}
SYSTEM_SCOPE = {"system": {"all": True}}
_CONFIG = """
[database]
connection = sqlite:///{folder}/keystone.db
sqlite_synchronous = false
[identity]
password_hash_rounds = 4
[fernet_tokens]
key_repository = {folder}/keys
[fernet_receipts]
key_repository = {folder}/keys
"""


def password_of(user):
    return f"{user}-s3cret"


def project_scope(name):
    return {"project": {"name": name, "domain": DEFAULT_DOMAIN}}


class Keystone:
    def __init__(self, folder):
        self.folder = folder
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}/v3"
        self.http = httpx.Client(base_url=self.url, timeout=60, trust_env=False)
        self.issued = []  # every token, so that logs can be searched for them

    @contextlib.contextmanager
    def running(self):
        programs = ensure_venv("keystone", ["keystone==30.0.0", "gunicorn"]) / "bin"
        config = self.folder / "keystone.conf"
        config.write_text(_CONFIG.format(folder=self.folder))
        (self.folder / "keys").mkdir(mode=0o700)
        for arguments in (
            ["db_sync"],
            ["fernet_setup", f"--keystone-user={os.getuid()}", f"--keystone-group={os.getgid()}"],
            ["bootstrap", f"--bootstrap-password={password_of('admin')}", "--bootstrap-region-id=one",
             f"--bootstrap-public-url={self.url}", f"--bootstrap-internal-url={self.url}"],
        ):  # fmt: skip
            subprocess.run([programs / "keystone-manage", "--config-file", config, *arguments], check=True)
        # Keystone reads sys.argv as its own options, so gunicorn gets its through the environment.
        settings = {
            "OS_KEYSTONE_CONFIG_DIR": str(self.folder),
            "GUNICORN_CMD_ARGS": f"-b 127.0.0.1:{self.port}",
        }
        (self.folder / "serve.py").write_text(
            "import sys\ndel sys.argv[1:]\nfrom keystone.wsgi.api import application\n"
        )
        command, log = [programs / "gunicorn", "serve"], self.folder / "keystone.log"
        with running_server(command, self.port, log, os.environ | settings), contextlib.closing(self.http):
            self.admin_token = self.token("admin", project_scope("admin"))
            yield self

    def call(self, method, path, body=None, token=None, **headers):
        headers["X-Auth-Token"] = token or self.admin_token
        return succeeded(self.http.request(method, path, json=body, headers=headers))

    def create(self, kind, **fields):
        return self.call("POST", f"/{kind}s", {kind: fields})[kind]["id"]

    def id_of(self, kind, name):
        return self.call("GET", f"/{kind}s?name={name}")[f"{kind}s"][0]["id"]

    def add_user(self, name, target, roles):
        """`target` is "projects/<id>", "domains/<id>" or "system"."""
        user = self.create("user", name=name, password=password_of(name), domain_id="default")
        for role in roles:
            self.call("PUT", f"/{target}/users/{user}/roles/{self.id_of('role', role)}")

    def token(self, user, scope):
        credentials = {"user": {"name": user, "domain": DEFAULT_DOMAIN, "password": password_of(user)}}
        return self._issue("password", credentials, scope=scope)

    def token_of_a_credential(self, user, scope, **limits):
        """A token from an application credential, whose `expires_at` and `access_rules` it inherits."""
        body = {"application_credential": {"name": f"credential {len(self.issued)}", **limits}}
        path = f"/users/{self.id_of('user', user)}/application_credentials"
        made = self.call("POST", path, body, self.token(user, scope))["application_credential"]
        return self._issue("application_credential", {"id": made["id"], "secret": made["secret"]})

    def revoke(self, token):
        self.call("DELETE", "/auth/tokens", **{"X-Subject-Token": token})

    def login(self, user):
        """The options with which a service's configuration file names its account."""
        return {
            "auth_type": "password",
            "auth_url": self.url,
            "username": user,
            "password": password_of(user),
            "user_domain_name": "Default",
            "project_name": "service",
            "project_domain_name": "Default",
        }

    def _issue(self, method, credentials, **scope):
        body = {"auth": {"identity": {"methods": [method], method: credentials}, **scope}}
        response = self.http.post("/auth/tokens", json=body)
        succeeded(response)
        self.issued.append(response.headers["X-Subject-Token"])
        return self.issued[-1]
