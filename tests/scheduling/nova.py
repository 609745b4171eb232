"""The writes that nova makes, at its microversions."""

from tests.support.client import succeeded, uuid_of

OWNER = {"project_id": "project", "user_id": "user"}


def held_on(*hosts):
    return {uuid_of(host): {"resources": {"VCPU": 1}} for host in hosts}


def trait_of(workload):
    return f"CUSTOM_BUTTERFLY_WORKLOAD_{workload}"


def workload_key(name):
    return f"_butterfly_workload_{name}"


def group_key(name, max_server_per_host=None):
    """Of an anti-affinity group, or without a number, of an affinity group."""
    policy = "t" if max_server_per_host is None else f"a{max_server_per_host}"
    return f"_butterfly_group_{uuid_of(name).replace('-', '')}_{policy}"


class Nova:
    def __init__(self, api):
        self.api = api

    def body(self, consumer, allocations):
        generation = self.api.consumer(consumer).get("consumer_generation")
        return OWNER | {"allocations": allocations, "consumer_generation": generation}

    def claim(self, consumer, *hosts, keys=None):
        """With `keys`, even none, it is a scheduler's candidate. Forced moves and evacuations have no `mappings`."""
        body = self.body(consumer, held_on(*hosts))
        if keys is not None:
            body["mappings"] = {key: [uuid_of(hosts[0])] for key in ("", *keys)}
        return self.api.put(f"/allocations/{consumer}", body, version="1.36")

    def search(self, workload, more=""):
        """The keys of ours that each host's candidate has, for a flavor that names this workload."""
        self.api.create_custom("traits", [trait_of(workload)])
        query = f"resources=VCPU:1&required=!{trait_of(workload)}{more}"
        found = [one["mappings"] for one in self.api.search(query, version="1.36")["allocation_requests"]]
        assert all(value == mappings[""] for mappings in found for value in mappings.values())
        return {self.api.names[mappings[""][0]]: [key for key in mappings if key] for mappings in found}

    def hand_over(self, giver, taker):
        held = self.api.consumer(giver)["allocations"]
        body = {giver: self.body(giver, {}), taker: self.body(taker, held)}
        succeeded(self.api.post("/allocations", body, version="1.28"))

    def label(self, consumer, workload):
        """As the operator would, by hand."""
        method, body = ("PUT", {"workload": workload}) if workload else ("DELETE", None)
        succeeded(self.api.request(method, f"/consumers/{consumer}/workload", body, version="1.102"))

    def label_of(self, consumer):
        return self.api.read(f"/consumers/{consumer}/workload", version="1.102")
