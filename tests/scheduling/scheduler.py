"""A client at 1.101 that speaks of providers by name."""

from uuid import uuid4

from tests.support.client import Client, amounts_of, error_of, succeeded, uuid_of

ONE = "resources=VCPU:1"
OWNER = {"project_id": "project", "user_id": "user", "consumer_type": "INSTANCE"}


def placement_body(request, consumers, **fields):
    return {"request": request, "consumers": consumers} | OWNER | fields


def refusal(response, status, code=None):
    """The error of a response that must be this refusal."""
    assert response.status_code == status, response.text
    error = error_of(response)
    assert code is None or error["code"] == f"placement.{code}", error
    return error


class Scheduler(Client):
    def __init__(self, target):
        super().__init__(target, version="1.101")
        self.names = {}

    def provider(self, name, *args, **options):
        self.names[uuid_of(name)] = name
        return super().provider(name, *args, **options)

    def hosts(self, **vcpus):
        """Flat hosts, in this order."""
        return [self.provider(name, {"VCPU": total}) for name, total in vcpus.items()]

    def ranking(self, query, **options):
        """The names of each candidate's providers, joined by +."""
        return ["+".join(sorted(map(self.names.get, found))) for found in self.candidates(query, **options)]

    def try_place(self, request=ONE, count=1, consumers=None, **fields):
        consumers = consumers or [str(uuid4()) for _ in range(count)]
        return self.post("/placements", placement_body(request, consumers, **fields))

    def placements(self, *args, **fields):
        return succeeded(self.try_place(*args, **fields))["placements"]

    def place(self, *args, **fields):
        """The name of each consumer's host."""
        return [self.names[one["root_provider_uuid"]] for one in self.placements(*args, **fields).values()]

    def try_place_groups(self, groups, **fields):
        return self.post("/placements", {"groups": groups} | OWNER | fields, version="1.102")

    def headroom(self, query):
        return self.read(f"/headroom?{query}", version="1.102")

    def drain_plan(self, **body):
        return succeeded(self.post("/drain_plans", body, version="1.102"))

    def carry_out(self, plan):
        """Claim a drain plan's moves in one write."""
        claims = {
            uuid: OWNER
            | {"allocations": move["allocations"], "consumer_generation": self.consumer(uuid)["consumer_generation"]}
            for uuid, move in plan["moves"].items()
        }
        if claims:
            succeeded(self.post("/allocations", claims))

    def rule(self, first, second, policy, name="rule", **fields):
        body = {"workloads": [first, second], "policy": policy} | fields
        return succeeded(self.put(f"/affinity_rules/{name}", body, version="1.102"))

    def scope(self, name, *aggregates):
        return succeeded(self.put(f"/scopes/{name}", {"aggregates": list(map(uuid_of, aggregates))}, version="1.102"))

    def racks(self, **hosts_by_rack):
        """The scope "rack" over hosts of 8 VCPU, each named by one letter. A host may be in several racks."""
        for host in sorted(set("".join(hosts_by_rack.values()))):
            racks = [uuid_of(rack) for rack, hosts in hosts_by_rack.items() if host in hosts]
            self.provider(host, {"VCPU": 8}, aggregates=racks)
        self.scope("rack", *hosts_by_rack)

    def try_run(self, workload, host, consumer=None, vcpus=1, **fields):
        amounts = {uuid_of(host): {"VCPU": vcpus}}
        return self.try_claim(consumer or str(uuid4()), amounts, workload=workload, **fields)

    def run(self, workload, *hosts, **fields):
        """Put one consumer of the workload on each host."""
        for host in hosts:
            succeeded(self.try_run(workload, host, **fields))

    def consumer(self, uuid):
        return self.read(f"/allocations/{uuid}")

    def holdings(self, uuid):
        return amounts_of(self.consumer(uuid))
