"""Reading JSON bodies. Each is declared once, with fields marked by the version that brought them."""

import json
import operator
import re
import types
from bisect import bisect_left
from collections.abc import Mapping
from functools import cache, reduce
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin

import msgspec
from msgspec import NODEFAULT, UNSET, Meta, Struct

from placement.api.versions import Feature, Version
from placement.objects.errors import BadInput
from placement.objects.names import canonical_uuid

T = TypeVar("T")


class Body(Struct, forbid_unknown_fields=True, kw_only=True):
    pass


def since(feature: Feature, description: str | None = None) -> Meta:
    """Marks a field that earlier versions do not have. A body then reads it as UNSET, and an answer omits it."""
    return Meta(description=description, extra={"since": feature}, extra_json_schema={"x-since": feature.version})


def matching(pattern: str, longest: int) -> Meta:
    # Python's $ lets a final newline through, and JSON Schema has no \Z.
    schema = {"pattern": f"^{pattern}$"}
    return Meta(pattern=rf"^{pattern}\Z", min_length=1, max_length=longest, extra_json_schema=schema)


NOT_EMPTY = Meta(min_length=1)
# For these two, the schema is only shown. `uuid_in` and `by_class` check them, as msgspec cannot name a bad key.
Uuid = Annotated[str, Meta(extra_json_schema={"format": "uuid"})]
ClassKey = Annotated[str, Meta(extra_json_schema={"pattern": "^[A-Z0-9_]+$"})]
UpperName = Annotated[str, matching("[A-Z0-9_]+", 255)]
CustomName = Annotated[str, matching("CUSTOM_[A-Z0-9_]+", 255)]
Text = Annotated[str, Meta(min_length=1, max_length=255)]
LABEL_PATTERN = "[A-Za-z0-9][A-Za-z0-9_.:-]{0,254}"  # the name of a workload or a rule
Label = Annotated[str, matching(LABEL_PATTERN, 255)]

_CLASS_NAME = re.compile("[A-Z0-9_]{1,255}")
UNSTORABLE = re.compile("[\0\ud800-\udfff]")  # NUL, and lone surrogates


def invalid(problem: str) -> BadInput:
    return BadInput(f"JSON does not validate: {problem}")


def decode(data: bytes, shape: type[T], version: Version) -> T:
    try:
        value = json.loads(data, parse_float=_number, object_pairs_hook=_object)
    except ValueError as error:
        raise BadInput(f"Malformed JSON: {error}") from None
    except RecursionError:
        raise BadInput("Malformed JSON: it is nested too deeply.") from None
    _check_text("$", value)
    return convert(value, shape_at(shape, version))  # type: ignore[no-any-return, arg-type]


def convert(value: object, shape: Any, field: str = "$") -> Any:
    try:
        return msgspec.convert(value, shape)
    except msgspec.ValidationError as error:
        problem = re.sub(
            "Expected (`[a-z]+`) of length >= 1", r"The \1 should be non-empty", _with_keys(error, value, shape)
        )
        raise invalid(problem if field == "$" else f"{problem} - at `{field}`") from None


def _with_keys(error: msgspec.ValidationError, body: Any, shape: Any) -> str:
    """msgspec writes [...] for the key of a map, as in `$.inventories[...].total`. This puts the real keys in."""
    problem, at, path = str(error).rpartition(" - at `$")
    if not at or "[...]" not in path:
        return str(error)

    def fails_with_first(count: int) -> bool:
        part.clear()
        part.update(items[:count])
        try:
            msgspec.convert(body, shape)
        except msgspec.ValidationError as again:
            return str(again) == str(error)
        return False

    part, named = body, ""
    for field, index in re.findall(r"\.(\w+)|\[([0-9]*)\.*\]", path):
        if not field and not index:
            # msgspec stops at the first bad entry. To find it, keep ever fewer entries until the error goes away.
            items = list(part.items())
            field, value = items[bisect_left(range(1, len(items)), True, key=fails_with_first)]
            part.clear()
            part[field] = value
        part, named = (part[int(index)], f"{named}[{index}]") if index else (part[field], f"{named}.{field}")
    return f"{problem}{at}{named}`"


def uuid_in(text: str, field: str) -> str:
    uuid = canonical_uuid(text)
    if uuid is None:
        raise invalid(f"{text!r} is not a 'uuid' - at `{field}`")
    return uuid


def uuids_in(texts: list[str], field: str) -> list[str]:
    uuids: dict[str, None] = {}
    for text in texts:
        if (uuid := uuid_in(text, field)) in uuids:
            raise invalid(f"{uuid} is given twice, so there are non-unique elements - at `{field}`")
        uuids[uuid] = None
    return list(uuids)


def by_uuid(mapping: Mapping[str, T], field: str) -> dict[str, T]:
    return dict(zip(uuids_in(list(mapping), field), mapping.values(), strict=True))


def by_class(mapping: Mapping[str, T], field: str) -> Mapping[str, T]:
    for name in mapping:
        if not _CLASS_NAME.fullmatch(name):
            raise invalid(f"{name!r} is not a resource class, which has only A-Z, 0-9 and _ - at `{field}`")
    return mapping


@cache
def shape_at(shape: Any, version: Version) -> Any:
    """The type without the fields that this version lacks."""
    origin, parts = get_origin(shape), get_args(shape)
    if origin is Annotated:
        return Annotated[shape_at(parts[0], version), *parts[1:]]
    if origin in (Union, types.UnionType):
        return reduce(operator.or_, [shape_at(part, version) for part in parts])
    if origin not in (None, Literal):
        return origin[tuple(shape_at(part, version) for part in parts)]
    if not isinstance(shape, type) or not issubclass(shape, Body):
        return shape
    fields: list[Any] = []
    absent = {}
    for field in msgspec.structs.fields(shape):
        if feature_of(field.type) in version:
            default = () if field.default is NODEFAULT else (field.default,)
            fields.append((field.name, shape_at(field.type, version), *default))
        else:
            absent[field.name] = UNSET
    return msgspec.defstruct(shape.__name__, fields, bases=(Body,), kw_only=True, namespace=absent)


def feature_of(annotation: Any) -> Feature | None:
    """What `since` has marked a field with."""
    parts = get_args(annotation)
    if get_origin(annotation) is Annotated:
        return next((meta.extra["since"] for meta in parts[1:] if meta.extra), None)
    return feature_of(parts[0]) if get_origin(annotation) is Union else None


def _number(text: str) -> float:
    """JSON has one kind of number, so 8.0 must pass where an integer is wanted."""
    value = float(text)
    return int(value) if value.is_integer() and abs(value) < 2**53 else value


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = {}
    for key, value in pairs:
        if key in members:
            raise invalid(f"the key {key!r} is given twice")
        _check_text(key, key)
        _check_text(key, value)
        members[key] = value
    return members


def _check_text(field: str, value: object) -> None:
    for item in value if isinstance(value, list) else (value,):
        if isinstance(item, str) and UNSTORABLE.search(item):
            raise invalid(f"text may not hold NUL or a lone surrogate - at `{field}`")
