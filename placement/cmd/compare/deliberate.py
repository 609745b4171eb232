"""Recognising the ways in which a read is meant to differ from upstream's. Each title is a term of the manual's page
"Differences from OpenStack Placement". tests/differential uses these too, and adds those of writes and headers.
"""

import json
import re
from collections.abc import Callable

from placement.cmd.compare.exchange import SEARCH, Exchange, Read
from placement.objects.names import POOL_TRAIT, canonical_uuid

_MALFORMED = r"%0A\b|-{36}|\d{65}=|!!|type=all\w|^/traits\?.*name=(?!in:|startswith:)\w+:"


def reason_for(seen: Exchange) -> str | None:
    """The title of the difference, if it is a deliberate one. A failure of the new service never is."""
    return next((title for title, applies in REASONS.items() if 0 < seen.new.status < 500 and applies(seen)), None)


def is_refused(seen: Exchange, words: str) -> bool:
    return seen.new.status == 400 and bool(re.search(words, seen.new.detail or seen.new.text))


def _is_refused_for(seen: Exchange, sent: str) -> bool:
    return seen.new.status in (400, 404) and bool(re.search(sent, seen.read.target))


def _newest_version(seen: Exchange) -> bool:
    old, new = (re.sub(r'"max_version": ?"[\d.]+"', '"max_version": 0', side.text) for side in (seen.old, seen.new))
    return seen.read.path == "/" and seen.old.is_json and seen.new.is_json and json.loads(old) == json.loads(new)


def _uuid_spelling(seen: Exchange) -> bool:
    words = re.split("[/,!]|in:", "/".join([seen.read.path, *seen.read.values("uuid", "in_tree", "member_of")]))
    return any(canonical_uuid(word) not in (None, word) for word in words)


def _repeats(seen: Exchange) -> bool:
    keys = [key for key, _ in seen.read.query if not key.startswith(("member_of", "required", "same_subtree"))]
    upstream_drops_a_bad_value = len(set(keys)) < len(keys) and is_refused(seen, "must be|is not a 'uuid'")
    return upstream_drops_a_bad_value or is_refused(seen, "only once|is repeated|given twice")


def _name_filter(seen: Exchange) -> bool:
    if not (seen.old.status == seen.new.status == 200 and (names := seen.read.values("name"))):
        return False
    if seen.read.path == "/traits":  # upstream's pattern finds all that the plain prefix does, and more
        kind, _, prefix = names[0].partition(":")
        old, new = set(seen.old.json["traits"]), set(seen.new.json["traits"])
        return kind == "startswith" and old > new == {name for name in old if name.startswith(prefix)}
    found = [one["name"] for side in (seen.old, seen.new) for one in side.json.get("resource_providers", ())]
    return "" in names or any(name != names[0] and name.casefold() == names[0].casefold() for name in found)


def _unknown_name(seen: Exchange) -> bool:
    is_empty = seen.old.status == 200 and not any(seen.old.json.values())
    return is_empty and is_refused(seen, "No such (trait|resource class)")


def _groups(read: Read) -> dict[str, set[str]]:
    """The classes that each group of a search asks for, by its suffix."""
    groups: dict[str, set[str]] = {}
    for key, value in read.query:
        if found := re.fullmatch("(resources|required|member_of|in_tree)(.*)", key):
            classes = groups.setdefault(found[2], set())
            classes.update(item.partition(":")[0] for item in value.split(",") if found[1] == "resources")
    return groups


def _upstream_misses_some(seen: Exchange) -> bool:
    if not seen.is_answered_search:
        return False
    old, new = seen.old.candidates.keys(), seen.new.candidates.keys()
    return len(new) > len(old) if seen.read.values("limit") else new > old


def _duplicates(seen: Exchange) -> bool:
    return (
        seen.is_answered_search
        and seen.read.minor < 34
        and len(seen.old.candidates) < len(seen.old.json["allocation_requests"])
        and (bool(seen.read.values("limit")) or seen.old.candidates.keys() == seen.new.candidates.keys())
    )


def _class_in_two_groups(seen: Exchange) -> bool:
    groups = _groups(seen.read)
    unsuffixed = groups.pop("", set())
    return seen.is_answered_search and any(unsuffixed & classes for classes in groups.values())


def _pools(seen: Exchange) -> bool:
    if (seen.read.path, seen.old.status, seen.new.status) == (SEARCH, 500, 200):
        return bool(re.search(r"\s\d+\s*$", seen.old.detail))  # for a child pool, upstream says only its id
    if not (_upstream_misses_some(seen) and len(_groups(seen.read)) > 1):
        return False
    return any(POOL_TRAIT in one.get("traits", [POOL_TRAIT]) for one in seen.new.json["provider_summaries"].values())


REASONS: dict[str, Callable[[Exchange], bool]] = {
    "The newest version": _newest_version,
    "Usages on PostgreSQL": lambda seen: (
        (seen.read.path, seen.old.status, seen.new.status) == ("/usages", 500, 200) and seen.read.minor >= 38
    ),
    "Spellings of a UUID": _uuid_spelling,
    "Spaces in a query": lambda seen: any(re.search(r"^\s|\s$|\s[,:]|[,:!]\s", text) for _, text in seen.read.query),
    "Repeats": _repeats,
    "Values that cannot be stored": lambda seen: _is_refused_for(seen, r"%00|%FF|%ED%A0|\d{19}"),
    "Malformed names": lambda seen: _is_refused_for(seen, _MALFORMED),
    "Name filters": _name_filter,
    "Unknown names in a search": _unknown_name,
    "Duplicate candidates": _duplicates,
    "A class in two groups": _class_in_two_groups,
    "Pools": _pools,
    "Aggregates of a root and its child": lambda seen: (
        _upstream_misses_some(seen) and [key for key, _ in seen.read.query].count("member_of") > 1
    ),
    "Groups without resources": lambda seen: _upstream_misses_some(seen) and not all(_groups(seen.read).values()),
}
