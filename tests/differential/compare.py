"""What must be the same in two answers, and what may vary."""

import re
from email.utils import parsedate_to_datetime

from placement.cmd.compare.exchange import canonical
from tests.differential.spoil import UUID

_HEADERS = ["allow", "cache-control", "location", "openstack-api-version", "vary", "www-authenticate"]
_ORDERED_LISTS = {"links", "resource_classes"}

# Clients act on the absence of these too.
_NAME_CLASH = "Conflicting resource provider name:"
_STALE_CONSUMER = "consumer generation conflict"
# What clients look for in a detail, and in the paths that they look for it.
_PHRASES = {
    r"No resource provider with uuid \S+ found": "^/resource_providers/",
    r"No inventory of class \w+ for [-\w]+": "/inventories/",
    r"No inventory of class \w+ found for delete": "/inventories/",
    r"update conflict: Inventory for '\w+' on resource provider '\S+' in use\.": "/inventories",
    "Unknown resource class": "/inventories",
    r"No such resource class(?= \w)": "^/resource_classes|^/allocation_candidates",
    "re-parenting a provider is not currently allowed": "",
    r"Please update the generation and try again\.": "",
    "No such trait": "",
    r"placement:[a-z_:]+ ": "",  # the policy rule that refused
    "Cannot delete standard resource class": "",
    "JSON does not validate": "",
    "is not a 'uuid'": "",
}


def differences(call, ours, theirs, built_at):
    """{aspect: (our value, upstream's)} for each aspect in which the answers differ.

    The two never write at one instant, so Last-Modified is compared only as before or after `built_at`.
    """
    if ours.status != theirs.status:
        return {"status": (ours.status, theirs.status)}
    left, right = _aspects(call, ours, built_at), _aspects(call, theirs, built_at)
    found = {name: (left.get(name), right.get(name)) for name in left | right if left.get(name) != right.get(name)}
    if ours.error and theirs.error:
        for phrase, paths in _PHRASES.items():
            said = re.search(paths, call.path) and re.search(phrase, theirs.detail)
            if said and said[0] not in ours.detail:
                found["phrase"] = (None, said[0])
        if "\n" in ours.detail or not ours.detail:
            found["detail"] = (ours.detail, "one line")
    return found


def _creates_a_provider(call):
    return (call.method, call.path) == ("POST", "/resource_providers")


def invents_a_uuid(call):
    return _creates_a_provider(call) and b'"uuid"' not in (call.payload or b"")


def _aspects(call, answer, built_at):
    aspects = {name: answer.headers.get(name) for name in _HEADERS}
    aspects["allow"] = aspects["allow"] and sorted(aspects["allow"].split(", "))
    aspects["content-type"] = answer.headers.get("content-type", "").split(";")[0]
    aspects["request id"] = UUID.sub("UUID", answer.headers.get("x-openstack-request-id", ""))
    if modified := answer.headers.get("last-modified"):
        is_stored_time = parsedate_to_datetime(modified).timestamp() <= built_at
        aspects["last-modified"] = "as built" if is_stored_time else "later"
    if answer.error:
        aspects |= {f"error {key}": value for key, value in answer.error.items() if key != "detail"}
        aspects["error request_id"] = answer.error.get("request_id") == answer.headers.get("x-openstack-request-id")
        deciding = _NAME_CLASH if _creates_a_provider(call) else _STALE_CONSUMER
        aspects[deciding] = deciding in answer.detail
    elif answer.status < 400:
        aspects["body"] = _body(call, answer)
    if invents_a_uuid(call):
        aspects |= {name: UUID.sub("UUID", aspects.get(name) or "") for name in ("location", "body")}
    return aspects


def _body(call, answer):
    if not answer.is_json:
        return answer.text
    body = answer.json
    if "allocation_requests" in body and call.values("limit"):
        body = len(body["allocation_requests"])  # which ones a limit keeps is not promised
    return canonical(body, _ORDERED_LISTS)
