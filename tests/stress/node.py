"""Servers that share a database, and a look at that database from outside them."""

import contextlib

import httpx

from placement.db.admin import integrity, schema
from placement.db.connection.database import Database
from placement.db.connection.engine import Settings
from tests.support.service import Service


def opened(url):
    return contextlib.closing(Database(Settings(url)))


def migrate(url):
    with opened(url) as database:
        schema.upgrade(database)
    return url


def faults_in(url):
    with opened(url) as database:
        return [f"{fault.subject}: {fault.problem}" for fault in integrity.check(database)]


class Node(Service):
    """One of several servers on a database."""

    def __init__(self, database_url, config=None, workers=4, prelude=""):
        super().__init__(database_url, config, workers=workers, prelude=prelude)

    def prepare(self):
        """The schema is left to the caller."""

    def answers(self, path="/resource_classes/VCPU"):
        try:
            return self.client.get(path).is_success
        except httpx.TransportError:
            return False
