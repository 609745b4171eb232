"""A provider and a claim, from creation to deletion, through openstacksdk. Logs in with the OS_ variables."""

from unittest import TestCase
from uuid import uuid4

import openstack
from openstack import exceptions

ZONE, SERVER = str(uuid4()), str(uuid4())
raises = TestCase().assertRaises
placement = openstack.connect().placement

placement.create_resource_class(name="CUSTOM_SDK")
placement.create_trait("CUSTOM_SDK")
assert {"VCPU", "CUSTOM_SDK"} <= {entry.name for entry in placement.resource_classes()}
assert [trait.name for trait in placement.traits(name="startswith:CUSTOM_SDK")] == ["CUSTOM_SDK"]

host = placement.create_resource_provider(name="sdk-host")
child = placement.create_resource_provider(name="sdk-child", parent_provider_id=host.id)
assert child.root_provider_id == host.id
assert placement.find_resource_provider("sdk-host").id == host.id
with raises(exceptions.ConflictException):
    placement.create_resource_provider(name="sdk-host")

stock = placement.create_resource_provider_inventory(host, "CUSTOM_SDK", total=4)
placement.update_resource_provider_inventory(stock, host, resource_provider_generation=1, total=8)
assert [(entry.resource_class, entry.total) for entry in placement.resource_provider_inventories(host)] == [
    ("CUSTOM_SDK", 8)
]
placement.set_resource_provider_trait(placement.get_resource_provider_trait(host), traits=["CUSTOM_SDK"])
placement.set_resource_provider_aggregates(placement.get_resource_provider(host.id), ZONE)
assert [found.id for found in placement.resource_providers(member_of=ZONE, required="CUSTOM_SDK")] == [host.id]

(candidate,) = placement.allocation_candidates(resources="CUSTOM_SDK:3")
owner = {"project_id": "sdk-project", "user_id": "sdk-user", "consumer_type": "INSTANCE"}
placement.create_allocations({SERVER: {"allocations": candidate.allocations, "consumer_generation": None, **owner}})
assert placement.get_allocation(SERVER).allocations[host.id]["resources"] == {"CUSTOM_SDK": 3}
assert placement.fetch_resource_provider_usages(host).usages == {"CUSTOM_SDK": 3}
assert [(use.consumer_count, use.resources) for use in placement.usages("sdk-project")] == [(1, {"CUSTOM_SDK": 3})]

placement.delete_allocation(SERVER, ignore_missing=False)
placement.delete_resource_provider(child, ignore_missing=False)
placement.delete_resource_provider(host, ignore_missing=False)
placement.delete_trait("CUSTOM_SDK", ignore_missing=False)
placement.delete_resource_class("CUSTOM_SDK", ignore_missing=False)
with raises(exceptions.NotFoundException):
    placement.get_resource_provider(host.id)
