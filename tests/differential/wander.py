"""Random, mostly good requests that suit whatever the services hold by now."""

from tests.differential import fleet, spoil
from tests.differential.call import NEWEST, NO_BODY, Call
from tests.differential.fleet import claim, rp

_PARTS = ["", "inventories", "usages", "aggregates", "traits", "allocations"]


class Wanderer:
    def __init__(self, rng, read):
        self.rng = rng
        self.read = read  # path -> the decoded answer, or {} if there is none
        self.minor = NEWEST
        self.weights = {
            self.provider_write: 3, self.inventory_write: 4, self.label_write: 3, self.name_call: 2,
            self.allocation_write: 6, self.reshape: 2, self.plain_read: 4, self.listing: 3, self.search: 8,
        }  # fmt: skip

    def next_call(self):
        self.minor = self.rng.choice([self.rng.randint(0, NEWEST), self.rng.randint(25, NEWEST), NEWEST])
        (make,) = self.rng.choices(list(self.weights), list(self.weights.values()))
        call = make()
        if self.chance(0.05):
            call = call.but(minor=self.rng.randint(0, NEWEST))
        while self.chance(0.15):
            kind = self.rng.choice(spoil.CONTENT * 2 + spoil.ENVELOPE)
            call = self.rng.choice([*kind(call)] or [call])
        return call

    def chance(self, share):
        return self.rng.random() < share

    def some(self, values, least=0, most=2):
        return self.rng.sample(list(values), min(len(values), self.rng.randint(least, most)))

    def call(self, method, path, body=NO_BODY, query=()):
        return Call(method, path, self.minor, body, tuple(query))

    def provider(self):
        stored = [provider["uuid"] for provider in self.read("/resource_providers")["resource_providers"]]
        return self.rng.choice(stored if stored and self.chance(0.95) else fleet.PROVIDERS)

    def at_generation(self, uuid, **fields):
        generation = self.read(rp(uuid)).get("generation", 0) + self.chance(0.07)
        return {"resource_provider_generation": generation, **fields}

    def held_classes(self, uuid):
        return sorted(self.read(rp(uuid, "inventories")).get("inventories", {}))

    def provider_write(self):
        body = {"name": f"name-{self.rng.randrange(12)}"}
        if self.minor >= 14 and self.chance(0.6):
            body["parent_provider_uuid"] = self.provider() if self.chance(0.7) else None
        return self.rng.choice([
            self.call("POST", "/resource_providers", body | {"uuid": self.rng.choice(fleet.PROVIDERS)}),
            self.call("PUT", rp(self.provider()), body),
            self.call("DELETE", rp(self.rng.choice(fleet.PROVIDERS))),
        ])  # fmt: skip

    def inventory(self):
        optional = {
            "reserved": [0, 1, 4],
            "min_unit": [1, 2],
            "max_unit": [2, 4, 100],
            "step_size": [1, 2],
            "allocation_ratio": [0.5, 1, 1.5, 16.0],
        }
        fields = {name: self.rng.choice(values) for name, values in optional.items() if self.chance(0.25)}
        return {"total": self.rng.choice([2, 4, 8, 64]), **fields}

    def inventories(self, uuid):
        kept = [name for name in self.held_classes(uuid) if self.chance(0.85)]
        names = kept + self.some(fleet.CLASSES)
        return self.at_generation(uuid, inventories={name: self.inventory() for name in names})

    def inventory_write(self):
        uuid = self.provider()
        name = self.rng.choice(self.held_classes(uuid) * 3 + fleet.CLASSES)
        whole, one = rp(uuid, "inventories"), rp(uuid, f"inventories/{name}")
        return self.rng.choice([
            *[self.call("PUT", whole, self.inventories(uuid))] * 4,
            self.call("POST", whole, {"resource_class": name, **self.inventory()}),
            self.call("PUT", one, self.at_generation(uuid, **self.inventory())),
            self.call("DELETE", self.rng.choice([one, one, whole])),
        ])  # fmt: skip

    def label_write(self):
        uuid = self.provider()
        aggregates = self.some(fleet.AGGREGATES[:3])
        if self.minor >= 19:
            aggregates = self.at_generation(uuid, aggregates=aggregates)
        some_traits = self.some(fleet.TRAITS, 0, 3)
        return self.rng.choice([
            *[self.call("PUT", rp(uuid, "aggregates"), aggregates)] * 3,
            *[self.call("PUT", rp(uuid, "traits"), self.at_generation(uuid, traits=some_traits))] * 3,
            self.call("DELETE", rp(uuid, "traits")),
        ])  # fmt: skip

    def name_call(self):
        name, new_name = self.rng.choice(fleet.CLASSES), self.rng.choice([*fleet.CLASSES[-2:], "CUSTOM_NEW"])
        method = self.rng.choice(["GET", "PUT", "PUT", "DELETE"])
        renames = method == "PUT" and self.minor < 7
        return self.rng.choice([
            self.call(method, f"/traits/{self.rng.choice(fleet.TRAITS)}"),
            self.call(method, f"/resource_classes/{name}", {"name": new_name} if renames else NO_BODY),
            self.call("POST", "/resource_classes", {"name": new_name}),
        ])  # fmt: skip

    def claim_for(self, consumer):
        amounts = {}
        for _ in range(self.rng.choice([0, 1, 1, 1, 1, 2])):
            uuid = self.provider()
            names = self.some(self.held_classes(uuid) or fleet.CLASSES, 1)
            amounts[uuid] = {name: self.rng.choice([1, 2, 2, 2, 4, 6]) for name in names}
        generation = self.read(f"/allocations/{consumer}").get("consumer_generation")
        if self.chance(0.07):
            generation = self.rng.choice([None, 0, 1, 2])
        owner = self.rng.choice(fleet.PROJECTS), self.rng.choice(fleet.USERS)
        return claim(amounts, self.minor, generation, *owner, self.rng.choice(["INSTANCE", "MIGRATION"]))

    def claims(self, least):
        return {consumer: self.claim_for(consumer) for consumer in self.some(fleet.CONSUMERS, least)}

    def allocation_write(self):
        consumer = self.rng.choice(fleet.CONSUMERS)
        if self.chance(0.1):
            return self.call("DELETE", f"/allocations/{consumer}")
        if self.chance(0.35):
            return self.call("POST", "/allocations", self.claims(least=1))
        return self.call("PUT", f"/allocations/{consumer}", self.claim_for(consumer))

    def reshape(self):
        uuids = [self.provider() for _ in range(self.rng.randint(1, 2))]
        inventories = {uuid: self.inventories(uuid) for uuid in uuids}
        return self.call("POST", "/reshaper", {"inventories": inventories, "allocations": self.claims(least=0)})

    def plain_read(self):
        choice = self.rng.choice
        project = ("project_id", choice(fleet.PROJECTS))
        usage_filters = [
            ("user_id", choice(fleet.USERS)),
            ("consumer_type", choice(["all", "unknown", "INSTANCE"])),
        ]
        trait_filters = [
            ("name", choice(["startswith:CUSTOM_", "in:" + ",".join(self.some(fleet.TRAITS, 1, 3))])),
            ("associated", choice(["true", "false"])),
        ]
        return choice([
            *[self.call("GET", rp(self.provider(), choice(_PARTS)))] * 3,
            self.call("GET", rp(self.provider(), f"inventories/{choice(fleet.CLASSES)}")),
            self.call("GET", f"/allocations/{choice(fleet.CONSUMERS)}"),
            self.call("GET", "/usages", query=[project, *self.some(usage_filters)]),
            self.call("GET", "/traits", query=self.some(trait_filters, 1)),
            self.call("GET", choice(["/", "/resource_classes"])),
        ])  # fmt: skip

    def resources(self):
        names = self.some(fleet.CLASSES[:3] if self.chance(0.7) else fleet.CLASSES, 1, 2)
        return ",".join(f"{name}:{self.rng.choice([1, 2, 2, 4])}" for name in names)

    def traits(self):
        signs = ["", "!"] if self.minor >= 22 else [""]
        return ",".join(self.rng.choice(signs) + trait for trait in self.some(fleet.TRAITS, 1, 2))

    def filters(self, suffix="", share=0.25):
        if self.minor >= 17 and self.chance(share):
            yield f"required{suffix}", self.traits()
        if self.minor >= 39 and self.chance(share):
            yield f"required{suffix}", "in:" + ",".join(self.some(fleet.TRAITS, 2, 3))
        for since in (21, 24):
            if self.minor >= since and self.chance(share / 2):
                sign = "!" if self.minor >= 32 and self.chance(0.4) else ""
                yield f"member_of{suffix}", f"{sign}in:" + ",".join(self.some(fleet.AGGREGATES, 1, 2))
        if self.minor >= 31 and self.chance(share / 2):
            yield f"in_tree{suffix}", self.provider()

    def listing(self):
        plain = [
            ("resources", self.resources()),
            ("name", f"name-{self.rng.randrange(12)}"),
            ("uuid", self.provider()),
        ]
        chosen = [pair for pair, share in zip(plain, (0.5, 0.1, 0.1), strict=True) if self.chance(share)]
        return self.call("GET", "/resource_providers", query=[*chosen, *self.filters(share=0.4)])

    def search(self):
        suffixes = self.some(["1", "2", "_a"][: 3 if self.minor >= 33 else 2], 0, 3) if self.minor >= 25 else []
        groups = suffixes + [""] * (not suffixes or self.chance(0.4))
        query = []
        for suffix in groups:
            query += [(f"resources{suffix}", self.resources()), *self.filters(suffix, 0.3 / len(groups))]
        if self.minor >= 36 and suffixes and self.chance(0.4):
            if self.chance(0.5):
                query.append(("required_z", self.traits()))
                suffixes = [*suffixes[:1], "_z"]
            query.append(("same_subtree", ",".join(suffixes)))
        if len(groups) > 1 or len(suffixes) > 1:
            query.append(("group_policy", self.rng.choice(["none", "isolate"])))
        if self.minor >= 35 and self.chance(0.2):
            query.append(("root_required", self.traits()))
        if self.minor >= 16 and self.chance(0.1):
            query.append(("limit", self.rng.choice("123")))
        return self.call("GET", "/allocation_candidates", query=query)
