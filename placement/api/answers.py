"""Leaving out of an answer the fields that `since` marks as newer than the caller's microversion."""

from collections.abc import Collection
from functools import cache
from typing import Any, get_args

from msgspec import UNSET, Struct
from msgspec.structs import fields

from placement.api.bodies import feature_of
from placement.api.versions import Version


def drop_newer_fields(answers: Collection[Any], version: Version) -> None:
    """Changes the answers, which are all of one type, and the lists and maps of answers within them."""
    first = next(iter(answers), None)
    if not isinstance(first, Struct):
        return
    newer, holding_newer = _fields_to_visit(type(first), version)
    for name in newer:
        for answer in answers:
            setattr(answer, name, UNSET)
    for name in holding_newer:
        for answer in answers:
            part = getattr(answer, name)
            inner = part.values() if isinstance(part, dict) else part if isinstance(part, list) else (part,)
            drop_newer_fields(inner, version)


@cache
def _fields_to_visit(shape: type[Struct], version: Version) -> tuple[list[str], list[str]]:
    """The fields that this version lacks, and those that have such a field somewhere inside."""
    newer = [field.name for field in fields(shape) if feature_of(field.type) not in version]
    return newer, [f.name for f in fields(shape) if f.name not in newer and _holds_newer(f.type, version)]


def _holds_newer(annotation: Any, version: Version) -> bool:
    if isinstance(annotation, type) and issubclass(annotation, Struct):
        return any(_fields_to_visit(annotation, version))
    return any(_holds_newer(part, version) for part in get_args(annotation))
