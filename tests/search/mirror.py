"""A random fleet kept twice: in a service, and as plain values for the rules to read."""

import itertools
import random
from collections import defaultdict
from dataclasses import asdict

from tests.search import generate, rules
from tests.search.model import Fleet, Inventory, Provider
from tests.support.client import SHARES, claim_body, succeeded, uuid_of


def by_provider(amounts):
    """{(provider, class): amount} in the shape that the client takes."""
    nested = defaultdict(dict)
    for (provider, name), amount in amounts.items():
        nested[provider.uuid][name] = amount
    return nested


def _fields(inventories):
    return {name: asdict(inventory) for name, inventory in inventories.items()}


class Mirror:
    """Each write goes to `client` and to `fleet`, and returns True, or does nothing if it has no subject."""

    def __init__(self, client, seed, size=13):
        self.client = client
        self.rng = random.Random(seed)
        self.fleet = Fleet()
        self.classes = list(generate.CLASSES)
        self._numbers = itertools.count()
        client.create_custom("traits", generate.TRAITS)
        client.create_custom("resource_classes", self.classes)
        for _ in range(size):
            self.add_provider()
        for _ in range(size // 3):
            self.claim()

    def write_something(self):
        while not self.rng.choice(WRITES)(self):
            pass

    def add_provider(self):
        return self.add(generate.provider(self.rng, f"p{next(self._numbers)}", self.fleet, self.classes))

    def add_bare_child(self):
        return self.add(Provider(f"p{next(self._numbers)}", self._pick()))

    def add(self, new):
        self.client.provider(
            new.name,
            _fields(new.inventories),
            parent=new.parent and new.parent.uuid,
            traits=sorted(new.traits),
            aggregates=sorted(map(uuid_of, new.aggregates)),
        )
        self.fleet.providers.append(new)
        return True

    def delete_provider(self):
        parents = {provider.parent for provider in self.fleet.providers}
        leaf = self._pick(lambda p: p not in parents and not self._classes_in_use(p))
        if not leaf or len(self.fleet.providers) < 5:
            return False
        succeeded(self.client.delete(f"/resource_providers/{leaf.uuid}"))
        self.fleet.providers.remove(leaf)
        return True

    def reparent(self):
        moved = self._pick()
        parent = self._pick(lambda p: moved not in p.lineage and len(self.fleet.tree(p)) < 6)
        moved.parent = None if moved.parent and self.rng.random() < 0.4 else parent
        body = {"name": moved.name, "parent_provider_uuid": moved.parent and moved.parent.uuid}
        succeeded(self.client.put(f"/resource_providers/{moved.uuid}", body))
        return True

    def replace_inventories(self):
        provider = self._pick()
        resized = {name: generate.inventory(self.rng) for name in self._classes_in_use(provider)}
        provider.inventories = generate.inventories(self.rng, self.classes) | resized
        self.client.set_inventories(provider.uuid, _fields(provider.inventories))
        return True

    def write_one_inventory(self):
        provider, name, inventory = self._pick(), self.rng.choice(self.classes), generate.inventory(self.rng)
        path = f"/resource_providers/{provider.uuid}/inventories"
        body = asdict(inventory) | {"resource_provider_generation": self.client.generation(provider.uuid)}
        if name in provider.inventories:
            succeeded(self.client.put(f"{path}/{name}", body))
        else:
            succeeded(self.client.post(path, body | {"resource_class": name}))
        provider.inventories = provider.inventories | {name: inventory}
        return True

    def delete_one_inventory(self):
        if not (provider := self._pick_idle()):
            return False
        name = self.rng.choice(list(provider.inventories))
        succeeded(self.client.delete(f"/resource_providers/{provider.uuid}/inventories/{name}"))
        provider.inventories = {other: kept for other, kept in provider.inventories.items() if other != name}
        return True

    def delete_inventories(self):
        if not (provider := self._pick_idle()):
            return False
        succeeded(self.client.delete(f"/resource_providers/{provider.uuid}/inventories"))
        provider.inventories = {}
        return True

    def rename_class(self):
        old, new = self.classes[-1], f"CUSTOM_WIDGET_{next(self._numbers)}"
        succeeded(self.client.put(f"/resource_classes/{old}", {"name": new}, version="1.6"))
        self.classes[-1] = new
        renamed = {old: new}
        for provider in self.fleet.providers:
            provider.inventories = {renamed.get(name, name): i for name, i in provider.inventories.items()}
        for consumer, held in self.fleet.claims.items():
            self.fleet.claims[consumer] = {(p, renamed.get(name, name)): n for (p, name), n in held.items()}
        return True

    def replace_traits(self):
        provider = self._pick()
        provider.traits = generate.traits(self.rng)
        self.client.set_traits(provider.uuid, sorted(provider.traits))
        return True

    def start_or_stop_sharing(self):
        if not (provider := self._pick(lambda p: p.aggregates)):
            return False
        provider.traits = provider.traits ^ {SHARES}
        self.client.set_traits(provider.uuid, sorted(provider.traits))
        return True

    def delete_traits(self):
        provider = self._pick()
        succeeded(self.client.delete(f"/resource_providers/{provider.uuid}/traits"))
        provider.traits = set()
        return True

    def replace_aggregates(self):
        provider = self._pick()
        provider.aggregates = generate.aggregates(self.rng)
        self.client.set_aggregates(provider.uuid, sorted(map(uuid_of, provider.aggregates)))
        return True

    def replace_aggregates_without_generation(self):
        provider = self._pick()
        provider.aggregates = provider.aggregates ^ {self.rng.choice(generate.AGGREGATES)}
        body = sorted(map(uuid_of, provider.aggregates))
        succeeded(self.client.put(f"/resource_providers/{provider.uuid}/aggregates", body, version="1.1"))
        return True

    def claim(self):
        return self._put_claim(f"c{next(self._numbers)}", self._free_amounts())

    def claim_elsewhere(self):
        consumer = self._pick_consumer()
        return consumer and self._put_claim(consumer, self._free_amounts())

    def hand_over(self):
        """Give one consumer's claim to a new one and claim afresh for the first, as a migration does."""
        consumer, amounts = self._pick_consumer(), self._free_amounts()
        held = self.fleet.claims.get(consumer, {})
        idle = self.fleet.without(consumer)
        if not (held and amounts and all(rules.fits(idle, *key, amount) for key, amount in held.items())):
            return False
        claims = {f"c{next(self._numbers)}": held, consumer: amounts}
        succeeded(self.client.post("/allocations", self._claim_bodies(claims)))
        self.fleet.claims.update(claims)
        return True

    def release(self):
        if not (consumer := self._pick_consumer()):
            return False
        self.client.release(uuid_of(consumer))
        del self.fleet.claims[consumer]
        return True

    def release_by_empty_claim(self):
        if not (consumer := self._pick_consumer()):
            return False
        self.client.claim(uuid_of(consumer), {}, consumer_generation=self.generation_of(consumer))
        del self.fleet.claims[consumer]
        return True

    def reshape(self):
        """Move one inventory, and what is claimed from it, to a provider that lacks the class."""
        source = self._pick(lambda p: p.inventories)
        name = source and self.rng.choice(list(source.inventories))
        if not (source and (target := self._pick(lambda p: name not in p.inventories))):
            return False
        target.inventories = target.inventories | {name: Inventory(self.fleet.used(source, name) + 2)}
        source.inventories = {other: kept for other, kept in source.inventories.items() if other != name}
        claims = {
            consumer: {(target, name): held[source, name]}
            for consumer, held in self.fleet.claims.items()
            if (source, name) in held
        }
        inventories = {
            p.uuid: {
                "resource_provider_generation": self.client.generation(p.uuid),
                "inventories": _fields(p.inventories),
            }
            for p in (source, target)
        }
        body = {"inventories": inventories, "allocations": self._claim_bodies(claims)}
        succeeded(self.client.post("/reshaper", body))
        self.fleet.claims.update(claims)
        return True

    def generation_of(self, consumer):
        return self.client.read(f"/allocations/{uuid_of(consumer)}").get("consumer_generation")

    def _claim_bodies(self, claims):
        return {
            uuid_of(name): claim_body(by_provider(amounts), consumer_generation=self.generation_of(name))
            for name, amounts in claims.items()
        }

    def _put_claim(self, consumer, amounts):
        if not amounts:
            return False
        self.client.claim(uuid_of(consumer), by_provider(amounts), consumer_generation=self.generation_of(consumer))
        self.fleet.claims[consumer] = amounts
        return True

    def _free_amounts(self):
        wishes = [(p, name, self.rng.randint(1, 2)) for p in self.fleet.providers for name in p.inventories]
        free = [wish for wish in wishes if rules.fits(self.fleet, *wish)]
        return {(p, name): n for p, name, n in self.rng.sample(free, min(len(free), self.rng.randint(1, 2)))}

    def _classes_in_use(self, provider):
        return [name for name in provider.inventories if self.fleet.used(provider, name)]

    def _pick(self, condition=lambda provider: True):
        return self.rng.choice([provider for provider in self.fleet.providers if condition(provider)] or [None])

    def _pick_idle(self):
        return self._pick(lambda p: p.inventories and not self._classes_in_use(p))

    def _pick_consumer(self):
        return self.rng.choice(list(self.fleet.claims) or [None])


WRITES = [
    Mirror.add_provider,
    Mirror.add_bare_child,
    Mirror.delete_provider,
    Mirror.reparent,
    Mirror.replace_inventories,
    Mirror.write_one_inventory,
    Mirror.delete_one_inventory,
    Mirror.delete_inventories,
    Mirror.rename_class,
    Mirror.replace_traits,
    Mirror.start_or_stop_sharing,
    Mirror.delete_traits,
    Mirror.replace_aggregates,
    Mirror.replace_aggregates_without_generation,
    Mirror.claim,
    Mirror.claim_elsewhere,
    Mirror.hand_over,
    Mirror.reshape,
    Mirror.release,
    Mirror.release_by_empty_claim,
]
