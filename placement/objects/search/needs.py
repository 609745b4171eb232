"""What a request needs of single providers. An anchor that lacks one of these has no candidate."""

from msgspec import Struct
from msgspec.structs import replace

from placement.objects.request import Group, Request
from placement.objects.search.demand import essence


class Need(Struct, frozen=True):
    """Some provider within the anchor's reach must meet the group; or, `at_root`, the anchor itself."""

    group: Group
    at_root: bool = False


def needs_of(request: Request) -> list[Need]:
    needs = [Need(request.anchor, at_root=True)] if request.anchor.filter_count else []
    for group in request.groups:
        if group.suffix:
            needs.append(Need(essence(group)))
            continue
        # The unsuffixed group may use one provider for each class, and any of them may hold a trait.
        filters = replace(group, resources=(), required=())
        needs += [Need(Group(required=(any_of,))) for any_of in group.required]
        needs += [Need(replace(filters, resources=(resource,))) for resource in group.resources]
        if not group.resources and filters.filter_count:
            needs.append(Need(filters))
    return list(dict.fromkeys(needs))
