"""The files under etc/ are current, and the tools that read them accept them."""

import configparser
import re
import shlex

from tests.deployment.programs import BIN, ETC, run, serving
from tests.support.processes import free_port


def test_the_sample_policy_is_what_the_generator_writes(tmp_path):
    options = ["--config-file", ETC / "policy-generator.conf", "--output-file", "policy.yaml"]
    result = run(tmp_path, "oslopolicy-sample-generator", *options)
    assert result.returncode == 0, result.stderr
    assert (ETC / "policy.yaml").read_text() == (tmp_path / "policy.yaml").read_text(), (
        "Run: oslopolicy-sample-generator --config-file etc/placement/policy-generator.conf"
    )


def test_the_effective_policy_can_be_listed(tmp_path):
    (tmp_path / "placement.conf").touch()
    (tmp_path / "policy.yaml").write_text('"placement:usages": "role:auditor"')
    listed = run(tmp_path, "oslopolicy-policy-generator", "--namespace", "placement")
    assert '"placement:usages": "role:auditor"' in listed.stdout, listed.stderr
    assert '"placement:reshaper:reshape": "rule:service_api"' in listed.stdout


def test_the_sample_configuration_names_only_real_options(tmp_path):
    def validate(file):
        return run(
            tmp_path,
            "oslo-config-validator",
            "--config-file",
            ETC / "config-generator.conf",
            "--input-file",
            file,
        )

    result = validate(ETC / "placement.conf")
    assert result.returncode == 0, result.stderr
    (tmp_path / "misspelt.conf").write_text("[placement_database]\nconection = x\n")
    assert "placement_database/conection" in validate("misspelt.conf").stderr


def test_the_unit_starts_the_sample_configuration(tmp_path, sqlite_url, dead_port):
    sample = re.sub(r"(?m)^connection = .*", f"connection = {sqlite_url}", (ETC / "placement.conf").read_text())
    (tmp_path / "placement.conf").write_text(re.sub(r"https://\S+", f"http://127.0.0.1:{dead_port}", sample))
    port = free_port()
    unit = configparser.ConfigParser(interpolation=None)
    here = {"/opt/placement/bin": BIN, "/etc/placement": tmp_path, ":8778": f":{port}"}
    unit.read_string(re.sub("|".join(here), lambda found: str(here[found[0]]), (ETC / "placement.service").read_text()))

    assert run(tmp_path, "placement-manage", "db", "sync").returncode == 0
    with serving(tmp_path, port, *shlex.split(unit["Service"]["ExecStart"])) as client:
        assert client.get("/healthcheck").status_code == 200
        assert client.get("/traits", headers={"x-auth-token": None}).status_code == 401
