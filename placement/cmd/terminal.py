"""What the commands about the fleet share. It is slow to import, so each does that only once it runs."""

import json
import re
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from typing import TypeVar
from urllib.parse import unquote_plus

import msgspec
from oslo_config import cfg

from placement.api.errors import one_line
from placement.api.parameters import Arguments, Parameter
from placement.api.versions import LATEST, Version
from placement.cmd.command import current_database
from placement.cmd.progress import progress
from placement.conf import open_log
from placement.db.connection.database import Database
from placement.objects.errors import BadInput, Conflict, NotFound, PlacementError
from placement.objects.names import canonical_uuid
from placement.services import providers

T = TypeVar("T")


@contextmanager
def working(conf: cfg.ConfigOpts, text: str = "Reading the fleet") -> Iterator[Database]:
    """The database, with progress shown while it is open. Names in a refusal are made safe for a terminal."""
    with progress(text), current_database(conf) as database:
        try:
            yield database
        except (BadInput, Conflict, NotFound) as error:
            raise PlacementError(one_line(str(error))) from None


def open_audit_log(conf: cfg.ConfigOpts) -> None:
    """Write to the service's log. If that is only the service's own output, a command cannot reach it."""
    if conf.log_file or conf.log_dir or conf.use_journal or conf.use_syslog or conf.log_config_append:
        with redirect_stdout(sys.stderr):  # oslo.log may add the standard output, which is for the answer
            open_log(conf)


def query(database: Database, text: str, parameters: Sequence[Parameter], version: Version = LATEST) -> Arguments:
    """Read a query string, or a URL from a log, as the API does, except that in_tree may give a provider's name."""

    def with_uuid(match: re.Match[str]) -> str:
        given = unquote_plus(match[2], errors="surrogateescape")
        return f"{match[1]}={canonical_uuid(given) or providers.find(database, given).uuid}"

    resolved = re.sub("(?<![^&])(in_tree[^=&]*)=([^&]*)", with_uuid, text.strip().rpartition("?")[2])
    return Arguments(resolved, parameters, version)


def show(answer: T, draw: Callable[[T], None], as_json: bool) -> int:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # stop quietly when `head` has seen enough
    if as_json:
        print(json.dumps(json.loads(msgspec.json.encode(answer)), indent=2))
    else:
        draw(answer)
    return 0
