"""Turning a process into a worker of the service."""

import gc

from oslo_config import cfg
from oslo_log import log

from placement.api.app import Application, build_application


def start(conf: cfg.ConfigOpts) -> Application:
    log.setup(conf, "placement")
    application = build_application(conf)
    # A search makes thousands of short-lived objects and almost no cycles. By default they would set off
    # many collections, some of which walk every imported module.
    gc.freeze()
    gc.set_threshold(50_000)
    return application
