"""The differences that are meant. Each title is a term of docs/differences.rst.

`placement-manage compare` knows those that a GET can show. This adds the ones of bodies, headers and writes.
"""

import re

from placement.cmd.compare import deliberate as in_reads
from placement.cmd.compare.exchange import Exchange, Read

_REASONS = {}


def unexplained(seen):
    """The aspects of a difference that no reason accounts for. None ever accounts for a 5xx of ours."""
    left = dict(seen.aspects)
    if reason := in_reads.reason_for(_as_a_read(seen)):
        left = {name: values for name, values in left.items() if reason == "The newest version" and name != "body"}
    for applies, aspects in _REASONS.values():
        covered = left.keys() & (aspects or left)
        if covered and seen.ours.status < 500 and applies(seen):
            left = {name: values for name, values in left.items() if name not in covered}
    return left


def titles():
    return {*_REASONS, *in_reads.REASONS}


def _as_a_read(seen):
    return Exchange(Read(seen.call.target, seen.call.minor), seen.theirs, seen.ours)


def _reason(title, *aspects):
    """With no `aspects`, the reason accounts for the whole answer."""

    def register(applies):
        _REASONS[title] = applies, aspects
        return applies

    return register


def _sent(seen, pattern):
    return re.search(pattern, (seen.call.payload or b"").decode(errors="replace"))


def _we_refuse(seen, words):
    return in_reads.is_refused(_as_a_read(seen), words)


@_reason("The newest version", "error max_version")
def _newest_version(seen):
    return seen.aspects["error max_version"] == ("1.102", "1.39")


@_reason("Whole numbers", "body")
def _number_as_it_was_sent(seen):
    is_odd = _sent(seen, r'"allocation_ratio": \d+[,}]|"(total|reserved|m.._unit|step_size)": \d+\.0')
    return is_odd and seen.ours.json == seen.theirs.json


@_reason("Headers that upstream omits", "vary", "allow", "last-modified")
def _more_headers(seen):
    return all(seen.aspects[name][1] is None for name in seen.aspects.keys() & {"vary", "allow", "last-modified"})


@_reason("Spellings of a UUID")
def _uuid_spelling(seen):
    return _sent(seen, r"[A-F]{8}-0000|[a-f]{8}00004000|\{[a-f]{8}-")


@_reason("Values that cannot be stored")
def _unstorable(seen):
    odd = r"\\u0000|\\ud800|NaN|Infinity|3\.5e\+38|9223372036854775808|\"allocation_ratio\": -"
    return seen.ours.status in (400, 404) and _sent(seen, odd)


@_reason("Malformed names")
def _malformed_name(seen):
    ends_in_newline = seen.ours.status in (400, 404) and _sent(seen, r'\\n"')
    is_junk = seen.ours.status == 400 and _sent(seen, r'-{36}|"name": ""')
    return ends_in_newline or is_junk or _we_refuse(seen, r"is not a resource class|Expected `object`.*inventories\.")


@_reason("Media types")
def _media_type(seen):
    headers = seen.call.headers
    is_json = headers.get("Content-Type") == "APPLICATION/JSON" or "json; charset" in (headers.get("Accept") or "")
    is_html_head = seen.call.method == "HEAD" and set(seen.aspects) <= {"content-type", "vary"}
    return is_html_head or (is_json and (seen.theirs.status in (406, 415) or "content-type" in seen.aspects))


@_reason("Claims that make nothing worse")
def _units_changed_under_a_claim(seen):
    return not seen.is_as_built and seen.ours.status == 204 and "violate inventory constraints" in seen.theirs.detail


@_reason("Impossible inventories")
def _impossible_inventory(seen):
    is_stale = seen.theirs.status == 409 and "generation conflict" in seen.theirs.text
    return (is_stale or seen.call.path == "/reshaper") and _we_refuse(seen, "Invalid inventory for")
