"""Encoding a search's answer. It can be megabytes long, so it is joined from pieces that are encoded once."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import repeat
from typing import Annotated
from weakref import WeakKeyDictionary

import msgspec
from msgspec import UNSET, Struct, UnsetType

from placement.api.answers import drop_newer_fields
from placement.api.bodies import Uuid, since
from placement.api.versions import Feature, Version
from placement.objects.explain.explanation import Explanation
from placement.objects.search.candidates import Candidate
from placement.objects.search.demand import Demand
from placement.objects.search.solutions import Solution
from placement.objects.tree import Provider, Tree
from placement.services.search import Answer

_encode = msgspec.json.Encoder().encode
# A tree's summary is most of an answer's bytes. It is the same at every version that shows whole trees, and is
# kept for as long as the worker keeps that tree.
_SUMMARIES: WeakKeyDictionary[Tree, bytes] = WeakKeyDictionary()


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


def allocation_request(demand: Demand, solution: Solution, uuids: Mapping[int, str]) -> AllocationRequest:
    allocations: dict[str, Amounts] = {}
    for number, name, amount in solution.takes:
        if uuids[number] in allocations:
            allocations[uuids[number]].resources[name] = amount
        else:
            allocations[uuids[number]] = Amounts({name: amount})
    mappings: dict[str, list[str]] = {}
    for bundle, numbers in zip(demand.bundles, solution.picks, strict=True):
        for suffix, number in zip(bundle.suffixes, numbers, strict=True):
            if uuids[number] not in (mapped := mappings.setdefault(suffix, [])):
                mapped.append(uuids[number])
    return AllocationRequest(allocations, mappings)


def encode_answer(answer: Answer, version: Version) -> tuple[bytes, ...]:
    """In pieces."""
    found, explanation = answer.found, answer.explanation
    requests = _requests(answer, version)
    pieces = [b'{"allocation_requests":[', *_with_commas(requests), b'],"provider_summaries":{']
    if Feature.NESTED_CANDIDATES in version:
        summaries = summaries_of(_trees_named(found, answer.stored))
    else:
        summaries = _providers_used(found, version)
    pieces += _with_commas(summaries)
    pieces.append(b"}")
    if Feature.EXPLANATIONS in version:
        pieces += [b',"explanation":', _encode(explanation)] if explanation else []
        pieces += [b',"truncated":true'] if answer.truncated else []
    pieces.append(b"}")
    return tuple(pieces)


def summaries_of(trees: Iterable[Tree]) -> list[bytes]:
    return [_SUMMARIES.get(tree) or _encode_tree(tree) for tree in trees]


def _with_commas(items: list[bytes]) -> list[bytes]:
    spaced = [b","] * (2 * len(items) - 1)
    spaced[::2] = items
    return spaced


def _requests(answer: Answer, version: Version) -> list[bytes]:
    shows_score = answer.is_scored and Feature.SCHEDULING in version
    extra_keys = answer.extra_keys if answer.extra_keys and Feature.MAPPINGS in version else repeat(())
    templates: dict[Solution, tuple[list[str], list[int]]] = {}
    texts = []
    for candidate, keys in zip(answer.found, extra_keys, strict=False):
        template = templates.get(candidate.solution)
        if template is None:
            template = templates[candidate.solution] = _template(candidate, version)
        (parts, numbers), providers = template, candidate.offer.providers
        parts[1::2] = [providers[number].uuid for number in numbers]
        text = "".join(parts)
        if keys:  # the text ends with the mappings, and the keys need no escaping
            host = f'":["{candidate.host.root.uuid}"]'
            text = text[:-2] + ',"' + f'{host},"'.join(keys) + host + "}}"
        if shows_score:
            text = f'{text[:-1]},"score":{_encode(candidate.score).decode()}}}'
        texts.append(text.encode())
    return texts


def _template(candidate: Candidate, version: Version) -> tuple[list[str], list[int]]:
    """The solution's JSON, where every other part is a blank for a UUID, and the number of each blank's provider."""
    # No class or suffix can hold a bar.
    blanks = {number: f"|{number}|" for numbers in candidate.solution.picks for number in numbers}
    request = allocation_request(candidate.offer.solutions.demand, candidate.solution, blanks)
    if Feature.MAPPINGS not in version:
        request.mappings = UNSET
    body: object = request
    if Feature.ALLOCATIONS_BY_PROVIDER not in version:
        listed = request.allocations.items()
        body = {"allocations": [{"resource_provider": {"uuid": uuid}, "resources": a.resources} for uuid, a in listed]}
    parts = _encode(body).decode().split("|")
    return parts, list(map(int, parts[1::2]))


def _trees_named(found: Sequence[Candidate], stored: Mapping[int, Tree]) -> Iterable[Tree]:
    trees = {}
    for candidate in found:
        if candidate.solution.pools:
            trees.update({tree.id: tree for tree in candidate.trees})
        else:
            tree = candidate.offer.tree
            trees[tree.id] = tree
    return (trees | {root: tree for root, tree in stored.items() if root in trees}).values()


def _encode_tree(tree: Tree) -> bytes:
    uuids: dict[int | None, str] = {provider.id: provider.uuid for provider in tree.providers}
    summaries = {provider.uuid: _summary(provider, provider.inventories) for provider in tree.providers}
    for provider, summary in zip(tree.providers, summaries.values(), strict=True):
        summary.parent_provider_uuid, summary.root_provider_uuid = uuids.get(provider.parent_id), tree.root.uuid
    encoded = _SUMMARIES[tree] = _encode(summaries)[1:-1]  # without the braces
    return encoded


def _providers_used(found: Sequence[Candidate], version: Version) -> list[bytes]:
    used = {provider.uuid: provider for candidate in found for provider, _, _ in candidate.takes}
    if not used:
        return []
    requested = None if Feature.ALL_CLASSES_IN_SUMMARIES in version else found[0].offer.solutions.demand.most
    summaries = {uuid: _summary(provider, requested or provider.inventories) for uuid, provider in used.items()}
    drop_newer_fields(summaries.values(), version)
    return [_encode(summaries)[1:-1]]


def _summary(provider: Provider, classes: Collection[str]) -> ProviderSummary:
    resources = {
        name: Usage(stock.capacity, stock.used) for name, stock in provider.inventories.items() if name in classes
    }
    return ProviderSummary(resources, sorted(provider.traits))
