"""Finding the GETs in the access logs of OpenStack Placement, Apache and uWSGI."""

import fileinput
import re
import zlib
from collections.abc import Iterator
from urllib.parse import urlsplit

from placement.cmd.compare.exchange import Read
from placement.objects.errors import BadInput

# All three write GET and then the path. Only Placement's own log goes on to give the microversion.
_GET = re.compile(r'\bGET\s+(/[^\s"\\]*)(?:\\?"\s+status:.*?microversion:\s+1\.(\d\d?)\b)?')
_OURS = re.compile(r"/|/(resource_providers|resource_classes|traits|allocations|allocation_candidates|usages)(/.*)?")


def reads_in(path: str, old_url: str, newest: int) -> list[Read]:
    """Each distinct GET that the placement API served. Where the log gives no microversion, it is `newest`."""
    try:
        with fileinput.input(path, openhook=fileinput.hook_compressed, encoding="utf-8", errors="replace") as lines:
            reads = list(dict.fromkeys(_reads(lines, {"", "/placement", urlsplit(old_url).path}, newest)))
    except (OSError, EOFError, zlib.error) as error:
        raise BadInput(f"The log {path} cannot be read: {error}") from None
    if not reads:
        raise BadInput(
            f"{path} holds no GET of the placement API. It must be a log of Placement, Apache or uWSGI, in UTF-8."
        )
    return reads


def _reads(lines: Iterator[str], prefixes: set[str], newest: int) -> Iterator[Read]:
    for found in filter(None, map(_GET.search, lines)):
        for prefix in prefixes:
            read = Read(found[1].removeprefix(prefix) or "/", min(int(found[2] or newest), newest))
            # A log may be shared with other services, and holds whatever strangers sent. With .. in a path,
            # the token could be sent to one of those services.
            if _OURS.fullmatch(read.path) and ".." not in read.path.split("/"):
                yield read
