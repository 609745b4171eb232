"""Resource classes."""

from msgspec import Struct

from placement.api.bodies import Body, CustomName, convert
from placement.api.handlers.root import Link
from placement.api.operation import NO_CONTENT, Call, Reply, latest_change
from placement.api.versions import Feature
from placement.db.records.catalog import CLASSES
from placement.objects.errors import Conflict


class ClassName(Body):
    name: CustomName


class ResourceClass(Struct, gc=False):
    name: str
    links: list[Link]


class ResourceClasses(Struct):
    resource_classes: list[ResourceClass]


def index(call: Call) -> Reply:
    """List resource classes."""
    rows, base = call.database.read(CLASSES.listed), call.href("/resource_classes/")
    classes = ResourceClasses([_describe(base, name) for name, _ in rows])
    return Reply(classes, changed_at=latest_change(rows))


def create(call: Call) -> Reply:
    """Create a custom resource class."""
    name = call.body(ClassName).name
    is_new, _ = call.database.write(CLASSES.add, name)
    if not is_new:
        raise Conflict(f"Conflicting resource class already exists: {name}.")
    return Reply(None, 201, f"/resource_classes/{name}")


def show(call: Call, name: str) -> Reply:
    """Show a resource class."""
    changed_at = call.database.read(CLASSES.changed_at, name)
    return Reply(_describe(call.href("/resource_classes/"), name), changed_at=changed_at)


def ensure(call: Call, name: str) -> Reply:
    """Create a custom resource class, unless it exists.

    Before 1.7 this renames the class instead, to the `name` in the body.
    """
    if Feature.IDEMPOTENT_CLASS_PUT not in call.version:
        new_name = call.body(ClassName).name
        call.database.write(CLASSES.rename, name, new_name)
        return Reply(_describe(call.href("/resource_classes/"), new_name))
    is_new, _ = call.database.write(CLASSES.add, convert(name, CustomName, "name"))
    return Reply(None, 201 if is_new else 204, f"/resource_classes/{name}")


def delete(call: Call, name: str) -> Reply:
    """Delete a custom resource class that no inventory has."""
    call.database.write(CLASSES.delete, name)
    return NO_CONTENT


def _describe(base: str, name: str) -> ResourceClass:
    return ResourceClass(name, [Link("self", base + name)])
