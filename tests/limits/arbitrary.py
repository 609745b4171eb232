"""Seeded requests for any operation in the route table: mostly right, and wrong in a place or two."""

import json
import re
from urllib.parse import quote

from msgspec import inspect

from placement.api.bodies import shape_at
from placement.api.handlers.claims import ListedAllocations
from placement.api.handlers.resource_classes import ClassName
from placement.api.versions import Feature
from tests.support.client import uuid_of

# Claims go to the host and its child. Other writes go to the spare, so that the fleet lasts.
HOST, CHILD, POOL, SPARE, ZONE, VM = map(uuid_of, ["host", "child", "pool", "spare", "zone", "vm"])
SPARE_NAME = "CUSTOM_SPARE"
ODD_TEXTS = [
    *("", " ", "\t\r\n", "\0", "a\0b", "\ud800", "\udcff", "\ufeff", "é", "🦋", "İ", "٣", "²", "\u2028"),
    *("%s", "%(a)s", ":a", "'", '"', "\\", "%", "?", "{0}", ",", ":", "!", "in:", "!in:", "&", "=", "+", "/"),
    *("0", "-1", "1.5", "1e9", "nan", str(2**31), str(2**63 - 1), str(2**63), "9" * 5000, "true", "all"),
    *("CUSTOM_", "CUSTOM_NONE", "custom_gold", "X" * 255, "X" * 256, "🦋" * 200, "🦋" * 255, "-" * 36),
    *(HOST.upper(), HOST.replace("-", ""), f"{{{HOST}}}", f"urn:uuid:{HOST}", f"{HOST}\n", uuid_of("nobody")),
    *("0001-01-01T00:00:00+23:59", "9999-12-31T23:59:59-23:59"),
]
ODD_NUMBERS = [-1, 0, 2**31 - 1, 2**31, 2**63 - 1, 2**63, 10**400, 0.5, -0.0, 5e-324, 1e-40, 3.4e38, 1e308]
ODD_NUMBERS += [float("nan"), float("inf")]
ODD_VALUES = [None, True, [], {}, [[]], [None], {"": {}}, *ODD_NUMBERS, *ODD_TEXTS[:8]]

_CLASSES = ["VCPU", "DISK_GB", "CUSTOM_GOLD"]
_TRAITS = ["CUSTOM_FAST", "HW_CPU_X86_AVX", "MISC_SHARES_VIA_AGGREGATE"]
_RESOURCES = ["VCPU:1", "VCPU:2,DISK_GB:5", "CUSTOM_GOLD:1", "DISK_GB:1", "VCPU:9999"]
# By the name of a field or parameter, or of the mapping whose key it is.
_TEXTS = {
    "allocations": [HOST, HOST, CHILD],
    "aggregates": [ZONE, uuid_of("rack")],
    "associated": ["true", "False"],
    "consumer_type": ["INSTANCE"],
    "expand": ["inventories,usages", "traits", "aggregates"],
    "explain": ["true", "false"],
    "group_policy": ["none", "isolate"],
    "hosts": [HOST],
    "inventories": _CLASSES,
    "limit": ["1", "1000"],
    "member_of": [ZONE, f"in:{ZONE},{HOST}", f"!{HOST}", f"!in:{ZONE},{HOST}"],
    "order": ["spread", "pack", "random"],
    "policy": ["affinity", "anti-affinity", "soft-affinity", "soft-anti-affinity"],
    "replacing": [VM],
    "required": [*_TRAITS, "!CUSTOM_FAST", "in:CUSTOM_FAST,HW_CPU_X86_AVX", "CUSTOM_FAST,!HW_CPU_X86_AVX"],
    "resource_class": _CLASSES,
    "root_required": ["CUSTOM_FAST", "!CUSTOM_FAST", "in:CUSTOM_FAST,HW_CPU_X86_AVX"],
    "same_subtree": ["1", "1,2", "1,_a"],
    "selection": ["reweigh", "first_hosts"],
    "to": [f"member_of={ZONE}"],
    "traits": _TRAITS,
    "weigh": ["VCPU", "VCPU:2"],
    "workload": ["web", "batch"],
    "workloads": ["web", "batch"],
}
# The fields that a body then needs, and those that it may not have.
_WAYS = [
    ({"request", "consumers"}, {"groups"}),
    ({"groups"}, {"request", "consumers", "workload"}),
    ({"hosts"}, {"member_of"}),
]


def build_fleet(client):
    stock = dict.fromkeys(_CLASSES, 1000)
    client.provider("host", stock, traits=_TRAITS[:1], aggregates=[ZONE])
    client.provider("child", stock, parent=HOST, traits=_TRAITS[1:2])
    client.pool("pool", {"DISK_GB": 1000}, [ZONE])
    client.provider("spare", stock)
    client.claim(VM, {HOST: dict.fromkeys(_CLASSES, 1)})


def body_shape(operation, version):
    """What the operation takes at this version, which in three cases is not what the route table shows."""
    if operation.body_until and operation.body_until not in version:
        return ClassName
    if operation.path.startswith("/allocations/") and Feature.ALLOCATIONS_BY_PROVIDER not in version:
        return operation.body and shape_at(ListedAllocations, version)
    if operation.path.endswith("/aggregates") and Feature.AGGREGATE_GENERATION not in version:
        return operation.body and list[str]
    return operation.body and shape_at(operation.body, version)


class Arbitrary:
    """Each choice is an odd one with the chance `oddness`."""

    def __init__(self, random, oddness, generation=0):
        self.random, self.oddness, self.generation = random, oddness, generation

    def _is_odd(self):
        return self.random.random() < self.oddness

    def _fresh_uuid(self):
        return uuid_of(str(self.random.random()))

    def _spoilt(self, text):
        if not self._is_odd():
            return text
        parts = re.split("([,:!])", text)
        odd, place = self.random.choice(ODD_TEXTS), self.random.randrange(len(parts))
        parts[place] = self.random.choice([odd, odd, parts[place] + odd])
        return "".join(parts)

    def path(self, operation):
        names = {"uuid": SPARE, "resource_class": "VCPU"}
        needs_a_consumer = operation.method == "GET" or operation.path.endswith("/workload")
        names |= {"consumer_uuid": VM if needs_a_consumer else self._fresh_uuid()}
        names |= {"name": SPARE_NAME}
        quoted = {key: _quoted(self._spoilt(name).replace("/", "") or "x", "ignore") for key, name in names.items()}
        return operation.path.format(**quoted)

    def query(self, parameters, version):
        pairs = []
        known = [parameter for parameter in parameters if parameter.since in version or self._is_odd()]
        is_search = any(parameter.takes_suffix for parameter in known)
        is_granular = is_search and Feature.GRANULAR_GROUPS in version
        suffixes = ["", "1", "2", *["_a"] * (Feature.NAMED_SUFFIXES in version)] if is_granular else [""]
        suffixes = self.random.sample(suffixes, self.random.randint(1, len(suffixes)))
        for parameter in known:
            is_needed = parameter.is_required or (is_search and parameter.name in ("resources", "group_policy"))
            for suffix in suffixes if parameter.takes_suffix else [""]:
                for _ in range((is_needed or self.random.random() < 0.25) + self._is_odd()):
                    pairs.append((parameter.name + suffix, self._argument(parameter)))
        return "&".join(f"{_quoted(self._spoilt(key))}={_quoted(self._spoilt(value))}" for key, value in pairs)

    def _argument(self, parameter):
        by_schema = {"uuid": [HOST], "date-time": ["2020-01-01T00:00:00Z"], "integer": ["1"]}
        texts = _TEXTS | {"resources": _RESOURCES, "name": ["in:CUSTOM_FAST", "startswith:CUSTOM_", "host"]}
        fallback = by_schema.get(parameter.schema.get("format", parameter.schema["type"]), [HOST])
        return self.random.choice(texts.get(parameter.name, fallback))

    def body(self, shape):
        data = json.dumps(self._value(inspect.type_info(shape), "$")).encode()
        if self._is_odd():
            place = self.random.randrange(len(data))
            data = data[:place] + self.random.choice([b"", self.random.randbytes(1) + data[place:]])
        return data

    def _value(self, kind, name):
        if isinstance(kind, inspect.Metadata):
            return self._value(kind.type, name)
        if self._is_odd():
            is_number = isinstance(kind, inspect.IntType | inspect.FloatType)
            return self.random.choice(ODD_NUMBERS if is_number else ODD_VALUES)
        match kind:
            case inspect.StructType():
                chosen = [f for f in self._usual_fields(kind) if not self._is_odd()]
                chosen += [f for f in kind.fields if f not in chosen and self._is_odd()]
                return {self._spoilt(field.name): self._value(field.type, field.name) for field in chosen}
            case inspect.DictType():
                keys = [self._key(kind, name) for _ in range(self.random.randint(1, 2))]
                return {self._spoilt(key): self._value(kind.value_type, "mapped") for key in keys}
            case inspect.ListType():
                return [self._value(kind.item_type, name) for _ in range(kind.min_length or 1)]
            case inspect.UnionType():
                return None if name == "consumer_generation" else self._value(self.random.choice(kind.types), name)
            case inspect.LiteralType():
                return self.random.choice(kind.values)
        return self._scalar(kind, name)

    def _usual_fields(self, kind):
        """The required ones and some others. Of two sets of fields that stand for each other, just one."""
        names = {field.name for field in kind.fields}
        needed, barred = self.random.choice([way for way in _WAYS if way[0] <= names] or [(set(), set())])
        fields = [field for field in kind.fields if field.name not in barred]
        return [field for field in fields if field.required or field.name in needed or self.random.random() < 0.4]

    def _key(self, mapping, name):
        value = mapping.value_type
        fields = [field.name for field in value.fields] if isinstance(value, inspect.StructType) else []
        if "project_id" in fields:
            return self._fresh_uuid()
        if "inventories" in fields:
            return SPARE
        return self.random.choice(_CLASSES if name == "resources" else _TEXTS.get(name, ["1"]))

    def _scalar(self, kind, name):
        match kind:
            case inspect.NoneType():
                return None
            case inspect.BoolType():
                return self.random.random() < 0.5
            case inspect.IntType() | inspect.FloatType():
                return {"resource_provider_generation": self.generation, "total": 1000, "max_unit": 50}.get(name, 1)
        texts = _TEXTS | {
            "name": [SPARE_NAME, f"CUSTOM_{self.random.randrange(10**6)}"],
            "request": [f"resources={resources}" for resources in _RESOURCES],
            "uuid": [HOST, self._fresh_uuid()],
            "parent_provider_uuid": [POOL, CHILD],
            "resource_class": [*_CLASSES, "VGPU"],
        }
        return self._spoilt(self.random.choice(texts.get(name) or [self._fresh_uuid()]))


def _quoted(text, errors="surrogatepass"):
    return quote(text, safe="", errors=errors)
