"""The differences that are meant. Each title is a term of docs/differences.rst."""

import json
import re

from tests.differential import search_faults

_REASONS = {}


def unexplained(seen):
    """The aspects of a difference that no reason accounts for. None ever accounts for a 5xx of ours."""
    left = dict(seen.aspects)
    for applies, aspects in _REASONS.values():
        covered = left.keys() & (aspects or left)
        if covered and seen.ours.status < 500 and applies(seen):
            left = {name: values for name, values in left.items() if name not in covered}
    return left


def titles():
    return set(_REASONS)


def _reason(title, *aspects):
    """With no `aspects`, the reason accounts for the whole answer."""

    def register(applies):
        _REASONS[title] = applies, aspects
        return applies

    return register


def _sent(seen, pattern):
    return re.search(pattern, f"{seen.call.target} {(seen.call.payload or b'').decode(errors='replace')}")


def _we_refuse(seen, words):
    return seen.ours.status == 400 and re.search(words, seen.ours.detail or seen.ours.text)


@_reason("The newest version", "body", "error max_version")
def _newest_version(seen):
    if "body" in seen.aspects:
        return seen.ours.is_json and json.loads(seen.ours.text.replace("1.102", "1.39")) == seen.theirs.json
    return seen.aspects["error max_version"] == ("1.102", "1.39")


@_reason("Headers that upstream omits", "vary", "allow", "last-modified")
def _more_headers(seen):
    return all(seen.aspects[name][1] is None for name in seen.aspects.keys() & {"vary", "allow", "last-modified"})


@_reason("Spellings of a UUID")
def _uuid_spelling(seen):
    return _sent(seen, r"[A-F]{8}-0000|[a-f]{8}00004000|(\{|%7B)[a-f]{8}-")


@_reason("Spaces in a query")
def _spaces(seen):
    return any(re.search(r"^\s|\s$|\s[,:]|[,:!]\s", value) for _, value in seen.call.query)


@_reason("Repeats")
def _repeats(seen):
    return _we_refuse(seen, "only once|is repeated|given twice")


@_reason("Values that cannot be stored")
def _unstorable(seen):
    odd = r"\\u0000|%00|%FF|\\ud800|%ED%A0|NaN|Infinity|3\.5e\+38|9223372036854775808|\"allocation_ratio\": -"
    return seen.ours.status in (400, 404) and _sent(seen, odd)


@_reason("Malformed names")
def _malformed_name(seen):
    ends_in_newline = seen.ours.status in (400, 404) and _sent(seen, r'%0A\b|\\n"')
    is_junk = seen.ours.status == 400 and _sent(
        seen, r'-{36}|1{65}=|!!|=allx|"name": ""|name=like:|(limit|policy)=nonsense&'
    )
    return ends_in_newline or is_junk or _we_refuse(seen, r"is not a resource class|Expected `object`.*inventories\[")


@_reason("Name filters")
def _name_filter(seen):
    is_pattern = any(re.match("startswith:(custom_|CUSTOM%|CUSTOM_G_LD)", name) for name in seen.call.values("name"))
    return seen.ours.status == seen.theirs.status == 200 and (is_pattern or "" in seen.call.values("name"))


@_reason("Media types")
def _media_type(seen):
    headers = seen.call.headers
    is_json = headers.get("Content-Type") == "APPLICATION/JSON" or "json; charset" in (headers.get("Accept") or "")
    is_html_head = seen.call.method == "HEAD" and set(seen.aspects) <= {"content-type", "vary"}
    return is_html_head or (is_json and (seen.theirs.status in (406, 415) or "content-type" in seen.aspects))


@_reason("Unknown names in a search")
def _unknown_name(seen):
    is_empty = seen.theirs.status == 200 and not any(seen.theirs.json.values())
    return is_empty and _we_refuse(seen, "No such (trait|resource class)")


@_reason("Claims that make nothing worse")
def _units_changed_under_a_claim(seen):
    return not seen.is_as_built and seen.ours.status == 204 and "violate inventory constraints" in seen.theirs.detail


@_reason("Impossible inventories")
def _impossible_inventory(seen):
    is_stale = seen.theirs.status == 409 and "generation conflict" in seen.theirs.text
    return (is_stale or seen.call.path == "/reshaper") and _we_refuse(seen, "Invalid inventory for")


for _title, _applies in search_faults.FAULTS.items():
    _reason(_title)(_applies)
