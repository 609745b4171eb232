"""Plug-ins for nova's scheduler. They talk to Butterfly Placement only through the `mappings` of its candidates."""

from butterfly_nova.server_groups import ServerGroupFilter
from butterfly_nova.weigher import WorkloadWeigher

__all__ = ["ServerGroupFilter", "WorkloadWeigher"]
