"""Choosing hosts for a batch and claiming them, through the one search and the one claim path."""

import itertools
import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from random import Random

import sqlalchemy as sa
from more_itertools import flatten, map_reduce
from msgspec import UNSET, Struct
from msgspec.structs import replace

from placement import metrics
from placement.db.connection import patience
from placement.db.connection.database import Database
from placement.db.records import affinity, claims, kept, providers
from placement.db.search.batches import flat_hosts
from placement.db.search.filtering import roots_with_trait
from placement.db.search.fleet import Fleet, FleetCache
from placement.objects.claims import Claim, check_generation
from placement.objects.errors import BadInput, ClaimRefused, Unavailable
from placement.objects.explain.explanation import NoValidHost
from placement.objects.explain.shortfall import obstacles_after, with_shortfall
from placement.objects.names import DISABLED_TRAIT
from placement.objects.scheduling.choosing import Choice, choose
from placement.objects.scheduling.layouts.packing import Work
from placement.objects.scheduling.turns import Selection, Want
from placement.objects.search.candidates import Candidate
from placement.services.search import Query, Search

MOST_SHAPES = 1_000  # groups that the service forms by itself. Each has columns over the whole fleet
_FREE_RACES = 3


class Group(Struct, frozen=True):
    """Like consumers."""

    query: Query
    claims: Sequence[Claim]  # of new consumers, with no amounts yet
    name: str = ""  # in messages, if the caller sent groups


class Job(Struct, frozen=True):
    groups: Sequence[Group]
    selection: Selection
    dry_run: bool = False

    @property
    def claims(self) -> list[Claim]:
        return [claim for group in self.groups for claim in group.claims]


def place(database: Database, cache: FleetCache, job: Job, random: Random) -> dict[str, Candidate]:
    """A candidate for each consumer. Choosing holds no lock, so it is done again if a rival takes a host."""
    began = time.monotonic()
    for is_free_race in itertools.cycle([*[True] * _FREE_RACES, False]):
        try:
            if not is_free_race:
                return _place_unrivalled(database, cache, job, random)
            chosen = database.snapshot(_choose, cache, job, random)
            if not job.dry_run:
                database.write(_claim, job, chosen)
            return chosen
        except ClaimRefused:
            metrics.RETRIES.labels("host_lost").inc()
        if patience.seconds_left(began) <= 0:
            break
    raise Unavailable("Rival claims took the chosen hosts again and again. Nothing was placed.")


def _place_unrivalled(database: Database, cache: FleetCache, job: Job, random: Random) -> dict[str, Candidate]:
    """So that a large batch is not outrun for ever by small claims."""
    reruns = itertools.count()

    def while_writers_wait(connection: sa.Connection) -> dict[str, Candidate]:
        # On Galera any write through another node undoes this, so a free race has the better chance.
        if next(reruns):
            raise ClaimRefused("The writers did not wait.")
        # On this same connection: the waiting writers may hold all the others.
        chosen = _choose(connection, cache, job, random)
        _claim(connection, job, chosen)
        return chosen

    return database.write_alone(while_writers_wait)


def _with_kept_workloads(connection: sa.Connection, job: Job) -> Job:
    """A consumer that was released keeps its workload, whose rules then bind it. So its group may have to be split."""
    unnamed = {claim.consumer: claim for claim in job.claims if claim.workload is UNSET}
    found = kept.read(connection, unnamed)
    # A flavor's workload replaces any that was not set by hand.
    had = {
        uuid: one.workload for uuid, one in found.items() if one.workload and (one.is_by_hand or not unnamed[uuid].echo)
    }
    if not had:
        return job
    ruled = {name for rule in affinity.rules_binding(connection, set(had.values())) for name in rule.workloads}
    binding = {claim.consumer: group.query.workload for group in job.groups for claim in group.claims}
    binding |= {uuid: workload if workload in ruled else None for uuid, workload in had.items()}
    groups = [
        replace(group, query=replace(group.query, workload=workload), claims=some)
        for group in job.groups
        for workload, some in map_reduce(group.claims, lambda claim: binding[claim.consumer]).items()
    ]
    if len(groups) > MOST_SHAPES:
        raise BadInput(
            f"The workloads that these consumers have kept make {len(groups)} groups, and the limit is {MOST_SHAPES}."
        )
    return replace(job, groups=groups)


def _choose(connection: sa.Connection, cache: FleetCache, job: Job, random: Random) -> dict[str, Candidate]:
    fleet, searches, wants = Fleet(connection, cache), [], []
    job = _with_kept_workloads(connection, job)
    for group in job.groups:
        with blaming(group.name):  # it may name a class or trait that does not exist
            searches.append(search := Search(fleet, without_disabled_hosts(fleet, group.query), random))
        wants.append(Want(len(group.claims), search.offers, search.query.ordering.weights, search.context))
    choice = choose(wants, job.selection, partial(flat_hosts, fleet), Work())
    chosen = list(flatten(choice.chosen))
    # The claim refuses a consumer that exists, so only a dry run and a refusal need to look.
    if job.dry_run or len(chosen) < len(job.claims):
        existing = claims.read_holdings(connection, [claim.consumer for claim in job.claims]).consumers
        for claim in job.claims:
            check_generation(claim, existing.get(claim.consumer))
    if len(chosen) < len(job.claims):
        raise _refusal(job, searches, wants, choice)
    return {claim.consumer: candidate for claim, candidate in zip(job.claims, chosen, strict=True)}


def _refusal(job: Job, searches: Sequence[Search], wants: Sequence[Want], choice: Choice) -> NoValidHost:
    """It explains one group that is short: the one with the fewest hosts to choose from."""
    fitted, wanted = sum(map(len, choice.chosen)), len(job.claims)
    short = [number for number, group in enumerate(job.groups) if len(choice.chosen[number]) < len(group.claims)]
    number = min(short, key=lambda number: wants[number].ease)
    name, search = job.groups[number].name, searches[number]
    explanation, cause = search.explain()
    if not job.dry_run:
        metrics.EMPTY_SEARCHES.labels(cause or "batch_size").inc()
        metrics.REFUSED_CLAIMS.labels("no_valid_host").inc()
    if choice.is_most:
        outcome = f"only {fitted} of {wanted} consumers would fit"
    elif not job.selection.is_built_in:
        outcome = f"the selector ended after {fitted} of {wanted} consumers"
    elif choice.is_exact:
        outcome = f"no layout holds all {wanted} consumers, and the best that was found holds {fitted}"
    else:
        outcome = (
            f"no layout for all {wanted} consumers was found within the limit on work, and the best holds {fitted}"
        )
    outcome += f", and {name} is short" if name else ""
    if obstacles := Counter[str]() if cause else obstacles_after(search.offers, choice.pending):
        explanation = with_shortfall(explanation, obstacles, len(job.groups[number].claims), outcome)
    elif name or not choice.is_exact:
        explanation.message = f"{outcome}: {explanation.message}"
    return NoValidHost(explanation, fitted, choice.is_exact)


@contextmanager
def blaming(group: str) -> Iterator[None]:
    """Bad input within this is said to be in the request of that group."""
    try:
        yield
    except BadInput as error:
        raise type(error)(f"{group}.request: {error}".removeprefix(".")) from None


def without_disabled_hosts(fleet: Fleet, query: Query) -> Query:
    """Unless the request asks for that trait, or names its host."""
    request = query.request
    is_asked_for = any(
        DISABLED_TRAIT in any_of for group in (request.root, *request.groups) for any_of in group.required
    )
    if is_asked_for or not (is_disabled := roots_with_trait(fleet, DISABLED_TRAIT)).any():
        return query  # with none disabled, an explanation need not mention them
    # in_tree may name only a pool, and leave the host open.
    named = providers.roots_of(fleet.connection, [group.in_tree for group in request.groups if group.in_tree])
    if is_disabled[fleet.positions_of(named)].any():
        return query
    root = replace(request.root, forbidden=request.root.forbidden | {DISABLED_TRAIT})
    return replace(query, request=replace(request, root=root))


def _claim(connection: sa.Connection, job: Job, chosen: Mapping[str, Candidate]) -> None:
    filled = [
        replace(claim, amounts={(giver.uuid, name): amount for giver, name, amount in chosen[claim.consumer].takes})
        for claim in job.claims
    ]
    try:
        claims.write(connection, filled)
    except BadInput as error:
        raise ClaimRefused(str(error)) from error  # a chosen provider has been deleted since
