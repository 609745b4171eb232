"""placement.conf and policy.yaml, as deployment tools write them and as people save them."""

import codecs
import subprocess
import sys

import pytest
import sqlalchemy as sa

from placement import conf
from placement.objects.errors import BadSetup

_LOGIN = """
auth_type = password
auth_url = http://127.0.0.1:{port}
username = placement
password = secret
project_name = service
memcached_servers = 127.0.0.1:{port}
http_request_max_retries = 0
"""
KOLLA = f"""
[DEFAULT]
debug = False
log_file = {{folder}}/placement-api.log
state_path = {{folder}}
[api]
use_forwarded_for = true
[oslo_middleware]
enable_proxy_headers_parsing = True
[oslo_concurrency]
lock_path = {{folder}}/tmp
[cache]
backend = oslo_cache.memcache_pool
enabled = True
[placement_database]
connection = {{url}}
connection_recycle_time = 10
max_pool_size = 1
max_overflow = 1000
max_retries = -1
[keystone_authtoken]
{_LOGIN}
www_authenticate_uri = http://127.0.0.1:{{port}}
project_domain_id = default
user_domain_id = default
cafile =
memcache_security_strategy = ENCRYPT
memcache_secret_key = another secret
[profiler]
enabled = false
"""
DEVSTACK = f"""
[DEFAULT]
debug = True
logging_context_format_string = %(color)s%(levelname)s [%(global_request_id)s %(request_id)s] %(message)s
[api]
auth_strategy = keystone
[placement_database]
connection = {{url}}
[keystone_authtoken]
{_LOGIN}
www_authenticate_uri = http://127.0.0.1:{{port}}
interface = public
project_domain_name = Default
user_domain_name = Default
[oslo_policy]
enforce_new_defaults = True
enforce_scope = True
[workarounds]
optimize_for_wide_provider_trees = True
[placement]
allocation_conflict_retry_count = 10
max_allocation_candidates = -1
"""


@pytest.mark.parametrize(
    ("template", "engine", "query"),
    [
        (KOLLA, "mariadb", ""),
        (DEVSTACK, "mariadb", "charset=utf8&plugin=dbcounter"),
        (DEVSTACK, "postgresql", "client_encoding=utf8"),
    ],
    ids=["kolla", "devstack-mariadb", "devstack-postgresql"],
)
def test_the_file_of_a_deployment_tool(start_with, make_database, tmp_path, dead_port, template, engine, query):
    url = sa.make_url(make_database(engine)).update_query_string(query).render_as_string(hide_password=False)
    client = start_with(template.format(url=url, folder=tmp_path, port=dead_port).encode())
    no_token = {"x-auth-token": None, "accept": "*/*"}
    assert client.get("/", version=None, headers=no_token).status_code == 200
    assert client.get("/healthcheck", headers=no_token).status_code == 200
    assert client.get("/traits", headers=no_token).status_code == 401
    assert client.get("/traits").status_code == 503  # it looked in memcached, then asked Keystone; both are away


SAVED_WAYS = {
    "clean": str.encode,
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "byte order mark": lambda text: codecs.BOM_UTF8 + text.encode(),
    "trailing spaces": lambda text: text.replace("\n", "  \n").encode(),
    "no last line end": lambda text: text.rstrip().encode(),
    "accents": lambda text: f"# Réglé à Orléans\n{text}".encode(),
}
UNREADABLE_WAYS = {
    "Latin-1": lambda text: f"# Réglé à Orléans\n{text}".encode("latin-1"),
    "UTF-16": lambda text: text.encode("utf-16"),
}
POLICY = '"placement:traits:list": "role:auditor"\n"placement:traits:show": "role:auditor"\n'


@pytest.fixture
def config(sqlite_url):
    return f"[api]\nauth_strategy = noauth2\n[placement_database]\nconnection = {sqlite_url}\n"


@pytest.mark.parametrize("way", SAVED_WAYS)
def test_files_as_editors_save_them(start_with, config, tmp_path, way):
    (tmp_path / "policy.yaml").write_bytes(SAVED_WAYS[way](POLICY))
    client = start_with(SAVED_WAYS[way](config))
    assert client.get("/traits", headers={"x-roles": "auditor"}).status_code == 200
    assert client.get("/traits").status_code == 403


@pytest.mark.parametrize("way", UNREADABLE_WAYS)
def test_another_encoding_is_named(start_with, config, tmp_path, way):
    with pytest.raises(BadSetup, match=r"(?i)placement\.conf.*utf-8"):
        start_with(UNREADABLE_WAYS[way](config))
    (tmp_path / "policy.yaml").write_bytes(UNREADABLE_WAYS[way](POLICY))
    with pytest.raises(BadSetup, match=r"(?i)policy\.yaml.*utf-8"):
        start_with(config.encode())


def test_a_byte_order_mark_loads_wherever_a_file_is_found(tmp_path, monkeypatch):
    files = {".placement/placement.conf": "max_retries = 1", ".placement/placement.conf.d/a.conf": "retry_interval = 2"}
    files |= {"named/placement.conf": "max_retries = 3", "named/.hidden.conf": "not read"}
    for name, line in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"[placement_database]\n{line}\n", "utf-8-sig")

    def retries(*arguments):
        options = conf.load(arguments).placement_database
        return options.max_retries, options.retry_interval

    monkeypatch.setenv("HOME", str(tmp_path))
    assert retries() == (1, 2)
    assert retries("--config-dir", "~/named") == (3, 10)
    monkeypatch.setenv("OS_PLACEMENT_CONFIG_DIR", str(tmp_path / "named"))
    assert retries() == (3, 2)
    assert retries("--config-file=~/.placement/placement.conf") == (1, 2)


def test_other_users_of_oslo_config_are_left_alone():
    program = "from oslo_config.cfg import ConfigParser as P; was = P.parse; from placement import conf; conf.load()"
    subprocess.run([sys.executable, "-c", f"{program}; assert P.parse is was"], check=True)


@pytest.mark.parametrize(
    ("flag", "name", "cause"), [("--config-dir", "absent", "absent"), ("--config-file", "", "is a folder")]
)
def test_a_wrong_path_is_named(tmp_path, flag, name, cause):
    with pytest.raises(BadSetup, match=cause):
        conf.load([flag, str(tmp_path / name)])


def test_letter_case_and_spacing_of_values(start_with, config):
    client = start_with(config.replace("auth_strategy = noauth2", "auth_strategy=\tNoAuth2").encode())
    assert client.get("/traits").status_code == 200


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("noauth2", "none", "auth_strategy"),
        ("noauth2", "", "auth_strategy"),
        ("connection", "conection", r"\[placement_database\] connection"),
        ("connection =", "max_pool_size = many\nconnection =", "max_pool_size"),
        ("auth_strategy", "  auth_strategy", r"placement\.conf:2"),
        ("[api]", "[api", r"placement\.conf:1"),
        ("[api]", "[oslo_policy]\nenforce_new_defaults = maybe\n[api]", "enforce_new_defaults"),
    ],
)
def test_a_mistake_in_placement_conf_is_named(start_with, config, old, new, cause):
    with pytest.raises(BadSetup, match=cause):
        start_with(config.replace(old, new).encode())


@pytest.mark.parametrize("content", ['"admin_api": "role:admin\n', "- role:admin\n", "admin_api:role:admin\n"])
def test_a_broken_policy_file_stops_the_start(start_with, config, tmp_path, content):
    (tmp_path / "policy.yaml").write_text(content)
    with pytest.raises(BadSetup, match=r"policy\.yaml"):
        start_with(config.encode())


def test_a_policy_file_that_is_named_but_missing_stops_the_start(start_with, config):
    with pytest.raises(BadSetup, match=r"stricter\.yaml"):
        start_with(f"{config}[oslo_policy]\npolicy_file = stricter.yaml\n".encode())
