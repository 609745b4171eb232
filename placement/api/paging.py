"""`limit` and `marker`, and the link to the next page."""

from typing import Annotated, Any
from urllib.parse import parse_qsl, urlencode

from msgspec import UNSET, Meta, UnsetType

from placement.api.descriptions import Link
from placement.api.operation import Call
from placement.api.parameters import UUID_SCHEMA, Arguments, Parameter
from placement.api.versions import Feature
from placement.objects.records import Page

NextLinks = Annotated[list[Link], Meta(description="Given while more follows: a link whose rel is next.")]


class Paging:
    def __init__(self, default: int | None, most: int, since: Feature | None = None) -> None:
        self._default = default
        self.parameters = (
            Parameter(
                "limit",
                f"The most to return, in order of UUID. By default, {default or 'all'}.",
                since,
                {"type": "integer", "minimum": 1, "maximum": most},
            ),
            Parameter("marker", "Only those after this UUID, which need not exist.", since, UUID_SCHEMA),
        )

    def page(self, arguments: Arguments) -> Page:
        return Page(arguments.number("limit") or self._default, arguments.one("marker"))


def cut(call: Call, page: Page, items: list[Any]) -> tuple[list[Any], list[Link] | UnsetType]:
    """The items that belong on the page and, if there was one more, the link to the next."""
    if page.limit is None or len(items) <= page.limit:
        return items, UNSET
    kept = [(key, value) for key, value in parse_qsl(call.query_string, keep_blank_values=True) if key != "marker"]
    query = urlencode([*kept, ("marker", items[page.limit - 1].uuid)], safe=":,")
    return items[: page.limit], [Link("next", f"{call.href(call.operation.path)}?{query}")]
