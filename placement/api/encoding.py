"""Encoding a search's answer. It can be megabytes long, so it is joined from pieces that are encoded once."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Annotated

import msgspec
from msgspec import UNSET, Struct, UnsetType

from placement.api.bodies import Uuid, since
from placement.api.versions import Feature, Version
from placement.objects.explain.explanation import Explanation
from placement.objects.search.candidates import Candidate
from placement.objects.search.demand import Demand
from placement.objects.search.solutions import Solution
from placement.objects.tree import Provider, Tree

_encode = msgspec.json.Encoder().encode


class Amounts(Struct, gc=False):
    resources: dict[str, int]


class AllocationRequest(Struct, gc=False):
    allocations: dict[Uuid, Amounts]
    mappings: Annotated[dict[str, list[Uuid]], since(Feature.MAPPINGS)] | UnsetType = UNSET
    score: Annotated[float, since(Feature.SCHEDULING, "Given when ranked; higher is better.")] | UnsetType = UNSET


class Usage(Struct, gc=False):
    capacity: int
    used: int


class ProviderSummary(Struct, gc=False):
    resources: dict[str, Usage]
    traits: Annotated[list[str], since(Feature.CANDIDATE_TRAITS)] | UnsetType = UNSET
    parent_provider_uuid: Annotated[Uuid | None, since(Feature.NESTED_CANDIDATES)] | UnsetType = UNSET
    root_provider_uuid: Annotated[Uuid, since(Feature.NESTED_CANDIDATES)] | UnsetType = UNSET


class Candidates(Struct):
    allocation_requests: list[AllocationRequest]
    provider_summaries: dict[Uuid, ProviderSummary]
    explanation: Annotated[Explanation, since(Feature.EXPLANATIONS)] | UnsetType = UNSET
    truncated: Annotated[bool, since(Feature.EXPLANATIONS, "Given when the cap cut the answer.")] | UnsetType = UNSET


def allocation_request(demand: Demand, pattern: Solution, uuids: Mapping[int, str]) -> AllocationRequest:
    allocations: dict[str, Amounts] = {}
    for place, name, amount in pattern.takes:
        if uuids[place] in allocations:
            allocations[uuids[place]].resources[name] = amount
        else:
            allocations[uuids[place]] = Amounts({name: amount})
    mappings: dict[str, list[str]] = {}
    for bundle, places in zip(demand.bundles, pattern.picks, strict=True):
        for suffix, place in zip(bundle.suffixes, places, strict=True):
            if uuids[place] not in (mapped := mappings.setdefault(suffix, [])):
                mapped.append(uuids[place])
    return AllocationRequest(allocations, mappings)


def encode_answer(
    found: Sequence[Candidate],
    stored: dict[int, Tree],
    version: Version,
    explanation: Explanation | None,
    truncated: bool,
) -> tuple[bytes, ...]:
    """In pieces. `stored` holds the true state of any tree that the search saw otherwise."""
    pieces = [b'{"allocation_requests":[', *_with_commas(_requests(found, version)), b'],"provider_summaries":{']
    if Feature.NESTED_CANDIDATES in version:
        summaries = [tree.encoded or _encode_tree(tree, version) for tree in _trees_named(found, stored)]
    else:
        summaries = _providers_used(found, version)
    pieces += _with_commas(summaries)
    pieces.append(b"}")
    if Feature.EXPLANATIONS in version:
        pieces += [b',"explanation":', _encode(explanation)] if explanation else []
        pieces += [b',"truncated":true'] if truncated else []
    pieces.append(b"}")
    return tuple(pieces)


def _with_commas(items: list[bytes]) -> list[bytes]:
    spaced = [b","] * (2 * len(items) - 1)
    spaced[::2] = items
    return spaced


def _requests(found: Sequence[Candidate], version: Version) -> list[bytes]:
    templates: dict[Solution, tuple[list[str], list[int]]] = {}
    texts = []
    shows_score = Feature.SCHEDULING in version
    for candidate in found:
        template = templates.get(candidate.pattern)
        if template is None:
            template = templates[candidate.pattern] = _template(candidate, version)
        (parts, places), providers = template, candidate.reach.providers
        parts[1::2] = [providers[place].uuid for place in places]
        text = "".join(parts)
        if shows_score and candidate.score is not None:
            text = f'{text[:-1]},"score":{_encode(candidate.score).decode()}}}'
        texts.append(text.encode())
    return texts


def _template(candidate: Candidate, version: Version) -> tuple[list[str], list[int]]:
    """The pattern's JSON, where every other part is a blank for a UUID, and the place of each blank's provider."""
    blanks = {place: f"|{place}|" for places in candidate.pattern.picks for place in places}  # no name holds a bar
    request = allocation_request(candidate.reach.patterns.demand, candidate.pattern, blanks)
    if Feature.MAPPINGS not in version:
        request.mappings = UNSET
    body: object = request
    if Feature.ALLOCATIONS_BY_PROVIDER not in version:
        listed = request.allocations.items()
        body = {"allocations": [{"resource_provider": {"uuid": uuid}, "resources": a.resources} for uuid, a in listed]}
    parts = _encode(body).decode().split("|")
    return parts, list(map(int, parts[1::2]))


def _trees_named(found: Sequence[Candidate], stored: dict[int, Tree]) -> Iterable[Tree]:
    trees = {}
    for candidate in found:
        if candidate.pattern.pools:
            trees.update({tree.id: tree for tree in candidate.trees})
        else:
            tree = candidate.reach.tree
            trees[tree.id] = tree
    return (trees | {root: tree for root, tree in stored.items() if root in trees}).values()


def _encode_tree(tree: Tree, version: Version) -> bytes:
    uuids: dict[int | None, str] = {provider.id: provider.uuid for provider in tree.providers}
    summaries = {provider.uuid: _summary(provider, provider.inventories, version) for provider in tree.providers}
    for provider, summary in zip(tree.providers, summaries.values(), strict=True):
        summary.parent_provider_uuid, summary.root_provider_uuid = uuids.get(provider.parent_id), tree.root.uuid
    encoded = tree.encoded = _encode(summaries)[1:-1]  # without the braces
    return encoded


def _providers_used(found: Sequence[Candidate], version: Version) -> list[bytes]:
    used = {provider.uuid: provider for candidate in found for provider, _, _ in candidate.takes}
    if not used:
        return []
    requested = None if Feature.ALL_CLASSES_IN_SUMMARIES in version else found[0].reach.patterns.demand.most
    return [_encode({uuid: _summary(p, requested or p.inventories, version) for uuid, p in used.items()})[1:-1]]


def _summary(provider: Provider, classes: Collection[str], version: Version) -> ProviderSummary:
    resources = {
        name: Usage(stock.capacity, stock.used) for name, stock in provider.inventories.items() if name in classes
    }
    return ProviderSummary(resources, version.shows(Feature.CANDIDATE_TRAITS, sorted(provider.traits)))
