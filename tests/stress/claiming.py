"""Scenarios in which clients fight over allocations."""

from collections import defaultdict

from tests.stress.scenario import STALE, Scenario, flattened, used_in
from tests.support.client import amounts_of, claim_body, uuid_of

AMPLE = 10**9


class LastPlaces(Scenario):
    """Hosts that share a pool with fewer places than there are clients."""

    PLACES = 3

    def set_up(self, client):
        zone = [uuid_of("scarce zone")]
        self.pool = client.pool("scarce pool", {"CUSTOM_PLACE": self.PLACES}, zone)
        self.hosts = [client.provider(f"scarce {n}", {"VCPU": AMPLE}, aggregates=zone) for n in range(4)]
        self.tenancies, self.refusals = [], []

    def step(self, actor, number):
        consumer = uuid_of(f"scarce {number}")
        amounts = {actor.random.choice(self.hosts): {"VCPU": 1}, self.pool: {"CUSTOM_PLACE": 1}}
        claim = actor.claim(consumer, amounts, ["capacity_exceeded"])
        if claim.refused:
            self.refusals.append(claim)
            return
        usages = actor.get(f"/resource_providers/{self.pool}/usages")
        if usages.succeeded:
            used = usages.answer["usages"]["CUSTOM_PLACE"]
            self.expect(used <= self.PLACES, "over-committed", usages)
            self.expect(used or claim.in_doubt, "an acknowledged claim is not visible", claim, usages)
        self.tenancies.append(actor.release(consumer, claim))

    def verify(self, actor):
        for tenancy in self.tenancies:
            holders = [other.claim for other in self.tenancies if other.surely_holds_at(tenancy.claim.ended)]
            self.expect(len(holders) <= self.PLACES, "over-committed", *holders)
        for refusal in self.refusals:
            rivals = sum(tenancy.may_hold_during(refusal) for tenancy in self.tenancies)
            self.expect(rivals >= self.PLACES, "a claim that fitted was refused", refusal)


class Rewrites(Scenario):
    """Claims, moves, swaps and deletes of the same few consumers, across hosts and a pool.

    Each key has a class of its own and each write an amount of its own, so a search shows which write it saw.
    """

    KEYS = ("CUSTOM_ALONE_1", "CUSTOM_ALONE_2", "CUSTOM_PAIR")

    def set_up(self, client):
        zone, stock = [uuid_of("rewrites zone")], dict.fromkeys(self.KEYS, AMPLE)
        self.pool = client.pool("rewrites pool", stock | {"CUSTOM_SHARED": 1}, zone)
        self.hosts = [client.provider(f"rewrites {n}", stock | {"CUSTOM_OWN": 1}, aggregates=zone) for n in range(3)]
        for key in self.KEYS:
            self.history.wrote(key, frozenset(), self.history.send(client, "GET", "/"))

    def step(self, actor, number):
        key = actor.random.choice(self.KEYS)
        if key == "CUSTOM_PAIR":
            self._swap(actor, key, number + 1)
        elif actor.random.random() < 0.2:
            deletion = actor.send("DELETE", f"/allocations/{uuid_of(key)}", refusals=[404])
            (self.history.saw if deletion.status == 404 else self.history.wrote)(key, frozenset(), deletion)
        else:
            self._move(actor, key, number + 1)
        self.verify(actor)

    def _move(self, actor, key, amount):
        givers = [actor.random.choice(self.hosts), *[self.pool] * actor.random.randrange(2)]
        amounts, path = {giver: {key: amount} for giver in givers}, f"/allocations/{uuid_of(key)}"
        if actor.random.random() < 0.5:
            body = {"allocations": claim_body(amounts)["allocations"], "project_id": "p", "user_id": "u"}
            write = actor.send("PUT", path, body, version="1.27")  # no generation, so it is never refused
        else:
            read = actor.get(path)
            if not read.succeeded:
                return
            self.history.saw(key, frozenset(flattened(amounts_of(read.answer))), read)
            generation = read.answer.get("consumer_generation")
            write = actor.claim(uuid_of(key), amounts, [STALE], consumer_generation=generation)
        self.history.wrote(key, frozenset(flattened(amounts)), write)

    def _swap(self, actor, key, amount):
        hosts = actor.random.sample(self.hosts, 2)
        body = {
            uuid_of(name): {"allocations": {host: {"resources": {key: amount}}}, "project_id": "p", "user_id": "u"}
            for name, host in zip(actor.random.sample(["left", "right"], 2), hosts, strict=True)
        }
        write = actor.send("POST", "/allocations", body, version="1.27")
        self.history.wrote(key, frozenset((host, key, amount) for host in hosts), write)

    def verify(self, actor):
        search = actor.search("resources=CUSTOM_OWN:1,CUSTOM_SHARED:1")
        if search.succeeded:
            for key in self.KEYS:
                self.history.saw(key, frozenset(use for use in used_in(search) if use[1] == key), search)


class FirstWrites(Scenario):
    """Four clients at a time write the same new consumer, on hosts that share no lock."""

    def set_up(self, client):
        self.hosts = [client.provider(f"first {n}", {"VCPU": AMPLE}) for n in range(4)]
        self.attempts = defaultdict(list)

    def step(self, actor, number):
        consumer = uuid_of(f"first write {number // 4}")
        self.attempts[consumer].append(actor.claim(consumer, {self.hosts[number % 4]: {"VCPU": 1}}, [STALE]))

    def verify(self, actor):
        for consumer, attempts in self.attempts.items():
            winners = [attempt for attempt in attempts if attempt.succeeded]
            self.expect(len(winners) <= 1, "two first writes for one consumer were granted", *winners)
            final = actor.get(f"/allocations/{consumer}")
            possible = [amounts_of(a.sent) for a in winners or attempts if not a.refused]
            possible += [{}] if all(attempt.in_doubt for attempt in attempts) else []
            self.expect(amounts_of(final.answer) in possible, "the winner is not stored", final, *attempts)


def placement_of(consumers, resources, **fields):
    owner = {"project_id": "p", "user_id": "u", "consumer_type": "INSTANCE"}
    return {"request": f"resources={resources}", "consumers": consumers} | owner | fields


class Batches(Scenario):
    """Batches that pack small hosts, so rivals choose the same one. There is always room somewhere."""

    def set_up(self, client):
        for n in range(6):
            client.provider(f"batches {n}", {"CUSTOM_BATCH": 4})
        client.provider("batches overflow", {"CUSTOM_BATCH": AMPLE})
        self.kept = []

    def step(self, actor, number):
        consumers = [uuid_of(f"batch {number} {n}") for n in range(3)]
        body = placement_of(consumers, "CUSTOM_BATCH:1", order="pack")
        batch = actor.send("POST", "/placements", body)
        if batch.in_doubt:  # sending it again must not claim twice
            again = actor.send("POST", "/placements", body, refusals=[STALE])
            batch = again if again.succeeded else batch
        if batch.succeeded and number % 16:
            for consumer in consumers:
                actor.release(consumer, batch)
        else:
            self.kept.append(batch)

    def verify(self, actor):
        for batch in self.kept:
            final = {c: amounts_of(actor.get(f"/allocations/{c}").answer) for c in batch.sent["consumers"]}
            sizes = {sum(amount for *_, amount in flattened(amounts)) for amounts in final.values()}
            self.expect(sizes in ({0}, {1}), "a batch is torn or claimed twice", batch, final)
            if batch.succeeded:
                promised = {c: amounts_of(one) for c, one in batch.answer["placements"].items()}
                self.expect(final == promised, "a batch is not stored as it was answered", batch, final)
        for host in (uuid_of(f"batches {n}") for n in range(6)):
            usages = actor.get(f"/resource_providers/{host}/usages")
            self.expect(usages.answer["usages"]["CUSTOM_BATCH"] <= 4, "over-committed", usages)


class HardRules(Scenario):
    """One workload whose members must be apart and one whose members must be together."""

    POLICIES = ("anti-affinity", "affinity")

    def set_up(self, client):
        self.hosts = [client.provider(f"rules {n}", {"CUSTOM_RULED": AMPLE}) for n in range(4)]
        self.tenancies = {policy: [] for policy in self.POLICIES}
        for name in self.POLICIES:
            self.history.send(client, "PUT", f"/affinity_rules/{name}", {"workloads": [name] * 2, "policy": name})

    def step(self, actor, number):
        workload, consumer = actor.random.choice(self.POLICIES), uuid_of(f"ruled {number}")
        if actor.random.random() < 0.7:
            host = actor.random.choice(self.hosts)
            claim = actor.claim(consumer, {host: {"CUSTOM_RULED": 1}}, ["affinity_violation"], workload=workload)
        else:
            body = placement_of([consumer], "CUSTOM_RULED:1", workload=workload, order="random")
            claim = actor.send("POST", "/placements", body, refusals=["no_valid_host"] * (workload != "affinity"))
            host = claim.succeeded and claim.answer["placements"][consumer]["root_provider_uuid"]
        if claim.refused:
            return
        rule = actor.get(f"/affinity_rules/{workload}")
        self.expect(not rule.succeeded or not rule.answer["violating_hosts"], "a hard rule is broken", rule)
        self.tenancies[workload].append(actor.release(consumer, claim, host))

    def verify(self, actor):
        for policy, tenancies in self.tenancies.items():
            for tenancy in tenancies:
                present = [t for t in tenancies if t.surely_holds_at(tenancy.claim.ended)]
                hosts = {one.host for one in present}
                holds = len(hosts) <= 1 if policy == "affinity" else len(hosts) == len(present)
                self.expect(holds, "a hard rule is broken", *(one.claim for one in present))
