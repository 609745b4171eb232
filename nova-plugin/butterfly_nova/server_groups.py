"""Has the claim enforce a hard server group. nova's own filters cannot see boots that are still being scheduled."""

from uuid import UUID

from nova import objects
from nova.scheduler import filters
from nova.scheduler.host_manager import HostState

# nova has no upper bound, but a key may have only 64 characters.
_MOST_PER_HOST = 999_999_999


class ServerGroupFilter(filters.BaseHostFilter):
    """Passes every host, and names the group in its candidates. nova sends the chosen one back as its claim."""

    run_filter_once_per_request = True

    def host_passes(self, host_state: HostState, spec_obj: objects.RequestSpec) -> bool:
        if key := _key_of(spec_obj.instance_group):
            for candidate in host_state.allocation_candidates:
                candidate["mappings"][key] = [host_state.uuid]
        return True


def _key_of(group: objects.InstanceGroup | None) -> str | None:
    # A request that was stored by an old nova can have a group with no UUID.
    if group is None or "uuid" not in group:
        return None
    prefix = f"_butterfly_group_{UUID(group.uuid).hex}"
    if group.policy == "anti-affinity":
        return f"{prefix}_a{min(group.rules.get('max_server_per_host', 1), _MOST_PER_HOST)}"
    return f"{prefix}_t" if group.policy == "affinity" else None
