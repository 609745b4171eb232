"""Both services get the same requests. DIFFERENTIAL_SEEDS=10:50 picks other random sequences."""

import os
import random
from pathlib import Path

import pytest

from tests.differential import deliberate, spoil
from tests.differential.call import NEWEST
from tests.differential.examples import CORNERS, OPERATIONS, REFUSALS, SHAPES
from tests.differential.wander import Wanderer

SEEDS = range(*map(int, os.environ.get("DIFFERENTIAL_SEEDS", "0:10").split(":")))
STEPS = 300


def check(pair, ignoring=None):
    if report := pair.take_report(ignoring):
        pytest.fail(report, pytrace=False)


def names_the_other_fault(seen):
    return seen.ours.status == 400 and set(seen.aspects) == {"phrase"}


def test_every_deliberate_difference_is_documented():
    page = Path(__file__).parents[2] / "docs/differences.rst"
    assert deliberate.titles() <= set(page.read_text().splitlines())


def test_the_good_examples_are_good(pair):
    for call in OPERATIONS + SHAPES:
        pair.reset()
        assert pair.upstream.send(call).status < 300, str(call)


def test_good_requests_at_every_version(pair):
    pair.try_each(call.but(minor=minor) for call in OPERATIONS + SHAPES for minor in range(NEWEST + 1))
    check(pair)


def test_corners(pair):
    pair.try_each(CORNERS)
    check(pair)


def test_corners_at_other_versions(pair):
    searches_change = (3, 4, 14, 17, 18, 21, 22, 23, 24, 25, 28, 31, 32, 33, 35, 36, 38)
    writes_change = (0, 7, 14, 25, 26, 33, 36, 37)
    pair.try_each(
        call.but(minor=minor) for call in CORNERS for minor in (searches_change if call.query else writes_change)
    )
    check(pair)


@pytest.mark.parametrize("vary", spoil.CONTENT)
def test_one_change_to_the_content(pair, vary):
    pair.try_each(varied for call in OPERATIONS + SHAPES for varied in vary(call))
    check(pair)


@pytest.mark.parametrize("vary", spoil.ENVELOPE)
def test_one_change_to_the_envelope(pair, vary):
    pair.try_each(varied for call in OPERATIONS + REFUSALS for varied in vary(call))
    check(pair)


def test_callers_under_the_old_policy_defaults(pair_with_old_defaults):
    pair_with_old_defaults.try_each(varied for call in OPERATIONS for varied in spoil.callers(call))
    check(pair_with_old_defaults)


def test_which_of_two_faults_is_reported(pair):
    rng = random.Random(0)

    def spoiled_twice(call):
        if rng.random() < 0.2:
            call = call.but(minor=rng.randint(0, NEWEST))
        for vary in rng.choices(spoil.CONTENT * 2 + spoil.ENVELOPE, k=2):
            call = rng.choice([*vary(call)] or [call])
        return call

    pair.try_each(spoiled_twice(call) for call in (OPERATIONS + SHAPES) * 40 + CORNERS * 2)
    check(pair, names_the_other_fault)


@pytest.mark.parametrize("seed", SEEDS)
def test_random_sequence(pair, seed):
    pair.reset()
    wanderer = Wanderer(random.Random(seed), pair.read)
    accepted = sum(pair.step(wanderer.next_call()) < 300 for _ in range(STEPS))
    check(pair, names_the_other_fault)
    assert accepted > STEPS / 3
