"""Scenarios in which clients fight over providers and what they have."""

from collections import Counter

from tests.stress.claiming import AMPLE
from tests.stress.scenario import STALE, Scenario, used_in
from tests.support.client import claim_body, uuid_of


class Updates(Scenario):
    """Inventories, traits and aggregates of two providers in one tree, each write guarded by a generation."""

    TRAITS = tuple(f"CUSTOM_BIT_{n}" for n in range(10))

    def set_up(self, client):
        client.create_custom("traits", self.TRAITS)
        root = client.provider("updates root", {"CUSTOM_UPDATED": 1})
        self.providers = [root, client.provider("updates child", {"CUSTOM_UPDATED": 1}, parent=root)]
        self.advancing = []
        for provider in self.providers:
            for part, value in (("inventories", 1), ("traits", frozenset()), ("aggregates", frozenset())):
                self.history.wrote((provider, part), value, self.history.send(client, "GET", "/"))

    def step(self, actor, number):
        provider = actor.random.choice(self.providers)
        traits = [trait for bit, trait in enumerate(self.TRAITS) if number >> bit & 1]
        aggregates = [uuid_of(f"updates {number} {n}") for n in range(2)]
        part, sent, value = actor.random.choice(
            [
                ("inventories", {"CUSTOM_UPDATED": {"total": number + 2}}, number + 2),
                ("traits", traits, frozenset(traits)),
                ("aggregates", aggregates, frozenset(aggregates)),
            ]
        )
        if write := actor.replace(provider, part, sent):
            self.history.wrote((provider, part), value, write)
            generation = "resource_provider_generation"
            if write.succeeded and write.answer[generation] != write.sent[generation]:
                self.advancing.append((provider, write.sent[generation]))
        self._read(actor, provider)

    def _read(self, actor, provider):
        if (search := actor.search("resources=CUSTOM_UPDATED:1")).succeeded:
            summary = search.answer["provider_summaries"][provider]
            self.history.saw((provider, "traits"), frozenset(summary["traits"]), search)
            capacity = summary["resources"]["CUSTOM_UPDATED"]["capacity"]
            self.history.saw((provider, "inventories"), capacity, search)
        if (read := actor.get(f"/resource_providers/{provider}/aggregates")).succeeded:
            self.history.saw((provider, "aggregates"), frozenset(read.answer["aggregates"]), read)

    def verify(self, actor):
        for provider in self.providers:
            self._read(actor, provider)
        twice = [key for key, times in Counter(self.advancing).items() if times > 1]
        self.expect(not twice, "two writes were granted for one generation", *twice)


class Reshapes(Scenario):
    """An inventory and its tenant hop between two children, while visitors claim from it."""

    NAME = "CUSTOM_RESHAPED"

    def set_up(self, client):
        root = client.provider("reshapes root", {"CUSTOM_RESHAPE_ROOT": 1})
        self.children = [client.provider(f"reshapes {n}", parent=root) for n in range(2)]
        client.set_inventories(self.children[0], {self.NAME: 10_000})
        self.tenant = client.claim(uuid_of("reshaped"), {self.children[0]: {self.NAME: 1000}})
        self.history.wrote("shape", ((self.children[0], 10_000),), self.history.send(client, "GET", "/"))

    def step(self, actor, number):
        target = actor.random.choice(self.children)
        if actor.random.random() < 0.3:
            visitor = uuid_of(f"visitor {number}")
            claim = actor.claim(visitor, {target: {self.NAME: 1}}, ["inventory.missing"])
            if not claim.refused:
                actor.release(visitor, claim)
        else:
            self._reshape(actor, target, 10_001 + number)
        self.verify(actor)

    def _reshape(self, actor, target, total):
        tree, tenant = actor.get(f"/resource_providers?in_tree={target}"), actor.get(f"/allocations/{self.tenant}")
        if not (tree.succeeded and tenant.succeeded):
            return
        shapes = {
            provider["uuid"]: {"resource_provider_generation": provider["generation"], "inventories": {}}
            for provider in tree.answer["resource_providers"]
            if provider["uuid"] in self.children
        }
        shapes[target]["inventories"] = {self.NAME: {"total": total}}
        claim = claim_body({target: {self.NAME: 1000}}, consumer_generation=tenant.answer["consumer_generation"])
        body = {"inventories": shapes, "allocations": {self.tenant: claim}}
        write = actor.send("POST", "/reshaper", body, refusals=[STALE, "inventory.inuse"])
        self.history.wrote("shape", ((target, total),), write)

    def verify(self, actor):
        if (search := actor.search("resources=CUSTOM_RESHAPE_ROOT:1")).succeeded:
            shape = tuple(
                (provider, summary["resources"][self.NAME]["capacity"])
                for provider, summary in search.answer["provider_summaries"].items()
                if self.NAME in summary["resources"]
            )
            self.history.saw("shape", shape, search)
            self.expect([used // 1000 for *_, used in used_in(search)] == [1], "half a reshape is seen", search)


class Moves(Scenario):
    """Five providers are put under one another at random, so two moves often would make a cycle."""

    def set_up(self, client):
        self.names = {uuid_of(f"moves {n}"): f"moves {n}" for n in range(5)}
        self.zone = uuid_of("moves zone")
        for uuid, name in self.names.items():
            client.provider(name, {"CUSTOM_MOVED": AMPLE}, traits=["CUSTOM_MOVER"], aggregates=[self.zone])
            client.claim(uuid_of(f"passenger of {name}"), {uuid: {"CUSTOM_MOVED": 1}})
            self.history.wrote((uuid, "parent"), None, self.history.send(client, "GET", "/"))

    def step(self, actor, number):
        provider, parent = actor.random.sample(list(self.names), 2)
        if actor.random.random() < 0.25:
            rider = uuid_of(f"rider {number}")
            actor.release(rider, actor.claim(rider, {one: {"CUSTOM_MOVED": 1} for one in (provider, parent)}))
        else:
            parent = parent if actor.random.random() < 0.6 else None
            body = {"name": self.names[provider], "parent_provider_uuid": parent}
            move = actor.send("PUT", f"/resource_providers/{provider}", body, refusals=[400] * bool(parent))
            self.history.wrote((provider, "parent"), parent, move)
        self.verify(actor)

    def verify(self, actor):
        search = actor.search(f"resources1=CUSTOM_MOVED:1&required1=CUSTOM_MOVER&member_of1={self.zone}")
        if not search.succeeded:
            return
        summaries = search.answer["provider_summaries"]
        self.expect(len(search.answer["allocation_requests"]) == len(self.names), "a mover is missing", search)
        for provider, summary in summaries.items():
            self.history.saw((provider, "parent"), summary["parent_provider_uuid"], search)
            top = provider
            for _ in summaries:
                top = summaries.get(top, {}).get("parent_provider_uuid") or top
            is_rooted = top == summary["root_provider_uuid"] and not summaries[top]["parent_provider_uuid"]
            self.expect(is_rooted, "a tree has a cycle or the wrong root", search)


class Deletions(Scenario):
    """Some clients build and use a provider, a child, a class and a trait. Others delete or rename them."""

    PARENT, CHILD = uuid_of("doomed parent"), uuid_of("doomed child")
    NAME, OTHER_NAME, TRAIT = "CUSTOM_DOOMED", "CUSTOM_RENAMED", "CUSTOM_DOOMED_TRAIT"
    GONE = (400, 404, 409)

    def set_up(self, client):
        pass

    def step(self, actor, number):
        if actor.random.random() < 0.5:
            self._build_and_use(actor, uuid_of(f"doomed {number}"))
            return
        provider = f"/resource_providers/{self.CHILD}"
        targets = [provider, f"{provider}/inventories", f"{provider}/traits", f"/traits/{self.TRAIT}"]
        targets += [f"/resource_classes/{name}" for name in (self.NAME, self.OTHER_NAME)]
        for path in actor.random.sample([*targets, f"/resource_providers/{self.PARENT}"], 3):
            actor.send("DELETE", path, refusals=[404, 409])
        old, new = actor.random.sample([self.NAME, self.OTHER_NAME], 2)
        actor.send("PUT", f"/resource_classes/{old}", {"name": new}, refusals=[404, 409], version="1.6")

    def _build_and_use(self, actor, consumer):
        for uuid, parent in ((self.PARENT, None), (self.CHILD, self.PARENT)):
            body = {"uuid": uuid, "name": uuid, "parent_provider_uuid": parent}
            actor.send("POST", "/resource_providers", body, refusals=self.GONE)
        actor.send("PUT", f"/traits/{self.TRAIT}")
        actor.replace(self.CHILD, "traits", [self.TRAIT], self.GONE)
        actor.send("PUT", f"/resource_classes/{self.NAME}")
        inventory = {"resource_class": self.NAME, "total": AMPLE}
        actor.send("POST", f"/resource_providers/{self.CHILD}/inventories", inventory, refusals=self.GONE)
        claim = actor.claim(consumer, {self.CHILD: {self.NAME: 1}}, [400, "inventory.missing"])
        if claim.succeeded:
            usages = actor.get(f"/resource_providers/{self.CHILD}/usages")
            is_there = not usages.succeeded or any(usages.answer["usages"].values())
            self.expect(is_there, "an inventory in use was deleted", claim, usages)
        if not claim.refused:
            actor.release(consumer, claim)
