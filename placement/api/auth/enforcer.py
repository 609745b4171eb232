"""Reading the operator's policy files, and asking oslo.policy whether a caller passes a rule."""

import logging
import threading
from collections.abc import Hashable
from operator import attrgetter
from pathlib import Path

from cachetools import TTLCache
from oslo_config import cfg
from oslo_context.context import RequestContext
from oslo_policy.policy import Enforcer, RuleDefault

from placement.objects.errors import BadSetup

LOG = logging.getLogger(__name__)
_NEEDS_TEXT = 'needs a value in quotes, such as "!" for nobody or "@" for everyone.'
# All that a rule can ask about a caller.
_credentials_of = attrgetter(*RequestContext(overwrite=False).to_policy_values())


def read_policy(conf: cfg.ConfigOpts, defaults: list[RuleDefault]) -> Enforcer:
    enforcer = Enforcer(conf)
    path = conf.oslo_policy.policy_file
    # Deployment tools name the usual file whether or not there is one. Another name means that rules were meant.
    if Path(path).stem != "policy" and not conf.find_file(path):
        raise BadSetup(f"[oslo_policy] policy_file names {path}, which does not exist.")
    enforcer.suppress_deprecation_warnings = True
    enforcer.register_defaults(defaults)
    if problem := _load(enforcer):
        raise BadSetup(f"The policy file {path} cannot be read: {problem}")
    return enforcer


def _load(enforcer: Enforcer, even_if_unchanged: bool = False) -> str | None:
    """Read the files that have changed, and return what is wrong with them, if anything."""
    try:
        enforcer.load_rules(even_if_unchanged)
    except TypeError:
        return f"a rule is true or a number, and {_NEEDS_TEXT}"
    except (ValueError, AttributeError, cfg.Error) as error:
        return str(error)
    # oslo.policy lets everyone pass a rule that is null or false.
    blank = (name for name, rule in enforcer.file_rules.items() if not isinstance(rule.check_str, str | list))
    return next((f"the rule {name} {_NEEDS_TEXT}" for name in blank), None)


class Policy:
    """Decisions stand for a second, since making one looks at the disk and takes as long as a small read."""

    def __init__(self, conf: cfg.ConfigOpts, defaults: list[RuleDefault]) -> None:
        # An enforcer applies a file as it reads it. So one reads, and the other is given only rules that are sound.
        self._reader = read_policy(conf, defaults)
        self._judge = Enforcer(conf, use_conf=False)
        self._judge.register_defaults(defaults)
        self._judge.set_rules(self._reader.rules)
        self._problem: str | None = None
        self._decisions: TTLCache[Hashable, bool] = TTLCache(maxsize=4096, ttl=1)
        self._lock = threading.Lock()

    def is_open(self, rule: str) -> bool:
        """Whether the rule itself is "@". One like "not role:x" would pass a caller with no token too, but is not."""
        with self._lock:
            self._reload()
            return str(self._judge.rules.get(rule)) == "@"

    def allows(self, rule: str, context: RequestContext, project_id: str | None) -> bool:
        key = (rule, project_id, repr(_credentials_of(context)))
        with self._lock:
            decision = self._decisions.get(key)
            if decision is None:
                self._reload()
                target = {"project_id": project_id, "user_id": context.user_id}
                decision = bool(self._judge.authorize(rule, target, context.to_policy_values()))
                self._decisions[key] = decision
        return decision

    def _reload(self) -> None:
        # After a failure the reader holds half-applied rules, and takes the bad file for one that it has read.
        problem = _load(self._reader, even_if_unchanged=bool(self._problem))
        if not problem:
            self._judge.set_rules(self._reader.rules)
        elif problem != self._problem:
            LOG.error("The edited policy file cannot be read, so the rules from before stay: %s", problem)
        self._problem = problem
