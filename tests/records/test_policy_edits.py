"""These also fail if oslo.policy stops showing a file's raw rules in `file_rules`, which the enforcer relies on."""

import os
import time

import pytest
from oslo_context.context import RequestContext
from oslo_policy import policy as library

from placement import conf as configuration
from placement.api.auth.enforcer import Policy
from placement.api.auth.policy import list_rules
from tests.support.service import write_config

RULE = "placement:metrics"


def test_the_library_is_left_as_it_is_for_other_users():
    assert library.parse_file_contents("rule: null") == {"rule": None}


@pytest.mark.parametrize("file", ["policy.yaml", "policy.d/extra.yaml"])
@pytest.mark.parametrize("bad", ["", "false", "true", "7", "[unclosed"])
def test_a_bad_edit_leaves_the_rules_from_before_until_it_is_mended(tmp_path, caplog, file, bad):
    path = tmp_path / file
    path.parent.mkdir(exist_ok=True)

    def edit(value, seconds_later):
        path.write_text(f'"{RULE}": {value}\n')
        os.utime(path, (time.time() + seconds_later,) * 2)

    def allows(user, role):  # each user is decided afresh
        return policy.allows(RULE, RequestContext(user_id=user, project_id="p", roles=[role], overwrite=False), "p")

    config = write_config(tmp_path, "sqlite://", policy={})
    edit('"role:auditor"', 0)
    policy = Policy(configuration.load(["--config-file", str(config)]), list_rules())
    edit(bad, 10)
    for user in ("first", "second"):
        assert (allows(user, "auditor"), allows(user, "admin"), policy.is_open(RULE)) == (True, False, False)
    assert caplog.text.count("the rules from before stay") == 1
    edit('"@"', 20)
    assert policy.is_open(RULE)
