PYTHON ?= python3

.PHONY: run test benchmark

run: .venv/installed
	.venv/bin/placement-api --local --demo

test: .venv/bin/tox
	.venv/bin/tox $(TOX_ARGS)

benchmark: .venv/bin/tox
	.venv/bin/tox -e benchmark

.venv/bin/pip:
	$(PYTHON) -m venv .venv

.venv/installed: setup.cfg | .venv/bin/pip
	.venv/bin/pip install --quiet --editable .
	touch $@

.venv/bin/tox: | .venv/bin/pip
	.venv/bin/pip install --quiet tox
