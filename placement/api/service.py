"""What a worker keeps from one request to the next."""

import logging
import secrets
from contextvars import Context
from random import Random

from oslo_config import cfg
from oslo_policy.policy import RuleDefault

from placement.api.auth.enforcer import Policy
from placement.api.encoding import summaries_of
from placement.conf import unknown_owner
from placement.db.admin import schema
from placement.db.connection import patience
from placement.db.connection.database import Database
from placement.db.records.catalog import add_standard_names
from placement.db.search.fleet import FleetCache
from placement.objects.errors import Unavailable
from placement.services.scheduler import Scheduler
from placement.services.search import read_ahead

LOG = logging.getLogger(__name__)
MONITORING_TURNS = 2


class Service:
    def __init__(self, conf: cfg.ConfigOpts, rules: list[RuleDefault], seed: int | None = None) -> None:
        self.conf = conf
        self.database = Database.from_options(conf.placement_database)
        # Health checks and scrapes are answered while other requests queue.
        self.monitored = self.database.with_own_turns(MONITORING_TURNS)
        self.cache = FleetCache(conf.placement.cached_providers)
        self.scheduler = Scheduler(conf)
        self.policy = Policy(conf, rules)
        self.unknown_owner = unknown_owner(conf)
        self._seeds = None if seed is None else Random(seed)
        self._is_ready = False
        self._may_sync = conf.placement_database.sync_on_startup

    def start(self) -> None:
        """A database that is away or behind is tried again on each request. Another fault stops start-up."""
        try:
            patience.as_request(self.ensure_ready)
            if self.scheduler.shuffles:
                summaries_of(read_ahead(self.database, self.cache))
        except Unavailable as error:
            LOG.warning("Answering 503 for now. %s", error)
        # A server may fork after this, and processes cannot share connections.
        self.database.close()

    def ensure_ready(self) -> None:
        if not self._is_ready:
            if self._may_sync:
                Context().run(schema.upgrade, self.database)  # a migration is not bound by a request's time
                self._may_sync = False
            schema.require_current(self.database)
            self.database.write(add_standard_names)
            self._is_ready = True

    def check_health(self) -> None:
        """This looks at the schema every time. Other requests stop looking once they have found it current."""
        self.ensure_ready()
        try:
            schema.require_current(self.monitored)
        except schema.SchemaBehind:
            self._is_ready = False
            raise
        self.monitored.require_writable()

    def random(self) -> Random:
        """A fresh one for each request, so that forked workers do not draw alike."""
        return Random(self._seeds.random() if self._seeds else secrets.randbits(64))
