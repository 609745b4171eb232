"""Small fleets and queries that several tests use."""

from tests.support.client import uuid_of


def host_with_devices(client, name, count, units=1, **host_options):
    """A root with no inventory and `count` like children. Returns the children."""
    host = client.provider(name, **host_options)
    return [client.provider(f"{name}-device-{n}", {"PGPU": units}, parent=host) for n in range(count)]


def like_groups(count, resources="PGPU:1", first=1):
    return "&".join(f"resources{number}={resources}" for number in range(first, first + count))


def unordered(candidates):
    """For comparing lists of {provider: {class: amount}}. Repeats are kept."""
    return sorted(sorted((p, sorted(amounts.items())) for p, amounts in c.items()) for c in candidates)


def hosts_of(answer):
    """The root that each candidate takes resources from, in order."""
    summaries = answer["provider_summaries"]
    firsts = [next(iter(candidate["allocations"])) for candidate in answer["allocation_requests"]]
    return [summaries[provider]["root_provider_uuid"] for provider in firsts]


ZONE, OTHER_ZONE = uuid_of("zone"), uuid_of("other zone")
