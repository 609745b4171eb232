"""Hosts and requests as plain values, with no database."""

from placement.objects.inventory import MAX_AMOUNT, Stock
from placement.objects.request import Group
from placement.objects.search.budget import Budget
from placement.objects.search.demand import Demand
from placement.objects.search.puzzle import pose
from placement.objects.search.solutions import Solutions
from placement.objects.tree import Provider, Tree

DEFAULT_STEPS = 1_000_000


class Host:
    """A root, the providers below it, and the pools that it can draw on."""

    def __init__(self, free=None, traits=()):
        self.providers = []
        self.root = self.add(None, free, traits)

    def add(self, parent, free=None, traits=()):
        number = len(self.providers) + 1
        stocks = {name: Stock(amount, 0, 1, MAX_AMOUNT, 1) for name, amount in (free or {}).items()}
        parent_id, root_id = (parent.id, parent.root_id) if parent else (None, number)
        provider = Provider(number, str(number), "", parent_id, root_id, frozenset(traits), frozenset(), stocks)
        self.providers.append(provider)
        return provider

    def add_pool(self, free, traits=()):
        return self.add(None, free, ["MISC_SHARES_VIA_AGGREGATE", *traits])

    def pose(self, demand):
        """The puzzle, and the providers that it numbers."""
        roots = {provider.root_id for provider in self.providers}
        trees = {root: Tree.of(p for p in self.providers if p.root_id == root) for root in roots}
        puzzle, places = pose(demand, self.providers, trees)
        return puzzle, [self.providers[place] for place in places]

    def solve(self, request, budget=None):
        demand = Demand(request)
        puzzle, providers = self.pose(demand)
        return Solutions(demand, puzzle, budget or Budget(DEFAULT_STEPS)), providers


def group(suffix, *traits, **resources):
    return Group(suffix, tuple(resources.items()), tuple(frozenset([trait]) for trait in traits))
