"""Run each file in gabbits/ from top to bottom, against an empty service on each engine."""

import unittest
from pathlib import Path

import pytest
from gabbi import handlers, suitemaker, utils

GABBITS = Path(__file__).parent.parent / "gabbits"


def steps_of(path, app):
    return suitemaker.test_suite_from_dict(
        loader=unittest.defaultTestLoader,
        test_base_name=path.stem,
        suite_dict=utils.load_yaml(yaml_file=path),
        test_directory=str(path.parent),
        host="127.0.0.1",
        port=8778,
        fixture_module=None,
        intercept=lambda: app,
        handlers=[handler() for handler in handlers.RESPONSE_HANDLERS],
    )


def failures_of(steps):
    failures = []
    for step in steps:
        result = unittest.TestResult()
        step.run(result)
        for _, report in result.failures + result.errors + result.skipped + result.expectedFailures:
            failures.append(f"{step.test_data['name']}: {report.rpartition('AssertionError: ')[2].strip()}")
    return failures


@pytest.mark.parametrize("path", sorted(GABBITS.rglob("*.yaml")), ids=lambda path: path.stem)
def test_gabbit(client, path):
    steps = list(steps_of(path, client.app))
    assert steps
    if failures := failures_of(steps):
        pytest.fail("\n\n".join(failures), pytrace=False)
