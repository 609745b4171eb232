"""One GET, and the answers of the two services to it."""

import json
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, unquote

from placement.objects.lazy import lazy

SEARCH = "/allocation_candidates"
NO_ANSWER = 0  # in place of a status


class Read(NamedTuple):
    target: str  # the path and query, percent-encoded
    minor: int  # of the microversion

    @property
    def path(self) -> str:
        return unquote(self.target.partition("?")[0])

    @property
    def query(self) -> list[tuple[str, str]]:
        return parse_qsl(self.target.partition("?")[2], keep_blank_values=True)

    @property
    def route(self) -> str:
        """The path with * for each name in it, as in /resource_providers/*/traits."""
        return re.sub("(/[^/]*)/[^/]*", r"\1/*", self.path)

    def values(self, *prefixes: str) -> list[str]:
        return [value for key, value in self.query if key.startswith(prefixes)]


@dataclass(frozen=True)
class Answer:
    status: int
    headers: Mapping[str, str] = field(default_factory=dict)
    text: str = ""
    seconds: float = 0

    @property
    def is_json(self) -> bool:
        return bool(self.text) and self.headers.get("content-type", "").startswith("application/json")

    @lazy
    def json(self) -> Any:
        return json.loads(self.text) if self.is_json else {}

    @property
    def error(self) -> Any:
        return self.json.get("errors", [{}])[0]

    @property
    def detail(self) -> str:
        return str(self.error.get("detail", ""))

    @lazy
    def candidates(self) -> dict[str, Any]:
        """Those of a search, each once, by a text that equal candidates share."""
        return {canonical(candidate): candidate for candidate in self.json["allocation_requests"]}

    def __str__(self) -> str:
        # Upstream begins each detail with a paragraph that only restates the status.
        said = [self.error.get("code", ""), self.detail.split("\n\n", 1)[-1]] if self.error else [self.text]
        return " ".join(f"{self.status or 'no answer'} {' '.join(said)}".split())[:200]


class Exchange(NamedTuple):
    read: Read
    old: Answer
    new: Answer

    @property
    def is_answered_search(self) -> bool:
        return self.read.path == SEARCH and self.old.status == self.new.status == 200


def canonical(value: Any, ordered: Collection[str] = ()) -> str:
    """Text that ignores the order of lists, but for those under the `ordered` keys, and still tells 1 from 1.0."""
    if isinstance(value, list):
        return f"[{', '.join(sorted(canonical(item, ordered) for item in value))}]"
    if isinstance(value, dict):
        texts = (
            (key, json.dumps(inner, sort_keys=True) if key in ordered else canonical(inner, ordered))
            for key, inner in sorted(value.items())
        )
        return "{" + ", ".join(f"{key}: {text}" for key, text in texts) + "}"
    return repr(value)
