"""Every way in which the comparison changes one part of a request. Most, not all, make it wrong."""

import re

from tests.differential.call import NO_BODY
from tests.differential.fleet import FLAT, NO_PROVIDER, OTHER_PROJECT, PROJECT, RACK, ZONE

UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_ANY_TYPE = [None, True, 1, "1", [], {}]
_NUMBERS = [-1, 0, 1.5, 2**31 - 1, 2**31, 2**63, 3.5e38, float("nan"), float("inf")]
_NAMES = ["", "CUSTOM_NONE", "CUSTOM_", "NONE", "custom_gold", "CUSTOM_A-B", "CUSTOM_É", "CUSTOM_IDLE\n"]
_LONG_NAMES = ["CUSTOM_".ljust(length, "X") for length in (255, 256)]
_TEXTS = [
    "",
    " ",
    " padded ",
    "ünï 🦋",
    "a\nb",
    "a\0b",
    "\ud800",
    "%s'\"",
    *("x" * n for n in (200, 201, 255, 256)),
]


def _other_texts(text):
    if UUID.fullmatch(text):
        return [
            "",
            "nonsense",
            NO_PROVIDER,
            text.upper(),
            text.replace("-", ""),
            "-" * 36,
            f"{text}0",
            f"{{{text}}}",
        ]
    return [*_NAMES, *_LONG_NAMES, text.lower()] if text.isupper() else _TEXTS


def _other_values(value):
    yield from _ANY_TYPE
    if isinstance(value, dict):
        yield value | {"extra": 1}
        for key, inner in value.items():
            yield {k: v for k, v in value.items() if k != key}
            if key.isupper() or UUID.fullmatch(key) or key.startswith("_"):
                for other in _other_texts(key):
                    yield {other if k == key else k: v for k, v in value.items()}
            for other in _other_values(inner):
                yield value | {key: other}
    elif isinstance(value, list) and value:
        yield [*value, value[0]]
        for other in _other_values(value[0]):
            yield [other, *value[1:]]
    elif isinstance(value, str):
        yield from _other_texts(value)
    elif isinstance(value, int | float):
        yield from [*_NUMBERS, float(value), value + 1]


def bodies(call):
    if call.body is NO_BODY or isinstance(call.body, bytes):
        return
    payload = call.payload
    for body in [*_other_values(call.body), b"", b"{", b"\xff", payload + b"x", b" " + payload + b"\r\n"]:
        yield call.but(body=body)


_TRAIT_VALUES = [
    "CUSTOM_NONE", "!CUSTOM_NONE", "custom_gold", "!", "!!CUSTOM_GOLD", "! CUSTOM_GOLD", "!CUSTOM_GOLD",
    "in:", "CUSTOM_GOLD,CUSTOM_GOLD", "CUSTOM_GOLD, !CUSTOM_NET", "CUSTOM_GOLD,,CUSTOM_NET",
    "CUSTOM_GOLD,!CUSTOM_GOLD", "in:CUSTOM_GOLD", "in:CUSTOM_GOLD, HW_NUMA_ROOT", "in:CUSTOM_GOLD,",
    "in:CUSTOM_GOLD,!CUSTOM_NET", "in:CUSTOM_GOLD,CUSTOM_NONE", "!in:CUSTOM_GOLD,CUSTOM_NET",
    "CUSTOM_GOLD,in:CUSTOM_NET",
]  # fmt: skip
_QUERY_VALUES = {
    "resources": [
        "VCPU", "VCPU:", ":1", "VCPU:0", "VCPU:-1", "VCPU:+1", "VCPU:01", "VCPU:1.0", "VCPU:x", "VCPU:1:1",
        "VCPU: 1", "VCPU :1", "vcpu:1", "CUSTOM_NONE:1", "VCPU:1, MEMORY_MB:2", "VCPU:100,VCPU:1",
        f"VCPU:{2**31 - 1}", f"VCPU:{2**31}", f"VCPU:{2**63}", "VCPU:1;MEMORY_MB:2",
    ],
    "required": _TRAIT_VALUES,
    "root_required": _TRAIT_VALUES,
    "member_of": [
        "in:", "!", "!in:", f"in:{ZONE}", f"{ZONE},{RACK}", f"in:{ZONE},", f"in:{ZONE},x",
        f"in:{ZONE}, {RACK}", f"in:{ZONE},{ZONE}", f"in:{ZONE},!{RACK}", f"!{RACK}", f"!!{RACK}",
        f"!{ZONE},{RACK}", f"!in:{RACK}",
        f"out:{ZONE}", ZONE.upper(), f"!{ZONE.replace('-', '')}",
    ],
    "in_tree": [NO_PROVIDER, FLAT.upper(), FLAT.replace("-", ""), f"{FLAT},{FLAT}"],
    "uuid": [NO_PROVIDER, FLAT.upper(), FLAT.replace("-", "")],
    "name": [
        "FLAT", "fla%", "x" * 201, "in:", "startswith:", "startswith:custom_", "startswith:CUSTOM%",
        "in:CUSTOM_GOLD,",
        "startswith:CUSTOM_G_LD", "in:CUSTOM_GOLD, CUSTOM_NET", "in:A:B", "like:CUSTOM_GOLD",
        "in_CUSTOM_GOLD",
    ],
    "associated": ["TRUE", "false", "1", "yes"],
    "limit": ["0", "-1", "1", "01", "+1", "1.5", str(2**31), str(2**64)],
    "group_policy": ["none", "isolate", "NONE"],
    "same_subtree": ["_a", "_b", "_a,_a", "_a, _b", "_a,_b,_c", "a,b"],
    "project_id": [PROJECT.upper(), "x" * 255, "x" * 256],
    "user_id": ["x" * 255, "x" * 256],
    "consumer_type": ["all", "unknown", "ALL", "instance", "A-B", "X" * 255, "X" * 256, "allx"],
}  # fmt: skip


def queries(call):
    if call.method == "GET" or call.body is not NO_BODY:
        yield call.but(query=(*call.query, ("extra", "1")))
    for place, (key, value) in enumerate(call.query):
        before, after = call.query[:place], call.query[place + 1 :]
        own = next((values for prefix, values in _QUERY_VALUES.items() if key.startswith(prefix)), [])
        others = ["", " ", ",", "nonsense", "é", "\udcff", "a\0b", f" {value} ", f"{value},", *own]
        replacements = [
            [],
            *([(key, other)] for other in others),
            *([(other, value)] for other in (key.upper(), f"{key}9", f"{key}_z", f"{key}.", f"{key}\n")),
            *([(key, value), (key, other)] for other in (value, "nonsense", "")),
            [(key, "nonsense"), (key, value)],
        ]
        for pairs in replacements:
            yield call.but(query=(*before, *pairs, *after))


def paths(call):
    parts = call.path.split("/")
    yield call.but(path=f"{call.path}/")
    yield call.but(path=f"{call.path}/extra")
    for place, part in enumerate(parts):
        if part.isupper() or UUID.fullmatch(part):
            for other in _other_texts(part):
                yield call.but(path="/".join([*parts[:place], other, *parts[place + 1 :]]))


def methods(call):
    for method in ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"):
        yield call.but(method=method)


_ACCEPTS = [
    None, "", "*/*", "application/*", "text/plain", "text/html", "application/xml", "APPLICATION/JSON",
    "nonsense", "text/html,application/json;q=0.5", "application/json;q=0", "application/json; charset=utf-8",
    "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8",
    "text/*", "text/plain,application/json", "text/html;q=0.9,application/json", "text/plain,*/*",
    "application/json, */*", "application/json, text/html",
]  # fmt: skip
_CONTENT_TYPES = [
    None, "", "text/plain", "application/json; charset=UTF-8", "APPLICATION/JSON",
    "application/json-patch+json", "application/x-www-form-urlencoded",
]  # fmt: skip


def media(call):
    for accept in _ACCEPTS:
        yield call.with_headers({"Accept": accept})
    for content_type in _CONTENT_TYPES:
        yield call.with_headers({"Content-Type": content_type})
    if call.body is NO_BODY:
        yield call.but(body={"meaningless": 1})
        yield call.but(body=b"x", headers={"Content-Type": "text/plain"})
        yield call.but(body=b"x", headers={"Content-Type": None})
    else:
        yield call.but(body=NO_BODY)


_VERSION_HEADERS = [
    None, "", "placement", "placement 1", "placement 1.", "placement 1.2.3", "placement x.y",
    "placement 1.40", "placement 2.0", "placement 0.9", "placement 1.-1", "placement 1.015", "Placement 1.20",
    "placement  1.20", "compute 2.1", "compute 2.1, placement 1.20", "placement 1.2, placement 1.30", "1.20",
]  # fmt: skip


def version_headers(call):
    for value in _VERSION_HEADERS:
        yield call.with_headers({"OpenStack-API-Version": value})


def callers(call):
    for token, roles, scope in [
        (None, None, None),
        ("", None, None),
        ("admin", None, None),
        ("admin", "", None),
        ("user", None, None),
        ("user", "Admin", None),
        ("user", "member, service", None),
        ("user", "service", None),
        (f"user:{PROJECT}", "reader", None),
        (f"user:{PROJECT}", "member", None),
        (PROJECT, "member,reader", None),
        (f"user:{OTHER_PROJECT}", "member,reader", None),
        ("user", "admin,service", "all"),
        ("user", "reader", "all"),
    ]:
        yield call.with_headers({"X-Auth-Token": token, "X-Roles": roles, "OpenStack-System-Scope": scope})
    for roles in ("reader", "admin,service"):
        for claimed in [
            {"X-Project-Id": PROJECT},
            {"X-Project-Id": OTHER_PROJECT},
            {"X-Project-Id": PROJECT, "OpenStack-System-Scope": "all"},
            {"X-Domain-Id": "default"},
        ]:
            yield call.with_headers({"X-Auth-Token": "user", "X-Roles": roles, **claimed})


CONTENT = (bodies, queries, paths)
ENVELOPE = (methods, media, version_headers, callers)
