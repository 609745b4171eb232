"""Reading a query string against the parameters that an operation declares."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import parse_qsl

from placement.api.bodies import LABEL_PATTERN, UNSTORABLE
from placement.api.errors import HttpError
from placement.api.versions import Feature, Version
from placement.objects.errors import BadInput, RepeatedParameter
from placement.objects.names import canonical_uuid

MAX_QUERY_BYTES = 65_536
UUID_SCHEMA = {"type": "string", "format": "uuid"}
# The description in a schema completes the refusal "... must be".
LABEL_SCHEMA = {
    "type": "string",
    "pattern": f"^{LABEL_PATTERN}$",
    "description": "up to 255 letters and digits, with _ . : or - after the first",
}
_NUMBERED = re.compile("[1-9][0-9]{0,63}")
_NAMED = re.compile("[a-zA-Z0-9_-]{1,64}")
_WHOLE_NUMBER = re.compile("0|[1-9][0-9]{0,30}")


@dataclass(frozen=True)
class Parameter:
    """`Arguments` enforces all of this, and the OpenAPI document shows it."""

    name: str
    description: str
    since: Feature | None = None
    schema: Mapping[str, Any] = field(default_factory=lambda: {"type": "string"})
    is_required: bool = False
    is_repeatable: bool = False
    takes_suffix: bool = False
    repeatable_until: Feature | None = None  # earlier versions take a repeat, and use the first value


def invalid(problem: str, kind: type[BadInput] = BadInput) -> BadInput:
    return kind(f"Invalid query string parameters: {problem}")


class Arguments:
    """A query string's values by key. Each has passed its parameter's schema, and has no white space around it."""

    def __init__(self, text: str, parameters: Sequence[Parameter], version: Version) -> None:
        if len(text) > MAX_QUERY_BYTES:
            raise HttpError(414, f"The query string is longer than the limit of {MAX_QUERY_BYTES} bytes.")
        self.version = version
        self.suffixes: dict[str, None] = {}
        self.verbatim: dict[str, str] = {}  # the last value of each key, as it was sent
        self._values: dict[str, list[str]] = {}
        known = {parameter.name: parameter for parameter in parameters if parameter.since in version}
        for key, value in parse_qsl(text, keep_blank_values=True, errors="surrogateescape"):
            parameter = known.get(key)
            if parameter is None or parameter.takes_suffix:
                parameter = self._with_suffix(key, known)
                self.suffixes[key.removeprefix(parameter.name)] = None
            if UNSTORABLE.search(value):
                raise invalid(f"the value of {key} holds NUL, or is not UTF-8.")
            if key in self._values and not parameter.is_repeatable and parameter.repeatable_until in version:
                raise RepeatedParameter(f"Query parameter '{key}' may be specified only once.")
            self._values.setdefault(key, []).append(_checked(key, value.strip(), parameter.schema))
            self.verbatim[key] = value
        for name, parameter in known.items():
            if parameter.is_required and name not in self._values:
                raise invalid(f"'{name}' is a required property.")

    def all(self, key: str) -> list[str]:
        return self._values.get(key, [])

    def one(self, key: str) -> str | None:
        return self._values[key][0] if key in self._values else None

    def number(self, key: str) -> int | None:
        return int(self._values[key][0]) if key in self._values else None

    def flag(self, key: str) -> bool | None:
        return self._values[key][0] == "true" if key in self._values else None

    def _with_suffix(self, key: str, known: Mapping[str, Parameter]) -> Parameter:
        form = _NAMED if Feature.NAMED_SUFFIXES in self.version else _NUMBERED
        for name, parameter in known.items():
            if parameter.takes_suffix and key.startswith(name):
                suffix = key.removeprefix(name)
                if not suffix or (Feature.GRANULAR_GROUPS in self.version and form.fullmatch(suffix)):
                    return parameter
        raise invalid(
            f"{key!r} was unexpected at microversion {self.version.text}, which takes: {', '.join(known) or 'none'}."
        )


def _checked(key: str, value: str, schema: Mapping[str, Any]) -> str:
    """The value in its usual spelling, if it meets the schema. This knows the few JSON Schema keywords that we use."""
    if schema.get("format") == "uuid":
        return as_uuid(key, value)
    if schema["type"] == "boolean":
        return as_choice(key, value.lower(), ["true", "false"])
    if "enum" in schema:
        return as_choice(key, value, schema["enum"])
    if schema["type"] == "integer":
        least = schema.get("minimum", 0)
        if not _WHOLE_NUMBER.fullmatch(value) or int(value) < least:
            raise invalid(f"{key} must be {schema.get('description', 'a whole number')} from {least}, not {value!r}.")
        if int(value) > schema.get("maximum", int(value)):
            raise invalid(f"{key} may be at most {schema['maximum']}, not {value}.")
    if "pattern" in schema and not re.fullmatch(schema["pattern"], value):
        raise invalid(f"{key} must be {schema.get('description', schema['pattern'])}. Got: {value!r}.")
    if "maxLength" in schema and not schema.get("minLength", 0) <= len(value) <= schema["maxLength"]:
        raise invalid(f"{key} must be from {schema.get('minLength', 0)} to {schema['maxLength']} characters long.")
    return value


def as_uuid(key: str, value: str) -> str:
    uuid = canonical_uuid(value)
    if uuid is None:
        raise invalid(f"{value!r} in {key} is not a 'uuid'.")
    return uuid


def as_choice(key: str, value: str, choices: Sequence[str]) -> str:
    if value not in choices:
        raise invalid(f"{key} must be one of {', '.join(choices)}, not {value!r}.")
    return value
