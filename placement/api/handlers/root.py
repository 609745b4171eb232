"""The version document."""

from msgspec import Struct

from placement.api.descriptions import Link
from placement.api.operation import Call, Reply
from placement.api.versions import LATEST, OLDEST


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
