"""Runs nova's functional environment: the API, a conductor, a scheduler and fake hosts.

    python serve_nova.py PORT PLACEMENT_URL '{"host name": size, ...}'

The compute API is on loopback under /v2.1, and takes every caller for an admin. What has no API is under /control.
"""

import os
import sys

from oslo_utils import netutils

# Importing nova would otherwise learn this machine's address by connecting outwards.
netutils.get_my_ipv4 = lambda: "127.0.0.1"
os.environ["OS_NOVA_DISABLE_EVENTLET_PATCHING"] = "true"


def stay_on_loopback(event, arguments):
    if event in ("socket.connect", "socket.sendto") and arguments[1][0] != "127.0.0.1":
        raise OSError(f"These tests do not leave loopback, but nova asked for {arguments[1]}.")


sys.addaudithook(stay_on_loopback)

import nova.tests.functional  # noqa: E402, F401  It chooses threads, before anything can import eventlet.
from functional_cloud import serve  # noqa: E402

serve(*sys.argv[1:])
