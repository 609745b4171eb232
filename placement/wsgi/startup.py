"""Turning a process into a worker of the service."""

import atexit
import gc
import logging
import sys
from pathlib import Path

from oslo_config import cfg

from placement import metrics
from placement.api.app import Application, build_application
from placement.conf import open_log
from placement.objects.errors import BadSetup
from placement.wsgi import metrics_folder

LOG = logging.getLogger(__name__)


def start(conf: cfg.ConfigOpts) -> Application:
    try:
        open_log(conf)
        _pool_metrics(conf)
        application = build_application(conf)
    except cfg.Error as error:  # libraries read their own options only now
        raise BadSetup(f"The configuration cannot be read: {error}") from None
    # A search makes thousands of short-lived objects and almost no cycles. By default they would set off
    # many collections, some of which walk every imported module. Each also holds up the other threads.
    gc.freeze()
    gc.set_threshold(20_000, 3, 80)
    # While one thread computes, another waits this long after each read or write of a socket. A small request
    # makes about ten, so Python's 5 ms would make it fifty times slower beside a large batch.
    sys.setswitchinterval(0.0002)
    atexit.register(application.close)  # which leaves an SQLite database as one file
    return application


def _pool_metrics(conf: cfg.ConfigOpts) -> None:
    chosen = conf.metrics.directory
    try:
        metrics.pool_in(Path(chosen).absolute() if chosen else metrics_folder.claim_default(conf))
    except OSError as error:
        if chosen:
            raise BadSetup(f"[metrics] directory cannot be used: {error}") from None
        LOG.warning("GET /metrics will answer 503 until [metrics] directory is set: %s", error)
        metrics.withhold("Workers have nowhere to pool their counters: set [metrics] directory.")
