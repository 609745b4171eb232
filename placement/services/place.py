"""Choosing hosts for a batch and claiming them, through the one search and the one claim path."""

import itertools
import time
from collections.abc import Sequence
from random import Random

import sqlalchemy as sa
from msgspec import Struct
from msgspec.structs import replace

from placement import metrics
from placement.db.connection import patience
from placement.db.connection.database import Database
from placement.db.records import claims
from placement.db.search.filtering import roots_with_trait
from placement.db.search.fleet import Fleet, FleetCache
from placement.objects.claims import Claim, check_generation
from placement.objects.errors import BadInput, ClaimRefused, Unavailable
from placement.objects.explain.explanation import NoValidHost
from placement.objects.explain.shortfall import with_shortfall
from placement.objects.names import DISABLED_TRAIT
from placement.objects.scheduling.choosing import Selection, choose
from placement.objects.search.candidates import Candidate
from placement.services.search import Query, Search

_FREE_RACES = 3


class Job(Struct, frozen=True):
    query: Query
    selection: Selection
    claims: Sequence[Claim]  # of new consumers, with no amounts yet
    dry_run: bool = False


def place(database: Database, cache: FleetCache, job: Job, random: Random) -> list[Candidate]:
    """A candidate for each claim. Choosing holds no lock, so it is done again if a rival takes a host."""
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


def _place_unrivalled(database: Database, cache: FleetCache, job: Job, random: Random) -> list[Candidate]:
    """So that a large batch is not outrun for ever by small claims."""
    reruns = itertools.count()

    def while_writers_wait(connection: sa.Connection) -> list[Candidate]:
        # On Galera any write through another node undoes this, so a free race has the better chance.
        if next(reruns):
            raise ClaimRefused("The writers did not wait.")
        # On this same connection: the waiting writers may hold all the others.
        chosen = _choose(connection, cache, job, random)
        _claim(connection, job, chosen)
        return chosen

    return database.write_alone(while_writers_wait)


def _choose(connection: sa.Connection, cache: FleetCache, job: Job, random: Random) -> list[Candidate]:
    fleet = Fleet(connection, cache)
    search = Search(fleet, without_disabled_hosts(fleet, job.query), random)
    # The claim refuses a consumer that exists, so only a dry run and a refusal need to look.
    wanted, offers = len(job.claims), search.offers.fork()
    chosen = choose(offers, job.query.ordering.weights, search.context, job.selection, wanted)
    if job.dry_run or len(chosen) < wanted:
        existing = claims.read_holdings(connection, [claim.consumer for claim in job.claims]).consumers
        for claim in job.claims:
            check_generation(claim, existing.get(claim.consumer))
    if len(chosen) < wanted:
        explanation, cause = search.explain()
        if not job.dry_run:
            metrics.EMPTY_SEARCHES.labels(cause or "batch_size").inc()
            metrics.REFUSED_CLAIMS.labels("no_valid_host").inc()
        raise NoValidHost(with_shortfall(explanation, search.offers, offers, len(chosen), wanted), len(chosen))
    return chosen


def without_disabled_hosts(fleet: Fleet, query: Query) -> Query:
    """Unless the request asks for that trait, or names its host."""
    request = query.request
    is_asked_for = any(
        DISABLED_TRAIT in any_of for group in (request.root, *request.groups) for any_of in group.required
    )
    # With none disabled, an explanation need not mention them.
    if request.in_tree or is_asked_for or not roots_with_trait(fleet, DISABLED_TRAIT).any():
        return query
    root = replace(request.root, forbidden=request.root.forbidden | {DISABLED_TRAIT})
    return replace(query, request=replace(request, root=root))


def _claim(connection: sa.Connection, job: Job, chosen: Sequence[Candidate]) -> None:
    filled = [
        replace(claim, amounts={(provider.uuid, name): amount for provider, name, amount in candidate.takes})
        for claim, candidate in zip(job.claims, chosen, strict=True)
    ]
    try:
        claims.write(connection, filled)
    except BadInput as error:
        raise ClaimRefused(str(error)) from error  # a chosen provider has been deleted since
