"""Resource classes."""

from msgspec import Struct

from placement.api.bodies import Body, CustomName, convert
from placement.api.descriptions import Link
from placement.api.operation import NO_CONTENT, Call, Reply, latest_change
from placement.api.versions import Feature
from placement.objects.errors import BadInput, Conflict
from placement.services.catalog import CLASSES, Names


class ClassName(Body):
    name: CustomName


class ResourceClass(Struct, gc=False):
    name: str
    links: list[Link]


class ResourceClasses(Struct):
    resource_classes: list[ResourceClass]


def index(call: Call) -> Reply:
    """List resource classes."""
    rows, base = CLASSES.listed(call.database), call.href("/resource_classes/")
    classes = ResourceClasses([_describe(base, name) for name, _ in rows])
    return Reply(classes, changed_at=latest_change(rows))


def create(call: Call) -> Reply:
    """Create a custom resource class."""
    name = call.body(ClassName).name
    is_new, _ = CLASSES.add(call.database, name)
    if not is_new:
        raise Conflict(f"Conflicting resource class already exists: {name}.")
    return Reply(None, 201, f"/resource_classes/{name}")


def show(call: Call, name: str) -> Reply:
    """Show a resource class."""
    changed_at = CLASSES.changed_at(call.database, name)
    return Reply(_describe(call.href("/resource_classes/"), name), changed_at=changed_at)


def ensure(call: Call, name: str) -> Reply:
    """Create a custom resource class, unless it exists.

    Before 1.7 this renames the class instead, to the `name` in the body.
    """
    if Feature.IDEMPOTENT_CLASS_PUT not in call.version:
        new_name = call.body(ClassName).name
        CLASSES.rename(call.database, name, new_name)
        return Reply(_describe(call.href("/resource_classes/"), new_name))
    is_new, _ = CLASSES.add(call.database, custom_name(name, CLASSES))
    return Reply(None, 201 if is_new else 204, f"/resource_classes/{name}")


def delete(call: Call, name: str) -> Reply:
    """Delete a custom resource class that no inventory has."""
    CLASSES.delete(call.database, name)
    return NO_CONTENT


def custom_name(name: str, catalog: Names) -> str:
    """nova tries to create any trait that the service lacks, so this is how it meets one that is too new for us."""
    try:
        return str(convert(name, CustomName, "name"))
    except BadInput as error:
        hint = catalog.upgrade_hint([name])
        raise BadInput(f"{error}. Only a name that begins CUSTOM_ can be created.{hint}") from None


def _describe(base: str, name: str) -> ResourceClass:
    return ResourceClass(name, [Link("self", base + name)])
