"""The version document, and the links that other answers carry."""

from msgspec import Struct

from placement.api.operation import Call, Reply
from placement.api.versions import LATEST, OLDEST


class Link(Struct, gc=False):
    rel: str
    href: str


class VersionEntry(Struct):
    id: str
    min_version: str
    max_version: str
    status: str
    links: list[Link]


class Versions(Struct):
    versions: list[VersionEntry]


def show(_call: Call) -> Reply:
    """Show the range of microversions."""
    return Reply(Versions([VersionEntry("v1.0", OLDEST.text, LATEST.text, "CURRENT", [Link("self", "")])]))
