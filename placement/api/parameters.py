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
LABEL_SCHEMA = {"type": "string", "pattern": f"^{LABEL_PATTERN}$"}
_NUMBERED = re.compile("[1-9][0-9]{0,63}")
_NAMED = re.compile("[a-zA-Z0-9_-]{1,64}")
_POSITIVE = re.compile("[1-9][0-9]{0,30}")


@dataclass(frozen=True)
class Parameter:
    name: str
    description: str
    since: Feature | None = None
    schema: Mapping[str, Any] = field(default_factory=lambda: {"type": "string"})
    is_required: bool = False
    is_repeatable: bool = False
    takes_suffix: bool = False


def invalid(problem: str, kind: type[BadInput] = BadInput) -> BadInput:
    return kind(f"Invalid query string parameters: {problem}")


class Arguments:
    """A query string's values by key, without the white space around them."""

    def __init__(self, text: str, parameters: Sequence[Parameter], version: Version) -> None:
        if len(text) > MAX_QUERY_BYTES:
            raise HttpError(414, f"The query string is longer than the limit of {MAX_QUERY_BYTES} bytes.")
        self.version = version
        self.suffixes: dict[str, None] = {}
        self._values: dict[str, list[str]] = {}
        known = {parameter.name: parameter for parameter in parameters if parameter.since in version}
        for key, value in parse_qsl(text, keep_blank_values=True, errors="surrogateescape"):
            if key not in known or known[key].takes_suffix:
                self.suffixes[self._suffix_of(key, known)] = None
            if UNSTORABLE.search(value):
                raise invalid(f"the value of {key} holds NUL, or is not UTF-8.")
            self._values.setdefault(key, []).append(value)
        for name, parameter in known.items():
            if parameter.is_required and name not in self._values:
                raise invalid(f"'{name}' is a required property.")

    def all(self, key: str) -> list[str]:
        return [value.strip() for value in self._values.get(key, ())]

    def verbatim(self, key: str) -> str | None:
        """Like `one`, with any white space still around it."""
        return None if self.one(key) is None else self._values[key][0]

    def one(self, key: str) -> str | None:
        values = self.all(key)
        if len(values) > 1:
            raise RepeatedParameter(f"Query parameter '{key}' may be specified only once.")
        return values[0] if values else None

    def tolerated_repeats(self, key: str) -> list[str]:
        """For the few parameters whose repeats were never refused before."""
        if Feature.STRICT_INPUT in self.version:
            self.one(key)  # refuses a repeat
        return self.all(key)

    def uuid(self, key: str) -> str | None:
        value = self.one(key)
        return None if value is None else as_uuid(key, value)

    def flag(self, key: str) -> bool | None:
        value = self.one(key)
        return None if value is None else as_choice(key, value.lower(), ["true", "false"]) == "true"

    def _suffix_of(self, key: str, known: Mapping[str, Parameter]) -> str:
        form = _NAMED if Feature.NAMED_SUFFIXES in self.version else _NUMBERED
        for name, parameter in known.items():
            if parameter.takes_suffix and key.startswith(name):
                suffix = key.removeprefix(name)
                if not suffix or (Feature.GRANULAR_GROUPS in self.version and form.fullmatch(suffix)):
                    return suffix
        raise invalid(
            f"{key!r} was unexpected at microversion {self.version.text}, which takes: {', '.join(known) or 'none'}."
        )


def as_uuid(key: str, value: str) -> str:
    uuid = canonical_uuid(value)
    if uuid is None:
        raise invalid(f"{value!r} in {key} is not a 'uuid'.")
    return uuid


def as_choice(key: str, value: str, choices: Sequence[str]) -> str:
    if value not in choices:
        raise invalid(f"{key} must be one of {', '.join(choices)}, not {value!r}.")
    return value


def as_positive(key: str, value: str) -> int:
    if not _POSITIVE.fullmatch(value):
        raise invalid(f"{key} must be a whole number from 1, not {value!r}.")
    return int(value)


def as_label(key: str, value: str) -> str:
    if not re.fullmatch(LABEL_PATTERN, value):
        raise invalid(f"{key} must be up to 255 letters and digits, with _ . : or - after the first. Got: {value!r}.")
    return value
